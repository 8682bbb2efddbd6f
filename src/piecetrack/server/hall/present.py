"""Keeps the listing of the present up to date with a hall."""

from piecetrack.record.history import History
from piecetrack.server.hall.hall import HallBoard, HallListener
from piecetrack.server.hall.listing import Entry, Listing, diagram_of
from piecetrack.server.update import Update


class Present(HallListener):
    def __init__(self) -> None:
        self.listing = Listing()

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        stored_game, connected = update.stored_game, update.connection.connected
        old = self.listing.get((None, board.name))
        if old and old.stored_game is stored_game and old.connected == connected:
            return
        history = update.view.history
        if history.game is not stored_game.game:
            history = History(stored_game.setup, stored_game.game, history)
        digits = board.name[len(board.name.rstrip("0123456789")) :]
        number = int(digits) if digits else None
        entry = Entry(board.name, number, stored_game, None, connected, diagram_of(history))
        self.listing.put((None, board.name), entry)
