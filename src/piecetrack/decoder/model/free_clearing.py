"""In a game with no rules: hypotheses in which the board is being cleared or set up, and the next game."""

from collections.abc import Mapping

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.core.stacks import stacks_of
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.doubts import doubts_before
from piecetrack.decoder.hypothesis import CLEARING, PLAYING, Hypothesis, Interruption, Successors
from piecetrack.decoder.model.free_costs import FreeCosts, one_of
from piecetrack.decoder.model.free_moves import FreeMoves, position_of
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.model.timing import HandTiming
from piecetrack.decoder.ply import Anomaly, Ending, Ply
from piecetrack.decoder.steps import BLIP, END, LAND, LIFT, LONG_SILENCE_MS, SCAN, SILENCE, TOUCH, Step
from piecetrack.games.free import FreeRules

_ALLOWANCE = 4.0
"""Clearing begins like play, so the search follows it this much further."""
_LEAST_SWEPT = 2
"""A hand that sweeps the board fires few pads, and each for an instant."""
_SHORT_GAME = 6
_ODD = 4.0
"""The cost of putting a piece on any other cell than a start cell."""
_NEAR_CELLS = 2.5
_MAX_WRONG = 2
_MAX_NOT_TIDIED = 8
_MANY_ODD = 3
_LIFTS_IN_A_CAPTURE = 2
_MAY_BE_PLAY = "what followed was taken for clearing the board, but may have been play"
_NOT_THERE = "the game began with no piece read on these start cells"


def _mask(stacks: Mapping[int, object]) -> int:
    return sum(1 << cell for cell in stacks)


def ending_of(hypothesis: Hypothesis) -> Ending:
    """What there is to report if its game ends here. Pieces that go on to other cells may be play."""
    memory, ply = hypothesis.interruption, hypothesis.ply
    is_odd = memory and memory.odd >= _MANY_ODD and ply.node.action
    return Ending((Anomaly(ply.done_ms, 0, _MAY_BE_PLAY, "lost-track"),) * bool(is_odd), 0, 0)


class FreeClearing:
    """Adds the successors that leave play, stay out of it, or begin a new game."""

    def __init__(
        self,
        rules: FreeRules,
        start: Mapping[str, int],
        tag_ids: Mapping[str, str],
        sensor: Sensor,
        sensor_model: SensorModel,
        free: FreeCosts,
        moves: FreeMoves,
    ) -> None:
        self._rules, self._start, self._tag_ids = rules, start, tag_ids
        self._stacks = stacks_of(start)
        self.start_cells = _mask(self._stacks)
        self._sensor, self._costs, self._free, self._moves = sensor_model, sensor_model.costs, free, moves
        self._odd = one_of(self._costs.tidied_oddly.at(_ODD), rules.layout.grid_size)
        self._timing = HandTiming(self._costs, rules.layout)
        self._is_touch, self._has_tags = sensor is Sensor.TOUCH, sensor is Sensor.TAG

    def cleared(self, old: Hypothesis, *, is_expected: bool = False) -> Hypothesis:
        """This hypothesis, once its game is over and nothing has been cleared away."""
        stacks, new = position_of(old).stacks, old.copy()
        cells = stacks.keys() | self._stacks.keys()
        differing = sum(1 << at for at in cells if {*stacks.get(at, ())} != {*self._stacks.get(at, ())})
        new.phase, new.hands, new.asked, new.allowance = CLEARING, (), (), _ALLOWANCE
        handled = len(self._rules.sides) + 3 if is_expected else 0
        new.interruption = Interruption(None, b"", differing, _mask(stacks), is_expected, 0, handled)
        return new

    def leave(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """The step may be the first of clearing the board."""
        costs, position, last = self._costs, position_of(old), old.ply.node.action
        if position.waiting or any(hand.origin != OFF and not hand.waited for hand in old.hands):
            return
        new = old.paying(self._timing.start(step), costs.clearing)
        was_busy = any(hand.origin != OFF for hand in old.hands) or (last and last.is_aside)
        went_home = last and last.targets & self.start_cells and step.gap < step.silence_ms
        if went_home or (was_busy and step.gap < LONG_SILENCE_MS):  # it began then, if at all
            new.pay(costs.hesitated)
        new.pay(*(self._free.ended_early,) * (old.ply.moves < _SHORT_GAME))
        if out.allows(new, 0.0):
            for hand in old.hands:
                self._moves.let_go(new, hand, step)
            new = self.cleared(new)
            self._explain(new, step)
            self._go_on(new, step, out)

    def stay(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, new, memory = self._costs, old.copy(), old.interruption
        assert memory
        if memory.is_on_its_way and not self._follows_on(new, step):
            new.pay(self._odd)
            new.interruption = memory = memory._replace(odd=memory.odd + 1, is_on_its_way=False)
        if step.changed:
            paused = self._timing.start(step), costs.paused_again if memory.has_paused else costs.paused
            timing = costs.glide if step.glided else costs.tidy
            new.pay(*min((timing[step.gap_bin],), paused, key=sum))
            for part in step.parts if step.kind == SCAN else (step,):
                self._explain(new, part)
        elif step.kind == END or (step.kind == SILENCE and step.gap >= LONG_SILENCE_MS):
            is_bare = not (memory.standing if self._is_touch else step.filled)
            is_done = memory.swept >= _LEAST_SWEPT or (is_bare and not self._is_too_few(old, memory))
            if not (memory.has_paused or is_done):
                new.pay(*(costs.left_half_cleared,) * (1 + self._is_too_few(old, memory)))
            new.interruption = memory._replace(has_paused=True)
        elif step.kind == SILENCE and memory.tidied < 2 and not memory.has_paused:
            new.pay(costs.hesitated)  # nobody stops clearing after one piece, but every move ends so
        self._go_on(new, step, out)

    def _follows_on(self, old: Hypothesis, step: Step) -> bool:
        """On pads: whether the piece of the last touch may have been slid or counted on to this one."""
        last = old.before.step if old.before else None
        if not (last and step.kind == last.kind == TOUCH) or step.gap > step.silence_ms / 2:
            return False
        is_near = 0 < self._rules.layout.distance(last.cell, step.cell) < _NEAR_CELLS
        return bool(self.start_cells & step.changed) or (is_near and (step.glided or self._free.may_count))

    def _is_passing(self, old: Hypothesis, step: Step) -> bool:
        assert old.interruption
        may_stop = (
            self.start_cells | old.interruption.standing * (not old.interruption.is_on_its_way)
        ) & step.changed
        return (step.glided and step.glides) or (self._follows_on(old, step) and not may_stop)

    def _explain(self, new: Hypothesis, step: Step) -> None:
        costs, chosen, memory, bit = self._costs, self._free.chosen, new.interruption, step.changed
        assert memory
        odd, is_passing, is_like_a_move = self._odd, self._is_passing(new, step), False
        if step.noisy & bit:
            cost: Cost = costs.flicker
        elif step.kind == BLIP or is_passing:
            cost = costs.crossed
        elif step.kind == LIFT:
            cost = one_of(chosen, step.filled.bit_count() + 1)
        elif step.kind == LAND:
            cost = one_of(chosen, len(self._stacks)) if self.start_cells & bit else odd
            if owner := next(
                (piece for piece, tag in self._known_tags(new).items() if tag == step.tag), None
            ):
                is_home = self._start.get(owner) == step.cell
                cost = costs.crossed if is_home else max(cost, costs.tidied_wrongly)
                is_put_back = position_of(new).cells.get(owner) == step.cell
                is_like_a_move = not (is_home or is_put_back) and memory.tidied <= _LIFTS_IN_A_CAPTURE
        elif (memory.standing | memory.untouched) & bit:
            alike = memory.standing if memory.standing & bit else memory.untouched & ~memory.standing
            cost = one_of(self._free.taken_or_set_up, alike.bit_count())
        elif len(position_of(new).stacks.get(step.cell, ())) > 1 or len(self._stacks.get(step.cell, ())) > 1:
            cost = one_of(chosen, 2 if memory.tidied > 1 else 20)
        else:
            cost = one_of(costs.off_trail, len(self._stacks)) if self.start_cells & bit else odd
        previous = new.before.step if new.before else None
        if step.kind == LAND and previous and previous.cell == step.cell:  # that is only adjusting it
            cost = max(cost, self._free.adjusted_last)
        lengths = (self._sensor.touch_length(table, step) for table in (costs.crossing, costs.gripping))
        new.pay(cost, *min(lengths, key=sum))
        if is_passing:
            new.interruption = memory._replace(is_on_its_way=True)
            return
        # On pads, a start cell whose piece is taken away has to be touched again.
        emptied = bit & memory.standing & self.start_cells & ~memory.untouched
        new.interruption = memory._replace(
            untouched=memory.untouched & ~bit | emptied,
            standing=memory.standing & ~bit,
            is_on_its_way=False,
            odd=memory.odd + (_MANY_ODD if is_like_a_move else cost is self._odd),
            swept=memory.swept + bool(self._is_touch and memory.standing & bit and not step.contact),
            tidied=memory.tidied
            + bool(
                step.kind == LIFT
                or (self._is_touch and ((memory.standing | memory.untouched) & bit or memory.tidied > 1))
            ),
        )

    def _go_on(self, new: Hypothesis, step: Step, out: Successors) -> None:
        """Add the hypothesis, and one in which the next game begins."""
        memory = new.interruption
        assert memory
        is_silence = step.kind == SILENCE
        if not out.allows(new, 0.0):
            return
        if self._is_too_few(new, memory) and new.ply.node.action:
            out.add(new)
        elif self._is_touch:
            left = (memory.untouched if self._start else memory.standing).bit_count()
            if is_silence or not left:
                self.begin(new.paying(*(self._costs.not_tidied,) * min(left, _MAX_NOT_TIDIED)), step, out)
            out.add(new.paying(*(self._costs.crossed,) * (not left)))
        elif not self.begin_if_ready(new, step, out, _MAX_WRONG * is_silence):
            out.add(new)

    @staticmethod
    def _is_too_few(old: Hypothesis, memory: Interruption) -> bool:
        """Whether so few pieces have gone off or home that it may be part of play."""
        is_short = old.ply.moves < _SHORT_GAME and len(position_of(old).cells) > 2
        return memory.tidied < (3 if is_short else 2)

    def begin_if_ready(self, old: Hypothesis, step: Step, out: Successors, tolerance: int) -> bool:
        """Begin a game if no more than so many pieces are out of place. Returns whether none is."""
        if not self._start:
            if not step.filled:
                self.begin(old, step, out)
            return not step.filled
        standing = self._standing(old, step)
        wrong = sum(standing.get(piece) != cell for piece, cell in self._start.items())
        is_swapped = tolerance and len(standing) == len(self._start) and step.filled == self.start_cells
        is_left_over = bool(step.filled & ~self.start_cells and old.ply.node.action)
        if not is_left_over and (wrong <= min(tolerance, (len(self._start) - 1) // 2) or is_swapped):
            new = old.paying(*(self._costs.wrong_at_start,) * min(wrong, _MAX_WRONG))
            self.begin(new, step, out, standing)
        return not (wrong or is_left_over)

    def _standing(self, old: Hypothesis, step: Step) -> dict[str, int]:
        """Where the readings put the pieces of the start. One with a known tag may be anywhere."""
        if not self._has_tags:
            return {piece: cell for piece, cell in self._start.items() if step.filled >> cell & 1}
        known, standing = self._known_tags(old), {}
        unknown = [cell for tag, cell in step.tags.items() if tag not in known.values()]
        for piece, cell in self._start.items():
            if known.get(piece) in step.tags:
                standing[piece] = step.tags[known[piece]]
            elif piece not in known and cell in unknown:
                standing[piece] = unknown.pop(unknown.index(cell))
        stacks = stacks_of(standing)
        return {piece: at for piece, at in standing.items() if piece in stacks[at][: self._rules.holds[at]]}

    def _known_tags(self, old: Hypothesis) -> Mapping[str, str]:
        return {**position_of(old).readings, **self._tag_ids} if self._has_tags else {}

    def begin(
        self, old: Hypothesis, step: Step, out: Successors, standing: Mapping[str, int] | None = None
    ) -> None:
        standing = self._start if standing is None else standing
        readings = self.readings(standing, step, self._known_tags(old))
        root = self._rules.start(standing, readings, () if self._start else [*self._rules.sides])
        new, last = old.copy(), old.ply
        began = step.ms if step.changed else step.ms - step.gap
        new.phase, new.interruption, new.allowance = PLAYING, None, 0.0
        new.ply = Ply(last if last.node.action else last.parent, root, began, began)
        new.ply.ending = ending_of(old) if new.ply.parent else None
        new.doubts = doubts_before(old.doubts, min(new.ply.index, last.index + 1))
        new.ghosts = 0 if self._is_touch else step.filled & ~_mask(root.position.stacks)
        if unread := self.start_cells & ~step.filled * (
            not self._is_touch and len(standing) < len(self._start)
        ):
            new.ply.anomalies = (Anomaly(began, unread, _NOT_THERE, "board-differs"),) * (not self._is_touch)
        out.add(new)

    def readings(self, standing: Mapping[str, int], step: Step, known: Mapping[str, str]) -> dict[str, str]:
        """What each piece reads as: what is `known`, and what it must if it is alone on its cell."""
        readings = dict(known)
        for cell, stack in stacks_of(standing).items():
            unknown = [piece for piece in stack if piece not in known]
            if self._has_tags:
                read = [tag for tag, at in step.tags.items() if at == cell and tag not in known.values()]
            else:
                read = [chr(step.state[cell])] * (chr(step.state[cell]) not in "01")
            if len(unknown) == len(read) == 1 and not read[0].startswith("?"):
                readings[unknown[0]] = read[0]
        return readings
