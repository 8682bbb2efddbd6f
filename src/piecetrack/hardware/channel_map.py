"""Applies a board's wiring: from channels and what they send, to cells and their states."""

from collections.abc import Collection
from enum import Enum, auto

from piecetrack.core.errors import ReadingError
from piecetrack.core.readings import STATES, Sensor
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.protocols.base import ChannelState, Scan

_OPPOSITE = {"0": "1", "1": "0"}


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
        self._named: dict[str, str | None] = {name.casefold(): None for name in board.wiring if name}
        self._named |= {name.casefold(): name for name in cells}
        self._wired = [self._named[name.casefold()] if name else None for name in board.wiring]
        self.grid = tuple(name for name in reading_order(board.size) if self._named.get(name))

        square = {state: state for state in STATES[board.sensor]}
        if board.sensor != Sensor.PIECE:
            square |= {state.upper(): state for state in square}
        self._states = dict.fromkeys(cells, square | {"1": "1"}) | dict.fromkeys(self.grid, square)

    def states(self, message: ChannelState | Scan) -> dict[str, str]:
        """What each cell in the message reads. Raises `MismatchError` if any part does not fit."""
        if isinstance(message, Scan):
            if len(message.states) != len(self._wired):
                raise MismatchError(
                    Mismatch.SCAN_LENGTH,
                    f"the board sends scans of {len(message.states)} channels, not {len(self._wired)}: "
                    "give its board file with --board, or make one with `piecetrack calibrate`",
                    len(message.states),
                )
            return self._by_channel(message.states, first=0)
        channel, state, _ = message
        if isinstance(channel, int):
            if channel >= len(self._wired):
                raise MismatchError(
                    Mismatch.CHANNEL,
                    f"the board sends channel {channel}, but its channels are 0 to {len(self._wired) - 1}: "
                    "number them from 0, or list them all in the board file",
                )
            return self._by_channel(state, first=channel)
        if channel.casefold() not in self._named:
            raise MismatchError(
                Mismatch.CELL,
                f"the board sends the cell {channel!r}, which this game doesn't have: "
                "check the size and the storage in the board file",
            )
        cell = self._named[channel.casefold()]
        return {cell: self._valid_state(cell, state)} if cell else {}

    def _by_channel(self, states: str, first: int) -> dict[str, str]:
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
            sensor = self._board.sensor
            raise MismatchError(
                Mismatch.STATE,
                f"the board sends {state!r} for {cell}, but a {sensor} sensor reads one of "
                f"{' '.join(STATES[sensor])}: set the kind of sensor in the board file",
            ) from None
