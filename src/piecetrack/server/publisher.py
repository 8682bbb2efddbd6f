"""Stores a table's changes in its journal, and only then tells the listeners of them."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from piecetrack.core.errors import JournalError
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.record.events import Event
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.backlog import BacklogIntake
from piecetrack.server.update import Listener, Update
from piecetrack.server.update_log import log_update
from piecetrack.storage.journal import Journal

_log = logging.getLogger(__name__)


class Publisher:
    """Holds what has not been announced. If the disk refuses it, it is kept for the next `publish`."""

    def __init__(self, journal: Journal, backlog: BacklogIntake, notify: Callable[[str], None]) -> None:
        self.listeners: list[Listener] = []
        self.events: list[Event] = []
        self.update: Update | None = None
        """The latest."""
        self._journal, self._backlog, self._notify = journal, backlog, notify
        self._connection = ConnectionStatus(False, "connecting")
        self._connection_reports: list[ConnectionStatus] = []
        self._earlier_games: dict[int, StoredGame] = {}
        self._awaiting_storage: list[asyncio.Future[str | None]] = []
        self._unwritten = 0
        """How many readings the journal has collected, but not written."""
        self._warnings = len(journal.warnings)
        """How many of the journal's warnings are known to the user."""

    @property
    def unstored_readings(self) -> int:
        return self._unwritten + len(self._journal.table.state.log or ())

    def present(self) -> Update:
        """The latest update, without what was news in it."""
        assert self.update
        return replace(self.update, events=(), connection_reports=(), earlier_games=())

    def report(self, status: ConnectionStatus) -> None:
        self._connection = status
        self._connection_reports.append(status)

    def report_failure(self) -> None:
        self.update = last = replace(
            self.present(), connection=ConnectionStatus(False, "recording has failed")
        )
        self.send(lambda listener: listener.on_update(last))

    def when_stored(self) -> asyncio.Future[str | None]:
        """The next `publish` gives it the reason why the changes so far could not be stored, or None."""
        self._awaiting_storage.append(stored := asyncio.get_running_loop().create_future())
        return stored

    def fail_waiting(self, error: Exception) -> None:
        for future in _still_awaited(self._awaiting_storage):
            future.set_exception(error)

    async def publish(self) -> None:
        journal, state, last = self._journal, self._journal.table.state, self.update
        self._earlier_games |= state.recorder.unsaved
        self._unwritten += len(state.log or ())
        journal.collect()
        asked = self._backlog.asked
        # The table may move on while the disk is awaited, so this is exactly what was collected.
        recorder, waiting = state.recorder, list(self._awaiting_storage)
        update = Update(
            state.view,
            recorder.stored_game,
            recorder.last_played,
            state.now,
            tuple(self.events),
            tuple(self._connection_reports),
            self._connection,
            None,
            tuple(each for each in self._earlier_games.values() if each.number < recorder.stored_game.number),
        )
        failure = None
        try:
            if journal.is_sync_due:
                await asyncio.to_thread(journal.write)
            else:
                journal.write(may_sync=False)
            self._earlier_games, self._unwritten = {}, 0
            for warning in journal.warnings[self._warnings :]:
                self._notify(warning)
        except JournalError as error:
            failure = str(error)
            cause = f"{error}. Play is still followed, and is announced once it can be stored"
            update = replace(update, events=(), earlier_games=(), storage_error=cause)
            if last:
                update = replace(
                    update, view=last.view, stored_game=last.stored_game, last_played=last.last_played
                )
        self._warnings = len(journal.warnings)
        del self.events[: len(update.events)]
        del self._connection_reports[: len(update.connection_reports)]
        del self._awaiting_storage[: len(waiting)]
        unchanged = last and update.view is last.view and update.storage_error == last.storage_error
        if not unchanged or update.events or update.connection_reports or update.earlier_games:
            self.update = update
            log_update(_log, update, last)
            self.send(lambda listener: listener.on_update(update))
        if asked and journal.seconds_until_sync is None:
            self._backlog.confirm(asked)
            self.send(lambda listener: listener.on_stored(asked))
        for future in _still_awaited(waiting):
            future.set_result(failure)

    def send(self, call: Callable[[Listener], None]) -> None:
        for listener in self.listeners:
            try:
                call(listener)
            except Exception:
                _log.exception("%s failed", type(listener).__name__)


def _still_awaited(futures: Sequence[asyncio.Future[str | None]]) -> list[asyncio.Future[str | None]]:
    """Leaves out those whose caller was cancelled."""
    return [future for future in futures if not future.done()]
