"""Hands on any board: one with named cells, and with several pieces on a cell."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from piecetrack.core.layout import PAD, Layout, cells_in
from piecetrack.simulator.gestures import Motion
from piecetrack.simulator.habits import Habits
from piecetrack.simulator.hands import SimulatedHands, SimulatedPiece
from piecetrack.simulator.routes import HandRoutes


class FreeHands(SimulatedHands):
    """`standing` has the piece that a hand would take from each cell, and `reach_for` chooses it."""

    def __init__(
        self, layout: Layout, start: Iterable[tuple[int, SimulatedPiece]], habits: Habits, rng: Random
    ) -> None:
        super().__init__(layout, {}, habits, rng)
        self.routes = HandRoutes(layout)
        self._stacks: defaultdict[int, list[SimulatedPiece]] = defaultdict(list)
        for cell, piece in start:
            self._stand(piece, cell)

    def places(self) -> dict[SimulatedPiece, int]:
        """The cell of each piece that stands on the grid."""
        return {piece: cell for cell in self.on_board() for piece in self._stacks[cell]}

    def has_room(self, cell: int) -> bool:
        return len(self._stacks[cell]) < self.layout.cells[cell].holds

    def reach_for(self, piece: SimulatedPiece) -> int:
        """Make this the next piece to be taken from its cell, and return that cell."""
        cell = self.places()[piece]
        self.standing[cell] = piece
        return cell

    def remove_from(self, cell: int) -> SimulatedPiece:
        piece = super().remove_from(cell)
        self._stacks[cell].remove(piece)
        if self._stacks[cell]:
            self.standing[cell] = self._stacks[cell][-1]
        return piece

    def travel(self, piece: SimulatedPiece, origin: int, target: int, *, to_push: bool = False) -> None:
        passed = self.routes.along_track(origin, target)[1:-1]
        if not (passed and self.chance(self.habits.count_out)):
            super().travel(piece, origin, target, to_push=to_push)
            return
        self.caption("counts out the cells from {} to {}", origin, target)
        for cell in passed:
            self.pause(120, 350)
            if self.has_room(cell) and self.chance(0.9):  # otherwise the beat is made in the air
                self.touch_down(piece, cell, 50, 250)
        self.pause(120, 350)

    def take_off(self, piece: SimulatedPiece) -> None:
        """Take a piece out of play, and show it to the storage without fail."""
        habits, self.habits = self.habits, replace(self.habits, skip_storage=0, wrong_slot=0)
        self.store(self.pick_up(self.reach_for(piece)))
        self.habits = habits

    def bring(self, piece: SimulatedPiece, cell: int, *, by_the_pad: bool) -> None:
        """Put a piece that is off the board on a cell."""
        self.fetch(piece.kind)
        if by_the_pad and PAD in self.layout.numbers:
            self.touch_down(piece, self.layout.numbers[PAD], 180, 500)
            self.pause(250, 900)
        self.put_down(piece, cell)

    def sweep(self) -> None:
        """Push everything off the board from left to right, a handful at a time."""
        for piece, cell in sorted(self.places().items(), key=lambda place: self.layout.cells[place[1]].x):
            self._add_gesture(Motion.GRIP, self.reach_for(piece), piece)
            self.pause(5, 60)
            self.remove_from(cell)
            if self.chance(0.2):
                self.pause(400, 1500)

    def _stand(self, piece: SimulatedPiece, cell: int) -> None:
        super()._stand(piece, cell)
        if piece not in self._stacks[cell]:
            self._stacks[cell].append(piece)

    def _route(self, origin: int, target: int) -> list[int]:
        return (
            super()._route(origin, target)
            if self.layout.is_rectangle
            else self.routes.between(origin, target)
        )

    def _corners(self, here: int, there: int) -> list[int]:
        beside = self.layout.beside
        corners = 0 if beside[here] >> there & 1 else beside[here] & beside[there]
        return [cell for cell in cells_in(corners) if cell not in self.standing]
