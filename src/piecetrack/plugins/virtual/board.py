"""The virtual board: what hands do to it, and the readings that follow."""

import time
from collections.abc import Callable, Mapping, Sequence
from math import dist

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import PAD
from piecetrack.games import CHESS
from piecetrack.games.protocol import Rules
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.planner.drags import Point
from piecetrack.plugins.virtual.pieces import PieceType, VirtualPiece, VirtualPieces
from piecetrack.record.setup import side_of
from piecetrack.simulator.gestures import Gesture, Motion
from piecetrack.table.view import Instruction, View

# A mouse or a script can be quicker than any hand, so the board's clock runs ahead by as much as it must.
_REACH_MS = 600
_HOLD_MS = 150
_CARRY_MS = 350
_SLIDE_MS = 60
_GRIP = 0.1
_SENSED = 0.35
"""How far off centre the magnet still holds a piece, and a sensor still reads it."""


class VirtualBoard:
    """Turns gestures into readings, and hands those to `deliver`."""

    def __init__(
        self, view: View, deliver: Callable[[Sequence[CellStates | ConnectionStatus]], None]
    ) -> None:
        self.stores_victims = False
        """Whether a piece that is pushed off goes to its slot, where a magnet can find it again."""
        self._names: dict[str, str] = {}
        self._deliver = deliver
        self._ms = 0
        self._seconds = time.monotonic()
        self._sensed: dict[str, str] = {}
        self.pieces = VirtualPieces(view.stored_game.setup)
        deliver([ConnectionStatus(True, "the virtual board is ready")])
        self.lay_out(view)

    def lay_out(self, view: View) -> None:
        """Put every piece where the table has it, as if the board had been switched on so."""
        self.pieces = pieces = VirtualPieces(view.stored_game.setup)
        types = _figure_types(view)
        for figure in view.figures:
            pieces.put(pieces.add(figure.name, types[figure.name]), figure.cell and view.sensors[figure.cell])
        self.follow(view)
        self._sense(_REACH_MS, whole=True)

    def follow(self, view: View) -> None:
        """Keep up with the table's layout, and add any spare piece that the table may ask for."""
        pieces = self.pieces
        if (
            pieces.setup.layout is not view.stored_game.setup.layout
            and pieces.setup.sensor == view.stored_game.setup.sensor
        ):
            pieces.setup = view.stored_game.setup
            for piece in pieces.all:
                if piece.cell not in pieces.setup.layout.numbers:
                    pieces.put(piece, None)
        pieces.stock(_figure_types(view))
        self._names = {view.sensors[f.cell]: f.name for f in view.standing or view.figures if f.cell}
        if view.history.rules and view.history.setup.game not in CHESS:
            pieces.keep_spare(_types_in(view.history.rules))

    def lift(self, number: int) -> None:
        if not 0 <= number < len(self.pieces.all):
            raise CommandError("there is no such piece")
        self._lift(self.pieces.all[number])

    def slide(self, cell: str | None) -> None:
        """The piece in hand crosses a cell. It has to hop over one that is full."""
        self.pieces.check(cell)
        piece = self._in_hand()
        self._move(piece, None, _SLIDE_MS)
        if cell and not self.pieces.is_full(cell):
            self._move(piece, cell, _SLIDE_MS // 2)

    def drop(self, cell: str | None) -> None:
        """Put the piece in hand down, or with None on the table. A full cell has a piece pushed off."""
        self.pieces.check(cell)
        self._drop(self._in_hand(), cell)

    def place_spare(self, cell: str, label: str) -> None:
        """Put down a piece from the table, such as a stone from the bowl."""
        self.pieces.check(cell)
        lying = [piece for piece in self.pieces.all if piece.cell is None and piece.type.label == label]
        if not lying:
            raise CommandError("no such piece lies beside the board")
        self._lift(lying[-1])
        self._drop(lying[-1], cell)
        self.pieces.keep_spare([lying[-1].type])

    def toggle_sensor(self, cell: str) -> None:
        """Switch a sensor off, or on again."""
        self.pieces.check(cell)
        self.pieces.dead ^= {cell}
        self._sense(_HOLD_MS)

    def clear(self) -> None:
        for piece in self.pieces.all:
            if piece.cell:
                self._lift(piece)
                self._drop(piece, None)

    def follow_instruction(self, instruction: Instruction, view: View) -> None:
        """Do as the table asks, as a careful player would."""
        pieces = self.pieces
        origin, target = (cell and view.sensors[cell] for cell in (instruction.origin, instruction.target))
        piece_type, tag = _figure_types(view).get(instruction.piece or ""), pieces.tag_of(instruction.piece)

        def unlikeness(piece: VirtualPiece) -> tuple[bool, ...]:
            return piece.type != piece_type, piece.tag != tag, piece.name != instruction.piece

        if origin is None and target is None:  # with no rules, any cell with room will do
            squares = pieces.setup.layout.names[: pieces.setup.layout.grid_size]
            empty = [cell for cell in squares if not pieces.on(cell)]
            empty = empty or [cell for cell in squares if not pieces.is_full(cell)] or list(squares)
            target = empty[0 if piece_type and piece_type.colour == "w" else -1]
        for piece in pieces.in_the_way(target) if target != origin else ():
            self._lift(piece)
            self._drop(piece, None)
        for piece in sorted(pieces.on(origin), key=unlikeness)[:1] if origin else ():
            self._lift(piece)
            if piece.type == piece_type or not target or ":" in f"{origin}{target}":
                self._drop(piece, target)
                return
            self._drop(piece, None)
        alike = [piece for piece in pieces.all if piece.type == piece_type]
        if target and alike:
            known = {view.sensors[f.cell] for f in view.figures if f.cell and f.label == alike[0].type.label}
            piece = min(
                alike,
                key=lambda piece: (
                    bool(tag) and piece.tag != tag,
                    piece.cell is not None,
                    piece.cell in known,
                    unlikeness(piece),
                ),
            )
            self._lift(piece)
            self._drop(piece, target)

    def apply_gesture(self, gesture: Gesture, after_ms: int) -> None:
        """One gesture of simulated hands, which keep their own time."""
        pieces, kind = self.pieces, chr(gesture.kind)
        cell = pieces.setup.layout.names[gesture.cell]
        alike = [piece for piece in pieces.all if piece.type.kind == kind]
        if gesture.motion is Motion.ARRIVE:
            piece = max((piece for piece in alike if piece.cell is None), key=lambda piece: piece.held)
            pieces.put(piece, cell)
        else:
            piece = next(piece for piece in pieces.on(cell) if piece in alike)
        if gesture.motion is Motion.LEAVE:
            pieces.put(piece, None)
        else:
            piece.held = gesture.motion is not Motion.RELEASE
        self._ms, self._seconds = self._ms + after_ms, time.monotonic()
        self._sense(0)

    def pull(self, here: Point, there: Point, places: Mapping[str, Point]) -> None:
        """The magnet moves a short way, and takes along whatever stands over it."""
        for piece in self.pieces.all:
            point = piece.point or places.get(piece.cell or "")
            if point and not piece.held and dist(point, here) < _GRIP:
                cell = min(places, key=lambda cell: dist(places[cell], there))
                off_centre = dist(places[cell], there)
                self.pieces.put(piece, cell if off_centre < _SENSED and cell != PAD else None)
                piece.point = there if off_centre > 0.01 else None
                self._sense(0)
                return

    def pass_time(self, ms: int) -> None:
        self._ms, self._seconds = self._ms + ms, time.monotonic()
        self._deliver([CellStates({}, self._seconds, self._ms)])

    def let_go(self) -> None:
        """Put every piece that is in the air beside the board."""
        for piece in self.pieces.all:
            piece.held = piece.held and piece.cell is not None

    def _in_hand(self) -> VirtualPiece:
        piece = next((piece for piece in self.pieces.all if piece.held), None)
        if piece is None:
            raise CommandError("no piece is in hand")
        return piece

    def _lift(self, piece: VirtualPiece) -> None:
        for other in self.pieces.all:
            other.held = other is piece
        self._sense(_REACH_MS)
        self._move(piece, None, _HOLD_MS if self.pieces.setup.sensor == "touch" else _REACH_MS)

    def _drop(self, piece: VirtualPiece, cell: str | None) -> None:
        if piece.cell != cell:
            self._move(piece, None, _SLIDE_MS)
            victims = self.pieces.in_the_way(cell, piece.type.side)
            slot = self._names.get(cell or "", "")
            self._move(piece, cell, _CARRY_MS)
            for victim in victims:
                self._move(victim, None, 0)
                if (
                    self.stores_victims
                    and slot in self.pieces.setup.layout.numbers
                    and not self.pieces.on(slot)
                ):
                    self._move(victim, slot, _CARRY_MS)
        if cell == PAD:  # it is only touched on the way to the table
            self._move(piece, None, 2 * _HOLD_MS)
        piece.held = False
        self._sense(_HOLD_MS)

    def _move(self, piece: VirtualPiece, cell: str | None, after_ms: int) -> None:
        self.pieces.put(piece, cell)
        self._sense(after_ms)

    def _sense(self, after_ms: int, *, whole: bool = False) -> None:
        before, self._sensed = self._sensed, self.pieces.sensed()
        cells = self.pieces.setup.layout.names if whole else before.keys() | self._sensed.keys()
        states = {cell: self._sensed.get(cell, "0") for cell in sorted(cells)}
        states = {cell: state for cell, state in states.items() if whole or state != before.get(cell, "0")}
        if states:
            now = time.monotonic()
            self._ms, self._seconds = self._ms + max(after_ms, int(1000 * (now - self._seconds))), now
            self._deliver([CellStates(states, now, self._ms, whole)])


def _figure_types(view: View) -> dict[str, PieceType]:
    if view.history.rules:
        kinds = {piece_type.kind: piece_type for piece_type in _types_in(view.history.rules)}
        return {figure.name: kinds[figure.kind] for figure in view.figures}
    first = side_of(view.history.setup.pieces[0])
    return {
        figure.name: PieceType(
            side_of(figure.name), figure.label, "", "w" if side_of(figure.name) == first else "b"
        )
        for figure in view.figures
    }


def _types_in(rules: Rules) -> list[PieceType]:
    return [
        PieceType(label.partition(" ")[0], label, chr(kind), rules.colours[kind])
        for kind, label in rules.kinds.items()
    ]
