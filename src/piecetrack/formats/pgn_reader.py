"""Reading games from PGN.

The reader in `chess.pgn` skips whatever it doesn't recognise, so a mistyped move can silently become
another game. Here every character is accounted for, and a fault is reported with its line.
"""

import re
from collections.abc import Iterator

import chess

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.text import excerpt
from piecetrack.formats.movetext_reader import MovetextGame, movetext_games
from piecetrack.formats.parsed_game import FileGame, ParsedGame
from piecetrack.record.setup import Setup

_RESULTS = ("1-0", "0-1", "1/2-1/2")
_STANDARD = ("", "standard", "chess", "normal", "classical", "fromposition")
_CHESS960 = ("chess960", "fischerandom", "fischerrandom")
_CASTLING = re.compile("[Oo0\u041e\u043e](-[Oo0\u041e\u043e]){1,2}")  # also with the Cyrillic letter


def parse_pgn(path: str, content: str) -> Iterator[FileGame]:
    """`path` names the file in a `FileError`."""
    return movetext_games(path, content, _read)


def _read(path: str, movetext: MovetextGame) -> ParsedGame:
    words = movetext.moves()
    board = _start(path, movetext)
    game = "chess960" if board.chess960 else "chess"
    start = board.fen() if board.chess960 or board.fen() != chess.STARTING_FEN else None
    moves = [_play(path, line, board, word) for line, word in words]
    result = movetext.result() if movetext.result() in _RESULTS else "*"
    return ParsedGame(game, start, moves, result, movetext.roster(), words[0][0])


def _start(path: str, movetext: MovetextGame) -> chess.Board:
    line, variant = movetext.setting("variant")
    spelling = re.sub(r"[\s-]", "", variant.lower())
    if spelling not in _STANDARD + _CHESS960:
        raise FileError(path, line, f"variant {excerpt(variant)} is neither chess nor Chess960")
    line, fen = movetext.setting("fen")
    fen = fen or chess.STARTING_FEN
    try:
        Setup(game="chess960", start=fen)
    except SetupError as error:
        raise FileError(path, line, str(error)) from None
    board = chess.Board(fen, chess960=spelling in _CHESS960)
    board.chess960 = board.chess960 or board.has_chess960_castling_rights()
    return board


def _play(path: str, line: int, board: chess.Board, word: str) -> str:
    san = "O-O-O"[: len(word)] if _CASTLING.fullmatch(word) else word.replace(":", "x")
    try:
        move = board.parse_san(san)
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
