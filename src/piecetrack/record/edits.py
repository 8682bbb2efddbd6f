"""Pure changes to a game: reading a move as a user spells it, and playing it at any ply."""

import re
from collections.abc import Iterable
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.games.protocol import legal_actions
from piecetrack.record.free_edits import parse_free_move, with_free_move
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.replay import actions_named, move_to
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import unplayed_game


def parse_move(history: History, ply: int, spelled: str, done_ms: int, at_ms: int) -> Move:
    """The move that a user means. Raises `CommandError` if it can't be played at that ply."""
    parse = _parse_legal_move if history.rules else parse_free_move
    return parse(history, ply, spelled, done_ms, at_ms)


def with_move(history: History, plies: int, move: Move) -> History:
    """The game up to so many plies, and then this move."""
    if not history.rules:
        return with_free_move(history, plies, move)
    game = history.game_until(plies)
    longer = history.branch(replace(game, moves=(*game.moves, move)))
    return longer.branch(longer.game_until(plies + 1))


def with_moves(history: History, plies: int, moves: Iterable[str], ms: int) -> History:
    """The game up to so many plies, and then these moves, as a user spells them."""
    history = history.branch(history.game_until(plies))
    for ply, spelled in enumerate(moves, plies):
        history = with_move(history, ply, parse_move(history, ply, spelled, ms, ms))
    return history


def from_moves(setup: Setup, moves: Iterable[str], ms: int = 0) -> History:
    """A game of these moves from the start, as a user spells them."""
    return with_moves(History(setup, unplayed_game(setup, ms)), 0, moves, ms)


def _parse_legal_move(history: History, ply: int, spelled: str, done_ms: int, at_ms: int) -> Move:
    node = history.nodes[ply]
    named = [each for each in actions_named(node, history.setup.layout, spelled) if each.name == spelled]
    texts = {action: history.action_text(ply, action) for action in named or legal_actions(node.position)}
    # Letter case counts only where it must, as between bxc3 and Bxc3.
    for plain in (str.strip, _without_marks, lambda text: _without_marks(text).lower()):
        wanted = plain(spelled)
        found = [action for action, text in texts.items() if wanted in (plain(action.name), plain(text))]
        found = found or [action for action in texts if wanted == action.name.partition(":")[0]]
        if len(found) == 1:
            return move_to(node.after(found[0]), at_ms, done_ms)
    if found:
        raise CommandError(f"{excerpt(spelled)} could be {' or '.join(texts[action] for action in found)}")
    side, number = history.side_to_move(ply), history.move_number(ply)
    raise CommandError(f"{excerpt(spelled)} is not a legal move for {side} at {number}")


def _without_marks(text: str) -> str:
    """A move without the marks that people leave out or write differently."""
    return re.sub(r"[\s+#!?=x:-]", "", re.sub(r"(?<!\d)0", "O", text))
