"""What a stored game keeps of its clock, and the times that follow from that and from its moves.

No time left is stored. The moves and the acts are replayed in the order of their times, so whatever changes
the moves changes the clock with them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from heapq import merge
from itertools import accumulate
from operator import itemgetter
from typing import Literal, NamedTuple

from piecetrack.games import FREE
from piecetrack.record.clock import Clock
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup, side_of
from piecetrack.record.time_control import TimeControl

_EARLY_PRESS_MS = 2000
"""A press may come so long before the sensors see its move's piece land."""
_SPARE_PRESSES = 200
"""How many more acts than twice its plies a game may have before presses are dropped."""

ActKind = Literal["start", "pause", "resume", "set", "add", "press", "flag", "end", "reopen", "off", "on"]
"""The arbiter's five, a button, a reported flag, the result and its undoing, and an unseen time's ends."""

_HOLDS = {"pause": "paused", "end": "over", "off": "off"}
_RELEASES = {"resume": "paused", "start": "paused", "reopen": "over", "on": "off"}


class ClockAct(NamedTuple):
    """Something other than a move that happened to a clock."""

    at_ms: int
    kind: ActKind
    side: int = 0
    ms: int = 0
    """The time that was set or added."""


class MoveTime(NamedTuple):
    """In milliseconds: what the mover had left, with the bonus just earned, and what the move took."""

    left: int
    spent: int


class TimedGame(NamedTuple):
    """The clock after the last move or act, and the time of each move, with those of the continuation."""

    clock: Clock
    moves: tuple[MoveTime, ...]


@dataclass(frozen=True, slots=True)
class ClockRecord:
    """A game's time control, and the acts on its clock in the order of their times."""

    control: TimeControl
    sides: tuple[str, ...]
    first: int = 0
    """The side that moves first."""
    acts: tuple[ClockAct, ...] = ()

    @classmethod
    def for_setup(cls, control: TimeControl, setup: Setup) -> "ClockRecord":
        return cls(control, setup.sides, 0 if setup.game == FREE else setup.rules.start.turn)

    def with_acts(self, *acts: ClockAct) -> "ClockRecord":
        return replace(self, acts=tuple(sorted((*self.acts, *acts), key=itemgetter(0))))

    def with_press(self, side: str, ms: int, game: Game) -> "ClockRecord":
        """Unchanged for an unknown side, a button that bounces, or one that is pressed without end."""
        number, plies = self.number_of(side), len(game.moves) + len(game.continuation)
        is_repeat = bool(self.acts) and self.acts[-1][1:3] == ("press", number)
        if number is None or is_repeat or len(self.acts) > 2 * plies + _SPARE_PRESSES:
            return self
        return self.with_acts(ClockAct(ms, "press", number))

    def number_of(self, side: str) -> int | None:
        """The index of a side, given its name in any letter case, or its number from 1."""
        by_number = {str(number + 1): number for number in range(len(self.sides))}
        by_name = {name.casefold(): number for number, name in enumerate(self.sides)}
        return (by_number | by_name).get(side.casefold())

    def shifted(self, ms: int) -> "ClockRecord":
        """For a game whose moves' times are all made so much later, as on another table."""
        return replace(self, acts=tuple(act._replace(at_ms=act.at_ms + ms) for act in self.acts))

    def movers(self, game: Game) -> list[int]:
        """The side that made each move, with those of the continuation, and then the side to move."""
        numbers = {side.casefold(): number for number, side in enumerate(self.sides)}
        movers = [self.first]
        for move in game.moves + game.continuation:
            movers[-1] = numbers.get(side_of(move.piece), movers[-1])
            movers.append((movers[-1] + 1) % len(self.sides))
        return movers

    def timing(self, game: Game) -> TimedGame:
        landings = accumulate((move.done_ms for move in game.moves + game.continuation), max)
        # A game that has come from another table may have begun before this one's time 0.
        firsts = (*(move.done_ms for move in game.moves[:1]), *(act.at_ms for act in self.acts[:1]))
        replay = _ClockReplay(self, min(0, game.began_ms, *firsts))
        moves = zip(landings, self.movers(game), strict=False)
        entries: Iterable[tuple[int, int] | ClockAct] = merge(moves, self.acts, key=itemgetter(0))
        for entry in entries:
            if isinstance(entry, ClockAct):
                replay.act(entry)
            else:
                replay.move(*entry)
        clock = replay.clock
        return TimedGame(
            clock if game.result == "*" else clock.held("over", clock.at_ms), tuple(replay.times)
        )


class _ClockReplay:
    """Moves end turns until the first press of a button, and from then on only presses do."""

    def __init__(self, record: ClockRecord, ms: int) -> None:
        self.clock = Clock.ready(record.control, record.sides)._replace(at_ms=ms)
        self.times: list[MoveTime] = []
        self._has_buttons = False
        self._unpressed: dict[int, int] = {}
        """For each side: the ply that awaits its press."""
        self._early: dict[int, tuple[int, MoveTime]] = {}
        """For each side: its last press, if no move awaited that."""
        self._before_move: tuple[int, Clock] | None = None
        """The last move's side and the clock before it, unless an act has followed."""

    def move(self, ms: int, side: int) -> None:
        if not self._has_buttons:
            self._before_move = side, self.clock
            self.times.append(self._end_turn(side, ms))
            return
        early = self._early.pop(side, None)
        if early and ms - early[0] <= _EARLY_PRESS_MS and self.clock.turn != side:
            self.times.append(early[1])
            return
        clock = self.clock.at(ms)
        self._unpressed[side] = len(self.times)
        self.times.append(MoveTime(clock.left[side], clock.spent if clock.turn == side else 0))

    def act(self, act: ClockAct) -> None:
        ms, kind, side, amount = act
        if kind == "press":
            self._press(side, ms)
            return
        clock, self._before_move = self.clock.at(ms), None
        if kind in _HOLDS:
            clock = clock.held(_HOLDS[kind], ms)
        if kind in _RELEASES:
            clock = clock.released(_RELEASES[kind], ms)
        if kind == "start" and clock.turn != side:
            clock = clock.started(side, ms)
        elif kind == "set":
            clock = clock.with_time(side, amount, ms)._replace(estimated=clock.estimated - {side})
        elif kind == "add":
            clock = clock.with_time(side, clock.left[side] + amount, ms)
        elif kind == "off" and clock.turn is not None:
            clock = clock._replace(estimated=frozenset(range(len(clock.sides))))
        self.clock = clock

    def _press(self, side: int, ms: int) -> None:
        if not self._has_buttons and self._before_move and self._before_move[0] == side:
            self.clock = self._before_move[1]  # the press ends that turn, in place of its move
            self._unpressed[side] = len(self.times) - 1
        self._has_buttons = True
        clock = self.clock
        if clock.turn is None and side not in self._unpressed:
            self.clock = clock.started((side + 1) % len(clock.sides), ms)
        elif clock.turn in (side, None):
            time = self._end_turn(side, ms)
            if side in self._unpressed:
                self.times[self._unpressed.pop(side)] = time
            else:
                self._early[side] = ms, time

    def _end_turn(self, side: int, ms: int) -> MoveTime:
        before = self.clock.at(ms)
        self.clock = before.pressed(side, ms)
        return MoveTime(self.clock.left[side], before.spent if before.turn == side else 0)
