"""Sending the player's moves to Lichess, so that none is lost and none is played twice.

A move that has been sent is pending until the game's stream shows what became of it, and meanwhile no other
is sent. If the stream stays silent, it is opened again: its first state then settles the matter.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from piecetrack.plugins.lichess.client import LichessClient, LichessError, RateLimitError, RefusedError
from piecetrack.plugins.lichess.game_stream import GameStream
from piecetrack.plugins.lichess.known_moves import KnownMoves
from piecetrack.plugins.lichess.remote import RemoteGame
from piecetrack.server.session import Session

_TAKEN_BACK = "The move was taken back on Lichess"


@dataclass
class _PendingMove:
    """A move that was sent, and is not yet in the server's list."""

    moves_before: tuple[str, ...]
    answered_at: float = inf
    """When its request ended, by `time.monotonic`."""
    removal_reason: str | None = None
    """Why it must come off the record, if a stream opened after that lacks it. None: send it again."""


class MoveSender:
    """Sends the moves of one game, and notices those that Lichess has refused or taken back."""

    def __init__(
        self, session: Session, client: LichessClient, stream: GameStream, game_id: str, known: KnownMoves
    ) -> None:
        self.removal_reason: str | None = None
        """Why Lichess lacks moves that it had or was sent. It lasts until `on_record_agrees`."""
        self._session, self._client, self._stream, self._id = session, client, stream, game_id
        self._known = known
        is_on_table = session.update.stored_game.tags.get("GameId") == game_id
        self._moves_at_start = known.of(game_id) if is_on_table else ()
        """Those that Lichess had when the game on the table was last followed."""
        self._pending: _PendingMove | None = None
        self._retry_at = 0.0
        """No move is sent before this."""
        self._reconnect_at = 0.0
        """When to fetch the game again, if a move or a request for a takeback is still pending."""

    @property
    def has_pending_move(self) -> bool:
        return self._pending is not None

    def on_state(self, previous: RemoteGame | None, game: RemoteGame, requested_at: float | None) -> None:
        """Take a state from the `GameStream`."""
        pending, earlier_moves = self._pending, previous.moves if previous else self._moves_at_start
        if game.moves[: len(earlier_moves)] != earlier_moves:
            self.removal_reason = _TAKEN_BACK
        if pending and (game.moves != pending.moves_before or game.is_over):
            self._pending = None
        elif pending and requested_at is not None and requested_at >= pending.answered_at:
            self._pending, self.removal_reason = None, pending.removal_reason
        self._reconnect_at = time.monotonic() + self._client.timing.grace_period
        if not (self.removal_reason or self._pending):
            self._known.set(self._id, game.moves)

    def on_record_agrees(self, game: RemoteGame) -> None:
        """The record has been given these moves. If Lichess has changed since, it may still have too many."""
        if self._stream.game is game:
            self.removal_reason = None
            self._known.set(self._id, game.moves)

    def expect_takeback(self) -> None:
        """The player wants one. So if Lichess turns out to lack the pending move, it is not sent again."""
        if self._pending:
            self._pending.removal_reason = self._pending.removal_reason or _TAKEN_BACK

    async def send(self, move: str, san: str, is_still_wanted: Callable[[], bool]) -> None:
        """`is_still_wanted` is asked at the last moment, since another request may keep the move waiting."""
        client, notify = self._client, self._session.notify
        if time.monotonic() < self._retry_at:
            return
        async with client.request_lock:
            if not (self._stream.game and is_still_wanted()):
                return
            pending = self._pending = _PendingMove(self._stream.game.moves)
            seconds_for_echo = 0.0
            try:
                await client.request_with_lock_held("POST", f"/api/board/game/{self._id}/move/{move}")
            except RateLimitError as error:
                self._pending, self._retry_at = None, time.monotonic() + client.rate_limit_remaining
                notify(f"{san} is not sent yet. {error}")
                return
            except RefusedError as error:
                pending.removal_reason = f"Lichess refused {san}"
                notify(f"{san} was not played. {error}")
            except LichessError as error:
                self._retry_at = time.monotonic() + client.timing.first_retry
                notify(f"{san} may not have arrived: {error}. If it did not, it is sent again")
            else:
                pending.removal_reason, seconds_for_echo = _TAKEN_BACK, client.timing.grace_period
                if self._pending is pending:
                    self._known.set(self._id, (*pending.moves_before, move))
        pending.answered_at = time.monotonic()
        self._reconnect_at = pending.answered_at + seconds_for_echo

    def run_timers(self, now: float) -> float:
        """Fetch the game again if that is due. Returns when there is next something to do, or infinity."""
        game, due_at = self._stream.game, self._retry_at or inf
        if due_at <= now:  # returned one last time, so that the move is tried again
            self._retry_at = 0
        # The specification does not promise a state when a takeback is granted.
        if game and not game.is_over and (self._pending or (game.side, "takeback") in game.offers):
            if now >= self._reconnect_at:
                self._reconnect_at = now + self._client.timing.stream_timeout
                self._stream.connection.reconnect()
            due_at = min(due_at, self._reconnect_at)
        return due_at
