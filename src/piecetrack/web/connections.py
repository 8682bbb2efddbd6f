"""Accepts connections to a listening socket, within limits, so that they can't take what recording needs.

asyncio's own server accepts all that come, until the process has no descriptor left for its journal or its
board. This takes one at a time, and closes an old one to make room.
"""

import asyncio
import logging
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Literal

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.1
_OTHER_FILES = 150
"""Descriptors that are left for the journal, the board, the plug-ins and the control socket."""
_FEWEST = 16

_MakeProtocol = Callable[[], asyncio.Protocol]
Peer = tuple[object, ...]
"""The host and the port of a connection's other end."""


def affordable_connections(wanted: int) -> int:
    """Raise the limit on open files if need be, as on macOS. Returns how many connections it allows."""
    if sys.platform == "win32":
        return wanted
    import resource

    needed = wanted + _OTHER_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    with suppress(OSError, ValueError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(soft - _OTHER_FILES, _FEWEST)


class _Accepted:
    """One accepted socket. `since` is when it came, or when a use of it last began or ended."""

    def __init__(self, accepted: socket.socket, transport: asyncio.Transport, since: float) -> None:
        self.socket = accepted
        self.transport = transport
        self.since = since
        self.uses: list[str] = []


class Connections:
    """The connections to `listener`, of which at most `most` are open.

    One that is not `in_use` for `idle_seconds` is closed. `on_full` is called when the limit is reached, and
    not again until half of the connections have gone.
    """

    def __init__(
        self, listener: socket.socket, most: int, idle_seconds: float, on_full: Callable[[], None]
    ) -> None:
        self._listener = listener
        self._most = most
        self._idle_seconds = idle_seconds
        self._on_full = on_full
        self._is_full = False
        self._loop = asyncio.get_running_loop()
        self._open: dict[Peer, _Accepted] = {}
        """Ordered by `since`. It may still hold some that have been closed."""
        self._timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def accepting(self, make_protocol: _MakeProtocol) -> AsyncIterator[None]:
        """Accept within the block. Connections that are still open afterwards are left to their protocols."""
        self._listener.setblocking(False)
        task = asyncio.create_task(self._accept_all(make_protocol))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])
            if self._timer:
                self._timer.cancel()

    @contextmanager
    def in_use(self, peer: Peer, use: Literal["request", "stream"]) -> Iterator[None]:
        """Keep a connection from timing out within the block. A stream is the last to make room."""
        if (connection := self._open.get(peer)) is None:
            yield
            return
        connection.uses.append(use)
        self._renew(peer, connection)
        try:
            yield
        finally:
            connection.uses.remove(use)
            self._renew(peer, connection)

    def _renew(self, peer: Peer, connection: _Accepted) -> None:
        if self._open.get(peer) is connection:
            connection.since = self._loop.time()
            self._open[peer] = self._open.pop(peer)

    async def _accept_all(self, make_protocol: _MakeProtocol) -> None:
        while True:
            try:
                accepted, address = await self._loop.sock_accept(self._listener)
                self._make_room(peer := tuple(address[:2]))
                on_connected = partial(self._add, peer, accepted, make_protocol())
                await self._loop.connect_accepted_socket(partial(_Arrival, on_connected), accepted)
            except OSError as error:
                _log.debug("a connection could not be accepted: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)

    def _add(
        self, peer: Peer, accepted: socket.socket, protocol: asyncio.Protocol, transport: asyncio.Transport
    ) -> None:
        self._open[peer] = _Accepted(accepted, transport, self._loop.time())
        self._timer = self._timer or self._loop.call_later(self._idle_seconds, self._close_idle)
        transport.set_protocol(protocol)
        protocol.connection_made(transport)

    def _make_room(self, newcomer: Peer) -> None:
        if newcomer in self._open:
            self._close(newcomer)
        if len(self._open) >= self._most:
            self._forget_closed()
        if len(self._open) < self._most:
            return
        if not self._is_full:
            self._is_full = True
            self._on_full()
        idle = [peer for peer, each in self._open.items() if not each.uses]
        requests = (peer for peer, each in self._open.items() if each.uses == ["request"])
        # If only a few are idle, they are newcomers whose requests are still on the way.
        self._close(idle[0] if len(idle) > self._most // 10 else next(requests, [*idle, *self._open][0]))

    def _close_idle(self) -> None:
        self._forget_closed()
        now = self._loop.time()
        for peer, each in list(self._open.items()):
            if not each.uses and now - each.since >= self._idle_seconds:
                self._close(peer)
        self._timer = self._loop.call_later(self._idle_seconds / 4, self._close_idle) if self._open else None

    def _forget_closed(self) -> None:
        self._open = {peer: each for peer, each in self._open.items() if each.socket.fileno() >= 0}
        self._is_full &= len(self._open) > self._most // 2

    def _close(self, peer: Peer) -> None:
        connection = self._open.pop(peer)
        if connection.socket.fileno() >= 0:
            connection.transport.abort()


class _Arrival(asyncio.Protocol):
    """Hands a new transport over before any of its bytes are read."""

    def __init__(self, on_connected: Callable[[asyncio.Transport], None]) -> None:
        self._on_connected = on_connected

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._on_connected(transport)
