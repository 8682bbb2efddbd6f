"""The commands that are typed at a live table."""

import re
from collections.abc import Callable
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.events import Event
from piecetrack.table.start_words import parse_number, parse_start
from piecetrack.table.table import Table

_NUMBERED = re.compile(r"(\d{1,6})\s*(\.\.\.|\.|[wb]\b|)\s*(.*)", re.IGNORECASE)


class Typed(NamedTuple):
    usage: str
    does: str
    obey: Callable[[Table, str], list[Event]]


def obey(table: Table, line: str) -> list[Event]:
    word, _, rest = line.strip().partition(" ")
    if command := COMMANDS.get(word.lower()):
        if not rest.strip() and re.search(r"^\S+ [A-Z\d]", command.usage):
            raise CommandError(f"type it as: {command.usage}")
        return command.obey(table, rest.strip())
    for question in table.questions:
        if {word.rstrip("+#").lower()} & {
            text.rstrip("+#").lower() for pair in question.choices.items() for text in pair
        }:
            return table.answer(word, question.ply)
    raise CommandError(f"{excerpt(word)} is no command; help lists them")


def _plies(words: str) -> int:
    return parse_number(words or "1", 1, 9999)


def _ply(table: Table, words: str) -> tuple[int, str]:
    """The ply that such as `12.` or `12...` stands for, and what follows it."""
    view = table.state.view
    numbers = [view.history.move_number(ply) for ply in range(len(view.stored_game.game.moves) + 1)]
    found = _NUMBERED.fullmatch(words)
    label = f"{int(found[1])}{'...' if found[2].lower() in ('...', 'b') else '.'}" if found else ""
    if not found or label not in numbers:
        raise CommandError(
            f"{excerpt(words)} does not begin with a move number from {numbers[0]} to {numbers[-1]}"
        )
    return numbers.index(label), found[3]


def _review(table: Table, words: str) -> list[Event]:
    plies = len(table.state.view.stored_game.game.moves)
    ends = {"": plies, "end": plies, "start": 0}
    return table.review(ends[words.lower()] if words.lower() in ends else _ply(table, words)[0] + 1)


def _step(table: Table, plies: int) -> list[Event]:
    view = table.state.view
    return table.review(min(max(view.plies + plies, 0), len(view.stored_game.game.moves)))


def _take(table: Table, words: str) -> list[Event]:
    return table.take_position(fen=words) if "/" in words else table.take_position(turn=words.lower() or None)


def _tag(table: Table, words: str) -> list[Event]:
    name, _, value = words.partition(" ")
    return table.set_tags({name[0].upper() + name[1:]: value})


def _result(table: Table, words: str) -> list[Event]:
    return table.set_result("1/2-1/2" if words.lower() in ("draw", "1/2", "½-½") else words)


COMMANDS = {
    command.usage.partition(" ")[0]: command
    for command in (
        Typed(
            "new [960 [N] | FEN]", "begin a game", lambda table, words: table.new_game(**parse_start(words))
        ),
        Typed(
            "setup [960 [N] | FEN]",
            "the same, piece by piece",
            lambda table, words: table.set_up(**parse_start(words)),
        ),
        Typed("skip", "the piece asked for is there", lambda table, _: table.skip()),
        Typed("yes", "the move in question is right; or type the move", lambda table, _: table.answer()),
        Typed("promote PIECE", "say what the pawn became", Table.promote),
        Typed("correct 12... Nf6", "replace a move", lambda table, words: table.correct(*_ply(table, words))),
        Typed(
            "move MOVE", "add a move that went unseen", lambda t, words: t.correct(len(t.game.moves), words)
        ),
        Typed("back [PLIES]", "take back", lambda table, words: table.take_back(_plies(words))),
        Typed("take [white | black | FEN]", "the board is right: go on from it", _take),
        Typed("white NAME", "name the player", lambda table, words: table.set_tags({"White": words})),
        Typed("black NAME", "name the player", lambda table, words: table.set_tags({"Black": words})),
        Typed("tag NAME [VALUE]", "set a PGN tag, such as Event", _tag),
        Typed("result RESULT", "1-0, 0-1 or draw; * opens the game again", _result),
        Typed("show [MOVE]", "light a move to copy", lambda table, words: table.show_move(words or None)),
        Typed("review [12... | start | end]", "guide the pieces to just after a move", _review),
        Typed("prev [PLIES]", "review a step back", lambda table, words: _step(table, -_plies(words))),
        Typed("next [PLIES]", "review a step on", lambda table, words: _step(table, _plies(words))),
        Typed("here", "play from here, and keep the original", lambda table, _: table.play_from_here()),
        Typed("resume", "end the review", lambda table, _: table.end_review()),
        Typed("bring PIECE", "with no rules: bring a piece back", Table.bring_back),
    )
}
