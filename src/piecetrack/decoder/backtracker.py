"""Lines that were too dear to follow, and waking them when the best line runs into trouble.

A sleeper is a note of where a line would branch off, and at what cost. When the best line has to pay for
something, a sleeper may have had a better explanation. The more recent trouble there is, the dearer the
sleepers that are woken; first those that are young or that concern the same cells. They catch up over the
steps kept in a window, and either reach the present or go back to sleep on the way.
"""

from collections import Counter, deque
from itertools import islice
from math import inf
from typing import NamedTuple

from piecetrack.core.layout import cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import MARGIN
from piecetrack.decoder.frame import BEAM, Frame
from piecetrack.decoder.hypothesis import CLEARING, Hypothesis
from piecetrack.decoder.model.evidence import Evidence

MAX_TROUBLE = 22.0
_WINDOW = 500
"""Steps kept for sleepers to catch up on: some 120 plies. This is what bounds memory."""
_MAX_WOKEN = 12
_FAILURE = 11.5
"""How far to reach for another failure of a sensor, once the best line has blamed one."""
_YOUNG = 10
_AGEING = 0.2
_CONCERNED = 2.5
_UNCONCERNED = 7.0
"""How far short of the trouble an old sleeper's reach falls, if it concerns the troubled cells and if not."""
_TIDYING = 24
"""For so many steps, pieces going home might have passed for moves."""
_WAGE = 40
_MAX_CREDIT = 4000
"""Catching up is paid for from a credit that each step tops up, so no noise can stall the search."""

Sleeper = tuple[float, Frame, int, Hypothesis, float]
"""The cost of a line's next continuation over a column's step; the cells at stake; the limit tried so far."""
_Candidate = tuple[float, int, int, float]
"""A sleeper's cost less its reach; its step, negated so that the latest sorts first; its index; its reach."""


class _Runner(NamedTuple):
    """A line that is catching up."""

    line: Hypothesis
    tried: float
    reach: float
    """How much dearer than the best line of its day it may be, and still be worth following."""


class Backtracker:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._columns: deque[Frame] = deque(maxlen=_WINDOW)
        self._credit = _MAX_CREDIT
        self.all: list[Sleeper] = []

    def open(self, column: Frame) -> None:
        """Take note of the newest step."""
        if moved_on := column.step.tried | column.step.rested:
            for earlier in islice(reversed(self._columns), _YOUNG // 2):
                earlier.slack = costs.STRAY - costs.RESTED
                if earlier.step.changed & moved_on:
                    break
        self._columns.append(column)
        if self._credit < _MAX_CREDIT:
            self._credit += _WAGE
        if not column.number % 128:
            oldest = self._columns[0].number
            self.all[:] = [s for s in self.all if s[1].number >= oldest and s[0] - s[1].floor < MAX_TROUBLE]

    def wake(self, trouble: float, troubled: int, *, young_only: bool) -> None:
        """Wake those that could do better than a best line with this much trouble on these cells."""
        front = self._columns[-1]
        ceiling, furthest = front.floor + MARGIN, MARGIN + trouble
        last_young = front.number - _YOUNG
        oldest = max(self._columns[0].number, last_young if young_only else 0)
        young: list[_Candidate] = []
        old: list[_Candidate] = []
        other_accounts: list[_Candidate] = []
        for index, (cost, column, cells, line, _) in enumerate(self.all):
            extra, number = cost - column.floor, column.number
            if extra > furthest - _CONCERNED * (number < last_young) or cost > ceiling or number < oldest:
                continue
            if number >= last_young:
                group, reach = young, furthest - _AGEING * (front.number - number)
            elif not line.wrong and column.board != line.ply.node.board != column.before:
                # It fits the board as well, with other moves. Any trouble may be down to the difference.
                group, reach = other_accounts, furthest - _CONCERNED
            else:
                group, reach = old, furthest - self._handicap(line, cells, column, troubled)
            if extra <= reach:
                group.append((extra - reach, -number, index, reach))
        # Each group has its share, and each step a few, or trouble's own offspring would crowd out its cause.
        most = 1 if self._credit <= 0 else _MAX_WOKEN if trouble < _FAILURE else 2 * _MAX_WOKEN
        woken = _choose(young, most, 4) | _choose(old, most, 2) | _choose(other_accounts, most // 2, 2)
        self._rouse(woken, furthest, troubled)

    def seek_failures(self, cells: int) -> None:
        """Wake the latest that could blame a sensor for what happened on these cells."""
        oldest = self._columns[0].number
        concerned = sorted(
            (column.number, index)
            for index, (cost, column, at_stake, _, _) in enumerate(self.all)
            if at_stake & cells and cost - column.floor <= _FAILURE and column.number >= oldest
        )
        if self._credit > 0:
            woken = {index: _FAILURE for _, index in concerned[-2 * _MAX_WOKEN :]}
            self._rouse(woken, _FAILURE + _CONCERNED, cells)

    def seek_pauses(self) -> None:
        """Wake those that could take the game to have ended at a recent pause."""
        oldest = max(self._columns[0].number, self._columns[-1].number - _TIDYING)
        reach = costs.CLEARING + 1
        candidates = []
        for index, (cost, column, _, line, _) in enumerate(self.all):
            step, extra = column.step, cost - column.floor
            paused = step.changed and step.gap > step.patience and extra <= reach
            if column.number >= oldest and (paused or line.mode == CLEARING):
                candidates.append((extra, -column.number, index, reach))
        self._rouse(_choose(candidates, _MAX_WOKEN if self._credit > 0 else 0, 2), _FAILURE, 0)

    def _handicap(self, line: Hypothesis, cells: int, column: Frame, troubled: int) -> float:
        age = self._columns[-1].number - column.number
        if age <= _YOUNG // 2:
            return _AGEING * age
        if (cells | line.wrong) & troubled:
            return _CONCERNED
        board, best = line.ply.node.board, column.board
        if board is not best:
            for cell in cells_in(troubled):
                if board[cell] != best[cell]:
                    return _CONCERNED
        return _UNCONCERNED

    def _rouse(self, reaches: dict[int, float], furthest: float, troubled: int) -> None:
        """Bring the sleepers at these indexes up to date."""
        columns = self._columns
        ceiling = columns[-1].floor + MARGIN
        pending: dict[int, list[_Runner]] = {}
        for index in sorted(reaches, reverse=True):
            _, column, _, line, tried = self.all.pop(index)
            pending.setdefault(column.number, []).append(_Runner(line, tried, reaches[index]))
        while pending:
            column = columns[min(pending) - columns[0].number]
            runners = self._catch_up(column, pending.pop(column.number), ceiling, furthest, troubled)
            if runners and column is not columns[-1]:
                pending.setdefault(column.number + 1, []).extend(runners)

    def _catch_up(
        self, column: Frame, runners: list[_Runner], ceiling: float, furthest: float, troubled: int
    ) -> list[_Runner]:
        """Extend lines over a past step. Returns those that go on to the next."""
        evidence, step = self._evidence, column.step
        news: dict[int, _Runner] = {}
        runners.sort(key=lambda session: session.line.cost - session.reach)
        for rank, (line, tried, reach) in enumerate(runners):
            if rank >= (BEAM if self._credit > 0 else 2 if self._credit > -_MAX_CREDIT else 0):
                self.all.append((max(line.cost, tried), column, step.changed, line, tried))
                continue
            # A line that is clearing the board has no moves to try, so it costs little to follow further.
            limit = min(ceiling, column.floor + max(reach, MARGIN) + _FAILURE * (line.mode == CLEARING))
            if line.cost > column.floor + MARGIN:
                limit += column.slack
            offers = evidence.extend(line, step, limit)
            self._credit -= 1 + len(offers) + evidence.effort
            if evidence.next_cost < inf:
                cells = step.changed | evidence.at_stake
                self.all.append((evidence.next_cost, column, cells, line, max(limit, tried)))
            for offer in offers:
                if offer.cost > tried and (admitted := column.admit(offer)):
                    onward = reach
                    if offer.suspect & ~line.suspect:  # a failure away from the trouble can sleep on
                        onward = min(reach, furthest - self._handicap(offer, 0, column, troubled))
                    news[id(admitted)] = _Runner(admitted, -inf, onward)
        return [news[id(line)] for line in column.lines.values() if id(line) in news] if news else []


def _choose(candidates: list[_Candidate], most: int, most_per_step: int) -> dict[int, float]:
    chosen: dict[int, float] = {}
    siblings: Counter[int] = Counter()
    for _, step, index, reach in sorted(candidates):
        if len(chosen) == most:
            break
        siblings[step] += 1
        if siblings[step] <= most_per_step:
            chosen[index] = reach
    return chosen
