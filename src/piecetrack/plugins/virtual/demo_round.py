"""The round that `demo --hall` plays: invented pairings, and a script for each board's simulated hands."""

import asyncio
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import chess

from piecetrack.core.readings import Reading
from piecetrack.plugins.virtual.demo_game import MOVES as OPERA
from piecetrack.plugins.virtual.dialling_board import DiallingBoard
from piecetrack.simulator import Script, simulate

_GAMES = (
    OPERA,
    """e4 e5 f4 exf4 Bc4 Qh4+ Kf1 b5 Bxb5 Nf6 Nf3 Qh6 d3 Nh5 Nh4 Qg5 Nf5 c6 g4 Nf6 Rg1 cxb5 h4 Qg6 h5 Qg5 Qf3
    Ng8 Bxf4 Qf6 Nc3 Bc5 Nd5 Qxb2 Bd6 Bxg1 e5 Qxa1+ Ke2 Na6 Nxg7+ Kd8 Qf6+ Nxf6 Be7#""",
    """d4 e6 Nf3 f5 Nc3 Nf6 Bg5 Be7 Bxf6 Bxf6 e4 fxe4 Nxe4 b6 Ne5 O-O Bd3 Bb7 Qh5 Qe7 Qxh7+ Kxh7 Nxf6+ Kh6
    Neg4+ Kg5 h4+ Kf4 g3+ Kf3 Be2+ Kg2 Rh2+ Kg1 Kd2#""",
    """e4 e5 Nf3 Nc6 Bc4 Bc5 b4 Bxb4 c3 Ba5 d4 exd4 O-O d3 Qb3 Qf6 e5 Qg6 Re1 Nge7 Ba3 b5 Qxb5 Rb8 Qa4 Bb6
    Nbd2 Bb7 Ne4 Qf5 Bxd3 Qh5 Nf6+ gxf6 exf6 Rg8 Rad1 Qxf3 Rxe7+ Nxe7 Qxd7+ Kxd7 Bf5+ Ke8 Bd7+ Kf8 Bxe7#""",
)
"""The moves of some well-known old games."""
_TIME_CONTROL = "900+10"
_THINK_MS = 8000
"""The pause before each scripted gesture."""
_CARRY_MS = 600


class Story(NamedTuple):
    """What happens at one board."""

    trouble: str
    moves: str
    before: str = ""
    after: str = ""
    """Gestures before and after the moves. See `_gestures`."""
    missing: tuple[str, ...] = ()
    """The squares that were left empty in setting up."""
    time_control: str = _TIME_CONTROL
    away_ms: tuple[int, int] | None = None
    """When the board drops out, and when it returns."""


STORIES = (
    Story("a doubtful move", "e4 d5 a3 f5", after="e4- g8f6 b2b3 e7e6 g1f3"),
    Story("an illegal move", "d4 e6 c4 Bb4+", after="g1f3 g8f6"),
    Story("a flag", "c4 e5 Nc3", time_control="60"),
    Story("a repetition", "e4 e5 Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 Nf3"),
    Story(
        "a wrong set-up", _GAMES[0], before=". " * 15 + "+b8&+g8&+b1&+g1", missing=("b8", "g8", "b1", "g1")
    ),
    Story("a board that drops out and returns", _GAMES[1], away_ms=(45_000, 135_000)),
    Story("a result shown with the kings", "d4 Nf6 c4 e6", after=". e1e4&e8d5"),
    Story("a checkmate", "e4 f6 d4 g5 Qh5#"),
)
"""Two minutes into the round, all of this trouble is at the desk at once."""


def story_of(number: int) -> Story:
    """The boards after those with trouble just play."""
    return STORIES[number - 1] if number <= len(STORIES) else Story("", _GAMES[number % len(_GAMES)])


def pairings(boards: int) -> str:
    """As PGN."""
    games = []
    for number in range(1, boards + 1):
        tags = {
            "Event": "Demo with invented players",
            "Round": f"1.{number}",
            "White": f"Player {2 * number - 1}",
            "Black": f"Player {2 * number}",
            "TimeControl": story_of(number).time_control,
        }
        games.append("".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + "\n*\n")
    return "\n".join(games)


def readings_of(number: int) -> list[Reading]:
    """What a board reads. Its first scan has the time 0."""
    story, board = story_of(number), chess.Board()
    script = Script([board.push_san(text).uci() for text in story.moves.split()])
    simulated = simulate([script], style="tidy", seed=number).readings
    readings = [each for each in simulated if not each.ms and each.cell not in story.missing]
    readings += _gestures(story.before, 0)
    began = readings[-1].ms + _THINK_MS
    readings += [each._replace(ms=began + each.ms) for each in simulated if each.ms]
    readings += _gestures(story.after, readings[-1].ms)
    return _paused(readings, *story.away_ms) if story.away_ms else readings


def _gestures(words: str, ms: int) -> list[Reading]:
    """`e2e4` carries a piece, `e2-` lifts one, `+e4` puts one down, `.` waits, and `&` joins two of these."""
    readings = []
    for word in words.split():
        ms += _THINK_MS
        for gesture in word.strip(".").split("&"):
            for cell, state in zip((gesture[:2], gesture[-2:]), "01", strict=True):
                if cell in chess.SQUARE_NAMES:
                    readings.append(Reading(ms := ms + _CARRY_MS, cell, state))
    return readings


def _paused(readings: Sequence[Reading], left_ms: int, back_ms: int) -> list[Reading]:
    """The players make one move while their board is away, and then think until it is back."""
    pauses = [b.ms for a, b in pairwise(readings) if b.ms - a.ms > 2500]
    second = [ms for ms in pauses if ms > left_ms][1]
    delay = max(back_ms + _THINK_MS - second, 0)
    return [each._replace(ms=each.ms + delay) if each.ms >= second else each for each in readings]


async def play_board(number: int, host: str, port: int) -> None:
    """Dial in and play, and then stay connected until cancelled."""
    readings, away_ms = readings_of(number), story_of(number).away_ms
    board = DiallingBoard(f"board{number}", [each for each in readings if not each.ms])

    async def until(ms: int) -> None:
        await asyncio.sleep((ms - board.ms) / 1000)

    async def link() -> None:
        await board.dial(host, port)
        if away_ms:
            await until(away_ms[0])
            board.hang_up()
            await until(away_ms[1])
            await board.dial(host, port)

    async def hands() -> None:
        for reading in (each for each in readings if each.ms):
            await until(reading.ms)
            board.read(reading)

    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(link())
            tasks.create_task(hands())
        await asyncio.Event().wait()
    finally:
        board.hang_up()
