"""Sends lines to a GRBL controller one at a time, waits for its replies, and performs the emergency stop."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from piecetrack.hardware.grbl.replies import (
    GrblReply,
    ReplyKind,
    explain_alarm,
    explain_error,
    explain_state,
    parse,
    parse_status,
)
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.transports.blocking import BlockingPort
from piecetrack.planner.drags import GantryError, Point

_log = logging.getLogger(__name__)

_STATUS, _HOLD, _RESET = b"?", b"!", b"\x18"
_CHECK_SECONDS = 0.02  # the longest that a halt goes unnoticed
_MOVING = ("Run", "Hold:1", "Jog")
_UNDER_WAY = ("Idle", "Run", "Hold:1")
"""A soft limit brakes with a feed hold before it raises its alarm. A switch's hold goes on to `Hold:0`."""
_MOST_REPLIES = 4096
"""Far more than a controller sends unasked. If noise fills the queue, the oldest replies are dropped."""
_HOME = "$H"
_LONGEST_MOTION_SECONDS = 900


class GrblTimeouts(NamedTuple):
    """How long to wait for a controller, in seconds."""

    boot: float = 2.5
    """For the welcome message of an Arduino, which restarts when its port is opened."""
    reply: float = 3
    """For anything that a live controller answers at once."""
    brake: float = 1
    """For a feed hold to end the motion. The magnet is on meanwhile."""
    settle: float = 0.2
    """For a second welcome message: a failed homing resets the controller too."""
    poll: float = 0.25
    """Between status requests during a move."""
    margin: float = 1.5
    """Not seconds: how many times as long as estimated a motion may take."""


class GrblClient:
    """One open port to a controller, for one thread at a time. Its methods block.

    All but `close` may raise `PortError` or `GantryError`. A `check` argument is called often while waiting,
    and raises to end the wait.
    """

    def __init__(self, port: str, baud: int, timeouts: GrblTimeouts) -> None:
        self._port = BlockingPort(port, PortSettings(baud=baud))
        self._name, self._baud, self._timeouts = port, baud, timeouts
        self._booted_by = time.monotonic() + timeouts.boot if self._port.resets_device else 0
        self._replies: deque[GrblReply] = deque(maxlen=_MOST_REPLIES)
        self._is_homing = False
        self._partial_line = b""

    def close(self) -> None:
        self._port.close()

    def has_unexpected_reply(self) -> bool:
        """Whether the controller has sent anything unasked, such as a welcome message or an alarm."""
        return self._drain()

    def reset(self, check: Callable[[], None] = lambda: None) -> None:
        """Empty the queue and switch the outputs off. It returns only once the controller confirms."""
        for reply in self._replies_within(self._booted_by - time.monotonic(), check):
            if reply and reply.kind == ReplyKind.WELCOME:
                break
        self._booted_by = 0
        self._drain()
        self._send(_RESET)
        self._is_homing = False
        if not any(
            reply and reply.kind == ReplyKind.WELCOME
            for reply in self._replies_within(self._timeouts.reply, check)
        ):
            raise GantryError(
                f"no GRBL controller answers on {self._name}: check its power, "
                f"that this is the gantry's port, and that its speed is {self._baud} baud"
            )
        for _ in self._replies_within(self._timeouts.settle, check):
            pass

    def brake(self) -> None:
        """Slow to a stop, so that a reset jolts nothing. It gives up after a moment."""
        if self._is_homing:  # which ignores a feed hold
            return
        self._drain()
        self._send(_HOLD)
        for reply in self._replies_within(self._timeouts.brake, lambda: None, polling=True):
            if reply and reply.kind == ReplyKind.STATUS and parse_status(reply.detail).state not in _MOVING:
                return

    def position(self) -> Point | None:
        """In machine coordinates, if it answers. The first report after a reset has all that is needed."""
        for reply in self._replies_within(self._timeouts.brake, lambda: None, polling=True):
            if reply and reply.kind == ReplyKind.STATUS:
                return parse_status(reply.detail).position
        return None

    def home(self, check: Callable[[], None], seconds: float) -> None:
        """GRBL answers no status request meanwhile. FluidNC does, but doesn't list its homing speeds."""
        self._is_homing = True
        self.execute(_HOME, check, motion=seconds)
        self._is_homing = False

    def execute(self, line: str, check: Callable[[], None], *, motion: float = 0) -> dict[int, float]:
        """Send a line and wait for its `ok`. Returns any settings listed.

        With `motion`, an estimate in seconds, it asks for status reports to tell a long move from a dead or
        held controller, and waits beyond the estimate for as long as they show the position changing.
        """
        check()
        self._send(f"{line}\n".encode("ascii"))
        timeouts, must_answer = self._timeouts, motion > 0 and not self._is_homing
        sent_at = last_reply_at = time.monotonic()
        deadline = sent_at + timeouts.reply + timeouts.margin * motion
        latest = max(deadline, sent_at + _LONGEST_MOTION_SECONDS)
        values: dict[int, float] = {}
        shown = None
        read_at = sent_at
        for reply in self._replies_within(math.inf, check, polling=motion > 0):
            match reply:
                case None if must_answer and read_at - last_reply_at > timeouts.reply:
                    raise GantryError("the gantry has stopped answering: check its power and its cable")
                case None if read_at > min(deadline, latest):
                    break
                case None:
                    read_at = time.monotonic()  # before the next read, in case the host is busy
                    continue
                case (ReplyKind.OK, _):
                    return values
                case (ReplyKind.ERROR, code):
                    raise GantryError(explain_error(code, line))
                case (ReplyKind.ALARM, code):
                    raise GantryError(explain_alarm(code))
                case (ReplyKind.WELCOME, _):
                    raise GantryError(
                        "the gantry's controller was reset: check its power, and the coil's diode"
                    )
                case (ReplyKind.STATUS, detail):
                    status = parse_status(detail)
                    if must_answer and status.state not in _UNDER_WAY:
                        raise GantryError(explain_state(status.state))
                    if status.shown != shown:
                        shown, deadline = status.shown, max(deadline, time.monotonic() + timeouts.reply)
                case (ReplyKind.SETTING, setting):
                    number, value = setting.split("=")
                    values[int(number)] = float(value)
            last_reply_at = time.monotonic()
        raise GantryError(
            f"the gantry did not finish `{line}` in {read_at - sent_at:.0f} s: "
            "check its power, and that nothing is in its way"
        )

    def _replies_within(
        self, seconds: float, check: Callable[[], None], *, polling: bool = False
    ) -> Iterator[GrblReply | None]:
        """Replies as they come, and None each time that no more are waiting."""
        deadline = time.monotonic() + seconds
        poll_at = time.monotonic() + _CHECK_SECONDS
        while True:
            check()
            # The clock is read before the port, so that a busy host is not taken for a late controller.
            now = time.monotonic()
            if polling and now >= poll_at:
                self._send(_STATUS)
                poll_at = now + self._timeouts.poll
            self._receive(0 if self._replies else max(0, min(_CHECK_SECONDS, deadline - now)))
            while self._replies:
                yield self._replies.popleft()
            yield None
            if now >= deadline:
                return

    def _drain(self) -> bool:
        """Discard the replies that have already arrived. Returns whether any was no status report."""
        deadline = time.monotonic() + self._timeouts.brake  # noise on a port may never end
        unexpected, more = False, True
        while more:
            more = self._receive(0) and time.monotonic() < deadline
            unexpected |= any(reply.kind != ReplyKind.STATUS for reply in self._replies)
            self._replies.clear()
        return unexpected

    def _receive(self, timeout: float) -> bool:
        data = self._port.read(timeout)
        if data:
            _log.debug("received %r", data)
        replies, self._partial_line = parse(self._partial_line + data)
        self._replies += replies
        return bool(data)

    def _send(self, data: bytes) -> None:
        _log.debug("sending %r", data)
        deadline = time.monotonic() + self._timeouts.reply
        while data := data[self._port.write(data) :]:
            self._receive(_CHECK_SECONDS)  # which raises, if the far end has gone
            if time.monotonic() > deadline:
                raise GantryError("the gantry takes no more input: check its power and its cable")
