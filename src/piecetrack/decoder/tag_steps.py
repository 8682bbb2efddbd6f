"""Steps from tag readers, which list the ids on each cell: one step for each tag that goes or comes."""

from collections.abc import Sequence

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor, as_bytes, tags_in
from piecetrack.decoder.debounce import Edge
from piecetrack.decoder.steps import LAND, LIFT, Step, StepBuilder
from piecetrack.games.protocol import EMPTY

_THERE = ord("1")


class _TagEdge(Edge):
    __slots__ = ("tag",)
    tag: str


class TagStepBuilder(StepBuilder):
    """Drops brief drop-outs and passing tags, and puts each lift before its landing.

    Readers are polled in turn, so a tag may be read on its new cell before it has gone from the old.
    """

    sensor = Sensor.TAG
    hold_ms = 400

    def __init__(self, layout: Layout, scan: Sequence[str], ms: int) -> None:
        super().__init__(layout, as_bytes(scan), ms)
        self._read = [tags_in(state) for state in scan]
        self.tags = {tag: cell for cell in range(layout.grid_size) for tag in self._read[cell]}
        self._held_edges: dict[tuple[int, str], _TagEdge] = {}
        self._elsewhere: dict[str, list[int]] = {}
        """For a tag that is read on several cells: those that have read it since the one in `tags`."""
        self._lifted = ""

    def read(self, ms: int, cell: int, state: str) -> None:
        before, now = self._read[cell], [*dict.fromkeys(tags_in(state))]
        self._read[cell] = now
        changes = [(tag, EMPTY) for tag in before if tag not in now]
        for tag, value in changes + [(tag, _THERE) for tag in now if tag not in before]:
            if undone := self._held_edges.pop((cell, tag), None):
                undone.dropped = True
                continue
            edge = self._held_edges[cell, tag] = _TagEdge(ms, cell, EMPTY + _THERE - value, value)
            edge.tag = tag
            self._queue.append(edge)

    def _before_silence(self, ms: int, steps: list[Step]) -> None:
        """A tag that stays on two cells is taken to be on the newer, with its lift unread."""
        for tag, cells in self._elsewhere.items():
            if cells:
                steps.append(self._step(LAND, ms, cells[-1], tag))
        self._elsewhere.clear()

    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        assert isinstance(edge, _TagEdge)
        cell, tag = edge.cell, edge.tag
        del self._held_edges[cell, tag]
        if cell >= self._layout.grid_size:
            self._store(edge, steps)
            return
        others = self._elsewhere.pop(tag, [])
        if edge.value == EMPTY and self.tags.get(tag) == cell:
            steps.append(self._step(LIFT, edge.ms, cell, tag))
            steps += [self._step(LAND, edge.ms, others.pop(), tag)] if others else []
        elif edge.value == EMPTY:
            others = [other for other in others if other != cell]
        elif tag in self.tags:
            others.append(cell)
        else:
            steps.append(self._step(LAND, edge.ms, cell, tag))
        if others:
            self._elsewhere[tag] = others
        self._next_silence = edge.ms + self.silence_ms

    def _step(self, kind: int, ms: int, cell: int, tag: str) -> Step:
        self.tags = {other: at for other, at in self.tags.items() if other != tag}
        self.tags |= {tag: cell} if kind == LAND else {}
        self.filled = sum({1 << at for at in self.tags.values()})
        step = Step(kind, ms, self, Edge(ms, cell, EMPTY, _THERE if kind == LAND else EMPTY))
        step.tag = tag
        if kind == LAND and self._lifted == tag:
            self._learn_pace(step.gap)
        self._learn_hurry(ms)
        self._lifted, self.last_change_ms = tag * (kind == LIFT), ms
        return step
