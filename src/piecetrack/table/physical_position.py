"""Which piece really stands on each sensor, where that may differ from the game."""

from collections.abc import Mapping
from dataclasses import replace

from piecetrack.core.errors import CommandError, SetupError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import TAG_ID, Sensor, as_bytes
from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.decoder.start_positions import states_by_kind
from piecetrack.games.protocol import EMPTY
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import unplayed_game
from piecetrack.table.hands import GuidedHands
from piecetrack.table.known_tags import tags_of, with_tags
from piecetrack.table.recorder import Recorder
from piecetrack.table.replayer import BOUNCE_MS
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.tagged_hands import TaggedHands


def piece_states_of(history: History) -> bytes:
    """What a sensor reads for each kind of piece. Empty in a game with no rules."""
    return states_by_kind(history.rules, history.setup.sensor) if history.rules else b""


def blind_cells(recorder: Recorder) -> int:
    """The cells whose readings say nothing: their sensors are faulty, or their pieces stand off centre."""
    setup, faults = recorder.stored_game.setup, recorder.stored_game.game.faults
    names = (*recorder.unseated, *(fault.cell for fault in faults))
    return setup.layout.mask_of(names) | recorder.profile.dead(setup)


def as_recorded(history: History, sensor_state: SensorState) -> dict[str, int]:
    """The sensor on which the game has each piece."""
    onto = sensor_state.rotation(history.game.rotation).onto_board
    return {piece: onto[cell] for piece, cell in history.last.cells.items() if cell != OFF}


def tags_in_play(recorder: Recorder) -> dict[str, str]:
    """The tags of the game in progress, with those that the decoder has found out."""
    looks = recorder.follower.looks if recorder.follower else {}
    found = {piece: tag for piece, tag in looks.items() if TAG_ID.fullmatch(tag)}
    return tags_of(with_tags(recorder.stored_game.setup, found))


def hands_from(
    recorder: Recorder,
    sensor_state: SensorState,
    cells: Mapping[str, int],
    ms: int,
    tags: Mapping[str, str] | None = None,
) -> GuidedHands:
    """A tracker of the hands that starts with these pieces on these cells. `tags` replace the game's."""
    history, layout = recorder.history, sensor_state.layout
    sensor, holds = Sensor(history.setup.sensor), [cell.holds for cell in layout.cells]
    hands: GuidedHands
    if sensor is Sensor.TAG:
        known = tags_in_play(recorder) if tags is None else tags
        hands = TaggedHands(sensor_state.readings[: layout.grid_size], holds, known)
    else:
        hands = GuidedHands(sensor, piece_states_of(history), sensor_state.grid, holds)
    hands.kinds = dict(history.last.kinds)
    hands.assume_position(cells, blind_cells(recorder), ms)
    return hands


def after_play(recorder: Recorder, sensor_state: SensorState, ms: int) -> GuidedHands:
    """The last position that the decoder saw, illegal moves included, and all that was handled since."""
    history, follower, reading_log = recorder.history, recorder.follower, recorder.reading_log
    if not (history.rules and isinstance(follower, RulesFollower)):
        return hands_from(recorder, sensor_state, as_recorded(history, sensor_state), ms)
    ply = follower.last_ply
    while ply and ply.node.shown_result:
        ply = ply.parent
    if ply is None:
        return hands_from(recorder, sensor_state, {}, ms)
    grid, node = sensor_state.layout.grid_size, ply.node
    since = min(max(ply.done_ms + BOUNCE_MS, reading_log.start_ms), ms)
    tidied = node.action.uncarried_cells | node.action.turned_cells if node.action else 0
    # Taking victims off, and turning pieces, are part of the move.
    for at, cell, _ in reading_log.after(since):
        if cell < grid and not tidied >> cell & 1:
            break
        since = at
    standing = {cell: piece for piece, cell in node.pieces.cells.items() if cell != OFF}
    readings = as_bytes(reading_log.state_at(since)[:grid])
    hands = GuidedHands(Sensor(history.setup.sensor), piece_states_of(history), readings, [1] * grid)
    hands.kinds = dict(history.last.kinds) | {piece: node.board[cell] for cell, piece in standing.items()}
    hands.last_moved = standing.get(node.action.carries[0][1]) if node.action else None
    blind = blind_cells(recorder)
    hands.assume_position(node.pieces.cells, blind, since)
    for at, cell, state in reading_log.after(since):
        if cell < grid and not blind >> cell & 1:
            hands.wait(at)
            hands.feed(at, cell, state)
    hands.wait(float("inf"))
    for cell, piece in standing.items():  # a promoted pawn may have been swapped at leisure
        is_unknown = hands.standing.get(cell, piece) is None and piece not in hands.standing.values()
        promoted = node.board[cell] != history.placement(0).kinds.get(piece) if is_unknown else False
        if promoted and hands.fits(piece, hands.state[cell]):
            hands.put(piece, cell)
    return hands


def as_it_stands(
    history: History, hands: GuidedHands, sensor_state: SensorState, turn: str | None, ms: int
) -> tuple[Setup, Game]:
    """A game that starts from what is on the board, with each piece under its old name if it can be."""
    rules, layout = history.rules, sensor_state.layout
    assert rules
    into = sensor_state.rotation(history.game.rotation).into_game
    states = piece_states_of(history)
    board, unclear = bytearray([EMPTY]) * layout.grid_size, []
    for cell, piece in hands.standing.items():
        sensed = [kind for kind in rules.kinds if states[kind] == hands.state[cell]]
        if piece or len(sensed) == 1:
            board[into[cell]] = hands.kinds[piece] if piece else sensed[0]
        else:
            unclear.append(layout.names[into[cell]])
    if unclear:
        where = " ".join(sorted(unclear))
        raise CommandError(f"the sensors can't tell what stands on {where}; give the position as a FEN")
    if turn is not None and turn not in rules.sides:
        raise CommandError(f"the side to move is {' or '.join(rules.sides)}")

    position = history.nodes[-1].position
    mover = (hands.last_moved or "").partition(":")[0]
    likely = (rules.sides.index(mover) + 1) % len(rules.sides) if mover in rules.sides else position.turn
    turns = [rules.sides.index(turn)] if turn else [likely, *range(len(rules.sides))]
    refusals = []
    for side in turns:  # the other side must be to move if its king is in check
        try:
            setup = replace(history.setup, start=position.rearranged(bytes(board), side))
        except SetupError as error:
            refusals.append(str(error).removeprefix("the start "))
            continue
        if unusable := [layout.names[at] for at, kind in enumerate(board) if kind != setup.rules.board[at]]:
            raise CommandError(f"no piece may stand on {' '.join(unusable)} in this game")
        game = unplayed_game(setup, ms, history.game.rotation)
        # Pieces that enter the board are numbered on from those that are there, so those are numbered anew.
        if not rules.slots or None in hands.standing.values():
            return setup, game
        named = sorted((into[cell], piece) for cell, piece in hands.standing.items() if piece)
        names = {layout.names[cell]: piece for cell, piece in named}
        return setup, replace(game, position=names)
    raise CommandError(f"the position on the board {refusals[0]}. If it is misread, give it as a FEN")
