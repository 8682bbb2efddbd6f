"""The boards of the hall benchmark: simulated games at a given pace, each taken up at its own stage."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise
from random import Random

from common import scripts

from piecetrack import Decoder, Game, Moved, Reading
from piecetrack.plugins.virtual.dialling_board import DiallingBoard
from piecetrack.simulator import Simulation, simulate

_DIFFERENT_GAMES = 100


class Board(DiallingBoard):
    """Sends the first part of its game at once, timed by its own clock, and the rest as it is played."""

    def __init__(self, number: int, simulation: Simulation, pace_ms: float, stage: float | None) -> None:
        rng = Random(number)
        readings, pauses = _at_pace(simulation, pace_ms, rng)
        self.sent = [each for each in readings if not each.ms]
        super().__init__(f"b{number}", self.sent)
        self.number = number
        # Play is taken up part of the way through a pause, so that the boards don't all move together.
        cut = pauses[int((rng.random() if stage is None else stage) * (len(pauses) - 1))]
        self._earlier, self._later = readings[len(self.sent) : cut], readings[cut:]
        self._first_wait_ms = int(rng.expovariate(1 / pace_ms))
        self.live_from_ms = 0
        self.most_behind = 0.0
        """The most seconds by which it has sent a reading late. That counts against the hall."""

    def catch_up(self) -> None:
        if self._earlier:
            self.switched_on = time.monotonic() - self._earlier[-1].ms / 1000
        self.read(*self._earlier)
        self.sent += self._earlier

    async def play(self, seconds: float) -> None:
        """It stops at a pause, so that no piece is left in the air."""
        self.live_from_ms = last = self.ms
        shift = last + self._first_wait_ms - self._later[0].ms
        for reading in self._later:
            ms = reading.ms + shift
            if ms > self.live_from_ms + 1000 * seconds and ms - last > 1500:
                return
            await asyncio.sleep(self.switched_on + ms / 1000 - time.monotonic())
            self.most_behind = max(self.most_behind, (self.ms - ms) / 1000)
            self.sent.append(reading._replace(ms=(last := ms)))
            self.read(self.sent[-1])

    def decoded(self) -> tuple[list[Game], list[tuple[float, int]]]:
        """The games of the live pass, and for each move in real time: when it fell due, and its plies."""
        decoder = Decoder()
        events = [event for reading in self.sent for event in decoder.feed(*reading)]
        events += decoder.wait(self.ms)
        moved = (each for each in events if isinstance(each, Moved) and each.at_ms > self.live_from_ms)
        return decoder.games(), [(self.switched_on + each.at_ms / 1000, each.ply + 1) for each in moved]


def boards(count: int, games: str | None, pace_ms: float, stage: float | None) -> Iterator[Board]:
    long_enough = (each for each in scripts(games, "hall") if len(each.moves) > 10)
    chosen = enumerate(islice(long_enough, min(count, _DIFFERENT_GAMES)))
    simulations = [simulate([script], style="club", seed=seed) for seed, script in chosen]
    for number in range(count):
        yield Board(number + 1, simulations[number % len(simulations)], pace_ms, stage)


def pairings(count: int) -> str:
    tags = '[Round "1.{0}"]\n[White "Player {0}a"]\n[Black "Player {0}b"]\n[TimeControl "5400+30"]\n\n*\n'
    return "\n".join(tags.format(number + 1) for number in range(count))


def _at_pace(simulation: Simulation, pace_ms: float, rng: Random) -> tuple[list[Reading], list[int]]:
    """The game's readings with longer thought, and the index of the reading that ends each ply's thought."""
    moves = simulation.games[0].moves
    readings = [each for each in simulation.readings if each.ms < moves[-1].done_ms + 20_000]
    times = [each.ms for each in readings]
    ends = [bisect_right(times, ms) for ms in (0, *(move.done_ms for move in moves))]
    pauses = [max(range(a, b), key=lambda at: times[at] - times[at - 1]) for a, b in pairwise(ends) if a < b]
    extra_ms, delay, paced = max(pace_ms - moves[-1].done_ms / len(moves), 1), 0, []
    for at, reading in enumerate(readings):
        if at in pauses and times[at] - times[at - 1] > 1000:
            delay += int(rng.expovariate(1 / extra_ms))
        paced.append(reading._replace(ms=reading.ms + delay))
    return paced, pauses
