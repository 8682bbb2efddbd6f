"""What tags show to be wrong with the start of a game."""

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, tags_in
from piecetrack.table.known_tags import tags_of
from piecetrack.table.mode import Mode
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.view import Fix, View


def misplaced_and_absent(view: View, sensor_state: SensorState) -> tuple[list[Fix], list[Fix]]:
    """The pieces that stand on wrong cells, and those that are still to be put on the board.

    Once the game has begun, only a piece that has stood so from the start counts. Any other is being moved.
    """
    history, layout, tags = view.history, sensor_state.layout, tags_of(view.stored_game.setup)
    if history.setup.sensor != Sensor.TAG or history.game.moves or view.mode is Mode.OVER:
        return [], []
    is_waiting, readings = view.mode is Mode.WAITING, sensor_state.readings
    read = {
        tag: layout.names[cell]
        for cell in range(layout.grid_size)
        if is_waiting or sensor_state.changed_ms[cell] <= history.game.began_ms
        for tag in tags_in(readings[cell])
    }
    misplaced, absent = [], []
    for piece, cell in history.last.cells.items():
        if piece not in tags or (cell != OFF and tags[piece] in tags_in(readings[cell])):
            continue
        found, belongs = read.get(tags[piece]), f"the {history.label(piece, None)} belongs"
        if cell == OFF:
            misplaced += [Fix(found, None, f"{belongs} off the board, not on {found}")] if found else []
        elif found:
            name = layout.names[cell]
            misplaced.append(Fix(name, piece, f"{belongs} on {name}, not on {found}"))
        elif is_waiting:
            absent.append(Fix(layout.names[cell], piece, f"{belongs} on {layout.names[cell]}"))
    return misplaced, absent
