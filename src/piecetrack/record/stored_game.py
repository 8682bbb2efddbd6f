"""A game as the table keeps it, and the events that describe a change to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, count
from operator import is_not

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF, Layout
from piecetrack.core.stacks import named
from piecetrack.games import FREE
from piecetrack.record.clock import Clock
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.entries import placed_cells
from piecetrack.record.events import Doubted, Ended, Event, Moved, Withdrawn
from piecetrack.record.game import Game, Move, Unexplained
from piecetrack.record.setup import Setup

START = -1
"""In `StoredGame.confirmed`: the starting position, which also fixes the board's rotation."""


@dataclass(frozen=True)
class GameEdit:
    """A change to a stored game. Whatever is left out stays as it is."""

    tags: Mapping[str, str] = field(default_factory=dict)
    """An empty value removes a tag."""
    result: str | None = None
    """Such as `1-0`, `draw`, or the name of the side that won."""
    correction: tuple[int, str] | None = None
    """A ply, and the move that it really was, as a user spells it."""
    main_line: tuple[str, ...] | None = None
    """The text of every move of the line that is to be the main one, and of its continuation."""
    deleted: bool | None = None
    unexplained: tuple[Unexplained, ...] | None = None
    """Only to reverse an edit: what had gone unexplained in the main line that comes back."""


@dataclass(frozen=True)
class StoredGame:
    """A game with its number, setup and tags, and what the user has confirmed of it."""

    number: int
    setup: Setup
    game: Game
    tags: Mapping[str, str] = field(default_factory=dict)
    begun: bool = False
    """Whether the pieces have stood ready."""
    closed_ms: int | None = None
    """Once the result is final: when play ended. No later reading can change the game."""
    confirmed: frozenset[int] = frozenset()
    """The plies that the user has entered or confirmed. They are never read anew."""
    follows: int | None = None
    """The number of the game that it branched from."""
    at_ms: int = field(default=0, compare=False)
    """When the game last changed."""
    deleted: bool = False
    undo: tuple[GameEdit, ...] = ()
    """For each of the user's latest edits, oldest first, the edit that reverses it."""
    clock: ClockRecord | None = None
    """A table gives one to the game in progress if it has a `TimeControl` tag."""

    def clock_at(self, ms: int) -> Clock | None:
        """Its clock at a table's time, or at its last move or act if that is later. It replays the game."""
        return self.clock.timing(self.game).clock.at(ms) if self.clock else None

    @property
    def closed(self) -> bool:
        return self.closed_ms is not None

    @property
    def is_played(self) -> bool:
        """Pieces on their start cells are no game yet, nor is clearing them away."""
        game = self.game
        if game.moves or game.continuation or game.variations or game.result != "*":
            return True  # with no moves, a result is a forfeit
        if game.placed and not game.start:
            return True
        start = placed_cells(game)
        return any(aside.cell not in (None, start.get(aside.piece)) for aside in game.asides)


def unplayed_game(setup: Setup, ms: int, rotation: int = 0) -> Game:
    """A game with no moves, and every piece at its start."""
    size = setup.layout.columns, setup.layout.rows
    if setup.game == FREE:
        cells = {piece: setup.layout.numbers[cell] for piece, cell in setup.start_cells.items()}
        position, stacks = named(cells, setup.layout)
        off = tuple(piece for piece in setup.pieces if piece not in cells)
        game = Game(FREE, (), position, off, start=setup.start, began_ms=ms, size=size, stacks=stacks)
        return replace(game, placed=position, placed_stacks=stacks)
    rules = setup.rules
    standing = sorted((cell, piece) for piece, cell in rules.pieces.items() if cell != OFF)
    position = {setup.layout.names[cell]: piece for cell, piece in standing}
    return Game(setup.game, (), position, (), start=rules.fen, began_ms=ms, rotation=rotation, size=size)


def without_play(stored_game: StoredGame) -> StoredGame:
    """The same stored game as it was before it began."""
    return replace(
        stored_game,
        game=unplayed_game(stored_game.setup, stored_game.game.began_ms),
        begun=False,
        closed_ms=None,
        confirmed=frozenset(),
        clock=stored_game.clock and replace(stored_game.clock, acts=()),
    )


def shared_plies(ours: tuple[Move, ...], theirs: tuple[Move, ...]) -> int:
    """For how many plies two games have the same moves."""
    for ply in replaced_plies(ours, theirs):
        one, other = ours[ply], theirs[ply]
        # Only among named cells, whose captures are written so, can one text take different pieces.
        takes_another = " x " in one.text and one.captured != other.captured
        if one.text != other.text or one.move != other.move or takes_another:
            return ply
    return min(len(ours), len(theirs))


def has_same_moves(one: Game, other: Game) -> bool:
    """Whether two games have the same main line, whatever their continuations."""
    return len(one.moves) == len(other.moves) == shared_plies(one.moves, other.moves)


def replaced_plies(ours: tuple[Move, ...], theirs: tuple[Move, ...]) -> Iterator[int]:
    """The plies at which they hold different objects. Versions of one game share nearly all."""
    return compress(count(), map(is_not, ours, theirs))


def changes(before: Game, after: Game, ms: int) -> Iterator[Event]:
    """The events that turn one version of a game into another. A change of confidence alone has none."""
    kept = shared_plies(before.moves, after.moves)
    for ply in reversed(range(kept, len(before.moves))):
        yield Withdrawn(ms, ply, before.moves[ply])
    for ply in replaced_plies(before.moves[:kept], after.moves):
        old, new = before.moves[ply], after.moves[ply]
        if (old.sure, old.alternatives) != (new.sure, new.alternatives):
            yield Doubted(ms, ply, new.sure, new.alternatives)
    for ply in range(kept, len(after.moves)):
        yield Moved(ms, ply, after.moves[ply])
    if (before.result, before.winner) != (after.result, after.winner):
        yield Ended(ms, after.result, after.winner)


def setup_of(game: Game, default_setup: Setup) -> Setup:
    """A setup for a free game that has none. Pieces keep the default setup's order, labels and tags.

    A game does not say where named cells lie, so it raises `CommandError` unless the default setup has them.
    """
    cells, default = placed_cells(game), default_setup
    stacked = (piece for stack in game.stacks.values() for piece in stack)
    theirs = dict.fromkeys((*cells, *game.position.values(), *stacked, *game.off))
    pieces = tuple({piece: None for piece in default.pieces if piece in theirs} | theirs)
    used = {*game.placed, *game.position, *(aside.cell for aside in game.asides if aside.cell)}

    def reordered(values: tuple[str, ...]) -> tuple[str, ...]:
        known = dict(zip(default.pieces, values, strict=False))
        return tuple(known.get(piece, "") for piece in pieces) if known else ()

    is_same_size = game.size == (default.layout.columns, default.layout.rows)
    named_cells = default.cells if is_same_size else ()
    if not used <= Layout(*game.size, named=named_cells).numbers.keys():
        raise CommandError("that game needs a board with other cells")
    return replace(
        default,
        game=FREE,
        size=None if named_cells else game.size,
        cells=named_cells,
        picture=default.picture if is_same_size else None,
        pieces=pieces,
        labels=reordered(default.labels),
        tag_ids=reordered(default.tag_ids),
        start=" ".join(cells.get(piece, "-") for piece in pieces) if game.start else None,
    )
