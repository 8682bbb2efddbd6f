"""Reading a folder of journal files. It changes nothing, so it is safe while a table is writing there."""

import codecs
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from piecetrack.core.errors import JournalError
from piecetrack.core.readings import Reading
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.records import (
    TITLE,
    VERSION,
    Record,
    from_line,
    revised,
    to_stored_game,
)
from piecetrack.storage.resume_point import to_resume_point
from piecetrack.table.resume_point import ResumePoint

SUFFIX = ".journal"


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("piecetrack", appauthor=False)


class SavedState(NamedTuple):
    """The last state of a table that the journal holds, from which it resumes."""

    stored_game: StoredGame
    resume_point: ResumePoint
    ms: int
    cells: dict[str, str]
    written: float
    """When the file was last written, by `time.time`."""
    slot_contents: dict[str, str]


class JournalReader:
    """Reads games, readings and the saved state from the journal files of a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.warnings: list[str] = []
        self._read: dict[Path, tuple[int, dict[int, Record]]] = {}

    def files(self) -> list[Path]:
        """Oldest first."""
        try:
            paths = [self.folder / name for name in os.listdir(self.folder)]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise JournalError(f"{self.folder} can't be read: {error.strerror}") from None
        numbered = [path for path in paths if path.suffix == SUFFIX and path.stem.isdecimal()]
        return sorted(numbered, key=lambda path: int(path.stem))

    def stored_games(self) -> list[StoredGame]:
        """Every game that was begun, oldest first, with or without a move."""
        latest: dict[int, Record] = {}
        for path in self.files():
            latest |= self._games_in(path)
        return [to_stored_game(latest[number]) for number in sorted(latest)]

    def games(self) -> list[StoredGame]:
        return [stored_game for stored_game in self.stored_games() if stored_game.is_played]

    def last_saved_state(self) -> SavedState | None:
        for path in reversed(self.files()):
            saved = self._saved_state_in(path)
            if saved:
                return saved
        return None

    def readings_and_commands(self, stored_game: StoredGame, until: float) -> Iterator[Reading | str]:
        """A scan of the board as the game began, then its readings, and its commands in words."""
        since = stored_game.game.began_ms if stored_game.begun else 0
        cells: dict[str, str] | None = None
        scanned = False
        for path in (path for path in self.files() if stored_game.number in self._games_in(path)):
            for record in self._records(path):
                if cells is None:
                    cells, since = dict(record.get("cells", {})), max(since, record.get("since", 0))
                commands = [
                    (ms, f"{ms} {name} {json.dumps(given)}") for ms, name, given in record.get("told", ())
                ]
                read = [(row[0], Reading(*row)) for row in record.get("read", ())]
                for ms, item in sorted(read + commands, key=lambda pair: pair[0]):
                    if ms <= since and isinstance(item, Reading):
                        cells[item.cell] = item.state
                    elif since < ms <= until:
                        if not scanned:
                            yield from _scan(since, cells)
                        scanned = True
                        yield item
        if not scanned:
            yield from _scan(since, cells or {})

    def _games_in(self, path: Path) -> dict[int, Record]:
        size = _stat(path).st_size
        if path not in self._read or self._read[path][0] != size:
            games: dict[int, Record] = {}
            for record in self._records(path):
                _revise(games, record)
            self._read[path] = size, games
        return self._read[path][1]

    def _saved_state_in(self, path: Path) -> SavedState | None:
        games: dict[int, Record] = {}
        cells: dict[str, str] = {}
        point_record: Record | None = None
        since: list[Reading] = []
        slot_contents: dict[str, str] = {}
        ms = 0
        for record in self._records(path, resuming=True):
            _revise(games, record)
            ms, slot_contents = record["ms"], record.get("slots", slot_contents)
            readings = [Reading(*row) for row in record.get("read", ())]
            cells |= record.get("cells", {}) | {cell: state for _, cell, state in readings}
            point_record, since = (record["mark"], []) if "mark" in record else (point_record, since)
            since += readings if "mark" not in record else ()
        if point_record is None or point_record["number"] not in games:
            return None
        stored_game, resume_point = (
            to_stored_game(games[point_record["number"]]),
            to_resume_point(point_record),
        )
        numbers = stored_game.setup.layout.numbers
        resume_point.catch_up([(at, numbers[cell], state) for at, cell, state in since if cell in numbers])
        return SavedState(stored_game, resume_point, ms, cells, _stat(path).st_mtime, slot_contents)

    def _records(self, path: Path, *, resuming: bool = False) -> Iterator[Record]:
        try:
            with path.open("rb") as stream:
                self._check_title(path, stream.readline(200))
                damaged = None
                for number, line in enumerate(stream, 2):
                    if not line.strip():
                        continue
                    if damaged:
                        self._warn(f"{path}, line {damaged}: the record is damaged, and was skipped")
                    record = from_line(line)
                    damaged = None if record else number
                    if record:
                        yield record
        except OSError as error:
            raise JournalError(f"{path} can't be read: {error.strerror}") from None
        # A reader may simply have caught the writer at work, and an older file's end was reported long ago.
        if damaged and (resuming or path == self.files()[-1]):
            cause = "the last record is cut off, as by a power cut; everything before it is kept"
            self._warn(f"{path}, line {damaged}: {cause}")

    def _check_title(self, path: Path, line: bytes) -> None:
        title, _, version = line.removeprefix(codecs.BOM_UTF8).strip().rpartition(b" ")
        if title == TITLE and version.isdigit():
            if int(version) > VERSION:
                raise JournalError(
                    f"{path} is a journal of version {int(version)}: update piecetrack to read it"
                )
        elif line.strip(b"\0") and not (TITLE + b" ").startswith(line):
            self._warn(f"{path}, line 1: it does not begin as a journal does; any sound records are read")

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def _stat(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except OSError as error:
        raise JournalError(f"{path} can't be read: {error.strerror}") from None


def _revise(games: dict[int, Record], record: Record) -> None:
    for revision in record.get("games", ()):
        if game := revised(games.get(revision["number"]), revision):
            games[revision["number"]] = game


def _scan(ms: int, cells: dict[str, str]) -> list[Reading]:
    return [Reading(ms, cell, state) for cell, state in cells.items() if state != "0"]
