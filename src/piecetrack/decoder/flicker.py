"""Learning which sensors change with no hand near them."""

from piecetrack.core.layout import cells_in

_HALF_LIFE_MS = 120_000
_SUSPECT = 2.6
"""Three lone pulses in quick succession. Nobody adjusts one piece so often."""
_PROVEN = 5.0
_FORGIVEN_MS = 60_000


class Flicker:
    def __init__(self) -> None:
        self._counts: dict[int, tuple[float, int]] = {}
        self.twitched = 0
        """Cells that have ever pulsed."""
        self.suspects = 0
        """Cells whose short pulses mean nothing."""
        self.proven = 0
        """Those worth telling the user about."""

    def pulse(self, cell: int, ms: int) -> None:
        """Count a short pulse with nothing else going on around it."""
        count, last = self._counts.get(cell, (0.0, ms))
        count = count * 0.5 ** ((ms - last) / _HALF_LIFE_MS) + 1
        self._counts[cell] = count, ms
        self.twitched |= 1 << cell
        self.suspects |= (count >= _SUSPECT) << cell
        self.proven |= (count >= _PROVEN) << cell

    def recall(self, cell: int, ms: int) -> None:
        """Take a cell to have proved itself faulty already."""
        self._counts[cell] = _PROVEN, ms
        self.pulse(cell, ms)

    def forgive(self, ms: int) -> None:
        """Trust again the cells that have been quiet for long."""
        for cell in cells_in(self.suspects):
            if ms - self._counts[cell][1] > _FORGIVEN_MS:
                self.suspects ^= 1 << cell
