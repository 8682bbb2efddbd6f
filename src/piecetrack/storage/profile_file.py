"""The file in a data folder that keeps its board's profile. docs/profile.md gives the format."""

import json
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from piecetrack.core.layout import MAX_COLUMNS, Layout
from piecetrack.formats.files import replace_file
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.reader import SavedState
from piecetrack.table.profile import BoardProfile, CellProfile

NAME = "profile.json"
VERSION = 1
_LARGEST_FILE = 1 << 22
_KIND = re.compile(r"[a-z]+ ([1-9]\d?)x([1-9]\d?)")


class _StoredProfile(BaseModel):
    """The keys of the file."""

    model_config = ConfigDict(defer_build=True)

    last_game: NonNegativeInt
    boards: dict[str, dict[str, CellProfile]]


class ProfileFile:
    """Reads the profile at once. Nothing that goes wrong here raises, since no game depends on it."""

    def __init__(self, folder: Path, saved: SavedState | None) -> None:
        self.profile = BoardProfile()
        self.warning: str | None = None
        """What is wrong with the file, until whoever tells the user clears it."""
        self._path = folder / NAME
        self._is_damaged = self._is_left_alone = self._has_failed = False
        self._read(was_written=bool(saved and saved.resume_point.has_profile))
        self._collected = self.profile.version
        self._unwritten: bytes | None = None
        # The journal's files may have been removed, so that games are numbered from the start again.
        self.profile.last_game = min(self.profile.last_game, saved.next_number - 1 if saved else 0)

    @property
    def is_behind(self) -> bool:
        return self._unwritten is not None and not self._has_failed

    @property
    def exists(self) -> bool:
        """Whether there is a file, or will be once `write` has been called."""
        return bool(self.profile.boards) and not self._has_failed

    def collect(self, *, again: bool = False) -> None:
        """Take the profile's changes, or `again` all of it. It does no I/O."""
        profile = self.profile
        if (again or profile.version != self._collected) and profile.boards and not self._is_left_alone:
            boards = {
                kind: {name: asdict(cell) for name, cell in cells.items()}
                for kind, cells in profile.boards.items()
            }
            content = {"version": VERSION, "last_game": profile.last_game, "boards": boards}
            self._collected, self._unwritten = profile.version, json.dumps(content).encode() + b"\n"

    def write(self) -> None:
        """Store what was collected. After a failure, the next call tries again."""
        if self._unwritten is None:
            return
        try:
            if self._is_damaged:
                with suppress(FileNotFoundError):
                    self._path.replace(self._path.with_suffix(".damaged"))
                self._is_damaged = False
            replace_file(self._path, self._unwritten)
            self._unwritten, self._has_failed = None, False
        except OSError as error:
            if not self._has_failed:
                self.warning = f"{self._path} can't be written: {error.strerror}. No game is affected"
            self._has_failed = True

    def _read(self, *, was_written: bool) -> None:
        try:
            with self._path.open("rb") as stream:
                content = json.loads(stream.read(_LARGEST_FILE))
            if content["version"] > VERSION:
                self._is_left_alone = True
                self._warn("is from a later release of piecetrack, and is neither used nor changed")
            else:
                self.profile = _checked(_StoredProfile.model_validate(content))
        except (FileNotFoundError, NotADirectoryError):
            if was_written:
                self._warn("is missing, so the board's profile begins again")
        except OSError as error:
            self._is_left_alone = True
            self._warn(f"can't be read ({error.strerror}), and is neither used nor changed")
        except (ValueError, KeyError, TypeError, RecursionError):
            self._is_damaged = True
            self._warn("is damaged, so the board's profile begins again")

    def _warn(self, cause: str) -> None:
        self.warning = f"{self._path} {cause}. No game is affected"


def games_in(saved: SavedState) -> list[StoredGame]:
    """The games that a table was following when it was last stored, oldest first."""
    return [*saved.resume_point.earlier, saved.stored_game]


def grid_of(kind: str) -> Layout:
    """The cells of a kind of board, such as `presence 8x8`."""
    found = _KIND.fullmatch(kind)
    if not found or int(found[1]) > MAX_COLUMNS:
        raise ValueError(kind)
    return Layout(int(found[1]), int(found[2]))


def _checked(stored: _StoredProfile) -> BoardProfile:
    for kind, cells in stored.boards.items():
        numbers = grid_of(kind).numbers
        for name, cell in cells.items():
            if name not in numbers or not 0 <= cell.misses <= cell.landings < 1 << 53 or cell.flickers < 0:
                raise ValueError(name)
    return BoardProfile(stored.boards, stored.last_game)
