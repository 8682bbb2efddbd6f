"""Turns raw readings into steps, the input of the search: the changes that matter, and the silences.

A change waits in a short queue before it is released. By then it is known whether it was contact bounce, a
flicker, or a piece merely crossing the cell, so the search need not weigh those. Steps carry the time at
which they fell due, never the time of the call, so a live board and its recording give the same ones.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import Debouncer, Edge
from piecetrack.decoder.flicker import LONG_AGO, FlickerDetector
from piecetrack.games.protocol import EMPTY

_SILENCE_MS = 1200, 6000
"""The least and the most pause that counts as a silence. Within one move, hands seldom pause longer."""
_USUAL_CARRY_MS = 600
_LONGEST_TRY_MS = 2500


class Step:
    """One scan's changes, or a silence. It has its own copy of the board's state, as it may be revisited."""

    __slots__ = (
        "brief",
        "changed",
        "changed_ms",
        "check_unseen",
        "crossed",
        "due",
        "edges",
        "filled",
        "gap",
        "is_final",
        "last_origin",
        "last_piece",
        "ms",
        "noisy",
        "previous_touch_ms",
        "pulsed",
        "rested",
        "silence_ms",
        "silent",
        "state",
        "stored",
        "trails",
        "tried",
    )

    def __init__(self, ms: int, due: int, source: "StepBuilder") -> None:
        self.ms = ms
        self.due = due
        """When it was released."""
        self.gap = ms - source.last_change_ms
        """How long nothing had happened before it."""
        self.silence_ms = source.silence_ms
        """How long a pause makes a silence, for these players."""
        self.edges: Sequence[Edge] = ()
        self.changed = 0
        self.brief = 0
        """Cells that a piece seems only to be crossing."""
        self.crossed = 0
        """Cells that such a piece has now left."""
        self.rested = 0
        """Cells that seemed landed on, and that the piece has now slid on from."""
        self.tried = 0
        """Cells that have emptied so soon that the hand may never have let go."""
        self.last_origin: int | None = None
        """Where the last piece to be picked up came from."""
        self.previous_touch_ms = LONG_AGO
        """On pads: when this cell was last touched before."""
        self.silent = False
        self.check_unseen = False
        """Whether to try, at this step, the moves whose landings can't be seen."""
        self.is_final = False
        """Whether this marks the end of the readings."""
        self.stored: int | None = None
        """The storage cell that gained a piece."""
        self.state = source.state
        """What each cell reads."""
        self.last_piece = source.last_piece
        """The last state other than empty that each cell read."""
        self.filled = source.filled
        """Cells that hold a piece. On pads: those that are stuck on."""
        self.changed_ms = source.changed_ms
        """When each cell last changed."""
        self.trails = source.trails
        """For each lifted piece, the cells that it slid across."""
        self.noisy = source.flicker.noisy
        self.pulsed = source.flicker.pulsed
        """These two are as in `FlickerDetector`, at the time of the step."""

    @property
    def let_go_ms(self) -> float:
        """A piece that these players lift again sooner than this was only tried on its cell."""
        return min(1.1 * self.silence_ms, _LONGEST_TRY_MS)


class StepBuilder(ABC):
    """Queues a board's changes, and releases them as steps. It learns the players' pace as it goes."""

    sensor: Sensor
    hold_ms: int
    """How long each change is held in the queue, and so the delay before a move is announced."""

    def __init__(self, layout: Layout, state: bytes, ms: int) -> None:
        self._layout = layout
        self._debouncer = Debouncer(state)
        self._queue = self._debouncer.queue
        self._clock = ms
        self._carries = 1
        self._carry_ms: float = _USUAL_CARRY_MS
        self.silence_ms = 3 * _USUAL_CARRY_MS
        self._next_silence: int | None = ms + self.silence_ms
        self.flicker = FlickerDetector(layout, self.sensor)
        self.flicker.assume(ms, state)
        self.last_change_ms = ms
        # Steps share these, so each is replaced and never changed.
        self.state = self.last_piece = state
        self.filled = sum(1 << cell for cell in range(layout.grid_size) if state[cell] != EMPTY)
        self.changed_ms = [LONG_AGO] * layout.grid_size
        self.trails: Mapping[int, int] = {}

    def feed(self, ms: int, cell: int, value: int) -> None:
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
                self._next_silence is not None
                and self._next_silence < now
                and not (queue and queue[0].ms <= self._next_silence)
            ):
                self._clock = max(self._clock, self._next_silence)
                self.flicker.wait(self._next_silence)
                step = Step(self._next_silence, self._clock, self)
                step.silent = step.check_unseen = True
                steps.append(step)
                self._next_silence = None
            if not queue:
                self.flicker.wait(now)
                return steps
            due = self._due(queue[0])
            if due >= now:
                return steps
            self._clock = max(self._clock, due)
            # The detector judges no further than this edge, so that no step depends on when it is released.
            edge = queue.popleft()
            if self.flicker.noisy:
                self.flicker.judge_until(edge.ms - 1)
                self.flicker.expire_noise(edge.ms)
            self._build_steps(edge, steps)
            self.flicker.judge_until(edge.ms)

    @property
    def due(self) -> float:
        """`release` has nothing to give until after this time."""
        waiting = next((edge for edge in self._queue if not edge.dropped), None)
        if self._next_silence is not None and not (waiting and waiting.ms <= self._next_silence):
            return self._next_silence
        return self._due(waiting) if waiting else self.flicker.due

    def final_step(self) -> Step:
        step = Step(self._clock, self._clock, self)
        step.is_final = True
        return step

    def _due(self, edge: Edge) -> int:
        return edge.ms + self.hold_ms

    def _learn_pace(self, ms: int) -> None:
        """Learn the players' pace from the time that a piece spent in the air."""
        least, most = _SILENCE_MS
        if 150 < ms < 5000:  # neither a slide nor a long think
            self._carries = min(self._carries + 1, 8)
            self._carry_ms += (min(ms, 2.5 * self._carry_ms) - self._carry_ms) / self._carries
            self.silence_ms = max(least, min(most, int(3 * self._carry_ms)))

    def _store(self, edge: Edge, steps: list[Step]) -> None:
        """Add a step if a storage cell has gained a piece."""
        if self._next_silence is not None:  # the hand that stored a victim may have yet to finish the capture
            self._next_silence = max(self._next_silence, edge.ms + self.silence_ms)
        if edge.value != EMPTY:
            step = Step(edge.ms, self._clock, self)
            step.stored = edge.cell
            step.check_unseen = True
            steps.append(step)

    @abstractmethod
    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        """Turn the oldest change, and any that belong with it, into steps."""
