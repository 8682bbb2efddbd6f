"""The game as the chess program has it: reading `position`, and finding that position in a longer game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import chess

from piecetrack.core.errors import CommandError, SetupError
from piecetrack.core.text import excerpt
from piecetrack.games import rules_for
from piecetrack.record.game import Game

NO_MOVE = "0000"


@dataclass(frozen=True)
class ProgramGame:
    """A game of chess or Chess960, with its start and its moves spelled as the record spells them."""

    game: str = "chess"
    start: str | None = None
    moves: tuple[str, ...] = ()

    @classmethod
    def of(cls, game: Game) -> Self:
        return cls(game.game, game.start, tuple(move.move for move in game.moves))

    def then(self, *moves: str) -> Self:
        return replace(self, moves=(*self.moves, *moves))

    def until(self, plies: int) -> Self:
        return replace(self, moves=self.moves[:plies])

    def starts_like(self, other: "ProgramGame") -> bool:
        return (self.game, self.start) == (other.game, other.start)

    def begins_with(self, other: "ProgramGame") -> bool:
        return self.until(len(other.moves)) == other

    def shared_plies(self, other: "ProgramGame") -> int:
        pairs = list(zip(self.moves, other.moves, strict=False))
        return next((ply for ply, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))

    def board(self) -> chess.Board:
        """The position after its last move."""
        board = chess.Board(self.start or chess.STARTING_FEN, chess960=self.game == "chess960")
        for move in self.moves:
            board.push(chess.Move.from_uci(move))
        return board

    def spelled(self, move: str, *, chess960: bool) -> str:
        """A next move, for a program that may have asked for castling as king takes rook."""
        return self.board().uci(chess.Move.from_uci(move), chess960=chess960 or self.game == "chess960")


def parse_position(words: Sequence[str], *, chess960: bool) -> ProgramGame:
    """From the words after `position`. Raises `CommandError` unless it can be played on a board."""
    end = words.index("moves") if "moves" in words else len(words)
    match words[:end]:
        case ["startpos"]:
            game = ProgramGame()
        case ["fen", *fields] if fields:
            game = _starting_from(" ".join(fields), chess960=chess960)
        case _:
            raise CommandError("it needs startpos, or fen and a FEN")
    board = game.board()
    for word in words[end + 1 :]:
        try:
            move = board.push_uci(word.lower())
        except ValueError:
            raise CommandError(f"{excerpt(word)} is not a legal move in {board.fen()}") from None
        if not move:  # a record can't hold a pass, so the game begins after it
            game = _starting_from(board.fen(), chess960=board.chess960)
            board = game.board()
    return game.then(*(move.uci() for move in board.move_stack))


def _starting_from(fen: str, *, chess960: bool) -> ProgramGame:
    """The usual start is chess in either case, as is a move that was made from it before `go`."""
    try:
        board = chess.Board(fen, chess960=True)
        castling = "".join(fen.split()[2:3])
        is_deliberate = bool(castling.strip("KQkq-")) or board.chess960_pos() is not None
        chess960 = chess960 or (is_deliberate and board.has_chess960_castling_rights())
        game = "chess960" if chess960 and board.fen() != chess.STARTING_FEN else "chess"
        # Programs are careless of rights that the position rules out.
        board.chess960 = game == "chess960"
        board.castling_rights = board.clean_castling_rights()
        if board.status() & chess.STATUS_INVALID_EP_SQUARE:
            board.ep_square = None
        return ProgramGame(game, rules_for(game, board.fen()).fen)
    except SetupError as error:
        raise CommandError(str(error)) from None
    except ValueError:
        raise CommandError(f"{excerpt(fen)} is not a FEN") from None


def within(position: ProgramGame, game: ProgramGame) -> ProgramGame | None:
    """The position with the moves that led to it, if it starts in this game or one move after its end.

    Some programs send only the present FEN, or the FEN at the last capture and the moves since.
    """
    root, board = position.until(0).board(), game.until(0).board()
    found: list[tuple[bool, int, chess.Board]] = []

    def look() -> None:
        if board.occupied == root.occupied and board.epd() == root.epd():
            found.append((board.fullmove_number == root.fullmove_number, len(board.move_stack), board.copy()))

    look()
    for name in game.moves:
        board.push(chess.Move.from_uci(name))
        look()
    for move in list(board.legal_moves):
        board.push(move)
        look()
        board.pop()
    if not found:
        return None
    *_, board = max(found, key=lambda each: each[:2])  # if it is repeated: by move number, or the latest
    for name in position.moves:
        move = root.parse_uci(name)
        board.push_uci(root.uci(move, chess960=True))
        root.push(move)
    return replace(game, moves=tuple(move.uci() for move in board.move_stack))
