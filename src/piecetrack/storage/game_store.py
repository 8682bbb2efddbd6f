"""The stored games of a data folder."""

import threading
from pathlib import Path

from piecetrack.core.errors import CommandError
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.reader import JournalReader


class GameStore:
    """Looks up stored games. It is thread-safe, and may be slow, so call it on a worker thread."""

    def __init__(self, folder: Path) -> None:
        self._reader = JournalReader(folder)
        self._lock = threading.Lock()

    def games(self) -> list[StoredGame]:
        with self._lock:
            return self._reader.games()

    def game(self, number: int) -> StoredGame:
        stored_game = next(
            (stored_game for stored_game in self.games() if stored_game.number == number), None
        )
        if stored_game is None:
            raise CommandError(f"there is no stored game {number}")
        return stored_game
