"""Keeps the listing of the present up to date with a hall and its rounds."""

import time
from dataclasses import replace

from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.hall.diagram import diagram_of
from piecetrack.server.hall.hall import Hall, HallBoard, HallListener
from piecetrack.server.hall.listing import UNPAIRED, HallListing, Key, ListedGame
from piecetrack.server.hall.rounds import Rounds
from piecetrack.server.hall.rounds_view import RoundGame, RoundsListener
from piecetrack.server.update import Update


class Present(HallListener, RoundsListener):
    """It adds itself to the listeners of both. An entry is replaced only if it has changed."""

    def __init__(self, hall: Hall, rounds: Rounds) -> None:
        self.listing = HallListing()
        self.setup = hall.setup
        self._hall, self._rounds = hall, rounds
        self.on_rounds_changed()
        hall.add_listener(self)
        rounds.add_listener(self)

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        self._list_board(board)

    def on_board_failure(self, name: str, cause: str) -> None:
        if board := self._hall.boards.get(name):
            self._list_board(board)

    def on_round_game(self, game: RoundGame) -> None:
        self._list_game(game)
        if board := self._hall.boards.get(game.board or ""):
            self._list_board(board)

    def on_rounds_changed(self) -> None:
        rounds = self._rounds
        numbers = [*rounds.rounds, *([] if rounds.current else [None])]
        kept = {self._list_game(game) for number in numbers for game in rounds.games(number)}
        for entry in self.listing.all():
            if entry.key.round is not None and entry.key not in kept:
                self.listing.put(entry.key, None)
        for board in self._hall.boards.values():
            self._list_board(board)
        self.listing.set_current(rounds.current or UNPAIRED)

    def history(self, board_name: str | None, stored_game: StoredGame) -> History:
        """It shares what it can with the board's own, since a replay is slow."""
        board = self._hall.boards.get(board_name or "")
        known = board.session.update.view.history if board else None
        if known and known.game is stored_game.game:
            return known
        return History(stored_game.setup, stored_game.game, known)

    def _list_game(self, game: RoundGame) -> Key:
        key = Key(round := game.round or UNPAIRED, game.key)
        forfeit = game.pairing.forfeit if game.pairing else None
        entry = ListedGame(key, game.number, round, game.board, game.shown, forfeit)
        if entry != self.listing.get(key):
            self.listing.put(key, entry)
        return key

    def _list_board(self, board: HallBoard) -> None:
        name, update, game = board.name, board.session.update, self._rounds.game_at(board.name)
        shown = game.shown if game else update.stored_game
        entry = ListedGame(
            Key(None, name),
            self._rounds.number_of(name),
            (game and game.round) or UNPAIRED,
            name,
            shown,
            game.pairing.forfeit if game and game.pairing else None,
            update.connection.connected and name not in self._hall.failures,
        )
        old = self.listing.get(entry.key)
        if old and replace(old, diagram="", clock=None, seconds=0) == entry:
            return
        is_unmoved = old and old.stored_game.game == shown.game
        diagram = old.diagram if old and is_unmoved else diagram_of(self.history(name, shown))
        is_live = shown.game is update.stored_game.game and shown.clock is update.stored_game.clock
        now, known = board.session.now, update.view.clock
        clock = known.at(now) if is_live and known else shown.clock_at(now)
        self.listing.put(entry.key, replace(entry, diagram=diagram, clock=clock, seconds=time.monotonic()))
