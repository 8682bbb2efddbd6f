"""One line meets one step from a level sensor: what does the handling cost that no move accounts for?"""

from typing import NamedTuple

from piecetrack.core.layout import cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost
from piecetrack.decoder.hypothesis import PLAYING, UNDERWAY, UNDOING, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence, before
from piecetrack.decoder.model.storage import storage_price
from piecetrack.decoder.steps import Step

_JOLTED = 4
"""With this many pieces missing at once, no hands are holding them."""


class Account(NamedTuple):
    """A line in the making."""

    ply: Ply
    cost: float
    wrong: int
    unclaimed: int
    """Cells that were landed on in this step, and that no move has claimed."""
    excused: int
    suspect: int
    depth: int


class Handling:
    __slots__ = ("accounted", "fresh", "line", "model", "news", "start", "step", "underway")

    def __init__(self, model: Evidence, line: Hypothesis, step: Step) -> None:
        self.model = model
        self.line = line
        self.step = step
        self.underway: Cost | None = None
        self.accounted = False
        """Whether a move or a takeback has made the whole board agree."""

        board, look, changed = line.ply.node.board, model.look, step.changed
        wrong = line.wrong & ~changed
        for edge in step.edges:
            if look[board[edge.cell]] != edge.value:
                wrong |= 1 << edge.cell
        cost = line.cost
        if step.tried and line.note is costs.STRAY and step.tried & line.wrong & ~wrong & ~line.excused:
            cost -= costs.STRAY - (costs.RESTED if step.rested else costs.TRIED)
        if (loose := line.wrong & ~line.excused & ~changed) and changed & wrong & ~step.filled:
            last = line.ply.node.action
            undoing = line.mode == UNDOING and last and not (loose | changed) & ~last.cells
            if loose & step.filled and line.mode != UNDERWAY and not undoing:
                cost += costs.OVERLOOKED
            elif loose.bit_count() >= 3 and ((loose | changed) & ~line.ply.node.takeable).bit_count() > 3:
                cost += costs.CROWDED
        # An unseen piece that shows up at last needs no explaining, but may be a capturer landing on it.
        landed = changed & step.filled
        excused = line.excused & ~changed
        self.fresh = wrong & ~excused
        """Cells that disagree with the line, and that it has not paid to overlook."""
        self.news = landed | self.fresh & ~(line.overdue & ~changed)
        self.start = Account(line.ply, cost, wrong, landed, excused, line.suspect & ~changed, 0)

    def _toll(self, account: Account) -> tuple[float, Cost | None]:
        """What the cells that were landed on cost, since no move has claimed them."""
        step, line = self.step, self.line
        unclaimed, wrong = account.unclaimed, account.wrong
        toll = 0.0
        note = None
        if strays := unclaimed & wrong & ~step.brief:
            note = self.underway if self.underway and not account.depth else costs.STRAY
            toll = note * strays.bit_count()
        last = line.ply.node.action
        restless = unclaimed & ~wrong & last.restless if last else 0
        note = note if note or not restless else costs.TURNING
        if back := unclaimed & ~wrong & ~line.excused & ~step.brief & ~restless:
            missing = self.fresh & ~step.filled
            if (missing | back).bit_count() >= _JOLTED or line.note is costs.JOLT:
                note = costs.JOLT
            elif not back & ~step.flickering:
                note = costs.FLICKER
            elif not back & ~line.overdue:
                note = costs.PUT_BACK
                toll += costs.TWO_HANDS if missing & ~line.overdue else 0.0
            elif self.underway is costs.UNDERWAY and not account.depth:
                note = costs.UNDERWAY
            else:
                note = costs.ADJUSTED
                toll += costs.TWO_HANDS if missing else 0.0
            if missing and note in (costs.ADJUSTED, costs.PUT_BACK):
                node = line.ply.node
                moves = (
                    action for cell in cells_in(missing & node.movers) for action in node.actions_from(cell)
                )
                toll += costs.PASSED_UP if any(action.targets & back for action in moves) else 0.0
            toll += note
        return toll, note

    def _settle(self, account: Account, takeback: Cost | None = None) -> None:
        """Charge for whatever is left over, and offer the line."""
        model, step, line = self.model, self.step, self.line
        ply, cost, wrong, unclaimed, excused, suspect, depth = account
        note = None
        if unclaimed:
            toll, note = self._toll(account)
            cost += toll
        fresh = wrong & ~excused
        overdue = line.overdue & fresh & ~step.changed
        if depth:
            mode = UNDOING if takeback else PLAYING
            self.accounted = self.accounted or not fresh
        elif line.mode == UNDOING or note is costs.TAKEBACK_UNDERWAY:
            mode = UNDOING
        elif self.underway is costs.TAKEBACK_UNDERWAY:
            mode = line.mode
        else:
            mode = (
                UNDERWAY
                if self.underway or (line.mode == UNDERWAY and fresh and not unclaimed & ~step.brief)
                else PLAYING
            )
        if fresh and step.silent:
            held = (fresh & ~step.filled).bit_count() - (fresh & step.filled).bit_count()
            if held > 0 and fresh & ~overdue & ~step.filled:
                note = costs.HELD
                cost += costs.HELD * min(held, (fresh & ~overdue & ~step.filled).bit_count(), _JOLTED)
            if mode == UNDERWAY and fresh & ~overdue & step.filled:
                cost += costs.STALLED
            overdue = fresh
        lapsed = 0
        if fresh and depth:
            lapsed = sum(
                1 << cell for cell in cells_in(fresh) if step.ms - step.when[cell] > 1.3 * step.patience
            )
            cost += costs.LAPSED * lapsed.bit_count()
            excused |= lapsed
            suspect |= lapsed
            overdue &= ~lapsed
            if lapsed & step.filled and lapsed & ~step.filled:
                cost += costs.LEFT_ASTRAY
                ply = ply.troubled(model.trouble(lapsed, step, costs.LEFT_ASTRAY, "stray-piece"))
        if step.stored and (price := storage_price(model.rules, model.layout, step.stored, ply.node, fresh)):
            note = price
            cost += price
        if note is None and not depth and line.note is costs.STRAY and not step.changed:
            note = costs.STRAY  # still standing there, and it may yet be lifted again
        if model.affords(cost):
            doubts = before(line.doubts, ply.index + 1) if takeback else line.doubts
            excuses = sum(ply.costs) + costs.LAPSED * lapsed.bit_count() if depth and not takeback else 0.0
            if excuses >= costs.SHAKY or (lapsed and suspect & wrong & ~lapsed):
                doubts |= {(ply.index, None)}
            model.offers.append(
                Hypothesis(ply, cost, doubts, wrong, overdue, excused, suspect, mode, takeback or note)
            )
