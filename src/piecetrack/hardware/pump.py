"""Joins an open transport to a driver on an asyncio loop."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence

from piecetrack.hardware.capture.writer import ConnectionCapture
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.hardware.transports.base import Transport

_IDLE_READ_SECONDS = 1.0  # a transport may notice that its device has gone only when it is read
_LARGE_READ_BYTES = 2048
_REST_SECONDS = 0.01
"""After a large read, the loop is left to its other work for this long."""
_WAIT_SECONDS = 0.1
_FINISH_SECONDS = 1.0

# For a board that is one of many on its loop.
_SHARED_IDLE_READ_SECONDS = 5.0
_TURN_BYTES = 512
_REST_PER_TURN = 3
"""A board with more to say than fits in a turn then rests for this many times as long as the turn took."""
_LONGEST_REST_SECONDS = 0.5
QUIET_SECONDS = 20.0
"""A board that has been quiet for this long is asked for a scan, to learn whether it is still there."""

Deliver = Callable[[Sequence[CellStates | ConnectionStatus]], None]
WhyWait = Callable[[], str | None]
OnHeard = Callable[[float], None]


class Pump:
    """Moves bytes between an open transport and a driver, and delivers what the driver makes of them.

    It reads in the loop's own callbacks, which costs less than waking a task for each read. Nothing is
    queued here: while `why_wait` gives a reason, or the board sends more than can be handled, its bytes are
    left in the port.

    With `on_heard`, the board is one of many. It is then read in short turns, and asked for a scan when it is
    quiet. `on_heard` is given the time of each read that finds something.
    """

    def __init__(
        self,
        transport: Transport,
        driver: BoardDriver,
        deliver: Deliver,
        why_wait: WhyWait = lambda: None,
        on_heard: OnHeard | None = None,
        capture: ConnectionCapture | None = None,
    ) -> None:
        self.transport = transport
        self.driver = driver
        self.capture = capture
        self._deliver = deliver
        self._why_wait = why_wait
        self._on_heard = on_heard
        self._unread = b""
        """What a read gave beyond one turn."""
        self._ask_at = time.monotonic() + QUIET_SECONDS
        self._is_waiting = self._is_resting = False
        self._loop = asyncio.get_running_loop()
        self._failure: asyncio.Future[Exception] = self._loop.create_future()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf

    async def run(self) -> None:
        """Runs until it is cancelled or raises, usually `PortError`. The caller closes the transport."""
        self.transport.watch(self._read)
        try:
            self.flush()
            self._read()
            raise await self._failure
        finally:
            self._is_resting = True  # so that a last `flush` sets no timer
            self.transport.watch(None)
            if self._timer:
                self._timer.cancel()

    def flush(self) -> None:
        """Send what waits in the driver's outbox, and any change to its display."""
        self.driver.outbox.flush(self._write, time.monotonic())
        if not self._is_resting:
            self._set_timer(self.driver.outbox.due)

    async def finish(self) -> None:
        """After `run`, send what is left, if the gaps between writes allow that soon enough."""
        deadline = time.monotonic() + _FINISH_SECONDS
        self.flush()
        while (due := self.driver.outbox.due) < deadline:
            await asyncio.sleep(due - time.monotonic())
            self.flush()

    def _write(self, data: bytes) -> int:
        count = self.transport.write(data)
        if self.capture:
            self.capture.sent(data[:count], time.monotonic())
        return count

    def _read(self) -> None:
        if self._failure.done():
            return
        try:
            if self._must_wait():
                self._rest(_WAIT_SECONDS)
                return
            before = time.monotonic()
            data = self._take_turn(self._on_heard, before) if self._on_heard else self.transport.read()
            # An empty read proves silence only up to the moment at which it began.
            now = time.monotonic() if data else before
            if self.capture and (data or now >= self.driver.due):  # only then does silence mean anything
                self.capture.received(data, now)
            if updates := self.driver.feed(data, now):
                self._deliver(updates)
            self.flush()
            if len(data) >= _LARGE_READ_BYTES:
                self._rest(_REST_SECONDS)
            elif self._on_heard and len(data) == _TURN_BYTES:
                self._rest(min(_REST_PER_TURN * (time.monotonic() - before), _LONGEST_REST_SECONDS))
            else:
                idle = _SHARED_IDLE_READ_SECONDS if self._on_heard else _IDLE_READ_SECONDS
                self._set_timer(min(self.driver.due, now + idle))
        except Exception as error:
            self._failure.set_result(error)

    def _take_turn(self, on_heard: OnHeard, now: float) -> bytes:
        data = self._unread or self.transport.read()
        if data:
            on_heard(now)
        elif now >= self._ask_at:
            self.driver.outbox.request_scan()
        if data or now >= self._ask_at:
            self._ask_at = now + QUIET_SECONDS
        self._unread = data[_TURN_BYTES:]
        return data[:_TURN_BYTES]

    def _must_wait(self) -> bool:
        """The board counts as lost meanwhile, since what does not fit in its port may be."""
        reason = self._why_wait()
        if bool(reason) != self._is_waiting:
            self._is_waiting = bool(reason)
            message = f"the board is not being read: {reason}" if reason else "the board is being read again"
            self._deliver([ConnectionStatus(not reason, message)])
            if not reason:
                self.driver.request_scans()
        return self._is_waiting

    def _rest(self, seconds: float) -> None:
        self._is_resting = True
        self.transport.watch(None)
        self._set_timer(time.monotonic() + seconds)

    def _set_timer(self, due: float) -> None:
        # A timer that will fire too early is left alone: that costs less than replacing it at every read.
        if due < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_due = self._loop.call_later(due - time.monotonic(), self._on_timer), due

    def _on_timer(self) -> None:
        self._timer_due = math.inf
        if self._is_resting:
            self._is_resting = False
            self.transport.watch(self._read)
        self._read()
