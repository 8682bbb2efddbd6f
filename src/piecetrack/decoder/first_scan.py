"""Deciding whether a board's first readings are a scan of what stands on it, or already the first move.

Most boards begin by listing their cells, but some send only changes. The first rows are taken for changes,
with the pieces standing at the start, if each would change the starting position and one empties a cell.
Where a game starts on an empty board, a first row that comes alone is its first move.
"""

from functools import cached_property
from math import inf

from piecetrack.core.readings import Scan, Sensor, as_bytes, tag_state
from piecetrack.decoder.start_positions import StartPositions
from piecetrack.games import FREE
from piecetrack.games.protocol import EMPTY
from piecetrack.record.setup import Setup


class FirstScan:
    """Collects a board's first rows. Rows belong together if they are at most `gap_ms` apart."""

    def __init__(self, setup: Setup, gap_ms: int = 0) -> None:
        self.setup = setup
        self.rows: list[tuple[int, int, str]] = []
        """Each is a time, a cell's number and its state."""
        self.due: float = inf
        """The rows are complete once this time has passed."""
        self._gap_ms = gap_ms
        self._listed: dict[int, str] = {}
        self._has_lift = False

    @staticmethod
    def is_expected(setup: Setup) -> bool:
        """Pads show no standing piece. With neither rules nor start cells, every row sets a piece up."""
        return setup.sensor != Sensor.TOUCH and (setup.game != FREE or bool(setup.start))

    def add(self, ms: int, cell: int, state: str) -> bool:
        """Take a row, unless it changes a cell that was listed already. That ends the scan before it."""
        if self._listed.setdefault(cell, state) != state and self.due != inf:
            return False
        self.rows.append((ms, cell, state))
        self._has_lift = self._has_lift or state == "0"
        # Where sensors tell the sides apart, it takes a landing to show which side sits where.
        only_lifts = all(state == "0" for _, _, state in self.rows)
        self.due = (
            inf
            if only_lifts and len(self._possible_starts()) > 1 and self._senses_sides
            else ms + self._gap_ms
        )
        return True

    @property
    def state(self) -> Scan:
        """What every cell reads, if the rows are a scan."""
        return tuple(self._listed.get(cell, "0") for cell in range(len(self.setup.layout.names)))

    def assumed_start(self) -> Scan | None:
        """What every cell read before the rows, if they are changes. None if they are a scan.

        With no rules, nothing says which colour or letter a piece has, so it is given as `1`. A tag that
        is not known is given as `?` and the piece's name.
        """
        if not (self._has_lift or self._opens_alone):
            return None
        last = as_bytes(self.rows[-1][2:])[0]
        lifted = [cell for _, cell, state in self.rows if state == "0"]
        start = max(
            self._possible_starts(),
            key=lambda start: any(start[cell] == last for cell in lifted),
            default=None,
        )
        if start is None or self.setup.sensor != Sensor.TAG:
            return None if start is None else tuple(start.decode())
        setup = self.setup
        known = dict(zip(setup.pieces, setup.tag_ids, strict=False))
        tags = [(cell, known.get(piece) or f"?{piece}") for piece, cell in setup.start_cells.items()]
        return tuple(tag_state(tag for cell, tag in tags if cell == name) for name in setup.layout.names)

    @property
    def _opens_alone(self) -> bool:
        return len(self.rows) == 1 or (len(self.rows) > 1 and self.rows[0][0] < self.rows[1][0])

    @property
    def _senses_sides(self) -> bool:
        return self.setup.sensor in (Sensor.COLOUR, Sensor.PIECE)

    @cached_property
    def _starts(self) -> list[bytes]:
        setup, layout = self.setup, self.setup.layout
        if setup.game == FREE:
            cells = set(setup.start_cells.values())
            return ["".join("01"[name in cells] for name in layout.names).encode()]
        states = StartPositions(setup.rules, layout, setup.sensor).states
        return [state.ljust(len(layout.names), b"0") for state in states]

    def _possible_starts(self) -> list[bytes]:
        return [start for start in self._starts if self._could_follow(start)]

    def _could_follow(self, start: bytes) -> bool:
        if not start.strip(b"0"):
            return self._opens_alone
        grid_size = self.setup.layout.grid_size
        first_states = ((cell, state) for cell, state in self._listed.items() if cell < grid_size)
        return self._has_lift and all(
            (start[cell] == EMPTY) != (state == "0") for cell, state in first_states
        )
