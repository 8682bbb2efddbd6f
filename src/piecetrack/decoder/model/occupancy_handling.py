"""On occupancy sensors: the cost of the changes in a step that no move explains."""

from typing import NamedTuple

from piecetrack.core.layout import cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost
from piecetrack.decoder.hypothesis import PLAYING, UNDERWAY, UNDOING, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence, doubts_before
from piecetrack.decoder.model.missed_plies import MIN_GAP_CELLS
from piecetrack.decoder.model.storage import storage_cost
from piecetrack.decoder.steps import Step

_JOLT_CELLS = 4
"""With this many pieces missing at once, no hands are holding them."""
_EMPTIED_CELLS = 8
"""With this many missing through a silence, it was no jolt."""


class PartialHypothesis(NamedTuple):
    """A successor that is still being built. Its masks are those of `Hypothesis`."""

    ply: Ply
    cost: float
    wrong: int
    unclaimed: int
    """Cells that were landed on in this step, and that no move has claimed."""
    excused: int
    suspect: int
    depth: int
    """How many plies have been played or taken back in this step."""


class Handling:
    """The state of extending one hypothesis over one step. `OccupancyAttempt` adds the moves."""

    __slots__ = ("explained", "hypothesis", "model", "new_cells", "start", "step", "underway", "unexcused")

    def __init__(self, model: Evidence, hypothesis: Hypothesis, step: Step) -> None:
        self.model = model
        self.hypothesis = hypothesis
        self.step = step
        self.underway: Cost | None = None
        """Set if the step may be part of a longer move or takeback, to the cost of that."""
        self.explained = False
        """Whether a move or a takeback has made the whole board agree."""

        board, state_of_kind, changed = hypothesis.ply.node.board, model.state_of_kind, step.changed
        wrong = hypothesis.wrong & ~changed
        for edge in step.edges:
            if state_of_kind[board[edge.cell]] != edge.value:
                wrong |= 1 << edge.cell
        cost = hypothesis.cost
        if (
            step.tried
            and hypothesis.note is costs.STRAY
            and step.tried & hypothesis.wrong & ~wrong & ~hypothesis.excused
        ):
            cost -= costs.STRAY - (costs.RESTED if step.rested else costs.TRIED)
        if (loose := hypothesis.wrong & ~hypothesis.excused & ~changed) and changed & wrong & ~step.filled:
            last = hypothesis.ply.node.action
            undoing = hypothesis.mode == UNDOING and last and not (loose | changed) & ~last.cells
            if loose & step.filled and hypothesis.mode != UNDERWAY and not undoing:
                cost += costs.OVERLOOKED
            elif (
                loose.bit_count() >= 3 and ((loose | changed) & ~hypothesis.ply.node.takeable).bit_count() > 3
            ):
                cost += costs.CROWDED
        # An unseen piece that shows up at last needs no explaining, but may be a capturer landing on it.
        landed = changed & step.filled
        excused = hypothesis.excused & ~changed
        self.unexcused = wrong & ~excused
        """Cells that disagree with the hypothesis, and whose cost it has not paid."""
        self.new_cells = landed | self.unexcused & ~(hypothesis.overdue & ~changed)
        """Cells that could show a move that has not been tried at an earlier step."""
        ply = hypothesis.ply
        if hypothesis.note is costs.STRAY and changed & ~step.filled and step.gap >= step.let_go_ms:
            ply = self._with_abandoned_move(ply)
        self.start = PartialHypothesis(ply, cost, wrong, landed, excused, hypothesis.suspect & ~changed, 0)

    def _with_abandoned_move(self, ply: Ply) -> Ply:
        """A piece that was let go has been lifted again. If it had made a legal move, that line is kept."""
        step, cells = self.step, self.hypothesis.wrong & ~self.hypothesis.excused
        for origin in cells_in(cells & ply.node.movers & ~step.changed):
            for action in ply.node.actions_from(origin):
                if action.cells == cells and action.targets & step.changed and not action.choice:
                    line = Ply(ply, ply.node.after(action), step.changed_ms[origin], step.ms - step.gap)
                    return ply.with_lines((line,))
        return ply

    def _idle_cost(self, partial: PartialHypothesis) -> tuple[float, Cost | None]:
        """The cost of the landings that no move has claimed, and their likeliest explanation."""
        step, hypothesis = self.step, self.hypothesis
        unclaimed, wrong = partial.unclaimed, partial.wrong
        idle_cost = 0.0
        note = None
        if strays := unclaimed & wrong & ~step.brief:
            note = self.underway if self.underway and not partial.depth else costs.STRAY
            idle_cost = note * strays.bit_count()
        last = hypothesis.ply.node.action
        turning = unclaimed & ~wrong & last.turned_cells if last else 0
        note = note if note or not turning else costs.TURNING
        if back := unclaimed & ~wrong & ~hypothesis.excused & ~step.brief & ~turning:
            missing = self.unexcused & ~step.filled
            if missing.bit_count() >= _EMPTIED_CELLS and back & hypothesis.overdue:
                note = costs.REFILLED
            elif (missing | back).bit_count() >= _JOLT_CELLS or hypothesis.note is costs.JOLT:
                note = costs.JOLT
            elif not back & ~step.noisy:
                note = costs.FLICKER
            elif not back & ~hypothesis.overdue:
                note = costs.PUT_BACK
                idle_cost += costs.TWO_HANDS if missing & ~hypothesis.overdue else 0.0
            elif self.underway is costs.UNDERWAY and not partial.depth:
                note = costs.UNDERWAY
            else:
                note = costs.ADJUSTED
                idle_cost += costs.TWO_HANDS if missing else 0.0
            if missing and note in (costs.ADJUSTED, costs.PUT_BACK):
                node = hypothesis.ply.node
                moves = (
                    action for cell in cells_in(missing & node.movers) for action in node.actions_from(cell)
                )
                idle_cost += costs.PASSED_UP if any(action.targets & back for action in moves) else 0.0
            idle_cost += note
        return idle_cost, note

    def _finish(self, partial: PartialHypothesis, takeback: Cost | None = None) -> None:
        """Charge for whatever is left over, and add the successor."""
        model, step, hypothesis = self.model, self.step, self.hypothesis
        ply, cost, wrong, unclaimed, excused, suspect, depth = partial
        note = None
        if unclaimed:
            idle_cost, note = self._idle_cost(partial)
            cost += idle_cost
        unexcused = wrong & ~excused
        overdue = hypothesis.overdue & unexcused & ~step.changed
        if depth:
            mode = UNDOING if takeback else PLAYING
            self.explained = self.explained or not unexcused
        elif hypothesis.mode == UNDOING or note is costs.TAKEBACK_UNDERWAY:
            mode = UNDOING
        elif self.underway is costs.TAKEBACK_UNDERWAY:
            mode = hypothesis.mode
        else:
            mode = (
                UNDERWAY
                if self.underway
                or (hypothesis.mode == UNDERWAY and unexcused and not unclaimed & ~step.brief)
                else PLAYING
            )
        if unexcused and step.silent:
            held = (unexcused & ~step.filled).bit_count() - (unexcused & step.filled).bit_count()
            if held > 0 and unexcused & ~overdue & ~step.filled:
                note = costs.HELD
                cost += costs.HELD * min(held, (unexcused & ~overdue & ~step.filled).bit_count(), _JOLT_CELLS)
            if mode == UNDERWAY and unexcused & ~overdue & step.filled:
                cost += costs.STALLED
            overdue = unexcused
        lapsed = 0
        if unexcused and depth:
            lapsed = sum(
                1 << cell
                for cell in cells_in(unexcused)
                if step.ms - step.changed_ms[cell] > 1.3 * step.silence_ms
            )
            cost += costs.LAPSED * lapsed.bit_count()
            excused |= lapsed
            suspect |= lapsed
            overdue &= ~lapsed
            if lapsed & step.filled and lapsed & ~step.filled:
                cost += costs.LEFT_MISPLACED
                ply = ply.with_anomaly(model.anomaly(lapsed, step, costs.LEFT_MISPLACED, "stray-piece"))
        if step.stored and (
            penalty := storage_cost(model.rules, model.layout, step.stored, ply.node, unexcused)
        ):
            note = penalty
            cost += penalty
        if note is None and not depth and hypothesis.note is costs.STRAY and not step.changed:
            note = costs.STRAY  # still standing there, and it may yet be lifted again
        if model.within_limit(cost):
            doubts = doubts_before(hypothesis.doubts, ply.index + 1) if takeback else hypothesis.doubts
            excuses = sum(ply.costs) + costs.LAPSED * lapsed.bit_count() if depth and not takeback else 0.0
            if excuses >= costs.UNSURE_COST or (lapsed and suspect & wrong & ~lapsed):
                doubts |= {(ply.index, None)}
            is_gap = depth > 1 and step.changed.bit_count() >= MIN_GAP_CELLS
            if is_gap and (wrong & ~hypothesis.excused or cost - self.start.cost >= costs.MISTAKEN):
                doubts |= {(hypothesis.ply.index + 1, None)}  # more plies may have been missed
            model.successors.append(
                Hypothesis(ply, cost, doubts, wrong, overdue, excused, suspect, mode, takeback or note)
            )
