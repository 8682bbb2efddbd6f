"""The main line of each game in an SGF file, with the line numbers that `sgfmill` does not keep."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sgfmill import sgf_grammar

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt
from piecetrack.formats.text import decode

_START = re.compile(rb"\(\s*;")
_MARK = re.compile(rb"\[(?:[^\\\]]|\\.)*+\]|[;()\n]", re.DOTALL)
_PROPERTY = re.compile(rb"\b[A-Z]{1,2}\[")
_LEGACY = ("big5", "cp", "euc", "gb", "iso", "koi8", "mac", "shift_jis")


class SgfNode(NamedTuple):
    line: int
    properties: dict[str, list[bytes]]
    """As written, in UTF-8."""

    def text(self, name: str) -> str:
        value: bytes = sgf_grammar.simpletext_value(self.properties.get(name, [b""])[0])
        return value.decode(errors="replace").strip()


def main_lines(path: str, data: bytes) -> Iterator[list[SgfNode]]:
    source = _text(data).encode(errors="replace")
    at, line = 0, 1
    while True:
        found = _START.search(source, at)
        start = found.start() if found else len(source)
        # Prose may surround a game, but a property out there means that a stray ) has cut one short.
        if stray := _PROPERTY.search(source, at, start):
            line += source.count(b"\n", at, stray.start())
            raise FileError(path, line, f"{_ahead(source, stray.start())} is outside the (; and ) of a game")
        if not found:
            return
        line += source.count(b"\n", at, start)
        _, at = sgf_grammar.tokenise(source, start)
        yield _nodes(path, line, source[start:at], source[at : at + 200])
        line += source.count(b"\n", start, at)


def _nodes(path: str, first: int, game: bytes, rest: bytes) -> list[SgfNode]:
    line, depth, lines = first, 0, []
    for mark in _MARK.findall(game):
        line += mark.count(b"\n")
        depth += (mark == b"(") - (mark == b")")
        if mark == b";":
            lines.append(line)
    if depth:
        ahead = rest.lstrip()
        if not ahead:
            raise FileError(path, first, "the game that opens here with ( is never closed")
        line += rest.count(b"\n", 0, len(rest) - len(ahead))
        cause = "opens a value that no ] closes" if ahead.startswith(b"[") else "is not SGF"
        raise FileError(path, line, f"{_ahead(ahead, 0)} {cause}")
    try:
        tree = sgf_grammar.parse_sgf_game(game)
    except ValueError as error:
        raise FileError(path, first, f"the game that opens here is not SGF: {error}") from None
    # The main line takes the first branch each time, so its nodes are the first in the text.
    return list(map(SgfNode, lines, sgf_grammar.main_sequence_iter(tree)))


def _ahead(source: bytes, at: int) -> str:
    return excerpt(source[at : at + 200].partition(b"\n")[0].decode(errors="replace"))


def _text(data: bytes) -> str:
    """Decoding comes before parsing, since half of a Japanese or Chinese character may look like ] or \\."""
    if not data.isascii():
        with suppress(UnicodeDecodeError):
            data.decode()
            return decode(data)  # an editor that saves as UTF-8 leaves CA as it was
    stated = re.search(rb"(?<![A-Z])CA\s*\[\s*([\w-]{1,30})\s*\]", data)
    with suppress(LookupError):
        if stated and (name := codecs.lookup(stated[1].decode()).name).startswith(_LEGACY):
            wider = {"gb2312": "gb18030", "shift_jis": "cp932", "iso8859-1": "cp1252"}.get(name, name)
            data = data.decode(wider, "replace").encode(errors="replace")
    return decode(data)
