"""What every sensor reads just now, and since when."""

from piecetrack.core.layout import Layout
from piecetrack.core.readings import NOT_FAINT, Scan, as_bytes
from piecetrack.games.protocol import EMPTY
from piecetrack.games.rotation import Rotation
from piecetrack.table.slot_memory import SlotMemory


class SensorState:
    """The current reading of each cell, and the time of its last change."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.readings = ["0"] * len(layout.names)
        self.state = bytearray([EMPTY]) * len(layout.names)
        """The same, as `as_bytes` gives it."""
        self.changed_ms = [0] * len(layout.names)
        self.faint: dict[int, str] = {}
        """The cells that read `0`, but not quite: each one's state in `FAINT`."""
        self.slot_contents: dict[str, str] = {}
        """The piece in each slot, as `slot_memory.written` gives it. The journal keeps it."""
        self.slot_memory = SlotMemory()

    @property
    def scan(self) -> Scan:
        return tuple(self.readings)

    @property
    def grid(self) -> bytes:
        return bytes(self.state[: self.layout.grid_size])

    @property
    def stored(self) -> dict[str, str]:
        """What each storage cell reads."""
        size = self.layout.grid_size
        return dict(zip(self.layout.names[size:], self.readings[size:], strict=True))

    @property
    def last_change_ms(self) -> int:
        return max(self.changed_ms)

    def read(self, ms: int, cell: int, state: str) -> None:
        self.readings[cell] = state
        self.state[cell] = as_bytes((state,))[0]
        self.changed_ms[cell] = ms
        self.faint.pop(cell, None)

    def read_faint(self, cell: int, state: str) -> bool:
        """Take a state in `FAINT`. Returns whether it is a change."""
        before = self.faint.pop(cell, NOT_FAINT)
        if state != NOT_FAINT:
            self.faint[cell] = state
        return state != before

    def rotation(self, degrees: int) -> Rotation:
        return Rotation(degrees // 90, self.layout.rotations[degrees // 90])

    def on(self, layout: Layout) -> "SensorState":
        """The same board under another game, whose slots may have other names."""
        other = SensorState(layout)
        for cell, name in enumerate(self.layout.names):
            if name in layout.numbers:
                other.read(self.changed_ms[cell], layout.numbers[name], self.readings[cell])
        if layout.names == self.layout.names:
            other.slot_contents, other.slot_memory = self.slot_contents, self.slot_memory
            other.faint = dict(self.faint)
        return other
