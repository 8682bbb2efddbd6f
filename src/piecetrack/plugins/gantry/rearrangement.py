"""Works out where the magnet must take each piece to follow the guide. Cells are the sensors'."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import dist

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.places import places
from piecetrack.core.readings import Sensor
from piecetrack.planner.drags import Point
from piecetrack.table.guidance import Guidance
from piecetrack.table.slot_choice import slot_pieces, sources
from piecetrack.table.slot_memory import UNKNOWN, PhysicalPiece, senses_slots, usual_kinds
from piecetrack.table.state import TableState

_CENTRED = 0.1
"""A piece that is this close to the middle of a cell stands on it."""


@dataclass(frozen=True)
class Rearrangement:
    """Where the pieces are, where some must go, and the point of each cell."""

    before: dict[str, str]
    """The cell of every piece that could be in the way. Those with no part in the game have made-up names."""
    after: dict[str, str]
    """The pieces to move, victims first."""
    places: Mapping[str, Point]
    physical: Mapping[str, PhysicalPiece]
    """What each piece of `before` really is."""

    @property
    def points(self) -> dict[str, Point]:
        return {piece: self.places[cell] for piece, cell in self.before.items()}

    @property
    def targets(self) -> dict[str, Point]:
        return {piece: self.places[cell] for piece, cell in self.after.items()}

    def cell_at(self, point: Point) -> str | None:
        return next((cell for cell, place in self.places.items() if dist(point, place) < _CENTRED), None)

    def strays(self, points: Mapping[str, Point]) -> list[str]:
        """The pieces that are neither where they began nor where they must go."""
        return [
            piece
            for piece, point in points.items()
            if all(
                dist(point, self.places[cell]) >= _CENTRED
                for cell in (self.before[piece], self.after.get(piece, self.before[piece]))
            )
        ]


def rearrangement_for(state: TableState, placed: Mapping[str, Point]) -> Rearrangement | None:
    """None if there is nothing that a magnet can do."""
    guidance, layout = state.guidance, state.sensor_state.layout
    if guidance is None or not guidance.history.rules or not guidance.history.rules.slots:
        return None
    hands, slots = guidance.guide.hands, guidance.history.rules.slots
    points = places(Layout(layout.columns, layout.rows, slots), placed)
    on_board = state.sensor_state.slot_memory.on_board
    pieces = {layout.names[at]: on_board.get(at, UNKNOWN) for at in hands.standing}
    pieces |= {slot: piece for slot, piece in _in_slots(state, guidance).items() if slot in slots}
    names = _names(state, guidance, pieces)
    before = {names.get(cell, f"the piece on {cell}"): cell for cell in pieces}
    physical = {piece: pieces[cell] for piece, cell in before.items()}

    targets = {piece: layout.names[at] for piece, at in hands.wanted.items() if at != OFF and piece in before}
    leaving = [
        piece
        for piece, cell in before.items()
        if cell not in slots and piece not in targets and (cell in names or pieces[cell].kind)
    ]
    # A piece that can't reach its place stays, and so keeps out whichever wants its square.
    while stuck := {cell for piece, cell in before.items() if piece not in (*targets, *leaving)} & {
        *targets.values()
    }:
        targets = {piece: cell for piece, cell in targets.items() if cell not in stuck}

    after: dict[str, str] = {}
    free = [
        slot for slot in slots if slot not in (cell for piece, cell in before.items() if piece not in targets)
    ]
    for piece in sorted(leaving, key=lambda piece: physical[piece].name not in free):
        own_slot = points.get(physical[piece].name, points[before[piece]])
        if not free:
            return None
        after[piece] = min(free, key=lambda slot: dist(points[slot], own_slot))
        free.remove(after[piece])
    after |= {piece: cell for piece, cell in targets.items() if before[piece] != cell}
    return Rearrangement(before, after, points, physical) if after else None


def _in_slots(state: TableState, guidance: Guidance) -> dict[str, PhysicalPiece]:
    """Every slot that is filled, and its piece."""
    sensor_state, setup, hands = state.sensor_state, guidance.history.setup, guidance.guide.hands
    known = slot_pieces(sensor_state, setup)
    if senses_slots(setup):
        return {slot: UNKNOWN for slot, reading in sensor_state.stored.items() if reading != "0"} | known
    # The players are trusted to have put any other piece in its own slot.
    elsewhere = {piece.name for piece in (*known.values(), *sensor_state.slot_memory.on_board.values())}
    off = {*hands.kinds, *hands.wanted} - elsewhere - {*hands.standing.values()}
    return {
        name: PhysicalPiece(name, kind) for name, kind in usual_kinds(setup).items() if name in off
    } | known


def _names(state: TableState, guidance: Guidance, pieces: Mapping[str, PhysicalPiece]) -> dict[str, str]:
    """For the piece on each cell, the name that it has in the wanted position, if it has one.

    A promoted pawn need not be swapped, unless the sensors tell kinds apart. But once it is wanted as a pawn
    again, its stand-in will not do.
    """
    hands, squares = guidance.guide.hands, state.sensor_state.layout.names
    first_kinds = guidance.history.placement(0).kinds
    names = {}
    for at, name in hands.standing.items():
        if name:
            shown = hands.wanted_kinds.get(name) if hands.wanted.get(name, OFF) != OFF else None
            first = first_kinds.get(name, hands.kinds.get(name))
            if pieces[squares[at]].kind in (
                0,
                shown,
                shown if shown and hands.sensor is Sensor.PIECE else first,
            ):
                names[squares[at]] = name
    others = {cell: piece for cell, piece in pieces.items() if cell not in names}
    found = sources(guidance, state.sensor_state, others, names.values(), for_magnet=True)
    return names | {cell: name for name, cell in found.items()}
