"""The command that sets a game's clock."""

import re
from dataclasses import replace
from typing import Literal

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.clock_record import ClockAct, ClockRecord
from piecetrack.record.stored_edits import merged_tags
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.time_control import LONGEST_SECONDS, TAG, TimeControl, parse_typed
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.state import TableState
from piecetrack.table.timekeeping import with_acts, with_clock_of_tag
from piecetrack.table.view import View

_TIME = re.compile(r"(?:([0-9]{1,2}):(?=..:))?([0-9]{1,3}):([0-5][0-9])")
_WITH_UNIT = re.compile(r"([0-9]{1,6}) ?(?:(m|min)|s|sec)")


def parse_time(text: str) -> int:
    """The seconds in `1:30:00`, `4:30`, `2min` or `30s`, which may have a sign. Raises `CommandError`."""
    typed = text.strip().lower()
    sign, digits = -1 if typed.startswith("-") else 1, re.sub("^[+-] ?", "", typed)
    if match := _TIME.fullmatch(digits):
        return sign * (3600 * int(match[1] or 0) + 60 * int(match[2]) + int(match[3]))
    if match := _WITH_UNIT.fullmatch(digits):
        return sign * int(match[1]) * (60 if match[2] else 1)
    raise CommandError(f"{excerpt(text)} is no time, such as 1:30:00, 4:30, 2min or 30s")


def _typed_time(words: str, _: View) -> "SetClock":
    side, time = [*words.split(None, 1), ""][:2]
    return SetClock(side=side, time=time)


class SetClock(TableCommand):
    """Give the game a time control, set or add to a side's time, or start, pause or resume its clock."""

    name = "clock"
    syntax = (
        Syntax(
            "clock CONTROL",
            "time the games, as with 90+30 or 5d3; off stops that",
            lambda words, _: SetClock(control=words),
        ),
        Syntax(
            "clock set SIDE TIME",
            "set a side's time, as with 4:30, or change it, as with +2min",
            _typed_time,
        ),
        Syntax(
            "clock start [SIDE]",
            "start the time of the side to move, or of this one",
            lambda words, _: SetClock(action="start", side=words or None),
        ),
        Syntax("clock pause", "stop both sides' time", lambda *_: SetClock(action="pause")),
        Syntax("clock resume", "let the clock run again", lambda *_: SetClock(action="resume")),
    )

    control: str | None = None
    """As a person types it, or `off`."""
    side: str | None = None
    seconds: int | None = None
    add_seconds: int | None = None
    time: str | None = None
    """Either of those as a person types it: `4:30`, or with a sign `+2min`."""
    action: Literal["start", "pause", "resume"] | None = None

    def apply(self, state: TableState) -> None:
        recorder = state.recorder
        stored_game = recorder.stored_game
        is_act = any(each is not None for each in (self.seconds, self.add_seconds, self.time, self.action))
        if self.control is None and not is_act:
            raise CommandError("clock needs a control, a time or an action")
        if "GameId" in stored_game.tags and not stored_game.closed:
            raise CommandError("an online game has the server's clocks")
        tag = None
        if self.control is not None:
            tag = "" if self.control.strip().lower() == "off" else parse_typed(self.control).tag
            if not stored_game.closed:
                tags = merged_tags(stored_game.tags, {TAG: tag})
                stored_game = with_clock_of_tag(replace(stored_game, tags=tags))
        if is_act:
            stored_game = with_acts(stored_game, *self._acts(stored_game, state.now))
        if tag is not None:
            recorder.time_control = tag
        recorder.amend(stored_game, state.now)

    def _acts(self, stored_game: StoredGame, ms: int) -> list[ClockAct]:
        record, clock = stored_game.clock, stored_game.clock_at(ms)
        if stored_game.game.result != "*":
            raise CommandError("the game is over: open it again with the result * first")
        if record is None or clock is None:
            raise CommandError("the game has no clock: give it a time control first, such as 90+30")
        acts, seconds, add_seconds = [], self.seconds, self.add_seconds
        if self.time is not None and self.time.lstrip().startswith(("+", "-")):
            add_seconds = parse_time(self.time)
        elif self.time is not None:
            seconds = parse_time(self.time)
        if seconds is not None:
            acts.append(ClockAct(ms, "set", _side_number(record, self.side), _checked_ms(seconds, 0)))
        if add_seconds is not None:
            added = _checked_ms(add_seconds, -LONGEST_SECONDS)
            acts.append(ClockAct(ms, "add", _side_number(record, self.side), added))
        if self.action == "start":
            side = (
                record.movers(stored_game.game)[-1] if self.side is None else _side_number(record, self.side)
            )
            acts.append(ClockAct(ms, "start", side))
        elif self.action == "pause" and clock.turn is None:
            raise CommandError("the clock has not started")
        elif self.action and ("paused" in clock.holds) == (self.action == "resume"):
            acts.append(ClockAct(ms, self.action))
        return acts


class PressButton(TableCommand):
    """A board reports that a side has pressed its button. One that can mean nothing is ignored."""

    name = "press"

    side: str

    def apply(self, state: TableState) -> None:
        stored_game = state.recorder.stored_game
        if stored_game.clock and stored_game.begun and stored_game.game.result == "*":
            record = stored_game.clock.with_press(self.side, state.now, stored_game.game)
            if record is not stored_game.clock:
                state.recorder.amend(replace(stored_game, clock=record), state.now)


def time_games(state: TableState, control: TimeControl) -> bool:
    """Give a control to every game that has not begun. Returns false if one in play has another, or none."""
    recorder = state.recorder
    recorder.time_control, current = control.tag, recorder.stored_game
    if not (current.is_played or "GameId" in current.tags):
        recorder.amend(replace(current, tags={**current.tags, TAG: control.tag}), state.now)
        recorder.events = state.take_events(changed=True)  # they are still to be announced
        return True
    return current.game.result != "*" or bool(current.clock and current.clock.control == control)


def _side_number(record: ClockRecord, side: str | None) -> int:
    if side is None or (number := record.number_of(side)) is None:
        raise CommandError(f"the side is one of {', '.join(record.sides)}")
    return number


def _checked_ms(seconds: int, least: int) -> int:
    if not least <= seconds <= LONGEST_SECONDS:
        raise CommandError("a clock holds from 0 seconds to 100 hours")
    return 1000 * seconds
