"""Conditions that several commands require. Each raises `CommandError` if it does not hold."""

from piecetrack.core.errors import CommandError
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState


def require_play(state: TableState) -> None:
    """The player is not being guided to a position."""
    if state.guidance:
        doing = {Mode.REVIEW: "end the review", Mode.SET_UP: "finish setting up"}
        raise CommandError(f"{doing.get(state.guidance.mode, 'make the board match the game')} first")


def require_magnet_still(state: TableState) -> None:
    if state.carrying:
        raise CommandError("the magnet is moving pieces: wait for it, or stop it")
