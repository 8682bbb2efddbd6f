"""The interface of a transport."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from piecetrack.hardware.board import Board
from piecetrack.hardware.port_settings import PortSettings


class Transport(ABC):
    """An open port. Every method is called on the loop that opened it, and none may block.

    A transport does not hand bytes over by itself. It calls `notify`, and its user then calls `read`. That
    lets the user tell a silent device from a busy loop: only a `read` that finds nothing proves silence.
    """

    has_leds: ClassVar[bool] = True
    """False if no board on this kind of port can have LEDs."""
    resets_device: ClassVar[bool] = False
    """Whether opening the port may restart the device, as it does an Arduino on USB."""
    has_packets: bool = False
    """Whether each `read` gives one packet, as the device sent it."""
    same_device: str | None = None
    """A port that leads only to this device, if the one that was opened could lead to another next time."""

    _on_ready: Callable[[], None] | None = None

    @classmethod
    @abstractmethod
    async def open(cls, port: str, settings: PortSettings) -> "Transport":
        """Every failure is a `PortError`. Blocking calls belong in `threads.run_in_thread`."""

    @abstractmethod
    def read(self) -> bytes:
        """What has arrived, or nothing. Raises `PortError` once the device has gone."""

    @abstractmethod
    def write(self, data: bytes) -> int:
        """Send as much as fits now, and return how many bytes that was. Only `read` reports a failure."""

    @abstractmethod
    async def close(self) -> None:
        """Release the port. It is called once, after `watch(None)`, and raises nothing."""

    def watch(self, on_ready: Callable[[], None] | None) -> None:
        """Have `notify` call `on_ready` from now on. None ends that."""
        self._on_ready = on_ready

    def notify(self) -> None:
        """For a subclass to call when bytes arrive, the device goes, or there is room after a short write."""
        if self._on_ready:
            self._on_ready()

    def adapt_board(self, board: Board) -> Board:
        """The board as it appears through this port. A port that only carries bytes changes nothing."""
        return board
