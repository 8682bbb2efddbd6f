"""What the benchmarks share: games to play, a comparison of records, and Markdown tables."""

import csv
from collections.abc import Iterable, Iterator
from random import Random

import chess

from piecetrack import Game
from piecetrack.simulator import Script

GAMES_HELP = "a CSV file with the columns start (a FEN, or empty), result and moves (UCI, between spaces)"


def scripts(path: str | None, seed: str) -> Iterator[Script]:
    """Endless games: the file's games from the standard start, shuffled; or else random legal moves."""
    rng = Random(seed)
    if path is None:
        while True:
            yield _random_game(rng)
    try:
        with open(path, newline="", encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if not row["start"] and row["moves"]]
        games = [Script(row["moves"].split(), row["result"]) for row in rows]
    except OSError as error:
        raise SystemExit(f"{path}: {error.strerror}") from None
    except (KeyError, UnicodeError):
        raise SystemExit(f"{path}: expected {GAMES_HELP}") from None
    if not games:
        raise SystemExit(f"{path}: no game begins at the standard start")
    while True:
        yield from rng.sample(games, len(games))


def _random_game(rng: Random) -> Script:
    board = chess.Board()
    while board.ply() < 80 and not board.is_game_over():
        board.push(rng.choice([move for move in board.legal_moves if move.promotion in (None, chess.QUEEN)]))
    return Script([move.uci() for move in board.move_stack], rng.choice(("1-0", "0-1", "1/2-1/2")))


def first_difference(played: Iterable[str], decoded: Iterable[str]) -> int | None:
    """The first wrong ply. An under-promotion may be read as any piece, since few sensors can tell."""
    played, decoded = list(played), list(decoded)
    for ply, (true, read) in enumerate(zip(played, decoded, strict=False)):
        if true != read and not (true[4:] not in ("", "q") and true[:4] == read[:4]):
            return ply
    return None if len(played) == len(decoded) else min(len(played), len(decoded))


def is_marked(game: Game, ply: int) -> bool:
    """Whether the record shows a doubt within a ply of its first mistake."""
    nearby = game.moves[max(0, ply - 1) : ply + 2]
    ends_there = ply >= len(game.moves) - 1
    return not game.sure and (ends_there or not all(move.sure for move in nearby))


def print_head(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
