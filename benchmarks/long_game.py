"""What one ply costs late in a short game and in a long one, from its readings to the page's message.

Two sessions with journals are given tidy readings of a random game. They play their last plies in turn, so
that a busy machine slows both alike. Times are the processor's, so waiting for the disk does not count.
"""

import argparse
import asyncio
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack
from itertools import count
from random import Random

import chess
from common import print_head, print_row

from piecetrack import Journal, Setup
from piecetrack.hardware.signals import CellStates
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.web.updates import LiveState

_MEASURED_PLIES = 40
_STEP_MS = 400
_STEPS_BETWEEN_MOVES = 8
_PAUSE_SECONDS = 0.002
_COLUMNS = {
    "all": "A ply, ms",
    "table": "Table and decoder",
    "journal": "Journal",
    "live state": "Live state",
    "kB": "To the page, kB",
    "whole": "Whole parts, further ms",
    "whole kB": "Whole parts, kB",
}


def long_game(plies: int, seed: int) -> list[chess.Move]:
    """Quiet moves that repeat no position, and just enough pawn moves to keep the game from being drawn."""
    rng, board, seen = Random(seed), chess.Board(), set()
    while board.ply() < plies:
        moves = [
            move for move in board.legal_moves if not (board.is_capture(move) or board.is_castling(move))
        ]
        moves = [move for move in moves if not (move.promotion or board.gives_check(move))]
        rng.shuffle(moves)
        wants_pawn = board.ply() < 6 or board.halfmove_clock > 90
        moves.sort(key=lambda move: board.is_zeroing(move) != wants_pawn)
        for move in moves:
            board.push(move)
            if board.board_fen() not in seen:
                seen.add(board.board_fen())
                break
            board.pop()
        else:
            return long_game(plies, seed + 1000)
    return board.move_stack


class MeasuredBoard(Listener):
    """A session with two spectators: the page, which takes increments, and one that takes whole parts."""

    def __init__(self, session: Session, journal: Journal) -> None:
        self.totals: Counter[str] = Counter()
        self._session = session
        self._clock = count(0, _STEP_MS)
        self._live_state = LiveState(session, {}, show_handling=False)
        self._sent = None
        for owner, stage, methods in (
            (journal.table, "table", ("feed", "wait")),
            (journal, "journal", ("collect", "write")),
        ):
            for method in methods:
                setattr(owner, method, self._timed(stage, getattr(owner, method)))
        session.add_listener(self._live_state)

    def on_update(self, update: Update) -> None:
        snapshot = self._timed("live state", self._live_state.render)()
        for stage, size, increments in ("live state", "kB", True), ("whole", "whole kB", False):
            message = self._timed(stage, snapshot.message)(self._sent, increments=increments)
            self.totals[size] += len(message or "") / 1000
        self._sent = snapshot

    async def set_up(self) -> None:
        await self._send([{f"{file}{rank}": "1" for file in "abcdefgh" for rank in "1278"}], 0, whole=True)

    async def play(self, move: chess.Move, pause: float = 0) -> None:
        began, plies = time.process_time(), len(self._session.update.stored_game.game.moves)
        await self._send([{move.uci()[:2]: "0"}, {move.uci()[2:]: "1"}], pause)
        async with asyncio.timeout(60):
            while len(moves := self._session.update.stored_game.game.moves) == plies:
                await asyncio.sleep(_PAUSE_SECONDS)
        if moves[-1].move != move.uci():
            raise SystemExit(f"ply {plies} was recorded wrongly")
        self.totals["all"] += 1000 * (time.process_time() - began)

    async def _send(self, changes: list[dict[str, str]], pause: float, *, whole: bool = False) -> None:
        for states in [*changes, *[{}] * _STEPS_BETWEEN_MOVES]:
            self._session.receive([CellStates(states, 0, next(self._clock), whole=whole and bool(states))])
            await asyncio.sleep(pause)

    def _timed(self, stage: str, function: Callable) -> Callable:
        def timed(*arguments: object, **options: object) -> object:
            began = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                self.totals[stage] += 1000 * (time.thread_time() - began)

        return timed


async def measure(moves: list[chess.Move], lengths: list[int]) -> list[dict[str, float]]:
    """For a game of each number of plies, the mean cost of its last ones."""
    async with AsyncExitStack() as stack:
        boards = []
        for plies in lengths:
            journal = stack.enter_context(
                Journal(stack.enter_context(tempfile.TemporaryDirectory()), Setup())
            )
            session = await stack.enter_async_context(Session(journal, lambda: 0))
            boards.append(board := MeasuredBoard(session, journal))
            await board.set_up()
            for move in moves[: plies - _MEASURED_PLIES]:
                await board.play(move)
            session.add_listener(board)
            board.totals.clear()
        for left in range(_MEASURED_PLIES, 0, -1):
            for board, plies in zip(boards, lengths, strict=True):
                await board.play(moves[plies - left], _PAUSE_SECONDS)
        for board in boards:
            board.totals["all"] -= board.totals["whole"]
        return [{key: board.totals[key] / _MEASURED_PLIES for key in _COLUMNS} for board in boards]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, nargs=2, default=(60, 600), metavar=("SHORT", "LONG"))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    lengths = [2 * moves for moves in arguments.moves]
    if min(lengths) < _MEASURED_PLIES or max(lengths) > 2000:
        parser.error(f"a game must have from {_MEASURED_PLIES // 2} to 1000 moves")
    short, long = asyncio.run(measure(long_game(max(lengths), arguments.seed), lengths))
    print_head("Moves", *_COLUMNS.values())
    for moves, costs in zip(arguments.moves, (short, long), strict=True):
        print_row(moves, *(f"{cost:.2f}" for cost in costs.values()))
    print_row("ratio", *(f"{long[key] / short[key]:.2f}" for key in _COLUMNS))


if __name__ == "__main__":
    main()
