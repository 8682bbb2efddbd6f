"""Time controls, as PGN's `TimeControl` tag has them and as people type them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt

TAG = "TimeControl"
NO_CLOCK = "-"
LONGEST_SECONDS = 100 * 3600
_MOST_PERIODS = 5
_MOST_MINUTES = 180
"""Lichess reads a base up to this as minutes. A typed one below it is minutes too."""
_FEWEST_SECONDS = 600
"""A typed base with no unit is seconds from here on."""

BonusKind = Literal["increment", "bronstein", "delay"]

_MARKS: dict[BonusKind, str] = {"increment": "+", "bronstein": "b", "delay": "d"}
_UNIT = r"h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|'|\""
_UNIT_SECONDS = {"h": 3600, "m": 60, "'": 60, "s": 1, '"': 1}
_PERIOD = re.compile(
    rf"(?:(?P<moves>[0-9]{{1,3}})/|g/|sd/)?(?P<base>[0-9]{{1,6}}(?:\.[0-9]{{1,2}})?)(?P<unit>{_UNIT})?(?:/game)?"
    rf"(?:(?P<mark>\+|d(?:elay)?|b(?:ronstein)?)(?P<bonus>[0-9]{{1,4}})(?P<bonus_unit>{_UNIT})?(?:/move)?)?"
)


class Period(NamedTuple):
    """So many seconds for so many moves, with a bonus in seconds for each move."""

    seconds: int
    moves: int | None = None
    """None for the rest of the game."""
    bonus: int = 0
    kind: BonusKind = "increment"


@dataclass(frozen=True, slots=True)
class TimeControl:
    """The periods of a game. The last one repeats if it has a number of moves."""

    periods: tuple[Period, ...]

    @property
    def tag(self) -> str:
        """What a game's tag holds: PGN's form, but with delays, and with units where they are needed."""
        return self._written("s" if _looks_like_minutes(self.periods[0]) else "", delays=True)

    @property
    def pgn(self) -> str:
        """The form that other programs read, which has no delay."""
        return self._written("", delays=False)

    @property
    def has_delay(self) -> bool:
        return any(period.kind != "increment" for period in self.periods)

    @property
    def for_lichess(self) -> str | None:
        """The tag from which Lichess reads this control. None if it would misread every form."""
        first = self.periods[0]
        if first.seconds > _MOST_MINUTES:
            return self.pgn
        if first.seconds % 60 or first.moves:
            return None
        return f"{first.seconds // 60}+{first.bonus if first.kind == 'increment' else 0}"

    def __str__(self) -> str:
        return ", then ".join(map(_in_words, self.periods))

    def _written(self, unit: str, *, delays: bool) -> str:
        parts = []
        for seconds, moves, bonus, kind in self.periods:
            extra = f"{_MARKS[kind]}{bonus}" if bonus and (delays or kind == "increment") else ""
            parts.append(f"{f'{moves}/' if moves else ''}{seconds}{unit}{extra}")
        return ":".join(parts)


def parse_typed(text: str) -> TimeControl:
    """From what a person types, where `90+30` is minutes and seconds. Raises `CommandError`."""
    matches = _matches(text)
    bare = [float(match["base"]) for match in matches if not match["unit"]]
    if all(base < _MOST_MINUTES for base in bare):
        return _control(text, matches, 60)
    if bare[0] >= _FEWEST_SECONDS and min(bare) >= _MOST_MINUTES:
        return _control(text, matches, 1)
    raise _ambiguous(text)


@lru_cache(maxsize=64)
def parse_tag(text: str) -> TimeControl | None:
    """From a `TimeControl` tag, in which a number with no unit is seconds. Raises `CommandError`.

    None if the tag says that there is no clock, or that it is unknown.
    """
    if text.strip() in ("", NO_CLOCK, "?"):
        return None
    matches = _matches(text)
    control = _control(text, matches, 1)
    names_bonus = bool(matches[0]["bonus"])
    if not matches[0]["unit"] and _looks_like_minutes(control.periods[0], names_bonus=names_bonus):
        raise _ambiguous(text)
    return control


def _looks_like_minutes(period: Period, *, names_bonus: bool = False) -> bool:
    """Files from LiveChess, for Lichess or by hand have `10+0`, `3+2` or `90+30`, which are not seconds."""
    if names_bonus and not period.bonus:
        return period.seconds < _MOST_MINUTES and period.seconds % 60 != 0
    return period.seconds <= min(_MOST_MINUTES, 6 * period.bonus)


def _ambiguous(text: str) -> CommandError:
    return CommandError(f"{excerpt(text)} may be minutes or seconds: give the unit, as in 3min+2s or 180s+2s")


def _matches(text: str) -> list[re.Match[str]]:
    parts = re.split("[:,]", "".join(text.lower().split()))
    matches = [match for part in parts[:_MOST_PERIODS] if (match := _PERIOD.fullmatch(part))]
    if len(matches) < len(parts) or re.search(r"[0-9]\s+[0-9]", text):
        raise CommandError(f"{excerpt(text)} is no time control, such as 90+30, 5d3 or 40/90+30:30+30")
    return matches


def _control(text: str, matches: list[re.Match[str]], bare_unit: int) -> TimeControl:
    periods = []
    for match in matches:
        seconds = round(
            float(match["base"]) * (_UNIT_SECONDS[match["unit"][0]] if match["unit"] else bare_unit)
        )
        bonus = int(match["bonus"] or 0) * _UNIT_SECONDS[(match["bonus_unit"] or "s")[0]]
        moves = int(match["moves"]) if match["moves"] else None
        if not 0 < seconds <= LONGEST_SECONDS or bonus > 3600 or moves == 0:
            raise CommandError(
                f"in {excerpt(text)}, a period needs a move or more, 1 second to 100 hours, "
                "and a bonus of an hour at most"
            )
        if moves is None and match is not matches[-1]:
            raise CommandError(f"in {excerpt(text)}, each period but the last needs its moves, as in 40/90")
        kinds = (kind for kind, mark in _MARKS.items() if bonus and match["mark"][0] == mark)
        periods.append(Period(seconds, moves, bonus, next(kinds, "increment")))
    return TimeControl(tuple(periods))


def _in_words(period: Period) -> str:
    seconds, moves, bonus, kind = period
    base = f"{seconds} s" if seconds % 60 else f"{seconds // 60} min"
    extra = {"increment": "+ {} s", "bronstein": "with {} s Bronstein delay", "delay": "with {} s delay"}
    words = f"{base} {extra[kind].format(bonus)}" if bonus else base
    return f"{moves} moves in {words}" if moves else words
