"""A UCI engine as a process: finding it, setting its strength, and starting it again when it dies."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

import chess
import chess.engine

from piecetrack.core.errors import CommandError

LEVELS = {1: (0, 1), 2: (2, 2), 3: (5, 3), 4: (8, 5), 5: (11, 7), 6: (14, 10), 7: (17, 14), 8: (20, 22)}
"""For each level, a skill from 0 to 20, and a depth for engines that have no such option."""
_SECONDS = 1.0
_INSTALL = "install Stockfish (apt install stockfish, or brew install stockfish), or give --engine-path"

Failure = chess.engine.EngineError, TimeoutError, OSError


def find_engine(path: str | None) -> str:
    """Debian keeps Stockfish in /usr/games, which is often off the PATH."""
    found = shutil.which(path or "stockfish") or shutil.which(path or "stockfish", path="/usr/games")
    if found is None:
        raise CommandError(
            f"{path} is not a program that can be run" if path else f"no engine was found: {_INSTALL}"
        )
    return found


class Uci:
    def __init__(self, path: str, level: int) -> None:
        self._path = path
        self._skill, self._depth = LEVELS[level]
        self._engine: chess.engine.SimpleEngine | None = None
        try:
            self.name = self._running().id.get("name", os.path.basename(path))[:40]
        except Failure as error:
            self.close()
            raise CommandError(f"{path} does not answer as a UCI engine: {error or 'it timed out'}") from None

    def best(self, start: str | None, chess960: bool, moves: Sequence[str]) -> str:
        """Raises one of `Failure`. The next call starts the engine afresh."""
        board = chess.Board(start or chess.STARTING_FEN, chess960=chess960)
        for move in moves:
            board.push_uci(move)
        try:
            best = self._running().play(board, chess.engine.Limit(time=_SECONDS, depth=self._depth)).move
            if not best:
                raise chess.engine.EngineError("it gave no move")
        except Failure:
            self.close()
            raise
        return board.uci(best)

    def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            with suppress(*Failure):
                engine.close()
                engine.returncode.result(_SECONDS)

    def _running(self) -> chess.engine.SimpleEngine:
        if self._engine is None:
            # In a group of its own, Ctrl-C does not reach it; and it has no business with the user's token.
            environment = {name: value for name, value in os.environ.items() if name != "LICHESS_TOKEN"}
            self._engine = engine = chess.engine.SimpleEngine.popen_uci(
                self._path, setpgrp=True, env=environment
            )
            skill, elo = engine.options.get("Skill Level"), engine.options.get("UCI_Elo")
            if skill and skill.max:
                engine.configure({skill.name: self._skill * skill.max // 20})
            elif elo and elo.min and elo.max and "UCI_LimitStrength" in engine.options and self._skill < 20:
                rating = elo.min + self._skill * (elo.max - elo.min) // 20
                engine.configure({"UCI_LimitStrength": True, elo.name: rating})
        return self._engine
