"""The second look at a live table: when one is due, the work itself, and what its result may change.

Whoever serves the table asks for the `next` look, does its `work` anywhere, and gives it back to `take`. A
game that is still followed is read anew, and the look's follower goes on in place of the live one. A game
that is final or put away is never changed: it gains the look's doubts, and its line as a variation.
"""

from collections import Counter, deque
from dataclasses import replace

from piecetrack.core.layout import OFF
from piecetrack.core.readings import plain
from piecetrack.decoder.follower import Follower
from piecetrack.decoder.second_look import with_hindsight
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame, has_same_moves, shared_plies, unplayed_game
from piecetrack.table import edits
from piecetrack.table.follower_start import FollowerStart, Following, Replay, started
from piecetrack.table.second_opinion import notice_of_change, notice_of_doubt, read_anew, with_doubts
from piecetrack.table.state import TableState
from piecetrack.table.view import Notice

_ROWS_AT_A_TIME = 20
_LOOKS_WITHOUT_PROGRESS = 3
"""For trouble, and again for an ending, until the game is longer than ever or the user settles a move."""
_MOST_NOTICES = 3
_REMEMBERED_ENDINGS = 8


class SecondLookJob:
    """The work of one look. It shares nothing that changes with the table, so any thread may do it."""

    def __init__(self, following: Following, *, has_ended: bool) -> None:
        self.following = following
        self.has_ended = has_ended
        """Whether no more readings belong to these games."""
        self.replay: Replay | None = None
        self.games: list[Game] = []
        self._next_row = following.start.first_row

    def work(self, rows: int = _ROWS_AT_A_TIME) -> bool:
        """Do a small part of it, so that it can be given up at any time. Returns whether it is done."""
        log, ms = self.following.reading_log, self.following.ms
        part = log.rows[self._next_row : self._next_row + rows]
        self._next_row += len(part)
        self.replay = (self.replay or self._started()).fed(part, part[-1][0] if part else ms)
        if not part:
            if self.has_ended:
                self.replay.follower.finish()
            self.games = self.replay.follower.begun_games()
        return not part

    def _started(self) -> Replay:
        start, _, log, ms = self.following
        states = (*enumerate(log.start), *(row[1:] for row in log.rows))
        hints = with_hindsight(
            start.hints, (cell for cell, state in states if plain(state) != "0" and cell != OFF), ms
        )
        history = History(start.setup, start.game or unplayed_game(start.setup, ms))
        return started(replace(start, hints=hints), history)


class SecondLooks:
    """Offers one table's looks, one at a time, and takes their results."""

    def __init__(self, state: TableState) -> None:
        self._state = state
        self._recorder = recorder = state.recorder
        start = recorder.follower_start
        self._seen = start, _troubles(recorder.follower) if start and start.is_second_look else 0
        """A follower's start, and how many of its troubles have been looked at."""
        self._endings: deque[object] = deque(maxlen=_REMEMBERED_ENDINGS)
        self._looks: Counter[bool] = Counter()
        """How many were begun since the last progress, by whether they were for an ending."""
        self._swapped: int | None = None
        """The number of the last game that went on with a look's follower."""
        self._settled: object = None
        self._most_plies = 0

    def next(self) -> SecondLookJob | None:
        """The look that is due. Ask only while none is being worked on."""
        state, recorder = self._state, self._recorder
        left_off, recorder.left_off = recorder.left_off, None
        if left_off and self._has_new_ending(left_off.start, left_off.stored_games):
            return SecondLookJob(left_off, has_ended=True)
        start, last = recorder.follower_start, recorder.stored_game
        if not (start and state.is_still) or "GameId" in last.tags:  # online, the server's game is the truth
            return None
        has_ending = self._has_new_ending(start, self._ended_games())
        has_trouble = last.begun and not last.closed and self._has_new_trouble(start)
        if not ((has_ending and self._may_look(True)) or (has_trouble and self._may_look(False))):
            return None
        following = recorder.following(state.now)
        self._seen = start, _troubles(recorder.follower)
        return following and SecondLookJob(following, has_ended=False)

    def is_wanted(self, look: SecondLookJob) -> bool:
        """False once a command, a new game or guidance has made its result stale."""
        return look.has_ended or self._is_current(look)

    def take(self, look: SecondLookJob) -> None:
        """Take a look that is done. The caller then takes the table's events."""
        if not self.is_wanted(look):
            return
        recorder = self._recorder
        for stored_game in look.following.stored_games:
            held = recorder.held_game(stored_game.number)
            is_followed = any(held is each for each in recorder.stored_games)
            if held and (held.closed or not is_followed) and has_same_moves(held.game, stored_game.game):
                self._doubt(held, look)
        if not look.has_ended and self._is_current(look):
            self._swap(look)
        looked_at = look.following.stored_games
        self._endings += map(_ending, looked_at if look.has_ended else _ended(looked_at))

    def _ended_games(self) -> tuple[StoredGame, ...]:
        return _ended(tuple(self._recorder.stored_games))

    def _has_new_trouble(self, start: FollowerStart) -> bool:
        """A follower that has replaced a look's, as after an answer, lacks its doubts. That counts too."""
        seen, troubles = self._seen
        if seen is start:
            return _troubles(self._recorder.follower) > troubles
        return _troubles(self._recorder.follower) > 0 or self._recorder.stored_game.number == self._swapped

    def _has_new_ending(self, start: FollowerStart, stored_games: tuple[StoredGame, ...]) -> bool:
        return any(
            each.game.moves and "GameId" not in each.tags and _ending(each) not in self._endings
            for each in stored_games[start.over :]  # the readings have no part in a game that was over
        )

    def _may_look(self, for_ending: bool) -> bool:
        """Count a look, unless noise has caused too many."""
        stored_game = self._recorder.stored_game
        settled, plies = (stored_game.number, stored_game.confirmed), len(stored_game.game.moves)
        if settled != self._settled or plies > self._most_plies:
            self._settled, self._most_plies, self._looks = settled, plies, Counter()
        self._looks[for_ending] += 1
        return self._looks[for_ending] <= _LOOKS_WITHOUT_PROGRESS

    def _is_current(self, look: SecondLookJob) -> bool:
        recorder, start = self._recorder, look.following.start
        return recorder.follower_start is start and recorder.reading_log.start_ms == start.log_ms

    def _doubt(self, held: StoredGame, look: SecondLookJob) -> None:
        recorder, old = self._recorder, held.game
        played = (game for game in look.games if game.moves and game.rotation == old.rotation)
        game = min(played, key=lambda each: abs(each.began_ms - old.began_ms), default=None)
        if game is None or held.deleted or "GameId" in held.tags or not _keeps(held.confirmed, old, game):
            return
        doubted = replace(held, game=with_doubts(held, game))
        if doubted == held:
            return
        if held is recorder.stored_game:
            recorder.amend(doubted, self._state.now)
        else:
            recorder.store_earlier(doubted)
        self._tell(notice_of_doubt(held, game))

    def _swap(self, look: SecondLookJob) -> None:
        """Catch up with the readings, and follow on with the look's follower unless it overrules too much."""
        state, recorder = self._state, self._recorder
        assert look.replay
        rows = recorder.reading_log.rows[len(look.following.reading_log.rows) :]
        troubles = _troubles(look.replay.follower)
        replayed = look.replay.fed(rows, state.now)
        olds, games = recorder.stored_games, replayed.follower.begun_games()
        if len(games) != len(olds) or not all(map(self._may_replace, olds, games)):
            return
        recorder.swap([*map(read_anew, olds, games)], replayed, state.now)
        self._seen, self._swapped = (replayed.start, troubles), recorder.stored_game.number
        self._endings += map(_ending, () if rows else self._ended_games())
        for old, new in zip(olds, recorder.stored_games, strict=True):
            self._tell(notice_of_change(old, new.game, is_current=new is recorder.stored_game))
        edits.check_expected_move(state)

    def _may_replace(self, old: StoredGame, game: Game) -> bool:
        if old.closed:
            return game.final and has_same_moves(old.game, game)
        if "GameId" in old.tags or game.rotation != old.game.rotation:
            return False
        return _keeps(frozenset(self._recorder.replayer.fixed_plies(old)), old.game, game)

    def _tell(self, notice: Notice | None) -> None:
        if notice:
            self._state.notices = [*self._state.notices, notice][-_MOST_NOTICES:]


def _troubles(follower: Follower | None) -> int:
    return follower.troubles if follower else 0


def _ended(stored_games: tuple[StoredGame, ...]) -> tuple[StoredGame, ...]:
    """Those that have a result, or that another has followed."""
    return stored_games[:-1] if stored_games[-1].game.result == "*" else stored_games


def _ending(stored_game: StoredGame) -> object:
    return stored_game.number, [move.move for move in stored_game.game.moves]


def _keeps(plies: frozenset[int], old: Game, new: Game) -> bool:
    return shared_plies(old.moves, new.moves) > max(plies, default=-1)
