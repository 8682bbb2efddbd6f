"""Tells a flickering sensor from a busy hand.

A cell flickers if it changes faster than a hand could, or on and on while nothing else does, or in many
blips that are part of no slide.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from piecetrack.core.layout import Layout, cells_in
from piecetrack.decoder.free.timing import BOUNCE, CROSSING, NEVER, STEADY, STEP

_FAST_CHANGES, _FAST_MS = 12, 2_000
_LONE_CHANGES, _LONE_MS = 16, 300_000
_BLIPS, _BLIPS_MS = 5, 60_000
_SHORTEST_TAP = 100


class Flicker(NamedTuple):
    cell: int
    since_ms: int
    usual: str
    """The state that it spent most time in."""
    handlike: bool
    """Someone fidgeting with a piece would read the same."""


class _Edge(NamedTuple):
    ms: int
    before: str
    after: str


@dataclass(slots=True)
class _History:
    edges: deque[_Edge] = field(default_factory=lambda: deque(maxlen=_LONE_CHANGES))
    blips: deque[int] = field(default_factory=lambda: deque(maxlen=_BLIPS))


class FlickerWatch:
    def __init__(self, layout: Layout, touch: bool) -> None:
        self._layout = layout
        self._touch = touch
        self._histories: defaultdict[int, _History] = defaultdict(_History)
        self._changed_ms = [-NEVER] * len(layout.names)
        self._last_cell = -1
        self._run = 0

    def see(self, ms: int, until: int, cell: int, before: str, after: str) -> Flicker | None:
        history = self._histories[cell]
        edges = history.edges
        if cell != self._last_cell:
            self._last_cell, self._run = cell, 0
        if before == after:
            other = "1" if before == "0" else "0"
            edges.extend((_Edge(ms, before, other), _Edge(until, other, before)))
        else:
            edges.append(_Edge(ms, before, after))
        self._run += 2 if before == after else 1
        self._changed_ms[cell] = until
        if len(edges) > 1 and self._is_blip(cell, edges[-2], edges[-1]):
            history.blips.append(edges[-2].ms)

        if len(edges) >= _FAST_CHANGES and ms - edges[-_FAST_CHANGES].ms <= _FAST_MS:
            return _flicker(cell, list(edges)[-_FAST_CHANGES:], handlike=False)
        if len(history.blips) == _BLIPS and ms - history.blips[0] <= _BLIPS_MS:
            return Flicker(cell, history.blips[0], after, handlike=False)
        if self._run >= _LONE_CHANGES and ms - edges[0].ms <= _LONE_MS:
            brief = sum(end.ms - start.ms < _SHORTEST_TAP for start, end in pairwise(edges))
            return _flicker(cell, list(edges), handlike=brief < _LONE_CHANGES // 4)
        return None

    def forget(self, cell: int) -> None:
        self._histories.pop(cell, None)
        self._last_cell = -1

    def _is_blip(self, cell: int, start: _Edge, end: _Edge) -> bool:
        # Pads are meant to be tapped, so only a pulse too short for a finger counts against one.
        tapped = self._touch or cell >= self._layout.grid_size
        if end.after != start.before or end.ms - start.ms >= (BOUNCE if tapped else CROSSING):
            return False
        around = cells_in(self._layout.neighbours[cell])
        return all(self._changed_ms[other] < start.ms - STEP for other in around)


def _flicker(cell: int, edges: list[_Edge], handlike: bool) -> Flicker:
    # The state before it all gets a head start, which settles an even flicker.
    stays = Counter({edges[0].before: CROSSING})
    for start, end in pairwise(edges):
        stays[start.after] += min(end.ms - start.ms, 2 * STEADY)
    return Flicker(cell, edges[0].ms, stays.most_common(1)[0][0], handlike)
