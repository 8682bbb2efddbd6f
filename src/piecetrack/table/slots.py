"""Which slot each piece that is off the board lies in."""

from collections.abc import Iterable, Mapping

from piecetrack.core.layout import PAD
from piecetrack.games.protocol import EMPTY
from piecetrack.record.game import Game
from piecetrack.table.guidance import Guidance
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState


def remember(sensor_state: SensorState, recorder: Recorder, guidance: Guidance | None) -> None:
    """Bring `slot_contents` up to date: a slot that reads empty holds nothing."""
    stored = sensor_state.stored
    sensor_state.slot_contents = {
        slot: piece for slot, piece in sensor_state.slot_contents.items() if stored[slot] != "0"
    }


def slots_of(
    sensor_state: SensorState, game: Game, off: Iterable[str], known: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Where it is `known` to have been put; else its own, if that was filled once the piece could be taken.

    The others, in the order in which they were taken, have the other filled slots in the order of filling.
    """
    layout = sensor_state.layout
    cells = sorted(range(layout.grid_size, len(layout.names)), key=sensor_state.changed_ms.__getitem__)
    filled = {
        layout.names[at]: sensor_state.changed_ms[at] for at in cells if sensor_state.state[at] != EMPTY
    }
    filled.pop(PAD, None)
    moves = game.moves
    taken = {
        victim: moves[ply - 1].done_ms if ply else 0
        for ply, move in enumerate(moves)
        for victim in move.captured
    }
    off = sorted(off, key=lambda piece: (piece not in taken, taken.get(piece)))
    slots = {piece: slot for piece, slot in (known or {}).items() if piece in off and slot in filled}
    for piece in off:
        # After a restart, no time is known.
        in_time = piece in filled and not 0 < filled[piece] < taken.get(piece, 0)
        if in_time and piece not in slots and piece not in slots.values():
            slots[piece] = piece
    spare = [slot for slot in filled if slot not in slots.values()]
    for same_side in (True, False):
        for piece in off:
            side = piece.partition(":")[0] + ":"
            slot = next((slot for slot in spare if slot.startswith(side) or not same_side), None)
            if slot and piece not in slots:
                slots[piece] = slot
                spare.remove(slot)
    return slots
