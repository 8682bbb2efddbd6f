"""Telling the player that their first move is due, and that a win can be claimed."""

from math import inf

from piecetrack.plugins.lichess.game_stream import GameStream
from piecetrack.server.session import Session

_REMINDER_SECONDS = 10


class Deadlines:
    """Announces each deadline of one game once, and the first move again when it is nearly too late."""

    def __init__(self, session: Session, stream: GameStream) -> None:
        self._notify, self._stream = session.notify, stream
        self._has_warned = self._has_reminded = self._is_claimable = False

    def run_timers(self, now: float) -> float:
        """Say what has fallen due. Returns when more does, or infinity."""
        game, claimable_at = self._stream.game, self._stream.claimable_at
        if game is None or game.is_over:
            return inf
        was_claimable, self._is_claimable = self._is_claimable, claimable_at <= now
        if self._is_claimable and not was_claimable:
            self._notify("You can now claim the win: `lichess claim`")
        remind_at = self._warn_of_first_move(game.first_move_due_at if game.is_own_turn else inf, now)
        return min(remind_at, inf if self._is_claimable else claimable_at)

    def _warn_of_first_move(self, due_at: float, now: float) -> float:
        if due_at == inf or self._has_reminded:
            return inf
        remind_at = due_at - _REMINDER_SECONDS
        self._has_reminded = remind_at <= now
        if self._has_reminded or not self._has_warned:
            self._has_warned = True
            seconds = max(int(due_at - now), 0)
            self._notify(f"Make your first move within {seconds} s, or Lichess ends the game")
        return inf if self._has_reminded else remind_at
