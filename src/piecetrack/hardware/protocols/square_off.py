"""Square Off Pro and Neo. Both send each lift and landing as text, and scans that run file by file.

The Pro frames a message as `ID#DATA*`. The Neo sends bare values, on characteristics of their own. Over
Bluetooth these are framed here with a letter for an id, so that it stays known where each one ended.
"""

import re
from collections.abc import Callable, Sequence

from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import reading_order
from piecetrack.hardware.port_settings import BATTERY_LEVEL, BluetoothLink, PortSettings
from piecetrack.hardware.protocols.base import Battery, ChannelState, Message, Scan, WireProtocol
from piecetrack.hardware.protocols.frames import SMALLEST_PACKET, WRONG_MAKE_ADVICE, CutFrames

_SQUARES = reading_order((8, 8))
_ID = re.compile(r"(^\d\d?|[NB]|30|22|14|0|)\Z")  # it may follow a frame that has lost its end
_BARE = re.compile(r"([a-h][1-8][ud]|OK|[01]{64})\Z")
_EVENT = re.compile(r"([a-h][1-8])([ud])")
_SCAN = re.compile(r"[01]{64}")
_PART_OF_SCAN = re.compile(r"[01]{17}")  # what is left of `30#` and a scan in the smallest packet
_NUMBER = re.compile(r"\d{1,3}(\.\d{1,20})?")
_LONGEST_MESSAGE = 128
_EMPTY_VOLTS, _FULL_VOLTS = 3.3, 4.2  # of a lithium cell


def _framed(value: bytes) -> bytes:
    return b"N#%s*" % value


_OPTIONAL: dict[str, Callable[[bytes], bytes]] = {
    "4496994f-2600-4e7e-81d5-e0f7b67ebd48": _framed,  # the Neo's events
    "777ac5a4-6fa8-474b-841d-091bd57d28c4": _framed,  # its scans
    BATTERY_LEVEL: lambda value: b"B#%d*" % value[0] if value else b"",
}


class SquareOffProtocol(WireProtocol):
    """A Neo has a motor, so nothing is sent to it that it is not known to take."""

    port_settings = PortSettings(bluetooth=BluetoothLink(r"square\s*off", optional=_OPTIONAL))
    default_port = "ble"
    sensor = Sensor.PRESENCE
    is_binary = True
    channel_count = 64
    has_leds = True
    start_delay_seconds = 0.25
    write_gap_seconds = 0.15
    noise_advice = WRONG_MAKE_ADVICE

    def __init__(self) -> None:
        self._text = ""
        self._kind: str | None = None
        """The id of the frame that has begun."""
        self._has_frames = self._is_pro = self._is_neo = self._has_events = False
        self._cuts = CutFrames()

    @property
    def must_be_polled(self) -> bool:
        """A Pro that was switched off meanwhile may send no events, as it is not started again."""
        return self.memory.is_reconnecting and self._is_pro and not self._has_events

    def feed(self, data: bytes) -> list[Message]:
        messages = [message for letter in data.decode("latin-1") for message in self._take(letter)]
        return messages + self._cuts.advice()

    def pause(self) -> None:
        self._skip(self._text)
        self._text, self._kind = "", None

    def encode_start(self) -> Sequence[bytes]:
        return [] if self.memory.is_reconnecting else [b"14#1*"]  # it resets the board's own game

    def encode_scan_request(self) -> bytes:
        return b"" if self._is_neo else b"30#R*"

    def encode_battery_request(self) -> bytes:
        return b"4#*" if self._is_pro else b""

    def encode_leds(self, leds: str) -> bytes:
        lit = sorted(square for square, led in zip(_SQUARES, leds, strict=False) if led != "0")
        return f"25#{''.join(lit)}*".encode() if self._is_pro else b""

    def _take(self, letter: str) -> list[Message]:
        if letter == "*" and self._kind is not None:
            kind, value, self._kind, self._text = self._kind, self._text, None, ""
            return self._read(kind, value)
        if letter == "#" and (found := _ID.search(self._text)):
            self._skip(self._text[: found.start()])
            self._kind, self._text, self._has_frames = found[0], "", True
            return []
        self._text += letter
        if not self._has_frames and (found := _BARE.search(self._text)):
            self._skip(self._text[: found.start()])
            self._text = ""
            return self._read_bare(found[0])
        if len(self._text) > _LONGEST_MESSAGE:
            self.pause()
        return []

    def _skip(self, text: str) -> None:
        self.skipped += bool(text.strip())
        self._cuts.count += bool(_PART_OF_SCAN.search(text))

    def _read_bare(self, value: str) -> list[Message]:
        """With no frames, cut scans show only by repeating themselves."""
        if len(value) == 64 and value[SMALLEST_PACKET:] == value[:-SMALLEST_PACKET] != value[4:48]:
            self._skip(value)
            return []
        return self._read("N", value)

    def _read(self, kind: str, value: str) -> list[Message]:
        self._is_neo |= kind == "N"
        self._is_pro = not self._is_neo and (self._is_pro or kind in ("0", "14", "22", "30"))
        if kind in ("0", "N") and (event := _EVENT.fullmatch(value)):
            self._has_events = True
            return [ChannelState(_SQUARES.index(event[1]), "1" if event[2] == "d" else "0")]
        if kind in ("30", "N") and _SCAN.fullmatch(value):
            self._cuts.count = 0
            return [Scan("".join([value[rank::8] for rank in range(7, -1, -1)]))]
        if kind in ("22", "B") and _NUMBER.fullmatch(value):
            return _battery(value)
        if kind in ("0", "30", "N") and value != "OK":
            self._skip(value)
        return []


def _battery(text: str) -> list[Message]:
    """A Pro has been seen to answer in volts, such as 3.52."""
    level = float(text)
    if "." in text and level < 5:
        level = min(max(100 * (level - _EMPTY_VOLTS) / (_FULL_VOLTS - _EMPTY_VOLTS), 0), 100)
    return [Battery(round(level))] if level <= 100 else []
