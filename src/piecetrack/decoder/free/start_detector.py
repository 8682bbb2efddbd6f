"""Waits for the start cells to fill, on sensors that feel a standing piece. Nothing before that is play."""

from collections.abc import Collection

from piecetrack.decoder.free.timing import CROSSING_MS, NEVER


class StartDetector:
    """Follows the raw readings until every start cell holds a piece."""

    def __init__(self, cells: Collection[int], size: int) -> None:
        self._cells = cells
        self.states = ["0"] * size
        self.due = NEVER
        """When the game begins, unless another reading comes first."""

    @property
    def missing(self) -> list[int]:
        return [cell for cell in self._cells if self.states[cell] == "0"]

    def feed(self, ms: int, cell: int, state: str) -> None:
        changed, self.states[cell] = self.states[cell] != state, state
        if self.missing:
            self.due = NEVER
        elif changed and cell in self._cells:
            self.due = ms + 1 + CROSSING_MS  # the piece may only be crossing the last cell
