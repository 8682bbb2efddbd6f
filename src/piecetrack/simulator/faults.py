"""The ways in which sensors and their link go wrong. Each one distorts signals that were true."""

from collections.abc import Sequence
from enum import StrEnum
from random import Random

from piecetrack.core.layout import Layout, cells_in
from piecetrack.record.game import FaultKind
from piecetrack.simulator.gestures import Caption
from piecetrack.simulator.players import Ply
from piecetrack.simulator.sensors import Signal


class Failure(StrEnum):
    DEAD = "dead"
    STUCK = "stuck"
    FLICKERING = "flickering"
    UNSEEN = "unseen"
    DROPOUT = "dropout"
    LOST = "lost"
    NEXT_SQUARE = "next-square"
    JOLT = "jolt"


class FaultInjector:
    """Strikes where and when play goes on, since a fault that no move meets would test nothing."""

    def __init__(self, signals: Sequence[Signal], layout: Layout, plies: Sequence[Ply], dice: Random) -> None:
        self.captions: list[Caption] = []
        self.faulty: list[tuple[int, FaultKind]] = []
        self._signals = signals
        self._layout = layout
        self._plies = plies
        self._dice = dice

    def strike(self, failure: Failure) -> None:
        if not self._plies:
            return
        {
            Failure.DEAD: self._dead,
            Failure.STUCK: self._stuck,
            Failure.FLICKERING: self._flickering,
            Failure.UNSEEN: self._unseen,
            Failure.DROPOUT: self._dropout,
            Failure.LOST: self._lost,
            Failure.NEXT_SQUARE: self._next_square,
            Failure.JOLT: self._jolt,
        }[failure](self._dice.choice(self._plies))

    def _dead(self, ply: Ply) -> None:
        since = self._dice.choice((0, self._dice.randint(0, ply.began_ms)))
        self._signals[ply.target].force("0", since)
        self._blame(since, ply.target, "dead")

    def _stuck(self, ply: Ply) -> None:
        signal = self._signals[ply.target]
        signal.force(self._when_on(signal, ply.done_ms), ply.done_ms)
        self._blame(ply.done_ms, ply.target, "stuck")

    def _flickering(self, ply: Ply) -> None:
        ms = self._dice.randint(0, ply.began_ms)
        self._blame(ms, ply.target, "flickering")
        mean_gap_ms = self._dice.choice((400, 2000, 8000, 20000))
        while ms < self._plies[-1].ended_ms:
            blink_ms = self._dice.randint(15, 250)
            self._blink(ply.target, ms, blink_ms)
            ms += blink_ms + 30 + round(self._dice.expovariate(1 / mean_gap_ms))

    def _unseen(self, ply: Ply) -> None:
        """Pieces set down off centre, and so unseen until they are nudged or moved on."""
        count = self._dice.randint(0, len(self._plies) // 25)
        for _, landed, _, cell in [ply, *self._dice.sample(self._plies, count)]:
            signal = self._signals[cell]
            nudged = landed + round(self._dice.lognormvariate(8.5, 1))
            signal.force("0", landed, min(nudged, signal.next_change(landed + 100)))
            self._say(landed, "the piece on {} goes unseen for a while", cell)

    def _dropout(self, ply: Ply) -> None:
        """The link is down for whole plies. When it is back, the board reports what differs."""
        first = self._plies.index(ply)
        missed = self._plies[first : first + self._dice.choice((1, 1, 1, 2, 2, 2, 3, 4))]
        start, end = ply.began_ms - 1, missed[-1].ended_ms + self._dice.randint(20, 400)
        for signal in self._signals:
            signal.force(signal.at(start), start, end)
        self._say(start, f"the link is down for {len(missed)} {'ply' if len(missed) == 1 else 'plies'}")

    def _lost(self, ply: Ply) -> None:
        cells = [
            cell for cell, s in enumerate(self._signals) if s.next_change(ply.began_ms - 1) <= ply.done_ms
        ]
        if cells:
            cell = self._dice.choice(cells)
            self._signals[cell].lost.append(ply.began_ms)
            self._say(ply.began_ms, "a reading of {} is lost", cell)

    def _next_square(self, ply: Ply) -> None:
        """A piece stands so far off centre that the neighbouring sensor has it."""
        for _, landed, _, cell in [ply, *self._dice.sample(self._plies, len(self._plies))]:
            signal = self._signals[cell]
            empty = [c for c in cells_in(self._layout.beside[cell]) if self._signals[c].at(landed) == "0"]
            if empty and signal.at(landed) != "0":
                other = self._dice.choice(empty)
                centred = landed + round(self._dice.lognormvariate(8.5, 1))
                end = min(centred, signal.next_change(landed + 100), self._signals[other].next_change(landed))
                self._signals[other].force(signal.at(landed), landed, end)
                signal.force("0", landed, end)
                self._say(landed, "the piece on {} is read on {}", cell, other)
                return

    def _jolt(self, ply: Ply) -> None:
        ms = ply.ended_ms + self._dice.randint(50, 1500)
        cells = range(self._layout.grid_size)
        # Pieces jump off their sensors. Touch pads, which are all off, fire instead.
        occupied = [cell for cell in cells if self._signals[cell].at(ms) != "0"]
        shaken = occupied if len(occupied) > 1 else self._dice.sample(cells, min(len(cells), 8))
        for cell in self._dice.sample(shaken, self._dice.randint(min(len(shaken), 3), len(shaken))):
            self._blink(cell, ms + self._dice.randint(0, 80), self._dice.randint(40, 450))
        self._say(ms, "the table is jolted")

    def _blink(self, cell: int, ms: int, duration_ms: int) -> None:
        signal = self._signals[cell]
        signal.force("0" if signal.at(ms) != "0" else self._when_on(signal, ms), ms, ms + duration_ms)

    def _when_on(self, signal: Signal, ms: int) -> str:
        """Something other than `0` that this kind of sensor can report."""
        if signal.at(ms) != "0":
            return signal.at(ms)
        states = (state for other in (signal, *self._signals) for _, state in other.changes)
        return next((state for state in states if state != "0"), "0")

    def _blame(self, ms: int, cell: int, kind: FaultKind) -> None:
        self.faulty.append((cell, kind))
        self._say(ms, f"the sensor of {{}} is {kind}", cell)

    def _say(self, ms: int, text: str, *cells: int) -> None:
        self.captions.append(Caption(ms, text.format(*(self._layout.names[cell] for cell in cells))))
