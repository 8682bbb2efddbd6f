"""What a session's updates add to the log."""

import logging

from piecetrack.formats.narration import describe
from piecetrack.record.events import Lifted, Noted
from piecetrack.record.results import own_sides
from piecetrack.server.update import Update


def log_update(log: logging.Logger, update: Update, last: Update | None) -> None:
    """`last` is the update before it."""
    if update.storage_error != (last and last.storage_error):
        log.warning("%s", update.storage_error or "the journal can be written again")
    if log.isEnabledFor(logging.INFO):
        view = update.view
        for event in update.events:
            moves, sides = view.stored_game.game.moves, own_sides(view.stored_game.setup)
            _, topic, text = describe(event, view.history.move_number, moves, sides)
            level = logging.DEBUG if isinstance(event, Noted | Lifted) else logging.INFO
            log.log(level, "game %d, %s: %s", update.stored_game.number, topic, text)
