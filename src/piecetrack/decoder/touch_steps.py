"""Steps from touch pads: one for each new contact."""

from bisect import bisect_left
from math import inf

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import Edge
from piecetrack.decoder.steps import TOUCH, Step, StepBuilder
from piecetrack.games.protocol import EMPTY

CONTACTS = (0.35, 0.6, 0.85, 1.2, 1.6, 2.1, 3.0)
"""The upper limits of the bins for a touch's length, in usual touches. One more bin holds the rest."""

_USUAL_CONTACT_MS = 220
_GLIDE_MS = 120
"""A sliding piece reaches the next pad within this time of leaving one."""
_JOLT_CELLS, _JOLT_MS = 4, 60
_LONGEST_WAIT_MS = 1200
_QUICK_MS = 1500
"""A shorter pause between two touches is taken for a piece being carried."""
_COUNTED_CELLS = 1.5
"""A touch this near the last may be a move being counted out, which says nothing of the pace."""
_STUCK_MS = 5000
"""A pad that stays on longer than this has no hand on it."""


class TouchStepBuilder(StepBuilder):
    """Makes a step of each touch, marks slides, and drops jolts."""

    sensor = Sensor.TOUCH
    hold_ms = 400

    def __init__(self, layout: Layout, state: bytes, ms: int, worked: int = 0) -> None:
        super().__init__(layout, state, ms, worked)
        self._down: dict[int, Step] = {}
        """The touches that have not ended."""
        self._last: Step | None = None
        self._counting: Step | None = None
        self._contact_ms: float = _USUAL_CONTACT_MS

    @property
    def _ignored(self) -> int:
        """The pads whose touches begin nothing. With no rules, no later move would make up for a lost one."""
        return self.flicker.noisy & (self.flicker.flickering if self.has_no_rules else -1)

    def _due(self, edge: Edge) -> int:
        """A long touch is waited for: its length tells a piece that is tried from one that is let go."""
        due, end = edge.ms + self.hold_ms, edge.next
        is_plain = (
            edge.value == EMPTY or edge.cell >= self._layout.grid_size or self._ignored >> edge.cell & 1
        )
        if is_plain or (end and end.ms <= due):
            return due
        return min(end.ms + _GLIDE_MS, edge.ms + _LONGEST_WAIT_MS) if end else edge.ms + _LONGEST_WAIT_MS

    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        if edge.cell >= self._layout.grid_size:
            self._store(edge, steps)
        elif edge.value == EMPTY:
            self._let_go(edge)
        elif self._ignored >> edge.cell & 1:
            if self._next_silence is not None and self._last:  # it may end a move that has begun
                steps.append(step := Step(TOUCH, edge.ms, self, edge))
                step.contact = len(CONTACTS) // 2
        elif not self._is_jolt(edge):
            steps.append(self._touch(edge))

    def _let_go(self, edge: Edge) -> None:
        self.filled &= ~(1 << edge.cell)
        if (touch := self._down.pop(edge.cell, None)) is None:
            return
        touch.until = edge.ms
        if edge.ms - touch.ms <= _STUCK_MS:
            self.last_change_ms = edge.ms
            if self._next_silence is not None:
                self._next_silence = edge.ms + (_STUCK_MS if self._is_held(edge.ms) else self.silence_ms)
            if not (touch.glides or touch is self._counting):
                self._contact_ms += (min(edge.ms - touch.ms, 2 * self._contact_ms) - self._contact_ms) / 10

    def _is_held(self, ms: int) -> bool:
        return any(ms - touch.ms <= _STUCK_MS for touch in self._down.values())

    def _touch(self, edge: Edge) -> Step:
        self.filled = sum(touch.changed for touch in self._down.values() if edge.ms - touch.ms > _STUCK_MS)
        self.worked |= 1 << edge.cell
        if self._is_held(edge.ms):
            self.last_change_ms = edge.ms
        step = Step(TOUCH, edge.ms, self, edge)
        step.until = inf
        # What is read later than the step falls due must not count, or a recording would differ from live.
        end = edge.next if edge.next and edge.next.ms <= self.clock else None
        length = end.ms - edge.ms if end else _LONGEST_WAIT_MS
        step.contact = bisect_left(CONTACTS, length / self._contact_ms)
        step.glides = self._neighbour_fires(edge, end.ms + _GLIDE_MS if end else 0)
        is_counting = False
        if (last := self._last) and last.cell != edge.cell:
            is_counting = (
                self.has_no_rules
                and step.gap < self.silence_ms
                and self._layout.distance(last.cell, edge.cell) < _COUNTED_CELLS
            )
            step.glided = step.gap <= _GLIDE_MS and bool(self._layout.neighbours[last.cell] & step.changed)
            # Thinking takes longer than carrying.
            if step.gap < min(last.gap, max(_QUICK_MS, last.gap / 2)) and not is_counting:
                self._learn_pace(step.gap)
        if not (step.glides or is_counting):
            self._learn_hurry(edge.ms)
        self._counting = step if is_counting else None
        self._last = self._down[edge.cell] = step
        self.last_change_ms = edge.ms
        self._next_silence = edge.ms + _STUCK_MS  # until it is let go
        return step

    def _is_jolt(self, edge: Edge) -> bool:
        """More pads at once than two hands can touch. All of them are dropped."""
        if len(self._queue) < _JOLT_CELLS - 1:
            return False
        others = [e for e in self._queue if e.value != EMPTY and not e.dropped and e.ms - edge.ms <= _JOLT_MS]
        if (
            len({edge.cell, *(other.cell for other in others if other.cell < self._layout.grid_size)})
            < _JOLT_CELLS
        ):
            return False
        for other in others:
            other.dropped = True
        return True

    def _neighbour_fires(self, touch: Edge, until: int) -> bool:
        near = self._layout.neighbours[touch.cell] & ~self._ignored
        return any(
            edge.ms <= until and edge.value != EMPTY and near >> edge.cell & 1 and not edge.dropped
            for edge in self._queue
        )
