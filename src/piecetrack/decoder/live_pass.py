"""Following a game with rules: steps go to the search, and its best line is announced."""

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
from piecetrack.decoder.steps import Step, Stepper
from piecetrack.record.events import Disagreed, Event, Faulted, Noted
from piecetrack.record.game import Fault, Game

_PATIENCE_MS = 1400
"""How long a move that may be the first half of a longer one is held back."""


class LivePass:
    """The work that begins once the first scan is in."""

    def __init__(
        self, stepper: Stepper, evidence: Evidence, search: Search, record_builder: RecordBuilder
    ) -> None:
        self.stepper = stepper
        self._evidence = evidence
        self._layout = evidence.layout
        self._search = search
        self._record_builder = record_builder
        self.announcer = Announcer()
        self._step = stepper.closing()
        self._told: tuple[object, object] = None, None
        self._deadline: int | None = None
        self._disagreed = 0
        self._blamed = 0, 0
        self._faults: tuple[Fault, ...] = ()

    @property
    def due(self) -> float:
        return min(self.stepper.due, inf if self._deadline is None else self._deadline)

    def until(self, now: float) -> list[Event]:
        events: list[Event] = []
        for step in self.stepper.release(now):
            if self._deadline is not None and self._deadline < step.due:
                self.announce(self._deadline, events)
            self.take(step, events)
        if self._deadline is not None and self._deadline < now:
            self.announce(self._deadline, events)
        return events

    def take(self, step: Step, events: list[Event]) -> None:
        before = self._search.leader
        self._step = step
        self._search.take(step)
        leader = self._search.leader
        if step.stored:
            self._record_builder.stored(step.ms, step.stored)
        if leader.note and leader is not before and (step.changed or leader.note is not before.note):
            cells = 1 << step.stored if step.stored else step.changed or before.wrong & ~before.excused
            events.append(Noted(step.due, self._layout.names_in(cells), leader.note.reason))
        self.announce(step.due, events)
        if step.silent or step.last:
            self._report(leader, step, events)

    def announce(self, ms: int, events: list[Event]) -> None:
        search = self._search
        leader = search.leader
        tip = leader.ply if leader.ply.node.action or leader.mode < CLEARING else leader.ply.parent
        doubts = leader.doubts
        self._deadline = None
        if len(search.awake) > 1:
            doubts = self._doubts(leader)
            halfway = any(line.mode == UNDERWAY and line.ply is leader.ply.parent for line in search.awake)
            if halfway and not self._step.last and ms < (deadline := self._wait_for_second_piece(leader.ply)):
                tip, self._deadline = leader.ply.parent, deadline
        if tip is not self._told[0] or doubts is not self._told[1]:
            self._told = tip, doubts
            self.announcer.tell(tip, doubts, ms, events)

    def _wait_for_second_piece(self, ply: Ply) -> int:
        """Until when a move is held back: longer, once its player has taken hold of another piece."""
        own = ply.parent.node.movers if ply.parent else 0
        held = max((self._step.when[cell] for cell in cells_in(own)), default=0)
        return max(ply.done, held) + _PATIENCE_MS

    def _doubts(self, leader: Hypothesis) -> Doubts:
        """The leader's own doubts, and those cast by the rivals that are still running."""
        doubts, step = leader.doubts, self._step
        rivals = [line for line in self._search.awake if line.ply.history != leader.ply.history]
        if rivals:
            debt = self._evidence.debt
            bar = leader.cost + (0.0 if step.last else debt(leader, step))
            for line in rivals:
                if casts_doubt(leader, line, line.cost + (0.0 if step.last else debt(line, step)) - bar):
                    doubts |= line.doubts | disputed(leader.ply, line.ply)
        return doubts

    def _report(self, leader: Hypothesis, step: Step, events: list[Event]) -> None:
        """Once the hands are still: the result, the cells that disagree, and the sensors under suspicion."""
        ms, node = step.due, leader.ply.node
        self.announcer.tell_result(node.shown or node.position.result(), ms, events)
        cells = 0 if leader.mode == CLEARING or node.shown else self._evidence.disagreement(leader, step)
        if cells != self._disagreed:
            self._disagreed = cells
            events.append(Disagreed(ms, self._layout.names_in(cells)))
        blamed = leader.suspect, self.stepper.flicker.flickering
        if blamed != self._blamed:
            self._blamed = blamed
            stuck = leader.suspect & step.filled
            now = faults(self._layout, leader.suspect & ~stuck, stuck, blamed[1])
            events += [Faulted(ms, fault, cleared=True) for fault in self._faults if fault not in now]
            events += [Faulted(ms, fault) for fault in now if fault not in self._faults]
            self._faults = now

    def games(self) -> list[Game]:
        """Every game that has begun, with or without a move."""
        leader, told = self._search.leader, self.announcer.told
        games = []
        for start, group in groupby(told, key=lambda entry: entry.start):
            entries = list(group)
            moves = [entry.move for entry in entries if entry.move]
            end = start + len(entries)
            following = told[end].ply if end < len(told) else leader.ply
            ending = (following.index == end and following.ending) or self._ending(leader)
            if (
                moves
                and self._step.last
                and any(index == end and action for index, action in self._doubts(leader))
            ):
                moves[-1] = replace(moves[-1], sure=False)  # a rival goes on for longer
            plies = [entry.ply for entry in entries]
            withdrawn = self.announcer.withdrawn[start]
            games.append(
                self._record_builder.game(plies, moves, ending, self.stepper.flicker.flickering, withdrawn)
            )
        return games

    def _ending(self, leader: Hypothesis) -> Ending:
        """While readings may still come, a move in the making and a piece in the hand are no loose ends."""
        step = self._step
        ending = self._evidence.ending(leader, step)
        astray = self._disagreed & (step.filled if self._evidence.sees_position else -1)
        if step.last or astray:
            return ending
        return ending._replace(troubles=tuple(t for t in ending.troubles if t.kind != "board-differs"))
