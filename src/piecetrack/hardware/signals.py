"""What the rest of the program receives from a board."""

from collections.abc import Mapping
from typing import NamedTuple

from piecetrack.core.errors import PiecetrackError
from piecetrack.formats.backlog_lines import BacklogLine


class PortError(PiecetrackError):
    """A port can't be opened, or has stopped working. The message says what to fix."""


class CellStates(NamedTuple):
    """The states of cells that were read at one moment. Some may be unchanged."""

    states: Mapping[str, str]
    arrived: float
    """When the host read them, in `time.monotonic` seconds."""
    board_ms: int | None = None
    """The board's own clock, if it sends one."""
    whole: bool = False
    """Whether it covers every sensor that the board has."""
    only_on_change: bool = False
    """Whether the board is silent until something changes, so that even its first scan may follow a lift."""
    pressed: str | None = None
    """The side that pressed its button on the clock. There are then no states."""
    backlog: BacklogLine | None = None
    """What the board says of the readings that it keeps. There are then no states."""


class SensorLevel(NamedTuple):
    """What an analogue sensor gives just now. Until the levels have been learned, only `level` is known."""

    level: int
    rest: int | None = None
    noise: float | None = None
    field: float | None = None
    """Where 1 or -1 is a usual piece."""
    reads: str | None = None
    """`piece`, `faint` or `empty`."""


class ConnectionStatus(NamedTuple):
    """A message for the user: the board was connected or lost, sent a comment, or is set up wrongly."""

    connected: bool
    message: str
    battery: int | None = None
    """The charge of a connected board in percent, if it tells."""
    is_comment: bool = False
    """Whether it only quotes a comment of the firmware, which is meant for the board's builder."""
    fault: str | None = None
    """What is at fault, if someone must see to it: `battery`, or `board` if the board reports it."""
