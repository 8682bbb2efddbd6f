"""Boards that dial in over TCP. Each sends `@NAME` or `@NAME KEY`, and then speaks as any live board."""

import asyncio
import logging
import re
import socket
from collections import Counter
from contextlib import suppress
from typing import Self

from piecetrack.core.errors import CommandError
from piecetrack.hardware.transports.dialled import DialledTransport
from piecetrack.plugins.port.hall_ports import HallPorts
from piecetrack.server.hall.hall import BOARD_NAME
from piecetrack.server.hall.keys import HallKeys

_log = logging.getLogger(__name__)

HELLO_SECONDS = 10.0
MOST_UNNAMED = 512
"""How many connections may be waiting to say their hello."""
_LONGEST_HELLO = 256
_FIRST_READ_BYTES = 4096
_ACCEPTS_PER_TURN = 32
_RETRY_SECONDS = 0.1
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\S[^\r\n]*)(?:\r\n?|\n)")
_HELLO = re.compile(rf"@({BOARD_NAME.pattern})(?:\s+(\S+))?\s*")


class DialIn:
    """Accepts boards at `listener` while in an `async with` block. With `keys`, each needs its key."""

    def __init__(self, ports: HallPorts, listener: socket.socket, keys: HallKeys | None) -> None:
        self._ports = ports
        self._listener = listener
        self._keys = keys
        self._unnamed: dict[asyncio.Task[None], str] = {}
        """The task that awaits each hello, oldest first, and the host that it awaits it from."""
        self._sockets: dict[asyncio.Task[None], socket.socket] = {}
        """Those that have not been handed to a board."""
        self._hosts: dict[str, str] = {}
        """Where each board last dialled from."""

    async def __aenter__(self) -> Self:
        self._listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept_all())
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = [self._accepting, *self._sockets]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _accept_all(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                for _ in range(_ACCEPTS_PER_TURN):
                    accepted, address = await loop.sock_accept(self._listener)
                    self._make_room()
                    task = asyncio.create_task(self._greet(accepted, address[0]))
                    self._unnamed[task], self._sockets[task] = address[0], accepted
                    task.add_done_callback(self._forget)
                await asyncio.sleep(0)
            except OSError as error:
                _log.debug("a connection could not be accepted: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)

    def _make_room(self) -> None:
        """The host with the most unnamed connections loses its oldest."""
        if len(self._unnamed) >= MOST_UNNAMED:
            [(busiest, _)] = Counter(self._unnamed.values()).most_common(1)
            oldest = next(task for task, host in self._unnamed.items() if host == busiest)
            del self._unnamed[oldest]
            oldest.cancel()

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._unnamed.pop(task, None)
        if accepted := self._sockets.pop(task, None):
            accepted.close()

    async def _greet(self, accepted: socket.socket, host: str) -> None:
        try:
            name, key, rest = await _read_hello(accepted)
            if self._keys and not self._keys.fits(name, key):
                raise CommandError(f"{name} has {'the wrong' if key else 'no'} key: see `piecetrack keys`")
            port = self._ports.port_for(name)
        except CommandError as error:
            self._ports.warn_once(f"a board at {host} was refused: {error}")
            with suppress(OSError):
                accepted.send(f"# refused: {error}\n".encode())
                accepted.recv(1 << 16)  # with input unread, closing would abort, and lose that line
        except (OSError, EOFError):
            _log.debug("a connection from %s ended before its hello", host)
        else:
            if (earlier := self._hosts.get(port.name, host)) != host and self._ports.is_connected(port.name):
                self._ports.warn_once(
                    f"{name} at {host} has replaced {name} at {earlier}: do two boards share a name?"
                )
            self._hosts[port.name] = host
            task = asyncio.current_task()
            assert task
            port.offer(DialledTransport(port.name, self._sockets.pop(task), rest))


async def _read_hello(accepted: socket.socket) -> tuple[str, str, bytes]:
    """The name, the key if any, and what came after. No error quotes the line, as it may hold a key."""
    loop, data = asyncio.get_running_loop(), b""
    try:
        async with asyncio.timeout(HELLO_SECONDS):
            while not (line := _FIRST_LINE.match(data)) and len(data) < _LONGEST_HELLO:
                if not (more := await loop.sock_recv(accepted, _FIRST_READ_BYTES)):
                    raise EOFError
                data += more
    except TimeoutError:
        raise CommandError(f"it sent no @NAME line within {HELLO_SECONDS:g} seconds") from None
    if not line or not (hello := _HELLO.fullmatch(line[1].decode("ascii", "replace"))):
        raise CommandError(
            "its first line must be @NAME or @NAME KEY; a name is up to 40 letters, digits, - and _"
        )
    return hello[1], hello[2] or "", data[line.end() :]
