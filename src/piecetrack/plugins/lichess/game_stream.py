"""The stream of one Lichess game: its latest state, and messages to the user about what happens there."""

import time
from collections.abc import Callable
from math import inf

from piecetrack.plugins.lichess.client import JsonObject, LichessClient, LichessError, RefusedError, as_object
from piecetrack.plugins.lichess.remote import SIDES, RemoteGame, apply_game_state, parse_game_full
from piecetrack.plugins.lichess.stream import ReconnectingStream
from piecetrack.plugins.lichess.tasks import BackgroundTasks
from piecetrack.server.session import Session

_LONGEST_CLAIM_SECONDS = 10**6


class GameStream:
    """Keeps `game` as Lichess has it. `side` is the account's; if None, it is found from the players.

    `on_state(previous, game, requested_at)` is called for each state. The last argument is None, except for
    the first state on a connection: that one shows all that Lichess had done by that time.
    `on_change` follows every message, and `on_refused` gets the reason why the game can't be followed.
    """

    def __init__(
        self,
        session: Session,
        client: LichessClient,
        tasks: BackgroundTasks,
        game_id: str,
        side: str | None,
        *,
        on_state: Callable[[RemoteGame | None, RemoteGame, float | None], None],
        on_change: Callable[[], None],
        on_refused: Callable[[str], None],
    ) -> None:
        self.game: RemoteGame | None = None
        self.error: str | None = None
        """Why the stream is being opened again."""
        self.claimable_at = inf
        """When a win can be claimed from an opponent who has left, by `time.monotonic`."""
        self.connection = ReconnectingStream(
            client,
            tasks,
            f"/api/board/game/stream/{game_id}",
            on_message=self._on_message,
            on_error=self._on_error,
        )
        self._session, self._client, self._id, self._side = session, client, game_id, side
        self._on_state, self._on_change, self._on_refused = on_state, on_change, on_refused

    async def _on_message(self, message: JsonObject) -> None:
        kind, sanitize = message.get("type"), self._client.sanitize
        if kind == "gameFull":
            requested_at = self.connection.requested_at
            self._side = self._side or await self._find_side(message)
            self._set_game(parse_game_full(message, self._side, sanitize), requested_at)
        elif kind == "gameState" and self.game:
            self._set_game(apply_game_state(self.game, message, sanitize), None)
        elif kind == "opponentGone":
            self._on_opponent_gone(bool(message.get("gone")), message.get("claimWinInSeconds"))
        else:
            return
        self._on_change()
        self._session.plugin_status_changed()

    def _on_error(self, error: LichessError) -> None:
        if isinstance(error, RefusedError):
            self._on_refused(str(error))
            return
        earlier_error, self.error = self.error, str(error)
        if not earlier_error:
            self._session.notify(f"Lichess game {self._id}: {error}. Reconnecting; any clock there runs on")
        self._session.plugin_status_changed()

    async def _find_side(self, game_full: JsonObject) -> str:
        players = {side: as_object(game_full.get(side)) for side in SIDES}
        sides = [side for side in SIDES if "aiLevel" not in players[side]]
        if len(sides) > 1:
            account_id = await self._client.account_id()
            sides = [side for side in SIDES if players[side].get("id") == account_id]
        if not sides:
            raise RefusedError("this account does not play in it")
        return sides[0]

    def _set_game(self, game: RemoteGame, requested_at: float | None) -> None:
        previous, self.game, notify = self.game, game, self._session.notify
        self._on_state(previous, game, requested_at)
        if self.error:
            self.error = None
            notify(f"Lichess game {self._id} is followed again")
        if game.is_over:
            self.connection.close()
            notify(f"The game on Lichess is over: {game.outcome}")

    def _on_opponent_gone(self, is_gone: bool, seconds: object) -> None:
        if is_gone and self.claimable_at == inf:
            self._session.notify("The opponent has left. If they stay away, `lichess claim` wins the game")
        elif not is_gone and self.claimable_at < inf:
            self._session.notify("The opponent is back")
        if is_gone and isinstance(seconds, int) and abs(seconds) < _LONGEST_CLAIM_SECONDS:
            self.claimable_at = time.monotonic() + seconds
        else:
            self.claimable_at = inf
