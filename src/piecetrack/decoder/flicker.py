"""Finding the sensors that change with no hand near them, for games with and without rules and for `doctor`.

The verdict depends on the readings alone: not on the game, the order of a scan's rows, or how often the
caller waits. Contact bounce is removed first. A *pulse* is then a change that is soon undone, or on pads a
touch. It is *lone* if nothing else happens on the board around it. A *blip* is a pulse far too short for a
hand, which no piece sliding over a neighbouring cell explains. There are two degrees of distrust:

- *Noisy:* about three lone pulses close together. The search then discounts the cell's pulses, until it has
  been quiet for a minute. Fidgeting with a piece can cause this, so it is not reported to users.
- *Flickering:* about five lone pulses or blips close together, or changes faster than a hand can make. It
  takes three times as many pulses if they could be taps, or on pads the ends of moves. Users see this
  verdict, and it is never withdrawn.
"""

from collections import Counter, defaultdict, deque
from itertools import pairwise
from math import exp2, inf
from operator import attrgetter
from statistics import median_high
from typing import NamedTuple

from piecetrack.core.layout import Layout, cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import BOUNCE_MS, Debouncer, Edge
from piecetrack.games.protocol import EMPTY

PULSE_MS = 500
"""The longest pulse of a sensor that feels a standing piece."""
MAX_TOGGLES = 10
"""A hand changes one cell no more often than this while it leaves all the others alone."""
LONG_AGO = -(10**9)
"""The time of something that has never happened."""

_QUIET_MS = 1500
"""A pulse is lone if no other cell has changed for this long."""
_PADS_QUIET_MS = 2500
"""The same on pads, which are silent while a piece is carried."""
_MAX_TOUCHES = 3
"""A promotion by capture touches one pad three times running, and nothing else does so more often."""
_BLIP_MS = 160
"""A shorter pulse may be a blip. On pads and in storage, which are meant to be tapped, it is `BOUNCE_MS`."""
_SLIDE_MS = 150
"""A pulse that begins this soon after a neighbour's change may be a piece sliding across."""
_FAST_CHANGES, _FAST_MS = 12, 1500
"""No hand changes a cell this many times in this time."""

_HALF_LIFE_MS = 120_000
_NOISY_SCORE = 2.6
_NOISY_FOR_MS = 60_000
_FLICKERING_SCORE = 5.0
_SHORTEST_TAP_MS = 100
_TAPPING_MS = 3000
"""The third pulse within this time may be somebody tapping the cell."""
_HAND_WEIGHT = 1 / 3
"""What a pulse adds to a score if a hand would explain it."""
_LONGEST_STAY_MS = 3000
"""In choosing a cell's usual state, a longer stay counts as this long."""


class FlickerReport(NamedTuple):
    """A cell has just been found to flicker, for the first time or again."""

    cell: int
    since_ms: int
    """When its suspicious changes began."""
    usual: str
    """The state that it has been in for most of its latest changes."""
    could_be_hand: bool
    """Somebody fidgeting with a piece would cause the same readings."""
    pulse_ms: int
    """How long it has typically been out of its usual state, each time that it left it."""


_time_and_cell = attrgetter("ms", "cell")


class _Score:
    """A count of one cell's pulses, in which the older ones fade."""

    def __init__(self) -> None:
        self.value = 0.0
        self.first_ms = self.previous_ms = self.last_ms = LONG_AGO

    def add(self, ms: int, weight: float = 1.0) -> float:
        self.value *= exp2((self.last_ms - ms) / _HALF_LIFE_MS)
        if self.value < _HAND_WEIGHT:
            self.first_ms = ms
        self.value += weight
        self.previous_ms, self.last_ms = self.last_ms, ms
        return self.value


class FlickerDetector:
    """Takes one board's raw readings and the time, and says which cells flicker. Sets of cells are masks."""

    def __init__(self, layout: Layout, sensor: Sensor | str) -> None:
        self.pulsed = 0
        """The cells that have ever made a lone pulse."""
        self.noisy = 0
        self.flickering = 0
        self._layout = layout
        self._touch = sensor == Sensor.TOUCH
        self._debouncer = Debouncer(bytes([EMPTY]) * len(layout.names))
        self._pending: deque[Edge] = self._debouncer.queue
        self._history: defaultdict[int, list[Edge]] = defaultdict(list)
        """Each cell's last changes. A deque would take five times the memory."""
        self._noise: defaultdict[int, _Score] = defaultdict(_Score)
        self._suspicion: defaultdict[int, _Score] = defaultdict(_Score)
        self._reports: list[FlickerReport] = []
        # A run is a series of changes (on pads, of touches) of one cell, with no other cell's between them.
        self._last = Edge(LONG_AGO, -1, EMPTY, EMPTY)
        self._repeats = 0
        self._run_began_ms = self._previous_run_ms = LONG_AGO
        self._pulse_began: dict[int, int] = {}
        """For each cell whose last change may have begun a lone pulse, the time of that change."""

    @property
    def due(self) -> float:
        """`wait` has nothing to do until after this time."""
        return self._pending[0].ms + BOUNCE_MS if self._pending else inf

    def assume(self, ms: int, state: bytes, first_cell: int = 0) -> None:
        """Take a first scan, or a part of it. It changes no cell, but hands may have been busy until then."""
        if not self._touch:
            self._last = Edge(ms, -1, EMPTY, EMPTY)
        self._debouncer.state[first_cell : first_cell + len(state)] = state

    def feed(self, ms: int, cell: int, state: int) -> None:
        """Take one reading. It is judged by a later `wait`, once it is known not to be bounce."""
        self._debouncer.feed(ms, cell, state)

    def wait(self, ms: float) -> list[FlickerReport]:
        """Judge all that can be judged, given that nothing else was read before `ms`."""
        return self.judge_until(ms - BOUNCE_MS - 1)

    def judge_until(self, ms: float) -> list[FlickerReport]:
        """Judge the changes up to `ms`, for a caller that works more than `BOUNCE_MS` behind the readings."""
        pending, changes = self._pending, []
        while pending and pending[0].ms <= ms:
            if not (change := pending.popleft()).dropped:
                changes.append(change)
        if not changes:
            return []
        changes.sort(key=_time_and_cell)
        for change in changes:
            self._judge(change)
        reports, self._reports = self._reports, []
        return reports

    def expire_noise(self, ms: int) -> None:
        """Trust again the noisy cells that have been quiet for long."""
        for cell in cells_in(self.noisy):
            if ms - self._noise[cell].last_ms > _NOISY_FOR_MS:
                self.noisy ^= 1 << cell

    def restore(self, cell: int, ms: int) -> None:
        """Take over an earlier verdict that this cell flickers."""
        self._add_noise(cell, ms, _FLICKERING_SCORE + 1)
        self.flickering |= 1 << cell

    def rearm(self, cell: int) -> None:
        """Report this flickering cell again only on new evidence. The verdict stays."""
        self._history.pop(cell, None)
        self._suspicion.pop(cell, None)

    def _judge(self, change: Edge) -> None:
        cell, ms = change.cell, change.ms
        history = self._history[cell]
        previous = history[-1] if history else None
        history.append(change)
        del history[:-_FAST_CHANGES]
        if self.noisy:
            self.expire_noise(ms)
        if not self._touch:
            self._find_lone_pulse(change)
        elif cell < self._layout.grid_size:
            if change.value != EMPTY:
                self._find_lone_touch(change)
            elif previous and self.noisy >> cell & 1:
                in_play = self._last.cell != cell and previous.ms - self._last.ms <= _PADS_QUIET_MS
                self._add_suspicion(cell, previous.ms, ms, may_end_move=in_play)
        if previous and ms - previous.ms < _BLIP_MS and self._is_blip(previous, change):
            self._add_suspicion(cell, previous.ms, ms)
        if len(history) == _FAST_CHANGES and ms - history[0].ms <= _FAST_MS:
            self._report(cell, history[0].ms, too_fast=True)

    def _is_blip(self, start: Edge, end: Edge) -> bool:
        tapped = self._touch or end.cell >= self._layout.grid_size
        if end.value != start.before or (tapped and end.ms - start.ms >= BOUNCE_MS):
            return False
        neighbours = cells_in(self._layout.neighbours[end.cell] & ~self.flickering)
        histories = filter(None, map(self._history.get, neighbours))
        return all(history[-1].ms < start.ms - _SLIDE_MS for history in histories)

    def _find_lone_pulse(self, change: Edge) -> None:
        """On sensors that feel a standing piece. Every pulse of a noisy cell counts as lone."""
        cell, ms, last = change.cell, change.ms, self._last
        noisy, again = self.noisy >> cell & 1, last.cell == cell
        began = self._pulse_began.pop(cell, LONG_AGO)
        self._last = change
        self._repeats = self._repeats + 1 if again else 0
        if not again:
            self._run_began_ms = ms
        if ms - began <= PULSE_MS and (noisy or again):
            self._repeats = 0
            self._add_noise(cell, began if noisy else ms)
            self._add_suspicion(cell, began, ms)
        elif self._repeats > MAX_TOGGLES:
            self._add_noise(cell, ms)
            self._add_suspicion(cell, last.ms, ms)
        elif noisy or again or ms - last.ms > _QUIET_MS:
            self._pulse_began[cell] = ms

    def _find_lone_touch(self, touch: Edge) -> None:
        """On pads, only the next touch shows whether the last one was lone, or began a move."""
        cell, ms, last = touch.cell, touch.ms, self._last
        if self.noisy >> cell & 1:
            self._add_noise(cell, ms)
            return
        again = last.cell == cell
        self._repeats = self._repeats + 1 if again else 0
        if self._repeats >= _MAX_TOUCHES or last.ms - self._previous_run_ms > _PADS_QUIET_MS:
            released = next((change.ms for change in self._history[last.cell] if change.ms > last.ms), ms)
            is_shared = self._layout.cells[last.cell].holds > 1  # pieces come to it one after another
            by_hand = is_shared and released - last.ms >= _SHORTEST_TAP_MS
            if (again or ms - released > _PADS_QUIET_MS) and not by_hand:
                self._add_noise(last.cell, last.ms)
                self._add_suspicion(last.cell, last.ms, released)
        self._last = touch
        if not again:
            self._previous_run_ms, self._run_began_ms = last.ms, ms

    def _add_noise(self, cell: int, ms: int, weight: float = 1.0) -> None:
        self.pulsed |= 1 << cell
        self.noisy |= (self._noise[cell].add(ms, weight) >= _NOISY_SCORE) << cell

    def _add_suspicion(self, cell: int, began: int, ended: int, *, may_end_move: bool = False) -> None:
        score = self._suspicion[cell]
        if began <= score.last_ms:  # a lone blip counts once
            return
        shortest = _SHORTEST_TAP_MS if self._touch else _BLIP_MS
        by_hand = ended - began >= shortest and (may_end_move or began - score.previous_ms < _TAPPING_MS)
        if score.add(began, _HAND_WEIGHT if by_hand else 1.0) >= _FLICKERING_SCORE:
            run_began = self._run_began_ms if self._last.cell == cell else began
            self._report(cell, min(score.first_ms, run_began), too_fast=False)

    def _report(self, cell: int, since_ms: int, *, too_fast: bool) -> None:
        history = self._history[cell]
        self.flickering |= 1 << cell
        if not self.noisy >> cell & 1:
            self._add_noise(cell, history[-1].ms, _NOISY_SCORE)
        stays = [(start.value, end.ms - start.ms) for start, end in pairwise(history)]
        totals = Counter({history[0].before: PULSE_MS})  # a head start, which settles an even flicker
        for state, ms in stays:
            totals[state] += min(ms, _LONGEST_STAY_MS)
        could_be_hand = not too_fast and 4 * sum(ms < _SHORTEST_TAP_MS for _, ms in stays) <= len(stays)
        usual = totals.most_common(1)[0][0]
        pulse_ms = median_high([ms for state, ms in stays if state != usual] or [PULSE_MS])
        self._reports.append(FlickerReport(cell, since_ms, chr(usual), could_be_hand, pulse_ms))
