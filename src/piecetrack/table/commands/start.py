"""What a new game is to be, as a program or a player asks for it."""

import random
import re
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.formats.headers import piece_names
from piecetrack.games import FREE
from piecetrack.record.setup import Setup
from piecetrack.table.commands.command import parse_number
from piecetrack.table.known_tags import tags_of, with_tags

_HANDICAP_OR_OTHER_FEN = re.compile(r"\d|[WB]:[WB][^:]*:[WB].*", re.IGNORECASE)


@dataclass(frozen=True)
class Start:
    """Whatever is left out is as in the table's usual game."""

    game: str | None = None
    start: str | None = None
    pieces: tuple[str, ...] = ()

    @classmethod
    def validated(cls, game: object, start: object, pieces: object) -> "Start":
        """From a program's arguments. Raises `CommandError` if one has the wrong type."""
        try:
            return TypeAdapter(cls).validate_python({"game": game, "start": start, "pieces": pieces or ()})
        except ValidationError as error:
            raise CommandError(
                f"the {error.errors()[0]['loc'][0]} of a new game is of the wrong type"
            ) from None

    def setup(self, usual: Setup) -> Setup:
        """This game on the usual game's board."""
        if self == Start():
            return usual
        game = self.game or (
            FREE if self.pieces or usual.cells else usual.game if usual.game != FREE else "chess"
        )
        if game == usual.game == FREE and not self.pieces:
            return replace(usual, start=self.start or usual.start)
        if game != FREE and usual.cells:
            raise CommandError(f"{excerpt(game)} can't be played on this board of named cells")
        size = None if usual.cells else (usual.layout.columns, usual.layout.rows)
        board = replace(usual, turns=False, picture=None) if game != FREE else usual
        if game == FREE and usual.game == FREE and self.pieces == usual.pieces:
            return replace(usual, start=self.start)
        setup = replace(
            board, game=game, start=self.start, size=size, pieces=self.pieces, labels=(), tag_ids=()
        )
        return with_tags(setup, tags_of(usual))


def parse_start(words: str) -> Start:
    """Nothing, a game, a FEN, `960` with or without a number or FEN, or the pieces of a free game."""
    words = words.strip()
    first, rest = [*words.split(None, 1), "", ""][:2]
    if first.lower() in ("960", "chess960"):
        import chess

        if "/" not in rest:
            number = parse_number(rest, 0, 959) if rest else random.randrange(960)
            rest = chess.Board.from_chess960_pos(number).fen()
        return Start("chess960", rest)
    if _HANDICAP_OR_OTHER_FEN.fullmatch(words):
        return Start(start=words)
    if ":" in first:
        return Start(pieces=tuple(piece_names(words.split())))
    return Start(start=words) if "/" in first else Start(words.lower() or None)
