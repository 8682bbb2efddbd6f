"""Forced alignment: the cheapest explanation of some readings among those that give the game really played.

It counts what hands and sensors did, for fitting. It also tells whose fault a wrong game is: the search's if
the true game costs less than the one that was found, and otherwise the model's or the readings'.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from piecetrack import Decoder, Reading, Setup
from piecetrack.core.readings import Sensor
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import Hypothesis, Successors
from piecetrack.decoder.model.costs import Costs
from piecetrack.decoder.model.model import Model
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.decoder.search import Search, SearchSettings
from piecetrack.decoder.second_look import with_hindsight
from piecetrack.decoder.steps import END, Step

MARGINS = (7, 13, 22)
"""The search is widened until some explanation is left."""
_CLOCK_ERROR_MS = 400
_AS_WELL = 3.0


class TrueMove(NamedTuple):
    move: str
    done_ms: int


class _StepCollector(RulesFollower):
    """Keeps the steps that the search would get."""

    def _start(self, step_builder, hypotheses):
        self.builder, self.steps = step_builder, [step_builder.final_step()]
        return super()._start(step_builder, hypotheses)

    def feed(self, ms, cell, state):
        self.steps += self.builder.release(ms)
        self.builder.feed(ms, cell, ord(state))
        return []

    def finish(self):
        self.steps += self.builder.release(inf)
        self.steps.append(self.builder.final_step())
        return []


def steps_of(readings: Iterable[Reading], setup: Setup) -> list[Step]:
    """The board's first state, and then each step, as a second look has them."""
    readings = list(readings)
    worked = (setup.layout.numbers[cell] for _, cell, state in readings if state != "0")
    decoder = Decoder(setup)
    collector = decoder._follower = _StepCollector(setup.rules, setup, with_hindsight(Hints(), worked, inf))
    for reading in readings:
        decoder.feed(*reading)
    decoder.finish()
    return collector.steps


class _TrueSuccessors(Successors):
    def __init__(self, search: "_ForcedSearch", step: Step, margin: float, limit: float) -> None:
        super().__init__(margin, limit)
        self.search, self.step = search, step

    def add(self, hypothesis: Hypothesis) -> None:
        if self.search.admits(hypothesis.ply, self.step):
            super().add(hypothesis)


class _WholeSearch(Search):
    """A second look that keeps every step of its hypotheses."""

    def __init__(self, model: Model, first: Step) -> None:
        super().__init__(model, model.first_hypotheses(first, 0, strict=False), inf)

    def _forget_old_steps(self) -> None:
        pass


class _ForcedSearch(_WholeSearch):
    """A move that was not played may stand only until the true one lands, since it may be taken back."""

    def __init__(self, model: Model, first: Step, truth: Sequence[TrueMove], margin: float) -> None:
        super().__init__(model, first)
        self.wide = SearchSettings(margin, int(4 * margin), margin + 8, 16, 10, 100)
        self.truth = truth
        self._progress: dict[int, tuple[int, int]] = {}

    def successors(self, step: Step, margin: float, limit: float = inf) -> Successors:
        return _TrueSuccessors(self, step, margin, limit)

    def progress(self, ply: Ply) -> tuple[int, int]:
        """How many true moves lead to this ply, and how many others follow them."""
        if (known := self._progress.get(ply.history)) is None:
            right, wrong = self.progress(ply.parent) if ply.parent else (0, 0)
            action, whole = ply.node.action, right == len(self.truth)
            if action is None or action.result:
                wrong += bool(right or action) and not whole
            elif not wrong and not whole and self.truth[right].move == action.name:
                right += 1
            else:
                wrong += 1
            known = self._progress[ply.history] = right, wrong
        return known

    def admits(self, ply: Ply, step: Step) -> bool:
        right, wrong = self.progress(ply)
        truth = self.truth
        if right == len(truth):
            return not wrong
        if step.kind == END or (wrong and step.ms > truth[right].done_ms + _CLOCK_ERROR_MS):
            return False
        return right + 2 >= len(truth) or step.ms <= truth[right + 2].done_ms + _CLOCK_ERROR_MS


def align(steps: Sequence[Step], setup: Setup, truth: Sequence[TrueMove], costs: Costs | None = None):
    """The last hypothesis of the cheapest explanation. None if the model has none."""
    model = Model(setup.rules, setup.layout, Sensor(setup.sensor), Hints(worked=steps[0].worked), costs)
    for margin in MARGINS:
        search = _ForcedSearch(model, steps[0], truth, margin)
        try:
            for step in steps[1:]:
                search.advance(step)
        except IndexError:  # no hypothesis is left
            continue
        return search.leader
    return None


def whose_fault(steps: Sequence[Step], setup: Setup, truth: Sequence[TrueMove]) -> str:
    """Why a game is decoded wrongly. The readings are at fault if the true game fits them about as well."""
    forced = align(steps, setup, truth)
    if forced is None:
        return "model"
    model = Model(setup.rules, setup.layout, Sensor(setup.sensor), Hints(worked=steps[0].worked))
    search = _WholeSearch(model, steps[0])
    for step in steps[1:]:
        search.advance(step)
    behind = _total(forced) - _total(search.leader)
    behind_in_readings = _total(forced, sense=False) - _total(search.leader, sense=False)
    return "search" if behind < -0.5 else "readings" if behind_in_readings < _AS_WELL else "model"


def _total(last: Hypothesis, *, sense: bool = True) -> float:
    total, ply = sum(sum(each.costs) for each in history(last)), last.ply
    while sense and ply:
        total, ply = total + ply.node.surprise, ply.parent
    return total


def history(last: Hypothesis) -> Iterator[Hypothesis]:
    """What the hypothesis was after each step, oldest first."""
    hypotheses = [last]
    while hypotheses[-1].before:
        hypotheses.append(hypotheses[-1].before)
    return reversed(hypotheses[:-1])
