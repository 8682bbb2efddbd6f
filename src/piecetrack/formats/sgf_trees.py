"""The games of an SGF file and their main lines, with the line numbers that `sgfmill` does not keep."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sgfmill import sgf_grammar

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt

_START = re.compile(rb"\(\s*;")
_VALUE = rb"\[(?:[^\\\]]++|\\.)*+\]"
_TOKEN = re.compile(_VALUE + rb"|[;()\n]", re.DOTALL)
_TO_BRACKET = re.compile(rb"(?:[^()\[]++|%b)*+([()])" % _VALUE, re.DOTALL)
_FIRST_NODE = re.compile(rb"\(\s*;(?:[^;()\[]++|%b)*+" % _VALUE, re.DOTALL)
_TO_FIRST_MOVE = re.compile(
    rb"(?:[^A-Za-z)\[]++|%b|(?!%b)[A-Za-z]++)*+%b" % (_VALUE, *[rb"(?:[a-z]*+[BW][a-z]*+|[bw])\s*+\["] * 2),
    re.DOTALL,
)
# A node with one of these properties can only be the first of a game.
_ROOT = re.compile(
    rb"(?m)(?:^|(?<=\)))\(\s*+;\s*+(?:[A-Z]++(?:\[[^\]\n]{0,200}+\]\s*+)++){0,30}?(?:FF|GM|SZ)\["
)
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


class SgfGame(NamedTuple):
    """The text of one game, in UTF-8, and the line on which it begins."""

    path: str
    line: int
    source: bytes
    fault: FileError | None
    """What is wrong with the text after it, which may have been meant as part of it."""

    def has_moves(self) -> bool:
        return bool(self.fault or _TO_FIRST_MOVE.match(self.source))

    def first_node(self) -> SgfNode:
        """It has no properties if it can't be read."""
        found = _FIRST_NODE.match(self.source)
        try:
            tree = sgf_grammar.parse_sgf_game(found[0] + b")" if found else b"")
        except ValueError:
            return SgfNode(self.line, {})
        return SgfNode(self.line, tree.sequence[0])

    def main_line(self) -> list[SgfNode]:
        """Raises `FileError`."""
        _, end = sgf_grammar.tokenise(self.source)
        nodes = _nodes(self.path, self.line, self.source[:end], self.source[end : end + 200])
        if self.fault:
            raise self.fault
        return nodes


def sgf_games(path: str, text: str) -> Iterator[SgfGame]:
    source = text.encode()
    found = _START.search(source)
    start = found.start() if found else len(source)
    if fault := _stray_property(path, source[:start], 1):
        yield SgfGame(path, 1, b"(;)", fault)
    line = 1 + source.count(b"\n", 0, start)
    limit = None
    while start < len(source):
        end = None if limit else _end_of_game(source, start, len(source))
        if end is None:
            # Once a game has lost a bracket, no game may run on into what looks like the next.
            if not limit or limit <= start:
                root = _ROOT.search(source, start + 1)
                limit = root.start() if root else len(source)
            end = _end_of_game(source, start, limit) or limit
        found = _START.search(source, end)
        following = found.start() if found else len(source)
        last_line = line + source.count(b"\n", start, end)
        yield SgfGame(path, line, source[start:end], _stray_property(path, source[end:following], last_line))
        line, start = last_line + source.count(b"\n", end, following), following


def _end_of_game(source: bytes, at: int, limit: int) -> int | None:
    depth = 0
    while found := _TO_BRACKET.match(source, at, limit):
        at = found.end()
        depth += 1 if found[1] == b"(" else -1
        if not depth:
            return at
    return None


def _stray_property(path: str, between: bytes, line: int) -> FileError | None:
    """Prose may surround a game, but a property out there means that a stray ) has cut one short."""
    stray = _PROPERTY.search(between)
    if not stray:
        return None
    cause = f"{_excerpt_at(between, stray.start())} is outside the (; and ) of a game"
    return FileError(path, line + between.count(b"\n", 0, stray.start()), cause)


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
