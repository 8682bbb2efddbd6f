"""The truth about each landing: which move it belongs to, and whether its sensor saw it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from piecetrack.core.readings import tags_in
from piecetrack.record.game import Game
from piecetrack.simulator.gestures import Gesture, Motion
from piecetrack.simulator.players import PlyTiming
from piecetrack.simulator.sensors import Signal


class Landing(NamedTuple):
    """A piece was set down at `ms` and let go. `cell` is named as in the readings."""

    ms: int
    cell: str
    read: bool
    """Whether the sensor showed the piece between its coming to rest and the hand's letting go."""
    offset_mm: float
    """How far off centre it stood. On ideal sensors, 0."""
    game: int | None
    ply: int | None
    """It is part of `games[game].moves[ply]`. Both are None for adjustments, takebacks and the like."""


def find_landings(
    gestures: Sequence[Gesture],
    signals: Sequence[Signal],
    names: Sequence[str],
    states: Mapping[int, str],
    offsets: Mapping[int, float],
    games: Sequence[Game],
    plies: Sequence[PlyTiming],
    lag_ms: int = 0,
) -> tuple[Landing, ...]:
    """The landings on the cells that `signals` covers.

    `states` is what each kind of piece should read as, and `offsets` goes by the index of an arrival.
    The sensors may be up to `lag_ms` late.
    """
    numbers = {
        move.done_ms: (number, ply)
        for number, game in enumerate(games)
        for ply, move in enumerate(game.moves)
    }
    ends = list(accumulate((timing.ended_ms for timing in plies), max))

    def move_at(ms: int, cell: int) -> tuple[int | None, int | None]:
        first = last = bisect_left(ends, ms)
        while last < len(plies) and plies[last].began_ms <= ms:  # a reply may begin before a move ends
            last += 1
        under_way = sorted(plies[first:last], key=lambda timing: timing.target != cell)
        return numbers[under_way[0].done_ms] if under_way else (None, None)

    landings = []
    arrivals: dict[int, int] = {}
    for index, (ms, motion, cell, kind) in enumerate(gestures):
        if motion is Motion.ARRIVE:
            arrivals[cell] = index
        elif motion is Motion.GRIP:
            arrivals.pop(cell, None)
        elif motion is Motion.RELEASE and cell in arrivals and cell < len(signals):
            arrival = arrivals.pop(cell)
            landed = gestures[arrival].ms
            times = landed, (landed + ms) // 2, ms - 1, max(ms - 1, landed + lag_ms)
            read = any(states[kind] in tags_in(signals[cell].at(when)) for when in times)
            landings.append(
                Landing(landed, names[cell], read, offsets.get(arrival, 0), *move_at(landed, cell))
            )
    return tuple(sorted(landings, key=lambda landing: landing.ms))
