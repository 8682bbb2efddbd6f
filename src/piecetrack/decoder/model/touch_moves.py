"""On touch pads: the moves, takebacks and idle handling that could explain a step."""

from piecetrack.core.layout import OFF, cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost, ramp
from piecetrack.decoder.hypothesis import PLAYING, UNDERWAY, UNDOING, Hypothesis, Ply
from piecetrack.decoder.model.evidence import MAX_CLEANUP_PLIES, Evidence, doubts_before
from piecetrack.decoder.model.storage import storage_cost
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY, Action

_OVERLAP_MS = 300
"""The reply may be picked up this long before the move that it answers."""
_NUDGE_MS = 1600, 800
"""A piece beside the one that last came in: a reply after the first time, a nudge within the second."""


class TouchAttempt:
    """Extends one hypothesis over one step. `touch` and `pause` add the successors to the model."""

    __slots__ = ("busy", "cost", "failing", "handled", "hypothesis", "model", "node", "step", "waiting")

    def __init__(self, model: Evidence, hypothesis: Hypothesis, step: Step) -> None:
        self.model = model
        self.hypothesis = hypothesis
        self.step = step
        self.node = hypothesis.ply.node
        self.cost = hypothesis.cost
        self.waiting = hypothesis.wrong
        """Pieces that were touched, and may yet move."""
        self.handled = hypothesis.overdue
        """Every cell touched since the last move."""
        self.busy = hypothesis.excused
        """Cells where a hand may still be at work."""
        self.failing = hypothesis.suspect | step.filled | step.noisy

    def pause(self) -> None:
        """Explain a step with no new touch: a silence, a pad let go after a while, or a stored piece."""
        model, hypothesis, step = self.model, self.hypothesis, self.step
        cost, waiting, busy = self.cost, self.waiting, self.busy
        note = None
        if step.stored:
            note = storage_cost(model.rules, model.layout, step.stored, self.node, self.handled)
            cost += note or 0.0
        elif step.tried:
            if step.tried & busy and hypothesis.note is costs.STRAY:
                note = costs.TRIED
                cost -= costs.STRAY - costs.TRIED
        elif self._half_made():
            note = costs.STALLED
            cost += costs.STALLED if waiting else 0.0
            waiting = 0
        else:
            if waiting:
                note = costs.ADJUSTED
                cost += costs.ADJUSTED * waiting.bit_count()
                self._try_unseen_landing()
            waiting = busy = 0
        if model.within_limit(cost):
            mode = PLAYING if hypothesis.mode == UNDERWAY and not busy and not waiting else hypothesis.mode
            model.successors.append(
                Hypothesis(
                    hypothesis.ply,
                    cost,
                    hypothesis.doubts,
                    waiting,
                    self.handled,
                    busy,
                    hypothesis.suspect,
                    mode,
                    note,
                )
            )

    def touch(self, cell: int) -> None:
        hypothesis, step, node = self.hypothesis, self.step, self.node
        bit = step.changed
        if step.rested & self.busy and hypothesis.note in (costs.STRAY, costs.TRIED):
            self.cost -= hypothesis.note - costs.RESTED

        if step.noisy & bit:
            for origin in cells_in(self.waiting & node.movers):
                for action in node.actions_from(origin):
                    if action.targets & bit:
                        self._try_move(action, self.cost + costs.BLAMED_AGAIN)
            if self.model.within_limit(hypothesis.cost):
                self.model.successors.append(hypothesis)
            return
        if self._is_late_cleanup(bit):
            if self.model.within_limit(hypothesis.cost):
                self.model.successors.append(hypothesis)
            self.cost += costs.TRIED if node.board[cell] != EMPTY else costs.UNTOUCHED
        self._try_entry(cell)
        origins = node.movers & (self.handled | self.failing)
        if node.movers & bit:
            origins |= bit if self.busy & self.handled else 0
        elif self.model.within_limit(self.cost + costs.UNTOUCHED):
            origins |= node.position.sources(cell)
        underway = passed_up = False
        for origin in cells_in(origins):
            for action in node.actions_from(origin):
                if len(action.carries) > 1:
                    if action.origins & origins & (1 << origin) - 1:
                        continue  # met already, from its other origin
                    begun = self.waiting | (self.handled if hypothesis.mode == UNDERWAY else 0)
                    underway = underway or bool(action.cells & bit and action.origins & begun & ~bit)
                elif action.stops & bit and action.origins & self.handled:
                    underway = True
                returns = action.taken and action.origins == action.targets & self.handled
                if action.targets & bit and (action.origins & ~bit or returns):
                    passed_up = passed_up or bool(action.taken and action.origins & self.waiting)
                    self._try_move(action, self.cost)
                elif origin == cell and action.choice is not None and action.targets & self.busy:
                    self._try_move(action, self.cost - costs.STRAY)  # the new piece came before the pawn left
        if self.handled and not node.shown_result:
            underway = self._try_result_or_illegal_move(cell) or underway
        if self.handled and node.action and hypothesis.ply.parent:
            self._try_takeback(node.action, hypothesis.ply.parent)
        self._finish(cell, underway, passed_up)

    def _is_late_cleanup(self, bit: int) -> bool:
        """Whether this may be a victim of a recent move being taken off, or a piece being turned."""
        ply = self.hypothesis.ply
        if ply.node.action and ply.node.action.turned_cells & bit:
            return True
        for _ in range(MAX_CLEANUP_PLIES):
            action, parent = ply.node.action, ply.parent
            if not (action and parent) or action.targets & bit:
                break
            if action.uncarried_cells & ~action.turned_cells & bit:
                return self.step.previous_touch_ms <= parent.done_ms
            ply = parent
        return False

    def _try_entry(self, cell: int) -> None:
        """Try a piece coming in: for the side to move, after a pass, and the last one being nudged here."""
        hypothesis, step, node = self.hypothesis, self.step, self.node
        last, parent = node.action, hypothesis.ply.parent
        beside = last.targets & self.model.layout.neighbours[cell] if last and not last.origins else 0
        haste = ramp(costs.DISTRACTED, step.ms - hypothesis.ply.done_ms, *_NUDGE_MS) if beside else 0.0
        haste = costs.DISTRACTED if beside & step.rested else haste
        for action in (entries := node.entries(step.changed)):
            self._try_move(action, self.cost + haste)
        if (haste or beside & self.waiting) and parent and self.model.within_limit(self.cost + costs.NUDGED):
            for action in parent.node.entries(step.changed):
                ply = Ply(parent, parent.node.after(action), step.ms, step.ms, (costs.NUDGED,))
                self._add_successor(ply, action, self.cost + costs.NUDGED, 0, hypothesis.suspect)
        if node.board[cell] == EMPTY and (passing := node.passing(step.changed, fits=bool(entries))):
            charges = () if passing[1] else (costs.PASSED,)
            passed = hypothesis.with_doubts(hypothesis.doubts)
            passed.ply, passed.cost = (
                Ply(hypothesis.ply, passing[0], step.ms, hypothesis.ply.done_ms, charges),
                self.cost + sum(charges),
            )
            if self.model.within_limit(passed.cost):
                attempt = TouchAttempt(self.model, passed, step)
                moved = (
                    a
                    for at in cells_in(self.handled & passing[0].movers)
                    for a in passing[0].actions_from(at)
                )
                for action in (*passing[0].entries(step.changed), *moved):
                    if action.targets & step.changed:
                        attempt._try_move(action, passed.cost)

    def _finish(self, cell: int, underway: bool, passed_up: bool) -> None:
        """Add the successor in which this touch was no move."""
        hypothesis, step = self.hypothesis, self.step
        bit, cost, waiting, busy = step.changed, self.cost, self.waiting, self.busy
        note: Cost | None = None
        if busy & bit and not passed_up:
            pass  # the second touch of a capture, a promotion's swap, or a tried piece lifted again
        elif self.node.board[cell] == EMPTY:
            if not (step.brief and self.handled):
                brushed = costs.BRUSHED_AGAIN if step.pulsed & bit else costs.BRUSHED
                note = costs.UNDERWAY if underway else costs.STRAY if waiting else brushed
                busy = bit
        elif self.node.takeable & bit:
            pass  # it may be taken off ahead of the move that takes it
        elif passed_up:
            note = costs.ADJUSTED
            cost += costs.ADJUSTED * (waiting & ~bit).bit_count()
            waiting, busy = 0, bit
        else:
            if not waiting and not self.handled & bit and self.model.unexplained_cells(hypothesis, step):
                cost += costs.OVERLOOKED
            waiting |= bit
            if waiting.bit_count() > 3:  # a capturer, its victim, and the reply
                note = costs.ADJUSTED
                waiting ^= 1 << min(cells_in(waiting), key=step.changed_ms.__getitem__)
        cost += note or 0.0
        underway = underway or (hypothesis.mode == UNDERWAY and note is None)
        if not underway and self._half_made():
            cost += costs.STRAY
        if self.model.within_limit(cost):
            mode = UNDOING if hypothesis.mode == UNDOING else UNDERWAY if underway else PLAYING
            masks = waiting, self.handled | bit, busy, hypothesis.suspect & ~bit
            self.model.successors.append(
                Hypothesis(hypothesis.ply, cost, hypothesis.doubts, *masks, mode, note)
            )

    def _try_unseen_landing(self) -> None:
        model, node = self.model, self.node
        stray = self.busy if self.hypothesis.note in (costs.STRAY, costs.TRIED) else 0
        refund = self.hypothesis.note or 0.0 if stray else 0.0
        targets = -1 if model.within_limit(self.cost - refund + costs.UNTOUCHED) else self.failing
        for origin in cells_in(self.waiting & node.movers):
            for action in node.actions_from(origin):
                model.deferred_cells |= action.targets
                if action.targets & targets & ~self.handled:
                    slid = stray & action.path & model.layout.neighbours[action.carries[0][1]]
                    self._try_move(
                        action, self.cost + (-refund if slid else costs.OFF_TRAIL if stray else 0.0)
                    )

    def _try_move(self, action: Action, cost: float) -> None:
        hypothesis, step = self.hypothesis, self.step
        charges: tuple[Cost, ...] = ()
        untouched = (action.origins | action.targets) & ~self.handled & ~step.changed
        for cell in cells_in(untouched):
            if not step.noisy >> cell & 1:
                charges += (costs.BLAMED_AGAIN if self.failing >> cell & 1 else costs.UNTOUCHED,)
            else:
                fired = (
                    step.changed_ms[cell] > self.hypothesis.ply.done_ms
                    and step.ms - step.changed_ms[cell] < 2 * step.silence_ms
                )
                charges += (costs.BLAMED_AGAIN if fired else costs.UNTOUCHED,)
        if action.result and any(not self.handled >> cell & 1 for cell in action.taken):
            charges += (costs.UNTOUCHED,)  # what stood in a king's way is taken off first
        if step.brief and len(action.changes) <= 2 and not action.taken:
            charges += (costs.BRIEF,)
        origin = action.carries[0][0]
        lifted = step.ms if origin == OFF or untouched >> origin & 1 else step.changed_ms[origin]
        others = self.waiting & ~action.cells
        early = self._in_other_hand(others, lifted) if others and not untouched else 0
        charges += (costs.EARLY,) * early.bit_count()
        if (others and untouched & action.origins) or self._distracted(action.cells | early, lifted):
            charges += (costs.DISTRACTED,)
        charges += (costs.ADJUSTED,) * (self.handled & ~action.cells & self.node.takeable).bit_count()
        half = self._half_made() & ~action.stops
        if half & ~action.cells or (half and len(action.carries) == 1):
            charges += (costs.STRAY,)
        elif half and action.origins & self.handled & ~self.waiting:
            cost -= costs.STALLED
            if action.result:
                cost += ramp(costs.HESITATED, step.ms - step.changed_ms[half.bit_length() - 1], 5000, 20_000)
        elif action.origins & self.handled & ~self.waiting & ~step.noisy:
            charges += (costs.LINGERED,)
            if not action.taken and not self.waiting:  # slow hands, and no adjustment
                cost -= ramp(costs.ADJUSTED, step.gap, 10_000, 5000)
        if action.taken and action.targets & self.handled & ~self.waiting & ~self.busy:
            cost -= costs.ADJUSTED  # the victim was taken off well before
        cost += sum(charges) + costs.ADJUSTED * (others & ~early).bit_count()
        if self.model.within_limit(cost):
            played = Ply(hypothesis.ply, self.node.after(action), lifted, step.ms, charges)
            suspect = hypothesis.suspect & ~step.changed | untouched & ~step.noisy
            earlier = self.handled & ~action.cells
            if earlier.bit_count() > 1 and action.legal:
                self._try_early_reply(played, earlier, cost, suspect)
                cost += costs.LAPSED if self._left_misplaced(earlier & ~action.path, lifted) else 0.0
            self._add_successor(played, action, cost, early, suspect)

    def _in_other_hand(self, others: int, lifted: int) -> int:
        """Those of the other waiting pieces that may be beginning the next moves."""
        step = self.step
        since = max(lifted - _OVERLAP_MS, step.ms - step.silence_ms)
        recent = sum(1 << cell for cell in cells_in(others) if step.changed_ms[cell] >= since)
        left_misplaced = self.hypothesis.note is costs.STRAY and step.gap > _OVERLAP_MS
        return recent if recent & ~self.node.movers and not left_misplaced else 0

    def _add_successor(self, ply: Ply, action: Action, cost: float, waiting: int, suspect: int) -> None:
        busy = action.cells & ~action.origins | action.targets
        doubts = (
            doubts_before(self.hypothesis.doubts, ply.index)
            if ply.index <= self.hypothesis.ply.index
            else self.hypothesis.doubts
        )
        if sum(ply.costs) >= costs.UNSURE_COST:
            doubts |= {(ply.index, None)}
        self.model.successors.append(Hypothesis(ply, cost, doubts, waiting, waiting, busy, suspect))

    def _try_early_reply(self, ply: Ply, earlier: int, cost: float, suspect: int) -> None:
        """Try a reply that was played out of turn, and has been paid for as idle handling."""
        step, node = self.step, ply.node
        for origin in cells_in(earlier & node.movers):
            for action in node.actions_from(origin):
                lifted, landed = step.changed_ms[origin], step.changed_ms[action.carries[0][1]]
                if action.cells & ~earlier or action.taken or not 0 < landed - lifted < step.silence_ms:
                    continue
                if self.model.within_limit(cost + costs.SWAPPED):
                    reply = Ply(ply, node.after(action), step.ms, step.ms, (costs.SWAPPED,))
                    self._add_successor(reply, action, cost + costs.SWAPPED, 0, suspect)

    def _left_misplaced(self, cells: int, until: int) -> bool:
        """Whether these touches, made before that time, end with a piece taken to an empty cell."""
        board, changed_ms = self.node.board, self.step.changed_ms
        touches = sorted(
            (cell for cell in cells_in(cells) if changed_ms[cell] < until), key=changed_ms.__getitem__
        )
        return len(touches) > 1 and board[touches[-1]] == EMPTY != board[touches[-2]]

    def _half_made(self) -> int:
        """The cell where the first piece of a longer move has landed."""
        busy = self.busy & self.handled if self.hypothesis.mode == UNDERWAY else 0
        return sum(1 << cell for cell in cells_in(busy) if self.node.board[cell] == EMPTY) if busy else 0

    def _distracted(self, cells: int, lifted: int) -> bool:
        """Whether a piece outside these cells was touched after the lift."""
        others = self.handled & ~cells & ~self.step.noisy
        board, changed_ms = self.node.board, self.step.changed_ms
        return bool(others) and any(
            board[cell] != EMPTY and changed_ms[cell] > lifted for cell in cells_in(others)
        )

    def _try_takeback(self, last: Action, parent: Ply) -> None:
        """Try a takeback, and the last piece being moved on to another cell."""
        hypothesis, step, model = self.hypothesis, self.step, self.model
        origin, target, _ = last.carries[0]
        if origin == OFF:  # to lift a piece that came in is one touch, like any adjustment
            return
        cost = self.cost + costs.ADJUSTED * (self.waiting & ~last.cells).bit_count()
        if self._distracted(last.cells, step.changed_ms[target]):
            cost += costs.DISTRACTED
        touched = self.handled | step.changed | self.failing
        if last.origins & step.changed and not (last.origins | last.targets) & ~touched:
            penalty = costs.TAKEBACK_AGAIN if hypothesis.mode == UNDOING else costs.TAKEBACK
            if model.within_limit(cost + penalty):
                doubts = doubts_before(hypothesis.doubts, parent.index + 1)
                masks = 0, 0, last.cells, hypothesis.suspect
                # Its pad has fired twice, so the piece was let go.
                earlier = hypothesis.ply.taken_back(step.ms, hypothesis.doubts, was_let_go=True)
                model.successors.append(Hypothesis(earlier, cost + penalty, doubts, *masks, UNDOING, penalty))
        elif self.waiting >> target & 1 and len(last.changes) == 2 and not last.taken and not step.brief:
            for action in (
                parent.node.actions_from(origin) if model.within_limit(cost + costs.AMENDED) else ()
            ):
                if action.targets == step.changed and action.targets != last.targets and not action.taken:
                    stood = step.changed_ms[target] - hypothesis.ply.done_ms
                    earlier = parent.with_lines_of(hypothesis.ply)
                    if stood >= step.let_go_ms:
                        earlier = earlier.with_lines((hypothesis.ply,))
                    ply = Ply(
                        earlier, parent.node.after(action), hypothesis.ply.lifted, step.ms, (costs.AMENDED,)
                    )
                    self._add_successor(
                        ply, action, cost + costs.AMENDED, 0, hypothesis.suspect & ~step.changed
                    )

    def _try_result_or_illegal_move(self, cell: int) -> bool:
        """Try showing the result, and an illegal move. Returns whether a result is half shown."""
        model, node = self.model, self.node
        underway = False
        for action in node.position.result_gestures(self.handled, cell):
            origin = action.carries[0][0]
            if not action.origins & ~self.handled:
                self._try_move(
                    action,
                    self.cost + model.signal_cost(self.hypothesis.ply, action, self.step.changed_ms[origin]),
                )
            elif self.waiting >> origin & 1:
                underway = True
        for action, penalty in model.illegal_moves(node, self.waiting, cell, self.cost):
            self._try_move(action, self.cost + penalty)
        return underway
