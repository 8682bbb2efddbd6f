"""A round as text, and the folder that has a file for each round."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from piecetrack.core.errors import FileError
from piecetrack.formats.files import replace_file
from piecetrack.formats.game_records import stored_game_to_text, suffix_for
from piecetrack.games import CHESS
from piecetrack.server.hall.listing import UNPAIRED, HallListing, Key, ListedGame
from piecetrack.server.hall.text_cache import TextCache

_PAUSE_SECONDS = 1.0
"""Lichess's Broadcaster looks no more often than this."""


def game_text(entry: ListedGame, *, for_lichess: bool = False) -> str:
    stored_game = entry.stored_game
    board = {} if entry.number is None else {"Board": str(entry.number)}
    return stored_game_to_text(stored_game, {**board, **stored_game.tags}, for_lichess=for_lichess)


class ExportFolder:
    """Keeps `round-N/games.pgn` for each round.

    With one file, a reader never sees a round half changed, and no file is left over to double a game.
    """

    def __init__(
        self, listing: HallListing, folder: Path, game_name: str, warn: Callable[[str], None]
    ) -> None:
        self._listing, self._folder, self._warn = listing, folder, warn
        self._file_name = f"games{suffix_for(game_name)}"
        self._texts = TextCache(partial(game_text, for_lichess=game_name in CHESS))
        self._stale = set(listing.rounds)
        self._trouble: str | None = None
        listing.watchers.append(self._on_change)

    async def write(self) -> None:
        """Write the rounds that have changed. One that fails stays to be written."""
        stale, self._stale, trouble = self._stale, set(), None
        for round in sorted(stale):
            text = "".join([chunk async for chunk in self._texts.chunks(self._listing.in_order(round))])
            path = self._folder / ("unpaired" if round == UNPAIRED else f"round-{round}") / self._file_name
            try:
                await asyncio.to_thread(_write, path, text)
            except OSError as error:
                self._stale.add(round)
                trouble = f"{path} can't be written ({error.strerror}). It is tried again"
        if trouble and trouble != self._trouble:
            self._warn(trouble)
        self._trouble = trouble

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """Write within the block, and once more at its end."""
        try:
            await asyncio.to_thread(self._folder.mkdir, parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(str(self._folder), None, f"can't be made: {error.strerror}") from None
        stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def run() -> None:
            while not stopped.done():
                await self.write()
                await asyncio.wait([stopped], timeout=_PAUSE_SECONDS)
            await self.write()

        task = asyncio.create_task(run())
        try:
            yield
        finally:
            stopped.set_result(None)
            await task

    def _on_change(self, key: Key | None) -> None:
        if key and key.round is not None:
            self._stale.add(key.round)


def _write(path: Path, text: str) -> None:
    """A file is not emptied: the games played before the first pairings stay in theirs."""
    if text:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text.encode(errors="replace"))
