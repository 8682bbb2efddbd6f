"""Turns raw readings into a queue of edges, with contact bounce removed."""

from collections import deque

BOUNCE_MS = 50
"""Changes of one cell this close together may be contact bounce."""


class Edge:
    """One cell's change from the state `before` to the state `value`."""

    __slots__ = ("before", "cell", "dropped", "ms", "next", "value")

    def __init__(self, ms: int, cell: int, before: int, value: int) -> None:
        self.ms = ms
        self.cell = cell
        self.before = before
        self.value = value
        self.next: Edge | None = None
        """The cell's next change, if it has come."""
        self.dropped = False
        """Whether to skip it in the queue."""


class Debouncer:
    """Queues an edge for each change. The newest may still be dropped as bounce, for up to `BOUNCE_MS`."""

    def __init__(self, state: bytes) -> None:
        self.state = bytearray(state)
        """What each cell read last."""
        self.queue: deque[Edge] = deque()
        self._latest: dict[int, tuple[Edge | None, Edge]] = {}

    def feed(self, ms: int, cell: int, value: int) -> None:
        before = self.state[cell]
        if before == value:
            return
        self.state[cell] = value
        first, second = self._latest.get(cell) or (None, None)
        # One quick reversal may be a capture. Only a second, back to the first state, makes it bounce.
        if first and second and first.value == value and ms - second.ms <= BOUNCE_MS >= second.ms - first.ms:
            second.dropped = True
            first.next = None
            self._latest[cell] = None, first
            return
        edge = Edge(ms, cell, before, value)
        if second:
            second.next = edge
        self._latest[cell] = second, edge
        self.queue.append(edge)
