"""What the Laws of Chess suggest, and the results that the arbiter can choose from. It is pure."""

import re

import chess

from piecetrack.games.chess.draws import Draw, can_mate, find_draw
from piecetrack.games.chess.rules import ChessPosition
from piecetrack.record.history import History
from piecetrack.record.results import DRAW, own_sides, parse_outcome, player_tag, winner_of
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.hall.desk.queue import ItemChoice


def player(stored_game: StoredGame, side: str) -> str:
    """Such as `Ana (White)`, or `White` for a player with no name."""
    tag = player_tag(side)
    name = stored_game.tags.get(tag, "").strip("?")
    return f"{name} ({tag})" if name else tag


def result_of(stored_game: StoredGame) -> str:
    """As a command takes it: such as `1-0`, or the winner in a game with sides of its own."""
    sides = own_sides(stored_game.setup)
    return (winner_of(stored_game.game, sides) if sides else None) or stored_game.game.result


def result_label(result: str) -> str:
    return {"1-0": "1-0", "0-1": "0-1", DRAW: "½-½", "*": "No result"}.get(result, f"{result} wins")


def result_choices(
    stored_game: StoredGame, suggested: str | None = None, termination: str | None = None
) -> tuple[ItemChoice, ...]:
    """Every result, always in the same order. The suggested one brings the `termination`."""
    sides = own_sides(stored_game.setup)
    results = (*sides, DRAW) if sides else ("1-0", DRAW, "0-1")
    return tuple(
        ItemChoice(
            result_label(each),
            result=each,
            is_suggested=each == suggested,
            termination=termination if each == suggested else None,
        )
        for each in results
    )


def loss_for(side: str, stored_game: StoredGame, history: History) -> tuple[str | None, str]:
    """The result if a side loses on time or by illegal moves, and a remark if that is a draw instead."""
    others = [each for each in stored_game.setup.sides if each != side]
    if len(others) != 1:
        return None, ""
    boards = [] if stored_game.game.continuation else _chess_boards(history)
    if boards and not can_mate(boards[-1], others[0] == "white"):
        return DRAW, f"{player_tag(others[0])} can't mate, so it is a draw."
    setup = stored_game.setup
    return others[0] if own_sides(setup) else parse_outcome(others[0], setup).result, ""


def overlooked_draw(history: History) -> Draw | None:
    """After an illegal move, the last legal position is no longer there to be claimed."""
    boards = _chess_boards(history)
    draw = find_draw(boards) if boards else None
    return draw if draw and (draw.is_automatic or not history.game.continuation) else None


def ending(history: History) -> str | None:
    """How the moves themselves gave the game its result, if they did."""
    if not history.nodes or history.nodes[-1].position.result() != history.game.result:
        return None
    if not (boards := _chess_boards(history)):
        return "The last move ended the game"
    if boards[-1].is_checkmate():
        return "Checkmate"
    return "Stalemate" if boards[-1].is_stalemate() else "A dead position"


def illegal_text(history: History, move: str) -> str:
    """An illegal move from the last position. In chess it is in long notation, such as `Ng1-f3`."""
    boards, squares = _chess_boards(history), re.fullmatch(r"([a-h][1-8])([a-h][1-8])([qrbn]?)", move)
    if not (boards and squares):
        return move
    origin, target = chess.parse_square(squares[1]), chess.parse_square(squares[2])
    piece = boards[-1].piece_type_at(origin) or chess.PAWN
    if piece == chess.KING and move in ("e1g1", "e8g8", "e1c1", "e8c8"):
        return "O-O" if target > origin else "O-O-O"
    letter = "" if piece == chess.PAWN else chess.piece_symbol(piece).upper()
    promotion = f"={squares[3].upper()}" if squares[3] else ""
    return f"{letter}{squares[1]}{'x' if boards[-1].piece_at(target) else '-'}{squares[2]}{promotion}"


def _chess_boards(history: History) -> list[chess.Board]:
    """Empty in any other game."""
    return [node.position.board for node in history.nodes if isinstance(node.position, ChessPosition)]
