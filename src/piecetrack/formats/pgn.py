"""Writing a game of chess as PGN."""

from collections.abc import Iterator, Mapping

import chess

from piecetrack.formats.game_records import game_to_text
from piecetrack.formats.movetext import written
from piecetrack.games import CHESS
from piecetrack.record.game import Game


def game_to_pgn(game: Game, tags: Mapping[str, str] | None = None) -> str:
    """The game and the blank line that ends it. `tags` fill in the usual ones, or come after them.

    PGN has no notation for any other game, so that comes in its own format, as from `game_to_text`.
    """
    if game.game not in CHESS:
        return game_to_text(game, tags)
    board = chess.Board(game.start or chess.STARTING_FEN, chess960=game.game == "chess960")
    header = {"Result": game.result}
    if board.chess960:
        header["Variant"] = "Chess960"
    if board.chess960 or game.start:
        header |= {"SetUp": "1", "FEN": board.fen()}
    header |= tags or {}
    ply = 2 * (board.fullmove_number - 1) + (not board.turn)
    return written(game, header, ply, _rivals(game, board), game.result)


def _rivals(game: Game, board: chess.Board) -> Iterator[list[str]]:
    for move in game.moves:
        yield [_san(board, rival) for rival in move.alternatives]
        board.push(chess.Move.from_uci(move.move))


def _san(board: chess.Board, uci: str) -> str:
    try:
        return board.san(board.parse_uci(uci))
    except ValueError:  # a rival from a line that had already parted from this one
        return uci
