"""The protocol for a user's own game. docs/own-rules.md is its manual."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Play:
    """A move, by what it does to the board. With no `target`, it is a pass."""

    target: str | None = None
    origin: str | None = None
    """None: the piece comes from off the board."""
    kind: str | None = None
    """What then stands on the target. A piece that comes in needs one."""
    takes: Sequence[str] = ()
    turns: Mapping[str, str] = field(default_factory=dict)
    """Other pieces that stay where they are, and what each becomes."""
    via: Sequence[str] = ()
    """Where the piece may touch down on the way."""
    text: str | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """One moment of a game, as a `Rulebook` is given it."""

    board: Mapping[str, str]
    side: str
    """Whose turn it is."""
    history: Sequence[Play]


class Rulebook:
    """The base class of a user's own rules. Two sides take turns, and a side with no move passes."""

    size: tuple[int, int] = (8, 8)
    sides: tuple[str, str] = ("white", "black")
    kinds: Sequence[str] = ()
    """Each is a side and a name, such as `white man`."""
    start: Mapping[str, str] = {}
    lines: Sequence[tuple[str, str]] = ()
    """The lines to draw on the board, each from one cell to another. With none, it is chequered."""

    def plays(self, turn: Turn) -> Iterable[Play]:
        """The legal moves."""
        raise NotImplementedError(f"{type(self).__name__} has no method plays")

    def result(self, turn: Turn) -> str:
        """`1-0` if the side called white has won, or else the first side; `0-1`; `1/2-1/2`; or `*`."""
        return "*"
