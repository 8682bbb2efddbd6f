"""Makes followers for a stored game. Each is given some moves, and is fed the rest of the reading log."""

from dataclasses import dataclass, replace
from math import inf

from piecetrack.decoder.start_positions import differences
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.stored_game import (
    START,
    StoredGame,
    has_same_moves,
    shared_plies,
    unplayed_game,
)
from piecetrack.record.variations import contains
from piecetrack.table.followed_game import (
    is_concluded_again,
)
from piecetrack.table.follower_start import FollowerStart, Replay, replay
from piecetrack.table.profile import BoardProfile
from piecetrack.table.reading_log import ReadingLog

BOUNCE_MS = 60
"""A move is over this long after it lands."""
_STEADY_MS = 3000
"""A cell that has not changed for this long is no part of a move in progress."""


@dataclass(frozen=True)
class Replayer:
    """Works from a `Recorder`'s state at one moment, and changes none of it."""

    stored_game: StoredGame
    reading_log: ReadingLog
    profile: BoardProfile
    strict: bool
    left_standing: int

    def restored(self, history: History, ms: int, *, exactly: bool) -> Replay:
        """A follower that keeps every move. Unless `exactly`, the logged readings may add more."""
        stored_game, moves = self.stored_game, self.stored_game.game.moves
        # Decoding as much as possible again brings back the rivals of unsure moves.
        given = max(self.fixed_plies(stored_game), default=None)
        while not stored_game.closed:
            again = self.after_plies(history, None if given is None else given + 1, ms)
            first, *others = again.follower.begun_games() or [unplayed_game(stored_game.setup, ms)]
            adds_moves = others or len(first.moves) > len(moves)
            if not is_concluded_again(stored_game, first, result=False) or (moves and exactly and adds_moves):
                break
            # The log may have been cut since a move was made. That is no reason to doubt it.
            doubted = [ply for ply, move in enumerate(moves) if move.sure and not first.moves[ply].sure]
            if not doubted:
                return again
            if given is not None and doubted[-1] <= given:
                break
            given = doubted[-1]
        return self.after_plies(
            history, len(moves), ms, over=stored_game.closed, overruled=exactly, whole=True
        )

    def decode_after(self, history: History, ms: int, *, overruled: bool = False) -> Replay:
        """A follower that is given this line, and is fed the readings after it. Nothing else changes."""
        closed_ms = self.stored_game.closed_ms
        until = inf if closed_ms is None else closed_ms
        return self.after_plies(history, len(history.game.moves), ms, overruled=overruled, until=until)

    def follow_from_now(self, history: History, ms: int, *, over: bool = False) -> Replay:
        """A follower that is given this line, and takes nothing that has been read so far for a move."""
        log, game = self.reading_log, history.game_until(len(history.game.moves))
        start = FollowerStart(
            history.setup, ms, log.state_at(ms), log.start_ms, len(log.rows), game, over=over, still=-1
        )
        return replay(replace(start, hints=self.profile.hints(history.setup)), history, log, ms)

    def was_played(self, history: History, game: Game, ms: int) -> bool:
        """Whether the readings give this other line from where it leaves the main one, and nothing since."""
        ours = self.stored_game.game.moves
        shared = shared_plies(ours, game.moves)
        if not history.rules or (shared == len(game.moves) and not game.continuation):
            return False
        again = self.after_plies(history, shared, ms)
        decoded, *others = again.follower.begun_games()
        return (
            has_same_moves(decoded, game)
            and decoded.result == game.result
            and (not game.continuation or (contains(decoded, game) and contains(game, decoded)))
            and not (others or again.disagreed)
        )

    def last_move_end(self, game: Game, ms: int) -> int:
        """When the game's last move was over, or the start of the reading log if that is later."""
        done = game.moves[-1].done_ms + BOUNCE_MS if game.moves else game.began_ms
        return min(max(done, self.reading_log.start_ms), ms)

    def fixed_plies(self, stored_game: StoredGame) -> set[int]:
        """The plies that can't be decoded again: the user's own, and those older than the reading log."""
        before_log = {
            ply for ply, move in enumerate(stored_game.game.moves) if move.done_ms < self.reading_log.start_ms
        }
        if self._has_forgotten_illegal_move(stored_game.game):
            before_log.add(len(stored_game.game.moves) - 1)  # `START`, if the first move was illegal
        game = stored_game.game
        if stored_game.is_played and game.placed and game.began_ms <= self.reading_log.start_ms:
            before_log.add(START)  # the log can't say how its pieces were set up
        return before_log | stored_game.confirmed

    def _has_forgotten_illegal_move(self, game: Game) -> bool:
        """Whether the continuation began before the reading log, which then can't give it again."""
        return any(move.done_ms < self.reading_log.start_ms for move in game.continuation[:1])

    def after_plies(
        self,
        history: History,
        plies: int | None,
        ms: int,
        *,
        over: bool = False,
        overruled: bool = False,
        whole: bool = False,
        until: float = inf,
    ) -> Replay:
        """A follower that is given this many plies (None: not even the start), and is fed the rest.

        With no rules, it reads the asides after them anew, unless it is given the `whole` game.
        """
        stored_game, reading_log = self.stored_game, self.reading_log
        if history.rules:
            game = history.game_until(plies or 0)
            since = self.last_move_end(game, ms) if stored_game.begun or plies else reading_log.start_ms
            is_whole_line = plies == len(history.game.moves) and not (over or overruled)
            if is_whole_line and self._has_forgotten_illegal_move(history.game):
                game = replace(game, continuation=history.game.continuation)
                since = self.last_move_end(replace(game, moves=game.continuation), ms)
        else:
            game, since = history.game_after_move(plies or 0), reading_log.start_ms
            if plies is not None and (over or overruled or whole):
                game, since = history.game_until(plies), min(max(stored_game.at_ms, since), ms)
            elif plies is not None and (since := self.last_move_end(game, ms)) == reading_log.start_ms:
                game = history.game_until(plies)  # its last asides came before the log
            if history.setup.start and not stored_game.begun:
                plies = None
        state = reading_log.state_at(since)
        start = FollowerStart(
            history.setup, since, state, reading_log.start_ms, reading_log.count_until(since)
        )
        start = replace(start, hints=self.profile.hints(history.setup))
        if plies is None:
            hints = replace(start.hints, left_standing=self.left_standing * (not history.rules))
            start = replace(start, strict=self.strict and not stored_game.begun, hints=hints)
        else:
            still = -1 if overruled else ~differences(reading_log.state_at(since - _STEADY_MS), state)
            start = replace(start, game=game, over=over, still=still)
        return replay(start, history, reading_log, ms, until=until)
