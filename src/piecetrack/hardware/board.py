"""One physical board, as its board file describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import PAD, Layout
from piecetrack.core.readings import Sensor, Storage
from piecetrack.games.chess.origins import SLOTS
from piecetrack.planner.settings import GantrySettings
from piecetrack.record.setup import Setup

DEFAULT_WIRE = "lines"
"""The name of the line protocol, which a board speaks unless its board file names another."""
PADS_PER_CHIP = 12


@dataclass(frozen=True)
class GpioMatrix:
    """Switches between driven rows and sensed columns. Channel = row * len(columns) + column."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]
    """Both are BCM pin numbers."""

    @property
    def channel_count(self) -> int:
        return len(self.rows) * len(self.columns)


@dataclass(frozen=True)
class TouchChip:
    """One MPR121. The nth chip of a board has the channels 12n to 12n + 11."""

    address: int
    bus: int = 1
    multiplexer: int | None = None
    """The address of the TCA9548A that it is behind, if any."""
    branch: int = 0


@dataclass(frozen=True)
class TouchChips:
    """The MPR121 chips of a board, and their thresholds for a touch and a release."""

    chips: tuple[TouchChip, ...]
    touch: int = 12
    release: int = 6

    @property
    def channel_count(self) -> int:
        return PADS_PER_CHIP * len(self.chips)


@dataclass(frozen=True)
class Board:
    """A board's sensors, wiring and fittings. The defaults describe a board with no board file."""

    sensor: Sensor = Sensor.PRESENCE
    storage: Storage = Storage.NONE
    size: tuple[int, int] = (8, 8)
    channels: tuple[str | None, ...] = ()
    """The cell on each channel, or None for one that is not wired. Empty: the order of `squares`."""
    inverted: frozenset[int] = frozenset()
    """Channels that send 1 for an empty cell."""
    leds: tuple[str | None, ...] = ()
    """The cell under each LED. Empty: the same as the channels."""
    slots: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Where storage cells lie, in squares from the centre of a1. Those left out lie in their usual places."""
    lcd_columns: int = 16
    wire: str = DEFAULT_WIRE
    """The name of its protocol."""
    baud: int | None = None
    """None: the protocol's usual speed."""
    gpio: GpioMatrix | None = None
    mpr121: TouchChips | None = None
    gantry: GantrySettings | None = None
    layout: Layout | None = field(default=None, compare=False, repr=False)
    """The cells of the game that is played on it, if that is known. A board file does not hold them."""

    def fitted_to(self, layout: Layout) -> "Board":
        """This board under a game with these cells."""
        return replace(self, size=(layout.columns, layout.rows), layout=layout)

    @property
    def has_named_cells(self) -> bool:
        """If so, `size` says nothing of its shape."""
        return self.layout is not None and not self.layout.is_rectangle

    @property
    def grid(self) -> Layout:
        """Where the cells lie."""
        return self.layout if self.layout and self.has_named_cells else Layout(*self.size)

    @property
    def squares(self) -> tuple[str, ...]:
        """The cells that are not storage: a rectangle's in reading order, and named ones as listed."""
        if self.has_named_cells:
            return self.grid.names[: self.grid.grid_size]
        return reading_order(self.size)

    @property
    def stated_size(self) -> tuple[int, int] | None:
        """The size that a game must have. None for a board that says nothing of its grid."""
        return self.size if not self.has_named_cells and (self.channels or self.size != Board.size) else None

    @property
    def wiring(self) -> tuple[str | None, ...]:
        """The cell on each channel."""
        return self.channels or self.squares

    @property
    def led_order(self) -> tuple[str | None, ...]:
        """The cell under each LED."""
        return self.leds or self.wiring


def reading_order(size: tuple[int, int]) -> tuple[str, ...]:
    """The grid as a page is read: the far row first, each from left to right."""
    columns, rows = size
    return tuple(f"{chr(ord('a') + column)}{row}" for row in range(rows, 0, -1) for column in range(columns))


def storage_cells(board: Board) -> tuple[str, ...]:
    """The cells beside the grid. The slots are chess's, unless the board or its game names others."""
    if board.storage != Storage.SLOTS:
        return (PAD,) if board.storage == Storage.OFFBOARD else ()
    if board.layout and (slots := board.layout.names[board.layout.grid_size :]):
        return SLOTS if set(slots) == set(SLOTS) else slots
    named = dict.fromkeys(cell for cell in (*board.slots, *board.channels) if cell and ":" in cell)
    return SLOTS if set(named) <= set(SLOTS) else tuple(named)


def sized_for(board: Board, setup: Setup) -> Setup:
    """The setup with the size that the board states. Raises `SetupError` if it has another."""
    size = board.stated_size
    if size and setup.size not in (None, size):
        cause = "the board file is for {}x{}, and the game for {}x{}".format(*size, *setup.size or ())
        raise SetupError("size", cause)
    return replace(setup, size=size) if size else setup
