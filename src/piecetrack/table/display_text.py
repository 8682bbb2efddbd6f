"""Names a piece of a game with no rules in the few columns of a character display."""

from collections.abc import Sequence
from string import digits

from piecetrack.record.history import History

COLUMNS = 16


def naming(history: History, piece: str, forms: Sequence[str]) -> str:
    """The fullest name of a piece that fits one of these forms, in which `{}` stands for it.

    If none does, the name is cut short and stands alone.
    """
    side, _, name = piece.partition(":")
    label, initial = history.label(piece, None), _initial(side, history.setup.sides)
    words = label.partition(" ")[2]
    # Unlike a part of its label, a piece's name is sure to tell it from the others of its side.
    names = label, f"{initial} {words}", f"{side} {name}", f"{initial} {name}"
    texts = (*(form.replace("{}", each) for each in names for form in forms), *names)
    if text := next((text for text in texts if len(text) <= COLUMNS), None):
        return text
    number = name[len(name.rstrip(digits)) :][-4:]
    return f"{initial[:4]} {name}"[: COLUMNS - len(number)] + number


def _initial(side: str, sides: Sequence[str]) -> str:
    """As few of its first letters as tell a side from the others: `Blu` beside `black`."""
    others = [each.casefold() for each in sides if each.casefold() != side.casefold()]
    starts = (side[:length] for length in range(1, len(side)))
    unique = (start for start in starts if not any(each.startswith(start.casefold()) for each in others))
    return next(unique, side).capitalize()
