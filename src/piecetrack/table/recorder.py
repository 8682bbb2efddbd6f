"""Keeps a table's record of play: a follower, the log of its readings, and a stored game for each game seen.

Whenever the record is changed from outside, by a correction or a restart, the follower is replaced. The new
one goes on from the last move that must stand, and is fed the rest of the log again. Events are the
differences between versions of a stored game, so what is announced is exactly what is stored.
"""

from dataclasses import replace
from math import inf

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import Scan
from piecetrack.decoder.follower import Follower, request
from piecetrack.games import FREE
from piecetrack.record.events import (
    Began,
    Disagreed,
    Event,
    FalseStart,
    Faulted,
    Noted,
    Placed,
    Removed,
    Unseated,
    fault_changes,
)
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.stored_game import (
    StoredGame,
    changes,
    has_same_moves,
    unplayed_game,
    without_play,
)
from piecetrack.record.time_control import TAG
from piecetrack.table.followed_game import (
    followed,
    is_concluded_again,
    lasting_tags,
    never_begun,
    with_variations_of,
)
from piecetrack.table.follower_start import FollowerStart, Following, Replay, as_announced, replay
from piecetrack.table.profile import BoardProfile
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.replayer import Replayer
from piecetrack.table.timekeeping import kept_in_step

_ESTABLISHED_PLIES = 10
"""After this many plies a game was no false start, so the one before it is no longer followed."""


class Recorder:
    """Feeds a follower, and keeps the stored games equal to what it concludes."""

    def __init__(self, stored_game: StoredGame, reading_log: ReadingLog, profile: BoardProfile) -> None:
        self.stored_games = [stored_game]
        """The games that the follower may still revise. The last is the game in progress."""
        self.reading_log = reading_log
        self.profile = profile
        self.version = 0
        """Goes up whenever a resume point would change, other than by the reading log growing."""
        self.unsaved: dict[int, StoredGame] = {}
        """The games that have changed since the journal last emptied this, by number."""
        self.events: list[Event] = []
        self.disagreed: tuple[str, ...] = ()
        """The cells that differed from the game when the hands were last still."""
        self.unseated: tuple[str, ...] = ()
        """The cells whose pieces stand unread, though their sensors are not known to be faulty."""
        self.left_off: Following | None = None
        """What the last follower to be finished had had, until a second look takes it."""
        self.follower: Follower | None = None
        """None while the board is being handled for another purpose."""
        self.follower_start: FollowerStart | None = None
        self._last_seen: list[Game] = []
        """The follower's games, as they were last copied into the stored games."""
        self._history = History(stored_game.setup, stored_game.game)
        self.strict = False
        """Whether the players asked for this game, so that what stands on the board is left from another."""
        self.previous: StoredGame | None = None
        """The last played game that is no longer followed."""
        self._left_standing = 0
        """On pads: the cells where the last game with no rules left its pieces."""
        self._withdrawn = 0
        """How many moves had been withdrawn from the first game before this follower began."""
        self.time_control: str | None = None
        """The tag of the games to come: empty for no clock, and None for that of the game before."""

    @property
    def stored_game(self) -> StoredGame:
        return self.stored_games[-1]

    @property
    def history(self) -> History:
        if self._history.game is not self.stored_game.game:
            self._history = History(self.stored_game.setup, self.stored_game.game, self._history)
        return self._history

    @property
    def replayer(self) -> Replayer:
        return Replayer(self.stored_game, self.reading_log, self.profile, self.strict, self._left_standing)

    @property
    def last_played(self) -> StoredGame | None:
        return next(
            (stored_game for stored_game in reversed(self.stored_games) if stored_game.is_played),
            self.previous,
        )

    @property
    def due(self) -> float:
        return self.follower.due if self.follower else inf

    def next_tags(self, last: StoredGame) -> dict[str, str]:
        """The tags with which the game after this one begins."""
        tags = lasting_tags(last) | ({} if self.time_control is None else {TAG: self.time_control})
        return {name: value for name, value in tags.items() if value}

    def feed(self, ms: int, cell: int, state: str) -> None:
        if self.follower:
            self.reading_log.add((ms, cell, state))
            self.follower.feed(ms, cell, state)

    def bring_back(self, piece: str, ms: int) -> None:
        self._request(piece, ms, comes_back=True)

    def take_off(self, piece: str, ms: int) -> None:
        self._request(piece, ms, comes_back=False)

    def _request(self, piece: str, ms: int, *, comes_back: bool) -> None:
        """It is logged like a reading, so that it holds whenever the readings are decoded again."""
        if self.follower is None or self.stored_game.closed:
            raise CommandError("the game is over: open it again with the result * first")
        self.follower.check_request(piece, comes_back=comes_back)
        row = ms, OFF, request(piece, comes_back=comes_back)
        self.reading_log.add(row)
        self.version += 1
        self.take_follower_events(self.follower.feed(*row), ms)

    def wait(self, ms: int) -> None:
        if self.follower and ms > self.follower.due:
            self.take_follower_events(self.follower.wait(ms), ms)
            idle = self.follower.due == inf
            if idle and len(self.stored_games) > 1 and len(self.stored_game.game.moves) >= _ESTABLISHED_PLIES:
                self._let_earlier_games_go(ms)

    def take_follower_events(self, events: list[Event], ms: int) -> None:
        """Take the follower's events, and bring the stored games up to date with it."""
        self.events += [event for event in events if isinstance(event, Noted | Placed | Removed)]
        self._sync(ms)
        for event in events:
            if isinstance(event, Disagreed):
                self.disagreed = event.cells
            if isinstance(event, Disagreed | Faulted):
                self.events.append(event)
            if isinstance(event, Unseated):
                self._set_unseated(event.cells, event.at_ms)

    def open(self, stored_game: StoredGame, ms: int, state: Scan) -> None:
        """Put the game in progress away, and begin another. It is not followed until `restore`."""
        self.previous = self.last_played
        self.profile.count(self.stored_games)
        self.stored_games = [without_play(stored_game)]
        self.reading_log = ReadingLog(ms, state)
        self.stop_following(stored_game, ms)
        self.unsaved[stored_game.number] = self.stored_game

    def stop_following(self, stored_game: StoredGame, ms: int) -> None:
        """Change the game in progress, and stop following it."""
        self.follower = self.follower_start = None
        self.disagreed = ()
        self._set_unseated((), ms)
        self.version += 1
        self.previous = next((each for each in self.stored_games[-2::-1] if each.is_played), self.previous)
        self.profile.count(self.stored_games[:-1])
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
        self.version += 1

    def _let_earlier_games_go(self, ms: int) -> None:
        """Follow only the game in progress, which can then no longer turn out to be a false start."""
        self.reading_log.forget_until(self.stored_game.game.began_ms)
        self.restore(self.stored_game, ms)

    def resume_following(self, ms: int, state: Scan) -> None:
        """Follow the game again, now that the board matches it. What was handled meanwhile was not play."""
        stored_game, history = self.stored_game, self.history
        if history.rules:
            self.reading_log.end_at(self.replayer.last_move_end(stored_game.game, ms), state)
        else:
            self.reading_log, self._left_standing = ReadingLog(ms, state), 0
        if not (stored_game.game.moves or (stored_game.game.placed and not history.rules)):
            self.restore(stored_game, ms, exactly=True)
            return
        # The log now ends in a jump to this state. Decoded again, that could count against a move.
        self.stop_following(stored_game, ms)
        plies = len(stored_game.game.moves)
        self._follow(
            self.replayer.after_plies(history, plies, ms, over=stored_game.closed, overruled=True), ms
        )

    def restore(self, stored_game: StoredGame, ms: int, *, exactly: bool = False) -> None:
        """Follow this game. Every move stays, and unless `exactly` the logged readings may add more."""
        is_other_line = not has_same_moves(self.stored_game.game, stored_game.game)
        self.stop_following(stored_game, ms)
        if stored_game.closed and is_other_line:  # the log shows no play after its end
            self._follow(self.replayer.follow_from_now(self.history, ms, over=True), ms)
        else:
            self._follow(self.replayer.restored(self.history, ms, exactly=exactly), ms)

    def resume(self, start: FollowerStart | None, ms: int) -> None:
        """After a restart, make the same follower again. Another release's may disagree, and is not used."""
        stored_game, reading_log = self.stored_game, self.reading_log
        if start and start.log_ms == reading_log.start_ms:
            stopped_ms = max(reading_log.end_ms, start.ms, *(each.at_ms for each in self.stored_games))
            first = self.stored_games[0]
            again = replay(
                start,
                History(first.setup, start.game or unplayed_game(first.setup, ms)),
                reading_log,
                stopped_ms,
            )
            games = again.follower.begun_games() or [unplayed_game(first.setup, ms)]
            if len(games) == len(self.stored_games) and all(
                map(is_concluded_again, self.stored_games, games)
            ):
                self._follow(again, ms)
                return
        if stored_game.game.result != "*":
            stored_game = self.as_closed(stored_game, ms)
        if stored_game.setup.game == FREE and stored_game.is_played:  # the log may lack the user's requests
            self.stop_following(stored_game, ms)
            plies = len(stored_game.game.moves)
            self._follow(
                self.replayer.after_plies(self.history, plies, ms, over=stored_game.closed, whole=True), ms
            )
        else:
            self.restore(stored_game, ms)

    def finish_following(self, ms: int) -> None:
        """Record any move that was still to be announced. The follower can't be fed afterwards."""
        if self.follower and not self.stored_game.closed:
            self.take_follower_events(self.follower.finish(), ms)
        self._left_standing = self.follower.left_standing if self.follower else 0
        if any(each.game.moves for each in self.stored_games):
            self.left_off = self.following(ms) or self.left_off

    def following(self, ms: int) -> Following | None:
        """What another follower needs to do the same work. None if the log has since forgotten readings."""
        start, log = self.follower_start, self.reading_log
        if start is None or start.log_ms != log.start_ms:
            return None
        return Following(start, tuple(self.stored_games), ReadingLog(log.start_ms, log.start, log.rows), ms)

    def swap(self, stored_games: list[StoredGame], replayed: Replay, ms: int) -> None:
        """Go on with a follower that has had the same readings, and has concluded these games."""
        faults, disagreed = self.stored_game.game.faults, self.disagreed
        self.version += 1
        self._replace_games(stored_games, ms)
        self._follow(replayed, ms)
        self.events += fault_changes(faults, self.stored_game.game.faults, ms)
        self.events += [Disagreed(ms, self.disagreed)] * (self.disagreed != disagreed)

    def as_closed(self, stored_game: StoredGame, ms: int) -> StoredGame:
        """The same game, marked as ended after its last move."""
        if stored_game.closed:
            return stored_game
        game = replace(stored_game.game, final=True)
        return replace(stored_game, game=game, closed_ms=self.replayer.last_move_end(game, ms))

    def follow(self, stored_game: StoredGame, replayed: Replay, ms: int) -> None:
        """Change the game in progress, and follow it with a follower that has concluded just that."""
        self.stop_following(stored_game, ms)
        self._follow(replayed, ms)

    def _follow(self, replayed: Replay, ms: int) -> None:
        self.follower_start, self.follower, self.disagreed, unseated = replayed
        self._last_seen = []
        self._withdrawn = sum(
            self.stored_games[0].game.withdrawn - game.withdrawn for game in self.follower.begun_games()[:1]
        )
        self._sync(ms)
        self._set_unseated(unseated, ms)

    def _set_unseated(self, cells: tuple[str, ...], ms: int) -> None:
        if cells != self.unseated:
            self.unseated = cells
            self.events.append(Unseated(ms, cells))

    def _sync(self, ms: int) -> None:
        """Copy the follower's games into the stored games."""
        follower = self.follower
        if follower is None:
            return
        first, games = self.stored_games[0], follower.begun_games()
        if games and games == self._last_seen and self.stored_game.begun:
            return
        stored_games: list[StoredGame] = []
        for index, game in enumerate(games):
            if index < len(self.stored_games):
                stored_game = self.stored_games[index]
            else:
                last = stored_games[-1]
                stored_game = StoredGame(
                    last.number + 1, first.setup, unplayed_game(first.setup, ms), self.next_tags(last)
                )
            if self.follower_start and self.follower_start.is_second_look:
                game = replace(game, moves=as_announced(game, stored_game.game))
            if self._withdrawn and not index:
                game = replace(game, withdrawn=game.withdrawn + self._withdrawn)
            last_seen = self._last_seen[index] if index < len(self._last_seen) else None
            is_set_up = index < len(games) - 1 or not follower.is_setting_up
            stored_game = followed(stored_game, game, last_seen, ms, begun=stored_game.begun or is_set_up)
            stored_games.append(self.as_closed(stored_game, ms) if stored_game.game.final else stored_game)
        if not stored_games:
            stored_games = [
                never_begun(first) if (first.begun or first.game.moves) and not first.closed else first
            ]
        stored_games[-1] = with_variations_of(stored_games[-1], self.stored_games[len(stored_games) :])
        self._last_seen = games
        self._replace_games(stored_games, ms)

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
            self.profile.note_dead(before.game, stored_game, self._assumed_dead(stored_games[:index]))
            at_ms = before.at_ms if stored_game.game is before.game else ms
            timed = kept_in_step(before, stored_game, ms)
            self.unsaved[stored_game.number] = stored_games[index] = replace(timed, at_ms=at_ms)
            self.version += index < len(stored_games) - 1  # a resume point holds the earlier games
            if index >= min(len(old), len(stored_games)) - 1:  # events concern only the game in progress
                self.events += [Began(ms)] * (stored_game.begun and not before.begun)
                self.events += changes(before.game, stored_game.game, ms)
                self.events += [FalseStart(ms)] * (before.begun and not stored_game.begun)
        self.stored_games = stored_games

    def _assumed_dead(self, earlier: list[StoredGame]) -> int:
        """The cells that the follower took for dead before the game after these began."""
        known = self.follower_start.hints.dead if self.follower_start else 0
        faults = (fault.cell for each in earlier for fault in each.game.faults)
        return known | self.stored_game.setup.layout.mask_of(faults)
