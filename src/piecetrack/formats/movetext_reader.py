"""Reading the syntax that PGN and PDN share. Every word of a game is accounted for, and keeps its line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from piecetrack.core.errors import FileError
from piecetrack.core.text import excerpt
from piecetrack.formats.parsed_game import ROSTER, FileGame, ParsedGame

DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2212"
# Ч is the multiplication sign of Windows-1252, when a file with no other accent is taken for Cyrillic.
CROSSES = "x\u00d7\u0427"

_HALF = r"(?:1/2|½|0[.,]5)"
_TO = rf"[ ]?[{DASHES}:][ ]?"
_CHESS_RESULTS = rf"1{_TO}0 | 0{_TO}1 | {_HALF}(?:{_TO}{_HALF})?"
_QUOTE = '["\u201c\u201d\u201e]'
_GAP = r"[^\S\n]*+"
# A comment that holds both a { and a line of tags has lost its }, and ends before the next game.
_COMMENT = rf"\{{ (?: [^{{}}]*+\}} | (?:[^}}\n]|\n(?!{_GAP}\[\w++{_GAP}{_QUOTE}))*+ \}}? )"
_TOKEN = rf"""
    [\s\ufeff\x1a]*+ (?:
      (?P<result> (?:{_CHESS_RESULTS} | RESULTS)(?![\w/:{DASHES}]) )
    | (?P<move> (?:MOVE)(?![\w/:]|[{DASHES}]\d) )
    | (?P<number> \d*+ [ \t]*+ [.…]+ | \d++(?=\s) )
    | (?P<comment> {_COMMENT} )
    | (?P<skip> ;.* | ^%.* | \$\d+ | [!?]+ | \Z )
    | (?P<tag> \[ {_GAP} (?P<name>\w++) {_GAP}
        (?: " (?P<value>(?:\\.|[^\\\n]){{0,1000}}?) "
          | {_QUOTE} (?P<loose>.{{0,1000}}?) {_QUOTE} ) {_GAP} \] )
    | (?P<bad_tag> \[ [^\]\n]* \]? )
    | (?P<star> \* )
    | (?P<open> \( )
    | (?P<close> \) )
    | (?P<word> [^\s(){{}};$!?*\x1a]+ | . )
    )
"""
# Older PDN marks a forced move with a *. After one, the game goes on with any move but a first.
_GOES_ON = re.compile(
    rf"(?:[\s!?]|\{{[^{{}}]*+\}}|\$\d+)*+ (?!1\.(?![ ]?\.)) (?:\(|\d{{1,3}}[ ]?[{DASHES}{CROSSES}:/.…])",
    re.VERBOSE,
)
_LIKE_A_MOVE = re.compile(rf"[a-h][1-8]|^O[{DASHES}]O|^0?[1-9]\d? *[{DASHES}{CROSSES}:] *\d", re.IGNORECASE)
_NEVER = "(?!)"
# The typography of word processors and books, and the plain characters that it stands for.
_PLAIN = str.maketrans(
    dict.fromkeys(DASHES, "-")
    | dict.fromkeys(CROSSES, "x")
    | dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | {"\xa0": " "}
)
_SIGNS = "+#=/~,±∓⩲⩱∞□‼⁇⁈⁉↑→⇆⇄⨀†‡-"
"""What checks and evaluations, such as +- and =/∞, are written with."""
_REMARKS = ("", "TN", "ep")
"""Words that may follow a move: a novelty, and en passant."""


@dataclass
class MovetextGame:
    """One game's tags and unchecked words, each with its line number. The names of tags are in lower case."""

    tags: dict[str, tuple[int, str]] = field(default_factory=dict)
    words: list[tuple[int, str]] = field(default_factory=list)
    numbered: bool = False
    """Whether a word has come after a move number."""
    fault: FileError | None = None
    """The first fault of syntax."""

    def tag(self, name: str) -> str:
        """The tag's value with its escapes undone, or an empty string."""
        return re.sub(r'\\([\\"])', r"\1", self.tags.get(name, (0, ""))[1])

    def setting(self, name: str) -> tuple[int, str]:
        """The line and plain value of a tag that is for programs. One that says "unknown" is empty."""
        line, value = self.tags.get(name, (0, ""))
        value = value.translate(_PLAIN)
        return line, value if value.strip("?-") else ""

    def roster(self) -> dict[str, str]:
        """The tags of `ROSTER` whose value is known."""
        return {name: value for name in ROSTER if (value := self.tag(name.lower())).strip("?.")}

    def result(self) -> str:
        """What the file states, with a dash between the two scores, and `1/2` for a half."""
        score = re.sub(_HALF, "1/2", self.setting("result")[1]).replace(" ", "").replace(":", "-")
        return "1/2-1/2" if score == "1/2" else score

    def has_moves(self) -> bool:
        """False for a forfeit, however it is marked, and for the prose between games."""
        return self.numbered or any(_LIKE_A_MOVE.search(word) for _, word in self.words)

    def moves(self) -> list[tuple[int, str]]:
        """The words in plain characters, without annotations. Raises the `fault`, if there is one."""
        if self.fault:
            raise self.fault
        words = self.words
        if words[1:] and words[-1][1] == self.tag("result"):  # one that is no score, such as 0-0
            words = words[:-1]
        moves = [(line, move) for line, word in words if (move := _bare(word)) not in _REMARKS]
        # N is a novelty too, unless it could be the knight of the next word, as in N f3.
        moves = [
            (line, move)
            for (line, move), (_, following) in pairwise([*moves, (0, "")])
            if move != "N" or following[:1].islower()
        ]
        return moves or words[:1]


def _bare(word: str) -> str:
    word = word.translate(_PLAIN)
    bare = word.rstrip(_SIGNS)
    # Dashes alone stand for a move that is null or unknown, or end one that is cut off.
    return bare.removesuffix("e.p.") if word[len(bare) :].strip("-") else word.removesuffix("e.p.")


def movetext_games(
    path: str,
    text: str,
    read: Callable[[str, MovetextGame], ParsedGame],
    *,
    results: str = _NEVER,
    move: str = _NEVER,
) -> Iterator[FileGame]:
    """Each game of a text, whose main line `read` checks once it is asked for.

    `results` is a pattern for the results that chess lacks, and `move` one for moves that may hold spaces.
    """
    for game in _games(path, text, _tokens(results, move), ("event",)):
        has_moves = bool(game.fault) or game.has_moves()
        if has_moves or game.tags.keys() - {"result"}:
            yield FileGame(game.roster(), game.tag("result"), has_moves, partial(read, path, game))


def tagged_games(path: str, text: str) -> Iterator[MovetextGame]:
    """Each game that has a tag or a fault, in a text whose games may consist of nothing but tags."""
    games = _games(path, text, _tokens(_NEVER, _NEVER), ("event", "round", "board", "white", "black"))
    return (game for game in games if game.fault or game.tags.keys() - {"result"})


def _tokens(results: str, move: str) -> re.Pattern[str]:
    return re.compile(_TOKEN.replace("RESULTS", results).replace("MOVE", move), re.VERBOSE | re.MULTILINE)


def _games(path: str, text: str, tokens: re.Pattern[str], single: tuple[str, ...]) -> Iterator[MovetextGame]:
    """A game has each of the `single` tags once, so a second begins the next game."""
    game = MovetextGame()
    variations: list[int] = []
    line, counted, after_number = 1, 0, False

    def fail(line: int, cause: str) -> None:
        game.fault = game.fault or FileError(path, line, cause)

    def end_game() -> MovetextGame:
        nonlocal game, after_number
        if variations:
            fail(variations[0], "the variation that opens here with ( is never closed")
            variations.clear()
        ended, game, after_number = game, MovetextGame(), False
        return ended

    for token in tokens.finditer(text):
        kind = token.lastgroup or "skip"
        word = token[kind]
        if kind == "number":
            after_number |= not variations and word[0].isdigit() and not word.isdigit()
            continue
        if kind == "skip" or (kind == "comment" and word[-1] == "}"):
            continue
        start = token.start(kind)
        line += text.count("\n", counted, start)
        counted = start
        if kind in ("move", "word"):
            if not variations:
                game.words.append((line, word))
                game.numbered |= after_number
        elif kind == "tag":
            name = token["name"].lower()
            if game.words or variations or (name in single and name in game.tags):
                yield end_game()
            game.tags[name] = line, (token["value"] or token["loose"] or "").strip()
        elif kind == "comment":
            fail(line, "the comment that opens here with { is never closed")
        elif kind == "open":
            variations.append(line)
        elif variations:
            if kind == "close":
                variations.pop()
        elif kind == "close":
            fail(line, "there is a ) with no ( before it")
        elif kind == "bad_tag":
            fail(line, f'a tag is written [Name "value"], but found {excerpt(word)}')
        elif kind == "result":
            game.tags["result"] = line, word
            yield end_game()
        elif not (
            game.words and (game.numbered or start == token.start()) and _GOES_ON.match(text, token.end())
        ):
            yield end_game()
    yield end_game()
