"""What a table needs, besides its game, to go on after a restart."""

from collections.abc import Sequence
from dataclasses import dataclass

from piecetrack.core.readings import FAINT, Scan, plain
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.follower_start import FollowerStart
from piecetrack.table.reading_log import ReadingLog, Row


@dataclass
class ResumePoint:
    """A table at one moment. The readings since then bring it up to date."""

    number: int
    default_setup: Setup
    reading_log: ReadingLog
    state: Scan | None
    """What each cell reads, or None before the board's first scan."""
    in_place: frozenset[int] | None = None
    """While the players are being guided: the cells that are known to match the game."""
    reviewed: bool = False
    """Whether that guidance began with a review."""
    follower_start: FollowerStart | None = None
    earlier: tuple[StoredGame, ...] = ()
    """The games before this one that the follower may still revise."""
    previous: StoredGame | None = None
    """The last played game before those."""
    strict: bool = False
    """Whether the players asked for this game."""
    ready_ms: int | None = None
    """When the next game begins, if the pieces stay at its start."""
    has_profile: bool = False
    """Whether the board's profile had been stored, so that its loss can be told from a first start."""

    def catch_up(self, rows: Sequence[Row]) -> None:
        """Take in what was read after this resume point was made."""
        if not rows:
            return
        if self.state is None:  # the first scan was cut short, so no follower has had these rows
            self.follower_start = None
        state = list(self.state or self.reading_log.start)
        for row in rows:
            state[row[1]] = plain(row[2])
            if self.in_place is None:
                self.reading_log.add(row)
        self.state = tuple(state)
        if self.in_place is not None:
            self.in_place -= {cell for _, cell, state in rows if state not in FAINT}
