"""A UCI engine as a process: finding it, setting its strength, and starting it again when it dies."""

import asyncio
import logging
import os
import shutil
from collections.abc import Sequence

import chess
import chess.engine

from piecetrack.core.errors import CommandError

_log = logging.getLogger(__name__)

_STRENGTHS = {1: (0, 1), 2: (2, 2), 3: (5, 3), 4: (8, 5), 5: (11, 7), 6: (14, 10), 7: (17, 14), 8: (20, 22)}
"""For each level, a skill from 0 to 20, and a depth for engines that have no such option."""
_THINKING_SECONDS = 1.0
_TIMEOUT_SECONDS = 10.0
_EXIT_SECONDS = 1.0
_INSTALL = "install Stockfish (apt install stockfish, or brew install stockfish), or give --engine-path"

ENGINE_ERRORS = chess.engine.EngineError, TimeoutError, OSError


def find_engine(path: str | None) -> str:
    """Debian keeps Stockfish in /usr/games, which is often off the PATH."""
    found = shutil.which(path or "stockfish") or shutil.which(path or "stockfish", path="/usr/games")
    if found is None:
        raise CommandError(
            f"{path} is not a program that can be run" if path else f"no engine was found: {_INSTALL}"
        )
    return found


def describe_error(error: Exception) -> str:
    return str(error) or "it timed out"


class UciEngine:
    """One engine program at one strength."""

    def __init__(self, path: str, level: int) -> None:
        self.name = os.path.basename(path)
        self._path = path
        self._skill, self._depth = _STRENGTHS[level]
        self._process: tuple[asyncio.SubprocessTransport, chess.engine.UciProtocol] | None = None

    async def open(self) -> None:
        """Start it, and learn its name. Raises `CommandError` if it is no engine."""
        try:
            self.name = (await self._running()).id.get("name", self.name)[:40]
        except ENGINE_ERRORS as error:
            await self.close()
            raise CommandError(
                f"{self._path} does not answer as a UCI engine: {describe_error(error)}"
            ) from None
        except asyncio.CancelledError:
            await self.close()
            raise

    async def best_move(self, start: str | None, chess960: bool, moves: Sequence[str]) -> str:
        """Raises one of `ENGINE_ERRORS`. The next call then starts the engine afresh."""
        board = chess.Board(start or chess.STARTING_FEN, chess960=chess960)
        for move in moves:
            board.push_uci(move)
        try:
            engine, limit = (
                await self._running(),
                chess.engine.Limit(time=_THINKING_SECONDS, depth=self._depth),
            )
            async with asyncio.timeout(_TIMEOUT_SECONDS + _THINKING_SECONDS):
                best = (await engine.play(board, limit)).move
            if not best:
                raise chess.engine.EngineError("it gave no move")
        except ENGINE_ERRORS:
            await self.close()
            raise
        return board.uci(best)

    async def close(self) -> None:
        if self._process:
            (transport, engine), self._process = self._process, None
            transport.close()
            await asyncio.wait([engine.returncode], timeout=_EXIT_SECONDS)

    async def _running(self) -> chess.engine.UciProtocol:
        if self._process is None:
            _log.info("starting %r", self._path)
            # In a group of its own, Ctrl-C does not reach it; and it has no business with the user's token.
            environment = {name: value for name, value in os.environ.items() if name != "LICHESS_TOKEN"}
            self._process = await chess.engine.UciProtocol.popen(self._path, setpgrp=True, env=environment)
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await self._process[1].initialize()
                await self._set_strength(self._process[1])
        return self._process[1]

    async def _set_strength(self, engine: chess.engine.UciProtocol) -> None:
        skill, elo = engine.options.get("Skill Level"), engine.options.get("UCI_Elo")
        if skill and skill.max:
            await engine.configure({skill.name: self._skill * skill.max // 20})
        elif elo and elo.min and elo.max and "UCI_LimitStrength" in engine.options and self._skill < 20:
            rating = elo.min + self._skill * (elo.max - elo.min) // 20
            await engine.configure({"UCI_LimitStrength": True, elo.name: rating})
