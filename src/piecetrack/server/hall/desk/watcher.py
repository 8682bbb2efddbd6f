"""Keeps the queue up to date with a hall, one board at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from piecetrack.record.stored_game import StoredGame
from piecetrack.server.hall.desk import findings
from piecetrack.server.hall.desk.queue import Item, Kind, Place, Queue
from piecetrack.server.hall.hall import Hall, HallBoard, HallListener
from piecetrack.server.hall.rounds import Rounds
from piecetrack.server.hall.rounds_view import RoundGame, RoundsListener
from piecetrack.server.update import Update
from piecetrack.table.mode import Mode
from piecetrack.table.view import View

Row = tuple[Literal["board", "game"], str]
"""A board by its name, or a game by its key."""

_BACKLOG_SECONDS = 30
"""A game that begins so soon after a board is back may be one that it has kept through the outage."""


class _Missed(NamedTuple):
    """A pairing with no game, whose round ended while its board was away, and when the board came back."""

    game: RoundGame
    back_at: float | None = None


class _Astray(NamedTuple):
    """A board that has not been seen to agree with its game `since` then."""

    since: float
    game: int
    mode: Mode
    plies: int


def game_place(board: str, number: int) -> Place:
    return Place(board, f"game {number}")


class Watcher(HallListener, RoundsListener):
    """`offences` counts a side's illegal moves in a game. `on_release` is told when settled trouble ends."""

    def __init__(
        self,
        hall: Hall,
        rounds: Rounds,
        queue: Queue,
        clock: Callable[[], float],
        offences: Callable[[RoundGame, str], int],
        on_release: Callable[[Place], None],
    ) -> None:
        self.games: dict[str, RoundGame] = {}
        """Those of every round, by their keys."""
        self.version = 0
        self.rounds_version = 0
        """The version in which any row may have changed, or gone."""
        self.changes: dict[Row, int] = {}
        """The version in which each row has last changed since."""
        self._hall, self._rounds, self._queue, self._clock = hall, rounds, queue, clock
        self._offences, self._on_release = offences, on_release
        self._examined: dict[str, tuple[Place, StoredGame, bool]] = {}
        """For each game's key: where its items are, what they were found in, and if that was in progress."""
        self._keys: dict[Place, str] = {}
        self._astray: dict[str, _Astray] = {}
        self._round: int | None = None
        self._missed: dict[int | None, _Missed] = {}
        """By board number, since the board may never have connected."""

    def game_of(self, place: Place) -> RoundGame | None:
        """The game that an item is about."""
        key = self._keys.get(place)
        if key:
            return self.games.get(key)
        return self._rounds.game_at(place.board) if place.board in self._hall.boards else None

    def on_rounds_changed(self) -> None:
        self._note_missed_round()
        rounds: Sequence[int | None] = self._rounds.rounds if self._rounds.current else [None]
        games = {game.key: game for number in rounds for game in self._rounds.games(number)}
        for key in self.games.keys() - games.keys():
            self._forget(key)
        self.games = games
        for game in games.values():
            self.on_round_game(game)
        for board in self._hall.boards.values():
            self._examine_board(board)
            self._examine_connection(board, has_ended=False)
        self.version += 1
        self.rounds_version, self.changes = self.version, {}

    def on_round_game(self, game: RoundGame) -> None:
        self.games[game.key] = game
        self._note_change(("game", game.key))
        board, stored_game = self._hall.boards.get(game.board or ""), game.stored_game
        if not board or not stored_game or (game.pairing and game.pairing.forfeit):
            self._forget(game.key)
            return
        place, view = game_place(board.name, stored_game.number), board.session.update.view
        is_in_progress = stored_game.number == board.session.update.stored_game.number
        old = self._examined.get(game.key)
        if old and old[0] == place and old[1] is stored_game and old[2] == is_in_progress:
            return
        if old and old[0] != place:
            self._forget(game.key)
        self._examined[game.key], self._keys[place] = (place, stored_game, is_in_progress), game.key
        history = findings.history_of(stored_game, view) if is_in_progress else None
        items = [*findings.game_items(stored_game, history)]
        if history:
            items += findings.flag_items(
                stored_game, history, view.clock and view.clock.at(board.session.now)
            )
        self._queue.update(place, items, self._clock())

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        self._note_change(("board", board.name))
        if game := self._rounds.game_at(board.name):
            self.on_round_game(game)
        self._examine_board(board)
        is_back = update.connection.connected and bool(update.connection_reports)
        self._examine_connection(board, has_ended=is_back)
        self._examine_late_game(board)
        for report in update.connection_reports:
            if report.fault:  # each report is news, even if the last was dismissed
                self._put(
                    Place(board.name, f"{report.fault} fault"), findings.fault_item(report), has_ended=True
                )

    def on_board_failure(self, name: str, cause: str) -> None:
        item = Item(Kind.UNSTORED, "failed", "The board is not being recorded", f"{cause}.")
        self._put(Place(name, "storage"), item, has_ended=False)
        if name in self._hall.boards:
            self._note_change(("board", name))

    def recheck_silence(self) -> None:
        """A board that answers, but with nothing new, sends no update. So look again when it is due."""
        for place, item, _ in self._queue.open_entries(self._clock()):
            if item.kind is Kind.SILENT:
                self._examine_connection(self._hall.boards[place.board], has_ended=False)

    def _note_missed_round(self) -> None:
        """`games` are still those from before the change."""
        ended, self._round = self._round, self._rounds.current
        if ended is None or ended == self._round:
            return
        for game in self.games.values():
            is_missed = game.round == ended and not (
                game.stored_game or (game.pairing and game.pairing.forfeit)
            )
            board = self._hall.boards.get(game.board or "")
            if is_missed and not (board and board.session.update.connection.connected):
                self._missed[game.number] = _Missed(game)

    def _examine_late_game(self, board: HallBoard) -> None:
        """A board's first game goes to its present pairing, and no reading says which round it was in."""
        number = self._rounds.number_of(board.name)
        missed = self._missed.get(number)
        if not missed:
            return
        if not board.session.update.connection.connected:
            self._missed[number] = _Missed(missed.game)
            return
        back_at = self._clock() if missed.back_at is None else missed.back_at
        game = self._rounds.game_at(board.name)
        if self._clock() - back_at > _BACKLOG_SECONDS or (game and game.round == missed.game.round):
            del self._missed[number]
        elif game and game.stored_game:
            del self._missed[number]
            item = findings.late_game_item(game, game.stored_game.number, missed.game)
            self._put(Place(board.name, "round"), item, has_ended=False)
        else:
            self._missed[number] = missed._replace(back_at=back_at)

    def _game_under_way(self, board: HallBoard) -> RoundGame | None:
        game = self._rounds.game_at(board.name)
        return game if game and is_under_way(game, board.session.update) else None

    def _examine_connection(self, board: HallBoard, *, has_ended: bool) -> None:
        game, silence = self._game_under_way(board), None
        if game and game.shown.game.result == "*":
            unheard = 0 if board.last_heard is None else self._clock() - board.last_heard
            silence = findings.silence_item(board.session.update, unheard)
        self._put(Place(board.name, "connection"), silence, has_ended=has_ended)

    def _examine_board(self, board: HallBoard) -> None:
        name, update = board.name, board.session.update
        if name in self._hall.failures:
            return
        error, view, connected = update.storage_error, update.view, update.connection.connected
        unstored = Item(Kind.UNSTORED, "unstored", "Moves can't be stored", f"{error}.") if error else None
        self._put(Place(name, "storage"), unstored, has_ended=not error and connected)
        game = self._game_under_way(board)
        # Until a board has reported, its sensors say nothing of where the pieces stand.
        is_known = connected and (bool(view.sensed) or view.stored_game.begun)
        seconds, position = self._astray_seconds(name, view), None
        if game:
            is_restoring = self._queue.is_settled(Place(name, "position"), findings.RESTORING)
            position = findings.position_item(
                view, partial(self._offences, game), seconds, is_known=is_known, is_restoring=is_restoring
            )
        agrees = view.mode is Mode.PLAY and view.settled and not view.stored_game.game.continuation
        self._put(Place(name, "position"), position, has_ended=is_known and agrees and not position)

    def _astray_seconds(self, name: str, view: View) -> float:
        """It runs on whichever squares are wrong, and through moments at which a hand hides them."""
        new = _Astray(self._clock(), view.stored_game.number, view.mode, view.plies)
        old = self._astray.pop(name, new)
        if view.mode is Mode.PLAY and not view.fixes and (view.settled or old.plies != new.plies):
            return 0
        since = old.since if (old.game, old.mode) == (new.game, new.mode) else new.since
        self._astray[name] = new._replace(since=since)
        return new.since - since

    def _put(self, place: Place, item: Item | None, *, has_ended: bool) -> None:
        self._queue.update(place, [item] if item else [], self._clock())
        if has_ended and self._queue.release(place):
            self._on_release(place)

    def _forget(self, key: str) -> None:
        if (old := self._examined.pop(key, None)) and self._keys.get(old[0]) == key:
            del self._keys[old[0]]
            self._queue.update(old[0], (), self._clock())

    def note_game(self, game: RoundGame) -> None:
        """Something that the arbiter has decided changes how it is shown."""
        if game.key in self.games:
            self._note_change(("game", game.key))

    def _note_change(self, row: Row) -> None:
        self.version += 1
        self.changes[row] = self.version


def is_under_way(game: RoundGame, update: Update) -> bool:
    """Whether the board is playing this game, or is to begin it."""
    if game.has_unrecorded_result or (game.pairing and game.pairing.forfeit):
        return False
    return game.id is None or game.stored_game is None or game.stored_game.number == update.stored_game.number
