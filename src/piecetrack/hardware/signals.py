"""What passes between a board and the program, at each level.

bytes --wire format--> Change, Scan --wiring--> Sensed
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from piecetrack.core.errors import PiecetrackError


class PortError(PiecetrackError):
    """A board can't be reached, or can be no longer. The message says what to fix."""


class Change(NamedTuple):
    """One sensor, by channel number or, if the board names its own cells, by name."""

    channel: int | str
    state: str
    board_ms: int | None = None


class Scan(NamedTuple):
    """Every sensor: one character for each channel."""

    states: str
    board_ms: int | None = None


class Link(Protocol):
    """An open board, before any wiring is applied. Every method but `close` may raise `PortError`."""

    @property
    def skipped(self) -> int:
        """How many lines or frames made no sense."""

    def read(self, timeout: float) -> Sequence[Change | Scan]:
        """Whatever has arrived, as soon as there is anything; nothing after `timeout` seconds."""

    def ask_for_scan(self) -> None: ...

    def light(self, leds: str) -> None:
        """Set every LED, one character each. A board with no way to show them ignores this, and `say`."""

    def say(self, text: str) -> None: ...

    def close(self) -> None: ...


class CellStates(NamedTuple):
    """Cells that were read at one moment. Some may be as they were."""

    states: Mapping[str, str]
    arrived: float
    """By `time.monotonic`."""
    board_ms: int | None = None
    whole: bool = False
    """Whether it covers every sensor that the board has."""


class ConnectionStatus(NamedTuple):
    """The connection came or went, or has something to report."""

    connected: bool
    message: str
