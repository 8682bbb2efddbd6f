"""Hypotheses that record no moves: the board is being cleared or set up, or the game is lost track of."""

from math import log

from piecetrack.core.layout import Layout
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.doubts import doubts_before
from piecetrack.decoder.hypothesis import (
    CLEARING,
    LOST,
    PLAYING,
    UNDECIDED,
    UNDOING,
    Hypothesis,
    Interruption,
    Successors,
)
from piecetrack.decoder.model.endings import Endings
from piecetrack.decoder.model.missed_plies import MAX_UNSEEN, add_missed_plies
from piecetrack.decoder.model.moves import Moves
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.ply import NO_DOUBTS, Anomaly, Ending, Ply
from piecetrack.decoder.start_positions import StartPositions, differences, occupied
from piecetrack.decoder.steps import BLIP, END, LAND, LIFT, SCAN, SILENCE, STORED, TOUCH, Step
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY

MAX_UNREAD_AT_START = 3
_MAX_RESTORED = 8
"""Further back than this many plies, a match with an earlier position is a stage in setting up again."""
_HALF_SET_UP = 24
"""On pads a trace may begin with some pieces standing, so this many starting squares may go untouched."""
_MAX_NOT_TIDIED = 8
_MAX_SWEPT = 2
"""Pieces that are swept off touch no pad, so more than this many are no less likely."""
_LONG_PAUSE_MS = 10_000
_HOMEWARD_ODDS = 0.5
"""The odds that a game's last few moves were no moves, if each took a piece to its starting square."""
_GESTURE_MS = 2000
"""What changes this soon after play was left belongs to the handling that went wrong."""


class OutOfPlay:
    """Adds the successors that leave play, stay out of it, rejoin the game, or begin a new one."""

    def __init__(
        self, sensor: SensorModel, moves: Moves, starts: StartPositions, endings: Endings, layout: Layout
    ) -> None:
        self._sensor = sensor
        self._costs = sensor.costs
        self._moves = moves
        self._starts = starts
        self._endings = endings
        self._still_lost = self._costs.still_lost.at(self._costs.still_lost + log(layout.grid_size))
        self._start_masks = frozenset(map(occupied, starts.boards.values()))

    def leave(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """The step, and whatever is in hand, may be the start of clearing or something unknown."""
        costs, node = self._costs, old.ply.node
        is_over = node.shown_result or old.ply.after_end
        entry = costs.clearing_after_result if is_over else costs.clearing
        first = old.hands[0].lift if old.hands else step
        if first.hurried and first.gap > _LONG_PAUSE_MS:
            entry = min(entry, costs.clearing_after_pause)
        start = self._moves.start(first)
        room = out.room(old) - start - costs.picked_up * (1 + len(old.hands))
        room -= sum(self._sensor.touch_length(costs.gripping, step))
        if room < costs.clearing_after_result or step.kind == BLIP:
            return
        if not is_over and node.result != "*":
            entry = costs.clearing_after_result
        if room < entry:
            return
        earlier = [hand.lift for hand in old.hands if hand.purpose == UNDECIDED]
        earlier += [
            hand.seen for hand in old.hands if hand.purpose == UNDECIDED or hand.resting != hand.underway
        ]
        steps = sorted(dict.fromkeys([*earlier, step]), key=lambda each: each.ms)
        for phase, prior in (CLEARING, entry), (LOST, costs.gap if step.kind == SCAN else costs.lost):
            new = old.paying(self._moves.start(steps[0]), prior)
            if not out.allows(new, 0.0) or (phase == CLEARING and step.kind == SCAN):
                continue
            anomaly = Anomaly(steps[0].ms, old.handled | step.changed, costs.lost.reason, "lost-track")
            new.phase, new.hands, new.owed = phase, (), 0
            new.interruption = Interruption(anomaly)
            if (
                phase == CLEARING and old.phase == UNDOING and (undone := old.ply.undone)
            ):  # that was clearing too
                new.ply, new.doubts = undone.with_lines_of(old.ply), {**old.doubts, **old.ply.undone_doubts}
            if (
                phase == CLEARING
                and (index := self._endings.before_tidying(new.ply).index + 1) < new.ply.index
            ):
                new.doubts = {**new.doubts, (index, None): _HOMEWARD_ODDS}
            if step.kind == TOUCH:
                untouched = differences(node.board, self._starts.boards[node.rotation])
                new.interruption = Interruption(anomaly, b"", untouched, occupied(node.board))
            for each in steps:
                self._explain(new, each, is_first=each is steps[0])
            self._go_on(new, step, out)

    def stay(self, old: Hypothesis, step: Step, out: Successors) -> None:
        new = old.copy()
        if step.kind == END and old.ply.node.result == "*":
            new.pay(self._costs.left_half_cleared)
        elif step.changed:
            self._explain(new, step)
        elif step.kind == STORED:
            new.pay(self._costs.idle_pad)
        self._go_on(new, step, out, was_untouched=bool(old.interruption and old.interruption.untouched))

    def _explain(self, new: Hypothesis, step: Step, *, is_first: bool = False) -> None:
        costs, memory = self._costs, new.interruption
        assert memory
        keep = ~step.changed
        new.unseated, new.ghosts, new.missed = new.unseated & keep, new.ghosts & keep, new.missed & keep
        new.suspect, new.dead = new.suspect & keep, new.dead & keep
        if memory.anomaly and step.ms - memory.anomaly.ms < _GESTURE_MS and step.kind != BLIP:
            memory = memory._replace(
                anomaly=memory.anomaly._replace(cells=memory.anomaly.cells | step.changed)
            )
        if step.kind == SCAN:
            new.pay(*(costs.picked_up,) * len(step.parts), *(self._still_lost,) * (new.phase == LOST))
        elif step.noisy & step.changed:
            new.pay(costs.flicker)
        elif step.kind == BLIP:
            new.pay(costs.crossed, costs.off_trail, min(costs.carry[step.gap_bin], costs.glide[step.gap_bin]))
        elif step.glided:
            new.pay(costs.crossed, costs.off_trail, costs.glide[step.gap_bin], costs.crossing[step.contact])
            memory = memory._replace(untouched=memory.untouched & keep)
        elif new.phase == LOST:
            new.pay(
                self._still_lost, *(min(self._moves.start(step), costs.tidy[step.gap_bin]),) * (not is_first)
            )
        else:
            if not is_first:
                is_patient = memory.has_paused or not new.ply.node.action or new.ply.node.shown_result
                paused = self._moves.start(step), costs.paused_again if is_patient else costs.paused
                is_pause = sum(paused) < costs.tidy[step.gap_bin]
                new.pay(*(paused if is_pause else (costs.tidy[step.gap_bin],)))
                memory = memory._replace(has_paused=memory.has_paused or step.gap > 2 * step.silence_ms)
            stops_carrying = memory.tidied and (
                step.kind == LIFT or memory.standing & ~memory.untouched & step.changed
            )
            starts_carrying = step.kind == LAND and memory.has_paused and not memory.tidied
            if len(memory.kinds) == 2 and (stops_carrying or starts_carrying):
                new.pay(costs.changed_way)
            stood = memory.standing & step.changed
            cost, memory = self._tidying_cost(new.ply.node, memory, step)
            new.pay(cost)
            if cost is costs.tidied_oddly:
                memory = memory._replace(odd=memory.odd + 1)
            elif step.kind == LAND or (step.kind == TOUCH and not stood):
                memory = memory._replace(tidied=memory.tidied + 1)
        if step.kind == TOUCH and not (step.glided or step.noisy & step.changed):
            new.pay(costs.gripping[step.contact])
        new.interruption = memory

    def _tidying_cost(self, node: Node, memory: Interruption, step: Step) -> tuple[Cost, Interruption]:
        costs, cell, bit = self._costs, step.cell, step.changed
        wanted = self._starts.boards[node.rotation][cell]
        if step.kind == LIFT:
            return costs.picked_up, memory._replace(kinds=memory.kinds[-2:] + node.board[cell : cell + 1])
        if step.kind == LAND:
            is_unknown = not 0 < len(memory.kinds) <= 2 or EMPTY in memory.kinds
            cost = (
                costs.tidied_unknown
                if is_unknown
                else costs.tidied
                if wanted in memory.kinds
                else costs.tidied_wrongly
            )
            cost = costs.tidied_oddly if wanted == EMPTY else cost
            return cost, memory._replace(kinds=b"")
        if memory.untouched & bit:
            cost = costs.picked_up
        elif memory.standing & bit:  # it is on its starting square, so perhaps all are being taken off
            cost = costs.picked_up if len(memory.kinds) > 1 else costs.tidied_again
            memory = memory._replace(kinds=memory.kinds[-2:] + node.board[cell : cell + 1])
        elif wanted != EMPTY or node.board[cell] != EMPTY:
            cost = costs.tidied_again
        else:
            cost = costs.tidied_oddly
        return cost, memory._replace(untouched=memory.untouched & ~bit, standing=memory.standing & ~bit)

    def _go_on(self, new: Hypothesis, step: Step, out: Successors, *, was_untouched: bool = False) -> None:
        """Add the hypothesis, and those in which it comes back into play."""
        if not out.allows(new, 0.0):
            return
        if self._sensor.sees_position:
            if not self._rejoin_by_position(new, step, out):
                out.add(new)
            return
        out.add(new)
        # Pads can't confirm a position, so after each pause the moves that follow must.
        costs, memory = self._costs, new.interruption
        assert memory
        if step.kind == SILENCE or (was_untouched and not memory.untouched):
            missing = memory.untouched & ~new.suspect
            swept = missing & ~occupied(self._starts.boards[new.ply.node.rotation])
            left = (missing & ~swept).bit_count() + min(swept.bit_count(), _MAX_SWEPT)
            most = 1 if not new.ply.node.action and left <= _HALF_SET_UP else _MAX_NOT_TIDIED
            for root in self._starts.nodes:
                self.begin(new.paying(*(costs.not_tidied,) * min(left, most)), step, root, out)
        if step.kind == SILENCE and new.phase == LOST and memory.anomaly:
            rejoined = _in_play(new.paying(costs.rejoined_blind))
            rejoined.ply = new.ply.with_anomaly(memory.anomaly)
            out.add(rejoined)

    def _rejoin_by_position(self, new: Hypothesis, step: Step, out: Successors) -> bool:
        """Returns whether the board shows a position so exactly that play must go on from there."""
        costs, is_silence, count = self._costs, step.kind == SILENCE, len(out.found)
        is_exact = False
        if is_silence or step.filled in self._start_masks:
            for root, wrong in self._starts.ready(step.state, MAX_UNREAD_AT_START * is_silence):
                ready = new.paying(*(costs.wrong_at_start,) * (wrong & ~new.suspect).bit_count())
                self.begin(ready, step, root, out, wrong)
                is_exact = is_exact or not wrong
        wrong = self._endings.differences(new.ply.node, step)
        unexcused = wrong & ~new.unseated & ~new.ghosts
        if not unexcused:
            out.add(_in_play(new.paying(costs.rejoined)))
        elif is_silence and unexcused.bit_count() <= 2 * MAX_UNSEEN + 2:
            if new.phase == LOST:
                add_missed_plies(_in_play(new.paying(costs.rejoined_blind)), step, self._sensor, out)
            if out.allows(new, costs.restored):
                self._restore(new, step, out)
        return (is_exact or not wrong) and len(out.found) > count

    def _restore(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """Add a position of a few plies ago, put back in any order. The start is a new game instead."""
        ply = old.ply
        for _ in range(_MAX_RESTORED):
            if not (ply.node.action and ply.parent and ply.parent.node.action):
                return
            ply = ply.parent
            wrong = self._endings.differences(ply.node, step)
            if not wrong & ~old.suspect:
                new = _in_play(old.paying(self._costs.restored))
                new.ply, new.doubts = (
                    old.ply.left_for(ply, old.doubts),
                    doubts_before(old.doubts, ply.index + 1),
                )
                new.unseated, new.ghosts = wrong & ~step.filled, wrong & step.filled
                out.add(new)
                return

    def begin(self, old: Hypothesis, step: Step, root: Node, out: Successors, wrong: int = 0) -> None:
        """Add a successor that begins a new game, with these cells misread."""
        costs = self._costs
        new = _in_play(old.paying(costs.new_game))
        if turn := (root.rotation.degrees - old.ply.node.rotation.degrees) % 360:
            new.pay(costs.ends_changed if turn == 180 and old.ply.index else costs.turned)
        if not out.allows(new, 0.0):
            return
        last = old.ply
        restored = last.undone_doubts if last.undone else NO_DOUBTS
        last = last.undone or last  # undoing that ends like this was tidying too
        began = step.ms if step.changed else step.ms - step.gap
        if last.node.action:
            new.ply = Ply(last.with_lines_of(old.ply), root, began, began)
            new.ply.ending = self._endings.ending(old, step)
        else:
            new.ply = Ply(last.parent, root, began, began)
            new.ply.ending = last.ending or (Ending((), 0, 0) if last.parent else None)
        new.doubts = {**doubts_before(old.doubts, min(new.ply.index, old.ply.index + 1)), **restored}
        new.unseated, new.ghosts = wrong & ~step.filled, wrong & step.filled
        new.suspect |= wrong & ~step.worked | new.ghosts
        new.dead |= wrong & old.suspect
        out.add(new)


def _in_play(new: Hypothesis) -> Hypothesis:
    new.phase, new.interruption = PLAYING, None
    return new
