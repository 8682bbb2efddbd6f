"""Steps from touch pads: one for each new contact."""

from collections import deque

from piecetrack.core.layout import Layout, cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import Edge
from piecetrack.decoder.steps import Step, StepBuilder
from piecetrack.games.protocol import EMPTY

_GLIDE_MS = 200
"""A sliding piece reaches the next pad within this time of leaving one."""
_GRAZE_MS = 150
_JOLT_CELLS, _JOLT_MS = 4, 60
_QUICK_MS = 1500
"""A shorter pause between two touches is taken for a piece being carried."""
_TRY_MS = 500
"""A piece held on a cell this long may be carried on without being let go."""
_STUCK_MS = 5000
"""A pad that stays on longer than this has no hand on it."""


class TouchStepBuilder(StepBuilder):
    """Makes a step of each touch, follows slides, and drops grazes and jolts."""

    sensor = Sensor.TOUCH
    hold_ms = 400

    def __init__(self, layout: Layout, state: bytes, ms: int) -> None:
        super().__init__(layout, state, ms)
        self._touch: Edge | None = None
        self._hands: deque[tuple[Edge, bool]] = deque(maxlen=3)
        """The latest contacts that no piece has slid on from, and whether each was only a crossing."""
        self._down = 0
        self._paused = 0

    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        cell = edge.cell
        if cell >= self._layout.grid_size:
            self._store(edge, steps)
            return
        self._down = self._down & ~(1 << cell) | (edge.value != EMPTY) << cell
        self.filled &= self._down
        if edge.value == EMPTY:
            if self._next_silence is not None and self._touch and self._touch.cell == cell:
                self._next_silence = edge.ms + self.silence_ms
                if self._touch.next is edge and edge.ms - self._touch.ms >= _TRY_MS:
                    step = Step(edge.ms, self._clock, self)
                    step.tried = 1 << cell
                    steps.append(step)
            return

        if self.flicker.noisy >> cell & 1:
            self._add_noisy_step(edge, steps)
            return
        if self._is_graze(edge) or self._is_jolt(edge):
            return

        # Here a cell is filled only if its pad is stuck.
        self.filled = sum(
            1 << at for at in cells_in(self._down ^ 1 << cell) if edge.ms - self.changed_ms[at] > _STUCK_MS
        )
        earlier, self.changed_ms = self.changed_ms[cell], self.changed_ms.copy()
        self.changed_ms[cell] = edge.ms
        step = Step(edge.ms, self._clock, self)
        step.previous_touch_ms = earlier
        step.edges, step.changed = (edge,), 1 << cell
        self._follow_slide(edge, step)
        if (before := self._touch) and before.cell != cell:
            let_go = before.next.ms if before.next else edge.ms
            if edge.ms - let_go < max(_QUICK_MS, self._paused / 2):  # thinking takes longer than carrying
                self._learn_pace(edge.ms - let_go)
            self._paused = edge.ms - let_go
        self._touch = edge
        steps.append(step)
        self.last_change_ms = edge.ms
        self._next_silence = edge.ms + _STUCK_MS  # until it is let go

    def _follow_slide(self, edge: Edge, step: Step) -> None:
        """Two hands may be sliding at once, so the pad that this one came from need not be the last."""
        near = self._layout.neighbours[edge.cell]
        for hand in reversed(self._hands):
            before, crossing = hand
            let_go = before.next.ms if before.next else min(edge.ms, before.ms + _STUCK_MS)
            if near >> before.cell & 1 and edge.ms - let_go <= _GLIDE_MS:
                step.rested = 0 if crossing else 1 << before.cell
                step.brief = step.changed if self._neighbour_fires_next(near) else 0
                self._hands.remove(hand)
                break
        self._hands.append((edge, bool(step.brief)))

    def _add_noisy_step(self, edge: Edge, steps: list[Step]) -> None:
        """A noisy pad may end a move that has begun. Otherwise only the time of its touch is kept."""
        self.changed_ms = self.changed_ms.copy()
        self.changed_ms[edge.cell] = edge.ms
        if self._next_silence is not None and self._touch:
            step = Step(edge.ms, self._clock, self)
            step.edges, step.changed = (edge,), 1 << edge.cell
            if self._layout.neighbours[edge.cell] >> self._touch.cell & 1:
                step.rested = 1 << self._touch.cell
            steps.append(step)

    def _is_graze(self, edge: Edge) -> bool:
        """A short contact that begins and ends within a neighbour's is that same piece, off centre."""
        held, end = self._touch, edge.next
        if not (held and end and self._layout.neighbours[held.cell] >> edge.cell & 1):
            return False
        short = end.ms - edge.ms <= _GRAZE_MS and edge.ms - held.ms < _TRY_MS
        return short and (held.next is None or held.next.ms > end.ms)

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

    def _neighbour_fires_next(self, near: int) -> bool:
        trusted = near & ~self.flicker.noisy
        return any(
            edge.value != EMPTY and trusted >> edge.cell & 1 and not edge.dropped for edge in self._queue
        )
