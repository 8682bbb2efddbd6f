"""The plug-in that pushes a table's games to a round of a Lichess broadcast as they are played."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from piecetrack.core.errors import PiecetrackError
from piecetrack.plugins.lichess.client import (
    LichessClient,
)
from piecetrack.plugins.lichess.pusher import Push, Pusher
from piecetrack.plugins.lichess.round_games import MOST_GAMES, RoundGames
from piecetrack.plugins.lichess.round_ids import RoundIdFile
from piecetrack.plugins.lichess.tasks import wait_for_event
from piecetrack.plugins.lichess.timing import Timing
from piecetrack.plugins.lichess.validation import token_from_environment
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.plugin import Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update


class BroadcastPlugin(Pusher, Plugin):
    """Pushes the round's games whenever they change, and once more as it stops.

    Making one raises `PiecetrackError` if `LICHESS_TOKEN`, the round's id or the address is unfit.
    """

    name = "broadcast"

    def __init__(
        self, session: Session, url: str, round_id: str, folder: Path, timing: Timing | None = None
    ) -> None:
        client = LichessClient(url, token_from_environment(), timing or Timing())
        super().__init__(client, round_id, session.notify)
        self._session = session
        self._id_file = RoundIdFile(folder, round_id)
        self._games = RoundGames(session.store, self._id_file, self._client.timing.grace_period)
        self._room_notice = ""
        """What the user was last told of the round being full."""

    async def start(self) -> None:
        try:
            await asyncio.to_thread(self._id_file.load)
        except OSError as error:
            raise PiecetrackError(f"{self._id_file.path} can't be read: {error.strerror}") from None
        await self._client.open()

    def on_update(self, update: Update) -> None:
        self._games.on_update(update)
        self._changed.set()

    def status(self) -> Mapping[str, object]:
        parts = filter(None, [*(self._errors or [self._progress]), self._room_notice])
        return {"broadcast": f"Broadcast {self._round_id}: {'; '.join(parts)}"}

    async def stop(self) -> None:
        has_finished = await self.finish()
        await self._client.close()
        if not has_finished:
            await self._list_games()
        self.report_if_behind()

    async def _next_push(self) -> Push:
        games = await self._collect()
        names = [f"game {each.number}" for each in games]
        progress = f"{names[-1]} is pushed up to ply {len(games[-1].game.moves)}" if games else ""
        return Push(await self._games.to_pgn(games), names, progress)

    def _on_progress(self) -> None:
        self._session.plugin_status_changed()

    async def _on_token_refused(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopping.is_set()
            self._changed.clear()
            await self._list_games()
            if not self._stopping.is_set():
                await wait_for_event(self._changed, self._client.timing.grace_period)

    async def _list_games(self) -> None:
        """Add games that can't be pushed now to the round's file, so that a later run pushes them."""
        with suppress(PiecetrackError):
            self._is_behind |= bool(await self._collect())
        await self._before_push()

    async def _collect(self) -> list[StoredGame]:
        """The round's games. The user is told when it fills up, and of each game that is then left out."""
        games = await self._games.collect()
        if self._games.is_full:
            left_out = self._games.left_out
            effect = f"game {left_out} is not broadcast" if left_out else "later games need another round"
            notice = f"the round is full with {MOST_GAMES} games, so {effect}"
            if notice != self._room_notice:
                self._room_notice = notice
                self._session.notify(f"Broadcast {self._round_id}: {notice}")
        return games

    async def _before_push(self) -> list[str]:
        id_file = self._id_file
        try:
            if not id_file.is_saved:
                await asyncio.to_thread(id_file.save)
        except OSError as error:
            return [f"{id_file.path} can't be written ({error.strerror}), so a restart may double games"]
        return []
