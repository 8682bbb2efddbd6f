"""The main line of each game in an SGF file, with the line numbers that `sgfmill` does not keep."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sgfmill import sgf_grammar

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt

_START = re.compile(rb"\(\s*;")
_TOKEN = re.compile(rb"\[(?:[^\\\]]|\\.)*+\]|[;()\n]", re.DOTALL)
# In Shift JIS, GBK and Big5, the second byte of a character may be that of ] or \. If such a file is taken
# for another encoding, or another file for one of these, a value swallows the property that follows it.
_SWALLOWED = re.compile(rb"[\x80-\xff](?:\\\])?[\s();]*((?:A?[BW]|AE|HA|PL|RE|SZ)\[[\w+.:]{0,9}\])\Z")
_PROPERTY = re.compile(rb"\b[A-Z]{1,2}\[")


class SgfNode(NamedTuple):
    """One node of an SGF game, and the line on which it begins."""

    line: int
    properties: dict[str, list[bytes]]
    """Each property's values in UTF-8, still escaped."""

    def text(self, name: str) -> str:
        """The property's first value as simple text, or an empty string."""
        value: bytes = sgf_grammar.simpletext_value(self.properties.get(name, [b""])[0])
        return value.decode(errors="replace").strip()


def main_lines(path: str, text: str) -> Iterator[list[SgfNode]]:
    """For each game in the text, the nodes of its main line. Raises `FileError`."""
    source = text.encode()
    at, line = 0, 1
    while True:
        found = _START.search(source, at)
        start = found.start() if found else len(source)
        # Prose may surround a game, but a property out there means that a stray ) has cut one short.
        if stray := _PROPERTY.search(source, at, start):
            line += source.count(b"\n", at, stray.start())
            raise FileError(
                path, line, f"{_excerpt_at(source, stray.start())} is outside the (; and ) of a game"
            )
        if not found:
            return
        line += source.count(b"\n", at, start)
        _, at = sgf_grammar.tokenise(source, start)
        yield _nodes(path, line, source[start:at], source[at : at + 200])
        line += source.count(b"\n", start, at)


def _nodes(path: str, first: int, game: bytes, rest: bytes) -> list[SgfNode]:
    line, depth, lines = first, 0, []
    for token in _TOKEN.findall(game):
        line += token.count(b"\n")
        if not token.isascii() and (swallowed := _SWALLOWED.search(token)):
            cause = "is inside the value before it: add the missing ], or save the file as UTF-8"
            raise FileError(path, line, f"{_excerpt_at(swallowed[1], 0)} {cause}")
        depth += (token == b"(") - (token == b")")
        if token == b";":
            lines.append(line)
    if depth:
        ahead = rest.lstrip()
        if not ahead:
            raise FileError(path, first, "the game that opens here with ( is never closed")
        line += rest.count(b"\n", 0, len(rest) - len(ahead))
        cause = "opens a value that no ] closes" if ahead.startswith(b"[") else "is not SGF"
        raise FileError(path, line, f"{_excerpt_at(ahead, 0)} {cause}")
    try:
        tree = sgf_grammar.parse_sgf_game(game)
    except ValueError as error:
        raise FileError(path, first, f"the game that opens here is not SGF: {error}") from None
    # The main line takes the first branch each time, so its nodes are the first in the text.
    return list(map(SgfNode, lines, sgf_grammar.main_sequence_iter(tree)))


def _excerpt_at(source: bytes, at: int) -> str:
    return excerpt(source[at : at + 200].partition(b"\n")[0].decode(errors="replace"))
