"""The line protocol, in both directions. docs/wire-format.md describes it.

Lines have no checksum, so a damaged one is used only if what remains of it is unambiguous.
"""

import re
import unicodedata
from codecs import BOM_UTF8

from piecetrack.formats.backlog_lines import BacklogLine, parse_backlog_line
from piecetrack.formats.presses import Press, parse_press
from piecetrack.hardware.protocols.base import (
    ChannelState,
    ClockLine,
    Comment,
    Message,
    Scan,
    Vocabulary,
    WireProtocol,
    folded,
)

MAX_LINE = 16_384
SCAN_REQUEST = b"?\n"

_STATE = rb"[01wpnbrqk]"
_CELL = rb"[a-z]\s*\d{1,3}|off|[\w-]{1,40}\s*:\s*[\w?-]{1,40}"
_CLOCK_DIGITS = 18
_CLOCK = rb"(?:(\d{1,%d})\s*,\s*)?" % _CLOCK_DIGITS
_SCAN = re.compile(rb"%s(%s{2,})" % (_CLOCK, _STATE), re.IGNORECASE)
_ROW = re.compile(rb"%s(?:(\d{1,4})|(%s))\s*,\s*(%s)" % (_CLOCK, _CELL, _STATE), re.IGNORECASE)
_RANK = rb"[1-8PNBRQKpnbrqk]{1,8}"
_FEN = re.compile(rb"%s((?:%s/){7}%s)(?:\s+[wb](?:\s[\w\s-]*)?)?" % (_CLOCK, _RANK, _RANK))
_EMPTY_RUNS = str.maketrans({str(count): "0" * count for count in range(1, 9)})
_ANY_ROW = re.compile(rb"%s([^,#][^,]*),([^,]+)" % _CLOCK)
_NAME = re.compile(r"[\w-]{1,24}|[\w-]{1,40}:[\w?-]{1,40}", re.ASCII)
_ONE_STATE = re.compile(_STATE, re.IGNORECASE)
_TAGS = re.compile(rb"[\w\t :+-]+")
_LONGEST_TAG = 32
_HEADER_ROW = re.compile(rb"ms\s*,\s*cell\s*,\s*state", re.IGNORECASE)
_CLOCK_LINE = re.compile(rb"lines\s*=\s*2", re.IGNORECASE)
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
        self._has_message = self._has_backlog = False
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
                self._has_backlog |= isinstance(message, BacklogLine)
        self._extend_line(rest)
        if messages and isinstance(last := messages[-1], Scan) and not (rest or self.vocabulary.has_tags):
            self._last_scan = last.states
            self._last_scan_bytes = last.states.encode() + (b"\r\n" if data.endswith(b"\r\n") else data[-1:])
        return messages

    def pause(self) -> None:
        """Note that the line so far may have been left unfinished by a reset."""
        if not self._has_backlog:  # on a board that has one, it is the network that has stalled
            self._length_at_pause = self._length

    def encode_scan_request(self) -> bytes:
        return SCAN_REQUEST

    def encode_leds(self, leds: str) -> bytes:
        return b"L,%s\n" % _to_ascii(leds).encode()

    def encode_text(self, text: str, columns: int) -> bytes:
        return b"T,%s\n" % _to_ascii(text)[:columns].encode()

    def encode_clock(self, text: str) -> bytes:
        return b"C,%s\n" % _to_ascii(text).encode()

    def _extend_line(self, part: bytes) -> None:
        length = self._length + len(part)
        self.skipped += length // MAX_LINE - self._length // MAX_LINE  # noise may never end a line
        self._line = (self._line + part)[-MAX_LINE:]
        self._length = length

    def _end_line(self) -> Message | None:
        line, length, abandoned = self._line, self._length, self._length_at_pause
        self._line, self._length, self._length_at_pause = b"", 0, 0
        if 0 < abandoned < length and (message := self._parse(line[abandoned - length :].strip())):
            self.skipped += 1
            return message
        if length < MAX_LINE:
            text = line.removeprefix(BOM_UTF8).strip()
            if (message := self._parse(text)) or not text or _HEADER_ROW.fullmatch(text):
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
        message = self._parse(text.strip())
        if isinstance(message, ChannelState) and self._has_message and len(before) == 1:
            # One bad byte in a working stream is more likely a damaged character than a restart. What
            # follows it may look whole: `6,1` from `36,1`, or `B1,1` from `white:B1,1`.
            could_be_tail = before[0] or (isinstance(message.channel, int) and message.board_ms is None)
            return None if could_be_tail or self.vocabulary.has_named_cells else message
        if message:
            return message
        # Noise may end in printable bytes. A scan can still be trusted, since its length is checked later.
        scan = text[len(text.rstrip(b"01")) :]
        return Scan(scan.decode()) if len(scan) >= _SHORTEST_SCAN_IN_NOISE else None

    def _parse(self, text: bytes) -> Message | None:
        words = self.vocabulary
        if not (words.has_named_cells or words.has_tags):
            return _parse(text)
        message = _parse(text)
        if isinstance(message, Comment | Press | ClockLine | BacklogLine):
            return message
        if isinstance(message, Scan):
            # `3,0110` is a clock and a scan if it has a scan's length, and else may be a channel and a tag.
            length = len(message.states)
            is_scan = length > _LONGEST_TAG or (
                length == words.scan_length and not message.states.strip("01")
            )
            if is_scan or not words.has_tags:
                return message
        return _parse_any_row(text, words) or (message if isinstance(message, Scan) else None)


def _parse_any_row(text: bytes, words: Vocabulary) -> ChannelState | None:
    """A row whose cell may have any name, and whose state may be tags."""
    if not (match := _ANY_ROW.fullmatch(text)):
        return None
    clock, name, state = match[1], "".join(match[2].decode(errors="replace").split()), match[3].strip()
    if not (_TAGS if words.has_tags else _ONE_STATE).fullmatch(state):
        return None
    is_known = folded(name) in words.names
    if not (is_known or _NAME.fullmatch(name)):
        return None
    channel = int(name) if name.isdigit() and not is_known else name
    return ChannelState(channel, state.decode(), int(clock) if clock else None)


def _parse(text: bytes) -> Message | None:
    if match := _SCAN.fullmatch(text):
        clock, states = match.groups()
        return Scan(states.decode(), int(clock) if clock else None)
    if match := _ROW.fullmatch(text):
        clock, number, name, state = match.groups()
        channel = int(number) if number else "".join(name.decode().split())
        return ChannelState(channel, state.decode(), int(clock) if clock else None)
    if match := _FEN.fullmatch(text):
        clock, placement = match.groups()
        ranks = placement.decode().translate(_EMPTY_RUNS).split("/")
        scan = Scan("".join(ranks), int(clock) if clock else None, by_square=True)
        return scan if all(len(rank) == len(ranks) for rank in ranks) else None
    if press := parse_press(text.decode(errors="replace")):
        return press
    if backlog := parse_backlog_line(text):
        return backlog
    if _CLOCK_LINE.fullmatch(text):
        return ClockLine()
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
