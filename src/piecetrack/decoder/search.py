"""A Viterbi beam search for the game that best explains a board's readings.

At each step the model extends every active hypothesis. Those that reach the same state are merged, and the
loser stays on the winner as a doubt (`doubts.py`). Those far behind the best, the *leader*, are dropped.

When the leader has to assume something rare, one that was dropped might now be better. The search then goes
back along the leader's past, and branches off again wherever that could matter for the cells in trouble.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from math import inf
from operator import attrgetter

from piecetrack.decoder.doubts import odds_for, with_rival
from piecetrack.decoder.hypothesis import OUT_OF_PLAY_ROOM, Hypothesis, Successors
from piecetrack.decoder.model.protocol import HandlingModel
from piecetrack.decoder.ply import NO_DOUBTS, Ply
from piecetrack.decoder.steps import Step
from piecetrack.decoder.trouble import cells_in_question, has_guess_to_check, may_help, recent_trouble


@dataclass(frozen=True, slots=True)
class SearchSettings:
    """How widely to search. None of this changes what a hypothesis costs."""

    margin: float
    """Hypotheses that cost this much more than the leader are dropped."""
    beam: int
    """The most hypotheses that are kept."""
    reach: float
    """The widest margin when going back."""
    rivals: int
    """The beam when going back."""
    recent_steps: int
    """When going back, these last steps are searched again whichever cells they concern."""
    work_per_step: int
    """Going back spends work from a budget that each step tops up, so that no noise can stall the search."""


LIVE = SearchSettings(margin=4.3, beam=10, reach=10.0, rivals=3, recent_steps=3, work_per_step=2)
WIDE = SearchSettings(margin=7.5, beam=30, reach=17.0, rivals=12, recent_steps=6, work_per_step=30)
FREE_LIVE = SearchSettings(margin=7.5, beam=12, reach=7.5, rivals=0, recent_steps=0, work_per_step=0)
FREE_WIDE = SearchSettings(margin=10.5, beam=36, reach=10.5, rivals=0, recent_steps=0, work_per_step=0)
"""With no rules, it takes several turns to refute a rival, and going back would find too many of them."""

_MEMORY_STEPS = 500
"""How far back the search can go: about 150 plies. This is what bounds memory."""
_SAVED_STEPS = 100
"""The budget holds the work of this many steps at most."""
_TRIES_PER_WORK = 30
_MAX_TROUBLE_STEPS = 10
_DOUBT_ROOM = 3.5
"""A rival that would still be further behind than this, without the leader's trouble, does not matter."""
SENSE_TRUSTED, _SENSE_BEYOND = 2.5, 0.12
"""The choice of moves counts against a rival by this much, and by only this share of any more.

Players who overlook a threat go on overlooking it, so the evidence of many plies is worth little more than
that of one. All of it counts in choosing the leader.
"""
_cost = attrgetter("cost")
_is_trouble = attrgetter("trouble")
_is_guess = attrgetter("is_guess")


class Search:
    """The active hypotheses, best first, which each step extends, merges and prunes."""

    def __init__(
        self,
        model: HandlingModel,
        hypotheses: list[Hypothesis],
        wide_until: float = -1,
        widths: tuple[SearchSettings, SearchSettings] = (LIVE, WIDE),
    ) -> None:
        self.model = model
        self._wide_until = wide_until
        self._live, self.wide = widths
        self.settings = settings = widths[wide_until >= 0]
        self.troubles = 0
        """How often there has been cause for a second look."""
        self._count = 0
        self._budget = settings.work_per_step * _SAVED_STEPS
        for hypothesis in hypotheses:
            self._price(hypothesis)
        self.active = sorted(hypotheses, key=_cost)
        self.leader = self.active[0]
        self._first = self.active

    def advance(self, step: Step) -> None:
        # Until the first move, it is open which way round the game lies, and whether it has begun.
        is_wide = step.ms <= self._wide_until or not self.leader.ply.node.action
        settings = self.settings = self.wide if is_wide else self._live
        extend = self.model.extend
        out = self.successors(step, settings.margin)
        for hypothesis in self.active:
            extend(hypothesis, step, out)
        found = out.found
        if len(found) > 1:
            found = [each for each in found if each.cost - each.slack <= out.limit]
            if self._needs_prices(found):
                for hypothesis in found:
                    self._price(hypothesis)
        self._keep(found)
        self._budget = min(self._budget + settings.work_per_step, settings.work_per_step * _SAVED_STEPS)
        self.troubles += has_guess_to_check(self.leader)
        if steps := self._steps_since_trouble():
            self.troubles += 1
            reach = min(recent_trouble(self.leader) + _DOUBT_ROOM, settings.reach)
            if reach > settings.margin and self._budget > 0 and (revived := self._go_back(steps, reach)):
                self._keep([*self.active, *revived])
                self._steps_since_trouble()
        self._count += 1
        if not self._count % _MEMORY_STEPS:
            self._forget_old_steps()

    def _steps_since_trouble(self) -> int:
        """How far back the leader's first trouble lies that has not been looked into. 0 if there is none."""
        steps = count = 0
        hypothesis: Hypothesis | None = self.leader
        while hypothesis and not hypothesis.checked:
            hypothesis.checked = True
            count += 1
            if any(map(_is_trouble, hypothesis.costs)):
                steps = count
            hypothesis = hypothesis.before
        return min(steps, _MAX_TROUBLE_STEPS)

    def settle(self, ply: Ply) -> None:
        """Go on from only the hypotheses with this ply's moves, which nothing may call in doubt any more."""
        self.active = [each.copy() for each in self.active if each.ply.history == ply.history]
        for hypothesis in self.active:
            hypothesis.ply, hypothesis.doubts, hypothesis.before = ply, NO_DOUBTS, None
        self._first = []
        self.leader = self.active[0]

    def successors(self, step: Step, margin: float, limit: float = inf) -> Successors:
        """What collects the hypotheses of a step. Forced alignment narrows it to a known game."""
        return Successors(margin, limit)

    def _needs_prices(self, found: list[Hypothesis]) -> bool:
        """Whether the moves differ. While a promotion is open they are not judged, as only readings count."""
        first = found[0]
        moves = [ply.history for ply in first.unpriced]
        differ = False
        for other in found:
            if other.ply.slack != first.ply.slack:
                return False
            differ = differ or [ply.history for ply in other.unpriced] != moves
        return differ

    def _price(self, hypothesis: Hypothesis, allowance: float = 0.0) -> None:
        surprise = _surprise(hypothesis) - allowance
        hypothesis.unpriced = ()
        hypothesis.sense += surprise
        hypothesis.paid += surprise
        hypothesis.cost += surprise

    def _keep(self, found: list[Hypothesis]) -> None:
        """Merge and prune. Rivals that only the beam cuts off are kept as doubts."""
        if len(found) > 1:
            sense = min(found, key=_cost).sense + SENSE_TRUSTED
            for each in found:
                each.sense_slack = (1 - _SENSE_BEYOND) * max(each.sense - sense, 0.0)
            found = _merged(found)
            leader, margin = found[0], self.settings.margin
            limit = in_play_limit = min([each.cost - each.ply.slack for each in found]) + margin
            if leader.interruption:
                in_play = (each.cost - each.ply.slack + margin for each in found if not each.interruption)
                in_play_limit = min(limit + OUT_OF_PLAY_ROOM, min(in_play, default=inf))
            found = [
                each
                for each in found
                if each.cost - each.slack <= (limit if each.interruption else in_play_limit) or each is leader
            ]
            found, cut = found[: self.settings.beam], found[self.settings.beam :]
            for rival in cut[:2]:
                found[0] = _with_rival(found[0], rival)
        found[0].sense_slack = 0.0
        self.active, self.leader = found, found[0]

    def _go_back(self, steps: int, reach: float) -> list[Hypothesis]:
        """Search the leader's past again, more widely. Returns the rivals that are still worth following."""
        settings, extend = self.settings, self.model.extend
        path = [self.leader]
        while (before := path[-1].before) and len(path) < _MEMORY_STEPS:
            path.append(before)
        path.reverse()
        masks = cells_in_question(path, steps, self.model.layout)
        first_recent = len(path) - settings.recent_steps - steps + 1
        rivals = [each for each in self._first if each.key != path[0].key] if not path[0].step else []
        for number in range(1, len(path)):
            ours, step, cells = path[number], path[number].step, masks[number] | masks[number - 1]
            assert step
            is_recent = number >= first_recent
            is_open = is_recent or (step.changed or ours.handled) & cells or any(map(_is_guess, ours.costs))
            if not (is_open or rivals):
                continue
            limit = ours.cost - ours.ply.slack + reach
            found = []
            for hypothesis in [*rivals, path[number - 1]] if is_open else rivals:
                is_narrow = hypothesis is not path[number - 1]
                out = self.successors(step, settings.margin if is_narrow else inf, limit)
                extend(hypothesis, step, out)
                found += out.found
                self._budget -= out.work // _TRIES_PER_WORK
            self._budget -= 1 + len(rivals)
            found = [each for each in found if is_recent or may_help(each, ours, cells, self.leader)]
            if not found:
                rivals = []
                continue
            if any(each.unpriced for each in found) or ours.unpriced:
                unpaid = _surprise(ours)
                for hypothesis in found:
                    self._price(hypothesis, unpaid)
            key = ours.key
            rivals = [
                each
                for each in _merged(found)
                if each.cost - each.slack <= limit
                and (each.ply.history != ours.ply.history or each.cost < ours.cost - 0.01 or each.key != key)
            ][: settings.rivals if self._budget > 0 else 2]
        return rivals

    def _forget_old_steps(self) -> None:
        for hypothesis in self.active:
            for _ in range(_MEMORY_STEPS):
                hypothesis = hypothesis.before or hypothesis
            hypothesis.before = None


def _surprise(hypothesis: Hypothesis) -> float:
    """How unlikely players are to choose the moves that it has yet to pay for."""
    return sum([ply.node.surprise for ply in hypothesis.unpriced])


def _merged(found: list[Hypothesis]) -> list[Hypothesis]:
    """The best hypothesis in each state, cheapest first."""
    found.sort(key=_cost)
    best: dict[Hashable, Hypothesis] = {}
    for hypothesis in found:
        key = hypothesis.key
        winner = best.setdefault(key, hypothesis)
        # Players who have put an illegal move right have played the legal game.
        is_mended = hypothesis.ply.node.after_illegal_move and not winner.ply.node.after_illegal_move
        if winner is not hypothesis and not is_mended:
            best[key] = _with_rival(winner, hypothesis)
    return list(best.values())


def _with_rival(winner: Hypothesis, loser: Hypothesis) -> Hypothesis:
    odds = odds_for(loser.cost - loser.sense_slack + winner.sense_slack - winner.cost)
    doubts = with_rival(winner.doubts, winner.ply, loser.ply, loser.doubts, odds)
    ply = winner.ply
    if odds > 0.1 and ply.history == loser.ply.history:  # a line that may have been played is kept
        ply = ply.with_lines(loser.ply.lines)
    if doubts is winner.doubts and ply is winner.ply:
        return winner
    winner = winner.copy()
    winner.doubts, winner.ply = doubts, ply
    return winner
