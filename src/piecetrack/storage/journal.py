"""The append-only journal of a table: every reading, every command, and the games as they were decided."""

import errno
import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from piecetrack.core.errors import CommandError, IdentityError, JournalError, SetupError
from piecetrack.core.readings import Reading
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.reader import SUFFIX, JournalReader, SavedState, default_folder
from piecetrack.storage.records import Record, stored_game_record, to_line
from piecetrack.storage.resume_point import resume_point_record
from piecetrack.storage.writer import JournalWriter
from piecetrack.table.state import LoggedCommand, TableState
from piecetrack.table.table import Table

SYNC_SECONDS = 2.0
"""The longest that a reading waits for the disk. A move never waits."""
_LARGEST_FILE = 2 << 20
_WHOLE_EVERY = 32
"""Every so many revisions a game is written whole, so that one damaged line costs little."""
_DOWNTIME_MS = 2000, 24 * 3_600_000
"""The bounds on how long a table is taken to have been off. A Raspberry Pi has no clock to trust."""


class FolderInUseError(JournalError):
    """Another process holds the data folder."""


class Journal:
    """Locks a data folder, resumes its table, and saves what happens. Use it in a `with` block."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, setup: Setup | None = None) -> None:
        from filelock import FileLock, Timeout

        self.folder = default_folder() if folder is None else Path(folder)
        self._lock = FileLock(self.folder / "lock", thread_local=False)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except Timeout:
            cure = "stop it, or give this board a folder of its own with --data"
            raise FolderInUseError(f"another piecetrack is recording in {self.folder}: {cure}") from None
        except OSError as error:
            raise JournalError(_cannot_write(self.folder, error)) from None
        try:
            reader = JournalReader(self.folder)
            self.warnings = reader.warnings
            saved = reader.last_saved_state()
            self.table = Table()
            self.table.state = self._resumed(saved, setup or Setup())
            self._last_file_number = max((int(path.stem) for path in reader.files()), default=0)
        except BaseException:
            self._lock.release()
            raise
        self._cells = saved.cells if saved else {}
        self._ms = saved.ms if saved else 0
        self._writers: list[JournalWriter] = []
        """The last is the file being added to. One before it is still to be synced and closed."""
        self._first_game = 0
        self._stored: dict[int, tuple[int, StoredGame]] = {}
        self._resume_point_version: object = None
        self._slot_contents: dict[str, str] = {}
        self._must_sync = False
        self._sync_by: float | None = None

    @classmethod
    def for_editing(cls, folder: str | os.PathLike[str]) -> Self:
        """Hold a folder in which nothing is recording, with its table as it last was."""
        saved = JournalReader(Path(folder)).last_saved_state()
        return cls(folder, saved.resume_point.default_setup if saved else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def seconds_until_sync(self) -> float | None:
        """When `write` should be called again, if nothing else happens."""
        return None if self._sync_by is None else self._sync_by - time.monotonic()

    @property
    def is_sync_due(self) -> bool:
        """Whether `write` would wait for the disk."""
        return self._sync_by is not None and (self._must_sync or time.monotonic() >= self._sync_by)

    @property
    def unstored(self) -> list[StoredGame]:
        """After a failure: the games that may be ahead of what is on disk."""
        return [stored_game for _, stored_game in self._stored.values()] if self._must_sync else []

    def save(self) -> None:
        """Store what has happened. Announce no move until this has returned. After an error, try again."""
        self.collect()
        self.write()

    def collect(self) -> None:
        """The first half of `save`: take what has happened from the table. It does no I/O."""
        self._date_the_game()
        if record := self._next_record():
            self._writers[-1].add(to_line(record))
            self._must_sync = self._must_sync or not record.keys() <= {"ms", "read", "slots"}
            self._sync_by = self._sync_by or time.monotonic() + SYNC_SECONDS

    def write(self, *, may_sync: bool = True) -> None:
        """The second half. It leaves the table alone, so it may run on another thread while play goes on."""
        if self._sync_by is None:
            return
        sync = may_sync and self.is_sync_due
        try:
            while len(self._writers) > 1:
                self._writers[0].write(sync=True)
                self._writers.pop(0).close()
            self._writers[0].write(sync=sync)
        except OSError as error:
            self._must_sync, self._sync_by = True, time.monotonic() + SYNC_SECONDS / 2
            raise JournalError(_cannot_write(self.folder, error)) from None
        if sync:
            self._must_sync, self._sync_by = False, None

    def close(self) -> None:
        """Save, and give up the folder."""
        if not self._lock.is_locked:
            return
        try:
            self._must_sync = True
            self.save()
        finally:
            for writer in self._writers:
                writer.close()
            self._lock.release()

    def _resumed(self, saved: SavedState | None, setup: Setup) -> TableState:
        if saved is None:
            state = TableState(setup)
            state.log = []
            return state
        least, most = _DOWNTIME_MS
        ms = saved.ms + min(max(int(1000 * (time.time() - saved.written)), least), most)
        stored_game = saved.stored_game
        played = stored_game.is_played
        plain = (
            Setup(sensor=setup.sensor, storage=setup.storage, size=setup.size)
            if setup.game == "chess"
            else None
        )
        same_board = (stored_game.setup.sensor, stored_game.setup.storage) == (setup.sensor, setup.storage)
        state = TableState(setup, stored_game.number + played, ms)
        if same_board and (setup == saved.resume_point.default_setup or (setup == plain and played)):
            try:
                state.resume(stored_game, saved.resume_point)
                state.sensor_state.slot_contents = dict(saved.slot_contents)
            except (IdentityError, SetupError) as error:
                self.warnings.append(f"game {stored_game.number} is kept, but can't be resumed: {error}")
                state = TableState(setup, stored_game.number + played, ms)
        elif played and stored_game.game.result == "*":
            self.warnings.append(
                f"game {stored_game.number} is kept but not resumed: it had another board or start"
            )
        state.log = []
        return state

    def _date_the_game(self) -> None:
        table = self.table
        if table.state.recorder.stored_game.is_played and "Date" not in table.tags:
            with suppress(CommandError):  # it has too many tags already
                now = datetime.now()
                table.set_tags({"Date": f"{now:%Y.%m.%d}", "Time": f"{now:%H:%M:%S}"})

    def _next_record(self) -> Record | None:
        state = self.table.state
        recorder, log = state.recorder, state.log or []
        if self._writers:
            has_changes = bool(recorder.unsaved) or state.resume_point_version != self._resume_point_version
        else:  # a start that comes to nothing must leave the last game to be resumed
            has_changes = any(stored_game.is_played for stored_game in recorder.unsaved.values())
        slots = state.sensor_state.slot_contents
        if not (log or has_changes or (self._writers and slots != self._slot_contents)):
            return None
        record: Record = {"ms": state.now}
        stored_games = dict(recorder.unsaved)
        if self._needs_a_new_file():
            record |= {
                "since": self._ms,
                "cells": {c: reading for c, reading in self._cells.items() if reading != "0"},
            }
            stored_games = {
                stored_game.number: stored_game for stored_game in recorder.stored_games
            } | stored_games
            self._begin_file()
        if "since" in record or slots != self._slot_contents:
            record["slots"] = self._slot_contents = dict(slots)
        readings = [entry for entry in log if isinstance(entry, Reading)]
        self._cells.update((cell, reading) for _, cell, reading in readings)
        record["read"] = readings
        record["told"] = [entry for entry in log if isinstance(entry, LoggedCommand)]
        record["games"] = [self._revision(stored_game) for stored_game in stored_games.values()]
        if state.resume_point_version != self._resume_point_version:
            record["mark"] = resume_point_record(state.resume_point())
        self._resume_point_version, self._ms, state.log = state.resume_point_version, state.now, []
        recorder.unsaved.clear()
        return {key: value for key, value in record.items() if value != []}

    def _needs_a_new_file(self) -> bool:
        """Each start has a file of its own, and so has each game. Only the last is read to resume."""
        stored_games = self.table.state.recorder.stored_games
        if not self._writers:
            return True
        moved_on = len(stored_games) == 1 and stored_games[0].number != self._first_game
        return not self._must_sync and (moved_on or self._writers[-1].size > _LARGEST_FILE)

    def _begin_file(self) -> None:
        self._last_file_number += 1
        self._writers.append(JournalWriter(self.folder / f"{self._last_file_number:06}{SUFFIX}"))
        self._first_game = self.table.state.recorder.stored_games[0].number
        self._stored, self._resume_point_version = {}, None

    def _revision(self, stored_game: StoredGame) -> Record:
        revision, before = self._stored.get(stored_game.number, (-1, None))
        revision += 1
        self._stored[stored_game.number] = revision, stored_game
        whole = before is None or not revision % _WHOLE_EVERY or before.game.result != stored_game.game.result
        return stored_game_record(stored_game, revision, None if whole else before)


def _cannot_write(folder: Path, error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"the disk that holds {folder} is full: free some space"
    return f"{folder} can't be written to: {error.strerror}; choose another folder with --data"
