"""One open port to a GRBL controller: a line at a time, and the emergency stop. For one thread."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from piecetrack.hardware.grbl.replies import Kind, Reply, explain_alarm, explain_error, parse
from piecetrack.hardware.links import Stream
from piecetrack.hardware.serial_ports import open_serial
from piecetrack.hardware.tcp import open_socket
from piecetrack.planner.drags import GantryError

_STATUS, _HOLD, _RESET = b"?", b"!", b"\x18"
_TURN = 0.02  # seconds; the longest that a halt goes unseen
_MOVING = ("Run", "Hold:1", "Jog")


class Patience(NamedTuple):
    """In seconds."""

    boot: float = 2.5
    """For the greeting of an Arduino, which restarts when its port is opened."""
    reply: float = 3
    """For anything that a live controller answers at once."""
    brake: float = 1
    """For a feed hold to end the motion. The magnet is on meanwhile."""
    settle: float = 0.2
    """For a second greeting: a failed homing resets the controller too."""
    poll: float = 0.25
    margin: float = 1.5
    """Not seconds: how many times as long as reckoned a motion may take."""


class GrblLink:
    """Everything but `close` may raise `PortError` or `GantryError`. `check` is called while waiting."""

    def __init__(self, port: str, baud: int, patience: Patience) -> None:
        networked = port.lower().startswith("socket://")
        self._stream: Stream = open_socket(port) if networked else open_serial(port, baud)
        self._port, self._baud, self._patience = port, baud, patience
        self._booted_by = 0 if networked else time.monotonic() + patience.boot
        self._replies: deque[Reply] = deque()
        self._rest = b""

    def close(self) -> None:
        with suppress(OSError):
            self._stream.close()

    def was_disturbed(self) -> bool:
        """Whether it has said anything unasked, such as a greeting or an alarm, since the last reply."""
        return any(reply.kind != Kind.STATUS for reply in self._backlog())

    def reset(self, check: Callable[[], None] = lambda: None) -> None:
        """Empty the queue and switch the outputs off. It returns only once the controller confirms."""
        for reply in self._listen(self._booted_by - time.monotonic(), check):
            if reply and reply.kind == Kind.GREETING:
                break
        self._booted_by = 0
        self._backlog()
        self._send(_RESET)
        if not any(
            reply and reply.kind == Kind.GREETING for reply in self._listen(self._patience.reply, check)
        ):
            raise GantryError(
                f"no GRBL controller answers on {self._port}: check its power, "
                f"that this is the gantry's port, and that its speed is {self._baud} baud"
            )
        for _ in self._listen(self._patience.settle, check):
            pass

    def brake(self) -> None:
        """Slow to a stop, so that a reset jolts nothing. It gives up after a moment."""
        self._backlog()
        self._send(_HOLD)
        for reply in self._listen(self._patience.brake, lambda: None, polling=True):
            if reply and reply.kind == Kind.STATUS and reply.detail not in _MOVING:
                return

    def ask(
        self, line: str, check: Callable[[], None], *, motion: float = 0, polling: bool = False
    ) -> dict[int, float]:
        """Send a line and wait for its `ok`, which `motion` seconds may delay. Returns any settings listed.

        `polling` tells a long move from a dead or held controller. It can't be used while homing.
        """
        check()
        self._send(f"{line}\n".encode("ascii"))
        seconds = self._patience.reply + self._patience.margin * motion
        heard = time.monotonic()
        values: dict[int, float] = {}
        for reply in self._listen(seconds, check, polling=polling):
            match reply:
                case None if polling and time.monotonic() - heard > self._patience.reply:
                    raise GantryError("the gantry has stopped answering: check its power and its cable")
                case None:
                    continue
                case (Kind.OK, _):
                    return values
                case (Kind.ERROR, code):
                    raise GantryError(explain_error(code, line))
                case (Kind.ALARM, code):
                    raise GantryError(explain_alarm(code))
                case (Kind.GREETING, _):
                    raise GantryError(
                        "the gantry's controller was reset: check its power, and the coil's diode"
                    )
                case (Kind.STATUS, state) if polling and state not in ("Idle", "Run"):
                    raise GantryError(
                        f"the gantry stopped by itself ({state}): check its hold and door switches"
                    )
                case (Kind.SETTING, setting):
                    number, value = setting.split("=")
                    values[int(number)] = float(value)
            heard = time.monotonic()
        raise GantryError(
            f"the gantry did not finish `{line}` in {seconds:.0f} s: "
            "check its power, and that nothing is in its way"
        )

    def _listen(
        self, seconds: float, check: Callable[[], None], *, polling: bool = False
    ) -> Iterator[Reply | None]:
        """Replies as they come, and None whenever all that has arrived has been given."""
        deadline = time.monotonic() + seconds
        poll_at = time.monotonic() + _TURN
        while True:
            check()
            # The clock is read before the port, so that a busy host is not taken for a late controller.
            now = time.monotonic()
            if polling and now >= poll_at:
                self._send(_STATUS)
                poll_at = now + self._patience.poll
            self._receive(0 if self._replies else max(0, min(_TURN, deadline - now)))
            while self._replies:
                yield self._replies.popleft()
            yield None
            if now >= deadline:
                return

    def _backlog(self) -> list[Reply]:
        deadline = time.monotonic() + self._patience.brake  # a port may babble for ever
        while self._receive(0) and time.monotonic() < deadline:
            pass
        replies = list(self._replies)
        self._replies.clear()
        return replies

    def _receive(self, timeout: float) -> bool:
        data = self._stream.receive(timeout, until_writable=False)
        replies, self._rest = parse(self._rest + data)
        self._replies += replies
        return bool(data)

    def _send(self, data: bytes) -> None:
        deadline = time.monotonic() + self._patience.reply
        while data := data[self._stream.send(data) :]:
            self._receive(_TURN)  # which raises, if the far end has gone
            if time.monotonic() > deadline:
                raise GantryError("the gantry takes no more input: check its power and its cable")
