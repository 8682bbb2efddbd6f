"""Turns raw readings into steps, the input of the search: the changes that matter, and the silences.

A change waits in a short queue before it is released. By then it is known whether it was contact bounce, a
flicker, or a blip. Steps carry the time at which they fell due, never the time of the call, so a live board
and its recording give the same ones.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.readings import FAINT, Sensor
from piecetrack.decoder.debounce import Debouncer, Edge
from piecetrack.decoder.flicker import FlickerDetector
from piecetrack.decoder.start_positions import occupied
from piecetrack.games.protocol import EMPTY

# The kinds of step. Plain ints, because an enum's members are slow to reach.
LIFT: Final = 0
"""A cell stopped reading a piece."""
LAND: Final = 1
"""A cell began to read a piece, or to read another one."""
BLIP: Final = 2
"""A cell read a piece for an instant."""
TOUCH: Final = 3
SCAN: Final = 4
"""More cells changed at once than one hand explains."""
STORED: Final = 5
"""A storage cell gained a piece."""
SILENCE: Final = 6
END: Final = 7
"""The readings have ended."""
REQUEST: Final = 8
"""The user has said that a piece comes back, or is off."""

LONG_SILENCE_MS = 10_000
"""With no rules, a piece that has been in hand for this long is off the board."""

DURATIONS = (0.15, 0.4, 0.8, 1.5, 3.0, 6.0, 15.0, 40.0)
"""Durations are sorted into bins with these upper limits, in paces. One more bin holds the rest."""

LONGEST_REST_MS = 750
"""A piece that stays on a cell no longer than this may be sliding."""

GRAZE_MS = 150
"""A piece sets off the next sensor within this time of its own."""

NUDGE_MS = 300
"""A piece that comes in, and is pushed on to the next cell, gets there within this time."""

_SILENCE_MS = 1200, 6000
"""The least and the most pause that counts as a silence. Within one move, hands seldom pause longer."""
_USUAL_CARRY_MS = 500
_LONGEST_TRY_MS = 2500
_HURRIED_STEPS, _HURRIED_MS = 9, 11_000
"""Players are hurried if so many lifts and landings, about four plies, take less than this."""


class Faint(NamedTuple):
    """A cell reads no piece, but has felt something since `ms`."""

    ms: int
    tenths: int


class Step:
    """One change, or a silence. It has its own copy of the board's state, as it may be revisited."""

    __slots__ = (
        "before",
        "cell",
        "changed",
        "contact",
        "due",
        "faint",
        "filled",
        "flickering",
        "gap",
        "gap_bin",
        "glided",
        "glides",
        "hurried",
        "kind",
        "ms",
        "noisy",
        "pace",
        "parts",
        "silence_ms",
        "state",
        "tag",
        "tags",
        "until",
        "value",
        "worked",
    )

    def __init__(self, kind: int, ms: int, source: "StepBuilder", edge: Edge | None = None) -> None:
        self.kind = kind
        self.ms = ms
        self.until: float = ms
        """When a blip or a touch ended."""
        self.due = source.clock
        """When the step was released."""
        self.cell, self.before, self.value = (edge.cell, edge.before, edge.value) if edge else (OFF, 0, 0)
        self.changed = 1 << edge.cell if edge and kind != STORED else 0
        self.parts: Sequence[Step] = ()
        """The changes of a scan, lifts first."""
        self.pace = source.pace
        """How long these players usually take from lifting a piece to putting it down."""
        self.silence_ms = source.silence_ms
        self.hurried = source.hurried
        self.gap = ms - source.last_change_ms
        """How long nothing had happened before it."""
        self.gap_bin = bisect_left(DURATIONS, self.gap / self.pace)
        self.contact = 0
        """On pads: the bin of the touch's length, compared with a usual one."""
        self.glides = False
        """On pads: whether a neighbour fires as this one is let go."""
        self.glided = False
        """On pads: whether this is such a neighbour."""
        self.state = source.state
        """What each cell reads afterwards."""
        self.tag = ""
        """The tag that came or went, or else what was requested."""
        self.tags = source.tags
        """The cell of each tag afterwards."""
        self.filled = source.filled
        """Cells that read a piece. On pads: those that are stuck on."""
        self.faint = source.faint
        """The cells that read faintly as the step is released, which is a little after it happened."""
        self.worked = source.worked
        """Cells whose sensors are known to have read something."""
        self.noisy, self.flickering = source.flicker.noisy, source.flicker.flickering

    def bin_since(self, earlier: "Step") -> int:
        """The bin of the time from the end of an earlier step to this one."""
        return bisect_left(DURATIONS, (self.ms - earlier.until) / self.pace)

    @property
    def let_go_ms(self) -> float:
        """A piece that these players lift again sooner than this was only tried on its cell."""
        return min(1.1 * self.silence_ms, _LONGEST_TRY_MS)


class StepBuilder(ABC):
    """Queues a board's changes, and releases them as steps. It learns the players' pace as it goes."""

    sensor: Sensor
    hold_ms: int
    """How long each change is held in the queue, and so the delay before a move is announced."""

    def __init__(self, layout: Layout, state: bytes, ms: int, worked: int = 0) -> None:
        self._layout = layout
        self._debouncer = Debouncer(state)
        self._queue = self._debouncer.queue
        self.clock = ms
        self._carries = 1
        self.pace: float = _USUAL_CARRY_MS
        self.silence_ms = 3 * _USUAL_CARRY_MS
        self.hurried = False
        self._recent_ms: deque[int] = deque(maxlen=_HURRIED_STEPS)
        self._hurry = 0.0
        self._next_silence: int | None = ms + self.silence_ms
        self.flicker = FlickerDetector(layout, self.sensor)
        self.flicker.assume(ms, state)
        self.last_change_ms = ms
        self.state = state
        """Steps share this, so it is replaced and never changed."""
        self.tags: Mapping[str, int] = {}
        self.faint: Mapping[int, Faint] = {}
        self.requests: deque[tuple[int, str]] = deque()
        """What the user has requested and when. Each waits for the changes before it."""
        self.has_no_rules = False
        """If so, a silence gets a second step after `LONG_SILENCE_MS`, and moves may be counted out."""
        self._long_silence: int | None = None
        self.filled = occupied(state[: layout.grid_size])
        self.worked = worked | self.filled

    def read(self, ms: int, cell: int, state: str) -> None:
        if state in FAINT or cell in self.faint:
            self._read_faint(ms, cell, FAINT.get(state, 0))
        if state in FAINT and self._debouncer.state[cell] == EMPTY:
            return
        value = EMPTY if state in FAINT else ord(state)
        self._debouncer.feed(ms, cell, value)
        self.flicker.feed(ms, cell, value)

    def _read_faint(self, ms: int, cell: int, tenths: int) -> None:
        """It is no step. A new one makes sure of a silence, at which the search can take it for a landing."""
        faint = dict(self.faint)
        old = faint.pop(cell, None)
        if tenths and cell < self._layout.grid_size:
            faint[cell] = Faint(old.ms if old else ms, tenths)
            if not (old or self.has_no_rules) and self._next_silence is None:
                self._next_silence = ms + self.silence_ms
        self.faint = faint

    def release(self, now: float) -> list[Step]:
        """The steps that fell due before `now`."""
        steps: list[Step] = []
        queue = self._queue
        while True:
            while queue and queue[0].dropped:
                queue.popleft()
            silence = self._long_silence if self._next_silence is None else self._next_silence
            if silence is not None and silence < now and not (queue and queue[0].ms <= silence):
                self._add_silence(silence, steps)
                continue
            if self.requests and not (queue and queue[0].ms <= self.requests[0][0]):
                ms, request = self.requests.popleft()
                self.clock = max(self.clock, ms)
                steps.append(Step(REQUEST, ms, self))
                steps[-1].tag = request
                continue
            if not queue:
                self.flicker.wait(now)
                return steps
            due = self._due(queue[0])
            if due >= now:
                return steps
            self.clock = max(self.clock, due)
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
        silence = self._long_silence if self._next_silence is None else self._next_silence
        if silence is not None and not (waiting and waiting.ms <= silence):
            return min(silence, self.flicker.due) if self._next_silence is None else silence
        return self._due(waiting) if waiting else self.flicker.due

    def final_step(self) -> Step:
        return Step(END, self.clock, self)

    def is_holding_back(self, cell: int) -> bool:
        """Whether a change of this cell has yet to become a step."""
        return any(edge.cell == cell and not edge.dropped for edge in self._queue)

    def _add_silence(self, ms: int, steps: list[Step]) -> None:
        self.clock = max(self.clock, ms)
        self.flicker.wait(ms)
        self._before_silence(ms, steps)
        steps.append(Step(SILENCE, ms, self))
        long_ms = self.last_change_ms + LONG_SILENCE_MS
        self._next_silence, self._long_silence = (
            None,
            long_ms if self.has_no_rules and long_ms > ms else None,
        )

    def _before_silence(self, ms: int, steps: list[Step]) -> None:  # noqa: B027
        """Add the steps that were waiting for a change that has not come."""

    def _due(self, edge: Edge) -> int:
        return edge.ms + self.hold_ms

    def _learn_pace(self, ms: float) -> None:
        """Learn the players' pace from the time that a piece spent in the air."""
        least, most = _SILENCE_MS
        if 100 < ms < 5000:  # neither a slide nor a long think
            self._carries = min(self._carries + 1, 10)
            self.pace += (min(ms, 2.5 * self.pace) - self.pace) / self._carries
            self.silence_ms = max(least, min(most, int(3 * self.pace)))

    def _learn_hurry(self, ms: int) -> None:
        """Learn from the time of a lift or a landing whether the players answer each other at once."""
        recent = self._recent_ms
        recent.append(ms)
        if len(recent) == _HURRIED_STEPS:
            self._hurry += ((ms - recent[0] < _HURRIED_MS) - self._hurry) / _HURRIED_STEPS
            self.hurried = self._hurry > 0.5

    def _store(self, edge: Edge, steps: list[Step]) -> None:
        """Add a step if a storage cell has gained a piece."""
        if self._next_silence is not None:  # the hand that stored a victim may have yet to finish the capture
            self._next_silence = max(self._next_silence, edge.ms + self.silence_ms)
        elif self.has_no_rules and edge.value != EMPTY:
            self._next_silence = edge.ms + self.silence_ms
        if edge.value != EMPTY:
            steps.append(Step(STORED, edge.ms, self, edge))

    @abstractmethod
    def _build_steps(self, edge: Edge, steps: list[Step]) -> None:
        """Turn the oldest change, and any that belong with it, into steps."""
