"""The file in a data folder that keeps the tags learned in set-up. docs/free-games.md gives the format."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from piecetrack.core.readings import TAG_ID
from piecetrack.formats.files import replace_file
from piecetrack.table.known_tags import KnownTags

NAME = "tags.json"


class _StoredTags(BaseModel):
    """The keys of the file."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1]
    sets: dict[str, dict[str, str]]


class TagFile:
    """Reads the tags at once. Nothing that goes wrong here raises, since set-up can learn them again."""

    def __init__(self, folder: Path) -> None:
        self.tags = KnownTags()
        self.warning: str | None = None
        """What is wrong with the file, until whoever tells the user clears it."""
        self._path = folder / NAME
        self._is_unusable = False
        try:
            self.tags = _checked(_StoredTags.model_validate_json(self._path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError):
            self._is_unusable = True
            self.warning = f"{self._path} can't be used, so setup will learn the pieces' tags again"
        self._collected = dict(self.tags.sets)
        self._unwritten: bytes | None = None

    def collect(self, *, again: bool = False) -> bool:
        """Take the changes, or `again` all of it. Returns whether there is anything new to write."""
        sets = self.tags.sets
        if sets == self._collected and not (again and sets):
            return False
        self._collected = dict(sets)
        self._unwritten = json.dumps({"version": 1, "sets": sets}, indent=1).encode() + b"\n"
        return True

    def write(self) -> None:
        """Store what was collected. A file that could not be used is kept under another name."""
        content, self._unwritten = self._unwritten, None
        if content is None:
            return
        try:
            if self._is_unusable and self._path.exists():
                self._path.replace(self._path.with_suffix(".damaged"))
            self._is_unusable = False
            replace_file(self._path, content)
        except OSError as error:
            self.warning = f"{self._path} can't be written: {error.strerror}. No game is affected"


def _checked(stored: _StoredTags) -> KnownTags:
    for tags in stored.sets.values():
        if len(set(tags.values())) < len(tags) or not all(map(TAG_ID.fullmatch, tags.values())):
            raise ValueError(tags)
    return KnownTags(stored.sets)
