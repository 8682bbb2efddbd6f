"""Works out where the magnet must take each piece to follow the guide. Cells are the sensors'."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import dist

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.places import places
from piecetrack.core.readings import Sensor, Storage
from piecetrack.games.protocol import EMPTY
from piecetrack.planner.drags import Point
from piecetrack.table.slots import slots_of
from piecetrack.table.state import TableState


@dataclass(frozen=True)
class Rearrangement:
    """Where the pieces are, where some must go, and the point of each cell."""

    before: dict[str, str]
    """The cell of every piece that could be in the way. Those that are not known have made-up names."""
    after: dict[str, str]
    """The pieces to move, victims first."""
    places: Mapping[str, Point]


def rearrangement_for(
    state: TableState, placed: Mapping[str, Point], put_away: Mapping[str, str]
) -> Rearrangement | None:
    """None if there is nothing that a magnet can do. `put_away` is where it last stored each piece."""
    guidance, layout = state.guidance, state.sensor_state.layout
    if guidance is None or not guidance.history.rules or not guidance.history.rules.slots:
        return None
    hands, slots = guidance.guide.hands, guidance.history.rules.slots
    points = places(Layout(layout.columns, layout.rows, slots), placed)
    before = {
        piece or f"the piece on {layout.names[at]}": layout.names[at] for at, piece in hands.standing.items()
    }
    off = [piece for piece in {**hands.kinds, **hands.wanted} if piece not in before]
    setup = state.recorder.stored_game.setup
    if setup.storage == Storage.SLOTS and setup.sensor != Sensor.TOUCH:
        before |= _in_slots(state, off, put_away)
        _recognise_stand_ins(state, before)
    else:  # the players are trusted to use the right slots
        before |= {piece: slot for piece in off if (slot := put_away.get(piece, piece)) in slots}

    targets = {piece: layout.names[at] for piece, at in hands.wanted.items() if at != OFF and piece in before}
    blocked = {cell for piece, cell in before.items() if piece.startswith("the piece") and cell not in slots}
    targets = {piece: cell for piece, cell in targets.items() if cell not in blocked}
    leaving = [
        p for p, cell in before.items() if cell not in (*slots, *blocked) and hands.wanted.get(p, OFF) == OFF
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
    for piece in sorted(leaving, key=lambda piece: piece not in free):
        own_slot = points.get(piece, points[before[piece]])
        if not free:
            return None
        after[piece] = min(free, key=lambda slot: dist(points[slot], own_slot))
        free.remove(after[piece])
    after |= {piece: cell for piece, cell in targets.items() if before[piece] != cell}
    return Rearrangement(before, after, points) if after else None


def _in_slots(state: TableState, off: list[str], put_away: Mapping[str, str]) -> dict[str, str]:
    sensor_state, recorder = state.sensor_state, state.recorder
    stored = slots_of(sensor_state, (recorder.last_played or recorder.stored_game).game, off, put_away)
    filled = (
        slot
        for slot, reading in sensor_state.stored.items()
        if ord(reading) != EMPTY and slot not in stored.values()
    )
    return stored | {f"the piece in {slot}": slot for slot in filled}


def _recognise_stand_ins(state: TableState, before: dict[str, str]) -> None:
    """A player may have put a promoted pawn in a slot, and stood another piece in for it.

    That shows as a slot filled since the pawn set out, which no victim accounts for. Once the pawn is wanted
    as a pawn again, or is taken, each of the two goes by its own name.
    """
    assert state.guidance
    hands, history, sensor_state = state.guidance.guide.hands, state.recorder.history, state.sensor_state
    earlier, moves = state.recorder.last_played, history.game.moves
    first_kinds = {**hands.wanted_kinds, **history.placement(0).kinds}
    moves = moves or (earlier.game.moves if earlier else ())
    for pawn in [
        piece
        for piece in hands.standing.values()
        if piece and hands.kinds.get(piece) != first_kinds.get(piece)
    ]:
        became = hands.kinds.get(pawn)
        if hands.wanted.get(pawn, OFF) != OFF and hands.wanted_kinds.get(pawn) == became:
            continue
        ply = next((n for n, move in enumerate(moves) if move.piece == pawn and "=" in move.text), 0)
        since = moves[ply - 1].done_ms if ply else 0
        stand_ins = [
            piece
            for piece, cell in before.items()
            if cell in sensor_state.stored
            and cell != piece
            and sensor_state.changed_ms[sensor_state.layout.numbers[cell]] > since
            and first_kinds.get(piece, became) == became
        ]
        if stand_ins:
            other = min(stand_ins, key=lambda piece: before[piece] != pawn)
            slot = before.pop(other)
            before[other if other in first_kinds else f"the stand-in for {pawn}"], before[pawn] = (
                before[pawn],
                slot,
            )
