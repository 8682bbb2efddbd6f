"""Runs the search over a board's steps as they fall due, and turns its leader into events and games."""

from math import inf

from piecetrack.core.layout import cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.announcer import Announcer
from piecetrack.decoder.finality import final_ms, is_beyond_doubt, may_be_in_hand, result_of
from piecetrack.decoder.game_builder import GameBuilder, GameState
from piecetrack.decoder.hypothesis import CLEARING, UNDERWAY, Doubts, Ending, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence
from piecetrack.decoder.record_builder import RecordBuilder, faults
from piecetrack.decoder.rivals import casts_doubt, disputed
from piecetrack.decoder.search import Search
from piecetrack.decoder.steps import Step, StepBuilder
from piecetrack.record.events import Disagreed, Event, Faulted, Noted
from piecetrack.record.game import Fault, Game

_HOLD_BACK_MS = 1400
"""How long a move that may be the first half of a longer one is held back."""


class LivePass:
    """Joins the step builder, the search and the announcer, for a board whose first state is known."""

    def __init__(
        self, step_builder: StepBuilder, evidence: Evidence, search: Search, record_builder: RecordBuilder
    ) -> None:
        self.step_builder = step_builder
        self._evidence = evidence
        self._layout = evidence.layout
        self._search = search
        self._record_builder = record_builder
        self.announcer = Announcer()
        self._step = step_builder.final_step()
        self._last_update: tuple[object, object] = None, None
        self._deadline: int | None = None
        """When a move that is being held back must be announced."""
        self._final_due: int | None = None
        """When to see whether the leader's result has become final."""
        self._now = 0
        self._game_builders: list[GameBuilder] = []
        self._disagreed = 0
        self._blamed = 0, 0
        self._faults: tuple[Fault, ...] = ()

    @property
    def due(self) -> float:
        times = self.step_builder.due, self._deadline, self._final_due
        return min(ms for ms in times if ms is not None)

    def until(self, now: float) -> list[Event]:
        """Take the steps that fell due before `now`, and return the events that they cause."""
        events: list[Event] = []
        for step in self.step_builder.release(now):
            self._pass_deadlines(step.due, events)
            self._take(step, events)
        self._pass_deadlines(now, events)
        return events

    def finish(self) -> list[Event]:
        """The readings have ended, which counts as lasting silence."""
        events = self.until(inf)
        step = self.step_builder.final_step()
        step.due = max(step.due, self._now)
        self._take(step, events)
        self._make_final_if_certain(step.due, events)
        return events

    def make_final(self, game: Game) -> None:
        """Fix the last game to have begun as this one. Only its variations change afterwards."""
        self.games()
        self._game_builders[-1].make_final(game)
        self.announcer.make_final()

    def _pass_deadlines(self, now: float, events: list[Event]) -> None:
        if self._deadline is not None and self._deadline < now:
            self.announce(self._deadline, events)
        if self._final_due is not None and self._final_due < now:
            ms, self._final_due = self._final_due, None
            if not may_be_in_hand(self._search.leader.ply, self._step):
                self._make_final_if_certain(ms, events)

    def _take(self, step: Step, events: list[Event]) -> None:
        before = self._search.leader
        if costs.PUSHED_OFF in before.ply.costs and step.changed & ~step.filled:
            # The first change since an unseen landing is a lift, so no hand was still holding the piece.
            ms = final_ms(before.ply)
            if ms is not None and ms <= step.ms:
                self._make_final_if_certain(step.due, events)
                before = self._search.leader
        self._step = step
        self._search.advance(step)
        leader = self._search.leader
        if step.stored:
            self._record_builder.stored(step.ms, step.stored)
        if leader.note and leader is not before and (step.changed or leader.note is not before.note):
            cells = 1 << step.stored if step.stored else step.changed or before.wrong & ~before.excused
            events.append(Noted(step.due, self._layout.names_in(cells), leader.note.reason))
        self.announce(step.due, events)
        if step.silent or step.is_final:
            self._report_when_still(leader, step, events)
        self._final_due = None
        if step.silent or leader.ply.node.shown_result or step.ms - leader.ply.done_ms > step.silence_ms:
            # Readings from just before that time are still being held back then.
            ms = final_ms(leader.ply)
            self._final_due = None if ms is None else max(ms + self.step_builder.hold_ms, step.due)

    def _make_final_if_certain(self, ms: int, events: list[Event]) -> None:
        """Fix the game as it stands, and search on from only the hypotheses that agree with it."""
        leader = self._search.leader
        if final_ms(leader.ply) is None or not is_beyond_doubt(
            self._evidence, leader, self._rivals(leader), self._doubts(leader), self._step
        ):
            return
        self._now = ms
        self.announcer.update(leader.ply, self._doubts(leader), ms, events)
        self.announcer.update_result(result_of(leader.ply), ms, events)
        self.make_final(self.games()[-1])
        ply = leader.ply.made_final(self._lines(leader.ply))
        agreeing = [each for each in self._search.active if each.ply.history == ply.history]
        self._search = Search(
            self._evidence, [each.with_ply(ply).with_doubts(frozenset()) for each in agreeing]
        )
        self.announce(ms, events)

    def announce(self, ms: int, events: list[Event]) -> None:
        """Announce the leader's moves, except a last one that may be half of a move of two pieces."""
        search = self._search
        leader = search.leader
        tip = leader.ply if leader.ply.node.action or leader.mode < CLEARING else leader.ply.parent
        doubts = leader.doubts
        self._deadline = None
        if len(search.active) > 1:
            doubts = self._doubts(leader)
            halfway = any(
                hypothesis.mode == UNDERWAY and hypothesis.ply is leader.ply.parent
                for hypothesis in search.active
            )
            if (
                halfway
                and not self._step.is_final
                and ms < (deadline := self._wait_for_second_piece(leader.ply))
            ):
                tip, self._deadline = leader.ply.parent, deadline
        if tip is not self._last_update[0] or doubts is not self._last_update[1]:
            self._last_update = tip, doubts
            self.announcer.update(tip, doubts, ms, events)

    def _wait_for_second_piece(self, ply: Ply) -> int:
        """Until when a move is held back: longer, once its player has taken hold of another piece."""
        own = ply.parent.node.movers if ply.parent else 0
        held = max((self._step.changed_ms[cell] for cell in cells_in(own)), default=0)
        return max(ply.done_ms, held) + _HOLD_BACK_MS

    def _doubts(self, leader: Hypothesis) -> Doubts:
        """The leader's own doubts, and those cast by the rivals that are still active."""
        doubts = leader.doubts
        for hypothesis in self._rivals(leader):
            doubts |= hypothesis.doubts | disputed(leader.ply, hypothesis.ply)
        return doubts

    def _rivals(self, leader: Hypothesis) -> list[Hypothesis]:
        """The active hypotheses with other moves that would be close to the leader if the readings ended."""
        others = [each for each in self._search.active if each.ply.history != leader.ply.history]
        if not others:
            return others
        bar = self._closing_cost(leader)
        return [each for each in others if casts_doubt(leader, each, self._closing_cost(each) - bar)]

    def _closing_cost(self, hypothesis: Hypothesis) -> float:
        step = self._step
        return hypothesis.cost + (0.0 if step.is_final else self._evidence.final_cost(hypothesis, step))

    def _report_when_still(self, leader: Hypothesis, step: Step, events: list[Event]) -> None:
        """Emit the result, the cells that disagree and the faulty sensors, where they have changed."""
        ms, node = step.due, leader.ply.node
        self.announcer.update_result(node.shown_result or node.position.result(), ms, events)
        is_over = leader.mode == CLEARING or node.shown_result or self.announcer.is_final
        cells = 0 if is_over else self._evidence.disagreement(leader, step)
        if cells != self._disagreed:
            self._disagreed = cells
            events.append(Disagreed(ms, self._layout.names_in(cells)))
        blamed = leader.suspect, self.step_builder.flicker.flickering
        if blamed != self._blamed:
            self._blamed = blamed
            stuck = leader.suspect & step.filled
            now = faults(self._layout, leader.suspect & ~stuck, stuck, blamed[1])
            events += [Faulted(ms, fault, cleared=True) for fault in self._faults if fault not in now]
            events += [Faulted(ms, fault) for fault in now if fault not in self._faults]
            self._faults = now

    def games(self) -> list[Game]:
        """Every game that has begun, with or without a move."""
        announced, builders = self.announcer.announced, self._game_builders
        if (changed_from := self.announcer.take_changed_from()) < inf or not builders:
            self._update_game_builders(changed_from)
        ends = [builder.start for builder in builders[1:]] + [len(announced)]
        return [builder.game(self._game_state(end)) for builder, end in zip(builders, ends, strict=False)]

    def _update_game_builders(self, changed_from: float) -> None:
        """Have one builder for each announced start, and show each what has changed."""
        announced, builders = self.announcer.announced, self._game_builders
        starts: list[int] = []
        end = len(announced)
        while end:
            end = announced[end - 1].start
            starts.insert(0, end)
        known = {builder.start: builder for builder in builders}
        builders[:] = [
            known.get(at) or GameBuilder(self._record_builder, self.announcer, at) for at in starts
        ]
        for builder in builders:
            builder.changed_from = min(builder.changed_from, changed_from)

    def _game_state(self, end: int) -> GameState:
        leader, announced = self._search.leader, self.announcer.announced
        last = announced[end - 1].ply
        following = announced[end].ply if end < len(announced) else leader.ply
        if last.after_end:
            lines = (*last.lines, last)
            trimmed = (self._evidence.before_tidying(line) if line.after_end else line for line in lines)
            return GameState(end, Ending((), 0, 0), 0, tuple(trimmed), may_go_on=False)
        ending = (following.index == end and following.ending) or self._ending(leader)
        may_go_on = self._step.is_final and any(at == end and action for at, action in self._doubts(leader))
        return GameState(end, ending, self.step_builder.flicker.flickering, self._lines(last), may_go_on)

    def _lines(self, last: Ply) -> tuple[Ply, ...]:
        """The lines that were left on the way to this ply, by any active hypothesis that has reached it."""
        for hypothesis in self._search.active:
            if hypothesis.ply.history == last.history:
                last = last.with_lines(hypothesis.ply.lines)
        return last.lines

    def _ending(self, leader: Hypothesis) -> Ending:
        """How the game would end now. While readings may still come, a piece in hand is no anomaly."""
        step = self._step
        ending = self._evidence.ending(leader, step)
        disagreeing = self._disagreed & (step.filled if self._evidence.sees_position else -1)
        if step.is_final or disagreeing:
            return ending
        return ending._replace(anomalies=tuple(t for t in ending.anomalies if t.kind != "board-differs"))
