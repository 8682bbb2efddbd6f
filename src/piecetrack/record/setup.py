"""What is being played, and on what kind of board."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import TypeVar

from piecetrack.core.errors import ReadingError, SetupError
from piecetrack.core.layout import MAX_COLUMNS, MAX_ROWS, PAD, Layout
from piecetrack.core.readings import STATES, Sensor, Storage
from piecetrack.games import FREE, GO, rules_for
from piecetrack.games.protocol import Rules

_Choice = TypeVar("_Choice", bound=StrEnum)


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
    layout: Layout = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sensor", _choose("sensor", Sensor, self.sensor))
        object.__setattr__(self, "storage", _choose("storage", Storage, self.storage))
        object.__setattr__(self, "size", self.size and tuple(self.size))
        object.__setattr__(self, "labels", tuple(self.labels))
        size, slots = self._free_board() if self.game == FREE else self._ruled_board()
        storage = {Storage.NONE: (), Storage.OFFBOARD: (PAD,), Storage.SLOTS: slots}[Storage(self.storage)]
        object.__setattr__(self, "layout", _layout(*size, storage))

    @property
    def rules(self) -> Rules:
        return rules_for(self.game, self.start, self.size if self.game == GO else None)

    @property
    def start_cells(self) -> dict[str, str]:
        """In a game with no rules: the pieces that have a place to begin, and that place."""
        cells = (self.start or "").split()
        return {piece: cell for piece, cell in zip(self.pieces, cells, strict=False) if cell != "-"}

    def _free_board(self) -> tuple[tuple[int, int], tuple[str, ...]]:
        columns, rows = self.size or (8, 8)
        if not (1 <= columns <= MAX_COLUMNS and 1 <= rows <= MAX_ROWS):
            raise SetupError("size", f"size {columns}x{rows} is outside 1x1 to {MAX_COLUMNS}x{MAX_ROWS}")
        if not self.pieces or isinstance(self.pieces, str):
            raise SetupError("pieces", "a free game needs a list of pieces, such as white:king black:king")
        if len(self.pieces) > columns * rows:
            raise SetupError("pieces", f"{len(self.pieces)} pieces don't fit on a {columns}x{rows} board")
        object.__setattr__(self, "pieces", _numbered(self.pieces))
        if self.labels and len(self.labels) != len(self.pieces):
            raise SetupError("labels", f"{len(self.pieces)} pieces have {len(self.labels)} labels")
        if self.start is not None:
            cells = self.start.lower().split()
            standing, squares = [cell for cell in cells if cell != "-"], _layout(columns, rows, ()).numbers
            if len(cells) != len(self.pieces) or not len(standing) == len(squares.keys() & standing) > 0:
                raise SetupError(
                    "start", "a free game's start is a cell of its own, or -, for each piece in turn"
                )
            object.__setattr__(self, "start", " ".join(cells))
        return (columns, rows), self.pieces

    def _ruled_board(self) -> tuple[tuple[int, int], tuple[str, ...]]:
        rules = self.rules
        if self.size is not None and tuple(self.size) != rules.size:
            raise SetupError("size", "{} is played on {}x{}".format(self.game, *rules.size))
        if self.pieces or self.labels:
            raise SetupError("pieces", f"{self.game} has its own pieces; a list is for a free game")
        object.__setattr__(self, "pieces", ())
        if self.storage == Storage.SLOTS and not rules.slots:
            raise SetupError("storage", f"the pieces of {self.game} have no slots; use offboard or none")
        return rules.size, tuple(rules.slots)


_layout = lru_cache(maxsize=16)(Layout)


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
    if state not in states and not (state == "1" and number >= layout.grid_size):
        expected = ", ".join(map(repr, sorted(states)))
        raise ReadingError(f"a {setup.sensor} sensor reads one of {expected}, not {state!r}")
    return number
