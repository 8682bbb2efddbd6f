"""What is being played, and on what kind of board."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from math import isfinite
from typing import NamedTuple, TypeVar

from piecetrack.core.errors import ReadingError, SetupError
from piecetrack.core.layout import MAX_CELLS, MAX_COLUMNS, MAX_HELD, MAX_ROWS, PAD, Cell, Layout
from piecetrack.core.readings import (
    FAINT,
    SENSORS_WITH_FAINT,
    STATES,
    TAG_ID,
    Sensor,
    Storage,
    tag_id,
    tags_in,
)
from piecetrack.core.text import excerpt
from piecetrack.games import FREE, GO, rules_for
from piecetrack.games.protocol import Rules

_Choice = TypeVar("_Choice", bound=StrEnum)


CELL_NAME = re.compile(r"(?=.{1,24}$)\w+(-\w+)*")
"""Letters, digits and `_`, with hyphens only inside."""


class Picture(NamedTuple):
    """An image file to draw behind the board, and where its edges lie among the cells' places."""

    path: str
    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The facts in a trace's header. Raises `SetupError` unless they fit together."""

    sensor: Sensor | str = Sensor.PRESENCE
    storage: Storage | str = Storage.NONE
    game: str = "chess"
    start: str | None = None
    """A FEN. For a game with no rules: the cell of each piece in turn, or `-` for one that begins off."""
    size: tuple[int, int] | None = None
    pieces: tuple[str, ...] = ()
    """For a game with no rules, in the order of setting up. Repeated names come back numbered."""
    labels: tuple[str, ...] = ()
    """What players call each of those pieces. Empty, or an empty one: its name."""
    cells: tuple[Cell, ...] = field(default=(), repr=False, hash=False)
    """For a game with no rules: named cells, in place of a `size`."""
    turns: bool = False
    """For a game with no rules: whether the sides move in the order in which their pieces are listed."""
    tag_ids: tuple[str, ...] = ()
    """The id of each piece's tag. Empty, or an empty one: it is not known."""
    picture: Picture | None = None
    layout: Layout = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sensor", _choose("sensor", Sensor, self.sensor))
        object.__setattr__(self, "storage", _choose("storage", Storage, self.storage))
        object.__setattr__(self, "size", self.size and tuple(self.size))
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "cells", tuple(Cell(*cell) for cell in self.cells))
        object.__setattr__(self, "tag_ids", tuple(map(tag_id, self.tag_ids)))
        object.__setattr__(self, "picture", self.picture and Picture(*self.picture))
        size, slots = self._free_board() if self.game == FREE else self._ruled_board()
        storage = {Storage.NONE: (), Storage.OFFBOARD: (PAD,), Storage.SLOTS: slots}[Storage(self.storage)]
        object.__setattr__(self, "layout", _layout(*size, storage, self.cells))

    @property
    def rules(self) -> Rules:
        return rules_for(self.game, self.start, self.size if self.game == GO else None)

    @property
    def start_cells(self) -> dict[str, str]:
        """In a game with no rules: the pieces that have a place to begin, and that place."""
        cells = (self.start or "").split()
        return {piece: cell for piece, cell in zip(self.pieces, cells, strict=False) if cell != "-"}

    @cached_property
    def sides(self) -> tuple[str, ...]:
        """The names of the sides, in the order in which they move."""
        if self.game != FREE:
            return tuple(self.rules.sides)
        spellings: dict[str, str] = {}
        for piece in self.pieces:
            spellings.setdefault(side_of(piece), piece.partition(":")[0])
        return tuple(spellings.values())

    def _free_board(self) -> tuple[tuple[int, int], tuple[str, ...]]:
        columns, rows = self.size or (8, 8)
        if self.cells:
            _check_cells(self.cells, self.size)
        elif not (1 <= columns <= MAX_COLUMNS and 1 <= rows <= MAX_ROWS):
            raise SetupError("size", f"size {columns}x{rows} is outside 1x1 to {MAX_COLUMNS}x{MAX_ROWS}")
        if not self.pieces or isinstance(self.pieces, str):
            raise SetupError("pieces", "a free game needs a list of pieces, such as white:king black:king")
        grid = _layout(columns, rows, (), self.cells)
        if len(self.pieces) > sum(cell.holds for cell in grid.cells):
            board = "these cells" if self.cells else f"a {columns}x{rows} board"
            raise SetupError("pieces", f"{len(self.pieces)} pieces don't fit on {board}")
        object.__setattr__(self, "pieces", _numbered(self.pieces))
        if self.labels and len(self.labels) != len(self.pieces):
            raise SetupError("labels", f"{len(self.pieces)} pieces have {len(self.labels)} labels")
        _check_tag_ids(self.tag_ids, len(self.pieces))
        if self.start is not None:
            object.__setattr__(self, "start", _checked_start(self.start, grid, len(self.pieces)))
        return (columns, rows), self.pieces

    def _ruled_board(self) -> tuple[tuple[int, int], tuple[str, ...]]:
        rules = self.rules
        if self.size is not None and tuple(self.size) != rules.size:
            raise SetupError("size", "{} is played on {}x{}".format(self.game, *rules.size))
        if self.pieces or self.labels:
            raise SetupError("pieces", f"{self.game} has its own pieces; a list is for a free game")
        for name in "cells", "turns", "tag_ids", "picture":
            if getattr(self, name):
                raise SetupError(name, f"{self.game} has its own board and pieces; {name} is for a free game")
        if self.sensor == Sensor.TAG:
            raise SetupError("sensor", f"tags are for a game with no rules; for {self.game}, use piece")
        object.__setattr__(self, "pieces", ())
        if self.storage == Storage.SLOTS and not rules.slots:
            raise SetupError("storage", f"the pieces of {self.game} have no slots; use offboard or none")
        return rules.size, tuple(rules.slots)


_layout = lru_cache(maxsize=16)(Layout)


def side_of(piece: str) -> str:
    """A piece's side, in lower case, since letter case makes no other side."""
    return piece.partition(":")[0].casefold()


def _check_cells(cells: tuple[Cell, ...], size: tuple[int, int] | None) -> None:
    if size is not None:
        raise SetupError("size", "a board has either a size or named cells")
    if len(cells) > MAX_CELLS:
        raise SetupError("cells", f"there are more than {MAX_CELLS} cells")
    for name, x, y, holds, _ in cells:
        if not CELL_NAME.fullmatch(name) or name.casefold() == PAD:
            raise SetupError("cells", f"cell {name!r} is not a word of up to 24 characters, other than {PAD}")
        if not (isfinite(x) and isfinite(y) and 1 <= holds <= MAX_HELD):
            raise SetupError("cells", f"cell {name} needs a place, and room for 1 to {MAX_HELD} pieces")
    name, count = Counter(cell.name.casefold() for cell in cells).most_common(1)[0]
    if count > 1:
        raise SetupError("cells", f"two cells are called {name}")


def _check_tag_ids(tag_ids: tuple[str, ...], pieces: int) -> None:
    if tag_ids and len(tag_ids) != pieces:
        raise SetupError("tag_ids", f"{pieces} pieces have {len(tag_ids)} tags")
    for tag, count in Counter(filter(None, tag_ids)).items():
        if not TAG_ID.fullmatch(tag):
            raise SetupError("tag_ids", f"tag {tag!r} is not up to 32 letters and digits, other than 0")
        if count > 1:
            raise SetupError("tag_ids", f"two pieces have the tag {tag}")


def _checked_start(start: str, grid: Layout, pieces: int) -> str:
    """The start, with each cell spelled as the board spells it."""
    names = start.split()
    counts = Counter(grid.find(name) for name in names if name != "-")
    fits = all(cell is not None and count <= grid.cells[cell].holds for cell, count in counts.items())
    if len(names) != pieces or not (counts and fits):
        raise SetupError("start", "a free game's start is a cell with room, or -, for each piece in turn")
    return " ".join("-" if (cell := grid.find(name)) is None else grid.names[cell] for name in names)


def _choose(name: str, choices: type[_Choice], value: str) -> _Choice:
    try:
        return choices(value)
    except ValueError:
        raise SetupError(name, f"{name} {value!r} is not one of {', '.join(choices)}") from None


def _numbered(names: tuple[str, ...]) -> tuple[str, ...]:
    total = Counter(names)
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        side, _, kind = name.partition(":")
        if not (side and kind and name.isprintable()) or any(mark in name for mark in ' ,;"'):
            raise SetupError("pieces", f'piece {name!r} is not side:name, free of spaces and of , ; "')
        seen[name] += 1
        numbered.append(f"{name}{seen[name]}" if total[name] > 1 else name)
    # Traces ignore letter case, so two slots must differ by more than that.
    name, count = Counter(name.casefold() for name in numbered).most_common(1)[0]
    if count > 1:
        raise SetupError("pieces", f"two pieces would both be called {name}")
    return tuple(numbered)


_STATES: dict[str, frozenset[str]] = {sensor: frozenset(states) for sensor, states in STATES.items()}


def checked_cell(setup: Setup, cell: str, state: str) -> int:
    """The cell's number, if the board has such a cell and it can read so."""
    layout, states = setup.layout, _STATES[setup.sensor]
    number = layout.numbers.get(cell)
    if number is None:
        raise ReadingError(f"this board has no cell {cell!r}")
    if setup.sensor == Sensor.TAG:
        if not all(map(TAG_ID.fullmatch, tags := tags_in(state))) or len(tags) > 2 * MAX_HELD:
            raise ReadingError(f"a tag sensor reads 0, or ids in capitals joined by +, not {excerpt(state)}")
    elif state in FAINT and setup.sensor in SENSORS_WITH_FAINT:
        return number
    elif state not in states and not (state == "1" and number >= layout.grid_size):
        expected = ", ".join(map(repr, sorted(states)))
        raise ReadingError(f"a {setup.sensor} sensor reads one of {expected}, not {state!r}")
    return number
