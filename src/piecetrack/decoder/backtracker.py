"""Keeps the branches that the search pruned, and resumes those that might beat a leader grown costly.

Each branch gets an *allowance*: how far its cost may exceed the best cost of its frame. The allowance grows
with the leader's excess, and is cut for branches that are old or concern other cells. A resumed branch is
extended over the stored frames until it reaches the newest, or exceeds its allowance and is deferred again.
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

MAX_EXCESS = 22.0
"""The cap on the leader's excess, and so on the extra cost of any branch that is worth keeping."""
_WINDOW_FRAMES = 500
"""The frames kept for backtracking, about 120 plies. This is what bounds memory."""
_MAX_RESUMED = 12
_FAILURE_ALLOWANCE = 11.5
"""The allowance of a branch that blames another sensor, once the leader has blamed one."""
_RECENT_STEPS = 10
_CUT_PER_STEP = 0.2
_RELATED_CUT = 2.5
_UNRELATED_CUT = 7.0
"""What is cut from an old branch's allowance, if it involves the costly cells and if it does not."""
_TIDYING_STEPS = 24
"""For this many steps, pieces being put back at the start might have passed for moves."""
_BUDGET_PER_STEP = 40
_MAX_BUDGET = 4000
"""Resuming spends work from a budget that each step tops up, so that no noise can stall the search."""

DeferredBranch = tuple[float, Frame, int, Hypothesis, float]
"""The successors of a hypothesis that have not been built yet.

The fields are the cost of the cheapest, their frame, the cells that they involve, the hypothesis, and the
cost up to which its successors have been built. It is a plain tuple because one is made at almost every step.
"""
_Candidate = tuple[float, int, int, float]
"""A branch's extra cost less its allowance, its frame's number negated, its index, and its allowance."""


class _ResumedBranch(NamedTuple):
    """A hypothesis that is being extended over past frames."""

    hypothesis: Hypothesis
    tried: float
    """The cost up to which its successors have been built already."""
    allowance: float


class Backtracker:
    """The recent frames, and the branches that were deferred in them."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._frames: deque[Frame] = deque(maxlen=_WINDOW_FRAMES)
        self._budget = _MAX_BUDGET
        self.deferred: list[DeferredBranch] = []

    def add_frame(self, frame: Frame) -> None:
        """Store the newest frame, and now and then forget the branches that can never be resumed."""
        if moved_on := frame.step.tried | frame.step.rested:
            for earlier in islice(reversed(self._frames), _RECENT_STEPS // 2):
                earlier.slack = costs.STRAY - costs.RESTED
                if earlier.step.changed & moved_on:
                    break
        self._frames.append(frame)
        if self._budget < _MAX_BUDGET:
            self._budget += _BUDGET_PER_STEP
        if not frame.number % 128:
            oldest = self._frames[0].number
            self.deferred[:] = [
                s for s in self.deferred if s[1].number >= oldest and s[0] - s[1].best_cost < MAX_EXCESS
            ]

    def resume_cheaper(self, excess: float, costly_cells: int, *, recent_only: bool) -> None:
        """Resume the branches that could beat a leader with this much excess on these cells."""
        newest = self._frames[-1]
        ceiling, max_allowance = newest.best_cost + MARGIN, MARGIN + excess
        first_recent = newest.number - _RECENT_STEPS
        oldest = max(self._frames[0].number, first_recent if recent_only else 0)
        recent: list[_Candidate] = []
        old: list[_Candidate] = []
        transposed: list[_Candidate] = []
        for index, (cost, frame, cells, hypothesis, _) in enumerate(self.deferred):
            extra, number = cost - frame.best_cost, frame.number
            if (
                extra > max_allowance - _RELATED_CUT * (number < first_recent)
                or cost > ceiling
                or number < oldest
            ):
                continue
            if number >= first_recent:
                group, allowance = recent, max_allowance - _CUT_PER_STEP * (newest.number - number)
            elif (
                not hypothesis.wrong and frame.board_after != hypothesis.ply.node.board != frame.board_before
            ):
                # It fits the board as well, with other moves. The excess may come from that difference.
                group, allowance = transposed, max_allowance - _RELATED_CUT
            else:
                cut = self._allowance_cut(hypothesis, cells, frame, costly_cells)
                group, allowance = old, max_allowance - cut
            if extra <= allowance:
                group.append((extra - allowance, -number, index, allowance))
        # Limit each group and each frame. Otherwise the many branches deferred since the cost began to rise
        # would crowd out the older one that avoids the rise.
        most = 1 if self._budget <= 0 else _MAX_RESUMED if excess < _FAILURE_ALLOWANCE else 2 * _MAX_RESUMED
        selected = _choose(recent, most, 4) | _choose(old, most, 2) | _choose(transposed, most // 2, 2)
        self._resume(selected, max_allowance, costly_cells)

    def resume_sensor_failures(self, cells: int) -> None:
        """Resume the latest branches that could blame a sensor for what happened on these cells."""
        oldest = self._frames[0].number
        related = sorted(
            (frame.number, index)
            for index, (cost, frame, deferred_cells, _, _) in enumerate(self.deferred)
            if deferred_cells & cells
            and cost - frame.best_cost <= _FAILURE_ALLOWANCE
            and frame.number >= oldest
        )
        if self._budget > 0:
            selected = {index: _FAILURE_ALLOWANCE for _, index in related[-2 * _MAX_RESUMED :]}
            self._resume(selected, _FAILURE_ALLOWANCE + _RELATED_CUT, cells)

    def resume_at_pauses(self) -> None:
        """Resume the branches that could take the game to have ended at a recent pause."""
        oldest = max(self._frames[0].number, self._frames[-1].number - _TIDYING_STEPS)
        allowance = costs.CLEARING + 1
        candidates = []
        for index, (cost, frame, _, hypothesis, _) in enumerate(self.deferred):
            step, extra = frame.step, cost - frame.best_cost
            paused = step.changed and step.gap > step.silence_ms and extra <= allowance
            if frame.number >= oldest and (paused or hypothesis.mode == CLEARING):
                candidates.append((extra, -frame.number, index, allowance))
        self._resume(_choose(candidates, _MAX_RESUMED if self._budget > 0 else 0, 2), _FAILURE_ALLOWANCE, 0)

    def _allowance_cut(self, hypothesis: Hypothesis, cells: int, frame: Frame, costly_cells: int) -> float:
        age = self._frames[-1].number - frame.number
        if age <= _RECENT_STEPS // 2:
            return _CUT_PER_STEP * age
        if (cells | hypothesis.wrong) & costly_cells:
            return _RELATED_CUT
        board, best = hypothesis.ply.node.board, frame.board_after
        if board is not best:
            for cell in cells_in(costly_cells):
                if board[cell] != best[cell]:
                    return _RELATED_CUT
        return _UNRELATED_CUT

    def _resume(self, allowances: dict[int, float], max_allowance: float, costly_cells: int) -> None:
        """Extend the deferred branches at these indexes, frame by frame, towards the newest."""
        frames = self._frames
        ceiling = frames[-1].best_cost + MARGIN
        pending: dict[int, list[_ResumedBranch]] = {}
        for index in sorted(allowances, reverse=True):
            _, frame, _, hypothesis, tried = self.deferred.pop(index)
            pending.setdefault(frame.number, []).append(_ResumedBranch(hypothesis, tried, allowances[index]))
        while pending:
            frame = frames[min(pending) - frames[0].number]
            resumed = self._catch_up(frame, pending.pop(frame.number), ceiling, max_allowance, costly_cells)
            if resumed and frame is not frames[-1]:
                pending.setdefault(frame.number + 1, []).extend(resumed)

    def _catch_up(
        self,
        frame: Frame,
        resumed: list[_ResumedBranch],
        ceiling: float,
        max_allowance: float,
        costly_cells: int,
    ) -> list[_ResumedBranch]:
        """Extend hypotheses over one past frame. Returns the successors that go on to the next."""
        evidence, step = self._evidence, frame.step
        added: dict[int, _ResumedBranch] = {}
        resumed.sort(key=lambda each: each.hypothesis.cost - each.allowance)
        for rank, (hypothesis, tried, allowance) in enumerate(resumed):
            if rank >= (BEAM if self._budget > 0 else 2 if self._budget > -_MAX_BUDGET else 0):
                self.deferred.append((max(hypothesis.cost, tried), frame, step.changed, hypothesis, tried))
                continue
            # One that is clearing the board has no moves to try, so following it further is little work.
            limit = min(
                ceiling,
                frame.best_cost + max(allowance, MARGIN) + _FAILURE_ALLOWANCE * (hypothesis.mode == CLEARING),
            )
            if hypothesis.cost > frame.best_cost + MARGIN:
                limit += frame.slack
            successors = evidence.extend(hypothesis, step, limit)
            self._budget -= 1 + len(successors) + evidence.effort
            if evidence.next_cost < inf:
                cells = step.changed | evidence.deferred_cells
                self.deferred.append((evidence.next_cost, frame, cells, hypothesis, max(limit, tried)))
            for successor in successors:
                if successor.cost > tried and (extended := frame.add(successor)):
                    onward = allowance
                    # A newly blamed sensor is worth less work if it lies away from the costly cells.
                    if successor.suspect & ~hypothesis.suspect:
                        onward = min(
                            allowance, max_allowance - self._allowance_cut(successor, 0, frame, costly_cells)
                        )
                    added[id(extended)] = _ResumedBranch(extended, -inf, onward)
        return [added[id(each)] for each in frame.hypotheses.values() if id(each) in added] if added else []


def _choose(candidates: list[_Candidate], most: int, most_per_step: int) -> dict[int, float]:
    """The allowances of the most promising candidates, by index."""
    chosen: dict[int, float] = {}
    siblings: Counter[int] = Counter()
    for _, step, index, allowance in sorted(candidates):
        if len(chosen) == most:
            break
        siblings[step] += 1
        if siblings[step] <= most_per_step:
            chosen[index] = allowance
    return chosen
