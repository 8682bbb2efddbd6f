"""Moves, questions, positions and written messages as words for the ear.

A square stays one word, such as `a4`. Written as `a 4`, espeak-ng reads its letter as the article.
"""

import re
from collections.abc import Sequence

from piecetrack.core.layout import OFF, cells_in
from piecetrack.formats.descriptions import describe_outcome
from piecetrack.games import CHESS
from piecetrack.games.protocol import PASS, Action
from piecetrack.record.clock import Clock
from piecetrack.record.free_replay import pieces_on
from piecetrack.record.history import History
from piecetrack.record.replay import actions_named
from piecetrack.record.results import DRAW
from piecetrack.table.questions import MOST_NUMBERED, Question
from piecetrack.table.square_names import with_players_names
from piecetrack.table.view import View

_KINDS = {"K": "king", "Q": "queen", "R": "rook", "B": "bishop", "N": "knight"}
_CHECKS = {"+": ", check", "#": ", checkmate"}
_CASTLING = {"O-O": "kingside", "O-O-O": "queenside"}
_MOST_VICTIMS = 6
"""More than this, as in Go, are only counted."""

_SAN = re.compile(
    r"(?<![\w-])(?:(?P<number>\d+)\.(?:\.\.)? )?(?:(?P<castling>O-O(?:-O)?)|"
    r"(?:(?P<kind>[KQRBN])(?P<origin>[a-h]?[1-8]?)|(?P<file>[a-h])(?=x))?"
    r"(?P<takes>x)?(?P<target>[a-h][1-8])(?:=(?P<promoted>[QRBN]))?)(?P<check>[+#])?(?![\w-])"
)
_MARKUP = re.compile(r"[\[\]<>`]")
"""espeak-ng and macOS obey what stands in `[[ ]]`, and some browsers obey SSML."""


def sentence(text: str) -> str:
    """With a capital and a full stop, and with nothing in it that a synthesiser would obey."""
    plain = "".join(letter if letter.isprintable() else " " for letter in _MARKUP.sub(" ", text))
    plain = re.sub(r" (?=[,.:;?])", "", " ".join(plain.split()))
    return plain[:1].upper() + plain[1:] + ("" if plain[-1:] in ".?!" else ".")


def text_words(text: str, game: str) -> str:
    """A message that was written for a screen, with any `Nxe5+` in it put into words."""
    return _SAN.sub(_san_words, text) if game in CHESS else text


def _san_words(san: re.Match[str]) -> str:
    words = [
        san["number"] and f"move {san['number']},",
        san["castling"] and f"castling {_CASTLING[san['castling']]}",
        _KINDS.get(san["kind"]),
        san["origin"] and (san["origin"] if san["origin"][-1].isdigit() else f"of the {san['origin']}-file"),
        san["file"] and f"{san['file']}-pawn",
        san["takes"] and "takes",
        san["target"],
        san["promoted"] and f"promoting to a {_KINDS[san['promoted']]}",
    ]
    return " ".join(filter(None, words)) + _CHECKS.get(san["check"], "")


def move_words(history: History, ply: int, move: str | None = None) -> str:
    """A ply, or another `move` in its place, with all that is needed to make it on the board.

    Such as `white knight f3 takes pawn on e5, check`.
    """
    played = history.game.moves[ply] if move is None else None
    if not history.rules:
        return _free_move_words(history, ply, move)
    if played:
        action, text = history.nodes[ply + 1].action, played.text
    else:
        assert move is not None
        actions = list(actions_named(history.nodes[ply], history.setup.layout, move))
        action = next((each for each in actions if each.name == move), actions[0] if actions else None)
        text = history.move_text(ply, move)
    if action is None:
        return text_words(text, history.setup.game)
    if action is PASS:
        return f"{history.side_to_move(ply)} passes"
    words = _action_words(history, ply, action, text)
    return with_players_names(words, history.setup) + check_words(text, history.setup.game)


def check_words(text: str, game: str) -> str:
    """What follows a move with this text if it gives check or mate, with its comma."""
    return _CHECKS.get(text[-1:], "") if game in CHESS else ""


def _action_words(history: History, ply: int, action: Action, text: str) -> str:
    assert history.rules
    board, names, labels = history.nodes[ply].board, history.setup.layout.names, history.rules.kinds
    if history.setup.game in CHESS and (wing := _CASTLING.get(text.rstrip("+#"))):
        ways = (f"{_kind(labels[k])} {names[a]} to {names[b]}" for a, b, k in action.carries if a != b)
        return f"{history.side_to_move(ply)} castles {wing}: {', '.join(ways)}"
    (origin, target, kind), *others = action.carries
    victims = list(action.taken)
    taken = [f"{_kind(labels[board[cell]])} on {names[cell]}" for cell in victims]
    if origin == OFF:
        parts = [f"{labels[kind]} on {names[target]}"]
    elif victims == [target]:
        parts = [f"{labels[board[origin]]} {names[origin]} takes {taken.pop()}"]
    else:
        parts = [f"{labels[board[origin]]} {names[origin]} to {names[target]}"]
    parts += [f"{labels[k]} {'on' if a == OFF else f'{names[a]} to'} {names[b]}" for a, b, k in others]
    if taken:
        parts.append(f"takes {_listed(taken) if len(taken) <= _MOST_VICTIMS else len(taken)}")
    if turned := [names[cell] for cell in cells_in(action.turned_cells)]:
        parts.append(f"turns {_listed(turned)}")
    if origin != OFF and board[origin] != kind:
        parts.append(f"becomes a {_kind(labels[kind])}")
    return ", ".join(parts)


def _free_move_words(history: History, ply: int, other: str | None) -> str:
    played, names = history.game.moves[ply : ply + 1], history.setup.layout.names
    if other is not None and not (played and played[0].move == other):
        origin, target = history.carries(ply, other)[0]
        movers = pieces_on(history.placement(ply).cells, origin)
        if OFF in (origin, target) or len(movers) != 1:  # only its text says which piece is meant
            return history.move_text(ply, other)
        return f"{history.label(movers[0], None)} from {names[origin]} to {names[target]}"
    move = played[0]
    origin, target = history.carries(ply, move.move)[0]
    way = "off the board" if target == OFF else f"to {names[target]}"
    victims = _listed([history.label(piece, None) for piece in move.captured])
    start = "" if origin == OFF else f" from {names[origin]}"
    return f"{history.label(move.piece, None)}{start} {way}" + (f", takes {victims}" if victims else "")


def question_words(history: History, question: Question) -> str:
    """Its choices are numbered, since a number is the easiest answer to give without looking."""
    ply, choices = question.ply, list(question.choices.items())[:MOST_NUMBERED]
    number = history.move_number(ply).rstrip(".")
    if question.is_promotion:
        answers = (f"{n} for {kind}" for n, (_, kind) in enumerate(choices, 1))
        return f"Question about move {number}: what did the piece become? Answer {', '.join(answers)}"
    moves = [move_words(history, ply, move) for move, _ in choices]
    if len(moves) == 1:
        return f"Question about move {number}: was it {moves[0]}? Answer 1 for yes"
    answers = (f"{n} for {move}" for n, move in enumerate(moves, 1))
    return f"Question about move {number}: which was played? Answer {'; or '.join(answers)}"


def result_words(view: View) -> str:
    result, history = view.stored_game.game.result, view.history
    outcome = describe_outcome(view.stored_game).removesuffix(f", {result}")
    is_stalemate = result == DRAW and history.setup.game in CHESS and not history.legal_moves(view.plies)
    return f"The game is over: {outcome}{' by stalemate' * is_stalemate}"


def last_move_words(view: View) -> str:
    return f"The last move was {move_words(view.history, view.plies - 1)}"


def turn_words(view: View) -> str:
    return f"{view.to_move} to move" if view.to_move else "Play on"


def position_words(view: View) -> str:
    """Where the game has each piece, side by side and kind by kind."""
    squares: dict[str, list[str]] = {}
    layout, order = view.history.setup.layout, "kqrbnp" if view.history.setup.game in CHESS else ""
    sides = [side.casefold() for side in view.sides]

    def rank(label: str, kind: str) -> tuple[int, int]:
        side = label.partition(" ")[0].casefold()
        return sides.index(side) if side in sides else len(sides), order.find(kind.lower())

    for figure in sorted(view.figures, key=lambda each: rank(each.label, each.kind)):
        if figure.cell and layout.numbers[figure.cell] < layout.grid_size:
            squares.setdefault(figure.label, []).append(with_players_names(figure.cell, view.history.setup))
    groups = (f"{label} on {_listed(sorted(cells, key=_by_name))}" for label, cells in squares.items())
    text = " ".join(map(sentence, groups))
    return text or "The board is empty."


def clock_words(clock: Clock | None) -> str:
    if clock is None:
        return "The game has no clock."
    times = zip(clock.sides, clock.left, strict=True)
    return " ".join(sentence(f"{side} has {_duration(left)}") for side, left in times)


def _duration(ms: int) -> str:
    seconds = -(-ms // 1000)
    counts = {"hour": seconds // 3600, "minute": seconds // 60 % 60, "second": seconds % 60}
    return " ".join(f"{n} {unit}{'s' * (n != 1)}" for unit, n in counts.items() if n) or "no time left"


def _by_name(cell: str) -> list[str]:
    """Sorts a2 before a10."""
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", cell)]


def _kind(label: str) -> str:
    """A label without its side."""
    return label.partition(" ")[2] or label


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
