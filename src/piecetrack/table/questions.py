"""Questions for the players about unsure moves and assumed promotions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from piecetrack.record.history import History

_FRESH_PLIES = 2
MOST_NUMBERED = 9
"""How many of a question's choices can be answered by number, which is then one key."""


@dataclass(frozen=True, slots=True)
class Question:
    """A doubt about one ply, with the moves that the players can choose from."""

    ply: int
    text: str
    choices: Mapping[str, str]
    """Each move that it could have been, and its text. The one on the record is first, then the likeliest."""
    is_promotion: bool = False


def questions(history: History) -> list[Question]:
    """A promotion just made comes first. Then the doubts, by how much their answers would settle."""
    plies, settled = len(history.game.moves), _errors_settled(history)

    def urgency(question: Question) -> tuple[int, float]:
        if not question.is_promotion:
            return 1, -settled[question.ply]
        return (0 if question.ply >= plies - _FRESH_PLIES else 2), 0

    return sorted(_open_questions(history), key=urgency)


def _errors_settled(history: History) -> dict[int, float]:
    """For each ply in doubt, how many wrong moves its answer can be expected to put right.

    An answer puts the game right if its ply is the first wrong one. The later plies are then decoded again,
    so their doubts count as well.
    """
    doubts = {ply: 1 - history.game.moves[ply].confidence for ply in history.plies_in_doubt}
    right_so_far, later, settled = 1.0, sum(doubts.values()), {}
    for ply, doubt in doubts.items():
        later -= doubt
        settled[ply] = right_so_far * doubt * (1 + later)
        right_so_far *= 1 - doubt
    return settled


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
