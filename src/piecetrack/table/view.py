"""All that a terminal, a page, LEDs or an LCD show of a table. Cells are in the game's own orientation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from piecetrack.core.readings import Light
from piecetrack.record.clock import Clock
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame, shared_plies
from piecetrack.table.expected import Expected
from piecetrack.table.mode import Mode
from piecetrack.table.questions import Question


@dataclass(frozen=True, slots=True)
class Figure:
    """One piece."""

    name: str
    label: str
    kind: str
    """Its letter, if the game has kinds of piece."""
    cell: str | None
    """A square, a slot, or None for anywhere else."""


@dataclass(frozen=True, slots=True)
class Fix:
    """A cell that differs from the game, and what should be there."""

    cell: str
    piece: str | None
    """The piece that belongs there. None: it should be empty."""
    text: str


@dataclass(frozen=True, slots=True)
class Instruction:
    """A piece to carry. An end is None where it is beside the board, and not in a slot."""

    piece: str | None
    origin: str | None
    target: str | None
    text: str
    unseen: bool = False
    """Whether the sensors may not show it, as on a shared cell. The player then confirms it with `skip`."""


@dataclass(frozen=True, slots=True)
class Notice:
    """What a second look has changed in a game, or would have if the game were not final."""

    text: str
    game: int
    ply: int
    recorded: Move | None
    """What the record has at that ply."""
    other: Move | None
    """What the players may say that it was instead."""
    variation: int | None = None
    """If the game is no longer played: the index of the variation that begins with `other`."""

    def as_of(self, stored_game: StoredGame | None) -> "Notice | None":
        """For the game's latest version. None once the user has settled that ply, or it has changed again."""
        if stored_game is None or self.ply in stored_game.confirmed:
            return None
        game = stored_game.game
        if self.recorded and not shared_plies(game.moves[self.ply :], (self.recorded,)):
            return None
        if self.variation is None or self.other is None:
            return self
        lines = enumerate(game.variations)
        found = [n for n, line in lines if line.ply == self.ply and shared_plies(line.moves, (self.other,))]
        return replace(self, variation=found[-1]) if found else None


@dataclass(slots=True)
class View:
    """A snapshot of what a table shows: the position, the prompt, the questions and the lights."""

    mode: Mode
    stored_game: StoredGame
    """The game in progress, or under review."""
    plies: int
    """How many of its moves lead to the position shown."""
    history: History
    figures: Sequence[Figure]
    """Several may be on one cell. Those are listed first come first, here and in `standing`."""
    last: Sequence[str]
    threatened: Sequence[str]
    sensed: Mapping[str, str]
    """The cells that read anything, and what: one character, or tags joined by `+`."""
    sensors: Mapping[str, str]
    """The sensor under each cell."""
    standing: Sequence[Figure] | None = None
    """While the player is being guided to `figures`: where the pieces are just now, as far as is known."""
    undecided: StoredGame | None = None
    """Before the first move: the last game, if it has no result."""
    settled: bool = False
    """Whether the hands have been still a while and, in play, the board agrees with the game."""
    carrying: bool = False
    why: str | None = None
    """The reason for the instructions, if it is not obvious."""
    prompt: str = ""
    display: str = ""
    """The prompt, short enough for a character LCD."""
    in_hand: str | None = None
    destinations: Sequence[str] = ()
    fixes: Sequence[Fix] = ()
    unseated: Sequence[Fix] = ()
    """The pieces that stand too far off centre to be read."""
    notices: Sequence[Notice] = ()
    questions: Sequence[Question] = ()
    instructions: Sequence[Instruction] = ()
    """The first is the one asked for."""
    progress: tuple[int, int] | None = None
    lit: dict[str, Light] = field(default_factory=dict)
    clock: Clock | None = None
    """That of the game in progress, when this view was made. Its `at` gives it at a later time."""
    expected: Expected | None = None
    """The move that the `instructions` ask the player to copy."""
    unfinished: str | None = None
    """The request for the rest of a move that is part-way done."""

    @property
    def sides(self) -> tuple[str, ...]:
        """The game's own names for its sides, in the order in which they move."""
        return self.stored_game.setup.sides

    @property
    def to_move(self) -> str | None:
        """The side whose turn it is in the position shown. None in a game without turns."""
        return self.history.side_to_move(self.plies)

    @property
    def lights(self) -> dict[str, Light]:
        """By the sensors' own names."""
        return {self.sensors[cell]: light for cell, light in self.lit.items()}
