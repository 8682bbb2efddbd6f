"""Noticing that a board reports far more changes than hands can make. There is no I/O here."""

from collections import Counter

from piecetrack.core.text import listed
from piecetrack.hardware.signals import CellStates

FLOOD_CHANGES = 1000
FLOOD_SECONDS = 2.0


class FloodWatch:
    """Counts each cell's changes. A flood is over `FLOOD_CHANGES` in each of two periods running."""

    def __init__(self) -> None:
        self._states: dict[str, str] = {}
        self._changes: Counter[str] = Counter()
        self._period_ends = 0.0
        self._was_busy = False

    def feed(self, reading: CellStates) -> str | None:
        """The warning for the user, if a period of flood has just ended."""
        warning = None
        if reading.arrived >= self._period_ends:
            total = self._changes.total()
            is_busy = total > FLOOD_CHANGES and reading.arrived < self._period_ends + FLOOD_SECONDS
            if is_busy and self._was_busy:
                cells = sorted(cell for cell, count in self._changes.items() if count > 10)
                warning = (
                    f"the board sends over {FLOOD_CHANGES / FLOOD_SECONDS:.0f} changes a second, "
                    f"on {listed(cells)}: moves there may be missed, so check the wiring and the game"
                )
            self._was_busy, self._period_ends = is_busy, reading.arrived + FLOOD_SECONDS
            self._changes.clear()
        for cell, state in reading.states.items():
            if self._states.get(cell) != state:
                self._states[cell] = state
                self._changes[cell] += 1
        return warning
