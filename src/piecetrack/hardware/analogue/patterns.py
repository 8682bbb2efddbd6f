"""What a game says may be standing on the board, which is what the levels are learned from."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.decoder.start_positions import StartPositions
from piecetrack.games import FREE
from piecetrack.hardware.analogue.reader import Patterns
from piecetrack.record.history import History
from piecetrack.record.setup import Setup


class CellPatterns(NamedTuple):
    """`Patterns` by the sensors' names. Each gives every cell of the grid."""

    starts: Sequence[Mapping[str, str]]
    position: Mapping[str, str] | None = None
    first: str = "w"

    def on(self, wiring: Sequence[str | None]) -> Patterns:
        """The same by channel. Nothing is known of storage, or of a channel that is not wired."""

        def spelt(pattern: Mapping[str, str]) -> str:
            return "".join([pattern.get(cell or "", "?") for cell in wiring])

        position = spelt(self.position) if self.position else None
        return Patterns([*map(spelt, self.starts)], position, self.first)


@lru_cache(maxsize=4)
def patterns_for(setup: Setup) -> CellPatterns:
    """The starting position, upright first."""
    grid = setup.layout.names[: setup.layout.grid_size]
    if setup.game == FREE:
        filled = set(setup.start_cells.values())
        return CellPatterns([{cell: "01"[cell in filled] for cell in grid}])
    starts = StartPositions(setup.rules, setup.layout, Sensor.COLOUR)
    node = starts.nodes[0]
    movers = [state for cell, state in enumerate(starts.states[0].decode()) if node.movers >> cell & 1]
    first = movers[0] if movers else "b" if setup.sides[0].lower() == "black" else "w"
    return CellPatterns([dict(zip(grid, each.decode(), strict=True)) for each in starts.states], first=first)


def patterns_in(history: History, usual: Setup) -> CellPatterns:
    """The starts of this game and of the table's usual one, and the position that this one has reached."""
    setup, layout, placement = history.setup, history.setup.layout, history.last
    onto = layout.rotations[history.game.rotation // 90] or range(layout.grid_size)
    position = dict.fromkeys(layout.names[: layout.grid_size], "0")
    for piece, cell in placement.cells.items():
        if cell != OFF and cell < layout.grid_size:
            colour = history.rules.colours[placement.kinds[piece]] if history.rules else "1"
            position[layout.names[onto[cell]]] = colour
    own = patterns_for(setup)
    starts = [*own.starts, *(each for each in patterns_for(usual).starts if each not in own.starts)]
    return CellPatterns(starts, position, own.first)
