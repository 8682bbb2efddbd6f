"""Commands about moves: answering doubts, correcting, and taking back."""

import re

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.history import History
from piecetrack.record.stored_game import GameEdit
from piecetrack.table import edits
from piecetrack.table.commands.checks import require_move, require_play
from piecetrack.table.commands.command import Syntax, TableCommand, parse_number
from piecetrack.table.commands.setting_up import leave_out
from piecetrack.table.mode import Mode
from piecetrack.table.questions import MOST_NUMBERED, questions
from piecetrack.table.state import TableState
from piecetrack.table.view import View

_NUMBERED = re.compile(r"(\d{1,6})\s*(\.\.\.|\.|[wb]\b|)\s*(.*)", re.IGNORECASE)
_NO_SUCH_QUESTION = "there is no question about that move: it may have been answered already"


def parse_plies(words: str) -> int:
    """A typed count of plies, which is 1 if nothing was typed."""
    return parse_number(words or "1", 1, 9999)


def parse_move_number(words: str, history: History) -> tuple[int, str]:
    """The ply that a leading `12.` or `12...` stands for, and the text after it."""
    numbers = [history.move_number(ply) for ply in range(len(history.game.moves) + 1)]
    found = _NUMBERED.fullmatch(words)
    number = f"{int(found[1])}{'...' if found[2].lower() in ('...', 'b') else '.'}" if found else ""
    if not found or number not in numbers:
        raise CommandError(
            f"{excerpt(words)} does not begin with a move number from {numbers[0]} to {numbers[-1]}"
        )
    return numbers.index(number), found[3]


def _typed_yes(_: str, view: View) -> "Answer":
    if not view.questions:
        raise CommandError("there is no question to answer")
    question = view.questions[0]
    return Answer(move=view.stored_game.game.moves[question.ply].move, ply=question.ply)


class Answer(TableCommand):
    """Settle a question, by default the first, with a move, by default the one on the record."""

    name = "answer"
    syntax = (Syntax("yes", "the move in question is right; or type the move, or its number", _typed_yes),)

    move: str | None = None
    ply: int | None = None

    @staticmethod
    def from_choice(word: str, view: View) -> "Answer | None":
        """The answer that a move typed alone gives, if a question offers that move.

        A number picks among the choices of the first question, which is the one that is spoken.
        """
        for question in view.questions[:1]:
            for number, move in enumerate(list(question.choices)[:MOST_NUMBERED], 1):
                if word == str(number):
                    return Answer(move=move, ply=question.ply)
        for question in view.questions:
            offered = {text.rstrip("+#").lower() for choice in question.choices.items() for text in choice}
            if word.rstrip("+#").lower() in offered:
                return Answer(move=word, ply=question.ply)
        return None

    def apply(self, state: TableState) -> None:
        require_play(state)
        history = state.recorder.history
        question = next((each for each in questions(history) if self.ply in (None, each.ply)), None)
        if question is None:
            raise CommandError("there is no question to answer" if self.ply is None else _NO_SUCH_QUESTION)
        names = {text: name for name, text in question.choices.items()}
        move = history.game.moves[question.ply].move if self.move is None else names.get(self.move, self.move)
        edits.correct(state, question.ply, move, cause=None)


class Promote(TableCommand):
    """Say what the last piece to be promoted became, by name or by letter."""

    name = "promote"
    depends_on_plies = True
    syntax = (Syntax("promote PIECE", "say what the pawn became", lambda words, _: Promote(kind=words)),)

    kind: str
    ply: int | None = None

    def apply(self, state: TableState) -> None:
        require_play(state)
        history, wanted = state.recorder.history, self.kind.lower()
        if self.ply is not None and self.ply not in (each.ply for each in questions(history)):
            raise CommandError(_NO_SUCH_QUESTION)
        for ply in reversed(range(len(history.game.moves))) if self.ply is None else [self.ply]:
            if choices := history.promotions(ply):
                move = next((move for move, kind in choices.items() if wanted in (kind, move[-1])), None)
                if move is None:
                    raise CommandError(f"{excerpt(self.kind)} is not one of {', '.join(choices.values())}")
                edits.correct(state, ply, move, cause=None)
                return
        raise CommandError("no piece has been promoted")


def _typed_correction(words: str, view: View) -> "Correct":
    ply, move = parse_move_number(words, view.history)
    moves = view.history.game.moves
    if ply == len(moves):
        return Correct(ply=ply, move=move, seen_plies=ply)
    return Correct(ply=ply, move=move, replaces=moves[ply].move)


def _typed_move(words: str, view: View) -> "Correct":
    plies = len(view.stored_game.game.moves)
    return Correct(ply=plies, move=words, seen_plies=plies)


class Correct(TableCommand):
    """Say what a ply really was, or add one that went unseen. Later readings are decoded again."""

    name = "correct"
    syntax = (
        Syntax("correct 12... Nf6", "replace a move", _typed_correction),
        Syntax("move MOVE", "add a move that went unseen", _typed_move),
    )

    ply: int
    move: str
    replaces: str | None = None

    def apply(self, state: TableState) -> None:
        require_play(state)
        require_move(state.recorder.stored_game.game, self.ply, self.replaces)
        if self.ply < len(state.recorder.stored_game.game.moves):
            edits.edit_game(state, GameEdit(correction=(self.ply, self.move)))
        else:  # an added move is undone by taking it back
            edits.correct(state, self.ply, self.move)


class TakeBack(TableCommand):
    """Strike out the last moves, and guide their pieces back."""

    name = "take_back"
    depends_on_plies = True
    syntax = (Syntax("back [PLIES]", "take back", lambda words, _: TakeBack(plies=parse_plies(words))),)

    plies: int = 1

    def apply(self, state: TableState) -> None:
        played = len(state.recorder.stored_game.game.moves)
        if state.guidance and state.guidance.mode is not Mode.MATCHING:
            require_play(state)
        if not 0 < self.plies <= played:
            raise CommandError(
                f"1 to {played} plies can be taken back" if played else "no move has been made"
            )
        edits.rewrite(state, played - self.plies)


class ShowMove(TableCommand):
    """Light a move for a player to copy, until the next move is made. Null puts it out."""

    name = "show_move"
    depends_on_plies = True
    syntax = (Syntax("show [MOVE]", "light a move to copy", lambda words, _: ShowMove(move=words or None)),)

    move: str | None

    def apply(self, state: TableState) -> None:
        if self.move is None:
            state.expected = None
        else:
            require_play(state)
            edits.expect(state, len(state.recorder.stored_game.game.moves), self.move, None)


class BringBack(TableCommand):
    """In a game with no rules, name a piece that is off. It goes to the cell that fires next."""

    name = "bring_back"
    syntax = (
        Syntax("bring PIECE", "with no rules: bring a piece back", lambda words, _: BringBack(piece=words)),
    )

    piece: str

    def apply(self, state: TableState) -> None:
        require_play(state)
        state.recorder.bring_back(_named_piece(self.piece, state), state.now)


class TakeOff(TableCommand):
    """In a game with no rules, say that a piece is off the board, where the sensors can't show it."""

    name = "take_off"
    syntax = (
        Syntax("remove PIECE", "with no rules: take a piece off", lambda words, _: TakeOff(piece=words)),
    )

    piece: str

    def apply(self, state: TableState) -> None:
        piece, setup = _named_piece(self.piece, state), state.recorder.stored_game.setup
        if state.view.mode in (Mode.WAITING, Mode.SET_UP) and piece in setup.start_cells:
            leave_out(state, piece)
            return
        require_play(state)
        state.recorder.take_off(piece, state.now)


def _named_piece(spelled: str, state: TableState) -> str:
    """The piece with this name or label, in any letter case."""
    history, wanted = state.recorder.history, spelled.strip().casefold()
    if not history.setup.pieces:
        raise CommandError(
            f"in {history.setup.game}, a piece goes off only by a capture, and comes back only by a takeback"
        )
    names = (
        each
        for each in history.setup.pieces
        if wanted in (each.casefold(), history.label(each, None).casefold())
    )
    return next(names, spelled)
