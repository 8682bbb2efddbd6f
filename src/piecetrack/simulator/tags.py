"""Simulated tag readers: one under each cell, polled in turn, each reporting the ids that answer it.

All the times are assumptions, of the size that cheap RFID and NFC modules have.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from piecetrack.core.readings import tag_state
from piecetrack.simulator.gestures import Gesture, Motion
from piecetrack.simulator.sensors import FOREVER, Signal

_POLL_MS = 40, 200
_SLOWEST_DELAY_MS = 50, 300
_DROP_OUT_EVERY_MS = 60_000, 900_000  # for one standing tag
_MOST_POLLS_DROPPED = 3
_ANSWERS_IN_PASSING = 0.7  # a tag that never comes to rest may be badly placed when it is polled
_PASSING_MS = 300

LONGEST_LAG_MS = _POLL_MS[1] + _SLOWEST_DELAY_MS[1]
"""By this time a reader has reported a tag that landed."""


class _Stay(NamedTuple):
    """A tag is on a cell from one time until another."""

    kind: int
    start: int
    end: int


def tag_signals(
    cells: int,
    tags: Mapping[int, str],
    start: Iterable[tuple[int, int]],
    gestures: Sequence[Gesture],
    rng: Random,
) -> list[Signal]:
    """The signal of each cell. `tags` goes by kind, and `start` has each piece's cell and kind."""
    board = _Readers(max((gesture.ms for gesture in gestures), default=0), rng)
    stays = _stays(start, gestures)
    return [board.signal(stays[cell], tags) if cell in stays else Signal("0") for cell in range(cells)]


def _stays(start: Iterable[tuple[int, int]], gestures: Iterable[Gesture]) -> dict[int, list[_Stay]]:
    since = dict.fromkeys(start, 0)
    stays = defaultdict(list)
    for ms, motion, cell, kind in gestures:
        if motion is Motion.ARRIVE:
            since[cell, kind] = ms
        elif motion is Motion.LEAVE:
            stays[cell].append(_Stay(kind, since.pop((cell, kind)), ms))
    for (cell, kind), ms in since.items():
        stays[cell].append(_Stay(kind, ms, FOREVER))
    return stays


class _Readers:
    """The readers of one board, which share a rate of polling."""

    def __init__(self, last_ms: int, rng: Random) -> None:
        self._last_ms = last_ms
        self._rng = rng
        self._poll_ms = rng.randint(*_POLL_MS)
        self._slowest_ms = rng.randint(*_SLOWEST_DELAY_MS)
        self._drop_out_every_ms = rng.uniform(*_DROP_OUT_EVERY_MS)

    def signal(self, stays: Sequence[_Stay], tags: Mapping[int, str]) -> Signal:
        rng, poll_ms = self._rng, self._poll_ms
        phase, delay = rng.randrange(poll_ms), rng.randint(0, self._slowest_ms)

        def reported(ms: int) -> int:
            return ms and ms + (phase - ms) % poll_ms + delay

        changes: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for stay in stays:
            for start, end in self._answering(stay):
                changes[reported(start)][stay.kind] += 1
                if end < FOREVER:
                    changes[reported(end)][stay.kind] -= 1
        # The order in which a reader lists its ids says nothing of which came first.
        order = sorted({stay.kind for stay in stays})
        rng.shuffle(order)
        signal, present = Signal("0"), Counter[int]()
        for ms in sorted(changes):
            present.update(changes[ms])
            state = tag_state(tags[kind] for kind in order if present[kind])
            if state != signal.changes[-1][1]:
                signal.force(state, ms)
        return signal

    def _answering(self, stay: _Stay) -> Iterator[tuple[int, int]]:
        """The spans of a stay in which the tag answers a poll."""
        rng, (_, start, end) = self._rng, stay
        if end - start < _PASSING_MS and rng.random() > _ANSWERS_IN_PASSING:
            return
        while True:
            silent = start + LONGEST_LAG_MS + round(rng.expovariate(1 / self._drop_out_every_ms))
            if silent >= min(end, self._last_ms):
                break
            yield start, silent
            start = silent + self._poll_ms * rng.randint(1, _MOST_POLLS_DROPPED)
        if start < end:
            yield start, end
