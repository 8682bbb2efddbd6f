"""Sends lines to a GRBL controller one at a time, waits for its replies, and performs the emergency stop."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from piecetrack.hardware.grbl.replies import GrblReply, ReplyKind, explain_alarm, explain_error, parse
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.transports.blocking import BlockingPort
from piecetrack.planner.drags import GantryError

_log = logging.getLogger(__name__)

_STATUS, _HOLD, _RESET = b"?", b"!", b"\x18"
_CHECK_SECONDS = 0.02  # the longest that a halt goes unnoticed
_MOVING = ("Run", "Hold:1", "Jog")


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
        self._replies: deque[GrblReply] = deque()
        self._partial_line = b""

    def close(self) -> None:
        self._port.close()

    def has_unexpected_reply(self) -> bool:
        """Whether the controller has sent anything unasked, such as a welcome message or an alarm."""
        return any(reply.kind != ReplyKind.STATUS for reply in self._drain())

    def reset(self, check: Callable[[], None] = lambda: None) -> None:
        """Empty the queue and switch the outputs off. It returns only once the controller confirms."""
        for reply in self._replies_within(self._booted_by - time.monotonic(), check):
            if reply and reply.kind == ReplyKind.WELCOME:
                break
        self._booted_by = 0
        self._drain()
        self._send(_RESET)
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
        self._drain()
        self._send(_HOLD)
        for reply in self._replies_within(self._timeouts.brake, lambda: None, polling=True):
            if reply and reply.kind == ReplyKind.STATUS and reply.detail not in _MOVING:
                return

    def execute(
        self, line: str, check: Callable[[], None], *, motion: float = 0, polling: bool = False
    ) -> dict[int, float]:
        """Send a line and wait for its `ok`, allowing for `motion` seconds. Returns any settings listed.

        `polling` tells a long move from a dead or held controller. It can't be used while homing.
        """
        check()
        self._send(f"{line}\n".encode("ascii"))
        seconds = self._timeouts.reply + self._timeouts.margin * motion
        last_reply_at = time.monotonic()
        values: dict[int, float] = {}
        for reply in self._replies_within(seconds, check, polling=polling):
            match reply:
                case None if polling and time.monotonic() - last_reply_at > self._timeouts.reply:
                    raise GantryError("the gantry has stopped answering: check its power and its cable")
                case None:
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
                case (ReplyKind.STATUS, state) if polling and state not in ("Idle", "Run"):
                    raise GantryError(
                        f"the gantry stopped by itself ({state}): check its hold and door switches"
                    )
                case (ReplyKind.SETTING, setting):
                    number, value = setting.split("=")
                    values[int(number)] = float(value)
            last_reply_at = time.monotonic()
        raise GantryError(
            f"the gantry did not finish `{line}` in {seconds:.0f} s: "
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

    def _drain(self) -> list[GrblReply]:
        """Remove and return the replies that have already arrived."""
        deadline = time.monotonic() + self._timeouts.brake  # noise on a port may never end
        while self._receive(0) and time.monotonic() < deadline:
            pass
        replies = list(self._replies)
        self._replies.clear()
        return replies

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
