"""What a view asks of the players, as sentences that hold for as long as it asks."""

from collections.abc import Iterator

from piecetrack.table.instructions import centring_request
from piecetrack.table.mode import Mode
from piecetrack.table.speech.words import move_words, question_words, text_words
from piecetrack.table.view import View

_FEW_CELLS = 3


def requests_in(view: View, *, with_question: bool = True) -> Iterator[str]:
    """In the order in which to act on them. A question comes before the reply, which it may change."""
    game = view.history.setup.game
    if view.mode is Mode.WAITING:
        yield "Set up the pieces"
        if len(view.fixes) <= _FEW_CELLS:  # a count would be said again for each piece
            yield from (fix.text for fix in view.fixes)
    elif view.mode is Mode.REVIEW and view.plies and not (view.instructions or view.carrying):
        number = view.history.move_number(view.plies - 1).rstrip(".")
        yield f"The board shows move {number}, {move_words(view.history, view.plies - 1)}"
    elif view.carrying or view.mode not in (Mode.PLAY, Mode.OVER):
        # The reason stands before every instruction, and is worth saying once.
        if view.why and view.prompt.startswith(f"{view.why}. "):
            yield text_words(view.why, game)
        yield text_words(view.prompt.removeprefix(f"{view.why}. "), game)
    elif view.fixes:
        yield view.prompt
    else:
        if view.unseated:
            yield centring_request(view.unseated)
        if view.questions and with_question:
            yield question_words(view.history, view.questions[0])
        if view.expected:
            move = move_words(view.history, view.plies, view.expected.move.move)
            yield f"{view.expected.player} plays: {move}" if view.expected.player else f"Play {move}"
        elif view.instructions:
            yield view.instructions[0].text
        elif view.unfinished:
            yield text_words(view.unfinished, game)
