"""A game clock as an immutable value. Every method takes the time, in a table's milliseconds."""

from typing import NamedTuple

from piecetrack.record.time_control import Period, TimeControl


class Clock(NamedTuple):
    """The clock as it stood at `at_ms`. Sides are indexes into `sides`, and no `ms` may go back."""

    control: TimeControl
    sides: tuple[str, ...]
    left: tuple[int, ...]
    """Each side's milliseconds. One that has run out stays at 0 until it is set."""
    turns: tuple[int, ...]
    """How many turns each side has completed."""
    turn: int | None = None
    """Whose turn it is. None until the clock starts."""
    at_ms: int = 0
    spent: int = 0
    """How long this turn has lasted, without the time for which the clock stood."""
    holds: frozenset[str] = frozenset()
    """Why it stands: `paused`, `over` or `off`."""
    estimated: frozenset[int] = frozenset()
    """The sides whose time may be wrong, as part of the game went unseen."""

    @classmethod
    def ready(cls, control: TimeControl, sides: tuple[str, ...]) -> "Clock":
        return cls(control, sides, (1000 * control.periods[0].seconds,) * len(sides), (0,) * len(sides))

    @property
    def running(self) -> int | None:
        """The side whose time is being used."""
        return None if self.holds else self.turn

    @property
    def flagged(self) -> tuple[str, ...]:
        """The sides that had no time left at `at_ms`."""
        return tuple(side for side, left in zip(self.sides, self.left, strict=True) if not left)

    @property
    def delay_left(self) -> int:
        """How much longer this turn can last before a US delay is used up."""
        period = None if self.turn is None else self._period(self.turn)[0]
        return max(1000 * period.bonus - self.spent, 0) if period and period.kind == "delay" else 0

    @property
    def flag_ms(self) -> int | None:
        """When the running side's time runs out, unless it has."""
        side = self.running
        return None if side is None or not self.left[side] else self.at_ms + self.delay_left + self.left[side]

    def at(self, ms: int) -> "Clock":
        """The clock at a later time, if nothing else happens."""
        side, passed = self.running, ms - self.at_ms
        if passed <= 0:
            return self
        if side is None:
            return self._replace(at_ms=ms)
        left = max(self.left[side] - max(passed - self.delay_left, 0), 0)
        return self._replace(left=_with(self.left, side, left), at_ms=ms, spent=self.spent + passed)

    def started(self, side: int, ms: int) -> "Clock":
        """It is this side's turn from now, and nobody earns a bonus."""
        return self.at(ms)._replace(turn=side, spent=0)

    def pressed(self, side: int, ms: int) -> "Clock":
        """This side has completed a turn. It earns its bonus, and the next period's time if that begins."""
        clock = self.at(ms)
        period, moves_to_go = clock._period(side)
        spent = clock.spent if clock.turn == side else 0
        bonus = 1000 * period.bonus
        earned = {"increment": bonus, "bronstein": min(spent, bonus), "delay": 0}[period.kind]
        clock = clock._replace(
            turns=_with(clock.turns, side, clock.turns[side] + 1), turn=(side + 1) % len(self.sides), spent=0
        )
        if moves_to_go == 1:
            earned += 1000 * clock._period(side)[0].seconds
        left = clock.left[side]
        return clock._replace(left=_with(clock.left, side, left + earned)) if left and earned else clock

    def with_time(self, side: int, left: int, ms: int) -> "Clock":
        clock = self.at(ms)
        return clock._replace(left=_with(clock.left, side, max(left, 0)))

    def held(self, reason: str, ms: int) -> "Clock":
        return self.at(ms)._replace(holds=self.holds | {reason})

    def released(self, reason: str, ms: int) -> "Clock":
        return self.at(ms)._replace(holds=self.holds - {reason})

    def _period(self, side: int) -> tuple[Period, int | None]:
        """The period of this side's next move, and how many moves it has still to make in it."""
        made = self.turns[side]
        *earlier, last = self.control.periods
        for period in earlier:
            if made < (moves := period.moves or 0):
                return period, moves - made
            made -= moves
        return last, last.moves and last.moves - made % last.moves


def clock_text(ms: int) -> str:
    """A time left, such as `1:29:57` or `4:05`. It is rounded up, so that only a fallen flag shows `0:00`."""
    minutes, seconds = divmod(-(-ms // 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def clock_line(clock: Clock, columns: int) -> str:
    """For a narrow display: two sides' times with `<` or `>` towards the running one, or else just one's."""
    times = [*map(clock_text, clock.left)]
    if len(times) == 2 and (room := columns - len("".join(times))) > 0:
        mark = "=" if "paused" in clock.holds else {0: "<", 1: ">", None: ""}[clock.running]
        return mark.center(room).join(times)
    side = clock.turn or 0
    return f"{clock.sides[side][: max(columns - len(times[side]) - 1, 0)]} {times[side]}".lstrip()[:columns]


def _with(values: tuple[int, ...], index: int, value: int) -> tuple[int, ...]:
    return (*values[:index], value, *values[index + 1 :])
