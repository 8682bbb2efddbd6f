"""How a follower was started. With the reading log, that is enough to make the very same follower again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from piecetrack.core.readings import Scan
from piecetrack.decoder.follower import Follower
from piecetrack.decoder.free_follower import FreeFollower
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.decoder.second_look import with_live_times
from piecetrack.record.events import Disagreed, Unseated
from piecetrack.record.game import Game, Move
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.reading_log import ReadingLog, Row


@dataclass(frozen=True)
class FollowerStart:
    """The arguments of a follower's `begin` or `resume`, and where its readings begin in the log."""

    setup: Setup
    ms: int
    state: Scan
    log_ms: int
    """When the reading log began. Once it has forgotten readings, `first_row` no longer holds."""
    first_row: int
    game: Game | None = None
    """The game that it goes on from. With none, it looks for the start."""
    strict: bool = False
    over: bool = False
    still: int = 0
    hints: Hints = field(default_factory=Hints)

    @property
    def is_second_look(self) -> bool:
        return self.hints.wide_until >= 0


class Following(NamedTuple):
    """A copy of all that a follower had been given by `ms`, and the games that it had concluded."""

    start: FollowerStart
    stored_games: tuple[StoredGame, ...]
    reading_log: ReadingLog
    ms: int


class Replay(NamedTuple):
    """A follower that has been fed the reading log."""

    start: FollowerStart
    follower: Follower
    disagreed: tuple[str, ...] = ()
    """The cells that differed from its game when the hands were last still."""
    unseated: tuple[str, ...] = ()
    """The cells whose pieces stand unread."""

    def fed(self, rows: Iterable[Row], ms: int) -> "Replay":
        """Feed the follower more readings, and wait for `ms`."""
        events = [event for row in rows for event in self.follower.feed(*row)] + self.follower.wait(ms)
        last = {type(event): event.cells for event in events if isinstance(event, Disagreed | Unseated)}
        return self._replace(
            disagreed=last.get(Disagreed, self.disagreed), unseated=last.get(Unseated, self.unseated)
        )


def started(start: FollowerStart, history: History) -> Replay:
    """A follower for this history's rules, which has had no reading yet."""
    rules, setup = history.rules, history.setup
    follower = RulesFollower(rules, setup, start.hints) if rules else FreeFollower(setup, start.hints)
    if start.game is None:
        follower.begin(start.ms, start.state, strict=start.strict)
    else:
        follower.resume(start.game, start.ms, start.state, over=start.over, still=start.still)
    return Replay(start, follower)


def replay(
    start: FollowerStart, history: History, reading_log: ReadingLog, ms: int, *, until: float = inf
) -> Replay:
    """Start a follower, feed it the readings up to `until`, and wait for `ms`."""
    rows = (row for row in reading_log.rows[start.first_row :] if row[0] <= until)
    return started(start, history).fed(rows, ms)


def as_announced(game: Game, stored: Game) -> tuple[Move, ...]:
    """A second look's moves, with the times at which they were announced. Equal ones stay one object."""
    moves = with_live_times([game], [stored])[0].moves
    pairs = zip(stored.moves, moves, strict=False)
    return (*(old if old == new else new for old, new in pairs), *moves[len(stored.moves) :])
