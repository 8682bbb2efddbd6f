"""Simulated sensors: gestures become a signal for each cell, and scanning the signals gives readings."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random

from piecetrack.core.layout import PAD, Layout
from piecetrack.core.readings import Reading, Sensor
from piecetrack.simulator.gestures import Gesture, Motion

FOREVER = 1 << 62


class Signal:
    """What one sensor would report at each instant."""

    def __init__(self, state: str) -> None:
        self.changes = [(0, state)]
        self.lost: list[int] = []
        """The first reading at or after each of these times is never delivered."""

    def at(self, ms: int) -> str:
        return self.changes[bisect_right(self.changes, ms, key=_time) - 1][1]

    def next_change(self, ms: int) -> int:
        """When the state next changes after `ms`, or `FOREVER`."""
        later = self.changes[bisect_right(self.changes, ms, key=_time) :]
        state = self.at(ms)
        return next((when for when, other in later if other != state), FOREVER)

    def force(self, state: str, start: int, end: int = FOREVER) -> None:
        """Report `state` from `start` until `end`, whatever the truth."""
        resumed = [] if end >= FOREVER else [(end, self.at(end))]
        span = slice(bisect_left(self.changes, start, key=_time), bisect_right(self.changes, end, key=_time))
        self.changes[span] = [(start, state), *resumed]

    def scanned(self, period_ms: int) -> Iterator[tuple[int, str]]:
        """The changes that scans at this period report. One that is undone between two scans is missed."""
        seen = {-(-ms // period_ms) * period_ms: state for ms, state in self.changes}
        lost = sorted(self.lost)
        last = "0"
        for ms, state in seen.items():
            if state == last:
                continue
            last = state
            if lost and lost[0] <= ms:
                del lost[0]
            else:
                yield ms, state


def ideal_signals(
    sensor: Sensor,
    layout: Layout,
    states: Mapping[int, str],
    start: Iterable[tuple[int, int]],
    gestures: Iterable[Gesture],
) -> list[Signal]:
    """The signals of perfect sensors. `states` goes by kind, and `start` has each piece's cell and kind."""
    # Of several pieces on a cell, as when one pushes another off, the newcomer is the one sensed.
    present: list[list[int]] = [[] for _ in layout.names]
    for cell, kind in start:
        present[cell].append(kind)
    held: list[set[int]] = [set() for _ in present]

    def state(cell: int) -> str:
        sensed = list(held[cell]) if sensor is Sensor.TOUCH else present[cell]
        if not sensed:
            return "0"
        return "1" if layout.names[cell] == PAD else states[sensed[-1]]

    signals = [Signal(state(cell)) for cell in range(len(present))]
    for ms, motion, cell, kind in gestures:
        if motion is Motion.ARRIVE:
            present[cell].append(kind)
        elif motion is Motion.LEAVE:
            present[cell].remove(kind)
        if motion in (Motion.GRIP, Motion.ARRIVE):
            held[cell].add(kind)
        else:
            held[cell].discard(kind)
        if state(cell) != signals[cell].changes[-1][1]:
            signals[cell].changes.append((ms, state(cell)))
    return signals


def add_bounce(signals: Iterable[Signal], rng: Random) -> None:
    """Let contacts chatter just after they change. Some boards do it far more than others."""
    how_often = rng.uniform(0.01, 0.2)
    for signal in signals:
        changes = [*signal.changes, (FOREVER, "0")]
        for (_, before), (ms, _), (following, _) in zip(changes, changes[1:], changes[2:], strict=False):
            if rng.random() < how_often:
                start = ms + rng.randint(3, 35)
                end = start + rng.randint(3, 40)
                if end + 80 < following:  # chatter dies down; it doesn't swallow the whole change
                    signal.force(before, start, end)


def scan(signals: Sequence[Signal], names: Sequence[str], period_ms: int, rng: Random) -> list[Reading]:
    """The readings of all the signals, in order of time. `names` has the cell of each signal."""
    readings = [
        Reading(ms, name, state)
        for signal, name in zip(signals, names, strict=True)
        for ms, state in signal.scanned(period_ms)
    ]
    rng.shuffle(readings)  # the rows of one scan come in no particular order
    return sorted(readings, key=lambda reading: reading.ms)


def _time(change: tuple[int, str]) -> int:
    return change[0]
