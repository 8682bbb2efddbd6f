"""Reads a move of a game with no rules, as it is stored or as a user types it."""

import re
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import Layout
from piecetrack.core.text import excerpt
from piecetrack.games.free_notation import move_name

_LONGEST_NAME = 24
_LONGEST_MOVE = 500
_MARKS = (re.compile(r"[ -]+"), False), (re.compile(r"[ -]*x[ -]*", re.I), True), (re.compile(""), False)
"""What may stand between two cells, and whether it means a capture. The first that fits is meant."""
_WITH_PIECE = tuple(
    map(
        re.compile,
        (
            r"(?P<cells>[^:(]+?) ?\((?P<piece>\S+)\)",
            r"(?P<piece>[^ :]+:\S+) (?P<cells>[^:]+)",
            r"(?P<cells>[^:]+) (?P<piece>[^ :]+:\S+)",
            r"(?P<cells>[^:]+):(?P<piece>\S+)",
        ),
    )
)


class SpelledMove(NamedTuple):
    """What a move's text says, whatever the position."""

    ends: list[tuple[int, int]]
    """Its origin and target. Names with hyphens can allow several readings."""
    captures: bool
    piece: str
    """In lower case. Empty if none is named."""
    victim: str
    """Likewise."""


def read_move(text: str, layout: Layout) -> SpelledMove:
    """Such as `a1b2`, `go lane` or `go x lane (red:car) takes blue:car`. Raises `CommandError`."""
    words, victim, piece = text[:_LONGEST_MOVE].split(), "", ""
    if len(words) > 2 and words[-2].lower() == "takes" and ":" in words[-1]:
        words, victim = words[:-2], words[-1]
    cells = " ".join(words)
    if found := next(filter(None, (form.fullmatch(cells) for form in _WITH_PIECE)), None):
        cells, piece = found["cells"], found["piece"]
    splits = range(1, min(len(cells), _LONGEST_NAME + 1))
    origins = [(cell, at) for at in splits if (cell := layout.find(cells[:at])) is not None]
    for mark, captures in _MARKS:
        ends = [
            (origin, target)
            for origin, at in origins
            if (between := mark.match(cells, at))
            and (target := layout.find(cells[between.end() :])) is not None
            and origin != target
            and max(origin, target) < layout.grid_size
        ]
        if ends:
            return SpelledMove(ends, captures or bool(victim), piece.casefold(), victim.casefold())
    example = "a1b2" if layout.is_rectangle else move_name(layout, 0, layout.grid_size - 1)
    raise CommandError(f"{excerpt(text)} is not a move from one cell to another, such as {example}")
