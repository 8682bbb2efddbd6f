"""The ways in which sensors and their link go wrong. Each one distorts the signals of ideal sensors."""

from collections.abc import Sequence
from enum import StrEnum
from random import Random

from piecetrack.core.layout import Layout, cells_in
from piecetrack.record.game import FaultKind
from piecetrack.simulator.gestures import Caption
from piecetrack.simulator.players import PlyTiming
from piecetrack.simulator.sensors import Signal


class SimulatedFault(StrEnum):
    """Something that can be made to go wrong. Each value is a choice of `simulate --fault`."""

    DEAD = "dead"
    STUCK = "stuck"
    FLICKERING = "flickering"
    UNSEEN = "unseen"
    DROPOUT = "dropout"
    LOST = "lost"
    NEXT_SQUARE = "next-square"
    JOLT = "jolt"


class FaultInjector:
    """Puts faults into signals where and when moves are made, since one that no move meets tests nothing."""

    def __init__(
        self, signals: Sequence[Signal], layout: Layout, plies: Sequence[PlyTiming], rng: Random
    ) -> None:
        self.captions: list[Caption] = []
        self.faulty: list[tuple[int, FaultKind]] = []
        """The cells that were given a lasting fault, and its kind."""
        self._signals = signals
        self._layout = layout
        self._plies = plies
        self._rng = rng

    def inject(self, fault: SimulatedFault) -> None:
        """Add one fault, at a ply chosen at random."""
        if not self._plies:
            return
        {
            SimulatedFault.DEAD: self._dead,
            SimulatedFault.STUCK: self._stuck,
            SimulatedFault.FLICKERING: self._flickering,
            SimulatedFault.UNSEEN: self._unseen,
            SimulatedFault.DROPOUT: self._dropout,
            SimulatedFault.LOST: self._lost,
            SimulatedFault.NEXT_SQUARE: self._next_square,
            SimulatedFault.JOLT: self._jolt,
        }[fault](self._rng.choice(self._plies))

    def _dead(self, ply: PlyTiming) -> None:
        since = self._rng.choice((0, self._rng.randint(0, ply.began_ms)))
        self._signals[ply.target].force("0", since)
        self._record_fault(since, ply.target, "dead")

    def _stuck(self, ply: PlyTiming) -> None:
        signal = self._signals[ply.target]
        signal.force(self._nonzero_state(signal, ply.done_ms), ply.done_ms)
        self._record_fault(ply.done_ms, ply.target, "stuck")

    def _flickering(self, ply: PlyTiming) -> None:
        ms = self._rng.randint(0, ply.began_ms)
        self._record_fault(ms, ply.target, "flickering")
        mean_gap_ms = self._rng.choice((400, 2000, 8000, 20000))
        while ms < self._plies[-1].ended_ms:
            blink_ms = self._rng.randint(15, 250)
            self._blink(ply.target, ms, blink_ms)
            ms += blink_ms + 30 + round(self._rng.expovariate(1 / mean_gap_ms))

    def _unseen(self, ply: PlyTiming) -> None:
        """Pieces set down off centre, and so unseen until they are nudged or moved on."""
        count = self._rng.randint(0, len(self._plies) // 25)
        for _, landed, _, cell in [ply, *self._rng.sample(self._plies, count)]:
            signal = self._signals[cell]
            nudged = landed + round(self._rng.lognormvariate(8.5, 1))
            signal.force("0", landed, min(nudged, signal.next_change(landed + 100)))
            self._caption(landed, "the piece on {} goes unseen for a while", cell)

    def _dropout(self, ply: PlyTiming) -> None:
        """The link is down for whole plies. When it is back, the board reports what differs."""
        first = self._plies.index(ply)
        missed = self._plies[first : first + self._rng.choice((1, 1, 1, 2, 2, 2, 3, 4))]
        start, end = ply.began_ms - 1, missed[-1].ended_ms + self._rng.randint(20, 400)
        for signal in self._signals:
            signal.force(signal.at(start), start, end)
        self._caption(start, f"the link is down for {len(missed)} {'ply' if len(missed) == 1 else 'plies'}")

    def _lost(self, ply: PlyTiming) -> None:
        """One reading of the move is never delivered."""
        cells = [
            cell for cell, s in enumerate(self._signals) if s.next_change(ply.began_ms - 1) <= ply.done_ms
        ]
        if cells:
            cell = self._rng.choice(cells)
            self._signals[cell].lost.append(ply.began_ms)
            self._caption(ply.began_ms, "a reading of {} is lost", cell)

    def _next_square(self, ply: PlyTiming) -> None:
        """A piece stands so far off centre that the neighbouring sensor has it."""
        for _, landed, _, cell in [ply, *self._rng.sample(self._plies, len(self._plies))]:
            signal = self._signals[cell]
            empty = [c for c in cells_in(self._layout.beside[cell]) if self._signals[c].at(landed) == "0"]
            if empty and signal.at(landed) != "0":
                other = self._rng.choice(empty)
                centred = landed + round(self._rng.lognormvariate(8.5, 1))
                end = min(centred, signal.next_change(landed + 100), self._signals[other].next_change(landed))
                self._signals[other].force(signal.at(landed), landed, end)
                signal.force("0", landed, end)
                self._caption(landed, "the piece on {} is read on {}", cell, other)
                return

    def _jolt(self, ply: PlyTiming) -> None:
        ms = ply.ended_ms + self._rng.randint(50, 1500)
        cells = range(self._layout.grid_size)
        # Pieces jump off their sensors. Touch pads, which are all off, fire instead.
        occupied = [cell for cell in cells if self._signals[cell].at(ms) != "0"]
        shaken = occupied if len(occupied) > 1 else self._rng.sample(cells, min(len(cells), 8))
        for cell in self._rng.sample(shaken, self._rng.randint(min(len(shaken), 3), len(shaken))):
            self._blink(cell, ms + self._rng.randint(0, 80), self._rng.randint(40, 450))
        self._caption(ms, "the table is jolted")

    def _blink(self, cell: int, ms: int, duration_ms: int) -> None:
        signal = self._signals[cell]
        signal.force("0" if signal.at(ms) != "0" else self._nonzero_state(signal, ms), ms, ms + duration_ms)

    def _nonzero_state(self, signal: Signal, ms: int) -> str:
        """Something other than `0` that this kind of sensor can report."""
        if signal.at(ms) != "0":
            return signal.at(ms)
        states = (state for other in (signal, *self._signals) for _, state in other.changes)
        return next((state for state in states if state != "0"), "0")

    def _record_fault(self, ms: int, cell: int, kind: FaultKind) -> None:
        self.faulty.append((cell, kind))
        self._caption(ms, f"the sensor of {{}} is {kind}", cell)

    def _caption(self, ms: int, text: str, *cells: int) -> None:
        self.captions.append(Caption(ms, text.format(*(self._layout.names[cell] for cell in cells))))
