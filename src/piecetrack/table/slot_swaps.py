"""Notices from the handling of a square that a promoted pawn was swapped, where no slot shows it."""

from piecetrack.core.readings import Sensor
from piecetrack.games import CHESS
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.slot_memory import PhysicalPiece
from piecetrack.table.slots_in_play import RECENT_PLIES

_CARRY_MS = range(-500, 3000)
"""From a pawn's lift to its own landing. A landing may be read just before its lift."""
_HANDLED_MS = 250
"""A square that is empty for less than this has only blinked."""
_CAPTURE_MS = 1500
"""A capturer lands within this time before its move is done."""


def follow_swaps(sensor_state: SensorState, recorder: Recorder) -> None:
    """Bring `SlotMemory.swapped` up to date with the latest promotions."""
    memory, game = sensor_state.slot_memory, recorder.stored_game.game
    if memory.swapped_in != recorder.stored_game.number:
        memory.swapped_in, memory.swapped, memory.stand_ins = recorder.stored_game.number, {}, {}
    # Piece sensors read the kind itself, and pads can't tell a lift from a landing.
    if game.game not in CHESS or recorder.stored_game.setup.sensor in (Sensor.PIECE, Sensor.TOUCH):
        return
    for ply in range(max(len(game.moves) - RECENT_PLIES, 0), len(game.moves)):
        move = game.moves[ply]
        if len(move.move) == len("a7a8q") and _was_swapped(sensor_state, recorder, ply):
            kind = recorder.history.placement(ply + 1).kinds[move.piece]
            memory.swapped[move.piece] = PhysicalPiece("", kind)
        elif len(move.move) == len("a7a8q"):
            memory.swapped.pop(move.piece, None)


def _was_swapped(sensor_state: SensorState, recorder: Recorder, ply: int) -> bool:
    """Whether anything landed on the promotion square other than the pawn, straight from its own square."""
    game, numbers = recorder.stored_game.game, sensor_state.layout.numbers
    onto, move = sensor_state.rotation(game.rotation).onto_board, game.moves[ply].move
    origin, target = onto[numbers[move[:2]]], onto[numbers[move[2:4]]]
    since = max(game.moves[ply - 1].done_ms if ply else 0, sensor_state.slot_memory.since_ms)
    captures = (each.done_ms - _CAPTURE_MS for each in game.moves[ply + 1 :] if each.move[2:4] == move[2:4])
    until = next(captures, float("inf"))
    lifted_ms, emptied_ms, landings = None, None, []
    for ms, cell, reading in recorder.reading_log.after(since):
        if cell == origin and reading == "0" and ms <= game.moves[ply].done_ms + _HANDLED_MS:
            lifted_ms = ms
        elif cell == target and reading == "0":
            emptied_ms = ms
        elif cell == target and ms < until and (emptied_ms is None or ms - emptied_ms >= _HANDLED_MS):
            landings.append(ms)
    if lifted_ms is None:  # the magnet moved the pawn, or the player did so under guidance
        return bool(landings)
    return len(landings) > 1 or any(ms - lifted_ms not in _CARRY_MS for ms in landings)
