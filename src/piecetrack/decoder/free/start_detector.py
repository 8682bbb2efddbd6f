"""Waits for the start cells to fill, on sensors that feel a standing piece. Nothing before that is play."""

from collections.abc import Collection

from piecetrack.decoder.free.timing import CROSSING, NEVER


class StartDetector:
    def __init__(self, cells: Collection[int], size: int) -> None:
        self._cells = cells
        self._state = ["0"] * size
        self.due = NEVER
        """When the game begins, unless another reading comes first."""
        self._first_ms: int | None = None
        self.emptied: int | None = None
        """The start cell that the only reading so far has emptied."""

    @property
    def missing(self) -> list[int]:
        return [cell for cell in self._cells if self._state[cell] == "0"]

    def assume(self, ms: int, states: str) -> None:
        self._state, self._first_ms = list(states), ms

    def feed(self, ms: int, cell: int, state: str) -> None:
        self.emptied = cell if self._first_ms is None and state == "0" and cell in self._cells else None
        if self._first_ms is None:
            self._first_ms = ms
        changed, self._state[cell] = self._state[cell] != state, state
        if self.emptied is not None:
            self.due = ms + 1
        elif self.missing:
            self.due = NEVER
        elif changed and cell in self._cells:
            # After the first scan, a piece may only be crossing the last cell.
            self.due = ms + 1 + (CROSSING if ms > self._first_ms else 0)

    def stood(self) -> str:
        """What the cells read as the game began. Readings that open with a lift have no first scan."""
        if self.emptied is None:
            return "".join(self._state)
        return "".join("1" if cell in self._cells else "0" for cell in range(len(self._state)))
