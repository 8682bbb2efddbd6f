"""The search: many lines, of which only a few are awake.

Lines within `MARGIN` of the best are extended at every step. Dearer ones are not even made, and sleep until
the best line runs into trouble. In ordinary play that leaves one line. Lines that reach the same state merge,
and a close loser leaves its moves behind as doubts.
"""

from collections import deque
from functools import reduce
from math import inf
from operator import attrgetter, or_

from piecetrack.decoder.backtracker import MAX_TROUBLE, Backtracker
from piecetrack.decoder.costs import ADJUSTED, FLICKER, HELD, JOLT, MARGIN, PUSHED_OFF, PUT_BACK
from piecetrack.decoder.frame import BEAM, Frame
from piecetrack.decoder.hypothesis import CLEARING, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence
from piecetrack.decoder.rivals import disputed, most_plausible
from piecetrack.decoder.steps import Step

_EVERYDAY = ADJUSTED, HELD, PUT_BACK, FLICKER, JOLT
_EVERYDAY_SHARE = 0.34
"""How much of the price of everyday handling counts as trouble."""
_ORDINARY = 1.8
"""Clearing the board costs this much a step, which is no trouble at all."""
_CALMING = 0.85
"""How much of the trouble is left after each step."""
_STREAK = 6
"""So many troubled steps running suggest that nobody is playing any more."""
_LONG_ADRIFT = 12
"""After this many steps adrift, no old sleeper is going to do better."""

_cost = attrgetter("cost")


class Search:
    def __init__(self, evidence: Evidence, lines: list[Hypothesis]) -> None:
        self._evidence = evidence
        self._backtracker = Backtracker(evidence)
        self._count = 0
        self._trouble = 0.0
        self._sore_spots: deque[int] = deque([0], maxlen=3)
        self._escort: Hypothesis | None = None
        self._adrift = self._streak = 0
        self._floor = min(line.cost for line in lines)
        self.awake = lines
        self.leader = min(lines, key=_cost)

    def take(self, step: Step) -> None:
        before = self.leader
        column = Frame(self._count, step, before.ply.node.board)
        self._count += 1
        self._backtracker.open(column)
        self._extend_awake(column)
        if not step.brief | step.crossed:
            self._trouble *= _CALMING
        if column.floor > self._floor or self._escort:
            self._weigh_trouble(column)
        elif step.changed:
            self._streak = 0
        self._elect(column)
        leader = self.leader
        if before.mode < CLEARING and (leader.mode == CLEARING or _began_anew(before.ply, leader.ply)):
            self._backtracker.seek_pauses()  # the last few moves may have been the first of the clearing
            self._elect(column)
        elif leader.excused or leader.suspect:
            blamed = self._evidence.blamed
            if cells := blamed(leader) & ~blamed(before):
                # An earlier failure might explain as much, but only a line that is awake casts doubt.
                self._backtracker.seek_failures(
                    reduce(or_, self._sore_spots, cells | _move_on(cells, leader.ply))
                )
                self._elect(column)

    def _extend_awake(self, column: Frame) -> None:
        """Raise the limit until it lies `MARGIN` above the best continuation."""
        evidence, step = self._evidence, column.step
        limit = self._floor + MARGIN
        pending = [(line.cost, column, step.changed, line, -inf) for line in self.awake]
        while True:
            for n, (cost, _, _, line, tried) in enumerate(pending):
                if cost <= limit:
                    for offer in evidence.extend(line, step, limit):
                        if offer.cost > tried:
                            column.admit(offer)
                    pending[n] = evidence.next_cost, column, step.changed | evidence.at_stake, line, limit
            if column.floor + MARGIN <= limit + 1e-9:
                break
            limit = (
                column.floor + MARGIN if column.lines else max(limit + 2, min(each[0] for each in pending))
            )
        for sleeper in pending:
            if sleeper[0] < inf:
                self._backtracker.all.append(sleeper)

    def _weigh_trouble(self, column: Frame) -> None:
        best = min(column.lines.values(), key=_cost)
        self._extend_escort(column, best)
        rise = column.floor - self._floor
        if best.mode == CLEARING or rise <= PUSHED_OFF:
            rise -= _ORDINARY
        elif best.note in _EVERYDAY:
            rise *= _EVERYDAY_SHARE
        long_adrift = self._adrift >= _LONG_ADRIFT
        if rise > (MARGIN - _ORDINARY if long_adrift else 0):
            self._sore_spots.append(column.step.changed | self.leader.wrong & ~self.leader.excused)
            self._trouble = min(self._trouble + rise, MAX_TROUBLE)
            self._streak += 1
            if self._streak % _STREAK == 0 and best.mode < CLEARING:
                self._backtracker.seek_pauses()
            if self._trouble > 1.2:
                self._backtracker.wake(self._trouble, reduce(or_, self._sore_spots), young_only=long_adrift)

    def _extend_escort(self, column: Frame, best: Hypothesis) -> None:
        """While the best line is adrift, keep one line in play however dear it is."""
        line = self._escort if self.leader.mode >= CLEARING else self.leader
        self._escort = None
        if line and best.mode >= CLEARING:
            offers = self._evidence.extend(line, column.step, line.cost + 2 * MARGIN)
            playing = min((offer for offer in offers if offer.mode < CLEARING), key=_cost, default=None)
            if playing and playing.cost < column.floor + MAX_TROUBLE:
                self._escort = playing
                column.admit(playing)

    def _elect(self, column: Frame) -> None:
        lines = list(column.lines.values())
        self._floor = column.floor
        if len(lines) > 1:
            lines.sort(key=_cost)
            rivals = [line for line in lines if line.cost <= column.floor + MARGIN]
            others = lines[len(rivals) :]
            if len({line.ply.history for line in rivals}) > 1:
                step, debt = column.step, self._evidence.debt
                # Once the hands are still, a line that accounts for the whole board has the edge.
                cost = (lambda line: line.cost + debt(line, step) / 2) if step.silent else _cost
                rivals.insert(0, rivals.pop(rivals.index(most_plausible(rivals, cost))))
            if len(rivals) > BEAM:
                cut = frozenset().union(*(disputed(rivals[0].ply, line.ply) for line in rivals[BEAM:]))
                rivals = [line.doubting(line.doubts | cut) for line in rivals[:BEAM]]
            lines = rivals + others
        self.awake = lines
        self.leader = leader = lines[0]
        column.board = leader.ply.node.board
        self._adrift = self._adrift + 1 if leader.mode >= CLEARING else 0


def _began_anew(before: Ply, now: Ply) -> bool:
    return now.node.action is None and now.index > before.index


def _move_on(cells: int, last: Ply) -> int:
    """The cells of a move just made, if it touches these."""
    for back in range(3):
        action = last.back_to(last.index - back).node.action
        if action and action.cells & cells:
            return action.cells
    return 0
