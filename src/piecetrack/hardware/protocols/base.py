"""The interface of a protocol, and the messages that it gives."""

import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from piecetrack.core.readings import Sensor
from piecetrack.formats.presses import Press
from piecetrack.hardware.port_settings import PortSettings


class ChannelState(NamedTuple):
    """The state of one sensor, given by channel number or, if the board names its own cells, by name."""

    channel: int | str
    state: str
    board_ms: int | None = None


class Scan(NamedTuple):
    """The state of every sensor, one character a channel. With no board file, the order is a8..h8, a7..h1."""

    states: str
    board_ms: int | None = None


class Comment(NamedTuple):
    """Text for the user. Most boards send one only as they start, so it is taken as a sign of a restart."""

    text: str


@dataclass(frozen=True)
class ClockLine:
    """The board has a second line on its display, and wants the game's clock there."""


Message = ChannelState | Scan | Comment | Press | ClockLine


class Vocabulary(NamedTuple):
    """What a board may send beyond squares and states of one character."""

    names: frozenset[str] = frozenset()
    """Its named cells, as `folded` spells them. Digits that are among them are a name, not a channel."""
    has_named_cells: bool = False
    has_tags: bool = False
    scan_length: int = 0


def folded(name: str) -> str:
    """One spelling for any letter case, and for an accent that is sent apart from its letter."""
    return unicodedata.normalize("NFC", name.casefold())


class WireProtocol(ABC):
    """The bytes of one make of board, in both directions. Each connection gets a new instance.

    Only `feed` has to be written. The other defaults describe a board that takes no input.
    """

    port_settings: ClassVar[PortSettings] = PortSettings()
    """How to open this make's port, unless the user says otherwise."""
    sensor: ClassVar[Sensor | None] = None
    """The kind of sensor, if every board of this make has the same."""
    is_binary: ClassVar[bool] = False
    """Whether it can carry only the states 0 and 1."""
    channel_count: ClassVar[int | None] = None
    """How many channels it can carry, if there is a limit."""
    has_leds: ClassVar[bool] = False
    only_on_change: ClassVar[bool] = False
    """Whether it sends a scan only when something changes, and can't be asked for one."""
    pause_seconds: ClassVar[float] = 1.0
    """A silence this long never falls in the middle of a message."""
    silence_advice: ClassVar[str] = "{port} has sent no position: move a piece to send one"
    """What to tell the user if no reading comes after connecting."""
    noise_advice: ClassVar[str | None] = None
    """The same, if bytes do come but make no sense."""

    skipped = 0
    """How many lines or frames made no sense."""
    vocabulary = Vocabulary()
    """The driver sets it before the first `feed`."""

    @abstractmethod
    def feed(self, data: bytes) -> list[Message]:
        """The messages that `data` completes, however the bytes are divided between calls.

        Bytes that make no sense are counted in `skipped`, and never raise.
        """

    def pause(self) -> None:  # noqa: B027
        """Called when the board has been silent for `pause_seconds`, to drop half a message."""

    def encode_scan_request(self) -> bytes:
        """The bytes that make the board send a `Scan`. They are sent on connecting, until one comes."""
        return b""

    def encode_leds(self, leds: str) -> bytes:
        """The bytes that set every LED. `leds` has one character for each: `0`, or a `Light`."""
        return b""

    def encode_text(self, text: str, columns: int) -> bytes:
        """The bytes that put `text` on a display that is `columns` wide."""
        return b""

    def encode_clock(self, text: str) -> bytes:
        """The bytes that put `text` on the display's second line, once the board has sent `ClockLine`."""
        return b""
