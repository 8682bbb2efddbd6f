"""The line protocol, in both directions. docs/wire-format.md describes it.

Lines have no checksum, so a damaged one is used only if what remains of it is unambiguous.
"""

import re
import unicodedata
from codecs import BOM_UTF8

from piecetrack.hardware.protocols.base import ChannelState, Comment, Message, Scan, WireProtocol

MAX_LINE = 4096
SCAN_REQUEST = b"?\n"

_STATE = rb"[01wpnbrqk]"
_CELL = rb"[a-z]\s*\d{1,3}|off|[\w-]{1,40}\s*:\s*[\w?-]{1,40}"
_CLOCK_DIGITS = 18
_CLOCK = rb"(?:(\d{1,%d})\s*,\s*)?" % _CLOCK_DIGITS
_SCAN = re.compile(rb"%s(%s{2,})" % (_CLOCK, _STATE), re.IGNORECASE)
_ROW = re.compile(rb"%s(?:(\d{1,4})|(%s))\s*,\s*(%s)" % (_CLOCK, _CELL, _STATE), re.IGNORECASE)
_HEADER_ROW = re.compile(rb"ms\s*,\s*cell\s*,\s*state", re.IGNORECASE)
_NOISE = re.compile(rb"[^\t -~]")
_SHORTEST_SCAN_IN_NOISE = 16

_ASCII_SUBSTITUTES = str.maketrans(
    dict(zip("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2, strict=True))
    | dict(zip("ØøŁłĐđÐð", "OoLlDdDd", strict=True))
    | {"ß": "ss", "Æ": "AE", "æ": "ae", "Œ": "OE", "œ": "oe", "Þ": "Th", "þ": "th", "→": ">", "·": "."}
    | dict.fromkeys("\N{HYPHEN}\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-")
    | dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'")
    | dict.fromkeys("“”„", '"')
    | {"\N{MULTIPLICATION SIGN}": "x", "\N{FRACTION SLASH}": "/", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)


class LineProtocol(WireProtocol):
    """Lines of ASCII such as `e4,1`, which is what a home-made board sends."""

    has_leds = True
    silence_advice = (
        "{port} has not answered the request for a scan: "
        "move a piece, and if nothing shows, check the port, the firmware and --baud"
    )
    noise_advice = (
        "nothing that {port} sends is a reading: "
        "check that --baud matches the firmware and that lines end; a LiBoard needs --wire liboard"
    )

    def __init__(self) -> None:
        self._line = b""  # only the end of a long one: a good line may follow any amount of noise
        self._length = 0
        self._length_at_pause = 0
        self._has_message = False
        self._last_scan = ""
        self._last_scan_bytes: bytes | None = None

    def feed(self, data: bytes) -> list[Message]:
        # A short cut for a board that streams scans: most reads hold the last scan again, and no more.
        clock, comma, states = data.rpartition(b",")
        is_repeat = states == self._last_scan_bytes and not self._length
        if is_repeat and (not comma or (clock.isdigit() and len(clock) <= _CLOCK_DIGITS)):
            return [Scan(self._last_scan, int(clock) if comma else None)]

        *ended, rest = data.replace(b"\r", b"\n").split(b"\n")
        messages = []
        for part in ended:
            self._extend_line(part)
            if message := self._end_line():
                messages.append(message)
                self._has_message = True
        self._extend_line(rest)
        if messages and isinstance(last := messages[-1], Scan) and not rest:
            self._last_scan = last.states
            self._last_scan_bytes = last.states.encode() + (b"\r\n" if data.endswith(b"\r\n") else data[-1:])
        return messages

    def pause(self) -> None:
        """Note that the line so far may have been left unfinished by a reset."""
        self._length_at_pause = self._length

    def encode_scan_request(self) -> bytes:
        return SCAN_REQUEST

    def encode_leds(self, leds: str) -> bytes:
        return b"L,%s\n" % _to_ascii(leds).encode()

    def encode_text(self, text: str, columns: int) -> bytes:
        return b"T,%s\n" % _to_ascii(text)[:columns].encode()

    def _extend_line(self, part: bytes) -> None:
        length = self._length + len(part)
        self.skipped += length // MAX_LINE - self._length // MAX_LINE  # noise may never end a line
        self._line = (self._line + part)[-MAX_LINE:]
        self._length = length

    def _end_line(self) -> Message | None:
        line, length, abandoned = self._line, self._length, self._length_at_pause
        self._line, self._length, self._length_at_pause = b"", 0, 0
        if 0 < abandoned < length and (message := _parse(line[abandoned - length :].strip())):
            self.skipped += 1
            return message
        if length < MAX_LINE:
            text = line.removeprefix(BOM_UTF8).strip()
            if (message := _parse(text)) or not text or _HEADER_ROW.fullmatch(text):
                return message
        self.skipped += 1
        return self._parse_after_noise(line)

    def _parse_after_noise(self, line: bytes) -> Message | None:
        """The good line, if any, that a starting board put straight after its noise."""
        *before, text = _NOISE.split(line)
        if b"#" in text:
            return _parse(text[text.index(b"#") :])
        if not before:
            return None
        message = _parse(text.strip())
        if isinstance(message, ChannelState) and self._has_message and len(before) == 1:
            # One bad byte in a working stream is more likely a damaged character than a restart. What
            # follows it may look whole: `6,1` from `36,1`, or `B1,1` from `white:B1,1`.
            could_be_tail = before[0] or (isinstance(message.channel, int) and message.board_ms is None)
            return None if could_be_tail else message
        if message:
            return message
        # Noise may end in printable bytes. A scan can still be trusted, since its length is checked later.
        scan = text[len(text.rstrip(b"01")) :]
        return Scan(scan.decode()) if len(scan) >= _SHORTEST_SCAN_IN_NOISE else None


def _parse(text: bytes) -> Message | None:
    if match := _SCAN.fullmatch(text):
        clock, states = match.groups()
        return Scan(states.decode(), int(clock) if clock else None)
    if match := _ROW.fullmatch(text):
        clock, number, name, state = match.groups()
        channel = int(number) if number else "".join(name.decode().split())
        return ChannelState(channel, state.decode(), int(clock) if clock else None)
    if text.startswith(b"#"):
        try:
            return Comment(text[1:].decode().strip())
        except UnicodeDecodeError:
            return None  # noise that happens to begin with a #
    return None


def _to_ascii(text: str) -> str:
    """The nearest printable ASCII. With no control character left, no text can begin another line."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char if " " <= char <= "~" else " " if char.isspace() else "?"
        for char in unicodedata.normalize("NFKD", text).translate(_ASCII_SUBSTITUTES)
        if unicodedata.category(char) not in ("Mn", "Cf")  # accents and invisible marks
    )
