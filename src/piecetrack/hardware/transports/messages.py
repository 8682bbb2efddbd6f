"""The transport for a board whose bytes come in messages, as through an MQTT broker."""

import asyncio
import re
from collections import deque
from collections.abc import Callable

from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.incoming import IncomingTransport

SILENT_SECONDS = 45.0
"""There is no connection to lose, so a board counts as lost once it has ignored two requests for a scan."""
MOST_UNREAD_BYTES = 1 << 16
_GATHER_SECONDS = 0.02
"""Messages that follow each other this closely are read together, which keeps a flood cheap."""
_REMEMBERED = 16
_CLOCK = re.compile(rb"(\d{1,18}),(?:[^,\r\n]+,|\w{16})")


class Repeats:
    """Tells a message that was delivered twice. Only the board's clock can prove that."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_REMEMBERED)
        self._ms = 0

    def is_repeat(self, message: bytes) -> bool:
        if not (clock := _CLOCK.match(message)):
            self._recent.clear()
            return False
        ms, digest = int(clock[1]), hash(message)
        if digest in self._recent and (ms < self._ms or digest == self._recent[-1]):
            return True
        if ms < self._ms:  # the board has restarted
            self._recent.clear()
        self._recent.append(digest)
        self._ms = ms
        return False


class MessageTransport(IncomingTransport):
    """It lasts from a board's first message until the board is lost. `send` is given each whole command.

    With `has_lines`, a message ends its last line, and the board is expected to answer requests for a scan.
    """

    def __init__(self, name: str, send: Callable[[bytes], None], *, has_lines: bool) -> None:
        self._name = name
        self._send = send
        self._has_lines = has_lines
        self._loop = asyncio.get_running_loop()
        self._unread = bytearray()
        self._repeats = Repeats()
        self._heard_at = self._loop.time()
        self._timer: asyncio.TimerHandle | None = None

    def receive(self, message: bytes) -> None:
        if self._has_lines:
            if self._repeats.is_repeat(message):
                return
            message += b"" if message.endswith((b"\n", b"\r")) else b"\n"
        if len(self._unread) + len(message) > MOST_UNREAD_BYTES:
            self.end(f"{self._name} sends more than can be read")
            return
        self._unread += message
        self._heard_at = self._loop.time()
        if not self._timer:
            self._gather()

    def write(self, data: bytes) -> int:
        self._send(data)
        return len(data)

    def release(self) -> None:
        self._unread.clear()
        self.end(f"{self._name} was closed")

    def _gather(self) -> None:
        self._timer = self._loop.call_later(_GATHER_SECONDS, self._gather) if self._unread else None
        if self._unread:
            self.notify()

    def _read(self) -> bytes:
        data = bytes(self._unread)
        self._unread.clear()
        if not data and self._has_lines and self._loop.time() - self._heard_at > SILENT_SECONDS:
            raise PortError(f"{self._name} has stopped answering: check its power and its network")
        return data
