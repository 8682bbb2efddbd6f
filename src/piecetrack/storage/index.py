"""The index: what each journal file holds, kept in SQLite so that a new process need not read them all.

The journal is the only truth. An entry is used only if its checksum is right, and only while its file has the
size and the times that it had when it was read. So any failure of the index costs time, and nothing else.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from piecetrack.core.errors import JournalError
from piecetrack.storage.journal_file import CUT_OFF, JournalFile, list_files
from piecetrack.storage.records import from_line, is_sound, to_line
from piecetrack.storage.summary import GameSummary, summary_of

_log = logging.getLogger(__name__)

INDEX_NAME = "index.sqlite"
_FORMAT = 3
"""It goes up whenever an entry would come out differently for the same file."""
_COARSEST_FILE_TIME_NS = 2_000_000_000
"""A file that changed this recently could change again and keep its times, so it is read again each time."""
_RETRY_SECONDS = 10
_LOCK_SECONDS = 0.2
_UNAVAILABLE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
)

Signature = tuple[int, ...]
"""A file's size, and the times of its last changes."""


class IndexEntry(NamedTuple):
    """What one journal file holds."""

    signature: Signature | None
    """None if the file had only just changed."""
    numbers: tuple[int, ...]
    """Its games, played or not."""
    summaries: tuple[GameSummary, ...]
    """Of those that are played and intact."""
    damaged: tuple[int, ...]
    """The games that have lost a revision."""
    damage: tuple[tuple[int, str], ...]
    cut_off: int | None


class GameIndex:
    """The entry of each journal file of a folder. It is not thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / INDEX_NAME
        self.entries: dict[str, IndexEntry] = {}
        self._unsaved: set[str] = set()
        self._retry_at = 0.0

    def refresh(self) -> set[str]:
        """Make the entries true of the files as they are now. Returns the names of those that changed."""
        now, signatures = time.time_ns(), self._signatures()
        is_first = not self.entries
        entries, fresh = self._load() if is_first and signatures else self.entries, {}
        for name, signature in signatures.items():
            if name not in entries or entries[name].signature != signature:
                is_recent = any(abs(now - ns) < _COARSEST_FILE_TIME_NS for ns in signature[1:])
                fresh[name] = _entry(self._folder / name, None if is_recent else signature)
        entries |= fresh
        removed = entries.keys() - signatures.keys() if len(entries) > len(signatures) else set()
        for name in removed:
            del entries[name]
        self.entries = entries
        self._unsaved |= removed | {name for name, entry in fresh.items() if entry.signature}
        if entries and time.monotonic() >= self._retry_at:
            self._save()
        return set(entries) if is_first else removed | fresh.keys()

    def _signatures(self) -> dict[str, Signature]:
        signatures: dict[str, Signature] = {}
        for file in list_files(self._folder):
            try:
                status = file.stat()
            except FileNotFoundError:
                continue
            except OSError as error:
                raise JournalError(f"{file.path} can't be read: {error.strerror}") from None
            signatures[file.name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return signatures

    def _load(self) -> dict[str, IndexEntry]:
        entries = {}
        if os.path.exists(self._path):
            with self._forgiving(), closing(sqlite3.connect(self._path, _LOCK_SECONDS)) as database:
                for (line,) in database.execute("SELECT CAST(entry AS BLOB) FROM files").fetchall():
                    if line and is_sound(line) and (row := from_line(line)).get("format") == _FORMAT:
                        entries[row["name"]] = _to_entry(*row["entry"])
        return entries

    def _save(self) -> None:
        if not os.path.exists(self._path):
            self._unsaved = {name for name, entry in self.entries.items() if entry.signature}
        elif not self._unsaved:
            return
        self._retry_at = time.monotonic() + _RETRY_SECONDS
        with self._forgiving(), closing(sqlite3.connect(self._path, timeout=0)) as database:
            database.execute("PRAGMA synchronous = OFF")  # or a move's sync might queue behind this one
            database.execute("CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, entry BLOB)")
            gone = [(name,) for name in self._unsaved - self.entries.keys()]
            rows = (
                (name, to_line({"format": _FORMAT, "name": name, "entry": self.entries[name]}))
                for name in sorted(self._unsaved & self.entries.keys())
            )
            with database:
                database.executemany("DELETE FROM files WHERE name = ?", gone)
                database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", rows)
            self._unsaved, self._retry_at = set(), 0.0

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Go on without the index if it fails, and remove one that is corrupt or of another design."""
        try:
            yield
        except sqlite3.Error as error:
            _log.info("%s can't be used: %s", self._path, error)
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _UNAVAILABLE:
                with suppress(OSError):
                    self._path.unlink()


def _entry(path: Path, signature: Signature | None) -> IndexEntry:
    file = JournalFile(path, games_only=True)
    games = {number: file.intact_game(number) for number in file.revisions}
    summaries = tuple(summary_of(each) for each in games.values() if each and each.is_played)
    damaged = tuple(number for number, each in games.items() if not each)
    damage, cut_off = file.damage, file.cut_off
    # Once a file is no longer the last, a cut is only worth reporting if it may have taken a whole game.
    if cut_off and not summaries:
        damage, cut_off = [*damage, (cut_off, CUT_OFF)], None
    if not (games or damage):
        damage = [(1, "the file holds no game; it may have been emptied")]
    return IndexEntry(signature, tuple(games), summaries, damaged, tuple(damage), cut_off)


def _to_entry(
    signature: list[int] | None,
    numbers: list[int],
    summaries: list[list[Any]],
    damaged: list[int],
    damage: list[tuple[int, str]],
    cut_off: int | None,
) -> IndexEntry:
    return IndexEntry(
        tuple(signature) if signature else None,
        tuple(numbers),
        tuple([_to_summary(GameSummary(*each)) for each in summaries]),
        tuple(damaged),
        tuple([(line, cause) for line, cause in damage]),
        cut_off,
    )


def _to_summary(read: GameSummary) -> GameSummary:
    """JSON has made lists of its tuples."""
    return read._replace(size=(read.size[0], read.size[1]), sides=tuple(read.sides))
