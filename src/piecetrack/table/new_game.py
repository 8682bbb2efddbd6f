"""Which game a table should begin, once the pieces stand at a start that is not the recorded position.

During play the decoder weighs a new game against its other hypotheses. The table asks as well, because no
decoder runs while it guides the players, and because the next game may be of another kind.
"""

from functools import lru_cache

from piecetrack.core.readings import Sensor
from piecetrack.decoder.model.missed_plies import MAX_UNSEEN
from piecetrack.decoder.start_positions import StartPositions, differences
from piecetrack.games import FREE
from piecetrack.record.setup import Setup
from piecetrack.table.physical_position import blind_cells, piece_states_of
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState


@lru_cache(maxsize=16)
def _start_positions(setup: Setup) -> StartPositions:
    return StartPositions(setup.rules, setup.layout, setup.sensor)


def next_setup(
    recorder: Recorder,
    sensor_state: SensorState,
    default_setup: Setup,
    *,
    after_missed_readings: bool = False,
) -> Setup | None:
    """The game that the board is set up for, unless it is this one.

    After missed readings, play may have begun, so a few cells may differ from the start.
    """
    history = recorder.history
    if not history.rules or history.setup.sensor == Sensor.TOUCH:
        return None
    grid, blind = sensor_state.grid, blind_cells(recorder)
    tolerance = 2 * MAX_UNSEEN if after_missed_readings else 0
    for setup in history.setup, default_setup:
        if setup.game == FREE:
            continue
        if ready := _start_positions(setup).ready(grid, tolerance, blind):
            into, board = sensor_state.rotation(history.game.rotation).into_game, history.nodes[-1].board
            recorded = bytes(board[into[cell]] for cell in range(len(grid))).translate(
                piece_states_of(history)
            )
            from_start = min(cells.bit_count() for _, cells in ready)
            from_record = (differences(recorded, grid) & ~blind).bit_count()
            is_over = history.game.result != "*"
            return setup if from_record and (from_start <= from_record or is_over) else None
    return None
