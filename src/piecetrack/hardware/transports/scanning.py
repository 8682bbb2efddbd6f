"""What the transports for sensors on the computer's own pins share.

Such sensors send nothing by themselves, so a worker thread does what a board's firmware would: it scans them,
and reports each change in the line protocol. Everything above the transport sees an ordinary board.
"""

import asyncio
import threading
import time
from abc import abstractmethod
from collections import deque
from contextlib import closing, suppress
from dataclasses import replace
from typing import Protocol, Self

from piecetrack.core.extras import missing_extra
from piecetrack.hardware.board import DEFAULT_WIRE, Board
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.protocols.lines import SCAN_REQUEST
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.base import Transport
from piecetrack.hardware.transports.threads import run_in_thread

_SCAN_SECONDS = 0.02
_MOST_LINES = 3000
"""With so many changes unread, which takes a minute at least, only the latest state is still reported."""
_FEWEST_CHANNELS = 2  # the line protocol has no shorter scan


class Scanner(Protocol):
    """Sensors that are read with blocking calls."""

    channel_count: int

    def scan(self) -> str:
        """A 0 or a 1 for each channel. Raises `PortError`."""

    def close(self) -> None: ...


class ScanningTransport(Transport):
    """Scans about 50 times a second, even while the loop is busy, and keeps each change until it is read."""

    has_leds = False

    def __init__(self, scanner: Scanner) -> None:
        self._channel_count = max(scanner.channel_count, _FEWEST_CHANNELS)
        self._loop = asyncio.get_running_loop()
        self._lines: deque[bytes] = deque()
        self._error: Exception | None = None
        self._requests = 0
        self._is_closing = False
        self._worker = threading.Thread(
            target=self._scan, args=[scanner], name="piecetrack scan", daemon=True
        )
        self._worker.start()

    @staticmethod
    @abstractmethod
    def open_scanner(settings: PortSettings) -> Scanner:
        """It may block. Every failure is a `PortError`."""

    @classmethod
    async def open(cls, port: str, settings: PortSettings) -> Self:
        return cls(await run_in_thread(lambda: cls.open_scanner(settings), lambda scanner: scanner.close()))

    def read(self) -> bytes:
        if self._error and not self._lines:
            raise self._error
        return b"".join([self._lines.popleft() for _ in range(len(self._lines))])

    def write(self, data: bytes) -> int:
        self._requests += data == SCAN_REQUEST
        return len(data)

    async def close(self) -> None:
        self._is_closing = True
        await run_in_thread(self._worker.join)

    def adapt_board(self, board: Board) -> Board:
        """Spare channels are marked as not wired: six touch chips have 72 pads, not 64."""
        spare = (None,) * (self._channel_count - len(board.wiring))
        return replace(board, wire=DEFAULT_WIRE, channels=board.wiring + spare)

    def _scan(self, scanner: Scanner) -> None:
        reported = None
        with closing(scanner):
            try:
                while not self._is_closing:
                    states, requests = scanner.scan(), self._requests
                    if (states, requests) != reported and len(self._lines) < _MOST_LINES:
                        reported = states, requests
                        self._lines.append(f"{states.ljust(_FEWEST_CHANNELS, '0')}\n".encode())
                        self._notify_from_worker()
                    time.sleep(_SCAN_SECONDS)
            except Exception as error:
                self._error = error
                self._notify_from_worker()

    def _notify_from_worker(self) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            self._loop.call_soon_threadsafe(self.notify)


def missing_package_error(package: str) -> PortError:
    return PortError(missing_extra(package, "pi"))
