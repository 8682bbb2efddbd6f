"""What Bluetooth and HID share: the device sends packets, and where each one ends is kept."""

import asyncio
from collections import deque

from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.base import Transport

MOST_UNREAD_PACKETS = 4096


class PacketTransport(Transport):
    """A subclass calls `receive` and `lose`, on the loop. `name` is what messages call the device."""

    has_packets = True

    def __init__(self, name: str) -> None:
        self.name = name
        self._loop = asyncio.get_running_loop()
        self._unread: deque[bytes] = deque()
        self._why_lost: str | None = None

    def receive(self, packet: bytes) -> None:
        if len(self._unread) >= MOST_UNREAD_PACKETS:
            self.lose(f"{self.name} sends more than can be read")
        elif packet and not self._why_lost:
            self._unread.append(packet)
            self.notify()

    def lose(self, why: str) -> None:
        """Have `read` raise `PortError` once it has given what has already arrived."""
        self._why_lost = self._why_lost or why
        self.notify()

    def read(self) -> bytes:
        if not self._unread:
            if self._why_lost:
                raise PortError(self._why_lost)
            return b""
        packet = self._unread.popleft()
        if self._unread or self._why_lost:
            self._loop.call_soon(self.notify)
        return packet
