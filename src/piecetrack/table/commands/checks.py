"""Conditions that several commands require. Each raises `CommandError` if it does not hold."""

from piecetrack.core.errors import CommandError
from piecetrack.record.game import Game
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState


def require_play(state: TableState) -> None:
    """The player is not being guided to a position."""
    if state.guidance:
        doing = {Mode.REVIEW: "end the review", Mode.SET_UP: "finish setting up"}
        raise CommandError(f"{doing.get(state.guidance.mode, 'make the board match the game')} first")


def require_move(game: Game, ply: int, seen: str | None) -> None:
    """The move at that ply is the one that the user saw, if that is given. It is empty if they saw none."""
    move = game.moves[ply] if 0 <= ply < len(game.moves) else None
    if seen is not None and seen not in ((move.move, move.text) if move else ("",)):
        now = f"is now {move.text}" if move else "is no longer on the record"
        raise CommandError(f"the game has changed meanwhile: the move to correct {now}")


def require_magnet_still(state: TableState) -> None:
    if state.carrying:
        raise CommandError("the magnet is moving pieces: wait for it, or stop it")
