"""Telling from the sensors alone that the pieces stand ready for another game."""

from piecetrack.core.readings import Sensor
from piecetrack.decoder.model.evidence import differences
from piecetrack.decoder.model.missed_plies import MAX_UNSEEN
from piecetrack.decoder.model.occupancy import looks
from piecetrack.games import FREE
from piecetrack.games.positions import start_nodes
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.table.physical_position import blind_cells, looks_of
from piecetrack.table.sensor_state import SensorState


class Starts:
    def __init__(self) -> None:
        self._known: dict[Setup, list[bytes]] = {}

    def of(self, setup: Setup) -> list[bytes]:
        """What the sensors read at the start, for each way round that the board can lie."""
        if setup.game == FREE or setup.sensor == Sensor.TOUCH:
            return []
        if setup not in self._known:
            rules = setup.rules
            look = looks(rules, Sensor(setup.sensor))
            self._known = dict(list(self._known.items())[-1:])
            self._known[setup] = [root.board.translate(look) for root in start_nodes(rules, setup.layout)]
        return self._known[setup]

    def shown(
        self, history: History, sensor_state: SensorState, home: Setup, *, after_a_gap: bool = False
    ) -> Setup | None:
        """The game that the board is set up for, unless it is this one. After a gap, play may have begun."""
        if not history.rules:
            return None
        grid, sound = sensor_state.grid, ~blind_cells(history)
        for setup in history.setup, home:
            away = min(
                ((differences(start, grid) & sound).bit_count() for start in self.of(setup)), default=None
            )
            if away is not None and away <= 2 * MAX_UNSEEN * after_a_gap:
                into, board = sensor_state.rotation(history.game.rotation).into_game, history.nodes[-1].board
                recorded = bytes(board[into[cell]] for cell in range(len(grid))).translate(looks_of(history))
                astray = (differences(recorded, grid) & sound).bit_count()
                return setup if astray and (away <= astray or history.game.result != "*") else None
        return None
