"""One journal file being written. What can't be written is kept, and tried again at the same place."""

import os
from collections.abc import Callable
from pathlib import Path

from piecetrack.formats.disk import sync_to_disk
from piecetrack.storage.records import TITLE, VERSION


class FileReplacedError(Exception):
    """Something else has removed or changed a file that the journal relies on."""


class JournalWriter:
    """Appends lines to one journal file, and keeps each in memory until it is synced."""

    def __init__(self, next_path: Callable[[], Path]) -> None:
        """The file gets its name only when it is first written."""
        self._next_path = next_path
        self._path: Path | None = None
        self.size = 0
        """How much has been handed to the system."""
        self.synced = 0
        self._unsynced = bytearray(b"%s %d\n" % (TITLE, VERSION))
        self._file: int | None = None

    @property
    def is_behind(self) -> bool:
        return self.size < self.synced + len(self._unsynced)

    def add(self, line: bytes) -> None:
        self._unsynced += line

    def write(self, *, sync: bool) -> None:
        """Written data survives the end of the process. With `sync`, it survives a power cut too."""
        try:
            self._path = path = self._path or self._next_path()
            if self._file is None:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
                self._file = os.open(path, flags, 0o666)
            self._check(path, self._file)
            os.lseek(self._file, self.size, os.SEEK_SET)
            while self.is_behind:
                self.size += os.write(self._file, self._unsynced[self.size - self.synced :])
            if sync and self._unsynced:
                sync_to_disk(self._file)
                if not self.synced:
                    _sync_folder(path.parent)
                self._check(path, self._file)
                self.synced = self.size
                self._unsynced.clear()
        except (FileNotFoundError, FileExistsError):
            raise FileReplacedError from None
        except OSError:
            self.size = self.synced  # after a failed sync, the system may have dropped what it had taken
            raise

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _check(self, path: Path, file: int) -> None:
        """The system lets a process write to a file that has been removed, so the name is looked up again."""
        named, most = path.stat(), self.synced + len(self._unsynced)
        if not os.path.samestat(named, os.fstat(file)) or not self.size <= named.st_size <= most:
            raise FileReplacedError


def _sync_folder(folder: Path) -> None:
    """Sync a folder, so that a new file's name survives a power cut. Windows has no need of it."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            sync_to_disk(handle)
        finally:
            os.close(handle)
