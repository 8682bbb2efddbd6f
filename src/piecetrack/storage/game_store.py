"""The stored games of a data folder."""

import threading
from pathlib import Path

from piecetrack.core.errors import CommandError
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.reader import JournalReader
from piecetrack.storage.summary import GameSummary, summary_of


class GameStore:
    """Looks up stored games. It is thread-safe, and may be slow, so call it on a worker thread."""

    def __init__(self, folder: Path) -> None:
        self._reader = JournalReader(folder)
        self._lock = threading.Lock()

    def summaries(
        self, find: str = "", *, deleted: bool = False, limit: int | None = None, before: int | None = None
    ) -> list[GameSummary]:
        """Oldest first. With `limit`, the newest so many of those with numbers below `before`."""
        found = [
            summary_of(each)
            for each in self._all()
            if each.deleted == deleted
            and (before is None or each.number < before)
            and (not find or any(find.casefold() in value.casefold() for value in each.tags.values()))
        ]
        return found if limit is None else found[max(len(found) - limit, 0) :]

    def games(self) -> list[StoredGame]:
        return [stored_game for stored_game in self._all() if not stored_game.deleted]

    def game(self, number: int) -> StoredGame:
        stored_game = next((each for each in self._all() if each.number == number), None)
        if stored_game is None:
            raise CommandError(f"there is no stored game {number}")
        return stored_game

    def _all(self) -> list[StoredGame]:
        with self._lock:
            return self._reader.games()
