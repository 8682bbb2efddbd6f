"""Certabo's and TabuTronic's boards. A frame is `:`, numbers with spaces between, and CRLF. Frames repeat."""

import re
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

from piecetrack.core.readings import Sensor
from piecetrack.hardware.port_settings import PortSettings, UsbChip
from piecetrack.hardware.protocols.base import Advice, Message, Reply, Scan, WireProtocol
from piecetrack.hardware.protocols.corner_leds import lit_corners
from piecetrack.hardware.protocols.tagged_pieces import TaggedPieces

_TAG_BYTES = 5
_WIRES = {8: "sentio", 64 * _TAG_BYTES: "certabo"}
"""The wire format whose frames have so many numbers."""
_LONGEST_LINE = 2048
_FRAME = re.compile(rb" *\d{1,3}(?: +\d{1,3})*[ LD*]*")
_MARK_ALONE = re.compile(rb"[ LD*]*")
_RGB_MARK = b"D"
_BLUE = bytes([0, 0, 0x40])
_OTHER_FRAMES = 3


class _NumbersProtocol(WireProtocol):
    """The framing and the LEDs, which boards with and without tags share."""

    port_settings = PortSettings(baud=38400, usb_chip=UsbChip(0x10C4, 0xEA60))
    channel_count = 64
    has_leds = True
    write_gap_seconds = 0.6
    silence_advice = "{port} has sent nothing: check the cable, and that this is the board's port"
    frame_length: ClassVar[int]

    def __init__(self) -> None:
        self._line = b""
        self._has_rgb_leds = False
        self._leds = ""
        self._other_frames = 0

    def feed(self, data: bytes) -> list[Message]:
        # A bare LF may come anywhere, even within a number.
        *lines, rest = (self._line + data.replace(b"\n", b"")).split(b"\r")
        self._line = rest[-_LONGEST_LINE:]
        return [message for line in lines for message in self._take_line(line[-_LONGEST_LINE:])]

    def pause(self) -> None:
        self.skipped += bool(self._line)
        self._line = b""

    def encode_leds(self, leds: str) -> bytes:
        self._leds = leds
        if self._has_rgb_leds:
            corners, backwards = lit_corners(leds), range(8, -1, -1)
            colours = (
                _BLUE if (row, column) in corners else bytes(3) for row in backwards for column in backwards
            )
            return b"\xff\x55" + b"".join(colours) + b"\r\n"
        return sum(1 << square for square, light in enumerate(leds[:64]) if light != "0").to_bytes(
            8, "little"
        )

    @abstractmethod
    def _take_frame(self, numbers: bytes) -> list[Message]:
        """The messages for a frame of the right length."""

    def _take_line(self, line: bytes) -> list[Message]:
        if _MARK_ALONE.fullmatch(line):
            return self._take_mark(line)
        before, colon, frame = line.rpartition(b":")
        numbers = list(map(int, re.findall(rb"\d+", frame))) if colon and _FRAME.fullmatch(frame) else []
        if len(numbers) == self.frame_length and max(numbers) < 256:
            self.skipped += not _MARK_ALONE.fullmatch(before)
            self._other_frames = 0
            return self._take_mark(frame) + self._take_frame(bytes(numbers))
        self.skipped += 1
        if len(numbers) != self.frame_length and (wire := _WIRES.get(len(numbers))):
            self._other_frames += 1
            if self._other_frames == _OTHER_FRAMES:
                return [Advice(f"the board on {{port}} is another model: use --wire {wire}")]
        return []

    def _take_mark(self, text: bytes) -> list[Message]:
        """A board with RGB LEDs says so, and has ignored the lights that it was sent until then."""
        if self._has_rgb_leds or _RGB_MARK not in text:
            return []
        self._has_rgb_leds = True
        return [Reply(self.encode_leds(self._leds))]


class SentioProtocol(_NumbersProtocol):
    """One number for each rank, whose highest bit is the a-file."""

    sensor = Sensor.PRESENCE
    is_binary = True
    frame_length = 8
    noise_advice = "nothing that {port} sends is a Sentio's position: check --port and --wire"

    def _take_frame(self, numbers: bytes) -> list[Message]:
        return [Scan(f"{int.from_bytes(numbers):064b}")]


class CertaboProtocol(_NumbersProtocol):
    """Five numbers for each square, which are the id of the tag in its piece. A Cerno sends the same."""

    sensor = Sensor.PIECE
    stores_memory = True
    frame_length = 64 * _TAG_BYTES
    noise_advice = (
        "{port} has sent no piece that is known: set up the starting position, "
        "and if nothing shows, check --port and --wire"
    )

    @cached_property
    def _pieces(self) -> TaggedPieces:
        return TaggedPieces(self.memory.learned)

    def _take_frame(self, numbers: bytes) -> list[Message]:
        tags = (numbers[start : start + _TAG_BYTES] for start in range(0, len(numbers), _TAG_BYTES))
        return self._pieces.feed([tag.hex() if any(tag) else "" for tag in tags])
