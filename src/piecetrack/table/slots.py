"""Keeps `SensorState.slot_contents` true: which piece really lies in each slot."""

from collections.abc import Iterator, Mapping
from itertools import chain

from piecetrack.core.readings import Sensor, Storage
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.table import slots_in_guidance
from piecetrack.table.guidance import Guidance
from piecetrack.table.hands import CAPTURE_TOUCH_MS
from piecetrack.table.physical_position import after_play
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.slot_memory import (
    IN_HAND_MS,
    UNKNOWN,
    LoosePiece,
    PhysicalPiece,
    SlotChange,
    as_sensed,
    not_on_board,
    parsed,
    senses_slots,
    written,
)
from piecetrack.table.slot_swaps import follow_swaps
from piecetrack.table.slots_in_play import RECENT_PLIES, SlotMatching, promoted_at, victims_of

_BLINK_MS = 250
"""A slot's change that is reversed within this time was no piece arriving or leaving."""
_MOST_CHANGES = 200
"""More than a game makes. It bounds the work that a faulty sensor can cause."""


def remember(sensor_state: SensorState, recorder: Recorder, guidance: Guidance | None) -> None:
    """Bring `slot_contents` up to date with the readings, and with the game or the guidance."""
    memory, setup = sensor_state.slot_memory, recorder.stored_game.setup
    if not (guidance or memory.hands):
        follow_swaps(sensor_state, recorder)
    if setup.storage != Storage.SLOTS and not (guidance or memory.hands or sensor_state.slot_contents):
        memory.number = memory.history = None
        return
    if memory.readings is None:
        memory.readings = _slot_readings(sensor_state, setup)
        _begin_play(sensor_state, recorder, guidance.played if guidance else recorder.history, resumed=True)
    if guidance:
        if memory.hands is not guidance.guide.hands:
            _begin_guidance(sensor_state, guidance)
        _follow_guidance(sensor_state, setup, guidance.history)
        if setup.storage == Storage.SLOTS:
            unknown = (cell for cell, name in guidance.guide.hands.standing.items() if name is None)
            guidance.guide.name_unknown({cell: memory.on_board.get(cell, UNKNOWN).kind for cell in unknown})
        return
    if memory.hands:
        _end_guidance(sensor_state, recorder)
    elif memory.number != recorder.stored_game.number:
        _begin_play(sensor_state, recorder, recorder.history)
    _follow_play(sensor_state, recorder)


def after_magnet(sensor_state: SensorState, setup: Setup, pieces: Mapping[str, PhysicalPiece]) -> None:
    """Take it that the magnet has left these pieces on these cells, and that there are no others."""
    memory, layout = sensor_state.slot_memory, sensor_state.layout
    memory.readings = readings = _slot_readings(sensor_state, setup)
    memory.on_board, contents = {}, {}
    for loose in [each for each in memory.loose if each.piece.name and each.piece in pieces.values()]:
        memory.loose.remove(loose)
    for cell, piece in pieces.items():
        if layout.numbers.get(cell, layout.grid_size) < layout.grid_size:
            memory.on_board[layout.numbers[cell]] = piece
        elif readings.get(cell) == "0" and senses_slots(setup):  # its reading may be on the way
            memory.loose.append(LoosePiece(piece, None, piece.kind, sensor_state.last_change_ms))
        else:
            contents[cell] = piece
    sensor_state.slot_contents = written(setup, contents)


def _slot_readings(sensor_state: SensorState, setup: Setup) -> dict[str, str]:
    return sensor_state.stored if setup.storage == Storage.SLOTS else {}


def _changed_slots(sensor_state: SensorState, setup: Setup) -> Iterator[tuple[int, str, str]]:
    """The time, the slot and its reading, for each change since the last call."""
    memory, readings = sensor_state.slot_memory, _slot_readings(sensor_state, setup)
    before, memory.readings = memory.readings or {}, readings
    for slot, reading in readings.items() if readings != before else ():
        if reading == before.get(slot, "0"):
            continue
        ms = sensor_state.changed_ms[sensor_state.layout.numbers[slot]]
        if setup.sensor != Sensor.TOUCH:
            yield ms, slot, reading
        elif reading != "0":  # a pad is pressed both to put a piece down and to pick it up
            yield ms, slot, "0" if slot in sensor_state.slot_contents else "1"


def _begin_play(
    sensor_state: SensorState, recorder: Recorder, history: History, *, resumed: bool = False
) -> None:
    """Take the slots' contents as settled, and collect their changes from now on."""
    memory, setup, moves = sensor_state.slot_memory, history.setup, history.game.moves
    contents = parsed(setup, sensor_state.slot_contents)
    memory.number, memory.history, memory.changes = recorder.stored_game.number, None, []
    memory.since_ms = max(sensor_state.last_change_ms, moves[-1].done_ms if moves else 0)
    memory.off_since = {} if history.rules else dict.fromkeys(history.game.off, memory.since_ms)
    if senses_slots(setup):
        filled = (slot for slot, reading in (memory.readings or {}).items() if reading != "0")
        memory.before = {slot: contents.get(slot) for slot in filled}
    else:
        memory.before = dict(contents)
    if resumed and history.rules:
        first_kinds, slots = history.placement(0).kinds, {piece: at for at, piece in memory.before.items()}
        for name, kind in promoted_at(history, len(moves)).items():
            if PhysicalPiece(name, first_kinds[name]) in slots:
                memory.stand_ins[name] = PhysicalPiece("", kind)
        # These captures may yet be corrected, and the slots then hold other pieces.
        for name, _, taken_ms, _ in victims_of(history, memory):
            if slot := slots.get(PhysicalPiece(name, first_kinds.get(name, 0))):
                del memory.before[slot]
                memory.changes.append(SlotChange(int(taken_ms), slot, "1", (name,)))
    memory.stand_ins_before = dict(memory.stand_ins)


def _follow_play(sensor_state: SensorState, recorder: Recorder) -> None:
    memory, history = sensor_state.slot_memory, recorder.history
    if len(memory.changes) > _MOST_CHANGES:
        _begin_play(sensor_state, recorder, history)
    changed = list(_changed_slots(sensor_state, history.setup))
    for ms, slot, reading in changed:
        changes = memory.changes
        last = changes[-1] if changes else None
        if last and last.slot == slot and ms - last.ms < _BLINK_MS and "0" in (last.reading, reading):
            changes.pop()
            continue
        lifted = _just_lifted(sensor_state, recorder, ms) if reading != "0" else ()
        board_ms = max(sensor_state.changed_ms[: sensor_state.layout.grid_size])
        follows_slot = bool(last and last.reading == "0" and board_ms < last.ms)
        changes.append(SlotChange(ms, slot, reading, lifted, len(history.game.moves), follows_slot))
    if changed or (history is not memory.history and _may_match_otherwise(sensor_state, history)):
        _match(sensor_state, history, _standing(history) if recorder.stored_game.begun else set())
    memory.history = history


def _standing(history: History) -> set[str]:
    game = history.game
    return {*game.position.values(), *chain.from_iterable(game.stacks.values())}


def _may_match_otherwise(sensor_state: SensorState, history: History) -> bool:
    """Whether the game has changed in a way that could concern the slots."""
    memory, moves = sensor_state.slot_memory, history.game.moves
    if memory.history is None or memory.history.game.off != history.game.off:
        return True
    recent_ms = moves[-RECENT_PLIES - 2].done_ms if len(moves) > RECENT_PLIES + 1 else 0
    return (memory.changes[-1].ms if memory.changes else memory.since_ms) >= recent_ms


def _just_lifted(sensor_state: SensorState, recorder: Recorder, ms: int) -> tuple[str, ...]:
    if not recorder.stored_game.begun:
        return ()
    hands = after_play(recorder, sensor_state, ms)
    since, moves = ms - IN_HAND_MS, recorder.stored_game.game.moves
    if moves and hands.sensor is Sensor.TOUCH:
        since = max(since, moves[-1].done_ms + CAPTURE_TOUCH_MS)
    held = [each.piece for each in reversed(hands.held) if each.piece and each.ms >= since]
    seen = {*hands.cells, *(each.piece for each in hands.held)}
    # A capturer that has landed leaves its victim neither standing nor held.
    gone = [piece for piece in recorder.stored_game.game.position.values() if piece not in seen]
    stored = sensor_state.slot_contents.values()
    gone = [piece for piece in gone if piece not in stored]
    return (*held, *(gone if len(gone) == 1 else ()))


def _match(sensor_state: SensorState, history: History, standing: set[str]) -> None:
    memory, game = sensor_state.slot_memory, history.game
    if not history.rules:
        memory.off_since = {
            name: memory.off_since.get(name, sensor_state.last_change_ms) for name in game.off
        }
    matching = SlotMatching(memory, history, standing, memory.readings or {})
    memory.stand_ins = matching.stand_ins
    sensor_state.slot_contents = written(history.setup, matching.contents)


def _begin_guidance(sensor_state: SensorState, guidance: Guidance) -> None:
    memory, played = sensor_state.slot_memory, guidance.played
    if memory.hands is None and memory.number is not None and played.setup.layout is sensor_state.layout:
        _match(sensor_state, played, guidance.found_pieces)
    first_kinds = played.placement(0).kinds
    memory.stand_ins, memory.swapped = memory.swapped | memory.stand_ins, {}
    memory.hands, memory.on_board = guidance.guide.hands, {}
    memory.loose.clear()
    for cell, name in guidance.found.items():
        piece = memory.stand_ins.get(name) or PhysicalPiece(name, first_kinds.get(name, 0)) if name else None
        memory.on_board[cell] = as_sensed(played.setup, piece, chr(memory.hands.state[cell])) or UNKNOWN


def _follow_guidance(sensor_state: SensorState, setup: Setup, history: History) -> None:
    memory, first_kinds = sensor_state.slot_memory, history.placement(0).kinds if history.rules else {}
    assert memory.hands
    slots_in_guidance.follow_board(memory, setup, first_kinds, sensor_state.last_change_ms)
    contents = parsed(setup, sensor_state.slot_contents)
    for ms, slot, reading in _changed_slots(sensor_state, setup):
        if slot in contents or (reading == "0" and senses_slots(setup)):
            piece = contents.pop(slot, UNKNOWN)
            memory.loose.append(LoosePiece(piece, None, piece.kind, ms))
        if reading != "0" and (
            put := slots_in_guidance.arrival(memory, setup, first_kinds, slot, reading, ms)
        ):
            contents[slot] = put
    if not senses_slots(setup):
        beneath = (
            PhysicalPiece(name or "", 0) for name in chain.from_iterable(memory.hands.beneath.values())
        )
        contents = not_on_board(setup, contents, [*memory.on_board.values(), *beneath])
    sensor_state.slot_contents = written(setup, contents)


def _end_guidance(sensor_state: SensorState, recorder: Recorder) -> None:
    memory, history = sensor_state.slot_memory, recorder.history
    assert memory.hands
    _follow_guidance(sensor_state, history.setup, history)
    first_kinds = history.placement(0).kinds if history.rules else {}
    memory.stand_ins = {name: piece for name, piece in memory.stand_ins.items() if name in history.game.off}
    for cell, name in memory.hands.standing.items():
        if name:
            slots_in_guidance.note_stand_in(memory, name, memory.on_board.get(cell, UNKNOWN), first_kinds)
    _begin_play(sensor_state, recorder, history)
    memory.hands, memory.swapped_in = None, recorder.stored_game.number
