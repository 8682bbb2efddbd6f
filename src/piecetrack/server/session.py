"""The session of one live board.

Readings, commands and time change its table at once. A task then stores the changes in the journal, and only
afterwards sends an `Update` to the listeners. The wait for the disk is spent off the loop, so any number of
sessions can share one.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Self, TypeVar

from piecetrack.core.errors import CommandError, JournalError, PiecetrackError
from piecetrack.hardware.signals import CellStates, ConnectionStatus, SensorLevel
from piecetrack.record.analysis import Analysis
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.backlog import BacklogIntake
from piecetrack.server.cell_feed import feed_cells
from piecetrack.server.clock import TableTime, spread_backlog
from piecetrack.server.event_feed import EventFeed
from piecetrack.server.lifts import LiftWatcher
from piecetrack.server.plugin import Handlers, Plugin, PluginHost
from piecetrack.server.publisher import Publisher
from piecetrack.server.second_look_runner import SecondLookRunner, SharedLookWorker
from piecetrack.server.stored_commands import StoredGameCommands
from piecetrack.server.update import Listener, Update
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.journal import Journal
from piecetrack.table.commands.command import Command, GuardedCommand, TableCommand
from piecetrack.table.commands.registry import CommandRegistry
from piecetrack.table.profile import BoardProfile
from piecetrack.table.state import TableState
from piecetrack.table.view import View

_log = logging.getLogger(__name__)

_FINAL_WAIT_MS = 500
"""Time that passes as a session stops: enough to announce a move that has only just landed."""
_LAST_LOOK_SECONDS = 1.0
"""How long a session that is stopping waits for a second look that is in progress."""
_SHORTEST_SLEEP_SECONDS = 0.0002
MOST_UNSTORED_READINGS = 100_000

_Result = TypeVar("_Result")


class UnstoredError(JournalError):
    """A command has taken effect at the table, but the disk has refused it."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}. The command has taken effect, but is not stored: "
            "it is lost if piecetrack stops before it can be"
        )


class Session:
    """Serves one board while in an `async with` block. It owns no thread and no port.

    Every method must be called on its loop. `clock` gives seconds, on the scale of `CellStates.arrived`.
    """

    def __init__(
        self,
        journal: Journal,
        clock: Callable[[], float] = time.monotonic,
        *,
        look_worker: SharedLookWorker | None = None,
    ) -> None:
        self.store = GameStore(journal.folder)
        self.commands = CommandRegistry()
        self.analysis_of: Callable[[StoredGame], Awaitable[Analysis]] = _no_analysis
        """A plug-in supplies it. It raises `CommandError` where or while no analysis may be shown."""
        self.levels: Callable[[], dict[str, SensorLevel]] | None = None
        """On an analogue board: gives each sensor's level just now."""
        self._journal = journal
        self._table = journal.table
        self._seconds = clock
        self._clock = TableTime(self._table.now, clock())
        self._backlog = BacklogIntake(journal, self._clock)
        self._plugins = PluginHost(self.notify)
        self.events = EventFeed()
        self._lifts = LiftWatcher(self._table.state)
        self._publisher = Publisher(journal, self._backlog, self.notify)
        self._publisher.listeners += self._plugins, self.events
        self._events = self._publisher.events
        self._handlers: Handlers = {}
        self._owners: dict[type[Command], Plugin] = {}
        self._stored_games = StoredGameCommands(self.store, self.change)
        self._add_commands(self._stored_games.commands())
        self._unstored: dict[object, str | None] = {}
        """For each task that is executing a command: the reason why one of its changes was not stored."""
        self._wake = asyncio.Event()
        self.second_looks = SecondLookRunner(self._table.state, self._wake.set, self.notify, look_worker)
        self._stopping = False
        self._failure: Exception | None = None

    async def __aenter__(self) -> Self:
        self._events += self._table.wait(self._table.now)
        await self._store_and_publish()
        self._task = asyncio.create_task(self._run(), name="session")
        return self

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        await self._task

    @property
    def update(self) -> Update:
        """The latest. There is one from the time that the block is entered."""
        assert self._publisher.update
        return self._publisher.update

    @property
    def now(self) -> int:
        """The table's time at present, for `update.view.clock.at`."""
        return self._now()

    @property
    def cells(self) -> set[str]:
        """Those that the board may name. A resumed game may have other slots than a new one."""
        return {*self._table.state.default_setup.layout.names, *self._table.setup.layout.names}

    @property
    def default_setup(self) -> Setup:
        """The table's usual game, which need not be the one in progress."""
        return self._table.state.default_setup

    @property
    def has_game_under_way(self) -> bool:
        """Unlike `update`, it is known before the block is entered."""
        return bool(self._table.game.moves) and self._table.game.result == "*"

    @property
    def history(self) -> History:
        """That of the game in progress, stored or not."""
        return self._table.state.recorder.history

    @property
    def is_stopping(self) -> bool:
        return self._stopping

    @property
    def why_full(self) -> str | None:
        """Why `receive` should not be called for now, if so many readings are waiting for the disk."""
        is_full = self._publisher.unstored_readings >= MOST_UNSTORED_READINGS
        return f"{MOST_UNSTORED_READINGS:,} readings wait for the disk" if is_full else None

    @property
    def profile_version(self) -> int:
        """Changes when the profile does, other than by a move of the game in progress."""
        return self._table.state.recorder.profile.version

    def profile(self) -> BoardProfile:
        """The board's profile, with the games that are still being followed."""
        recorder = self._table.state.recorder
        return recorder.profile.with_games(recorder.stored_games)

    def stop(self) -> None:
        """Take no more readings or commands. What has come in is still stored and announced."""
        self._stopping = True
        self._wake.set()

    async def wait_until_stopped(self) -> None:
        await asyncio.wait([self._task])

    def add_listener(self, listener: Listener) -> None:
        """One that joins late is sent the present state, with no events."""
        self._publisher.listeners.append(listener)
        if self._publisher.update:
            listener.on_update(self._publisher.present())

    def remove_listener(self, listener: Listener) -> None:
        self._publisher.listeners.remove(listener)

    async def add_plugin(self, plugin: Plugin) -> None:
        """Start a plug-in. It is stopped when the session ends."""
        if await self._plugins.start(plugin):
            handlers = plugin.commands()
            self._add_commands(handlers)
            self._owners |= dict.fromkeys(handlers, plugin)
            self._plugins.send(plugin, self._publisher.present())
            self.plugin_status_changed()

    def plugin_status(self) -> dict[str, object]:
        return self._plugins.status()

    def plugin_status_changed(self) -> None:
        self._publisher.send(lambda listener: listener.on_plugin_status())

    def notify(self, text: str, topic: str = "news") -> None:
        """Tell the user something on behalf of a plug-in."""
        _log.log(logging.INFO if topic == "news" else logging.DEBUG, "%s: %r", topic, text)
        self._publisher.send(lambda listener: listener.on_message(text, topic))
        self.plugin_status_changed()

    def receive(self, signals: Sequence[CellStates | ConnectionStatus]) -> None:
        """Take what the board's connection has delivered."""
        try:
            if not self._stopping:
                self._receive(signals)
        except Exception as error:  # the caller could only drop it, and play would then go unrecorded
            self._failure = error
            self.stop()

    def parse_line(self, line: str) -> Command:
        """The command that a typed line stands for, to someone who is looking at the latest update."""
        command = self.commands.parse_line(line, self.update.view)
        return command.seen_at(self.update.stored_game) if isinstance(command, GuardedCommand) else command

    async def execute(self, command: Command) -> None:
        """Returns once its effects are on disk. If it is refused, or they can't be stored, it raises."""
        task = asyncio.current_task()
        is_outermost = task not in self._unstored  # a plug-in's command may execute another
        self._unstored.setdefault(task)
        handler, owner = self._handlers.get(type(command), self._apply), self._owners.get(type(command))
        _log.info("command: %s", command)
        try:
            if owner and not self._plugins.is_running(owner):
                raise CommandError(f"the {owner.name} has stopped: start piecetrack again to use it")
            await handler(command)
            if cause := self._unstored.get(task):
                raise UnstoredError(cause)
        except PiecetrackError as error:
            _log.info("%s was refused: %r", command.name, str(error))
            raise
        except Exception as error:
            _log.exception("%s failed", command.name)
            raise PiecetrackError(
                f"{command.name} failed ({type(error).__name__}): --log FILE says more"
            ) from error
        finally:
            if is_outermost:
                del self._unstored[task]

    async def change(self, action: Callable[[TableState], _Result], *, urgent: bool = False) -> _Result:
        """Bring the table up to the present, call `action` at once, and wait for the disk.

        A plug-in uses it to look at the table and to act in one step. While nothing can be stored, only an
        `urgent` action is called. A change that the disk then refuses still stands, and is stored later. This
        returns as usual, so that the plug-in goes on with it, but a command that made the change fails.
        """
        if self._stopping:
            raise CommandError("the table has stopped")
        if self.update.storage_error and not urgent:
            raise CommandError(self.update.storage_error)
        state = self._table.state
        self._wake.set()
        self._events += self._table.wait(self._now())
        result = action(state)
        self._events += state.take_events(changed=True)
        cause, task = await self._publisher.when_stored(), asyncio.current_task()
        if not urgent and task in self._unstored:
            self._unstored[task] = cause
        return result

    async def stored_game(self, number: int) -> StoredGame:
        """The latest version of a game, in progress or stored, deleted or not."""
        return await self._stored_games.stored_game(number)

    async def dropped_by_correction(self, game: int, ply: int, move: str) -> tuple[Move, ...]:
        """The later moves that this correction would take out of a game's main line. It changes nothing."""
        return await self._stored_games.dropped_by_correction(game, ply, move)

    async def current_view(self) -> View:
        """What the table shows once it is up to the present."""
        await self.change(lambda _: None, urgent=True)
        return self.update.view

    async def _apply(self, command: Command) -> None:
        assert isinstance(command, TableCommand), f"nothing handles {command.name}"
        await self.change(command.execute)

    def _add_commands(self, handlers: Handlers) -> None:
        self._handlers = {**self._handlers, **handlers}
        self.commands.add(handlers)

    def _now(self) -> int:
        return max(self._table.now, self._clock.at(self._seconds()))

    def _receive(self, signals: Sequence[CellStates | ConnectionStatus]) -> None:
        for _, group in groupby(signals, key=type):
            alike = list(group)
            for status in (each for each in alike if isinstance(each, ConnectionStatus)):
                self._publisher.report(status)
                self._table.state.may_have_missed_readings |= not status.connected
                if not status.connected:
                    self._backlog.end_connection()
                if not status.connected and self._table.state.unseen_since is None:
                    self._table.state.unseen_since = self._now()
            for states in spread_backlog([each for each in alike if isinstance(each, CellStates)]):
                if news := self._backlog.take(states):
                    self._feed(news)
        self._wake.set()

    def _feed(self, cells: CellStates) -> None:
        table = self._table
        ms = self._backlog.stamp(cells)
        self._events += table.wait(ms)
        if cells.pressed:
            self._events += table.press(ms, cells.pressed)
            return
        if self.events.readers:
            self._lifts.before_reading(self._events)
        feed_cells(table, ms, cells, self._events)

    async def _run(self) -> None:
        try:
            while not self._stopping:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._seconds_to_sleep()):
                        await self._wake.wait()
                self._wake.clear()
                # Time moves only as far as it must, so that a reading on its way keeps its true place.
                now = self._now()
                while (due := self._table.due) is not None and due <= now:
                    self._events += self._table.wait(due)
                self._poll_second_looks()
                await self._store_and_publish()
            if self._failure:
                raise self._failure
            self._events += self._table.wait(self._now() + _FINAL_WAIT_MS)
            await self._store_and_publish()
            if self.second_looks.is_busy:
                await self.second_looks.wait(_LAST_LOOK_SECONDS)
                self._poll_second_looks()
                await self._store_and_publish()
        except Exception:
            self._publisher.report_failure()
            raise
        finally:
            self.second_looks.cancel()
            self.events.end()
            self._stopping = True
            self._publisher.fail_waiting(CommandError("the table has stopped"))
            await self._plugins.stop_all()

    def _poll_second_looks(self) -> None:
        if not self._journal.is_editing and self.second_looks.poll():
            self._events += self._table.state.take_events(changed=True)

    def _seconds_to_sleep(self) -> float | None:
        due = self._table.due
        waits = [
            self._journal.seconds_until_sync,
            None if due is None else self._clock.seconds_at(due) - self._seconds(),
        ]
        shortest = min((wait for wait in waits if wait is not None), default=None)
        return None if shortest is None else max(shortest, _SHORTEST_SLEEP_SECONDS)

    async def _store_and_publish(self) -> None:
        if self.events.readers:
            self._lifts.look(self._events)
        await self._publisher.publish()


async def _no_analysis(_: StoredGame) -> Analysis:
    raise CommandError("there is no analysis here")
