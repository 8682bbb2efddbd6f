"""Pure changes to a game: reading a move as a user spells it, and playing it at any ply."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF
from piecetrack.core.pieces import PieceMap
from piecetrack.core.text import excerpt
from piecetrack.games.protocol import legal_actions
from piecetrack.record import free_replay
from piecetrack.record.game import Aside, Move
from piecetrack.record.history import History
from piecetrack.record.replay import actions_named, move_to
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import unplayed_game


def parse_move(history: History, ply: int, spelled: str, done_ms: int, at_ms: int) -> Move:
    """The move that a user means. Raises `CommandError` if it can't be played at that ply."""
    parse = _parse_legal_move if history.rules else _parse_free_move
    return parse(history, ply, spelled, done_ms, at_ms)


def with_move(history: History, plies: int, move: Move) -> History:
    """The game up to so many plies, and then this move."""
    game = history.game_until(plies)
    game = replace(game, moves=(*game.moves, move))
    if not history.rules:  # with rules, the position follows from the moves
        cells, asides = _carry_freely(history, plies, move)
        names = history.setup.layout.names
        position = {names[cell]: piece for piece, cell in cells.items() if cell != OFF}
        game = replace(game, position=position, asides=asides)
    longer = history.branch(game)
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


def _parse_free_move(history: History, ply: int, spelled: str, done_ms: int, at_ms: int) -> Move:
    layout, cells = history.setup.layout, history.placement(ply).cells
    origin, target = free_replay.move_ends(spelled, layout)
    # A piece that seemed to go off just before may really have made this move, or been captured by it.
    standing = {cell: piece for piece, cell in history.before_asides(ply).items() if cells[piece] == OFF}
    standing |= {cell: piece for piece, cell in cells.items()}
    start, end = layout.names[origin], layout.names[target]
    if origin not in standing:
        raise CommandError(f"no piece stood on {start} before move {ply + 1}")
    captured = (standing[target],) if target in standing else ()
    text = f"{start}{'x' if captured else '-'}{end}"
    return Move(start + end, text, standing[origin], captured, at_ms, done_ms)


def _carry_freely(history: History, plies: int, move: Move) -> tuple[Mapping[str, int], tuple[Aside, ...]]:
    """Each piece's cell after a move with no rules, and the game's asides up to then.

    If the last move is replaced, what went off or came back after it stays so, where there is room.
    """
    game, layout = history.game, history.setup.layout
    origin, target = free_replay.move_ends(move.move, layout)
    board = PieceMap(history.placement(plies).cells)
    free_replay.put(board, move.piece, origin)
    for victim in move.captured:
        free_replay.put(board, victim, target)
    asides = [aside for aside in game.asides if aside.plies < plies]
    asides += free_replay.asides_between(PieceMap(history.before_asides(plies)), board, plies, layout)
    free_replay.put(board, move.piece, target)
    moved = board.copy()
    later = [aside for aside in game.asides if aside.plies == plies + 1 == len(game.moves)]
    for aside in sorted(later, key=lambda aside: aside.cell is not None):
        cell = OFF if aside.cell is None else layout.numbers[aside.cell]
        if not board.piece_at(cell):
            free_replay.put(board, aside.piece, cell)
    return board.cells, (*asides, *free_replay.asides_between(moved, board, plies + 1, layout))
