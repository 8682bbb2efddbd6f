"""Recognising one piece that is slid over square after square, and the squares that it can't have missed.

A stroke is a run of squares, each in line with the last and near it. Play makes strokes too, but short
ones: every move lifts some other piece, which ends the sweep.
"""

from collections import Counter
from collections.abc import Mapping

_STEP_MS = 3000
_PAUSE_MS = 20_000  # long enough to slide along a dead row
_LONGEST_GAP = 2  # silent squares in a row
_UNDER_PIECE = 3  # the latest squares of a stroke may still sense it
_SHORTEST_STROKE = 4
_SWEEP_SQUARES = 14  # a stroke over this many different squares is a sweep
_MOST_SQUARES = 0.7


class Sweep:
    """Follows the strokes of a piece, and knows which squares a sweep has visited or passed over."""

    def __init__(self, places: Mapping[str, tuple[int, int]], size: tuple[int, int]) -> None:
        self.seen = False
        """Whether any stroke has been long enough to be a sweep."""
        self.latched: set[str] = set()
        """Squares that came on under the piece, and stayed on when it had gone."""
        self._places = places
        self._cells = {place: cell for cell, place in places.items()}
        self._size = size
        self._sweep_squares = max(_SHORTEST_STROKE, min(_SWEEP_SQUARES, len(places) // 2))
        self._on: set[str] = set()
        self._stroke: list[str] = []
        self._unproven: list[str] = []
        self._proven = False
        self._visits: Counter[str] = Counter()
        self._credited = 0
        self._ms = 0

    def change(self, ms: int, cell: str, on: bool) -> None:
        if cell not in self._places:
            return
        (self._on.add if on else self._on.discard)(cell)
        self.latched.discard(cell)
        if cell in self._stroke[-_UNDER_PIECE:]:
            return
        if not on or ms - self._ms > _PAUSE_MS:
            self._stroke, self._unproven, self._proven, self._credited = [], [], False, 0
        if on:
            self._step(ms, cell)

    @property
    def visited(self) -> set[str]:
        return set(self._visits)

    def passed_over(self) -> set[str]:
        """Squares between swept ones. One at an edge may lie beyond the sweep, until that is done twice."""
        if not self._visits:
            return set()
        missed = set(self._places) - self.visited
        twice = sum(visits > 1 for visits in self._visits.values())
        if twice >= max(_MOST_SQUARES * len(self._places), len(self._visits) - _UNDER_PIECE):
            return missed
        return {cell for cell in missed if self._is_enclosed(cell, 1, 0) or self._is_enclosed(cell, 0, 1)}

    def _step(self, ms: int, cell: str) -> None:
        # Pieces that are being set up also come one beside the other, but they all stay.
        staying = self._on.intersection(self._stroke[-2 * _UNDER_PIECE :])
        if not (self._stroke and ms - self._ms <= _STEP_MS and self._follows(cell) and len(staying) <= 3):
            self._stroke, self._credited = [], 0
        self._stroke.append(cell)
        self._ms = ms
        if len(self._stroke) >= _SHORTEST_STROKE and len(staying) < _UNDER_PIECE:
            self._unproven += self._stroke[self._credited :]
            self._credited = len(self._stroke)
            self._proven |= len(set(self._stroke)) >= self._sweep_squares
        if self._proven:
            self.seen = True
            self._visits.update(self._unproven)
            self._unproven = []
            behind = self._on.intersection(self._stroke[-2 * _UNDER_PIECE : -_UNDER_PIECE])
            if len(staying) < _UNDER_PIECE:
                self.latched |= behind - set(self._stroke[-_UNDER_PIECE:])

    def _follows(self, cell: str) -> bool:
        steps = zip(self._places[cell], self._places[self._stroke[-1]], strict=True)
        across, up = (abs(to - start) for to, start in steps)
        in_line = min(across, up) == 0 and max(across, up) <= _LONGEST_GAP + 1
        # As in reading: lifted at the end of one row, and put down at the start of the next.
        return in_line or (across, up) in ((self._size[0] - 1, 1), (1, self._size[1] - 1))

    def _is_enclosed(self, cell: str, dx: int, dy: int) -> bool:
        x, y = self._places[cell]
        reach = range(-_LONGEST_GAP, _LONGEST_GAP + 1)
        swept = [n for n in reach if self._cells.get((x + n * dx, y + n * dy)) in self._visits]
        return any(one < 0 < other <= one + _LONGEST_GAP + 1 for one in swept for other in swept)
