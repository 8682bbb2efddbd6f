"""What players say when they ask for a new game."""

import random
import re
from typing import TypedDict

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.formats.headers import piece_names


class Start(TypedDict, total=False):
    game: str | None
    start: str
    pieces: list[str]


def parse_start(words: str) -> Start:
    """Nothing, a game, a FEN, `960` with or without a number or FEN, or the pieces of a free game."""
    first, rest = [*words.split(None, 1), "", ""][:2]
    if first.lower() in ("960", "chess960"):
        import chess

        if "/" not in rest:
            rest = chess.Board.from_chess960_pos(
                parse_number(rest, 0, 959) if rest else random.randrange(960)
            ).fen()
        return {"game": "chess960", "start": rest.strip()}
    if re.fullmatch(
        r"\d|[WB]:[WB][^:]*:[WB].*", words.strip(), re.IGNORECASE
    ):  # a handicap, or another game's FEN
        return {"start": words.strip()}
    if ":" in first:
        return {"pieces": list(piece_names(words.split()))}
    return {"start": words.strip()} if "/" in first else {"game": words.strip().lower() or None}


def parse_number(text: str, least: int, most: int) -> int:
    text = text.strip()
    if not (text.isdecimal() and len(text) < 9 and least <= int(text) <= most):
        raise CommandError(f"{excerpt(text)} is not a number from {least} to {most}")
    return int(text)
