"""Going on with a game that was begun on another board."""

from dataclasses import replace

from pydantic import InstanceOf

from piecetrack.core.readings import Sensor
from piecetrack.decoder.start_positions import differences
from piecetrack.record.game import Game, Move
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame
from piecetrack.table import edits, physical_position
from piecetrack.table.commands.checks import require_magnet_still
from piecetrack.table.commands.command import TableCommand
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState


class TakeOver(TableCommand):
    """Make this the game in progress. The pieces are guided into place, unless they stand so already."""

    name = "take_over"

    game: InstanceOf[StoredGame]
    at_ms: int
    """The time on the other board's table."""

    def apply(self, state: TableState) -> None:
        require_magnet_still(state)
        recorder, theirs, late = state.recorder, self.game, state.now - self.at_ms
        edits.check_same_board(recorder.stored_game.setup.layout, theirs.setup.layout)
        setup = edits.on_this_board(theirs.setup, recorder.stored_game.setup)
        standing = _rotation_as_it_stands(state, History(setup, theirs.game))
        recorder.finish_following(state.now)
        guidance = state.leave_play()
        edits.choose_rotation(state, guidance, setup)
        if standing is not None:
            guidance.rotation = state.sensor_state.rotation(standing)
        # The faults were those of the other board's sensors.
        game = replace(_later(theirs.game, late), rotation=guidance.rotation.degrees, faults=(), missed=())
        state.open(setup, game, confirmed=True)
        opened = recorder.stored_game
        whole = replace(
            opened,
            tags=theirs.tags,
            begun=True,
            confirmed=theirs.confirmed | opened.confirmed,
            clock=theirs.clock and theirs.clock.shifted(late),
        )
        recorder.amend(whole, state.now)
        if standing is None:
            guidance.reviewed = True  # the pieces may well stand at the start, and that begins no other game
            state.guide_to_game(guidance, same_game=False)
        else:
            state.guide_from(
                physical_position.as_recorded(recorder.history, state.sensor_state), Mode.MATCHING
            )


def _rotation_as_it_stands(state: TableState, history: History) -> int | None:
    """The rotation in which the sensors show the game's last position, if there is one."""
    if not history.rules or history.setup.sensor in (Sensor.TOUCH, Sensor.TAG):
        return None
    sensors, board = state.sensor_state, history.nodes[-1].board
    states, blind = physical_position.piece_states_of(history), physical_position.blind_cells(state.recorder)
    for degrees in sorted(edits.rotations_of(history.setup), key=lambda each: each != history.game.rotation):
        into = sensors.rotation(degrees).into_game
        expected = bytes(board[into[cell]] for cell in range(len(sensors.grid)))
        if not differences(expected.translate(states), sensors.grid) & ~blind:
            return degrees
    return None


def _later(game: Game, ms: int) -> Game:
    def later(moves: tuple[Move, ...]) -> tuple[Move, ...]:
        return tuple(replace(move, at_ms=move.at_ms + ms, done_ms=move.done_ms + ms) for move in moves)

    return replace(
        game,
        moves=later(game.moves),
        continuation=later(game.continuation),
        variations=tuple(
            replace(each, moves=later(each.moves), continuation=later(each.continuation))
            for each in game.variations
        ),
        unexplained=tuple(replace(each, at_ms=each.at_ms + ms) for each in game.unexplained),
        began_ms=game.began_ms + ms,
    )
