"""Keeps the clock of a table's game in step with its tag and its result, and watches for a flag."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from piecetrack.core.errors import CommandError
from piecetrack.record.clock import Clock
from piecetrack.record.clock_record import ClockAct, ClockRecord
from piecetrack.record.events import Flagged
from piecetrack.record.stored_game import StoredGame, has_same_moves
from piecetrack.record.time_control import TAG, TimeControl, parse_tag

_GRACE_MS = 1000
"""A flag's event waits so long for a move that has landed in time, but is not yet announced."""


def with_clock_of_tag(stored_game: StoredGame) -> StoredGame:
    """The game with the clock that its `TimeControl` tag asks for. One that is over gets no new clock."""
    control, record, setup = _control_of(stored_game), stored_game.clock, stored_game.setup
    if control == (record and record.control) or (record is None and stored_game.closed):
        return stored_game
    if control is None:
        return replace(stored_game, clock=None)
    record = replace(record, control=control) if record else ClockRecord.for_setup(control, setup)
    return replace(stored_game, clock=record)


def kept_in_step(before: StoredGame, after: StoredGame, ms: int) -> StoredGame:
    """A new version of a game, whose clock has its tag's control and stands while there is a result."""
    after = with_clock_of_tag(after)
    if after.clock is None:
        return after
    game, acts = after.game, after.clock.acts
    has_ended = next((act.kind == "end" for act in reversed(acts) if act.kind in ("end", "reopen")), False)
    if has_ended == (game.result != "*"):
        return after
    if game.moves and not has_ended and not has_same_moves(before.game, game):  # such as a mate
        ms = max([game.moves[-1].done_ms, *(act.at_ms for act in acts)])
    return with_acts(after, ClockAct(ms, "reopen" if has_ended else "end"))


def with_acts(stored_game: StoredGame, *acts: ClockAct) -> StoredGame:
    record = stored_game.clock
    return replace(stored_game, clock=record.with_acts(*acts)) if record else stored_game


def with_flags_noted(stored_game: StoredGame, events: Sequence[Flagged]) -> StoredGame:
    """The acts change no time. They have the time up to a flag stored, so that a crash can't undo it."""
    sides = stored_game.clock.sides if stored_game.clock else ()
    fallen = (ClockAct(each.at_ms, "flag", sides.index(each.side)) for each in events if not each.cleared)
    return with_acts(stored_game, *fallen)


def after_downtime(stored_game: StoredGame, stopped_ms: int, ms: int) -> StoredGame:
    """The game after a time in which the board was not followed, which is charged to nobody."""
    clock = stored_game.clock_at(stopped_ms)
    if clock is None or clock.running is None:
        return stored_game
    return with_acts(stored_game, ClockAct(clock.at_ms, "off"), ClockAct(max(ms, clock.at_ms), "on"))


def going_on_from(stored_game: StoredGame, earlier: StoredGame | None, ms: int) -> StoredGame:
    """A new game that takes up another. Moves that it begins with cost nothing; with none, the times stay."""
    stored_game = with_clock_of_tag(stored_game)
    record, moves = stored_game.clock, stored_game.game.moves
    if record and moves:
        return with_acts(stored_game, ClockAct(min(moves[0].done_ms, 0) - 1, "off"), ClockAct(ms, "on"))
    clock = earlier.clock_at(ms) if earlier else None
    if not (record and clock) or clock.turn is None or "over" in clock.holds:
        return stored_game
    times = (ClockAct(ms, "set", side, left) for side, left in enumerate(clock.left))
    pause = [ClockAct(ms, "pause")] * bool(clock.holds)
    return with_acts(stored_game, *times, ClockAct(ms, "start", record.first), *pause)


def _control_of(stored_game: StoredGame) -> TimeControl | None:
    if TAG not in stored_game.tags or "GameId" in stored_game.tags:  # an online game has the server's clocks
        return None
    try:
        return parse_tag(stored_game.tags[TAG])
    except CommandError:  # the tag is free text, which the user may want for its own sake
        return None


class FlagWatch:
    """Holds the clock of the game in progress, and says when a flag has fallen or is up again."""

    def __init__(self) -> None:
        self.clock: Clock | None = None
        self.due: float = inf
        self._timed: StoredGame | None = None
        self._flagged: tuple[str, ...] = ()

    def check(self, stored_game: StoredGame, ms: int) -> list[Flagged]:
        last, self._timed = self._timed, stored_game
        if last is None or last.number != stored_game.number:
            self._flagged = ()
        if last is None or last.game is not stored_game.game or last.clock is not stored_game.clock:
            self.clock = stored_game.clock_at(0)
        clock = self.clock.at(ms - _GRACE_MS) if self.clock else None
        before, self._flagged = self._flagged, clock.flagged if clock else ()
        self.due = inf if clock is None or clock.flag_ms is None else clock.flag_ms + _GRACE_MS - 1
        fallen = [Flagged(ms, side) for side in self._flagged if side not in before]
        return [*(Flagged(ms, side, cleared=True) for side in before if side not in self._flagged), *fallen]
