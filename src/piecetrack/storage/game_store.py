"""The games that can be brought to the table for review: stored ones, and those in a user's file."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from piecetrack.core.errors import CommandError
from piecetrack.record.edits import from_moves
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.reader import JournalReader

if TYPE_CHECKING:
    from piecetrack.formats.read_game import ReadGame

_LONGEST_GAME = 2000


class GameStore:
    """For any thread but the table's, since reading may take a while."""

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


def imported(games: "Iterable[ReadGame]", which: int) -> StoredGame:
    """The nth game of a file, counted from 1."""
    read = next(islice(games, which - 1, None), None) if 0 < which < 10**9 else None
    if read is None:
        raise CommandError(f"the file has no game {which}")
    if len(read.moves) > _LONGEST_GAME:
        raise CommandError(f"the game has more than {_LONGEST_GAME} plies")
    setup = Setup(game=read.game, start=read.start, size=read.size)
    history = from_moves(setup, read.moves)
    return StoredGame(0, setup, replace(history.game, result=read.result), read.tags, begun=True)
