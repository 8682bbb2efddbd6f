"""Writing a game of chess as PGN."""

from collections.abc import Iterator, Mapping

import chess

from piecetrack.formats.annotations import MoveNote
from piecetrack.formats.movetext_writer import format_movetext
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.game import Game


def chess_to_pgn(
    game: Game,
    tags: Mapping[str, str],
    clock: ClockRecord | None = None,
    notes: Mapping[int, MoveNote] | None = None,
) -> str:
    board = chess.Board(game.start or chess.STARTING_FEN, chess960=game.game == "chess960")
    header = {"Result": game.result}
    if board.chess960:
        header["Variant"] = "Chess960"
    if board.chess960 or game.start:
        header |= {"SetUp": "1", "FEN": board.fen()}
    header |= tags
    ply = 2 * (board.fullmove_number - 1) + (not board.turn)
    return format_movetext(
        game, header, ply, _alternatives(game, board), game.result, clock=clock, notes=notes
    )


def _alternatives(game: Game, board: chess.Board) -> Iterator[list[str]]:
    for move in game.moves:
        yield [_san(board, alternative) for alternative in move.alternatives]
        board.push(chess.Move.from_uci(move.move))


def _san(board: chess.Board, uci: str) -> str:
    try:
        return board.san(board.parse_uci(uci))
    except ValueError:  # not legal here, as it follows a different earlier move
        return uci
