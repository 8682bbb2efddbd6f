"""From raw readings to steps: the changes worth thinking about, each seen with a moment's hindsight.

A change waits in a short queue before it is released. By then it is known whether it was contact bounce, a
flicker, or a piece merely crossing the cell, and the search is spared from weighing those. Steps carry the
time at which they fell due, never the time of the call, so a live board and its recording give the same ones.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import Debouncer, Edge
from piecetrack.decoder.flicker import LONG_AGO, FlickerDetector
from piecetrack.games.protocol import EMPTY

_PATIENCE_MS = 1200, 6000
"""Within one move, the quickest and the slowest hands seldom pause longer than this."""
_USUAL_CARRY_MS = 600


class Step:
    """One scan, or a silence, with all that a line needs to know about that moment, however late it asks."""

    __slots__ = (
        "before",
        "brief",
        "changed",
        "crossed",
        "due",
        "edges",
        "filled",
        "flickering",
        "gap",
        "last",
        "lifted",
        "lull",
        "ms",
        "patience",
        "rested",
        "seen",
        "silent",
        "state",
        "stored",
        "trails",
        "tried",
        "twitched",
        "when",
    )

    def __init__(self, ms: int, due: int, source: "Stepper") -> None:
        self.ms = ms
        self.due = due
        """When it was released."""
        self.gap = ms - source.active
        """How long nothing had happened before it."""
        self.patience = source.patience
        """How long a pause makes a silence, for these players."""
        self.edges: Sequence[Edge] = ()
        self.changed = 0
        self.brief = 0
        """Cells that a piece is only crossing, to all appearances."""
        self.crossed = 0
        """Cells that such a piece has now left."""
        self.rested = 0
        """Cells that seemed landed on, and that the piece has now slid on from."""
        self.tried = 0
        """Cells that have emptied so soon that the hand may never have let go."""
        self.lifted: int | None = None
        """Where the last piece to be picked up came from."""
        self.before = LONG_AGO
        """On pads: when this cell was last touched before."""
        self.silent = False
        self.lull = False
        """A moment to try the moves whose landings can't be seen."""
        self.last = False
        self.stored: int | None = None
        """The storage cell that gained a piece."""
        self.state = source.state
        self.seen = source.seen
        """The last thing other than empty that each cell read."""
        self.filled = source.filled
        self.when = source.when
        """When each cell last changed."""
        self.trails = source.trails
        """For each lifted piece, the cells that it slid across."""
        self.flickering = source.flicker.noisy
        self.twitched = source.flicker.pulsed


class Stepper(ABC):
    sensor: Sensor
    hold_ms: int
    """The hindsight that each change gets, and so the delay before a move is announced."""

    def __init__(self, layout: Layout, state: bytes, ms: int) -> None:
        self._layout = layout
        self._debouncer = Debouncer(state)
        self._queue = self._debouncer.queue
        self._clock = ms
        self._carries = 1
        self._carry_ms: float = _USUAL_CARRY_MS
        self.patience = 3 * _USUAL_CARRY_MS
        self._silence: int | None = ms + self.patience
        self.flicker = FlickerDetector(layout, self.sensor)
        self.flicker.assume(ms, state)
        self.active = ms
        # Steps share these, so each is replaced and never changed.
        self.state = self.seen = state
        self.filled = sum(1 << cell for cell in range(layout.grid_size) if state[cell] != EMPTY)
        self.when = [LONG_AGO] * layout.grid_size
        self.trails: Mapping[int, int] = {}

    def read(self, ms: int, cell: int, value: int) -> None:
        self._debouncer.feed(ms, cell, value)
        self.flicker.feed(ms, cell, value)

    def release(self, now: float) -> list[Step]:
        """The steps that fell due before `now`."""
        steps: list[Step] = []
        queue = self._queue
        while True:
            while queue and queue[0].dropped:
                queue.popleft()
            if (
                self._silence is not None
                and self._silence < now
                and not (queue and queue[0].ms <= self._silence)
            ):
                self._clock = max(self._clock, self._silence)
                self.flicker.wait(self._silence)
                step = Step(self._silence, self._clock, self)
                step.silent = step.lull = True
                steps.append(step)
                self._silence = None
            if not queue:
                self.flicker.wait(now)
                return steps
            due = self._due(queue[0])
            if due >= now:
                return steps
            self._clock = max(self._clock, due)
            edge = queue.popleft()
            if self.flicker.noisy:
                self.flicker.judge_until(edge.ms - 1)
                self.flicker.expire_noise(edge.ms)
            self._take(edge, steps)
            self.flicker.judge_until(edge.ms)

    @property
    def due(self) -> float:
        """`release` has nothing to give until after this time."""
        waiting = next((edge for edge in self._queue if not edge.dropped), None)
        if self._silence is not None and not (waiting and waiting.ms <= self._silence):
            return self._silence
        return self._due(waiting) if waiting else self.flicker.due

    def closing(self) -> Step:
        step = Step(self._clock, self._clock, self)
        step.last = True
        return step

    def _due(self, edge: Edge) -> int:
        return edge.ms + self.hold_ms

    def _carried(self, ms: int) -> None:
        """Learn the players' pace from the time that a piece spent in the air."""
        least, most = _PATIENCE_MS
        if 150 < ms < 5000:  # neither a slide nor a long think
            self._carries = min(self._carries + 1, 8)
            self._carry_ms += (min(ms, 2.5 * self._carry_ms) - self._carry_ms) / self._carries
            self.patience = max(least, min(most, int(3 * self._carry_ms)))

    def _store(self, edge: Edge, steps: list[Step]) -> None:
        if self._silence is not None:  # the hand that stored a victim may have yet to finish the capture
            self._silence = max(self._silence, edge.ms + self.patience)
        if edge.value != EMPTY:
            step = Step(edge.ms, self._clock, self)
            step.stored = edge.cell
            step.lull = True
            steps.append(step)

    @abstractmethod
    def _take(self, edge: Edge, steps: list[Step]) -> None:
        """Turn the oldest change, and any that belong with it, into steps."""
