"""Changes to a game with no rules: the move that a user means, and the line that follows from it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF, Layout
from piecetrack.core.stacks import named
from piecetrack.core.text import excerpt
from piecetrack.games.free_notation import move_name, move_text
from piecetrack.record.free_replay import after_asides, ends_of, pieces_on, positions
from piecetrack.record.free_spelling import read_move
from piecetrack.record.game import Aside, Move
from piecetrack.record.history import History
from piecetrack.record.setup import side_of


def parse_free_move(history: History, ply: int, spelled: str, done_ms: int, at_ms: int) -> Move:
    """A piece that seemed to go off just before may really have made this move, or been captured by it."""
    layout, cells = history.setup.layout, history.placement(ply).cells
    typed = read_move(spelled, layout)
    gone = {piece: cell for piece, cell in history.before_asides(ply).items() if cells[piece] == OFF}

    def candidates(cell: int, name: str) -> list[str]:
        standing = pieces_on(cells, cell)
        left = pieces_on(gone, cell) if len(standing) < layout.cells[cell].holds else []
        return [piece for piece in standing + left if piece.casefold() == name] if name else standing or left

    possible = [ends for ends in typed.ends if candidates(ends[0], typed.piece)]
    if not possible:
        raise _not_there(typed.piece, layout.names[typed.ends[0][0]], ply)
    if len(possible) > 1:
        raise _which(spelled, [f"{layout.names[one]} {layout.names[other]}" for one, other in possible])
    ((origin, target),) = possible
    movers, turn = candidates(origin, typed.piece), (history.side_to_move(ply) or "").casefold()
    in_turn = [piece for piece in movers if side_of(piece) == turn]
    if len(in_turn or movers) > 1:
        raise _which(
            spelled,
            [move_text(layout, origin, target, captures=typed.captures, piece=each) for each in movers],
        )
    (piece,) = in_turn or movers

    holds = layout.cells[target].holds
    captures = typed.captures or holds == 1 or len(pieces_on(cells, target)) >= holds
    victims = candidates(target, typed.victim) if captures else []
    if typed.victim and not victims:
        raise _not_there(typed.victim, layout.names[target], ply)
    victims = [each for each in victims if side_of(each) != side_of(piece)] or victims
    if len(victims) > 1:
        raise _which(spelled, [f"{spelled.strip()} takes {each}" for each in victims])
    move = Move("", "", piece, tuple(victims), at_ms, done_ms)
    return written(move, origin, target, cells, layout)


def written(move: Move, origin: int, target: int, cells: Mapping[str, int], layout: Layout) -> Move:
    """The move with the name and the text that it has in this position."""
    piece = move.piece if set(pieces_on(cells, origin)) - {move.piece} else ""
    text = move_text(layout, origin, target, captures=bool(move.captured), piece=piece)
    return replace(move, move=move_name(layout, origin, target), text=text)


def with_free_move(history: History, plies: int, move: Move) -> History:
    """The game up to so many plies, and then this move. Asides put its pieces where it needs them."""
    layout, before, cells = history.setup.layout, history.before_asides(plies), history.placement(plies).cells
    origin, target = ends_of(move, cells if cells.get(move.piece, OFF) != OFF else before, layout)
    needed = {move.piece: origin} | dict.fromkeys(move.captured, target)
    wrong = {piece for piece, cell in needed.items() if cells.get(piece) != cell}
    asides = [aside for aside in history.game.asides if aside.plies == plies and aside.piece not in wrong]
    reached = after_asides(before, asides, layout)
    asides += [
        Aside(plies, piece, None if cell == OFF else layout.names[cell])
        for piece, cell in {**cells, **needed}.items()
        if reached.get(piece, OFF) != cell
    ]
    return extended(history, plies, (move,), asides)


def extended(history: History, plies: int, moves: Sequence[Move], asides: Sequence[Aside]) -> History:
    """The game just after so many plies, and then these moves and asides."""
    game, layout = history.game_after_move(plies), history.setup.layout
    *_, last = positions(history.before_asides(plies), plies, moves, asides, layout)
    position, stacks = named(last.after_asides, layout)
    game = replace(game, moves=(*game.moves, *moves), asides=(*game.asides, *asides))
    longer = history.branch(replace(game, position=position, stacks=stacks))
    return longer.branch(longer.game_until(len(game.moves)))


def _not_there(piece: str, cell: str, ply: int) -> CommandError:
    return CommandError(
        f"no piece {f'{excerpt(piece)} ' if piece else ''}stood on {cell} before move {ply + 1}"
    )


def _which(spelled: str, choices: Sequence[str]) -> CommandError:
    return CommandError(f"{excerpt(spelled)} could be {' or '.join(choices)}")
