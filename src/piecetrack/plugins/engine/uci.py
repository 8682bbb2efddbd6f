"""A UCI engine as a process: finding it, setting its strength, and starting it again when it dies."""

import asyncio
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

import chess
import chess.engine

from piecetrack.core.errors import CommandError
from piecetrack.plugins.engine.protocol import EngineProtocol
from piecetrack.plugins.engine.settings import EngineSettings

_log = logging.getLogger(__name__)

_STRENGTHS = {1: (0, 1), 2: (2, 2), 3: (5, 3), 4: (8, 5), 5: (11, 7), 6: (14, 10), 7: (17, 14), 8: (20, 22)}
"""For each level, a skill from 0 to 20, and a depth for engines that have no such option."""
_THINKING_SECONDS = 1.0
LONGEST_SEARCH_SECONDS = 30.0
"""Under a limit in nodes, which some engines ignore, or in depth, which some take very long to reach."""
_TIMEOUT_SECONDS = 10.0
_LOADING_SECONDS = 180.0
"""In place of the timeout for a first move, before which Lc0 loads its network and may tune its backend."""
_STRENGTH_OPTIONS = {"skill level", "uci_elo", "uci_limitstrength"}
_ANALYSIS_OPTIONS = {"UCI_AnalyseMode": True, "OwnBook": False}
"""A move from a book comes with no evaluation."""
_EXIT_SECONDS = 5.0
"""At the lowest priority on a busy machine, even a killed process may take seconds to go."""
_LOWEST_PRIORITY = 19
_INSTALL = "install Stockfish (apt install stockfish, or brew install stockfish), or give --engine-path"

_FAILURES = chess.engine.EngineError, OSError


class EngineFailure(CommandError):
    """The engine has failed, and its process is over. The text says why."""


def find_engine(path: str | None) -> str:
    """Debian keeps Stockfish in /usr/games, which is often off the PATH."""
    found = shutil.which(path or "stockfish") or shutil.which(path or "stockfish", path="/usr/games")
    if found is None:
        raise CommandError(
            f"{path} is not a program that can be run" if path else f"no engine was found: {_INSTALL}"
        )
    return found


class UciEngine:
    """One engine program at one strength. With no level it analyses, at the lowest priority."""

    def __init__(self, path: str, level: int | None, settings: EngineSettings | None = None) -> None:
        self.name = os.path.basename(path)
        self.plays_chess960 = False
        self._path, self._level, self._settings = path, level, settings or EngineSettings()
        self._skill, self._depth = _STRENGTHS[level or max(_STRENGTHS)]
        self._process: tuple[asyncio.SubprocessTransport, EngineProtocol] | None = None
        self._has_moved = False

    @property
    def player(self) -> str:
        """Its name in a game's tags. It has the level, unless the user has set the strength otherwise."""
        by_level = self._settings.nodes is None and not self._has_strength_option
        return f"{self.name} level {self._level}" if by_level else self.name

    async def open(self) -> None:
        """Start it, and learn its name. Raises `EngineFailure` if it is no engine, or refuses an option."""
        try:
            await self._running()
        except asyncio.CancelledError:
            await self.close()
            raise

    async def best_move(self, start: str | None, chess960: bool, moves: Sequence[str]) -> str:
        """Raises `EngineFailure`. The next call then starts the engine afresh."""
        board = chess.Board(start or chess.STARTING_FEN, chess960=chess960)
        for move in moves:
            board.push_uci(move)
        nodes = self._settings.nodes
        thinking = LONGEST_SEARCH_SECONDS if nodes else _THINKING_SECONDS
        limit = chess.engine.Limit(time=thinking, depth=None if nodes else self._depth, nodes=nodes)
        best, _ = await self._play(board, limit, chess.engine.INFO_NONE)
        return board.uci(best)

    async def search(self, board: chess.Board, depth: int) -> tuple[chess.Move, chess.engine.InfoDict]:
        """The best move, with the score and the line if the engine gave them. Raises `EngineFailure`."""
        limit = chess.engine.Limit(time=LONGEST_SEARCH_SECONDS, depth=depth)
        return await self._play(board, limit, chess.engine.INFO_SCORE | chess.engine.INFO_PV)

    async def _play(
        self, board: chess.Board, limit: chess.engine.Limit, info: chess.engine.Info
    ) -> tuple[chess.Move, chess.engine.InfoDict]:
        engine = await self._running()
        seconds = (limit.time or 0) + (_TIMEOUT_SECONDS if self._has_moved else _LOADING_SECONDS)
        try:
            async with asyncio.timeout(seconds):
                result = await engine.play(board, limit, info=info)
            if not result.move:
                raise chess.engine.EngineError("it gave no move")
        except _FAILURES as error:
            raise EngineFailure(await self._close_after(error, seconds)) from error
        self._has_moved = True
        return result.move, result.info

    async def close(self) -> None:
        if self._process:
            (transport, engine), self._process = self._process, None
            transport.close()
            await asyncio.wait([engine.returncode], timeout=_EXIT_SECONDS)

    @property
    def _has_strength_option(self) -> bool:
        return any(name.lower() in _STRENGTH_OPTIONS for name in self._settings.options)

    async def _running(self) -> EngineProtocol:
        if self._process:
            return self._process[1]
        _log.info("starting %r", self._path)
        # In a group of its own, Ctrl-C does not reach it; and it has no business with the user's token.
        environment = {name: value for name, value in os.environ.items() if name != "LICHESS_TOKEN"}
        command, self._has_moved = [self._path, *self._settings.arguments], False
        what = f"{self._path} does not answer as a UCI engine"
        flags = 0
        if sys.platform == "win32" and self._level is None:
            flags = subprocess.IDLE_PRIORITY_CLASS
        try:
            self._process = transport, engine = await EngineProtocol.popen(
                command, setpgrp=True, env=environment, creationflags=flags
            )
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await engine.initialize()
                self.name = engine.id.get("name", "").strip()[:40] or self.name
                self.plays_chess960 = "UCI_Chess960" in engine.options
                what = f"{self.name} can't be given its options"
                await engine.configure(self._options(engine.options))
            # Only now, or a busy machine could keep it from answering in time. A group has all its threads.
            if sys.platform != "win32" and self._level is None:
                with suppress(OSError):  # it has ended, which its first search reports
                    os.setpriority(os.PRIO_PGRP, transport.get_pid(), _LOWEST_PRIORITY)
        except _FAILURES as error:
            raise EngineFailure(f"{what}: {await self._close_after(error, _TIMEOUT_SECONDS)}") from error
        return engine

    def _options(self, offered: Mapping[str, chess.engine.Option]) -> dict[str, chess.engine.ConfigValue]:
        given = self._settings.options
        if self._level is None:
            kept = {name: value for name, value in given.items() if name.lower() not in _STRENGTH_OPTIONS}
            ours = {name: value for name, value in _ANALYSIS_OPTIONS.items() if name in offered}
            return {**_typed(offered, kept), **ours}
        return ({} if self._has_strength_option else _strength(offered, self._skill)) | _typed(offered, given)

    async def _close_after(self, error: Exception, seconds: float) -> str:
        """End the process, and return the cause of its failure, in its own words if it gave any."""
        engine = self._process[1] if self._process else None
        await self.close()
        if engine and engine.fault:
            return engine.fault
        if isinstance(error, TimeoutError):
            cause = f"it gave no answer in {seconds:.0f} s"
        else:
            cause = str(error) or type(error).__name__
        is_mute = isinstance(error, TimeoutError | chess.engine.EngineTerminatedError)
        return (
            f'{cause}, after saying "{engine.last_words}"'
            if is_mute and engine and engine.last_words
            else cause
        )


def _strength(options: Mapping[str, chess.engine.Option], skill: int) -> dict[str, chess.engine.ConfigValue]:
    """The options that set a skill from 0 to 20, as that fraction of the engine's own range."""

    def scaled(name: str) -> dict[str, chess.engine.ConfigValue]:
        option = options.get(name)
        if option is None or option.min is None or option.max is None:
            return {}
        return {name: option.min + skill * (option.max - option.min) // 20}

    by_skill, by_rating = scaled("Skill Level"), scaled("UCI_Elo")
    if by_skill or not by_rating or "UCI_LimitStrength" not in options or skill == 20:
        return by_skill
    return {"UCI_LimitStrength": True, **by_rating}


def _typed(
    options: Mapping[str, chess.engine.Option], given: Mapping[str, str]
) -> dict[str, chess.engine.ConfigValue]:
    """python-chess would take any text but "false" for true, so switches are read here."""
    values: dict[str, chess.engine.ConfigValue] = dict(given)
    for name, value in given.items():
        if name in options and options[name].type == "check":
            if value.lower() not in ("true", "false"):
                raise chess.engine.EngineError(f"{name} is true or false, not {value!r}")
            values[name] = value.lower() == "true"
    return values
