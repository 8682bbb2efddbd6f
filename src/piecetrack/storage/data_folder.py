"""A data folder as its one writer holds it: the lock, and the names of new journal files."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from piecetrack.core.errors import JournalError
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.journal_file import SUFFIX, file_order, list_files
from piecetrack.storage.reader import JournalReader


class FolderInUseError(JournalError):
    """Another process holds the data folder."""


class DataFolder:
    """Holds a folder from `lock` until `release`."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self._path = path
        self._lock_path = path / "lock"
        self._lock = FileLock(self._lock_path, thread_local=False)
        self._locked_file: os.stat_result | None = None
        self._last_file_number = 0

    @property
    def is_locked(self) -> bool:
        """A lock on a file that has been removed keeps nobody out."""
        try:
            return self._locked_file is not None and os.path.samestat(
                self._locked_file, self._lock_path.stat()
            )
        except FileNotFoundError:
            return False

    def lock(self) -> None:
        from filelock import Timeout

        try:
            self._path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            self._locked_file = self._lock_path.stat()
            self._count_files()
        except Timeout:
            cure = "stop it, or give this board a folder of its own with --data"
            raise FolderInUseError(f"another piecetrack is recording in {self._path}: {cure}") from None
        except OSError as error:
            self.release()
            raise JournalError(cannot_write(self._path, error)) from None
        except JournalError:
            self.release()
            raise

    def retake(self, ours: Sequence[StoredGame]) -> None:
        """Hold whatever folder now has this name, unless writing these games there would hide others."""
        if not self.is_locked:
            self.release()
            self.lock()
        self._count_files()
        by_number = {stored_game.number: stored_game for stored_game in ours}
        for theirs in JournalReader(self._path).newest_games() if ours else ():
            own = by_number.get(theirs.number)
            if theirs.number > max(by_number) or (own and not _is_same_game(own, theirs)):
                raise JournalError(
                    f"{self._path} now holds other games, which recording there would hide: move them away"
                )

    def release(self) -> None:
        self._locked_file = None
        self._lock.release()

    def next_path(self) -> Path:
        self._last_file_number += 1
        return self._path / f"{self._last_file_number:06}{SUFFIX}"

    def _count_files(self) -> None:
        numbers = (file_order(file.name)[0] for file in list_files(self._path))
        # A name is never used twice, so that files which are moved back later take their old place.
        self._last_file_number = max(self._last_file_number, max(numbers, default=0))


def cannot_write(folder: Path, error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"the disk that holds {folder} is full: free some space"
    return f"{folder} can't be written to: {error.strerror}; choose another folder with --data"


def _is_same_game(ours: StoredGame, theirs: StoredGame) -> bool:
    """Whether they are versions of one game, as when the folder has been put back from a backup."""
    if not _first_moves(theirs):
        return ours.is_played and ours.game.began_ms == theirs.game.began_ms
    return bool(_first_moves(ours) & _first_moves(theirs))


def _first_moves(stored_game: StoredGame) -> set[tuple[str, int]]:
    game = stored_game.game
    lines = [game.moves, *(each.moves for each in game.variations if not each.ply)]
    return {(line[0].move, line[0].done_ms) for line in lines if line}
