"""On occupancy sensors: the moves and takebacks that could explain a step.

Each cell that changed is either claimed by a move or paid for as idle handling. Each cell that a move needs
and that did not change is paid for as a failed sensor. Moves may follow one another within a step, because a
pushed-off capture shows no landing and a dropped link shows several at once.
"""

from piecetrack.core.layout import OFF, cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost, ramp
from piecetrack.decoder.hypothesis import UNDERWAY, UNDOING, Ply
from piecetrack.decoder.model.occupancy_handling import Handling, PartialHypothesis
from piecetrack.games.protocol import EMPTY, Action

_MAX_CHAIN = 4
_MAX_LOOSE = 5
"""With more cells than this unaccounted for, nobody is playing."""
_MAX_SCAN = 6
"""A scan that brings more disagreeing cells than this follows missed readings, or a sweep of the board.

Chaining moves through it would take work that grows with a high power of its size, and would invent moves.
So one move must explain it, or else `find_missed_plies`.
"""
_CARRY_MS = 400
"""How long after its lift a piece is taken to have landed, when the landing can't be seen."""


class OccupancyAttempt(Handling):
    """Extends one hypothesis over one step. `run` adds the successors to the model."""

    __slots__ = ()

    def run(self) -> None:
        step, partial, unexcused = self.step, self.start, self.unexcused
        landed = partial.unclaimed
        due = landed or (self.new_cells and (step.check_unseen or unexcused & step.filled & ~step.changed))
        loose = unexcused & ~step.changed
        if loose.bit_count() > _MAX_LOOSE:
            loose &= ~partial.ply.node.takeable
        if (unexcused & step.changed).bit_count() > _MAX_SCAN:
            self._play_whole_scan(partial)
        elif due and loose.bit_count() <= _MAX_LOOSE:
            self._play(partial)
            if landed and unexcused & ~step.filled:
                self._try_shift(partial)
            if landed and partial.ply.node.position.passing:
                self._try_pass(partial)
            if landed or step.changed & ~step.crossed:
                self._try_takeback(partial)
            if landed:
                self._try_result_or_illegal_move(partial)
        elif (
            (last := partial.ply.node.action) and not last.origins and last.targets & unexcused & step.changed
        ):
            self._try_takeback(partial)  # a piece that came in is taken back by a lift alone
        self._finish(partial)

    def _play_whole_scan(self, partial: PartialHypothesis) -> None:
        """Try each move, and the takeback, that accounts for every cell that disagrees."""
        node, cells = partial.ply.node, self.unexcused
        moves = (action for origin in cells_in(node.movers & cells) for action in node.actions_from(origin))
        for action in (*moves, *node.entries(cells & self.step.filled)):
            if not cells & ~action.cells:
                self._try_move(partial, action, 0.0)
        if node.action and not cells & ~node.action.cells:
            self._try_takeback(partial)

    def _try_shift(self, partial: PartialHypothesis) -> None:
        """In games like Go, a piece that is knocked or moved to the next cell would pass for a new one."""
        step, node = self.step, partial.ply.node
        older = self.unexcused & ~step.filled & ~node.movers & ~(node.action.targets if node.action else 0)
        for action in node.entries(partial.unclaimed & partial.wrong if older else 0):
            target = action.carries[0][1]
            for origin in cells_in(older & self.model.layout.neighbours[target] & ~action.cells):
                if step.ms - step.changed_ms[origin] <= step.silence_ms:
                    cells = 1 << origin | 1 << target
                    cost, excused = partial.cost + costs.SHIFTED, partial.excused | cells
                    self._finish(
                        partial._replace(cost=cost, excused=excused, unclaimed=partial.unclaimed & ~cells)
                    )

    def _try_pass(self, partial: PartialHypothesis) -> None:
        node, state_of_kind, state = partial.ply.node, self.model.state_of_kind, self.step.state
        landed = partial.unclaimed & partial.wrong
        fits = any(
            state_of_kind[kind] == state[cell]
            for action in node.entries(landed)
            for _, cell, kind in action.carries
        )
        if not (landed and (passing := node.passing(landed, fits=fits))):
            return
        after, forced = passing
        charges = () if forced else (costs.PASSED,)
        if self.model.within_limit(partial.cost + sum(charges)):
            ply = Ply(partial.ply, after, partial.ply.lifted, partial.ply.done_ms, charges)
            self._play(partial._replace(ply=ply, cost=partial.cost + sum(charges)))

    def _play(self, partial: PartialHypothesis) -> None:
        """Try each move that the evidence and the limit allow."""
        model, step = self.model, self.step
        node = partial.ply.node
        model.effort += 1
        handled = partial.wrong | partial.unclaimed
        origins = node.movers & (handled | partial.suspect)
        targets = step.filled | partial.suspect
        unlifted = landings = reached = 0
        # One sensor may fail in a step. To allow more would multiply the work for nothing.
        if partial.cost - self.start.cost < costs.MISTAKEN and model.within_limit(
            partial.cost + costs.MISTAKEN
        ):
            landings = -1
            if handled & ~partial.excused and model.within_limit(partial.cost + costs.UNLIFTED):
                unlifted = node.movers & ~origins
        unexcused = partial.wrong & ~partial.excused
        for action in node.entries(handled & step.filled & ~partial.excused):
            self._try_move(partial, action, 0.0)
        for origin in cells_in(origins | unlifted):
            allowed = targets if unlifted >> origin & 1 else targets | landings
            for action in node.actions_from(origin):
                reached |= action.targets
                if len(action.carries) > 1:
                    if action.origins & origins & (1 << origin) - 1:
                        continue  # met already, from its other origin
                    if not partial.depth and unexcused & action.origins and not unexcused & ~action.cells:
                        self.underway = costs.UNDERWAY
                elif action.stops & partial.unclaimed and unexcused & action.origins and not partial.depth:
                    self.underway = costs.TOUCHED_DOWN
                if action.targets & allowed:
                    self._try_move(partial, action, 0.0)
        if step.check_unseen:
            model.deferred_cells |= reached

    def _try_move(self, partial: PartialHypothesis, action: Action, surcharge: float) -> None:
        model, step = self.model, self.step
        ply, cost, wrong, unclaimed, excused, suspect, depth = partial
        cells = action.cells
        shown = cells & (unclaimed | wrong & ~excused)
        if shown and not depth and not cells & self.new_cells:
            return  # it was tried at an earlier step

        charges, misread, blamed, unseen, done_ms = self._compare(partial, action, shown)
        origin, target, _ = action.carries[0]
        if step.brief and not done_ms and origin == step.last_origin:
            return  # it is still sliding, so where it ends is yet to be seen
        cost += surcharge + sum(charges)
        if self.hypothesis.mode == UNDERWAY or action.result:
            cost += self._two_piece_cost(action, shown, done_ms)
        lifted = ply.lifted
        if not shown and cells & excused & ~suspect:
            cost += costs.UNLIFTED  # a misread piece does not move without a trace
        if (
            done_ms
            and not depth
            and (held := cells & self.hypothesis.overdue)
            and not self.hypothesis.overdue & ~cells
        ):
            lifts = held & ~(self.hypothesis.wrong & step.filled & ~step.changed)
            if lifts == held:  # slow hands, and no more
                cost -= ramp(costs.HELD, step.gap, 10_000, 5000) * held.bit_count()
        if costs.UNLIFTED in charges and self.unexcused & ply.node.movers & ~step.filled & ~cells:
            cost += costs.DISTRACTED  # what landed is more likely the piece that was seen to leave
        if origin == OFF:
            lifted, last = done_ms or lifted, ply.node.action
            if last and last.targets & wrong & ~excused & ~step.filled & ~cells:
                cost += costs.DISTRACTED  # more likely, the piece before it has been moved
            elif self.unexcused & ~step.filled & ~cells & model.layout.neighbours[target]:
                cost += costs.DISTRACTED
            if wrong & ~excused & step.filled & ~cells & ~unclaimed:
                cost += costs.OVERLOOKED
            if 0 < done_ms < ply.done_ms - 100:
                charges += (costs.SWAPPED,)
                cost += costs.SWAPPED
        elif shown >> origin & 1:
            lifted = step.changed_ms[origin]
            if lifted < ply.lifted - 100:
                # A whole move made out of turn has been paid for already, as a stray piece.
                charges += (costs.SWAPPED if 0 < done_ms < ply.lifted else costs.OUT_OF_ORDER,)
                cost += ramp(charges[-1], ply.lifted - lifted, 100, 700)
            if (
                done_ms - lifted > step.silence_ms
                and self.unexcused & ~cells & ~step.filled & ~self.hypothesis.overdue
            ):
                cost += costs.DISTRACTED
            if not done_ms:
                cost += costs.EARLY if lifted < ply.done_ms else 0.0
                trail = step.trails.get(origin, 0)
                off_trail = trail & ~action.path & ~cells
                if off_trail or (trail and not trail & model.layout.neighbours[target]):
                    charges += (costs.OFF_TRAIL if off_trail else costs.SHORT_TRAIL,)
                    cost += charges[-1]
        if not done_ms:
            done_ms = min(step.ms, max(lifted + _CARRY_MS, ply.done_ms)) if shown else ply.done_ms
        wrong = wrong & ~cells | misread
        excused = excused & ~cells | misread
        # A cell that this very step has both blamed and mended was only passed through.
        suspect = suspect & ~(cells & ~misread & ~self.hypothesis.suspect) | blamed
        move = action, lifted, done_ms, charges
        self._extend_with(
            PartialHypothesis(ply, cost, wrong, unclaimed & ~cells, excused, suspect, depth + 1), move, shown
        )

        if unseen == 1 << target and costs.UNSEEN in charges:
            for neighbour in cells_in(model.layout.neighbours[target] & unclaimed & wrong):
                bit = 1 << neighbour
                penalty = costs.MISPLACED if model.layout.beside[target] & bit else costs.MISPLACED_DIAGONALLY
                spared = (costs.UNSEEN, costs.UNLIFTED) if neighbour == origin else (costs.UNSEEN,)
                others = [each for each in charges if each not in spared]
                total = cost + penalty + sum(others) - sum(charges)
                masks = wrong, unclaimed & ~cells & ~bit, excused | bit, suspect & ~unseen & ~bit
                move = action, lifted, step.changed_ms[neighbour], (penalty, *others)
                self._extend_with(PartialHypothesis(ply, total, *masks, depth + 1), move, bit)

    def _compare(
        self, partial: PartialHypothesis, action: Action, shown: int
    ) -> tuple[tuple[Cost, ...], int, int, int, int]:
        """Compare the cells of a move with the board.

        Returns the costs; the cells misread, of those the ones blamed, and of those the ones that read
        nothing; and when the piece was seen to land, or 0.
        """
        step = self.step
        ply, _, wrong, _, excused, suspect, _ = partial
        state_of_kind, state, changed_ms, board = (
            self.model.state_of_kind,
            step.state,
            step.changed_ms,
            ply.node.board,
        )
        charges: tuple[Cost, ...] = ()
        misread = blamed = unseen = done_ms = 0
        origin = action.carries[0][0]
        for cell, kind in action.changes:
            bit = 1 << cell
            reading = state[cell]
            if action.turned_cells & ~action.targets & bit:
                if state_of_kind[kind] != reading:
                    misread |= bit
                    charges += (costs.TURNED_LATE,) * (costs.TURNED_LATE not in charges)
                continue
            if state_of_kind[kind] == reading:
                if excused & bit:
                    charges += (costs.ALREADY_MISREAD,)
                elif shown & bit:
                    if kind != EMPTY and changed_ms[cell] > done_ms:
                        done_ms = changed_ms[cell]
                    if step.brief & bit and board[cell] == EMPTY:
                        reply = wrong & ~excused & ~action.cells & ~step.filled & ~ply.node.movers
                        charges += (costs.HURRIED if reply else costs.BRIEF,)
                elif cell in action.taken and not action.result:
                    charges += (costs.PUSHED_OFF,)
                elif changed_ms[cell] < ply.done_ms:
                    # Two pieces changed places, and this one was never lifted.
                    charges += (costs.UNLIFTED,)
                continue
            misread |= bit
            if reading == EMPTY:
                charges += (costs.BLAMED_AGAIN if suspect & bit else costs.UNSEEN,)
                blamed |= bit
                unseen |= bit
            elif kind == EMPTY and not action.origins & bit:
                # Once a move, and not where a piece comes in: its victims can hardly go first.
                charges += (costs.VICTIM_LATE,) * (origin != OFF and costs.VICTIM_LATE not in charges)
            elif kind == EMPTY or not shown & bit:
                failure = costs.UNLIFTED if kind == EMPTY else costs.UNSEEN
                charges += (costs.BLAMED_AGAIN if suspect & bit else failure,)
                blamed |= bit
            else:
                unchanged = origin != OFF and reading == step.last_piece[origin]
                charges += (costs.NOT_SWAPPED if unchanged else costs.MISTAKEN,)
                done_ms = changed_ms[cell]
        return charges, misread, blamed, unseen, done_ms

    def _two_piece_cost(self, action: Action, shown: int, done_ms: int) -> float:
        """What is charged, or refunded, where a move of two pieces has been begun."""
        hypothesis, step = self.hypothesis, self.step
        if len(action.carries) == 1:  # so what looked like the first half was idle handling
            return costs.ADJUSTED + costs.TWO_HANDS if hypothesis.note is costs.UNDERWAY else 0.0
        cost = 0.0
        if hypothesis.mode == UNDERWAY and action.targets & hypothesis.overdue & step.filled & ~step.changed:
            cost -= costs.STALLED
        if action.result:
            first = min((step.changed_ms[cell] for cell in cells_in(action.targets & shown)), default=done_ms)
            cost += ramp(costs.HESITATED, done_ms - first, 5000, 20_000)
        return cost

    def _extend_with(
        self, partial: PartialHypothesis, move: tuple[Action, int, int, tuple[Cost, ...]], shown: int
    ) -> None:
        """Add the successor with this move, and try a reply. An unseen move needs a reply that was seen."""
        model = self.model
        ply, cost, wrong, unclaimed, excused, suspect, depth = partial
        if not model.within_limit(cost):
            return
        action, lifted, done_ms, charges = move
        more = unclaimed or wrong & ~excused
        if not more and not shown:
            return
        reply = more and depth < _MAX_CHAIN and action.legal and not action.result
        if reply and not (wrong & ~self.step.filled | suspect | wrong & ~unclaimed & ~excused):
            # Nothing else was lifted, so a reply would need a failed sensor.
            reply = model.within_limit(cost + costs.UNLIFTED)
            if not reply and not model.within_limit(cost + self._idle_cost(partial)[0]):
                return
        played = Ply(ply, ply.node.after(action), lifted, done_ms, charges)
        partial = PartialHypothesis(played, cost, wrong, unclaimed, excused, suspect, depth)
        if shown:
            self._finish(partial)
        if reply:
            self._play(partial)

    def _try_takeback(self, partial: PartialHypothesis) -> None:
        model, step, hypothesis = self.model, self.step, self.hypothesis
        ply, cost, wrong, unclaimed, excused, suspect, _ = partial
        action = ply.node.action
        if not (action and ply.parent and action.cells & (step.changed & wrong | unclaimed)):
            return
        board = ply.parent.node.board
        left = sum(
            (model.state_of_kind[board[cell]] != step.state[cell]) << cell for cell, _ in action.changes
        )
        entered = action.carries[0][0] == OFF
        owed = action.cells & ~action.targets if entered else 0  # or its victims' return would pass for play
        if left & ~suspect & ~excused & ~owed:
            if unclaimed & wrong & ~left and not (entered or self.unexcused & ~action.cells):
                self.underway = self.underway or costs.TAKEBACK_UNDERWAY
            return
        penalty = costs.TAKEBACK_AGAIN if hypothesis.mode == UNDOING else costs.TAKEBACK
        penalty = costs.NUDGED if entered and step.tried & action.targets else penalty
        if any(step.changed_ms[target] <= ply.done_ms for target in cells_in(action.targets & ~suspect)):
            cost += costs.UNLIFTED  # a victim can't be slipped under its capturer
        cost += penalty + (costs.BRIEF if step.brief & action.cells else 0.0)
        keep = ~action.cells
        if self.unexcused & keep & step.filled & ~step.brief & ~(unclaimed if entered else 0):
            return  # another piece has been moved since, so this is not the reverse order
        stood = step.changed_ms[action.carries[0][1]] - ply.done_ms
        earlier = ply.taken_back(step.ms, hypothesis.doubts, was_let_go=not 0 < stood < step.let_go_ms)
        undone = PartialHypothesis(
            earlier, cost, wrong & keep | left, unclaimed & keep, excused & keep | left, suspect, 1
        )
        self._finish(undone, penalty)
        if entered and undone.unclaimed:  # it slid to the next cell
            self._play(undone)

    def _try_result_or_illegal_move(self, partial: PartialHypothesis) -> None:
        """Try showing the result, and an illegal move that the players let stand."""
        step, ply = self.step, partial.ply
        node = ply.node
        lifted = self.unexcused & ~step.filled
        handled = self.unexcused | partial.unclaimed | partial.excused
        if node.shown_result:
            return
        for target in cells_in(partial.unclaimed):
            for action in node.position.result_gestures(handled, target):
                origin = action.carries[0][0]
                if not action.origins & ~handled:
                    self._try_move(
                        partial, action, self.model.signal_cost(ply, action, step.changed_ms[origin])
                    )
                elif lifted >> origin & 1 and not self.unexcused & ~action.cells:
                    self.underway = costs.UNDERWAY
            if lifted.bit_count() <= 2:
                for action, penalty in self.model.illegal_moves(node, lifted, target, partial.cost):
                    self._try_move(partial, action, penalty)
