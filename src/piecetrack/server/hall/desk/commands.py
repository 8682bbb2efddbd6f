"""The desk's own commands. Each says what the arbiter saw, so that a stale or doubled tap is refused."""

from typing import Literal

from piecetrack.table.commands.command import Command


class Settle(Command):
    """Take one of an item's choices, by its label."""

    name = "settle"

    board: str
    topic: str
    key: str
    choice: str


class GiveResult(Command):
    """Give a game of a round, by its key, a result. `*` opens it again."""

    name = "give_result"

    game: str
    result: str
    seen_result: str
    seen_game: int | None = None


class AdjustClock(Command):
    """Set or add to a side's time in a game, with a `time` such as `4:30` or `+2min`, or stop or start it."""

    name = "adjust_clock"

    game: str
    side: str | None = None
    time: str | None = None
    action: Literal["start", "pause", "resume"] | None = None
    seen_adjustments: int | None = None


class PauseAll(Command):
    """Pause every clock that runs, or let every paused one run again."""

    name = "pause_all"

    paused: bool


DESK_COMMANDS: tuple[type[Command], ...] = (Settle, GiveResult, AdjustClock, PauseAll)
