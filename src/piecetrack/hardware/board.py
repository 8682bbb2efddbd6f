"""One physical board, as its board file describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from piecetrack.core.readings import Sensor, Storage
from piecetrack.planner.settings import GantrySettings

WIRES = ("lines", "liboard")


@dataclass(frozen=True)
class GpioMatrix:
    """Switches between driven rows and sensed columns. Channel = row * len(columns) + column."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]
    """Both are BCM pin numbers."""


@dataclass(frozen=True)
class TouchChip:
    """One MPR121. The nth chip of a board has the channels 12n to 12n + 11."""

    address: int
    bus: int = 1
    multiplexer: int | None = None
    """The address of the TCA9548A that it hangs on, if any."""
    branch: int = 0


@dataclass(frozen=True)
class TouchChips:
    chips: tuple[TouchChip, ...]
    touch: int = 12
    release: int = 6


@dataclass(frozen=True)
class Board:
    sensor: Sensor = Sensor.PRESENCE
    storage: Storage = Storage.NONE
    size: tuple[int, int] = (8, 8)
    channels: tuple[str | None, ...] = ()
    """The cell on each channel, or None for one that is not wired. Empty: reading order, a8..h8 to a1..h1."""
    inverted: frozenset[int] = frozenset()
    """Channels that send 1 for an empty cell."""
    leds: tuple[str | None, ...] = ()
    """The cell under each LED. Empty: the same as the channels."""
    slots: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Where storage cells lie, in squares from the centre of a1. Those left out lie in their usual places."""
    lcd_columns: int = 16
    wire: str = "lines"
    baud: int | None = None
    """None: the wire format's usual speed."""
    gpio: GpioMatrix | None = None
    mpr121: TouchChips | None = None
    gantry: GantrySettings | None = None

    @property
    def wiring(self) -> tuple[str | None, ...]:
        """The cell on each channel."""
        return self.channels or reading_order(self.size)

    @property
    def led_order(self) -> tuple[str | None, ...]:
        return self.leds or self.wiring


def reading_order(size: tuple[int, int]) -> tuple[str, ...]:
    """The grid as a page is read: the far row first, each from left to right."""
    columns, rows = size
    return tuple(f"{chr(ord('a') + column)}{row}" for row in range(rows, 0, -1) for column in range(columns))
