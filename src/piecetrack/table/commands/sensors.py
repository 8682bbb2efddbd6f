"""Commands about the board's sensors."""

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.state import TableState


class ForgetCell(TableCommand):
    """Forget what the board's profile holds of a sensor that has been repaired."""

    name = "forget_cell"
    public = False
    syntax = (
        Syntax("forget CELL", "forget a repaired sensor's past", lambda words, _: ForgetCell(cell=words)),
    )

    cell: str
    """Named as in the readings."""

    def apply(self, state: TableState) -> None:
        stored_game = state.recorder.stored_game
        layout = stored_game.setup.layout
        squares = layout.names[: layout.grid_size]
        if (cell := layout.find(self.cell)) is None or cell >= layout.grid_size:
            raise CommandError(f"{excerpt(self.cell)} is not a cell from {squares[0]} to {squares[-1]}")
        state.recorder.profile.forget(
            stored_game.setup, squares[cell], stored_game.number - (not stored_game.is_played)
        )
