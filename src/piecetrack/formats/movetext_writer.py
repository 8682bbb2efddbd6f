"""Writing the syntax that PGN and PDN share: tags, numbered moves and comments."""

import re
from collections.abc import Iterable, Iterator, Mapping

from piecetrack.core.text import printable
from piecetrack.formats.annotations import MoveNote, board_comments, moves_with_seconds
from piecetrack.formats.branches import Branch, branches_of, unplaced_lines
from piecetrack.formats.descriptions import describe_doubt, hours_minutes_seconds
from piecetrack.formats.parsed_game import ROSTER
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.game import Game

_WIDTH = 79
_UNKNOWN = dict.fromkeys(ROSTER, "?") | {"Date": "????.??.??"}


def format_movetext(
    game: Game,
    tags: Mapping[str, str],
    ply: int,
    alternatives: Iterable[list[str]],
    end: str,
    *,
    number_replies: bool = True,
    clock: ClockRecord | None = None,
    notes: Mapping[int, MoveNote] | None = None,
) -> str:
    """The tags and moves of a game, closed by `end` and a blank line.

    `ply` is the number of plies before the game's start. `alternatives` has a list for each move, in the
    game's notation. Without `number_replies`, the second side's move has a number only if it is the first.
    """
    lines = [f'[{_tag_name(name)} "{_escaped(value)}"]' for name, value in {**_UNKNOWN, **tags}.items()]
    words = _words(game, ply, alternatives, number_replies, clock, notes or {})
    return "\n".join([*lines, "", *_wrapped([*words, end]), "", ""])


def _time_commands(game: Game, clock: ClockRecord | None) -> list[str]:
    if clock is None:
        return [f"[%emt {hours_minutes_seconds(seconds)}]" for _, seconds in moves_with_seconds(game)]
    return [
        f"[%clk {hours_minutes_seconds(-(-left // 1000))}] "
        f"[%emt {hours_minutes_seconds(round(spent / 1000))}]"
        for left, spent in clock.timing(game).moves[: len(game.moves)]
    ]


def _words(
    game: Game,
    first: int,
    alternatives: Iterable[list[str]],
    number_replies: bool,
    clock: ClockRecord | None,
    notes: Mapping[int, MoveNote],
) -> Iterator[str]:
    before, *after = board_comments(game)
    yield from _comments(*before, *unplaced_lines(game))
    branches = branches_of(game)
    for ply, (move, times, others, comments) in enumerate(
        zip(game.moves, _time_commands(game, clock), alternatives, after, strict=True), first
    ):
        number = f"{_number(ply)} " if number_replies or ply == first or not ply % 2 else ""
        note = notes.get(ply - first, MoveNote())
        glyph, commands = f" ${note.glyph}" if note.glyph else "", f"{note.command} {times}".lstrip()
        yield f"{number}{move.text}{glyph} {{{commands}}}"
        yield from _comments(*filter(None, [note.comment]))
        if not move.sure:
            yield from _comments(describe_doubt(others))
        if move.promotion_assumed:
            yield from _comments("the piece promoted to is assumed")
        yield from _comments(*comments)
        yield from _variations(branches.get(ply - first, ()), ply - first, first)


def _variations(branches: Iterable[Branch], start: int, first: int) -> Iterator[str]:
    """The branches that replace the game's ply `start`, each in brackets, with its cause as a comment."""
    for branch in branches:
        yield "("
        yield from _comments(branch.cause)
        for ply, move in enumerate(branch.moves, start):
            yield f"{_number(first + ply)} {move.text}"
            yield from _comments(*[describe_doubt(())] * (not move.sure))
            yield from _variations(branch.branches.get(ply, ()), ply, first)
        yield from _comments(*branch.comments)
        yield ")"


def _number(ply: int) -> str:
    return f"{ply // 2 + 1}{'...' if ply % 2 else '.'}"


def _comments(*texts: str) -> Iterator[str]:
    """Each text as a comment, word by word, without the characters that could close it or begin a command."""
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
