"""The rows that a board sends as it starts.

A board that can't send scans reports just its occupied cells then. Taken row by row, that would never say
which cells were emptied while it was away, so the burst is gathered into one whole reading.

A scan can't give tags, so a board that reads them sends a row for each cell that is 1 in it. Those are
gathered likewise.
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
        self._tag_scan: CellStates | None = None
        """A scan, with the rows that have followed it so far."""
        self._awaited: set[str] = set()

    @property
    def ends_at(self) -> float:
        """When to call `end`, unless another row has come."""
        if self._tag_scan:
            return self._tag_scan.arrived + PAUSE_SECONDS
        return self._last.arrived + PAUSE_SECONDS if self._rows else math.inf

    def expect(self) -> None:
        """The board has just started, so its next rows may be a burst."""
        self._is_expected = True

    def without_ones(self, scan: CellStates) -> CellStates:
        """What a scan says by itself on a board that reads tags."""
        known = {
            cell: state for cell, state in scan.states.items() if state == "0" or cell not in self._empty
        }
        return scan._replace(states=known, whole=len(known) == len(scan.states))

    def await_tags(self, scan: CellStates) -> list[CellStates]:
        """Hold a scan back until rows have given the tags on its occupied cells, if it has any."""
        known = self.without_ones(scan)
        if known.whole:
            return [known]
        self._tag_scan, self._awaited = known, scan.states.keys() - known.states.keys()
        return []

    def feed(self, row: CellStates) -> list[CellStates]:
        """Add a reading of one cell, and return the readings that are no longer held back."""
        if scan := self._tag_scan:
            is_later = None not in (scan.board_ms, row.board_ms) and row.board_ms != scan.board_ms
            if is_later or not self._awaited.issuperset(row.states):
                return [*self.abandon(), row]
            self._awaited -= row.states.keys()
            states = {**scan.states, **row.states}
            self._tag_scan = scan._replace(states=states, arrived=row.arrived, whole=not self._awaited)
            return [] if self._awaited else self.abandon()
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
        rows = [self._tag_scan] if self._tag_scan else list(self._rows.values())
        self._rows.clear()
        self._tag_scan = None
        self._is_expected = False
        return rows

    @property
    def _last(self) -> CellStates:
        return next(reversed(self._rows.values()))
