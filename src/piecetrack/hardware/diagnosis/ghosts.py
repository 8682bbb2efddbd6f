"""Ghosting: in a matrix with no diodes, three closed corners of a rectangle make the fourth read closed.

So one piece switches several cells in the same scan, and other pieces stand opposite them, the same number of
channels away. That holds whatever the matrix's width. Two hands can do the same by chance, but not to the
same cells again and again.
"""

from collections import Counter
from collections.abc import Collection
from itertools import combinations

from piecetrack.hardware.board import Board
from piecetrack.hardware.diagnosis.findings import matrix_width

_SAME_SCAN_MS = 15
_STEADY_MS = 150
_REPEATS = 3
_TOO_MANY_AT_ONCE = 6  # cells that come on at once. No hand does that


class GhostDetector:
    """Collects the cells that ghost, or else finds proof that the matrix has diodes."""

    def __init__(self, board: Board) -> None:
        self.ghosting: set[str] = set()
        self._wiring = board.wiring
        self._channels = {cell: channel for channel, cell in enumerate(board.wiring) if cell}
        self._width = matrix_width(board)
        self._on: set[int] = set()
        self._group: set[int] = set()
        """The channels that have changed in the current scan."""
        self._ms = 0
        self._seen: Counter[frozenset[int]] = Counter()
        self._last_seen: dict[frozenset[int], int] = {}
        self._judged = True
        self._has_diodes = False

    def change(self, ms: int, cell: str, on: bool, *, counts: bool) -> None:
        """Take one change. Unless it `counts`, it only updates which channels are on."""
        if (channel := self._channels.get(cell)) is not None:
            (self._on.add if on else self._on.discard)(channel)
            if counts:
                self._group ^= {channel}
            self._ms, self._judged = ms, False

    def wait(self, ms: int, working: Collection[str]) -> None:
        if self._group and ms - self._ms > _SAME_SCAN_MS:
            self._judge(frozenset(self._group))
            self._group.clear()
        if not self._judged and not self._has_diodes and ms - self._ms > _STEADY_MS:
            self._judged = True
            self._has_diodes = any(self._cell(channel) in working for channel in self._missing_ghosts())

    def trial(self, working: Collection[str]) -> tuple[str, ...]:
        """Three corners to stand pieces on, or none if it is known whether there are diodes."""
        if self._has_diodes or self.ghosting:
            return ()
        for first in range(len(self._wiring)):
            corners = [self._cell(first + step) for step in (0, 1, 2 * self._width, 2 * self._width + 1)]
            if (first + 1) % self._width and all(corner in working for corner in corners):
                return tuple(corner for corner in corners[:3] if corner)
        return ()

    def _judge(self, group: frozenset[int]) -> None:
        came = group <= self._on
        if len(group) < 2 or not (came or (group in self._seen and group.isdisjoint(self._on))):
            return
        if self._ms - self._last_seen.get(group, -_STEADY_MS) < _STEADY_MS or not self._has_opposite(group):
            return
        self._seen[group] += 1
        self._last_seen[group] = self._ms
        too_many = (
            came and len(group) >= _TOO_MANY_AT_ONCE and not self._has_diodes and not self._missing_ghosts()
        )
        if too_many or self._seen[group] >= _REPEATS:
            self.ghosting |= {cell for channel in group if (cell := self._cell(channel))}

    def _has_opposite(self, group: frozenset[int]) -> bool:
        others = self._on - group
        shifts = (other - min(group) for other in others)
        return any(all(channel + shift in others for channel in group) for shift in shifts)

    def _missing_ghosts(self) -> set[int]:
        """Channels that are off, though they would be on if there were no diodes."""
        rows: dict[int, set[int]] = {}
        for channel in self._on:
            rows.setdefault(channel // self._width, set()).add(channel % self._width)
        return {
            (other if column in rows[one] else one) * self._width + column
            for one, other in combinations(rows, 2)
            if rows[one] & rows[other]
            for column in rows[one] ^ rows[other]
        }

    def _cell(self, channel: int) -> str | None:
        return self._wiring[channel] if channel < len(self._wiring) else None
