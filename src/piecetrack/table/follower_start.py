"""How a follower was started. With the reading log, that is enough to make the very same follower again."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from piecetrack.decoder.follower import Follower
from piecetrack.decoder.free.follower import FreeFollower
from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.record.events import Disagreed, Event
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.table.reading_log import ReadingLog


@dataclass(frozen=True)
class FollowerStart:
    """The arguments of a follower's `begin` or `resume`, and where its readings begin in the log."""

    setup: Setup
    ms: int
    state: bytes
    log_ms: int
    """When the reading log began. Once it has forgotten readings, `first_row` no longer holds."""
    first_row: int
    game: Game | None = None
    """The game that it goes on from. With none, it looks for the start."""
    strict: bool = False
    over: bool = False
    still: int = 0


class Replay(NamedTuple):
    """A follower that has been fed the reading log."""

    start: FollowerStart
    follower: Follower
    disagreed: tuple[str, ...]
    """The cells that differed from its game when the hands were last still."""


def replay(
    start: FollowerStart, history: History, reading_log: ReadingLog, ms: int, *, until: float = inf
) -> Replay:
    """Start a follower for this history's rules, feed it the readings up to `until`, and wait for `ms`."""
    follower = RulesFollower(history.rules, history.setup) if history.rules else FreeFollower(history.setup)
    if start.game is None:
        follower.begin(start.ms, start.state, strict=start.strict)
    else:
        follower.resume(start.game, start.ms, start.state, over=start.over, still=start.still)
    events: list[Event] = []
    for row in reading_log.rows[start.first_row :]:
        if row[0] <= until:
            events += follower.feed(*row)
    events += follower.wait(ms)
    disagreed = (event.cells for event in reversed(events) if isinstance(event, Disagreed))
    return Replay(start, follower, next(disagreed, ()))
