"""Writing the syntax that PGN and PDN share: tags, numbered moves and comments."""

import re
from collections.abc import Iterable, Iterator, Mapping

from piecetrack.core.text import printable
from piecetrack.formats.phrases import describe_doubt, hours_minutes_seconds
from piecetrack.formats.read_game import ROSTER
from piecetrack.formats.remarks import timed, troubles
from piecetrack.record.game import Game

_WIDTH = 79
_UNKNOWN = dict.fromkeys(ROSTER, "?") | {"Date": "????.??.??"}


def written(game: Game, tags: Mapping[str, str], ply: int, rivals: Iterable[list[str]], end: str) -> str:
    """`ply` counts those before the start, and `rivals` are each move's, in the game's notation."""
    lines = [f'[{_tag_name(name)} "{_escaped(value)}"]' for name, value in {**_UNKNOWN, **tags}.items()]
    return "\n".join([*lines, "", *_wrapped([*_words(game, ply, rivals), end]), "", ""])


def _words(game: Game, first: int, rivals: Iterable[list[str]]) -> Iterator[str]:
    before, *after = troubles(game)
    yield from _comments(*before)
    for ply, ((move, seconds), others, told) in enumerate(
        zip(timed(game), rivals, after, strict=True), first
    ):
        number = f"{ply // 2 + 1}{'...' if ply % 2 else '.'}"
        yield f"{number} {move.text} {{[%emt {hours_minutes_seconds(seconds)}]}}"
        if not move.sure:
            yield from _comments(describe_doubt(others))
        if move.promotion_assumed:
            yield from _comments("the piece promoted to is assumed")
        yield from _comments(*told)


def _comments(*texts: str) -> Iterator[str]:
    for text in texts:
        inert = printable(text).translate(str.maketrans("{}[]%", "()()?"))
        yield from f"{{{inert}}}".split()


def _tag_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name) or "_"


def _escaped(value: str) -> str:
    return printable(value).replace("\\", "\\\\").replace('"', '\\"')


def _wrapped(words: Iterable[str]) -> Iterator[str]:
    line = ""
    for word in words:
        if line and len(line) + 1 + len(word) > _WIDTH:
            yield line
            line = ""
        line = f"{line} {word}" if line else word
    yield line
