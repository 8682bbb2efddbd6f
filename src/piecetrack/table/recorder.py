"""Keeps a table's record of play: a follower, the log of its readings, and a stored game for each game seen.

Whenever the record is changed from outside, by a correction or a restart, the follower is replaced. The new
one goes on from the last move that must stand, and is fed the rest of the log again. Events are the
differences between versions of a stored game, so what is announced is exactly what is stored.
"""

from dataclasses import replace
from math import inf

from piecetrack.decoder.follower import Follower
from piecetrack.decoder.free.follower import FreeFollower
from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.decoder.start_positions import differences
from piecetrack.record.events import Began, Disagreed, Event, FalseStart, Faulted, Noted, Placed, Withdrawn
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.stored_game import (
    START,
    StoredGame,
    changes,
    shared_plies,
    unplayed_game,
    without_play,
)
from piecetrack.record.variations import other_lines, succeeding, with_lines
from piecetrack.table.reading_log import ReadingLog

BOUNCE_MS = 60
"""A move is over this long after it lands."""
_STEADY_MS = 3000
"""A cell that has not changed for this long is no part of a move in progress."""
_FINAL_MS = 20_000
"""A sure move that ended the game this long ago can no longer be taken back by hand."""
_ESTABLISHED_PLIES = 10
"""After this many plies a game was no false start, so the one before it is no longer followed."""
_LASTING_TAGS = ("Event", "Site")


class Recorder:
    """Feeds a follower, and keeps the stored games equal to what it concludes."""

    def __init__(self, stored_game: StoredGame, reading_log: ReadingLog) -> None:
        self.stored_games = [stored_game]
        """The games that the follower may still revise. The last is the game in progress."""
        self.reading_log = reading_log
        self.log_version = 0
        """Goes up whenever the reading log changes other than by growing."""
        self.unsaved: dict[int, StoredGame] = {}
        """The games that have changed since the journal last emptied this, by number."""
        self.events: list[Event] = []
        self.disagreed: tuple[str, ...] = ()
        """The cells that differed from the game when the hands were last still."""
        self.follower: Follower | None = None
        """None while the board is being handled for another purpose."""
        self._history = History(stored_game.setup, stored_game.game)
        self.strict = False
        """Whether the players asked for this game, so that what stands on the board is left from another."""
        self.previous: StoredGame | None = None
        """The last played game that is no longer followed."""
        self._withdrawn = 0
        """How many moves had been withdrawn from the first game before this follower began."""

    @property
    def stored_game(self) -> StoredGame:
        return self.stored_games[-1]

    @property
    def history(self) -> History:
        if self._history.game is not self.stored_game.game:
            self._history = History(self.stored_game.setup, self.stored_game.game, self._history)
        return self._history

    @property
    def last_played(self) -> StoredGame | None:
        return next(
            (stored_game for stored_game in reversed(self.stored_games) if stored_game.is_played),
            self.previous,
        )

    @property
    def due(self) -> float:
        return self.follower.due if self.follower else inf

    def feed(self, ms: int, cell: int, state: str) -> None:
        if self.follower:
            self.reading_log.add((ms, cell, state))
            self.follower.feed(ms, cell, state)

    def wait(self, ms: int) -> None:
        if self.follower and ms > self.follower.due:
            events, stored_game = self.follower.wait(ms), self.stored_game
            if self._is_being_undone(events, ms):
                self.restore(self.as_closed(stored_game, ms), ms)
                return
            self.take_follower_events(events, ms)
            idle = self.follower.due == inf and not self.events
            if idle and len(self.stored_games) > 1 and len(self.stored_game.game.moves) >= _ESTABLISHED_PLIES:
                self._let_earlier_games_go(ms)

    def take_follower_events(self, events: list[Event], ms: int) -> None:
        """Take the follower's events, and bring the stored games up to date with it."""
        self.events += [event for event in events if isinstance(event, Noted | Placed)]
        self._sync(ms)
        for event in events:
            if isinstance(event, Disagreed):
                self.disagreed = event.cells
            if isinstance(event, Disagreed | Faulted):
                self.events.append(event)

    def open(self, stored_game: StoredGame, ms: int, state: bytes) -> None:
        """Put the game in progress away, and begin another. It is not followed until `restore`."""
        self.previous = self.last_played
        self.stored_games = [without_play(stored_game)]
        self.reading_log = ReadingLog(ms, state)
        self.stop_following(stored_game, ms)
        self.unsaved[stored_game.number] = self.stored_game

    def stop_following(self, stored_game: StoredGame, ms: int) -> None:
        """Change the game in progress, and stop following it."""
        self.follower = None
        self.disagreed = ()
        self.log_version += 1
        self.previous = self.stored_games[-2] if len(self.stored_games) > 1 else self.previous
        del self.stored_games[:-1]
        self._replace_games([stored_game], ms)

    def amend(self, stored_game: StoredGame, ms: int) -> None:
        """Change something that does not concern the follower."""
        self._replace_games([*self.stored_games[:-1], stored_game], ms)

    def held_game(self, number: int) -> StoredGame | None:
        """The game with this number, if it is in memory. It is never older than the journal's version."""
        held = (*self.stored_games, self.previous, *self.unsaved.values())
        return next((each for each in held if each and each.number == number), None)

    def store_earlier(self, stored_game: StoredGame) -> None:
        """Take an edited version of a game before the one in progress, for the journal."""
        number, current = stored_game.number, self.stored_game
        followed = next((each for each in self.stored_games[:-1] if each.number == number), None)
        if followed and followed.game != stored_game.game:  # the follower would put its own version back
            self._let_earlier_games_go(max(current.at_ms, self.reading_log.end_ms))
        self.stored_games = [stored_game if each.number == number else each for each in self.stored_games]
        if self.previous and self.previous.number == number:
            self.previous = stored_game
        self.unsaved[number] = stored_game

    def amend_last_played(self, stored_game: StoredGame) -> None:
        self.store_earlier(stored_game)

    def _let_earlier_games_go(self, ms: int) -> None:
        """Follow only the game in progress, which can then no longer turn out to be a false start."""
        self.reading_log.forget_until(self.stored_game.game.began_ms)
        self.restore(self.stored_game, ms)

    def resume_following(self, ms: int, state: bytes) -> None:
        """Follow the game again, now that the board matches it. What was handled meanwhile was not play."""
        if self.history.rules:
            self.reading_log.end_at(self.last_move_end(self.stored_game.game, ms), state)
        else:
            self.reading_log = ReadingLog(ms, state)
        self.restore(self.stored_game, ms, exactly=True)

    def restore(self, stored_game: StoredGame, ms: int, *, exactly: bool = False) -> None:
        """Follow this game. Every move stays, and unless `exactly` the logged readings may add more."""
        self.stop_following(stored_game, ms)
        history, moves = self.history, stored_game.game.moves
        if history.rules and not stored_game.closed:
            # Decoding as much as possible again brings back the rivals of unsure moves.
            fixed = self.fixed_plies(stored_game)
            follower = self._replay(history, max(fixed) + 1 if fixed else None, ms)
            first, *others = follower.begun_games() or [unplayed_game(stored_game.setup, ms)]
            agrees = (
                shared_plies(moves, first.moves) == len(moves) and first.rotation == stored_game.game.rotation
            )
            if not moves or (agrees and not (exactly and (others or len(first.moves) > len(moves)))):
                self._follow(follower, ms)
                return
        self._follow(self._replay(history, len(moves), ms, overruled=exactly), ms)

    def finish_following(self, ms: int) -> None:
        """Record any move that was still to be announced. The follower can't be fed afterwards."""
        if self.follower and not self.stored_game.closed:
            self.take_follower_events(self.follower.finish(), ms)

    def as_closed(self, stored_game: StoredGame, ms: int) -> StoredGame:
        """The same game, marked as ended after its last move."""
        if stored_game.closed:
            return stored_game
        game = replace(stored_game.game, final=True)
        return replace(stored_game, game=game, closed_ms=self.last_move_end(game, ms))

    def follow(self, stored_game: StoredGame, follower: Follower, ms: int) -> None:
        """Change the game in progress, and follow it with a follower that has concluded just that."""
        self.stop_following(stored_game, ms)
        self._follow(follower, ms)

    def decode_after(self, history: History, ms: int, *, overruled: bool = False) -> Follower:
        """A follower that is given this line, and is fed the readings after it. Nothing else changes."""
        return self._replay(history, len(history.game.moves), ms, reopened=True, overruled=overruled)

    def last_move_end(self, game: Game, ms: int) -> int:
        """When the game's last move was over, or the start of the reading log if that is later."""
        done = game.moves[-1].done_ms + BOUNCE_MS if game.moves else game.began_ms
        return min(max(done, self.reading_log.start_ms), ms)

    def _is_being_undone(self, events: list[Event], ms: int) -> bool:
        """Whether the players are going back over a finished game, which must not erase it."""
        stored_game = self.stored_game
        if stored_game.game.result == "*" or stored_game.closed or not stored_game.game.moves:
            return False
        last = stored_game.game.moves[-1]
        has_stood = last.sure and ms - last.done_ms > _FINAL_MS
        return has_stood and any(isinstance(event, Withdrawn) for event in events)

    def fixed_plies(self, stored_game: StoredGame) -> set[int]:
        """The plies that can't be decoded again: the user's own, and those older than the reading log."""
        before_log = {
            ply for ply, move in enumerate(stored_game.game.moves) if move.done_ms < self.reading_log.start_ms
        }
        return before_log | stored_game.confirmed

    def _replay(
        self, history: History, plies: int | None, ms: int, *, reopened: bool = False, overruled: bool = False
    ) -> Follower:
        """A follower that is given this many plies (None: not even the start), and is fed the rest."""
        stored_game, reading_log = self.stored_game, self.reading_log
        follower: Follower
        if history.rules:
            follower = RulesFollower(history.rules, history.setup)
            game = history.game_until(plies or 0)
            since = self.last_move_end(game, ms) if stored_game.begun or plies else reading_log.start_ms
        else:
            follower, game = FreeFollower(history.setup), history.game
            since = min(max(stored_game.at_ms, reading_log.start_ms), ms)
            if history.setup.start and not stored_game.begun:
                plies = None
        if plies is None:
            follower.begin(since, reading_log.state_at(since), strict=self.strict and not stored_game.begun)
        else:
            state = reading_log.state_at(since)
            still = -1 if overruled else ~differences(reading_log.state_at(since - _STEADY_MS), state)
            follower.resume(game, since, state, over=stored_game.closed and not reopened, still=still)
        until = stored_game.closed_ms if reopened and stored_game.closed_ms is not None else ms
        for row in reading_log.after(since):
            if row[0] <= until:
                follower.feed(*row)
        follower.wait(ms)
        return follower

    def _follow(self, follower: Follower, ms: int) -> None:
        self.follower = follower
        self._withdrawn = sum(
            self.stored_game.game.withdrawn - game.withdrawn for game in follower.begun_games()[:1]
        )
        self._sync(ms)

    def _sync(self, ms: int) -> None:
        """Copy the follower's games into the stored games."""
        follower = self.follower
        if follower is None or (isinstance(follower, FreeFollower) and not follower.is_settled):
            return
        first = self.stored_games[0]
        stored_games: list[StoredGame] = []
        for index, game in enumerate(follower.begun_games()):
            if index < len(self.stored_games):
                stored_game = self.stored_games[index]
            else:
                tags = lasting_tags(stored_games[-1])
                stored_game = StoredGame(
                    stored_games[-1].number + 1, first.setup, unplayed_game(first.setup, ms), tags
                )
            if self._withdrawn and not index:
                game = replace(game, withdrawn=game.withdrawn + self._withdrawn)
            if stored_game.game.variations:
                game = with_lines(game, [*other_lines(stored_game.game), *other_lines(game)])
            begun = stored_game.begun or not (isinstance(follower, FreeFollower) and follower.asked_for)
            if not stored_game.closed and (game != stored_game.game or begun != stored_game.begun):
                kept = shared_plies(stored_game.game.moves, game.moves)
                confirmed = frozenset(ply for ply in stored_game.confirmed if ply < kept)
                # A confirmed move was taken back by hand, which decoding the log again would not repeat.
                if len(confirmed) < len(stored_game.confirmed):
                    confirmed |= {max(kept - 1, START)}
                stored_game = replace(stored_game, game=game, begun=begun, confirmed=confirmed)
            stored_games.append(stored_game)
        if not stored_games and (first.begun or first.game.moves):  # the pieces were never ready after all
            start = succeeding(first.game, History(first.setup, first.game).game_until(0), None)
            first = replace(
                first, game=start, begun=False, confirmed=frozenset({START} if first.confirmed else ())
            )
        self._replace_games(stored_games or [first], ms)

    def _replace_games(self, stored_games: list[StoredGame], ms: int) -> None:
        """Make these the stored games, and emit the differences as events."""
        old = self.stored_games
        for gone in reversed(old[len(stored_games) :]):
            self.unsaved[gone.number] = empty = without_play(gone)
            self.events += [*changes(gone.game, empty.game, ms), FalseStart(ms)]
        for index, stored_game in enumerate(stored_games):
            before = old[index] if index < len(old) else without_play(stored_game)
            if stored_game is before:
                continue
            at_ms = before.at_ms if stored_game.game is before.game else ms
            self.unsaved[stored_game.number] = stored_games[index] = replace(stored_game, at_ms=at_ms)
            if index >= min(len(old), len(stored_games)) - 1:  # events concern only the game in progress
                self.events += [Began(ms)] * (stored_game.begun and not before.begun)
                self.events += changes(before.game, stored_game.game, ms)
                self.events += [FalseStart(ms)] * (before.begun and not stored_game.begun)
        self.stored_games = stored_games


def lasting_tags(stored_game: StoredGame) -> dict[str, str]:
    """The tags that hold for the next game too. The players may well have changed."""
    lasting = () if "GameId" in stored_game.tags else _LASTING_TAGS  # an online game's site is its own
    return {name: value for name, value in stored_game.tags.items() if name in lasting}
