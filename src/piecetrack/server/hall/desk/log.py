"""The arbiter's log: one line of JSON for each thing that was done. The file is only ever added to."""

import asyncio
import json
import logging
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from piecetrack.core.errors import JournalError
from piecetrack.formats.disk import sync_to_disk

_log = logging.getLogger(__name__)

NAME = "desk.jsonl"
VERSION = 1


class LogEntry(BaseModel, frozen=True):
    """What the arbiter did. One with a `topic` and no `key` notes that the topic's trouble has ended."""

    version: int = VERSION
    time: AwareDatetime
    board: str | None = None
    number: int | None = None
    """The board's number in the pairings at the time."""
    board_game: int | None = None
    """The game's number on that board."""
    round_game: str | None = None
    """The `RoundGame.key`, which a game keeps if it moves to another board."""
    about: str = ""
    decision: str
    topic: str | None = None
    key: str | None = None
    """With `board` and `topic`: the item of the queue that this settled."""
    result: str | None = None
    """What `board_game` was given, or had confirmed."""
    offender: str | None = None
    """The side that was found to have made an illegal move."""


class DeskLog:
    """Reads the log at once. Damaged lines are passed over, and stay in the file."""

    def __init__(self, folder: Path) -> None:
        self.entries: list[LogEntry] = []
        self.error: str | None = None
        """Why the latest entries are not on disk. They are written with the next, or by `write`."""
        self._path = folder / NAME
        self._writing = asyncio.Lock()
        try:
            content = self._path.read_bytes()
        except FileNotFoundError:
            content = b""
        except OSError as error:
            raise JournalError(f"{self._path} can't be read: {error.strerror}") from None
        for number, line in enumerate(content.splitlines(), 1):
            if line.strip():
                self._read(number, line)
        self._written = len(self.entries)

    async def write(self) -> None:
        """Store the entries that have been added."""
        async with self._writing:
            if new := self.entries[self._written :]:
                try:
                    await asyncio.to_thread(self._append, new)
                except OSError as error:
                    self.error = f"The log can't be written to {self._path}: {error.strerror}"
                else:
                    self._written, self.error = self._written + len(new), None

    def _read(self, number: int, line: bytes) -> None:
        try:
            fields = json.loads(line)
            if fields["version"] > VERSION:
                raise JournalError(f"{self._path} is of a later version: update piecetrack to read it")
            entry = LogEntry.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            _log.warning("%s, line %d is damaged, and was skipped", self._path, number)
            return
        if entry not in self.entries[-20:]:  # a write that failed part-way is made again
            self.entries.append(entry)

    def _append(self, entries: list[LogEntry]) -> None:
        lines = (json.dumps(entry.model_dump(mode="json", exclude_none=True)) + "\n" for entry in entries)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b") as stream:
            stream.seek(max(stream.tell() - 1, 0))
            is_cut_off = stream.read(1) not in (b"", b"\n")
            stream.write(b"\n" * is_cut_off + "".join(lines).encode())
            stream.flush()
            sync_to_disk(stream.fileno())
