"""A port at which the board makes the connection, as when it dials in."""

import asyncio
from abc import abstractmethod
from collections import deque
from typing import NoReturn

from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.base import Transport

_MOST_WAITING = 2
_LAST_READS = 2
"""A connection that has been replaced may still hold moves, so it is read this many more times."""


class IncomingTransport(Transport):
    """A transport that the board has opened."""

    _reads_left: int | None = None
    _why_ended = ""

    @classmethod
    async def open(cls, port: str, settings: PortSettings) -> NoReturn:
        raise PortError(f"only the board can connect to {port}")

    @property
    def has_ended(self) -> bool:
        return self._reads_left is not None

    def end(self, why: str) -> None:
        """Have `read` raise `PortError` once it has given what has already arrived."""
        if self._reads_left is None:
            self._reads_left, self._why_ended = _LAST_READS, why
            asyncio.get_running_loop().call_soon(self.notify)

    def read(self) -> bytes:
        if self._reads_left is None:
            return self._read()
        if not self._reads_left or not (data := self._read()):
            raise PortError(self._why_ended)
        self._reads_left -= 1
        asyncio.get_running_loop().call_soon(self.notify)
        return data

    async def close(self) -> None:
        self.release()

    @abstractmethod
    def release(self) -> None:
        """What `close` does, which never has to wait."""

    @abstractmethod
    def _read(self) -> bytes:
        """What `read` does until `end`."""


class IncomingPort:
    """The connections that one board makes, in order. Each ends the one before, which may be half dead."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._waiting: deque[IncomingTransport] = deque()
        self._newest: IncomingTransport | None = None
        self._has_waiting = asyncio.Event()

    def offer(self, transport: IncomingTransport) -> None:
        if self._newest:
            self._newest.end(f"{self.name} has connected again")
        if len(self._waiting) == _MOST_WAITING:
            self._waiting.popleft().release()
        self._waiting.append(transport)
        self._newest = transport
        self._has_waiting.set()

    async def accept(self) -> Transport:
        """Wait for the next connection. The caller closes it."""
        while not self._waiting:
            self._has_waiting.clear()
            await self._has_waiting.wait()
        return self._waiting.popleft()

    def close(self) -> None:
        """Release the connections that have not been accepted."""
        while self._waiting:
            self._waiting.popleft().release()
