"""The interface of a protocol, and the messages that it gives."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from piecetrack.core.readings import Sensor
from piecetrack.formats.backlog_lines import BacklogLine
from piecetrack.formats.presses import Press
from piecetrack.hardware.analogue.board import AnalogueBoard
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
    by_square: bool = False
    """Whether it gives a chessboard's squares in that order, whatever the wiring."""


class Comment(NamedTuple):
    """Text for the user. Most boards send one only as they start, so it is taken as a sign of a restart."""

    text: str


@dataclass(frozen=True)
class ClockLine:
    """The board has a second line on its display, and wants the game's clock there."""


class Battery(NamedTuple):
    """The charge of the board's battery."""

    percent: int
    is_charging: bool = False


class Advice(NamedTuple):
    """Text for the user, shown once for each connection. `{port}` in it stands for the board's port."""

    text: str


class Reply(NamedTuple):
    """Bytes for the board, such as an acknowledgement. They go in order, ahead of lights and requests."""

    data: bytes


class MoveSteps(NamedTuple):
    """The lifts and landings of a move that the board reports only once it is complete."""

    rows: tuple[ChannelState, ...]


class Promotion(NamedTuple):
    """The player has chosen on the board what a pawn becomes. `move` is in UCI, such as `a7a8n`."""

    move: str


Message = (
    ChannelState
    | Scan
    | Comment
    | Press
    | BacklogLine
    | ClockLine
    | Battery
    | Advice
    | Reply
    | MoveSteps
    | Promotion
)


@dataclass
class BoardMemory:
    """What outlasts a connection. Each new instance of a board's protocol is given the same one."""

    is_reconnecting: bool = False
    """Whether the board has sent a reading on an earlier connection of this run."""
    is_resuming: bool = False
    """Whether this run began with a game under way, which the board may still be following."""
    noted: set[str] = field(default_factory=set)
    """What the protocol has seen of the board in this run. It is never stored."""
    learned: dict[str, Any] = field(default_factory=dict)
    """What the protocol has worked out, such as the board's orientation. Its values must suit JSON."""
    analogue: AnalogueBoard | None = None
    """What follows the levels, on a board that sends those."""


class Vocabulary(NamedTuple):
    """What a board may send beyond squares and states of one character."""

    names: frozenset[str] = frozenset()
    """Its named cells, as `folded` spells them. Digits that are among them are a name, not a channel."""
    has_named_cells: bool = False
    has_tags: bool = False
    scan_length: int = 0
    wiring: tuple[str | None, ...] = ()
    """The cell on each channel, if the game uses it."""
    sensor: Sensor = Sensor.PRESENCE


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
    default_port: ClassVar[str | None] = None
    """The port to use if the user names none, such as `ble`. None stands for the one USB serial port."""
    stores_memory: ClassVar[bool] = False
    """Whether `memory.learned` is kept in the data folder, and so outlasts a restart too."""
    has_leds: ClassVar[bool] = False
    start_delay_seconds: ClassVar[float] = 0.0
    """How long the board needs between connecting and the first command."""
    write_gap_seconds: ClassVar[float] = 0.0
    """How long it needs between two commands."""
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
    """The driver sets this and the next two after `__init__`, and before it calls any method."""
    has_packets = False
    """Whether each `feed` is given exactly one packet, as it is over Bluetooth and HID."""
    now = 0.0
    """When the bytes that `feed` is being given arrived, in seconds."""

    @cached_property
    def memory(self) -> BoardMemory:
        return BoardMemory()

    @abstractmethod
    def feed(self, data: bytes) -> list[Message]:
        """The messages that `data` completes, however the bytes are divided between calls.

        Bytes that make no sense are counted in `skipped`, and never raise.
        """

    def take_held(self) -> list[Message]:
        """Called just before `pause`: the messages that waited for bytes which have not come."""
        return []

    def pause(self) -> None:  # noqa: B027
        """Called when the board has been silent for `pause_seconds`, to drop half a message."""

    @property
    def must_be_polled(self) -> bool:
        """Whether, for now, the board may report changes only when it is asked for a scan."""
        return False

    def encode_start(self) -> Sequence[bytes]:
        """The commands to send first on each connection, one write for each."""
        return ()

    def encode_battery_request(self) -> bytes:
        """The bytes that make the board send its `Battery`. They are sent every minute."""
        return b""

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
