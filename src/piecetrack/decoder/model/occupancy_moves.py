"""One line meets one step from a level sensor: which moves, if any, were made?

Each cell that changed is either claimed by a move or paid for as idle handling. Each cell that a move needs
and that did not change is paid for as a failed sensor. Moves may follow one another within a step, because a
pushed-off capture shows no landing and a dropped link shows several at once.
"""

from piecetrack.core.layout import OFF, cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost, ramp
from piecetrack.decoder.hypothesis import UNDERWAY, UNDOING, Ply
from piecetrack.decoder.model.occupancy_handling import Account, Handling
from piecetrack.games.protocol import EMPTY, Action

_MAX_CHAIN = 4
_MAX_LOOSE = 5
"""With more cells than this unaccounted for, nobody is playing."""
_CARRY_MS = 400
"""How long after its lift a piece is taken to have landed, when the landing can't be seen."""


class Attempt(Handling):
    __slots__ = ()

    def run(self) -> None:
        step, account, fresh = self.step, self.start, self.fresh
        landed = account.unclaimed
        due = landed or (self.news and (step.lull or fresh & step.filled & ~step.changed))
        loose = fresh & ~step.changed
        if loose.bit_count() > _MAX_LOOSE:
            loose &= ~account.ply.node.takeable
        if due and loose.bit_count() <= _MAX_LOOSE:
            self._play(account)
            if landed and fresh & ~step.filled:
                self._shift(account)
            if landed and account.ply.node.position.passing:
                self._pass(account)
            if landed or step.changed & ~step.crossed:
                self._take_back(account)
            if landed:
                self._bend_rules(account)
        elif (last := account.ply.node.action) and not last.origins and last.targets & fresh & step.changed:
            self._take_back(account)  # a piece that came in is taken back by a lift alone
        self._settle(account)

    def _shift(self, account: Account) -> None:
        """Where pieces come in, one that is knocked or moved to the next cell would pass for a new one."""
        step, node = self.step, account.ply.node
        older = self.fresh & ~step.filled & ~node.movers & ~(node.action.targets if node.action else 0)
        for action in node.entries(account.unclaimed & account.wrong if older else 0):
            target = action.carries[0][1]
            for origin in cells_in(older & self.model.layout.neighbours[target] & ~action.cells):
                if step.ms - step.when[origin] <= step.patience:
                    cells = 1 << origin | 1 << target
                    cost, excused = account.cost + costs.SHIFTED, account.excused | cells
                    self._settle(
                        account._replace(cost=cost, excused=excused, unclaimed=account.unclaimed & ~cells)
                    )

    def _pass(self, account: Account) -> None:
        node, look, state = account.ply.node, self.model.look, self.step.state
        landed = account.unclaimed & account.wrong
        fits = any(
            look[kind] == state[cell] for action in node.entries(landed) for _, cell, kind in action.carries
        )
        if not (landed and (passing := node.passing(landed, fits=fits))):
            return
        after, forced = passing
        paid = () if forced else (costs.PASSED,)
        if self.model.affords(account.cost + sum(paid)):
            ply = Ply(account.ply, after, account.ply.lifted, account.ply.done, paid)
            self._play(account._replace(ply=ply, cost=account.cost + sum(paid)))

    def _play(self, account: Account) -> None:
        """Try each move that the evidence and the limit allow."""
        model, step = self.model, self.step
        node = account.ply.node
        model.effort += 1
        handled = account.wrong | account.unclaimed
        origins = node.movers & (handled | account.suspect)
        targets = step.filled | account.suspect
        unlifted = landings = reached = 0
        # One sensor may fail in a step. To allow more would multiply the work for nothing.
        if account.cost - self.start.cost < costs.MISTAKEN and model.affords(account.cost + costs.MISTAKEN):
            landings = -1
            if handled & ~account.excused and model.affords(account.cost + costs.UNLIFTED):
                unlifted = node.movers & ~origins
        fresh = account.wrong & ~account.excused
        for action in node.entries(handled & step.filled & ~account.excused):
            self._make(account, action, 0.0)
        for origin in cells_in(origins | unlifted):
            allowed = targets if unlifted >> origin & 1 else targets | landings
            for action in node.actions_from(origin):
                reached |= action.targets
                if len(action.carries) > 1:
                    if action.origins & origins & (1 << origin) - 1:
                        continue  # met already, from its other origin
                    if not account.depth and fresh & action.origins and not fresh & ~action.cells:
                        self.underway = costs.UNDERWAY
                elif action.stops & account.unclaimed and fresh & action.origins and not account.depth:
                    self.underway = costs.TOUCHED_DOWN
                if action.targets & allowed:
                    self._make(account, action, 0.0)
        if step.lull:
            model.at_stake |= reached

    def _make(self, account: Account, action: Action, surcharge: float) -> None:
        model, step = self.model, self.step
        ply, cost, wrong, unclaimed, excused, suspect, depth = account
        cells = action.cells
        shown = cells & (unclaimed | wrong & ~excused)
        if shown and not depth and not cells & self.news:
            return  # offered when it was news

        paid, misread, blamed, unseen, done = self._read(account, action, shown)
        origin, target, _ = action.carries[0]
        if step.brief and not done and origin == step.lifted:
            return  # it is still sliding, so where it ends is yet to be seen
        cost += surcharge + sum(paid)
        if self.line.mode == UNDERWAY or action.result:
            cost += self._halves_price(action, shown, done)
        lifted = ply.lifted
        if not shown and cells & excused & ~suspect:
            cost += costs.UNLIFTED  # a misread piece does not move without a trace
        if done and not depth and (held := cells & self.line.overdue) and not self.line.overdue & ~cells:
            lifts = held & ~(self.line.wrong & step.filled & ~step.changed)
            if lifts == held:  # slow hands, and no more
                cost -= ramp(costs.HELD, step.gap, 10_000, 5000) * held.bit_count()
        if costs.UNLIFTED in paid and self.fresh & ply.node.movers & ~step.filled & ~cells:
            cost += costs.DISTRACTED  # what landed is more likely the piece that was seen to leave
        if origin == OFF:
            lifted, last = done or lifted, ply.node.action
            if last and last.targets & wrong & ~excused & ~step.filled & ~cells:
                cost += costs.DISTRACTED  # more likely, the piece before it has been moved
            elif self.fresh & ~step.filled & ~cells & model.layout.neighbours[target]:
                cost += costs.DISTRACTED
            if wrong & ~excused & step.filled & ~cells & ~unclaimed:
                cost += costs.OVERLOOKED
            if 0 < done < ply.done - 100:
                paid += (costs.SWAPPED,)
                cost += costs.SWAPPED
        elif shown >> origin & 1:
            lifted = step.when[origin]
            if lifted < ply.lifted - 100:
                # A whole move made out of turn has been paid for already, as a piece astray.
                paid += (costs.SWAPPED if 0 < done < ply.lifted else costs.OUT_OF_ORDER,)
                cost += ramp(paid[-1], ply.lifted - lifted, 100, 700)
            if done - lifted > step.patience and self.fresh & ~cells & ~step.filled & ~self.line.overdue:
                cost += costs.DISTRACTED
            if not done:
                cost += costs.EARLY if lifted < ply.done else 0.0
                trail = step.trails.get(origin, 0)
                astray = trail & ~action.path & ~cells
                if astray or (trail and not trail & model.layout.neighbours[target]):
                    paid += (costs.OFF_TRAIL if astray else costs.SHORT_TRAIL,)
                    cost += paid[-1]
        if not done:
            done = min(step.ms, max(lifted + _CARRY_MS, ply.done)) if shown else ply.done
        wrong = wrong & ~cells | misread
        excused = excused & ~cells | misread
        # A cell that this very step has both blamed and mended was only passed through.
        suspect = suspect & ~(cells & ~misread & ~self.line.suspect) | blamed
        move = action, lifted, done, paid
        self._go_on(Account(ply, cost, wrong, unclaimed & ~cells, excused, suspect, depth + 1), move, shown)

        if unseen == 1 << target and costs.UNSEEN in paid:
            for ghost in cells_in(model.layout.neighbours[target] & unclaimed & wrong):
                bit = 1 << ghost
                price = costs.MISPLACED if model.layout.beside[target] & bit else costs.MISPLACED_DIAGONALLY
                spared = (costs.UNSEEN, costs.UNLIFTED) if ghost == origin else (costs.UNSEEN,)
                others = [each for each in paid if each not in spared]
                total = cost + price + sum(others) - sum(paid)
                masks = wrong, unclaimed & ~cells & ~bit, excused | bit, suspect & ~unseen & ~bit
                move = action, lifted, step.when[ghost], (price, *others)
                self._go_on(Account(ply, total, *masks, depth + 1), move, bit)

    def _read(
        self, account: Account, action: Action, shown: int
    ) -> tuple[tuple[Cost, ...], int, int, int, int]:
        """Compare the cells of a move with the board.

        Returns the prices; the cells misread, of those the ones blamed, and of those the ones that read
        nothing; and when the piece was seen to land, or 0.
        """
        step = self.step
        ply, _, wrong, _, excused, suspect, _ = account
        look, state, when, board = self.model.look, step.state, step.when, ply.node.board
        paid: tuple[Cost, ...] = ()
        misread = blamed = unseen = done = 0
        origin = action.carries[0][0]
        for cell, kind in action.changes:
            bit = 1 << cell
            reading = state[cell]
            if action.restless & ~action.targets & bit:
                if look[kind] != reading:
                    misread |= bit
                    paid += (costs.TURNED_LATE,) * (costs.TURNED_LATE not in paid)
                continue
            if look[kind] == reading:
                if excused & bit:
                    paid += (costs.NO_NEWS,)
                elif shown & bit:
                    if kind != EMPTY and when[cell] > done:
                        done = when[cell]
                    if step.brief & bit and board[cell] == EMPTY:
                        reply = wrong & ~excused & ~action.cells & ~step.filled & ~ply.node.movers
                        paid += (costs.HURRIED if reply else costs.BRIEF,)
                elif cell in action.taken and not action.result:
                    paid += (costs.PUSHED_OFF,)
                elif when[cell] < ply.done:  # two pieces changed places, and this one was never lifted
                    paid += (costs.UNLIFTED,)
                continue
            misread |= bit
            if reading == EMPTY:
                paid += (costs.BLAMED_AGAIN if suspect & bit else costs.UNSEEN,)
                blamed |= bit
                unseen |= bit
            elif kind == EMPTY and not action.origins & bit:
                # Once a move, and not where a piece comes in: its victims can hardly go first.
                paid += (costs.VICTIM_LATE,) * (origin != OFF and costs.VICTIM_LATE not in paid)
            elif kind == EMPTY or not shown & bit:
                failure = costs.UNLIFTED if kind == EMPTY else costs.UNSEEN
                paid += (costs.BLAMED_AGAIN if suspect & bit else failure,)
                blamed |= bit
            else:
                unchanged = origin != OFF and reading == step.seen[origin]
                paid += (costs.NOT_SWAPPED if unchanged else costs.MISTAKEN,)
                done = when[cell]
        return paid, misread, blamed, unseen, done

    def _halves_price(self, action: Action, shown: int, done: int) -> float:
        """What is owed, or given back, where a move of two pieces has been begun."""
        line, step = self.line, self.step
        if len(action.carries) == 1:  # so what looked like the first half was idle handling
            return costs.ADJUSTED + costs.TWO_HANDS if line.note is costs.UNDERWAY else 0.0
        cost = 0.0
        if line.mode == UNDERWAY and action.targets & line.overdue & step.filled & ~step.changed:
            cost -= costs.STALLED
        if action.result:
            first = min((step.when[cell] for cell in cells_in(action.targets & shown)), default=done)
            cost += ramp(costs.HESITATED, done - first, 5000, 20_000)
        return cost

    def _go_on(self, account: Account, move: tuple[Action, int, int, tuple[Cost, ...]], shown: int) -> None:
        """Offer the line with this move, and try a reply. A move that left no trace needs one that did."""
        model = self.model
        ply, cost, wrong, unclaimed, excused, suspect, depth = account
        if not model.affords(cost):
            return
        action, lifted, done, paid = move
        more = unclaimed or wrong & ~excused
        if not more and not shown:
            return
        reply = more and depth < _MAX_CHAIN and action.legal and not action.result
        if reply and not (wrong & ~self.step.filled | suspect | wrong & ~unclaimed & ~excused):
            # Nothing else was lifted, so a reply would need a failed sensor.
            reply = model.affords(cost + costs.UNLIFTED)
            if not reply and not model.affords(cost + self._toll(account)[0]):
                return
        played = Ply(ply, ply.node.after(action), lifted, done, paid)
        account = Account(played, cost, wrong, unclaimed, excused, suspect, depth)
        if shown:
            self._settle(account)
        if reply:
            self._play(account)

    def _take_back(self, account: Account) -> None:
        model, step, line = self.model, self.step, self.line
        ply, cost, wrong, unclaimed, excused, suspect, _ = account
        action = ply.node.action
        if not (action and ply.parent and action.cells & (step.changed & wrong | unclaimed)):
            return
        board = ply.parent.node.board
        left = sum((model.look[board[cell]] != step.state[cell]) << cell for cell, _ in action.changes)
        entered = action.carries[0][0] == OFF
        owed = action.cells & ~action.targets if entered else 0  # or its victims' return would pass for play
        if left & ~suspect & ~excused & ~owed:
            if unclaimed & wrong & ~left and not (entered or self.fresh & ~action.cells):
                self.underway = self.underway or costs.TAKEBACK_UNDERWAY
            return
        price = costs.TAKEBACK_AGAIN if line.mode == UNDOING else costs.TAKEBACK
        price = costs.NUDGED if entered and step.tried & action.targets else price
        if any(step.when[target] <= ply.done for target in cells_in(action.targets & ~suspect)):
            cost += costs.UNLIFTED  # a victim can't be slipped under its capturer
        cost += price + (costs.BRIEF if step.brief & action.cells else 0.0)
        keep = ~action.cells
        if self.fresh & keep & step.filled & ~step.brief & ~(unclaimed if entered else 0):
            return  # another piece has been moved since, so this is not the reverse order
        undone = Account(
            ply.taken_back(), cost, wrong & keep | left, unclaimed & keep, excused & keep | left, suspect, 1
        )
        self._settle(undone, price)
        if entered and undone.unclaimed:  # it slid to the next cell
            self._play(undone)

    def _bend_rules(self, account: Account) -> None:
        """Try showing the result, and an illegal move that the players let stand."""
        step, ply = self.step, account.ply
        node = ply.node
        lifted = self.fresh & ~step.filled
        handled = self.fresh | account.unclaimed | account.excused
        if node.shown:
            return
        for target in cells_in(account.unclaimed):
            for action in node.position.signals(handled, target):
                origin = action.carries[0][0]
                if not action.origins & ~handled:
                    self._make(account, action, self.model.signal_price(ply, action, step.when[origin]))
                elif lifted >> origin & 1 and not self.fresh & ~action.cells:
                    self.underway = costs.UNDERWAY
            if lifted.bit_count() <= 2:
                for action, price in self.model.illegal_moves(node, lifted, target, account.cost):
                    self._make(account, action, price)
