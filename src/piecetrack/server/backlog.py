"""Taking readings from a board that keeps each one until it has a receipt for it. There is no I/O here.

Such a board begins every connection by sending again all that it has no receipt for. The journal stores,
in the same record as the readings, how far the board's clock has been followed. So after any failure, each
reading is either on disk and dropped when it comes again, or is not and is taken then.
"""

from piecetrack.formats.backlog_lines import BacklogPlace, BoardMoment
from piecetrack.hardware.signals import CellStates
from piecetrack.server.clock import TableTime
from piecetrack.storage.journal import Journal
from piecetrack.table.postponing import postpone
from piecetrack.table.table import Table

_LATE_SECONDS = 1.0
_MOST_DRIFT = 0.001
"""How much slower than the host's a board's clock may run."""
_MANY_READINGS = 64
"""A board may wait for its receipt after so many, so they are synced at once."""


class BacklogIntake:
    """Drops the readings that have come before, times the late ones, and knows which receipt is awaited.

    The readings of any other board pass through it unchanged.
    """

    def __init__(self, journal: Journal, clock: TableTime) -> None:
        self._journal, self._clock = journal, clock
        self.asked: BoardMoment | None = None
        """What the board awaits a receipt for."""
        self._place: BacklogPlace | None = None
        """None unless this connection has opened a backlog."""
        self._is_late = False
        self._opened_ms = self._new_from_ms = self._unconfirmed = 0
        self._zero = self._heard = 0.0
        """The host's time at which the board's clock read 0, and at which its last line came."""

    def end_connection(self) -> None:
        self._place = None

    def confirm(self, moment: BoardMoment) -> None:
        """Note that this receipt is being given. The board may have asked for a later one meanwhile."""
        if self.asked == moment:
            self.asked = None

    def take(self, cells: CellStates) -> CellStates | None:
        """The reading, if it is news. If it is late, its `arrived` becomes when the board read it."""
        line, ms = cells.backlog, cells.board_ms
        if line and line.run:
            self._open(BoardMoment(line.run, line.ms), cells.arrived)
            return None
        if self._place is None or ms is None:
            self._set_late(False, cells.arrived)
            return None if line else cells
        read_at = self._time_of(ms, cells.arrived)
        self._set_late(ms < self._opened_ms or cells.arrived - read_at > _LATE_SECONDS, cells.arrived)
        if line:
            self._ask(BoardMoment(self._place.run, ms))
        if ms < self._new_from_ms:
            return None
        # Other rows of the same scan may be still to come. To take a row twice is harmless, unlike a press.
        self._keep(self._place._replace(ms=ms + bool(line or cells.pressed)))
        if line or (self._is_late and _changes_nothing(self._journal.table, cells)):
            return None
        self._unconfirmed += 1
        return cells._replace(arrived=read_at) if self._is_late else cells

    def stamp(self, cells: CellStates) -> int:
        """The table's time for what `take` has just returned, which must be fed next."""
        table, place, board_ms = self._journal.table, self._place, cells.board_ms
        if place is None or board_ms is None:
            return self._clock.stamp(cells.arrived, board_ms, table.now)
        # The offset outlasts a restart, after which the host's clock says little about the last reading.
        true_ms = board_ms + place.offset_ms if self._is_late and place.offset_ms is not None else None
        ms = self._clock.stamp(cells.arrived, board_ms, max(table.now, true_ms or 0))
        if self._is_late:
            postpone(table.state, ms - self._clock.postponed_ms if true_ms is None else true_ms, ms)
        self._keep(place._replace(offset_ms=ms - board_ms))
        return ms

    def _open(self, now: BoardMoment, arrived: float) -> None:
        known = self._journal.backlog_place
        # A table that has seen nothing of the board needs the scan with which a backlog begins.
        has_seen_board = self._journal.table.state.first_scan is None
        self._place = known if known and known.run == now.run and has_seen_board else BacklogPlace(now.run)
        self._new_from_ms, self._opened_ms = self._place.ms, now.ms
        self._zero, self._heard = arrived - now.ms / 1000, arrived
        self._set_late(True, arrived)

    def _keep(self, place: BacklogPlace) -> None:
        self._place = self._journal.backlog_place = place

    def _set_late(self, is_late: bool, seconds: float) -> None:
        self._is_late = is_late
        if is_late:
            self._clock.hold(seconds)
        else:
            self._clock.release()

    def _time_of(self, ms: int, arrived: float) -> float:
        """No line comes before it was sent, so the quickest one so far relates the two clocks best."""
        drifted = self._zero + _MOST_DRIFT * (arrived - self._heard)
        self._zero, self._heard = min(drifted, arrived - ms / 1000), arrived
        return self._zero + ms / 1000

    def _ask(self, moment: BoardMoment) -> None:
        self.asked = moment
        if self._unconfirmed >= _MANY_READINGS:
            self._journal.sync_next()
        self._unconfirmed = 0


def _changes_nothing(table: Table, cells: CellStates) -> bool:
    """Such a reading has no need of a place in the table's time, which may have moved on."""
    numbers, readings = table.setup.layout.numbers, table.state.sensor_state.readings
    if cells.pressed or table.state.first_scan is not None:
        return False
    return all(readings[numbers[cell]] == state for cell, state in cells.states.items() if cell in numbers)
