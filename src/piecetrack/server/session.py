"""The session of one live board.

Readings, commands and time change its table at once. A task then stores the changes in the journal, and only
afterwards sends an `Update` to the listeners. The wait for the disk is spent off the loop, so any number of
sessions can share one.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Self, TypeVar

from piecetrack.core.errors import CommandError, JournalError, PiecetrackError
from piecetrack.formats.narration import describe
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.record.events import Event, Noted
from piecetrack.server.clock import Clock, spread_backlog
from piecetrack.server.plugin import Handlers, Plugin, PluginHost
from piecetrack.server.stored_commands import StoredGameCommands
from piecetrack.server.update import Listener, Update
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.journal import Journal
from piecetrack.table.commands.command import Command, TableCommand
from piecetrack.table.commands.registry import CommandRegistry
from piecetrack.table.state import TableState
from piecetrack.table.view import View

_log = logging.getLogger(__name__)

_FINAL_WAIT_MS = 500
"""Time that passes as a session stops: enough to announce a move that has only just landed."""
_SHORTEST_SLEEP_SECONDS = 0.0002

_Result = TypeVar("_Result")


class Session:
    """Serves one board while in an `async with` block. It owns no thread and no port.

    Every method must be called on its loop. `clock` gives seconds, on the scale of `CellStates.arrived`.
    """

    def __init__(self, journal: Journal, clock: Callable[[], float] = time.monotonic) -> None:
        self.store = GameStore(journal.folder)
        self.commands = CommandRegistry()
        self._journal = journal
        self._table = journal.table
        self._seconds = clock
        self._clock = Clock(self._table.now, clock())
        self._plugins = PluginHost(self.notify)
        self._listeners: list[Listener] = [self._plugins]
        self._handlers: Handlers = {}
        self._owners: dict[type[Command], Plugin] = {}
        self._add_commands(StoredGameCommands(self.store, self._apply).commands())
        self._update: Update | None = None
        self._events: list[Event] = []
        self._connection = ConnectionStatus(False, "connecting")
        self._connection_reports: list[ConnectionStatus] = []
        self._awaiting_storage: list[asyncio.Future[None]] = []
        self._wake = asyncio.Event()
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
        assert self._update
        return self._update

    @property
    def is_stopping(self) -> bool:
        return self._stopping

    def stop(self) -> None:
        """Take no more readings or commands. What has come in is still stored and announced."""
        self._stopping = True
        self._wake.set()

    async def wait_until_stopped(self) -> None:
        await asyncio.wait([self._task])

    def add_listener(self, listener: Listener) -> None:
        """One that joins late is sent the present state, with no events."""
        self._listeners.append(listener)
        if self._update:
            listener.on_update(self._present())

    async def add_plugin(self, plugin: Plugin) -> None:
        """Start a plug-in. It is stopped when the session ends."""
        if await self._plugins.start(plugin):
            handlers = plugin.commands()
            self._add_commands(handlers)
            self._owners |= dict.fromkeys(handlers, plugin)
            self._plugins.send(plugin, self._present())
            self.plugin_status_changed()

    def plugin_status(self) -> dict[str, object]:
        return self._plugins.status()

    def plugin_status_changed(self) -> None:
        self._send(lambda listener: listener.on_plugin_status())

    def notify(self, text: str, topic: str = "news") -> None:
        """Tell the user something on behalf of a plug-in."""
        _log.log(logging.INFO if topic == "news" else logging.DEBUG, "%s: %r", topic, text)
        self._send(lambda listener: listener.on_message(text, topic))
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
        """The command that a typed line stands for now. It never waits, or `magnet stop` would be late."""
        if not self._stopping:
            self._events += self._table.wait(self._now())
            self._wake.set()
        return self.commands.parse_line(line, self._table.state.view)

    async def execute(self, command: Command) -> None:
        """Returns once its effects are on disk. Raises a `PiecetrackError` if it is refused."""
        handler, owner = self._handlers.get(type(command), self._apply), self._owners.get(type(command))
        _log.info("command: %s", command)
        try:
            if owner and not self._plugins.is_running(owner):
                raise CommandError(f"the {owner.name} has stopped: start piecetrack again to use it")
            await handler(command)
        except PiecetrackError as error:
            _log.info("%s was refused: %r", command.name, str(error))
            raise
        except Exception as error:
            _log.exception("%s failed", command.name)
            raise PiecetrackError(
                f"{command.name} failed ({type(error).__name__}): --log FILE says more"
            ) from error

    async def change(self, action: Callable[[TableState], _Result], *, urgent: bool = False) -> _Result:
        """Bring the table up to the present, call `action` at once, and wait for the disk.

        A plug-in uses it to look at the table and to act in one step. While nothing can be stored, only an
        `urgent` action is called.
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
        self._awaiting_storage.append(stored := asyncio.get_running_loop().create_future())
        await stored
        return result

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
                self._connection = status
                self._connection_reports.append(status)
                self._table.state.may_have_missed_readings |= not status.connected
            for states in spread_backlog([each for each in alike if isinstance(each, CellStates)]):
                self._feed(states)
        self._wake.set()

    def _feed(self, cells: CellStates) -> None:
        table = self._table
        ms = self._clock.stamp(cells.arrived, cells.board_ms, table.now)
        states = {cell: state for cell, state in cells.states.items() if cell in table.setup.layout.numbers}
        if cells.whole:
            # Storage that a scan leaves out may be wired otherwise, and reported by name.
            self._events += table.scan(ms, table.state.sensor_state.stored | states)
        else:
            self._events += table.wait(ms)
            for cell, state in states.items():
                self._events += table.feed(ms, cell, state)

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
                await self._store_and_publish()
            if self._failure:
                raise self._failure
            self._events += self._table.wait(self._now() + _FINAL_WAIT_MS)
            await self._store_and_publish()
        finally:
            self._stopping = True
            _release(self._awaiting_storage, "the table has stopped")
            await self._plugins.stop_all()

    def _seconds_to_sleep(self) -> float | None:
        due = self._table.due
        waits = [
            self._journal.seconds_until_sync,
            None if due is None else self._clock.seconds_at(due) - self._seconds(),
        ]
        shortest = min((wait for wait in waits if wait is not None), default=None)
        return None if shortest is None else max(shortest, _SHORTEST_SLEEP_SECONDS)

    async def _store_and_publish(self) -> None:
        journal, state, last = self._journal, self._table.state, self._update
        journal.collect()
        # The table may move on while the disk is awaited, so this is exactly what was collected.
        recorder, waiting = state.recorder, list(self._awaiting_storage)
        update = Update(
            state.view,
            recorder.stored_game,
            recorder.last_played,
            state.now,
            tuple(self._events),
            tuple(self._connection_reports),
            self._connection,
            None,
        )
        try:
            if journal.is_sync_due:
                await asyncio.to_thread(journal.write)
            else:
                journal.write(may_sync=False)
        except JournalError as error:
            cause = f"{error}. Play is still followed, and is announced once it can be stored"
            update = replace(update, events=(), storage_error=cause)
            if last:
                update = replace(
                    update, view=last.view, stored_game=last.stored_game, last_played=last.last_played
                )
        del self._events[: len(update.events)]
        del self._connection_reports[: len(update.connection_reports)]
        del self._awaiting_storage[: len(waiting)]
        unchanged = last and update.view is last.view and update.storage_error == last.storage_error
        if not unchanged or update.events or update.connection_reports:
            self._update = update
            _log_update(update, last)
            self._send(lambda listener: listener.on_update(update))
        _release(waiting)

    def _present(self) -> Update:
        return replace(self.update, events=(), connection_reports=())

    def _send(self, call: Callable[[Listener], None]) -> None:
        for listener in self._listeners:
            try:
                call(listener)
            except Exception:
                _log.exception("%s failed", type(listener).__name__)


def _release(waiting: Sequence[asyncio.Future[None]], refusal: str | None = None) -> None:
    for future in waiting:
        if future.done():  # its caller was cancelled
            continue
        if refusal:
            future.set_exception(CommandError(refusal))
        else:
            future.set_result(None)


def _log_update(update: Update, last: Update | None) -> None:
    if update.storage_error != (last and last.storage_error):
        _log.warning("%s", update.storage_error or "the journal can be written again")
    if _log.isEnabledFor(logging.INFO):
        view = update.view
        for event in update.events:
            _, topic, text = describe(event, view.history.move_number, view.stored_game.game.moves)
            level = logging.DEBUG if isinstance(event, Noted) else logging.INFO
            _log.log(level, "game %d, %s: %s", update.stored_game.number, topic, text)
