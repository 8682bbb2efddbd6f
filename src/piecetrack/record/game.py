"""The record of a game: its moves, its sensor faults, and the readings that were not explained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Literal

FaultKind = Literal["dead", "stuck", "flickering"]
VariationCause = Literal["takeback", "correction", "after the end"]
UnexplainedKind = Literal[
    "illegal-move",
    "misplaced-piece",
    "board-differs",
    "stray-piece",
    "lost-track",
    "flicker",
    "ambiguous",
    "other",
]

SURE = 0.96
"""A move is sure if its confidence is at least this."""
UNRATED = 0.5
"""The confidence of a move that is unsure, where nothing has measured by how much."""


@dataclass(frozen=True, slots=True)
class Move:
    """One ply. Its cells are in the game's own orientation."""

    move: str
    text: str
    piece: str
    """Empty for a pass."""
    captured: tuple[str, ...]
    at_ms: int
    """When it was announced for good."""
    done_ms: int
    """When the piece landed, as far as the readings show."""
    sure: bool = True
    alternatives: tuple[str, ...] = ()
    promotion_assumed: bool = False
    reasons: tuple[str, ...] = ()
    """What had to be assumed about hands or sensors. Empty for a move seen plainly."""
    confidence: float = 1.0
    """The probability that it is right, if the moves before it are. It is made to agree with `sure`."""
    legal: bool = True
    """False only in a continuation."""

    def __post_init__(self) -> None:
        if self.sure != (self.confidence >= SURE):
            object.__setattr__(self, "confidence", 1.0 if self.sure else UNRATED)


@dataclass(frozen=True, slots=True)
class Fault:
    """A suspect sensor, named as in the readings."""

    cell: str
    kind: FaultKind


@dataclass(frozen=True, slots=True)
class Unexplained:
    """Readings that no legal move accounts for. Its cells are named as in the readings."""

    at_ms: int
    cells: tuple[str, ...]
    reason: str
    then: tuple[str, ...] = ()
    """After an illegal move that stood: the moves that followed it, in the game's notation."""
    kind: UnexplainedKind = "other"
    """What happened, for programs. `reason` says it for people, and its wording may change."""


@dataclass(frozen=True, slots=True)
class Aside:
    """A piece went off the board (no `cell`) or came back, after so many plies."""

    plies: int
    piece: str
    cell: str | None


@dataclass(frozen=True, slots=True)
class Variation:
    """A line that was played and is not the main one. Its moves follow the first `ply` of the main line."""

    ply: int
    cause: VariationCause
    moves: tuple[Move, ...]
    """Empty only if the line leaves the main one with its continuation."""
    continuation: tuple[Move, ...] = ()
    """As in a `Game`."""
    asides: tuple[Aside, ...] = ()
    """In a game with no rules: this line's own, from those after `ply` plies on."""


@dataclass(frozen=True, slots=True)
class Game:
    """The record of one game, as decoded from the readings."""

    game: str
    moves: tuple[Move, ...]
    position: Mapping[str, str]
    """Cell to piece, after the last move."""
    off: tuple[str, ...]
    result: str = "*"
    start: str | None = None
    """The FEN, unless it is the game's usual start."""
    began_ms: int = 0
    """When the pieces stood ready."""
    rotation: int = 0
    """Degrees clockwise by which the game lies turned on the sensors."""
    withdrawn: int = 0
    faults: tuple[Fault, ...] = ()
    unexplained: tuple[Unexplained, ...] = ()
    placed: Mapping[str, str] = field(default_factory=dict)
    """In a game with no rules: cell to piece, as each was set up."""
    asides: tuple[Aside, ...] = ()
    """In a game with no rules: each piece that went off or came back, other than by a move, in order."""
    size: tuple[int, int] = (8, 8)
    variations: tuple[Variation, ...] = ()
    final: bool = False
    """Whether the result has stood so long, or was so given, that only a command can now change the game."""
    continuation: tuple[Move, ...] = ()
    """An illegal move that stood after `moves`, and all that followed it."""
    missed: tuple[str, ...] = ()
    """The sensor of each landing that went unread, named as in the readings."""
    stacks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each cell that has several pieces, and those, first come first. `position` has the last of them."""
    placed_stacks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The same for `placed`."""
    winner: str | None = None
    """In a game with no rules: the side that won."""

    @property
    def sure(self) -> bool:
        return not (self.unexplained or self.continuation) and all(move.sure for move in self.moves)

    @property
    def confidence(self) -> float:
        """The probability that all its moves are right. Unexplained readings count as one more doubt."""
        is_explained = all(each.kind == "illegal-move" for each in self.unexplained)
        return prod(move.confidence for move in self.moves) * (1.0 if is_explained else UNRATED)
