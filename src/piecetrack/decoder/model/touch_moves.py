"""One line meets one step from touch pads: was a move made?"""

from piecetrack.core.layout import OFF, cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost, ramp
from piecetrack.decoder.hypothesis import PLAYING, UNDERWAY, UNDOING, Hypothesis, Ply
from piecetrack.decoder.model.evidence import MOST_OVERDUE, Evidence, before
from piecetrack.decoder.model.storage import storage_price
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY, Action

_OVERLAP_MS = 300
"""The reply may be picked up this long before the move that it answers."""
_NUDGE_MS = 1600, 800
"""A piece beside the one that last came in: a reply after the first time, a nudge within the second."""


class Contact:
    __slots__ = ("busy", "cost", "failing", "handled", "line", "model", "node", "step", "waiting")

    def __init__(self, model: Evidence, line: Hypothesis, step: Step) -> None:
        self.model = model
        self.line = line
        self.step = step
        self.node = line.ply.node
        self.cost = line.cost
        self.waiting = line.wrong
        """Pieces that were touched, and may yet move."""
        self.handled = line.overdue
        """Every cell touched since the last move."""
        self.busy = line.excused
        """Cells where a hand may still be at work."""
        self.failing = line.suspect | step.filled | step.flickering

    def pause(self) -> None:
        model, line, step = self.model, self.line, self.step
        cost, waiting, busy = self.cost, self.waiting, self.busy
        note = None
        if step.stored:
            note = storage_price(model.rules, model.layout, step.stored, self.node, self.handled)
            cost += note or 0.0
        elif step.tried:
            if step.tried & busy and line.note is costs.STRAY:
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
                self._land_unseen()
            waiting = busy = 0
        if model.affords(cost):
            mode = PLAYING if line.mode == UNDERWAY and not busy and not waiting else line.mode
            model.offers.append(
                Hypothesis(line.ply, cost, line.doubts, waiting, self.handled, busy, line.suspect, mode, note)
            )

    def touch(self, cell: int) -> None:
        line, step, node = self.line, self.step, self.node
        bit = step.changed
        if step.rested & self.busy and line.note in (costs.STRAY, costs.TRIED):
            self.cost -= line.note - costs.RESTED

        if step.flickering & bit:
            for origin in cells_in(self.waiting & node.movers):
                for action in node.actions_from(origin):
                    if action.targets & bit:
                        self._make(action, self.cost + costs.BLAMED_AGAIN)
            if self.model.affords(line.cost):
                self.model.offers.append(line)
            return
        if self._tidies_up(bit):
            if self.model.affords(line.cost):
                self.model.offers.append(line)
            self.cost += costs.TRIED if node.board[cell] != EMPTY else costs.UNTOUCHED
        self._bring_in(cell)
        origins = node.movers & (self.handled | self.failing)
        if node.movers & bit:
            origins |= bit if self.busy & self.handled else 0
        elif self.model.affords(self.cost + costs.UNTOUCHED):
            origins |= node.position.sources(cell)
        underway = passed_up = False
        for origin in cells_in(origins):
            for action in node.actions_from(origin):
                if len(action.carries) > 1:
                    if action.origins & origins & (1 << origin) - 1:
                        continue  # met already, from its other origin
                    begun = self.waiting | (self.handled if line.mode == UNDERWAY else 0)
                    underway = underway or bool(action.cells & bit and action.origins & begun & ~bit)
                elif action.stops & bit and action.origins & self.handled:
                    underway = True
                returns = action.taken and action.origins == action.targets & self.handled
                if action.targets & bit and (action.origins & ~bit or returns):
                    passed_up = passed_up or bool(action.taken and action.origins & self.waiting)
                    self._make(action, self.cost)
                elif origin == cell and action.choice is not None and action.targets & self.busy:
                    self._make(action, self.cost - costs.STRAY)  # the new piece came before the pawn left
        if self.handled and not node.shown:
            underway = self._bend_rules(cell) or underway
        if self.handled and node.action and line.ply.parent:
            self._undo(node.action, line.ply.parent)
        self._settle(cell, underway, passed_up)

    def _tidies_up(self, bit: int) -> bool:
        """Whether this may be a victim of a recent move being taken off at last, or a piece being turned."""
        ply = self.line.ply
        if ply.node.action and ply.node.action.restless & bit:
            return True
        for _ in range(MOST_OVERDUE):
            action, parent = ply.node.action, ply.parent
            if not (action and parent) or action.targets & bit:
                break
            if action.bystanders & ~action.restless & bit:
                return self.step.before <= parent.done
            ply = parent
        return False

    def _bring_in(self, cell: int) -> None:
        """Try a piece coming in: for the side to move, after a pass, and the last one being nudged here."""
        line, step, node = self.line, self.step, self.node
        last, parent = node.action, line.ply.parent
        beside = last.targets & self.model.layout.neighbours[cell] if last and not last.origins else 0
        haste = ramp(costs.DISTRACTED, step.ms - line.ply.done, *_NUDGE_MS) if beside else 0.0
        haste = costs.DISTRACTED if beside & step.rested else haste
        for action in (entries := node.entries(step.changed)):
            self._make(action, self.cost + haste)
        if (haste or beside & self.waiting) and parent and self.model.affords(self.cost + costs.NUDGED):
            for action in parent.node.entries(step.changed):
                ply = Ply(parent, parent.node.after(action), step.ms, step.ms, (costs.NUDGED,))
                self._offer(ply, action, self.cost + costs.NUDGED, 0, line.suspect)
        if node.board[cell] == EMPTY and (passing := node.passing(step.changed, fits=bool(entries))):
            paid = () if passing[1] else (costs.PASSED,)
            passed = line.doubting(line.doubts)
            passed.ply, passed.cost = (
                Ply(line.ply, passing[0], step.ms, line.ply.done, paid),
                self.cost + sum(paid),
            )
            if self.model.affords(passed.cost):
                contact = Contact(self.model, passed, step)
                moved = (
                    a
                    for at in cells_in(self.handled & passing[0].movers)
                    for a in passing[0].actions_from(at)
                )
                for action in (*passing[0].entries(step.changed), *moved):
                    if action.targets & step.changed:
                        contact._make(action, passed.cost)

    def _settle(self, cell: int, underway: bool, passed_up: bool) -> None:
        """Offer the line in which this touch was no move."""
        line, step = self.line, self.step
        bit, cost, waiting, busy = step.changed, self.cost, self.waiting, self.busy
        note: Cost | None = None
        if busy & bit and not passed_up:
            pass  # the second touch of a capture, a promotion's swap, or a tried piece lifted again
        elif self.node.board[cell] == EMPTY:
            if not (step.brief and self.handled):
                brushed = costs.BRUSHED_AGAIN if step.twitched & bit else costs.BRUSHED
                note = costs.UNDERWAY if underway else costs.STRAY if waiting else brushed
                busy = bit
        elif self.node.takeable & bit:
            pass  # it may be taken off ahead of the move that takes it
        elif passed_up:
            note = costs.ADJUSTED
            cost += costs.ADJUSTED * (waiting & ~bit).bit_count()
            waiting, busy = 0, bit
        else:
            if not waiting and not self.handled & bit and self.model.loose_ends(line, step):
                cost += costs.OVERLOOKED
            waiting |= bit
            if waiting.bit_count() > 3:  # a capturer, its victim, and the reply
                note = costs.ADJUSTED
                waiting ^= 1 << min(cells_in(waiting), key=step.when.__getitem__)
        cost += note or 0.0
        underway = underway or (line.mode == UNDERWAY and note is None)
        if not underway and self._half_made():
            cost += costs.STRAY
        if self.model.affords(cost):
            mode = UNDOING if line.mode == UNDOING else UNDERWAY if underway else PLAYING
            masks = waiting, self.handled | bit, busy, line.suspect & ~bit
            self.model.offers.append(Hypothesis(line.ply, cost, line.doubts, *masks, mode, note))

    def _land_unseen(self) -> None:
        model, node = self.model, self.node
        stray = self.busy if self.line.note in (costs.STRAY, costs.TRIED) else 0
        refund = self.line.note or 0.0 if stray else 0.0
        targets = -1 if model.affords(self.cost - refund + costs.UNTOUCHED) else self.failing
        for origin in cells_in(self.waiting & node.movers):
            for action in node.actions_from(origin):
                model.at_stake |= action.targets
                if action.targets & targets & ~self.handled:
                    slid = stray & action.path & model.layout.neighbours[action.carries[0][1]]
                    self._make(action, self.cost + (-refund if slid else costs.OFF_TRAIL if stray else 0.0))

    def _make(self, action: Action, cost: float) -> None:
        line, step = self.line, self.step
        paid: tuple[Cost, ...] = ()
        untouched = (action.origins | action.targets) & ~self.handled & ~step.changed
        for cell in cells_in(untouched):
            if not step.flickering >> cell & 1:
                paid += (costs.BLAMED_AGAIN if self.failing >> cell & 1 else costs.UNTOUCHED,)
            else:
                fired = step.when[cell] > self.line.ply.done and step.ms - step.when[cell] < 2 * step.patience
                paid += (costs.BLAMED_AGAIN if fired else costs.UNTOUCHED,)
        if action.result and any(not self.handled >> cell & 1 for cell in action.taken):
            paid += (costs.UNTOUCHED,)  # what stood in a king's way is taken off first
        if step.brief and len(action.changes) <= 2 and not action.taken:
            paid += (costs.BRIEF,)
        origin = action.carries[0][0]
        lifted = step.ms if origin == OFF or untouched >> origin & 1 else step.when[origin]
        others = self.waiting & ~action.cells
        early = self._in_other_hand(others, lifted) if others and not untouched else 0
        paid += (costs.EARLY,) * early.bit_count()
        if (others and untouched & action.origins) or self._distracted(action.cells | early, lifted):
            paid += (costs.DISTRACTED,)
        paid += (costs.ADJUSTED,) * (self.handled & ~action.cells & self.node.takeable).bit_count()
        half = self._half_made() & ~action.stops
        if half & ~action.cells or (half and len(action.carries) == 1):
            paid += (costs.STRAY,)
        elif half and action.origins & self.handled & ~self.waiting:
            cost -= costs.STALLED
            if action.result:
                cost += ramp(costs.HESITATED, step.ms - step.when[half.bit_length() - 1], 5000, 20_000)
        elif action.origins & self.handled & ~self.waiting & ~step.flickering:
            paid += (costs.LINGERED,)
            if not action.taken and not self.waiting:  # slow hands, and no adjustment
                cost -= ramp(costs.ADJUSTED, step.gap, 10_000, 5000)
        if action.taken and action.targets & self.handled & ~self.waiting & ~self.busy:
            cost -= costs.ADJUSTED  # the victim was taken off well before
        cost += sum(paid) + costs.ADJUSTED * (others & ~early).bit_count()
        if self.model.affords(cost):
            played = Ply(line.ply, self.node.after(action), lifted, step.ms, paid)
            suspect = line.suspect & ~step.changed | untouched & ~step.flickering
            earlier = self.handled & ~action.cells
            if earlier.bit_count() > 1 and action.legal:
                self._reply_from(played, earlier, cost, suspect)
                cost += costs.LAPSED if self._left_astray(earlier & ~action.path, lifted) else 0.0
            self._offer(played, action, cost, early, suspect)

    def _in_other_hand(self, others: int, lifted: int) -> int:
        """Those of the other waiting pieces that may be beginning the next moves."""
        step = self.step
        since = max(lifted - _OVERLAP_MS, step.ms - step.patience)
        recent = sum(1 << cell for cell in cells_in(others) if step.when[cell] >= since)
        left_astray = self.line.note is costs.STRAY and step.gap > _OVERLAP_MS
        return recent if recent & ~self.node.movers and not left_astray else 0

    def _offer(self, ply: Ply, action: Action, cost: float, waiting: int, suspect: int) -> None:
        busy = action.cells & ~action.origins | action.targets
        doubts = before(self.line.doubts, ply.index) if ply.index <= self.line.ply.index else self.line.doubts
        if sum(ply.costs) >= costs.SHAKY:
            doubts |= {(ply.index, None)}
        self.model.offers.append(Hypothesis(ply, cost, doubts, waiting, waiting, busy, suspect))

    def _reply_from(self, ply: Ply, earlier: int, cost: float, suspect: int) -> None:
        """Offer a reply that was played out of turn, and has been paid for as idle handling."""
        step, node = self.step, ply.node
        for origin in cells_in(earlier & node.movers):
            for action in node.actions_from(origin):
                lifted, landed = step.when[origin], step.when[action.carries[0][1]]
                if action.cells & ~earlier or action.taken or not 0 < landed - lifted < step.patience:
                    continue
                if self.model.affords(cost + costs.SWAPPED):
                    reply = Ply(ply, node.after(action), step.ms, step.ms, (costs.SWAPPED,))
                    self._offer(reply, action, cost + costs.SWAPPED, 0, suspect)

    def _left_astray(self, cells: int, until: int) -> bool:
        """Whether these touches, made before that time, end with a piece taken to an empty cell."""
        board, when = self.node.board, self.step.when
        touches = sorted((cell for cell in cells_in(cells) if when[cell] < until), key=when.__getitem__)
        return len(touches) > 1 and board[touches[-1]] == EMPTY != board[touches[-2]]

    def _half_made(self) -> int:
        """The cell where the first piece of a longer move has landed."""
        busy = self.busy & self.handled if self.line.mode == UNDERWAY else 0
        return sum(1 << cell for cell in cells_in(busy) if self.node.board[cell] == EMPTY) if busy else 0

    def _distracted(self, cells: int, lifted: int) -> bool:
        others = self.handled & ~cells & ~self.step.flickering
        board, when = self.node.board, self.step.when
        return bool(others) and any(board[cell] != EMPTY and when[cell] > lifted for cell in cells_in(others))

    def _undo(self, last: Action, parent: Ply) -> None:
        """Try a takeback, and the last piece being moved on to another cell."""
        line, step, model = self.line, self.step, self.model
        origin, target, _ = last.carries[0]
        if origin == OFF:  # to lift a piece that came in is one touch, like any adjustment
            return
        cost = self.cost + costs.ADJUSTED * (self.waiting & ~last.cells).bit_count()
        if self._distracted(last.cells, step.when[target]):
            cost += costs.DISTRACTED
        touched = self.handled | step.changed | self.failing
        if last.origins & step.changed and not (last.origins | last.targets) & ~touched:
            price = costs.TAKEBACK_AGAIN if line.mode == UNDOING else costs.TAKEBACK
            if model.affords(cost + price):
                doubts = before(line.doubts, parent.index + 1)
                masks = 0, 0, last.cells, line.suspect
                model.offers.append(
                    Hypothesis(line.ply.taken_back(), cost + price, doubts, *masks, UNDOING, price)
                )
        elif self.waiting >> target & 1 and len(last.changes) == 2 and not last.taken and not step.brief:
            for action in parent.node.actions_from(origin) if model.affords(cost + costs.AMENDED) else ():
                if action.targets == step.changed and action.targets != last.targets and not action.taken:
                    ply = Ply(parent, parent.node.after(action), line.ply.lifted, step.ms, (costs.AMENDED,))
                    self._offer(ply, action, cost + costs.AMENDED, 0, line.suspect & ~step.changed)

    def _bend_rules(self, cell: int) -> bool:
        """Try showing the result, and an illegal move that stands. Says whether a result is half shown."""
        model, node = self.model, self.node
        underway = False
        for action in node.position.signals(self.handled, cell):
            origin = action.carries[0][0]
            if not action.origins & ~self.handled:
                self._make(
                    action, self.cost + model.signal_price(self.line.ply, action, self.step.when[origin])
                )
            elif self.waiting >> origin & 1:
                underway = True
        for action, price in model.illegal_moves(node, self.waiting, cell, self.cost):
            self._make(action, self.cost + price)
        return underway
