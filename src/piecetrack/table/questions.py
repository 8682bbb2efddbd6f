"""Questions for the players about unsure moves and assumed promotions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from piecetrack.record.history import History

_FRESH_PLIES = 2


@dataclass(frozen=True, slots=True)
class Question:
    """A doubt about one ply, with the moves that the players can choose from."""

    ply: int
    text: str
    choices: Mapping[str, str]
    """Each move that it could have been, and its text. The one on the record is first."""
    is_promotion: bool = False


def questions(history: History) -> list[Question]:
    """A promotion just made comes first. Then the earliest doubt, since its answer often settles the rest."""
    plies = len(history.game.moves)

    def urgency(question: Question) -> tuple[int, int]:
        fresh = question.ply >= plies - _FRESH_PLIES
        return (1 if not question.is_promotion else 0 if fresh else 2), question.ply

    return sorted(_open_questions(history), key=urgency)


def _open_questions(history: History) -> Iterator[Question]:
    for ply in history.plies_in_doubt:
        move = history.game.moves[ply]
        if not move.sure:
            choices = {move.move: move.text} | {
                name: history.move_text(ply, name) for name in move.alternatives
            }
            yield Question(
                ply, f"Was it {history.move_number(ply)} {' or '.join(choices.values())}?", choices
            )
        else:
            text = f"{history.move_number(ply)} {move.text}: what did it become?"
            yield Question(ply, text, history.promotions(ply), is_promotion=True)
