"""The append-only journal of a table: every reading, every command, and the games as they were decided."""

import logging
import os
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Self

from piecetrack.core.errors import CommandError, IdentityError, JournalError, SetupError
from piecetrack.core.readings import Reading, plain
from piecetrack.record.setup import Setup
from piecetrack.record.stored_edits import merged_tags
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.data_folder import DataFolder, cannot_write
from piecetrack.storage.data_folder import FolderInUseError as FolderInUseError
from piecetrack.storage.profile_file import ProfileFile, games_in
from piecetrack.storage.reader import JournalReader, SavedState, default_folder
from piecetrack.storage.records import Record, to_line
from piecetrack.storage.resume_point import resume_point_record
from piecetrack.storage.revisions import mark_revision, stored_game_record
from piecetrack.storage.tag_file import TagFile
from piecetrack.storage.writer import FileReplacedError, JournalWriter
from piecetrack.table.commands.for_plugins import SetAutomaticTags
from piecetrack.table.resuming import resume_point, resume_point_version, resumed
from piecetrack.table.state import LoggedCommand, TableState
from piecetrack.table.table import Table
from piecetrack.table.timekeeping import after_downtime

_log = logging.getLogger(__name__)

SYNC_SECONDS = 2.0
"""The longest that a reading waits for the disk. A move never waits."""
_LARGEST_FILE = 2 << 20
_GAMES_IN_MEMORY = 50
"""So many games of earlier files are kept in memory, to be written again if the folder is deleted."""
_DOWNTIME_MS = 2000, 24 * 3_600_000
"""The bounds on how long a table is taken to have been off. A Raspberry Pi has no clock to trust."""


class Journal:
    """Locks a data folder, resumes its table, and saves what happens. Use it in a `with` block."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, setup: Setup | None = None) -> None:
        self._open(default_folder() if folder is None else Path(folder), setup or Setup())

    @classmethod
    def for_editing(cls, folder: str | os.PathLike[str]) -> Self:
        """Hold a folder in which nothing is recording, with its table as it last was.

        Only the games that change are stored, so the next start resumes as it would have.
        """
        if not os.path.exists(folder):
            raise JournalError(f"no game is stored in {folder}")
        journal = cls.__new__(cls)
        journal._open(Path(folder), None)
        return journal

    def _open(self, folder: Path, setup: Setup | None) -> None:
        """With no setup, it is opened for editing."""
        self.folder = folder
        self._data_folder = DataFolder(folder)
        self._data_folder.lock()
        try:
            reader = JournalReader(folder)
            self.warnings = reader.warnings
            saved = reader.last_saved_state()
            self._profile_file = ProfileFile(folder, saved)
            self._tag_file = TagFile(folder)
            self._take_file_warnings()
            self.table = Table()
            self.table.state = self._resumed(saved, setup) if setup else self._resumed_for_editing(saved)
            if saved and setup:  # a game that is not resumed is no longer followed
                first = self.table.state.recorder.stored_games[0].number
                self._profile_file.profile.count(each for each in games_in(saved) if each.number < first)
        except BaseException:
            self._data_folder.release()
            raise
        self._is_open = True
        self.is_editing = setup is None
        self._is_marking = not self.is_editing
        """Whether marks are written. While editing, that is only once a resumed game has changed."""
        followed = {stored_game.number for stored_game in self.table.state.recorder.stored_games}
        self._resumed_numbers = followed if saved and saved.stored_game.number in followed else set()
        self._cells = saved.cells if saved else {}
        self._ms = saved.ms if saved else 0
        self.backlog_place = saved.backlog_place if saved else None
        """It is stored in the same record as the readings, so that the two can't disagree."""
        self._writers: list[JournalWriter] = []
        """The last is the file being added to. One before it is still to be synced and closed."""
        self._first_game = 0
        self._stored: dict[int, tuple[int, StoredGame]] = {}
        self._earlier: dict[int, StoredGame] = {}
        self._resume_point_version: object = None
        self._marks = 0
        self._last_mark: Record | None = None
        self._must_rewrite = False
        """Whether the files have been lost, and the games in memory are still to be collected again."""
        self._must_retake = False
        self._slot_contents: dict[str, str] = {}
        self._must_sync = False
        self._sync_by: float | None = None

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

    def sync_next(self) -> None:
        """Have the next `write` wait for the disk, even if there are only readings."""
        self._must_sync |= self._sync_by is not None or bool(self.table.state.log)

    def save(self) -> None:
        """Store what has happened. Announce no move until this has returned. After an error, try again."""
        self.collect()
        self.write()

    def collect(self) -> None:
        """The first half of `save`: take what has happened from the table. It does no I/O."""
        self._date_the_game()
        self._profile_file.collect(again=self._must_rewrite)
        if record := self._next_record():
            # Later records build on these, so they are written twice, and one damaged line costs nothing.
            copies = 2 if "games" in record or "mark" in record else 1
            self._writers[-1].add(to_line(record) * copies)
            self._must_sync = self._must_sync or not record.keys() <= {"ms", "read", "slots", "backlog"}
            self._sync_by = self._sync_by or time.monotonic() + SYNC_SECONDS
        if self._tag_file.collect(again=self._must_rewrite) or self._profile_file.is_behind:
            self._must_sync, self._sync_by = True, self._sync_by or time.monotonic()

    def write(self, *, may_sync: bool = True) -> None:
        """The second half. It leaves the table alone, so it may run on another thread while play goes on."""
        if self._sync_by is None:
            return
        sync = may_sync and self.is_sync_due
        try:
            if self._must_retake:
                self._retake()
            if sync and self._data_folder.is_locked:  # first, so that no mark names a profile that never was
                self._profile_file.write()
                self._tag_file.write()
                self._take_file_warnings()
            while len(self._writers) > 1:
                self._writers[0].write(sync=True)
                self._writers.pop(0).close()
            for writer in self._writers:
                writer.write(sync=sync)
            if not self._data_folder.is_locked:
                raise FileReplacedError
        except (FileReplacedError, JournalError, OSError) as error:
            self._must_sync, self._sync_by = True, time.monotonic() + SYNC_SECONDS / 2
            if isinstance(error, JournalError):
                raise
            cause = cannot_write(self.folder, error) if isinstance(error, OSError) else self._give_up_files()
            raise JournalError(cause) from None
        if sync:
            self._must_sync, self._sync_by = False, None

    def close(self) -> None:
        """Save, and give up the folder."""
        if not self._is_open:
            return
        try:
            self._must_sync = True
            self._note_thinking_time()
            if self._writers or self.table.state.recorder.last_played:  # their files must still be there
                self._sync_by = time.monotonic()
            try:
                self.save()
            except JournalError:
                if not self._must_rewrite:
                    raise
                self.save()
        finally:
            self._is_open = False
            for writer in self._writers:
                writer.close()
            self._data_folder.release()

    def _note_thinking_time(self) -> None:
        """Have the table's time stored if a clock runs, since the downtime counts from the last record."""
        state = self.table.state
        stored_game, clock = state.recorder.stored_game, state.flag_watch.clock
        if clock and clock.running is not None and not self.is_editing:
            state.recorder.unsaved.setdefault(stored_game.number, stored_game)

    def _take_file_warnings(self) -> None:
        for file in self._profile_file, self._tag_file:
            if warning := file.warning:
                _log.warning("%s", warning)
                self.warnings.append(warning)
                file.warning = None

    def _give_up_files(self) -> str:
        """Have the next `save` begin a new file with every game in memory. Returns what to tell the user."""
        while self._writers:
            self._writers.pop().close()
        self._must_rewrite = self._must_retake = True
        cause = (
            f"{self.folder}, or a file in it, was deleted or replaced: "
            "the games that are still in memory will be written there again"
        )
        _log.warning("%s", cause)
        self.warnings.append(cause)
        return cause

    def _retake(self) -> None:
        if self._must_rewrite:
            raise JournalError(self.warnings[-1])
        self._data_folder.retake([stored_game for _, stored_game in self._stored.values()])
        self._must_retake = False

    def _resumed_for_editing(self, saved: SavedState | None) -> TableState:
        if saved is None:
            return self._resumed(None, Setup())
        try:
            return self._resumed(saved, saved.resume_point.default_setup)
        except SetupError:  # a user's own rules are not at hand
            state = TableState(Setup(), saved.next_number, saved.ms, self._profile_file.profile)
            state.log = []
            return state

    def _resumed(self, saved: SavedState | None, setup: Setup) -> TableState:
        profile, tags = self._profile_file.profile, self._tag_file.tags
        if saved is None:
            state = TableState(setup, profile=profile, known_tags=tags)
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
        is_same_game = _is_same_game(setup, saved.resume_point.default_setup)
        state = TableState(setup, saved.next_number, ms, profile, tags)
        if same_board and (is_same_game or (setup == plain and played)):
            try:
                timed = after_downtime(stored_game, saved.ms, ms)
                state = resumed(setup, timed, saved.resume_point, ms, profile, tags)
                if timed is not stored_game:
                    state.recorder.unsaved.setdefault(timed.number, timed)
                state.sensor_state.slot_contents = dict(saved.slot_contents)
            except (IdentityError, SetupError) as error:
                self.warnings.append(f"game {stored_game.number} is kept, but can't be resumed: {error}")
        elif played and stored_game.game.result == "*":
            self.warnings.append(
                f"game {stored_game.number} is kept but not resumed: it had another board or start"
            )
        state.log = []
        return state

    def _date_the_game(self) -> None:
        state = self.table.state
        recorder = state.recorder
        current, last = recorder.stored_game, recorder.unsaved.get(recorder.stored_game.number - 1)
        if self.is_editing:
            return
        with suppress(CommandError):  # it has too many tags already
            if current.is_played and "Date" not in current.tags:
                SetAutomaticTags(tags=_date_tags()).execute(state)
                state.take_events(changed=True)
            # A forfeit is put away as soon as it is given.
            if last and last.closed and not last.game.moves and "Date" not in last.tags:
                recorder.store_earlier(replace(last, tags=merged_tags(last.tags, _date_tags())))

    def _next_record(self) -> Record | None:
        state = self.table.state
        recorder, log = state.recorder, state.log or []
        self._is_marking |= not self._resumed_numbers.isdisjoint(recorder.unsaved)
        needs_mark = self._is_marking and resume_point_version(state) != self._resume_point_version
        slots = state.sensor_state.slot_contents
        if self._writers:
            has_changes = bool(recorder.unsaved) or needs_mark or slots != self._slot_contents
        else:  # a start that comes to nothing must leave the last game to be resumed
            has_changes = any(stored_game.is_played for stored_game in recorder.unsaved.values())
        if not (log or has_changes or self._must_rewrite):
            return None
        record: Record = {"ms": state.now}
        stored_games = dict(recorder.unsaved)
        if self._needs_a_new_file():
            cells = {cell: reading for cell, reading in self._cells.items() if reading != "0"}
            record |= {"since": self._ms, "cells": cells}
            self._begin_file()
            stored_games = self._games_for_a_new_file() | stored_games
            self._must_rewrite, needs_mark = False, self._is_marking
        if "since" in record or slots != self._slot_contents:
            self._slot_contents = dict(slots)
            record |= {"slots": self._slot_contents} if self._is_marking else {}
        readings = [entry for entry in log if isinstance(entry, Reading)]
        self._cells.update((cell, plain(reading)) for _, cell, reading in readings)
        record["read"] = readings
        if self.backlog_place and (log or "since" in record):
            record["backlog"] = self.backlog_place
        record["told"] = [entry for entry in log if isinstance(entry, LoggedCommand)]
        record["games"] = [self._revision(stored_game) for stored_game in stored_games.values()]
        if needs_mark:
            record["mark"] = self._mark()
        self._ms, state.log = state.now, []
        recorder.unsaved.clear()
        return {key: value for key, value in record.items() if value != []}

    def _needs_a_new_file(self) -> bool:
        """Each start has a file of its own, and so has each game, so that resuming reads little."""
        stored_games = self.table.state.recorder.stored_games
        if not self._writers:
            return True
        moved_on = len(stored_games) == 1 and stored_games[0].number != self._first_game
        return not self._must_sync and (moved_on or self._writers[-1].size > _LARGEST_FILE)

    def _begin_file(self) -> None:
        self._writers.append(JournalWriter(self._data_folder.next_path))
        self._first_game = self.table.state.recorder.stored_games[0].number
        self._earlier |= {number: stored_game for number, (_, stored_game) in self._stored.items()}
        if not self._must_rewrite:
            self._earlier = dict(list(self._earlier.items())[-_GAMES_IN_MEMORY:])
        self._stored, self._resume_point_version, self._marks, self._last_mark = {}, None, 0, None

    def _games_for_a_new_file(self) -> dict[int, StoredGame]:
        recorder = self.table.state.recorder
        held = list(recorder.stored_games) if self._is_marking else []
        if self._must_rewrite:
            held = [*filter(None, [recorder.last_played]), *self._earlier.values(), *held]
        return {stored_game.number: stored_game for stored_game in held}

    def _revision(self, stored_game: StoredGame) -> Record:
        revision, before = self._stored.get(stored_game.number, (-1, None))
        self._stored[stored_game.number] = revision + 1, stored_game
        # A game that is over is written whole, so that it no longer depends on any earlier line.
        has_ended = before and stored_game.closed and not before.closed
        return stored_game_record(stored_game, revision + 1, None if has_ended else before)

    def _mark(self) -> Record:
        state = self.table.state
        point = replace(resume_point(state), has_profile=self._profile_file.exists)
        whole = resume_point_record(point, self._last_mark)
        whole["tape"]["rows"] = list(whole["tape"]["rows"])  # the table goes on adding to its own
        mark = mark_revision(whole, self._marks, self._last_mark)
        self._marks, self._last_mark = self._marks + 1, whole
        self._resume_point_version = resume_point_version(state)
        return mark


def _is_same_game(given: Setup, stored: Setup) -> bool:
    """Whether they differ only in the picture."""
    return given == stored or (given.game == stored.game and replace(given, picture=stored.picture) == stored)


def _date_tags() -> dict[str, str]:
    now = datetime.now()
    return {"Date": f"{now:%Y.%m.%d}", "Time": f"{now:%H:%M:%S}"}
