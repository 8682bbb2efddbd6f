"""Runs the search over a board's steps as they fall due, and turns its leader into events and games."""

from math import inf

from piecetrack.decoder.announcer import Announcer
from piecetrack.decoder.doubts import odds_for, with_rival
from piecetrack.decoder.finality import final_ms, is_beyond_doubt, result_of
from piecetrack.decoder.game_builder import GameBuilder, GameState
from piecetrack.decoder.hypothesis import CLEARING, UNDONE, Hypothesis
from piecetrack.decoder.ply import NO_DOUBTS, Doubts, Ending, Ply
from piecetrack.decoder.record_builder import RecordBuilder, faults
from piecetrack.decoder.search import Search
from piecetrack.decoder.steps import END, LIFT, SILENCE, STORED, Step, StepBuilder
from piecetrack.games.protocol import is_move
from piecetrack.record.events import Disagreed, Event, Noted, Unseated, fault_changes
from piecetrack.record.game import Fault, Game

_HOLD_BACK_MS = 1400
"""How long a move that may be the first half of a longer one is held back."""
_FORGETTING_WEIGHT = 3
"""Rivals that have more moves count this many times, since a question is better than a lost move."""


class LivePass:
    """Joins the step builder, the search and the announcer, for a board whose first state is known."""

    def __init__(
        self,
        step_builder: StepBuilder,
        search: Search,
        record_builder: RecordBuilder,
        game_builder: type[GameBuilder],
    ) -> None:
        self._game_builder = game_builder
        self.step_builder = step_builder
        self._model = search.model
        self._layout = search.model.layout
        self._search = search
        self._record_builder = record_builder
        self.announcer = Announcer()
        self._step = step_builder.final_step()
        self._last_update: tuple[object, object] = None, None
        self._deadline: int | None = None
        """When a move that is being held back must be announced."""
        self._final_due: int | None = None
        """When to see whether the leader's result has become final."""
        self._is_final_at_next_lift = False
        self._now = 0
        self._game_builders: list[GameBuilder] = []
        self._disagreed = self._unseated = 0
        self._blamed = 0, 0, 0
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
        self._make_final_if_certain(step.due, events, hands_are_free=True)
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
            self._make_final_if_certain(ms, events)

    def _take(self, step: Step, events: list[Event]) -> None:
        if self._is_final_at_next_lift and step.kind == LIFT:
            self._make_final_if_certain(step.due, events, hands_are_free=True)
        self._is_final_at_next_lift &= step.kind >= STORED
        self._step = step
        self._search.advance(step)
        leader = self._search.leader
        if step.kind == STORED:
            self._record_builder.stored(step.ms, step.cell)
        for cost in leader.costs[leader.move_began :]:
            if cost.reason:
                cells = step.changed or (1 << step.cell if step.kind == STORED else leader.handled)
                events.append(Noted(step.due, self._layout.names_in(cells), cost.reason))
                break
        self.announce(step.due, events)
        if step.kind >= SILENCE:
            self._report_when_still(leader, step, events)
        if leader.unseated or self._unseated:
            self._report_unseated(leader, step, events)
        self._final_due = None
        if (
            step.kind == SILENCE
            or leader.ply.node.shown_result
            or step.ms - leader.ply.done_ms > step.silence_ms
        ):
            # Readings from just before that time are still being held back then.
            ms = final_ms(leader.ply)
            self._final_due = None if ms is None else max(ms + self.step_builder.hold_ms, step.due)

    def _make_final_if_certain(self, ms: int, events: list[Event], *, hands_are_free: bool = False) -> None:
        """Fix the game as it stands, and search on from only the hypotheses that agree with it."""
        leader = self._search.leader
        if final_ms(leader.ply) is None:
            return
        self._is_final_at_next_lift = not hands_are_free and leader.ply.was_guessed
        if self._is_final_at_next_lift:  # no reading has shown that the last piece has landed
            return
        doubts = self._doubts(leader)
        if not is_beyond_doubt(self._model, leader, self._rivals(leader), doubts, self._step):
            return
        self._now = ms
        self.announcer.update(leader.ply, doubts, ms, events)
        self.announcer.update_result(result_of(leader.ply), ms, events)
        self.make_final(self.games()[-1])
        self._search.settle(leader.ply.made_final(self._lines(leader.ply)))
        self.announce(ms, events)

    def announce(self, ms: int, events: list[Event]) -> None:
        """Announce the leader's moves, except a last one that may be half of a move of two pieces."""
        search, step = self._search, self._step
        leader = search.leader
        self._deadline = None
        if step.kind < SILENCE and any(hand.purpose == UNDONE and not hand.waited for hand in leader.hands):
            return  # the piece may be put straight back
        is_in_game = leader.ply.node.action or leader.phase < CLEARING
        tip = self._model.shown(leader) if is_in_game else leader.ply.parent
        doubts = leader.doubts
        if len(search.active) > 1:
            doubts = self._doubts(leader)
            if step.kind < END and ms < (deadline := self._held_back_until(leader)):
                tip, self._deadline = leader.ply.parent, deadline
        if tip is not self._last_update[0] or doubts is not self._last_update[1]:
            self._last_update = tip, doubts
            self.announcer.update(tip, doubts, ms, events)

    def _held_back_until(self, leader: Hypothesis) -> int:
        """Until when a move waits for a second piece: longer, once its player has taken hold of one."""
        ply = leader.ply
        for rival in self._search.active:
            if rival.ply is ply.parent and any(hand.underway for hand in rival.hands):
                is_announced = len(self.announcer.announced) > ply.index
                return 0 if is_announced else max([hand.seen.ms for hand in rival.hands]) + _HOLD_BACK_MS
        return 0

    def _doubts(self, leader: Hypothesis) -> Doubts:
        """The leader's own doubts, and those cast by the rivals that are still active."""
        doubts = leader.doubts
        for rival, odds in self._rivals(leader):
            doubts = with_rival(doubts, leader.ply, rival.ply, rival.doubts, odds)
        return doubts

    def _rivals(self, leader: Hypothesis) -> list[tuple[Hypothesis, float]]:
        """The active hypotheses with other moves, and their odds if the readings ended now."""
        others = [each for each in self._search.active if each.ply.history != leader.ply.history]
        if not others:
            return []
        step, closing = self._step, self._model.closing_cost
        bar = closing(leader, step)
        return [(each, odds_for(closing(each, step) - each.sense_slack - bar)) for each in others]

    def _report_when_still(self, leader: Hypothesis, step: Step, events: list[Event]) -> None:
        """Emit the result, the cells that disagree and the faulty sensors, where they have changed."""
        ms, node = step.due, leader.ply.node
        self.announcer.update_result(node.result, ms, events)
        is_over = leader.phase == CLEARING or node.shown_result or self.announcer.is_final
        cells = 0 if is_over else self._model.endings.disagreement(leader, step)
        if cells != self._disagreed:
            self._disagreed = cells
            events.append(Disagreed(ms, self._layout.names_in(cells)))
        blamed = *self._model.endings.failed(leader, step), self.step_builder.flicker.flickering
        if blamed != self._blamed:
            self._blamed = blamed
            now = faults(self._layout, *blamed)
            events += fault_changes(self._faults, now, ms)
            self._faults = now

    def _report_unseated(self, leader: Hypothesis, step: Step, events: list[Event]) -> None:
        """Emit the cells whose pieces stand unread, though their sensors are not known to be faulty."""
        is_elsewhere = leader.interruption or leader.ghosts & ~leader.suspect & ~step.noisy
        cells = 0 if is_elsewhere else leader.unseated & ~leader.dead & ~step.noisy & ~leader.handled
        if cells != self._unseated:
            self._unseated = cells
            events.append(Unseated(step.due, self._layout.names_in(cells)))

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
            known.get(at) or self._game_builder(self._record_builder, self.announcer, at) for at in starts
        ]
        for builder in builders:
            builder.changed_from = min(builder.changed_from, changed_from)

    def _game_state(self, end: int) -> GameState:
        leader, announced = self._search.leader, self.announcer.announced
        last = announced[end - 1].ply
        following = announced[end].ply if end < len(announced) else leader.ply
        if last.after_end:
            lines = (*last.lines, last)
            trimmed = (self._model.endings.before_tidying(line) if line.after_end else line for line in lines)
            return GameState(end, Ending((), 0, 0), 0, tuple(trimmed), may_go_on=0.0)
        ending = (following.index == end and following.ending) or self._ending(leader)
        doubts = leader.doubts if end < len(announced) else NO_DOUBTS
        doubts = self._doubts(leader) if self._step.kind == END or last.node.shown_result else doubts
        after_moves = end - bool(last.node.shown_result)
        rivals = (odds for (at, action), odds in doubts.items() if at == after_moves and is_move(action))
        may_go_on = _FORGETTING_WEIGHT * sum(rivals)
        state = GameState(end, ending, self.step_builder.flicker.flickering, self._lines(last), may_go_on)
        if self._game_builder is GameBuilder:
            return state
        beyond = {key: odds for key, odds in doubts.items() if key[0] == end}
        announced_doubts = {key: odds for key, odds in self.announcer.doubts.items() if key[0] < end}
        return state._replace(doubts=frozenset((announced_doubts | beyond).items()))

    def _lines(self, last: Ply) -> tuple[Ply, ...]:
        """The lines that were left on the way to this ply, by any active hypothesis that has reached it."""
        for hypothesis in self._search.active:
            if hypothesis.ply.history == last.history:
                last = last.with_lines(hypothesis.ply.lines)
        return last.lines

    def _ending(self, leader: Hypothesis) -> Ending:
        """How the game would end now. While readings may still come, a piece in hand is no anomaly."""
        step = self._step
        ending = self._model.endings.ending(leader, step)
        disagreeing = self._disagreed & (step.filled if self._model.sensor.sees_position else -1)
        if step.kind == END or disagreeing:
            return ending
        return ending._replace(anomalies=tuple(t for t in ending.anomalies if t.kind != "board-differs"))
