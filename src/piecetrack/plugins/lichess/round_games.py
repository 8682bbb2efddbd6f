"""Choosing the games that go to a broadcast round, and writing them as PGN."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from piecetrack.core.errors import CommandError
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.games import CHESS
from piecetrack.plugins.lichess.round_ids import RoundIdFile
from piecetrack.record.stored_game import StoredGame, without_play
from piecetrack.server.update import Update
from piecetrack.storage.game_store import GameStore

MOST_GAMES = 100
"""A round keeps its first games up to this number. Lichess drops later ones, and does not say so."""


class RoundGames:
    """The games of a round: those in its `RoundIdFile`, to which each game of chess played now is added."""

    def __init__(self, store: GameStore, id_file: RoundIdFile, first_scan_seconds: float) -> None:
        self._store, self._id_file, self._first_scan_seconds = store, id_file, first_scan_seconds
        self.left_out: int | None = None
        """The number of the latest game for which the round had no room."""
        self._first: StoredGame | None = None
        """The game on the table when the broadcast began, as it then stood."""
        self._current: StoredGame | None = None
        self._connected_at: float | None = None
        self._updated: dict[int, StoredGame] = {}
        """Games from updates since the last `collect`: the round's, and the latest `MOST_GAMES` others."""
        self._games: dict[int, StoredGame] = {}
        """The round's."""
        self._loaded_before = 0
        """The games with lower numbers than this have been read from the store."""
        self._pgn_cache: dict[int, tuple[StoredGame, str]] = {}

    @property
    def is_full(self) -> bool:
        return len(self._id_file.ids) >= MOST_GAMES

    def on_update(self, update: Update) -> None:
        self._current = update.stored_game
        self._first = self._first or update.stored_game
        if self._connected_at is None and update.connection.connected:
            self._connected_at = time.monotonic()
        games = (*update.earlier_games, update.last_played, update.stored_game)
        self._updated |= {each.number: each for each in games if each}
        others = sorted(self._updated.keys() - self._id_file.ids.keys())
        for number in others[:-MOST_GAMES]:  # `collect` reads them from the store
            del self._updated[number]

    async def collect(self) -> list[StoredGame]:
        """The round's games, in order."""
        first, current = self._first, self._current
        if first is None or current is None:
            return []
        self._games |= {current.number: current} | self._updated
        self._updated = {}
        for number, stored_game in self._games.items():
            if number > current.number and stored_game.game.moves:  # the table went back to the game before
                self._games[number] = without_play(stored_game)
        # A game left unfinished is resumed at first, and put away if the board then shows the start.
        is_scanned = (
            self._connected_at is not None
            and time.monotonic() - self._connected_at > self._first_scan_seconds
        )
        is_resumed = is_scanned and current.number == first.number and current.game.result == "*"
        await self._load_earlier_games(first.number, current.number)
        for number, stored_game in sorted(self._games.items()):
            has_changed = len(stored_game.game.moves) != len(first.game.moves)
            is_new = number > first.number or (number == first.number and (is_resumed or has_changed))
            if (
                is_new
                and stored_game.game.moves
                and stored_game.game.game in CHESS
                and not stored_game.deleted
            ):
                self._add(number)
        kept = sorted(islice(self._id_file.ids, MOST_GAMES))  # an older file may list more
        self._games = {number: self._games[number] for number in kept if number in self._games}
        return [stored_game for stored_game in self._games.values() if stored_game.game.game in CHESS]

    def _add(self, number: int) -> None:
        if not self.is_full:
            self._id_file.add(number)
        elif number not in islice(self._id_file.ids, MOST_GAMES):
            self.left_out = max(number, self.left_out or 0)

    async def to_pgn(self, games: Sequence[StoredGame]) -> str:
        """Only games that have changed are written again, and off the loop, since there may be a hundred."""
        cache, ids = self._pgn_cache, self._id_file.ids
        changed = [each for each in games if each.number not in cache or cache[each.number][0] is not each]
        if changed:
            cache |= await asyncio.to_thread(
                lambda: {each.number: (each, broadcast_pgn(each, ids[each.number])) for each in changed}
            )
        return "".join(cache[each.number][1] for each in games)

    async def _load_earlier_games(self, first: int, current: int) -> None:
        """Once for each new game, since others may have ended, or come and gone, between two updates."""
        if self._loaded_before != current and min([first, *self._id_file.ids]) < current:
            unseen = range(max(first, self._loaded_before), current)
            numbers = sorted(each for each in {*self._id_file.ids, *unseen} if each < current)
            self._games |= await asyncio.to_thread(self._read_games, numbers)
        self._loaded_before = current

    def _read_games(self, numbers: Sequence[int]) -> dict[int, StoredGame]:
        """Deleted ones too, since they keep their places in the round."""
        games = {}
        for number in numbers:
            with suppress(CommandError):  # it was a false start
                games[number] = self._store.game(number)
        return games


def broadcast_pgn(stored_game: StoredGame, game_id: str) -> str:
    if stored_game.deleted:  # Lichess matches games by their order too, so an empty one keeps its place
        stored_game = without_play(stored_game)
    players = {side: _player_name(side, stored_game.tags.get(side, "")) for side in ("White", "Black")}
    # A site of its own keeps it from being taken for another board's game with the same opening.
    tags = {"Site": f"piecetrack {game_id}", **stored_game.tags, **players, "GameId": game_id}
    return stored_game_to_text(
        replace(stored_game, game=replace(stored_game.game, variations=())), tags, for_lichess=True
    )


def _player_name(side: str, name: str) -> str:
    """Lichess removes names of one character and `unknown`, and then drops the game."""
    if name.lower() in ("", "?", "unknown"):
        return side
    return name if len(name) > 1 else f"{side} {name}"
