"""Turns a table's piece in hand into `Lifted` events."""

from piecetrack.core.readings import Sensor
from piecetrack.games import FREE
from piecetrack.record.events import Event, Lifted
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState

_GLIMPSE_MS = 50
"""Readings that follow each other faster than this are not worth a view each."""
_REPEAT_MS = 1000
"""A sensor that shows the same lift again within this time is bouncing or flickering."""


class LiftWatcher:
    """Announces each piece that is picked up during play, once."""

    def __init__(self, state: TableState) -> None:
        self._state = state
        self._reading_ms = state.now
        self._held: tuple[str, str] | None = None
        self._last_lifts: dict[str, tuple[str, int]] = {}
        """For each piece: the cell that it was last lifted from, and when that cell's sensor changed."""

    def before_reading(self, events: list[Event]) -> None:
        """Readings may come in a batch, in which a piece is both lifted and put down."""
        last, self._reading_ms = self._reading_ms, self._state.now
        if self._reading_ms - last >= _GLIMPSE_MS:
            self.look(events)

    def look(self, events: list[Event]) -> None:
        """Add a new lift, if there is one, to the events that wait to be announced."""
        before, self._held = self._held, self._piece_in_hand()
        if self._held is None:
            return
        (piece, cell), view, sensors = self._held, self._state.view, self._state.sensor_state
        sensor = view.sensors[cell]
        changed_ms = sensors.changed_ms[sensors.layout.numbers[sensor]]
        last, self._last_lifts[piece] = self._last_lifts.get(piece), (cell, changed_ms)
        still_held = before and before[0] == piece
        repeated = still_held or (last and last[0] == cell and changed_ms - last[1] < _REPEAT_MS)
        faulty = any(fault.cell == sensor for fault in view.stored_game.game.faults)
        if not (repeated or faulty):
            events.append(Lifted(max(changed_ms, events[-1].at_ms if events else 0), piece, cell))

    def _piece_in_hand(self) -> tuple[str, str] | None:
        view = self._state.view
        if view.mode is not Mode.PLAY or view.in_hand is None:
            return None
        cell = next((figure.cell for figure in view.figures if figure.name == view.in_hand), None)
        setup = view.stored_game.setup
        # Halfway through castling, the view names a piece that has landed.
        has_landed = cell in view.sensed and setup.game != FREE and setup.sensor != Sensor.TOUCH
        return None if cell is None or has_landed else (view.in_hand, cell)
