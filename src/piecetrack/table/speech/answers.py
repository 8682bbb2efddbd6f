"""What is said when the user asks, as with `say position`."""

from collections.abc import Iterator

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.table.mode import Mode
from piecetrack.table.speech.requests import requests_in
from piecetrack.table.speech.words import (
    clock_words,
    last_move_words,
    position_words,
    result_words,
    sentence,
    turn_words,
)
from piecetrack.table.view import View


def spoken_answer(what: str, view: View, trouble: str | None, now: int) -> str:
    """`what` is `position`, `clock`, or empty for the last move and what is to be done now."""
    if what == "position":
        return position_words(view)
    if what == "clock":
        return clock_words(view.clock and view.clock.at(now))
    if what:
        raise CommandError(f"{excerpt(what)} can't be said: ask for the position or the clock")
    return " ".join(map(sentence, [*_state(view), *([trouble] if trouble else requests_in(view))]))


def _state(view: View) -> Iterator[str]:
    if view.mode in (Mode.PLAY, Mode.OVER, Mode.MATCHING) and view.plies:
        yield last_move_words(view)
    if view.mode is Mode.OVER:
        yield result_words(view)
    elif view.mode is Mode.PLAY and not view.instructions:
        yield turn_words(view)
