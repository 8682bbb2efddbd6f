"""Giving a table what a board has read."""

from piecetrack.hardware.signals import CellStates
from piecetrack.record.events import Event
from piecetrack.server.first_frame import lifted_cell
from piecetrack.table.table import Table


def feed_cells(table: Table, ms: int, cells: CellStates, events: list[Event]) -> None:
    """Adds to `events`. Cells that the game in progress lacks are left out."""
    states = {cell: state for cell, state in cells.states.items() if cell in table.setup.layout.numbers}
    if cells.whole and cells.only_on_change and (lifted := lifted_cell(table.state, states)):
        events += table.scan(ms, table.state.sensor_state.stored | states | {lifted: "1"})
        events += table.feed(ms + 1, lifted, "0")
    elif cells.whole:
        # Storage that a scan leaves out may be wired otherwise, and reported by name.
        events += table.scan(ms, table.state.sensor_state.stored | states)
    else:
        for cell, state in states.items():
            events += table.feed(ms, cell, state)
