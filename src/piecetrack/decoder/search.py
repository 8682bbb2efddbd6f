"""A Viterbi beam search for the game that best explains a board's readings.

The readings arrive as *steps* (`steps.py`): one scan's changes, or a silence. A *hypothesis* is one
explanation of all the steps so far: a series of moves, and a reason for every change that was no move. Each
reason has a *cost*, the negative logarithm of how often it happens (`costs.py`). Plain play is free. The
evidence model (`model/`) extends a hypothesis over a step, and gives its *successors*. The hypotheses that
have explained the same steps form a *frame* (`frame.py`).

- Merging. Hypotheses of a frame that reach the same state are merged. If the loser was close, the moves in
  which it differed stay on the winner as *doubts*, which make those moves unsure (`rivals.py`).
- Pruning. Only successors within `MARGIN` of the best cost are built, and at most `BEAM` of those stay
  active. In ordinary play that leaves one. The best is the *leader*, whose moves are announced
  (`live_pass.py`).
- Backtracking. A pruned branch is not lost, but *deferred*: the search keeps where it forks and what it would
  cost. When the leader has to pay more than usual, its *excess* cost grows, and deferred branches that could
  now win are resumed and extended over the stored frames (`backtracker.py`). So a misread is mended as soon
  as later moves contradict it.

A hypothesis is *in play* while it records moves. It is *out of play* while it takes the pieces to be cleared
away, or has lost track of the game.
"""

from collections import deque
from functools import reduce
from math import inf
from operator import attrgetter, or_

from piecetrack.decoder.backtracker import MAX_EXCESS, Backtracker
from piecetrack.decoder.costs import ADJUSTED, FLICKER, HELD, JOLT, MARGIN, PUSHED_OFF, PUT_BACK
from piecetrack.decoder.frame import BEAM, Frame
from piecetrack.decoder.hypothesis import CLEARING, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence
from piecetrack.decoder.rivals import disputed, most_plausible
from piecetrack.decoder.steps import Step

_EVERYDAY = ADJUSTED, HELD, PUT_BACK, FLICKER, JOLT
_EVERYDAY_SHARE = 0.34
"""The share of the cost of everyday handling that counts as excess."""
_CLEARING_STEP_COST = 1.8
"""What a step usually costs while the board is being cleared. Only more than this is excess."""
_EXCESS_DECAY = 0.85
"""The share of the excess that is left after each step."""
_STREAK = 6
"""This many steps in a row with excess suggest that nobody is playing any more."""
_LONG_OUT_OF_PLAY = 12
"""Once the leader has been out of play for this many steps, no old branch is going to do better."""

_cost = attrgetter("cost")


class Search:
    """The active hypotheses, which each step extends, merges and prunes."""

    def __init__(self, evidence: Evidence, hypotheses: list[Hypothesis]) -> None:
        self._evidence = evidence
        self._backtracker = Backtracker(evidence)
        self._count = 0
        self._excess = 0.0
        self._costly_cells: deque[int] = deque([0], maxlen=3)
        """The cells involved in each of the last few steps that added to the excess."""
        self._in_play: Hypothesis | None = None
        self._steps_out_of_play = self._streak = 0
        self._best_cost = min(hypothesis.cost for hypothesis in hypotheses)
        self.active = hypotheses
        self.leader = min(hypotheses, key=_cost)

    def advance(self, step: Step) -> None:
        before = self.leader
        frame = Frame(self._count, step, before.ply.node.board)
        self._count += 1
        self._backtracker.add_frame(frame)
        self._extend_active(frame)
        if not step.brief | step.crossed:
            self._excess *= _EXCESS_DECAY
        if frame.best_cost > self._best_cost or self._in_play:
            self._track_excess(frame)
        elif step.changed:
            self._streak = 0
        self._prune(frame)
        leader = self.leader
        if before.mode < CLEARING and (leader.mode == CLEARING or _began_new_game(before.ply, leader.ply)):
            self._backtracker.resume_at_pauses()  # the last few moves may have been the first of the clearing
            self._prune(frame)
        elif leader.excused or leader.suspect:
            blamed = self._evidence.blamed
            if cells := blamed(leader) & ~blamed(before):
                # An earlier failure might explain as much, but only an active hypothesis casts doubt.
                self._backtracker.resume_sensor_failures(
                    reduce(or_, self._costly_cells, cells | _recent_move_cells(cells, leader.ply))
                )
                self._prune(frame)

    def _extend_active(self, frame: Frame) -> None:
        """Build successors, raising the cost limit until it lies `MARGIN` above the best of them."""
        evidence, step = self._evidence, frame.step
        limit = self._best_cost + MARGIN
        pending = [(hypothesis.cost, frame, step.changed, hypothesis, -inf) for hypothesis in self.active]
        while True:
            for n, (cost, _, _, hypothesis, tried) in enumerate(pending):
                if cost <= limit:
                    for successor in evidence.extend(hypothesis, step, limit):
                        if successor.cost > tried:
                            frame.add(successor)
                    cells = step.changed | evidence.deferred_cells
                    pending[n] = evidence.next_cost, frame, cells, hypothesis, limit
            if frame.best_cost + MARGIN <= limit + 1e-9:
                break
            limit = (
                frame.best_cost + MARGIN
                if frame.hypotheses
                else max(limit + 2, min(each[0] for each in pending))
            )
        for branch in pending:
            if branch[0] < inf:
                self._backtracker.deferred.append(branch)

    def _track_excess(self, frame: Frame) -> None:
        """Add this step's unusual cost to the excess, and backtrack if there is enough of it."""
        best = min(frame.hypotheses.values(), key=_cost)
        self._keep_one_in_play(frame, best)
        rise = frame.best_cost - self._best_cost
        if best.mode == CLEARING or rise <= PUSHED_OFF:
            rise -= _CLEARING_STEP_COST
        elif best.note in _EVERYDAY:
            rise *= _EVERYDAY_SHARE
        long_out_of_play = self._steps_out_of_play >= _LONG_OUT_OF_PLAY
        if rise > (MARGIN - _CLEARING_STEP_COST if long_out_of_play else 0):
            self._costly_cells.append(frame.step.changed | self.leader.wrong & ~self.leader.excused)
            self._excess = min(self._excess + rise, MAX_EXCESS)
            self._streak += 1
            if self._streak % _STREAK == 0 and best.mode < CLEARING:
                self._backtracker.resume_at_pauses()
            if self._excess > 1.2:
                self._backtracker.resume_cheaper(
                    self._excess, reduce(or_, self._costly_cells), recent_only=long_out_of_play
                )

    def _keep_one_in_play(self, frame: Frame, best: Hypothesis) -> None:
        """While the best hypothesis is out of play, keep one that is in play, even beyond the margin."""
        hypothesis = self._in_play if self.leader.mode >= CLEARING else self.leader
        self._in_play = None
        if hypothesis and best.mode >= CLEARING:
            successors = self._evidence.extend(hypothesis, frame.step, hypothesis.cost + 2 * MARGIN)
            playing = min(
                (successor for successor in successors if successor.mode < CLEARING), key=_cost, default=None
            )
            if playing and playing.cost < frame.best_cost + MAX_EXCESS:
                self._in_play = playing
                frame.add(playing)

    def _prune(self, frame: Frame) -> None:
        """Choose the leader, and cut its rivals down to `BEAM`. Those that are cut become doubts."""
        hypotheses = list(frame.hypotheses.values())
        self._best_cost = frame.best_cost
        if len(hypotheses) > 1:
            hypotheses.sort(key=_cost)
            rivals = [hypothesis for hypothesis in hypotheses if hypothesis.cost <= frame.best_cost + MARGIN]
            others = hypotheses[len(rivals) :]
            if len({hypothesis.ply.history for hypothesis in rivals}) > 1:
                step, final_cost = frame.step, self._evidence.final_cost
                # Once the hands are still, prefer a hypothesis that explains the whole board.
                cost = (lambda each: each.cost + final_cost(each, step) / 2) if step.silent else _cost
                rivals.insert(0, rivals.pop(rivals.index(most_plausible(rivals, cost))))
            if len(rivals) > BEAM:
                cut = frozenset().union(
                    *(disputed(rivals[0].ply, hypothesis.ply) for hypothesis in rivals[BEAM:])
                )
                rivals = [hypothesis.with_doubts(hypothesis.doubts | cut) for hypothesis in rivals[:BEAM]]
            hypotheses = rivals + others
        self.active = hypotheses
        self.leader = leader = hypotheses[0]
        frame.board_after = leader.ply.node.board
        self._steps_out_of_play = self._steps_out_of_play + 1 if leader.mode >= CLEARING else 0


def _began_new_game(before: Ply, now: Ply) -> bool:
    return now.node.action is None and now.index > before.index


def _recent_move_cells(cells: int, last: Ply) -> int:
    """The cells of a move just made, if it touches these."""
    for back in range(3):
        action = last.back_to(last.index - back).node.action
        if action and action.cells & cells:
            return action.cells
    return 0
