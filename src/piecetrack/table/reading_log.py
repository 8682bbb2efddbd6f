"""The readings of play, kept so that they can be decoded again from any moment."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter

from piecetrack.core.layout import OFF
from piecetrack.core.readings import FAINT, Scan

Row = tuple[int, int, str]
"""A time, a cell's number, and its state. For the cell `OFF`, it is a user's request: see `Follower.feed`."""

_MOST_ROWS = 20_000
"""Some fifty games' worth. It bounds the memory and the replay that a flickering sensor can cause."""

_time = itemgetter(0)


class ReadingLog:
    """What every cell read at a starting time, and the readings since."""

    def __init__(self, ms: int, state: Scan, rows: Iterable[Row] = ()) -> None:
        self.start_ms = ms
        self.start = state
        self.rows = list(rows)

    @property
    def end_ms(self) -> int:
        return self.rows[-1][0] if self.rows else self.start_ms

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if len(self.rows) > _MOST_ROWS:
            self.forget_until(self.rows[_MOST_ROWS // 2][0])

    def state_at(self, ms: float) -> Scan:
        state = list(self.start)
        for _, cell, value in self.rows[: self.count_until(ms)]:
            if cell != OFF and value not in FAINT:
                state[cell] = value
        return tuple(state)

    def after(self, ms: int) -> list[Row]:
        """The later rows, without the faint ones."""
        return [row for row in self.rows[self.count_until(ms) :] if row[2] not in FAINT]

    def forget_until(self, ms: int) -> None:
        if ms > self.start_ms:
            self.start_ms, self.start, self.rows = ms, self.state_at(ms), self.rows[self.count_until(ms) :]

    def end_at(self, ms: int, state: Scan) -> None:
        """Drop what was read after this time, and go on as if the cells had then read so."""
        del self.rows[self.count_until(ms) :]
        if ms <= self.start_ms:
            self.start = state
            return
        pairs = enumerate(zip(self.state_at(ms), state, strict=True))
        self.rows += [(ms, cell, new) for cell, (old, new) in pairs if old != new]

    def count_until(self, ms: float) -> int:
        """How many rows were read by this time."""
        return bisect_right(self.rows, ms, key=_time)
