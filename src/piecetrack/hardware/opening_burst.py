"""The rows that a board sends as it starts.

A board that can't send scans reports just its occupied cells then. Taken row by row, that would never say
which cells were emptied while it was away, so the burst is gathered into one whole reading.
"""

import math
from collections.abc import Iterable

from piecetrack.hardware.signals import CellStates

PAUSE_SECONDS = 0.1
_FEWEST_ROWS = 3  # two hands can put down two pieces at once


class OpeningBurst:
    """Holds back the first rows after a start, until it is clear whether they list the occupied cells."""

    def __init__(self, grid: Iterable[str]) -> None:
        self._empty = dict.fromkeys(grid, "0")
        self._rows: dict[str, CellStates] = {}
        self._is_expected = False

    @property
    def ends_at(self) -> float:
        """When to call `end`, unless another row has come."""
        return self._last.arrived + PAUSE_SECONDS if self._rows else math.inf

    def expect(self) -> None:
        """The board has just started, so its next rows may be a burst."""
        self._is_expected = True

    def feed(self, row: CellStates) -> list[CellStates]:
        """Add a reading of one cell, and return the readings that are no longer held back."""
        if not self._is_expected:
            return [row]
        ((cell, state),) = row.states.items()
        if self._rows and (row.board_ms != self._last.board_ms or cell in self._rows):
            return [*self.end(), row]
        if state == "0":
            # With the same clock it is part of the burst, so this board lists its empty cells too.
            return [*(self.end() if row.board_ms is None else self.abandon()), row]
        self._rows[cell] = row
        return []

    def end(self) -> list[CellStates]:
        """Return what is held: as one whole reading, if there are enough rows to be a burst."""
        rows = self.abandon()
        if len(rows) < _FEWEST_ROWS:
            return rows
        occupied = {cell: state for row in rows for cell, state in row.states.items()}
        return [rows[-1]._replace(states=self._empty | occupied, whole=True)]

    def abandon(self) -> list[CellStates]:
        """Return what is held as plain rows, which claim nothing about other cells."""
        rows = list(self._rows.values())
        self._rows.clear()
        self._is_expected = False
        return rows

    @property
    def _last(self) -> CellStates:
        return next(reversed(self._rows.values()))
