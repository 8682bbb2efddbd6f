"""One journal file as it was read: its sound records, the revisions of its games, and its damage."""

import codecs
import os
import re
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from piecetrack.core.errors import JournalError
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.records import TITLE, VERSION, Record, from_line, is_sound, to_stored_game
from piecetrack.storage.revisions import revised

SUFFIX = ".journal"
CUT_OFF = "the last record is cut off, as by a power cut; everything before it is kept"

_RECORD_START = re.compile(rb'(?=[0-9a-f]{8} \{"ms":)')


class GameRevision(NamedTuple):
    """A revision of a game, as it was read."""

    record: Record
    damaged: str
    """The text of the damaged lines since the game's revision before."""


class JournalFile:
    """Reads a file at once. One that has just been removed is empty. With `games_only`, it is quicker."""

    def __init__(self, path: Path, *, games_only: bool = False) -> None:
        self.path = path
        self.records: list[Record] = []
        self.revisions: dict[int, list[GameRevision]] = {}
        """For each game, from its last whole revision on."""
        self.damage: list[tuple[int, str]] = []
        """The number of each damaged line, and what is wrong with it."""
        self.cut_off: int | None = None
        """The number of a last line that was only partly written."""
        self.written = 0.0
        """When the file was last written, by `time.time`."""
        self._damaged_texts: list[str] = []
        self._damaged_before: dict[int, int] = {}
        try:
            with path.open("rb") as stream:
                self.written = os.fstat(stream.fileno()).st_mtime
                content = stream.read()
        except FileNotFoundError:
            return
        except OSError as error:
            raise JournalError(f"{path} can't be read: {error.strerror}") from None
        self._read(content.split(b"\n"), games_only)

    def intact_game(self, number: int) -> StoredGame | None:
        """The game's last version in this file. None if a revision that it needs was lost."""
        records = [revision.record for revision in self.revisions[number]]
        if records[0]["whole"] and all(b["revision"] == a["revision"] + 1 for a, b in pairwise(records)):
            return to_stored_game(reduce(revised, records, {}))
        return None

    def _read(self, lines: list[bytes], games_only: bool) -> None:
        last = None
        for number, line in enumerate(lines, 1):
            if not line.strip() or line == last or (number == 1 and self._is_title(line)):
                continue
            if is_sound(line):
                sound = [line]
            else:
                sound = list(_sound_parts(line))
                self._note_damage(number, line, is_last=number == len(lines))
            for each in sound:
                if each != last and (not games_only or b'"games":' in each):
                    self._add(from_line(each))
                last = each

    def _is_title(self, line: bytes) -> bool:
        title, _, version = line.removeprefix(codecs.BOM_UTF8).strip().rpartition(b" ")
        if title != TITLE or not version.isdigit():
            return (TITLE + b" ").startswith(line.rstrip(b"\0"))
        if int(version) > VERSION:
            cure = "update piecetrack to read it"
            raise JournalError(f"{self.path} is a journal of version {int(version)}: {cure}")
        return True

    def _note_damage(self, number: int, line: bytes, *, is_last: bool) -> None:
        self._damaged_texts.append(line.decode(errors="replace"))
        if number == 1:
            self.damage.append((1, "it does not begin as a journal does; any sound records are read"))
        elif is_last:
            self.cut_off = number
        else:
            self.damage.append((number, "the record is damaged, and was skipped"))

    def _add(self, record: Record) -> None:
        self.records.append(record)
        for revision in record.get("games", ()):
            number = revision["number"]
            if revision["whole"] or number not in self.revisions:
                self.revisions[number] = []
            damaged = self._damaged_texts[self._damaged_before.get(number, 0) :]
            self._damaged_before[number] = len(self._damaged_texts)
            self.revisions[number].append(GameRevision(revision, "\n".join(damaged)))


def is_file_name(name: str) -> bool:
    return name.endswith(SUFFIX) and name[: -len(SUFFIX)].isdecimal()


def file_order(name: str) -> tuple[int, str]:
    return int(name[: -len(SUFFIX)]), name


def list_files(folder: Path) -> list[os.DirEntry[str]]:
    """The journal files of a folder, in no order. A folder that is not there has none."""
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if is_file_name(entry.name)]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise JournalError(f"{folder} can't be read: {error.strerror}") from None


def file_names(folder: Path) -> list[str]:
    """Oldest first."""
    return sorted((entry.name for entry in list_files(folder)), key=file_order)


def _sound_parts(line: bytes) -> Iterator[bytes]:
    """The sound records in a damaged line. Damage to the end of a line joins it to the next."""
    for part in _RECORD_START.split(line):
        whole = part[: part.rfind(b"}") + 1]
        yield from [each for each in (whole, part[:-1]) if is_sound(each)][:1]
