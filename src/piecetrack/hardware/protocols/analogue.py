"""Lines of levels from analogue Hall sensors, such as `2051,2040,1712,...`. docs/analogue.md describes them.

Comments, the clock's buttons, lights and text are as in the line protocol.
"""

from codecs import BOM_UTF8
from functools import cached_property

from piecetrack.core.readings import SENSORS_WITH_FAINT
from piecetrack.hardware.analogue.board import AnalogueBoard
from piecetrack.hardware.protocols.base import Advice, ChannelState, Message, Scan
from piecetrack.hardware.protocols.lines import MAX_LINE, LineProtocol

_LARGEST_LEVEL = 1 << 31
_LARGEST_CLOCK = 10**18
_FEWEST_CHANNELS = 4
_REPEATS = 3
"""Something that is wrong with so many lines running is no accident."""

_NOT_LEARNED = Advice(
    "the levels of {port} can't be learned yet: set up the starting position, or take all the pieces off. "
    "If they are set up, check the magnets and the order of the channels"
)
_WRONG_SENSOR = Advice(
    "levels show only where pieces stand, and their polarity: use --sensor presence or colour"
)
_ONE_WAY = Advice(
    "the magnets of both sides point the same way, so {port} can't tell colours: use --sensor presence"
)


class AnalogueProtocol(LineProtocol):
    """A whole scan is one line of integers, in the order of the channels. A clock may come first."""

    stores_memory = True
    silence_advice = "{port} has sent no levels that can be used: check the port, the firmware and --baud"
    noise_advice = (
        "nothing that {port} sends is a line of levels: "
        "check that --baud matches the firmware, and that it sends whole numbers with commas between"
    )

    def __init__(self) -> None:
        super().__init__()
        self._unended = b""
        self._count = self._repeats = self._unlearned = 0

    @cached_property
    def _board(self) -> AnalogueBoard:
        board = self.memory.analogue = self.memory.analogue or AnalogueBoard()
        board.connect(self.vocabulary.wiring, self.vocabulary.sensor, self.memory.learned)
        return board

    def feed(self, data: bytes) -> list[Message]:
        *lines, rest = (self._unended + data).replace(b"\r", b"\n").split(b"\n")
        self.skipped += len(rest) > MAX_LINE
        self._unended = b"?" if len(rest) > MAX_LINE else rest  # what is left of it must not pass for a line
        return [message for line in lines if line for message in self._take_line(line)]

    def pause(self) -> None:
        self.skipped += bool(self._unended)
        self._unended = b""

    def _take_line(self, line: bytes) -> list[Message]:
        try:
            numbers = [*map(int, line.removeprefix(BOM_UTF8).strip(b" \t,[]()").split(b","))]
        except ValueError:
            return self._take_other_line(line)
        count, expected = len(numbers), self.vocabulary.scan_length
        self._count, self._repeats = count, self._repeats + 1 if count == self._count else 1
        board_ms = numbers.pop(0) if count == expected + 1 else None
        is_misfit = len(numbers) != expected
        if (
            not numbers
            or (is_misfit and (self._repeats < _REPEATS or count < _FEWEST_CHANNELS))
            or max(map(abs, numbers)) > _LARGEST_LEVEL
            or not 0 <= (board_ms or 0) < _LARGEST_CLOCK
        ):
            self.skipped += 1
            return []
        if self.vocabulary.sensor not in SENSORS_WITH_FAINT:
            return [_WRONG_SENSOR]
        scans = self._board.read(numbers, self.now if board_ms is None else board_ms / 1000)
        if is_misfit and not scans:  # the driver says what is wrong with its length
            return [Scan("0" * count)]
        self._unlearned = 0 if self._board.is_learned else self._unlearned + 1
        if self._unlearned >= _REPEATS:
            return [_NOT_LEARNED]
        if self._board.lacks_colour:
            return [_ONE_WAY]
        return [Scan(states, board_ms) for states in scans]

    def _take_other_line(self, line: bytes) -> list[Message]:
        """A damaged line of levels may end like a scan or a channel's row, so those are not believed."""
        messages = super().feed(line + b"\n")
        return [
            each
            for each in messages
            if not (
                isinstance(each, Scan) or (isinstance(each, ChannelState) and isinstance(each.channel, int))
            )
        ]
