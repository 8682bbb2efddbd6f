"""Turns one view after another into the sentences that are still worth saying.

Speech is slower than play. So a speaker does not get a queue: it says the first of `utterances` that it has
not said, and breaks off if that one leaves the list. A request leaves once it is met, a move once it is
withdrawn or play has gone on, and other news only when much newer news has come.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from piecetrack.record.history import History
from piecetrack.record.stored_game import shared_plies
from piecetrack.table.expected import CopyStatus, Expected
from piecetrack.table.mode import Mode
from piecetrack.table.speech.requests import requests_in
from piecetrack.table.speech.words import (
    check_words,
    last_move_words,
    move_words,
    question_words,
    result_words,
    sentence,
    text_words,
    turn_words,
)
from piecetrack.table.view import View

_MOST_MOVES = 4
"""As many as can be inferred after a disconnection. A longer run of moves is counted."""
_MOST_NEWS = 8
_PLAYING = (Mode.PLAY, Mode.OVER, Mode.MATCHING)


class _Lifetime(Enum):
    """What makes an utterance stale."""

    NEWS = auto()
    """Only newer news."""
    MOVE = auto()
    """Its withdrawal, or two more moves."""
    STATE = auto()
    """Any change to the game, or the next reply."""
    REQUEST = auto()
    """The view no longer asks it."""


@dataclass(frozen=True, slots=True)
class Utterance:
    """A sentence or a few. Ids rise in the order in which they are to be said."""

    id: int
    text: str
    lifetime: _Lifetime
    ply: int = 0


class Commentary:
    """Follows the views of one table."""

    def __init__(self) -> None:
        self.utterances: list[Utterance] = []
        self._count = 0
        self._view: View | None = None
        self._played: View | None = None
        """The last view of the game in progress, once that had begun."""
        self._trouble: str | None = None
        self._expected: Expected | None = None
        """The opponent's last move, until its copy has settled."""
        self._was_wrong = False

    def follow(self, view: View, trouble: str | None = None, remarks: Iterable[str] = ()) -> None:
        """`trouble` says why play can't be followed just now. It takes the place of every request.

        `remarks` are a connected board's, such as its battery. Those that come with connecting are left out.
        """
        last, self._view = self._view, view
        if self._trouble and not trouble:
            self._add("The board is being followed", _Lifetime.STATE)
        for remark in () if self._trouble or trouble else remarks:
            self.tell(remark)
        self._trouble = trouble
        if view.mode in _PLAYING:
            # A game with no move hands its number on to the one that is set up or branched in its place.
            is_replaced = last and last.mode not in _PLAYING and self._played and not self._played.plies
            self._follow_game(view, None if is_replaced else self._played)
            self._played = view
        known = [notice.text for notice in last.notices] if last else []
        for notice in view.notices:
            if notice.text not in known:
                self.tell(notice.text)
        flagged = last.clock.flagged if last and last.clock else ()
        for side in view.clock.flagged if view.clock else ():
            if side not in flagged:
                self.tell(f"{side} has run out of time")
        self._expected = view.expected or (None if view.settled else self._expected)
        self._follow_board(view)
        self._ask([*self._requests(view)])

    def tell(self, message: str) -> None:
        """Say news that no view shows, such as a plug-in's."""
        self._add(self._in_words(message), _Lifetime.NEWS)

    def reply(self, text: str) -> None:
        """Answer the user, in place of the last answer."""
        self._drop(_Lifetime.STATE)
        self._add(self._in_words(text), _Lifetime.STATE)

    def _requests(self, view: View) -> Iterator[str]:
        if self._trouble:
            return iter([self._trouble])
        # The table settles a doubt about a copied move by itself, once the hands are still.
        copied = len(self._expected.before) if self._expected and self._expected.player else None
        return requests_in(view, with_question=all(each.ply != copied for each in view.questions[:1]))

    def _ask(self, requests: list[str]) -> None:
        texts = [*map(sentence, requests)]
        self.utterances = [
            each for each in self.utterances if each.lifetime is not _Lifetime.REQUEST or each.text in texts
        ]
        asked = {each.text for each in self.utterances if each.lifetime is _Lifetime.REQUEST}
        for text in texts:
            if text not in asked:
                self._add(text, _Lifetime.REQUEST)

    def _follow_game(self, view: View, last: View | None) -> None:
        game = view.history.game
        if last is None or last.stored_game.number != view.stored_game.number:
            self._drop(_Lifetime.MOVE, _Lifetime.STATE)
            self._expected, self._was_wrong = None, False
            self._begin(view)
            return
        before = last.history.game
        kept = shared_plies(before.moves, game.moves)
        if kept < min(last.plies, view.plies) and self._is_copy(last, kept) and self._is_copy(view, kept):
            # The table has only settled that the copy was the opponent's move, as the player was told.
            kept += 1 + shared_plies(before.moves[kept + 1 :], game.moves[kept + 1 :])
        if kept < max(len(before.moves), len(game.moves)):
            self._drop(_Lifetime.STATE)
            self._was_wrong = False
            self._withdraw(last.history, kept)
            self._announce(view, kept)
            if kept == len(game.moves) and view.mode is Mode.PLAY:
                self._add(turn_words(view), _Lifetime.STATE)
        else:
            self._confirm(view, last)
        self._follow_illegal_move(view, last)
        if game.result != before.result:
            self.tell("The game goes on" if game.result == "*" else result_words(view))

    def _begin(self, view: View) -> None:
        if view.plies:
            self._add(f"Game {view.stored_game.number}. {last_move_words(view)}", _Lifetime.STATE)
        else:
            self._add("New game", _Lifetime.STATE)
        if view.mode is Mode.OVER:
            self._add(result_words(view), _Lifetime.STATE)
        elif view.mode is Mode.PLAY:
            self._add(turn_words(view), _Lifetime.STATE)

    def _withdraw(self, history: History, kept: int) -> None:
        self.utterances = [
            each for each in self.utterances if each.lifetime is not _Lifetime.MOVE or each.ply < kept
        ]
        count = len(history.game.moves) - kept
        if count:
            first = move_words(history, kept)
            self.tell(
                f"Withdrawn: {first}" if count == 1 else f"Withdrawn: {count} moves, starting with {first}"
            )

    def _announce(self, view: View, kept: int) -> None:
        history, plies = view.history, len(view.history.game.moves)
        oldest = min(kept, plies - 2)
        self.utterances = [
            each for each in self.utterances if each.lifetime is not _Lifetime.MOVE or each.ply >= oldest
        ]
        if plies - kept > _MOST_MOVES:
            self._add(f"{plies - kept} moves were added. {last_move_words(view)}", _Lifetime.MOVE, plies - 1)
            return
        for ply in range(kept, plies):
            move = history.game.moves[ply]
            if self._expected and self._is_copy(view, ply):
                # The check is repeated, since a quick player cuts the request short.
                self._add(
                    f"Done{check_words(self._expected.move.text, history.setup.game)}", _Lifetime.MOVE, ply
                )
                if view.mode is Mode.PLAY and ply == plies - 1:
                    self._add(turn_words(view), _Lifetime.STATE)
            else:
                self._add(move_words(history, ply) + ", unsure" * (not move.sure), _Lifetime.MOVE, ply)

    def _is_copy(self, view: View, ply: int) -> bool:
        """Whether that ply is the move that was asked for, or is going to be recorded as it."""
        expected, game = self._expected, view.history.game
        if not expected or len(expected.before) != ply or view.mode is Mode.MATCHING:
            return False
        if expected.player is None:
            return game.moves[ply].move == expected.move.move
        return expected.status_in(view.stored_game.number, game) in (CopyStatus.MADE, CopyStatus.POSSIBLE)

    def _confirm(self, view: View, last: View) -> None:
        """Say that the question that was asked is settled, whether by an answer or by the readings."""
        if last.questions and (ply := last.questions[0].ply) not in view.history.plies_in_doubt:
            question = sentence(question_words(last.history, last.questions[0]))
            if any(each.text == question for each in self.utterances):
                self._add(f"Confirmed: {move_words(view.history, ply)}", _Lifetime.MOVE, ply)

    def _follow_illegal_move(self, view: View, last: View) -> None:
        game = view.history.game
        now, before = ([move.move for move in each.continuation[:1]] for each in (game, last.history.game))
        if now and now != before:
            reasons = (each.reason for each in game.unexplained if each.kind == "illegal-move")
            why = next(reasons, "").partition(": ")[2]
            self.tell(f"Illegal move: {why}" if why else "Illegal move")

    def _follow_board(self, view: View) -> None:
        """Someone who can't see the prompt go must be told that the pieces have been put right."""
        if view.mode is Mode.MATCHING or (view.mode is Mode.PLAY and (view.fixes or view.unseated)):
            self._was_wrong = not view.carrying
        elif view.mode is not Mode.PLAY:
            self._was_wrong = False
        elif self._was_wrong and view.settled:
            self._was_wrong = False
            turn = "" if view.instructions else f". {sentence(turn_words(view))}"
            self._add(f"The board is right{turn}", _Lifetime.STATE)

    def _in_words(self, text: str) -> str:
        return text_words(text, self._view.history.setup.game) if self._view else text

    def _drop(self, *lifetimes: _Lifetime) -> None:
        self.utterances = [each for each in self.utterances if each.lifetime not in lifetimes]

    def _add(self, text: str, lifetime: _Lifetime, ply: int = 0) -> None:
        self._count += 1
        self.utterances.append(Utterance(self._count, sentence(text), lifetime, ply))
        alike = [each for each in self.utterances if each.lifetime is lifetime]
        if len(alike) > _MOST_NEWS:
            self.utterances.remove(alike[0])
