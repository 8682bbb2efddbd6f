"""Reading the syntax that PGN and PDN share. Every character is accounted for, and keeps its line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt
from piecetrack.formats.parsed_game import ROSTER

_TOKEN = r"""
    (?P<skip> \s+ | \{[^}]*\} | ;.* | ^%.* | \$\d+ | [!?]+ | e\.p\. | \ufeff | \x1a )
    | (?P<tag> \[ [ \t]* (?P<name>\w+) [ \t]* " (?P<value>(?:\\.|[^\\\n]){0,1000}?) " [ \t]* \] )
    | (?P<result> (?:1-0 | 0-1 | 1/2-1/2 | RESULTS)(?![\w/-]) | \* )
    | (?P<move> (?:MOVE)(?![\w/:-]) )
    | (?P<number> \d* [ \t]* \.+ | \d+(?=\s) )
    | (?P<open> \( )
    | (?P<close> \) )
    | (?P<word> [^\s(){};$!?*]+? (?=e\.p\.|[\s(){};$!?*]|\Z) | . )
"""
_NEVER = "(?!)"
# The typography of word processors and books, and the plain characters that it stands for.
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | {"½": "1/2", "…": "...", "\u00d7": "x"}
    | {"\u02dd": "1/2"}  # a ½ in Windows-1252, when the file is taken for Windows-1250
)
_TEXT_TAG = re.compile(r'(\[(?!(?i:Result|FEN|GameType|Variant) )\w+ "(?:\\.|[^"\\\n]){0,1000}"\])')
"""A well-formed tag whose value is free text."""


class MovetextGame(NamedTuple):
    """One game's tags and unchecked moves, each with its line number. The names of tags are in lower case."""

    tags: dict[str, tuple[int, str]]
    moves: list[tuple[int, str]]

    def tag(self, name: str) -> str:
        """The tag's value with its escapes undone, or an empty string."""
        return re.sub(r'\\([\\"])', r"\1", self.tags.get(name, (0, ""))[1])

    def roster(self) -> dict[str, str]:
        """The tags of `ROSTER` whose value is known."""
        return {name: value for name in ROSTER if (value := self.tag(name.lower())).strip("?.")}


def parse_movetext(
    path: str, text: str, notation: str, *, results: str = _NEVER, move: str = _NEVER
) -> Iterator[MovetextGame]:
    """The main line of each game that has a move. `notation` names the format in errors.

    `results` is a pattern for the results that chess lacks, and `move` one for moves that may hold spaces.
    """
    tokens = re.compile(_TOKEN.replace("RESULTS", results).replace("MOVE", move), re.VERBOSE | re.MULTILINE)
    found = False
    for game in _games(path, _plain(text), tokens):
        if game.moves:
            found = True
            yield game
    if not found:
        raise FileError(path, None, f"no moves found: expected a game in {notation}")


def _plain(text: str) -> str:
    """Apply `_PLAIN`, except to free text in tags: a curly quote in a name must not end its tag."""
    parts = _TEXT_TAG.split(text)
    return "".join(part if index % 2 else part.translate(_PLAIN) for index, part in enumerate(parts))


def _games(path: str, text: str, tokens: re.Pattern[str]) -> Iterator[MovetextGame]:
    game = MovetextGame({}, [])
    variations: list[int] = []
    line = 1
    for token in tokens.finditer(text):
        kind, word = token.lastgroup, token.group()
        if word == "{":
            raise FileError(path, line, "the comment that opens here with { is never closed")
        if kind == "open":
            variations.append(line)
        elif kind == "close":
            if not variations:
                raise FileError(path, line, "there is a ) with no ( before it")
            variations.pop()
        elif kind == "tag":
            if variations:
                break
            name = token["name"].lower()
            if game.moves or (name == "event" and name in game.tags):
                yield game
                game = MovetextGame({}, [])
            game.tags[name] = line, token["value"].strip()
        elif variations:
            pass
        elif kind == "result":
            if word != "*":
                game.tags["result"] = line, word
            yield game
            game = MovetextGame({}, [])
        elif kind in ("move", "word"):
            if word.startswith("["):
                raise FileError(path, line, f'a tag is written [Name "value"], but found {excerpt(word)}')
            game.moves.append((line, word))
        line += word.count("\n")
    if variations:
        raise FileError(path, variations[0], "the variation that opens here with ( is never closed")
    yield game
