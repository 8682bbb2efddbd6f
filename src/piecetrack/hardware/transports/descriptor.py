"""What serial ports and sockets share: learning from the loop when they can be read or written."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable

from piecetrack.hardware.transports.base import Transport

READ_BYTES = 4096
_POLL_SECONDS = 0.01


class DescriptorTransport(Transport):
    """A transport on a non-blocking file descriptor.

    Windows's loop can't watch a descriptor. There `descriptor` is None, and the port is polled on a timer.
    """

    def __init__(self, descriptor: int | None) -> None:
        self._descriptor = descriptor
        self._loop = asyncio.get_running_loop()
        self._poll_timer: asyncio.TimerHandle | None = None

    def watch(self, on_ready: Callable[[], None] | None) -> None:
        super().watch(on_ready)
        if self._descriptor is None:
            if self._poll_timer:
                self._poll_timer.cancel()
            self._poll_timer = self._loop.call_later(_POLL_SECONDS, self._poll) if on_ready else None
        elif on_ready:
            self._loop.add_reader(self._descriptor, on_ready)
        else:
            self._loop.remove_reader(self._descriptor)
            self._loop.remove_writer(self._descriptor)

    def write(self, data: bytes) -> int:
        try:
            count = self._write(data)
        except OSError:
            count = 0
        if count < len(data) and self._descriptor is not None and self._on_ready:
            self._loop.add_writer(self._descriptor, self._on_writable, self._descriptor)
        return count

    @abstractmethod
    def _write(self, data: bytes) -> int:
        """Like `write`, but it may raise `OSError`."""

    def _on_writable(self, descriptor: int) -> None:
        self._loop.remove_writer(descriptor)
        self.notify()

    def _poll(self) -> None:
        self._poll_timer = self._loop.call_later(_POLL_SECONDS, self._poll)
        self.notify()
