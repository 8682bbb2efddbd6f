"""Applies a board's wiring: from channels and what they send, to cells and their states."""

from collections.abc import Collection, Iterable
from enum import Enum, auto

from piecetrack.core.errors import ReadingError
from piecetrack.core.layout import MAX_HELD
from piecetrack.core.readings import (
    FAINT,
    SENSORS_WITH_FAINT,
    STATES,
    TAG_ID,
    Sensor,
    tag_id,
    tag_state,
    tags_in,
)
from piecetrack.core.text import excerpt
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.protocols.base import ChannelState, Scan, Vocabulary, folded

_OPPOSITE = {"0": "1", "1": "0"}
_CHESSBOARD = reading_order((8, 8))


class Mismatch(Enum):
    """The part of a message that does not fit the board."""

    SCAN_LENGTH = auto()
    CHANNEL = auto()
    CELL = auto()
    STATE = auto()


class MismatchError(ReadingError):
    """A well-formed message that does not fit the board file. Its text says what to change."""

    def __init__(self, kind: Mismatch, advice: str, scan_length: int | None = None) -> None:
        super().__init__(advice)
        self.kind = kind
        self.key = kind, scan_length
        """Equal for errors that count as the same mistake."""


class ChannelMap:
    """Turns a board's messages into the states of `cells`, which are the cells that the game uses."""

    def __init__(self, board: Board, cells: Collection[str]) -> None:
        self._board = board
        # A cell that the board has and the game doesn't use is ignored, as if it were not wired.
        self._named: dict[str, str | None] = {folded(name): None for name in board.wiring if name}
        self._named |= {folded(name): name for name in cells}
        self._wired = [self._named[folded(name)] if name else None for name in board.wiring]
        self.grid = tuple(name for name in board.squares if self._named.get(folded(name)))
        self._has_tags = board.sensor == Sensor.TAG
        # Where a board file lists the channels, digits are channels, even if a cell is named so.
        names = (name for name in self._named if not (board.channels and name.isascii() and name.isdigit()))
        self.vocabulary = Vocabulary(
            frozenset(names),
            board.has_named_cells,
            self._has_tags,
            len(self._wired),
            (*self._wired,),
            board.sensor,
        )

        square = {state: state for state in STATES[board.sensor]}
        if board.sensor != Sensor.PIECE:
            square |= {state.upper(): state for state in square}
        stored = square | {"1": "1"}
        if board.sensor in SENSORS_WITH_FAINT:  # in a scan, a faint state is its tenths
            faint = {str(tenths): state for state, tenths in FAINT.items() if tenths > 1}
            square, stored = square | faint, stored | dict.fromkeys(faint, "0")
        self._states = dict.fromkeys(cells, stored) | dict.fromkeys(self.grid, square)

    def states(self, message: ChannelState | Scan) -> dict[str, str]:
        """What each cell in the message reads. Raises `MismatchError` if any part does not fit.

        A scan can't give tags, so a cell of the grid that has some is `1` in it.
        """
        if isinstance(message, Scan):
            if message.by_square:
                return self._by_square(message.states)
            if len(message.states) != len(self._wired):
                raise MismatchError(
                    Mismatch.SCAN_LENGTH,
                    f"the board sends scans of {len(message.states)} channels, not {len(self._wired)}: "
                    "give its board file with --board, or make one with `piecetrack calibrate`",
                    len(message.states),
                )
            if self._has_tags and message.states.strip("01"):
                raise MismatchError(Mismatch.STATE, "a board that reads tags sends scans of only 0 and 1")
            return self._by_channel(message.states, first=0)
        channel, state, _ = message
        if isinstance(channel, int):
            if channel >= len(self._wired):
                raise MismatchError(
                    Mismatch.CHANNEL,
                    f"the board sends channel {channel}, but its channels are 0 to {len(self._wired) - 1}: "
                    "number them from 0, or list them all in the board file",
                )
            return self._by_channel([state], first=channel)
        if folded(channel) not in self._named:
            source = (
                "the game file"
                if self._board.has_named_cells
                else "the size and the storage in the board file"
            )
            raise MismatchError(
                Mismatch.CELL,
                f"the board sends the cell {channel!r}, which this game doesn't have: check {source}",
            )
        cell = self._named[folded(channel)]
        return {cell: self._valid_state(cell, state)} if cell else {}

    def _by_square(self, states: str) -> dict[str, str]:
        if self._board.sensor != Sensor.PIECE:
            raise MismatchError(Mismatch.STATE, "the board sends a FEN, which needs --sensor piece")
        if self.grid != _CHESSBOARD:
            raise MismatchError(Mismatch.CELL, "the board sends a FEN, which fits only a game on 8x8 squares")
        return dict(zip(self.grid, states, strict=True))

    def _by_channel(self, states: Iterable[str], first: int) -> dict[str, str]:
        inverted = self._board.inverted
        return {
            cell: self._valid_state(cell, _OPPOSITE.get(state, state) if channel in inverted else state)
            for channel, state in enumerate(states, first)
            if (cell := self._wired[channel])
        }

    def _valid_state(self, cell: str, state: str) -> str:
        try:
            return self._states[cell][state]
        except KeyError:
            if self._has_tags:
                return _valid_tags(cell, state)
            sensor = self._board.sensor
            raise MismatchError(
                Mismatch.STATE,
                f"the board sends {state!r} for {cell}, but a {sensor} sensor reads one of "
                f"{' '.join(STATES[sensor])}: set the kind of sensor in the board file",
            ) from None


def _valid_tags(cell: str, state: str) -> str:
    state = tag_id(state)
    if state and not state.strip("0"):  # a reader's empty buffer
        return "0"
    tags = dict.fromkeys(tags_in(state))
    if len(tags) > 2 * MAX_HELD or not all(map(TAG_ID.fullmatch, tags)):
        raise MismatchError(
            Mismatch.STATE,
            f"the board sends {excerpt(state)} for {cell}, but a tag sensor reads 0, or ids joined by +",
        )
    return tag_state(tags)
