"""Reading games from PGN.

The reader in `chess.pgn` skips whatever it doesn't recognise, so a mistyped move can silently become
another game. Here every character is accounted for, and a fault is reported with its line.
"""

import re
from collections.abc import Iterator

import chess

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.text import excerpt
from piecetrack.formats.movetext_reader import parse_movetext
from piecetrack.formats.parsed_game import ParsedGame
from piecetrack.record.setup import Setup

_RESULTS = ("1-0", "0-1", "1/2-1/2")
_STANDARD = ("", "standard", "chess", "normal", "classical", "fromposition")
_CHESS960 = ("chess960", "fischerandom", "fischerrandom")


def parse_pgn(path: str, content: str) -> Iterator[ParsedGame]:
    """Each game that has a move. `path` names the file in a `FileError`."""
    for movetext in parse_movetext(path, content, "PGN"):
        board = _start(path, movetext.tags)
        game = "chess960" if board.chess960 else "chess"
        start = board.fen() if board.chess960 or board.fen() != chess.STARTING_FEN else None
        moves = [_play(path, line, board, word) for line, word in movetext.moves]
        result = movetext.tag("result") if movetext.tag("result") in _RESULTS else "*"
        yield ParsedGame(game, start, moves, result, movetext.roster(), movetext.moves[0][0])


def _start(path: str, tags: dict[str, tuple[int, str]]) -> chess.Board:
    line, variant = tags.get("variant", (0, ""))
    spelling = re.sub(r"[\s-]", "", variant.lower())
    if spelling not in _STANDARD + _CHESS960:
        raise FileError(path, line, f"variant {excerpt(variant)} is neither chess nor Chess960")
    line, fen = tags.get("fen", (line, chess.STARTING_FEN))
    try:
        Setup(game="chess960", start=fen)
    except SetupError as error:
        raise FileError(path, line, str(error)) from None
    board = chess.Board(fen, chess960=spelling in _CHESS960)
    board.chess960 = board.chess960 or board.has_chess960_castling_rights()
    return board


def _play(path: str, line: int, board: chess.Board, word: str) -> str:
    try:
        move = board.parse_san(word)
    except chess.AmbiguousMoveError:
        cause = "could be made by more than one piece"
    except chess.IllegalMoveError:
        cause = "is not legal"
    except ValueError:
        cause = "is not a move in English algebraic notation"
    else:
        if move:
            name = board.uci(move)
            board.push(move)
            return name
        cause = "is a null move, which hands can't make"
    place = f"{'White' if board.turn else 'Black'}'s move {board.fullmove_number}"
    raise FileError(path, line, f"{place}, {excerpt(word)}, {cause}")
