"""Runs the search over a board's steps as they fall due, and turns its leader into events and games."""

from dataclasses import replace
from itertools import groupby
from math import inf

from piecetrack.core.layout import cells_in
from piecetrack.decoder.announcer import Announcer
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
        self._disagreed = 0
        self._blamed = 0, 0
        self._faults: tuple[Fault, ...] = ()

    @property
    def due(self) -> float:
        return min(self.step_builder.due, inf if self._deadline is None else self._deadline)

    def until(self, now: float) -> list[Event]:
        """Take the steps that fell due before `now`, and return the events that they cause."""
        events: list[Event] = []
        for step in self.step_builder.release(now):
            if self._deadline is not None and self._deadline < step.due:
                self.announce(self._deadline, events)
            self.take(step, events)
        if self._deadline is not None and self._deadline < now:
            self.announce(self._deadline, events)
        return events

    def take(self, step: Step, events: list[Event]) -> None:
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
        doubts, step = leader.doubts, self._step
        rivals = [
            hypothesis for hypothesis in self._search.active if hypothesis.ply.history != leader.ply.history
        ]
        if rivals:
            final_cost = self._evidence.final_cost
            bar = leader.cost + (0.0 if step.is_final else final_cost(leader, step))
            for hypothesis in rivals:
                if casts_doubt(
                    leader,
                    hypothesis,
                    hypothesis.cost + (0.0 if step.is_final else final_cost(hypothesis, step)) - bar,
                ):
                    doubts |= hypothesis.doubts | disputed(leader.ply, hypothesis.ply)
        return doubts

    def _report_when_still(self, leader: Hypothesis, step: Step, events: list[Event]) -> None:
        """Emit the result, the cells that disagree and the faulty sensors, where they have changed."""
        ms, node = step.due, leader.ply.node
        self.announcer.update_result(node.shown_result or node.position.result(), ms, events)
        cells = (
            0 if leader.mode == CLEARING or node.shown_result else self._evidence.disagreement(leader, step)
        )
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
        leader, announced = self._search.leader, self.announcer.announced
        games = []
        for start, group in groupby(announced, key=lambda entry: entry.start):
            entries = list(group)
            moves = [entry.move for entry in entries if entry.move]
            end = start + len(entries)
            following = announced[end].ply if end < len(announced) else leader.ply
            ending = (following.index == end and following.ending) or self._ending(leader)
            if (
                moves
                and self._step.is_final
                and any(index == end and action for index, action in self._doubts(leader))
            ):
                moves[-1] = replace(moves[-1], sure=False)  # a rival goes on for longer
            plies = [entry.ply for entry in entries]
            withdrawn = self.announcer.withdrawn[start]
            games.append(
                self._record_builder.game(
                    plies, moves, ending, self.step_builder.flicker.flickering, withdrawn
                )
            )
        return games

    def _ending(self, leader: Hypothesis) -> Ending:
        """How the game would end now. While readings may still come, a piece in hand is no anomaly."""
        step = self._step
        ending = self._evidence.ending(leader, step)
        disagreeing = self._disagreed & (step.filled if self._evidence.sees_position else -1)
        if step.is_final or disagreeing:
            return ending
        return ending._replace(anomalies=tuple(t for t in ending.anomalies if t.kind != "board-differs"))
