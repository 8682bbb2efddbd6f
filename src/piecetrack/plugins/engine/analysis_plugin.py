"""The plug-in that analyses stored games in the background, one at a time."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.formats.analysis_report import describe_turning_points
from piecetrack.games import CHESS
from piecetrack.plugins.engine.fair_play import is_unfinished_online
from piecetrack.plugins.engine.settings import EngineSettings
from piecetrack.record.analysis import DEPTHS, USUAL_DEPTH, Analysis
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.storage.analysis_files import AnalysisFiles
from piecetrack.table.commands.command import Command, Syntax, parse_number
from piecetrack.table.commands.editing import LARGEST_GAME_NUMBER
from piecetrack.table.view import View

_log = logging.getLogger(__name__)

MOST_WAITING = 20
OFF_WHILE_ONLINE = "analysis is off during a Lichess game"


def require_analysable(stored_game: StoredGame) -> None:
    number, game = stored_game.number, stored_game.game
    if game.game not in CHESS:
        raise CommandError(f"an engine analyses only chess and Chess960, and game {number} is neither")
    if stored_game.deleted:
        raise CommandError(f"game {number} is deleted: restore it first")
    if not game.moves:
        raise CommandError(f"game {number} has no moves to analyse")
    if is_unfinished_online(stored_game):
        raise CommandError(f"game {number} may still be going on at Lichess. If it is over, set its result")


def _typed_analyse(words: str, _: View) -> Command:
    if words.lower() in ("stop", "off"):
        return StopAnalysis()
    return Analyse(game=parse_number(words, 1, LARGEST_GAME_NUMBER) if words else None)


class Analyse(Command):
    """Have the engine analyse a game in the background: by default the one under review, or the latest."""

    name = "analyse"
    syntax = (
        Syntax("analyse [GAME | stop]", "have the engine find a game's turning points", _typed_analyse),
        Syntax("analyze [GAME | stop]", None, _typed_analyse),
    )

    game: int | None = None
    depth: int | None = None


class StopAnalysis(Command):
    """Stop analysing a game, or by default all of them. The evaluations so far are kept."""

    name = "stop_analysis"

    game: int | None = None


@dataclass
class _AnalysisJob:
    """The game that is being analysed."""

    number: int
    depth: int
    analysis: Analysis | None = None
    """None until the game has been read."""
    latest: StoredGame | None = None
    """The game, if an update has brought it since the job began."""
    has_failed: bool = False

    @property
    def is_outdated(self) -> bool:
        latest, analysis = self.latest, self.analysis
        return bool(latest and analysis and (latest.deleted or not analysis.begins(latest.game)))


class _StatusListener(Listener):
    """Plug-ins are not told of each other's status, and a seek on Lichess changes nothing else."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def on_plugin_status(self) -> None:
        self._changed()


class AnalysisPlugin(Plugin):
    """`is_playing_online` says whether another plug-in has or seeks a game where engines are barred."""

    name = "analysis"

    def __init__(
        self,
        session: Session,
        path: str | None,
        is_playing_online: Callable[[], bool],
        settings: EngineSettings | None = None,
        depth: int = USUAL_DEPTH,
    ) -> None:
        self._session = session
        self._path, self._settings, self._depth = path, settings, depth
        self._is_playing_online = is_playing_online
        self._files = AnalysisFiles(session.store.folder)
        self._waiting: dict[int, int] = {}
        """The depth for each game that is still to be finished. The first is being analysed."""
        self._job: _AnalysisJob | None = None
        self._failure: dict[str, object] | None = None
        self._was_off = False
        self._changes = 0
        """It tells a page to fetch the analysis again."""
        self._wake = asyncio.Event()
        # One at a time, so that they can't take up the worker threads, which the journal needs too.
        self._using_files = asyncio.Lock()

    def commands(self) -> Handlers:
        return {Analyse: self._analyse, StopAnalysis: self._stop_analysis}

    async def start(self) -> None:
        self._waiting = await asyncio.to_thread(self._files.read_waiting)
        self._session.analysis_of = self._analysis_of
        self._session.add_listener(_StatusListener(self._notice_lichess))

    async def run(self) -> None:
        while True:
            if self._waiting and self._may_work:
                await self._work_while_wanted(_AnalysisJob(*next(iter(self._waiting.items()))))
            else:
                await self._wake.wait()
                self._wake.clear()

    def on_update(self, update: Update) -> None:
        self._notice_lichess()
        for stored_game in update.stored_game, *update.earlier_games:
            if self._job and stored_game.number == self._job.number and stored_game is not self._job.latest:
                self._job.latest = stored_game
                self._wake.set()

    def status(self) -> Mapping[str, object]:
        job, progress = self._job, None
        if job and job.analysis:
            progress = {
                "game": job.number,
                "done": job.analysis.searched(job.depth),
                "of": job.analysis.positions,
            }
        return {
            "analysis": {
                "off": OFF_WHILE_ONLINE if self._is_off else None,
                "waiting": list(self._waiting),
                "progress": progress,
                "failure": self._failure,
                "changes": self._changes,
            }
        }

    @property
    def _is_off(self) -> bool:
        return is_unfinished_online(self._session.update.stored_game) or self._is_playing_online()

    @property
    def _may_work(self) -> bool:
        return not (self._is_off or self._session.is_stopping)

    def _notice_lichess(self) -> None:
        if self._is_off != self._was_off:
            self._was_off = not self._was_off
            self._changed()
            if self._was_off and self._job:
                self._session.notify(
                    f"The analysis of game {self._job.number} goes on after the Lichess game"
                )

    def _changed(self) -> None:
        self._changes += 1
        self._wake.set()
        self._session.plugin_status_changed()

    def _require_on(self) -> None:
        if self._is_off:
            raise CommandError(OFF_WHILE_ONLINE)

    async def _analysis_of(self, stored_game: StoredGame) -> Analysis:
        job = self._job
        if job and job.analysis and job.number == stored_game.number:
            analysis = Analysis.of(stored_game.game, job.analysis)
        else:
            async with self._using_files:
                analysis = await asyncio.to_thread(self._files.read, stored_game)
        self._require_on()
        return analysis

    async def _analyse(self, command: Analyse) -> None:
        depth = self._depth if command.depth is None else command.depth
        if depth not in DEPTHS:
            raise CommandError(f"the depth is from {DEPTHS[0]} to {DEPTHS[-1]}")
        self._require_on()
        number = self._default_game() if command.game is None else command.game
        require_analysable(await self._session.stored_game(number))
        if number not in self._waiting and len(self._waiting) >= MOST_WAITING:
            raise CommandError(f"{MOST_WAITING} games are waiting for analysis already")
        self._waiting[number] = max(depth, self._waiting.get(number, 0))
        self._failure = None
        await self._save_waiting()

    def _default_game(self) -> int:
        update = self._session.update
        shown = update.view.stored_game
        if not shown.number:
            raise CommandError("a game from a file is not stored, so it can't be analysed")
        return (shown if shown.game.moves else update.last_played or shown).number

    async def _stop_analysis(self, command: StopAnalysis) -> None:
        numbers = [number for number in self._waiting if command.game in (None, number)]
        for number in numbers:
            del self._waiting[number]
        if numbers:
            await self._save_waiting()

    async def _save_waiting(self) -> None:
        """If the disk refuses, only going on after a restart is at stake."""
        self._changed()
        async with self._using_files:
            try:
                await asyncio.to_thread(self._files.write_waiting, dict(self._waiting))
            except PiecetrackError as error:
                _log.warning("the games that wait for analysis were not stored: %r", str(error))

    def _is_wanted(self, job: _AnalysisJob) -> bool:
        return self._waiting.get(job.number) == job.depth and self._may_work and not job.is_outdated

    async def _work_while_wanted(self, job: _AnalysisJob) -> None:
        """A job that is interrupted stays among those that wait, and later goes on from what it saved."""
        self._job = job
        work = asyncio.create_task(self._work(job))
        work.add_done_callback(lambda _: self._wake.set())
        try:
            while self._is_wanted(job) and not work.done():
                await self._wake.wait()
                self._wake.clear()
        finally:
            work.cancel()
            await asyncio.wait([work])
            self._job = None
            self._changed()
        if not work.cancelled() and self._is_wanted(job):
            del self._waiting[job.number]
            self._failure = {"game": job.number, "text": work.result()} if job.has_failed else self._failure
            await self._save_waiting()
            self._session.notify(work.result())

    async def _work(self, job: _AnalysisJob) -> str:
        """Returns what to tell the user."""
        try:
            return f"Game {job.number} is analysed: {describe_turning_points(await self._evaluate(job))}"
        except PiecetrackError as error:
            job.has_failed = True
            return f"Game {job.number} could not be analysed: {error}"

    async def _evaluate(self, job: _AnalysisJob) -> Analysis:
        # These are too slow to import on the loop, and most tables never have an engine.
        await asyncio.to_thread(import_module, "piecetrack.plugins.engine.analyst")
        from piecetrack.plugins.engine.analyst import analyse_game
        from piecetrack.plugins.engine.uci import UciEngine, find_engine

        def on_progress(analysis: Analysis) -> None:
            job.analysis = analysis
            self._changed()

        stored_game = await self._session.stored_game(job.number)
        require_analysable(stored_game)
        on_progress(analysis := await self._analysis_of(stored_game))
        if not analysis.lacking(job.depth):
            return analysis
        engine = UciEngine(find_engine(self._path), None, self._settings)
        return await analyse_game(engine, self._files, job.number, analysis, job.depth, on_progress)
