"""The first scan of a board that sends one only when something changes, as a LiBoard does.

If it was on already, that scan shows the first piece to be moved in the air. Taken as it is, it would be a
start with a dead sensor.
"""

from collections.abc import Mapping

from piecetrack.core.readings import Sensor
from piecetrack.decoder.start_positions import StartPositions
from piecetrack.table.state import TableState


def lifted_cell(table: TableState, states: Mapping[str, str]) -> str | None:
    """The one square that a first scan lacks, if the pieces otherwise stand at the start."""
    setup, rules = table.recorder.stored_game.setup, table.recorder.history.rules
    if table.first_scan is None or rules is None or setup.sensor != Sensor.PRESENCE:
        return None
    layout = setup.layout
    grid = "".join(states.get(name, "0") for name in layout.names[: layout.grid_size]).encode()
    ready = StartPositions(rules, layout, setup.sensor).ready(grid, 1, 0)
    differing = layout.names_in(min((cells for _, cells in ready), key=int.bit_count, default=0))
    return next((cell for cell in differing if states.get(cell) == "0"), None)
