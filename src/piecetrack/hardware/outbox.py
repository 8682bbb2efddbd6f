"""What is to be sent to a board: its lights, its text, and requests for a scan. There is no I/O here."""

import math
from collections import deque
from collections.abc import Callable, Mapping

from piecetrack.core.readings import Light
from piecetrack.hardware.board import Board
from piecetrack.hardware.protocols.base import WireProtocol
from piecetrack.record.clock import Clock, clock_line

_MOST_COMMANDS = 32


class Display:
    """What a board's LEDs and text display should show. It can outlast a connection."""

    def __init__(self, board: Board) -> None:
        self.leds: str | None = None
        """One character for each LED. Like `text`, it is None until there is something to send."""
        self.text: str | None = None
        self.clock: str | None = None
        """The second line. It is set only if the board has said that it `has_clock_line`."""
        self.has_clock_line = False
        self.columns = board.lcd_columns
        self._cells = [cell and cell.casefold() for cell in board.led_order]

    def show(self, lights: Mapping[str, Light], text: str) -> None:
        """Light these cells and no others, and show `text`."""
        lit: dict[str | None, str] = {cell.casefold(): light for cell, light in lights.items()}
        self.leds, self.text = "".join([lit.get(cell, "0") for cell in self._cells]), text

    def darken(self) -> None:
        self.leds = self.leds and "0" * len(self.leds)
        self.clock = self.clock and ""

    def show_clock(self, clock: Clock | None) -> None:
        self.clock = clock_line(clock, self.columns) if clock else ""


class Outbox:
    """The bytes that wait for a board to take them.

    A board may read slowly or never, so only the newest message of each kind waits. One that is partly
    written is finished first, and then come the protocol's own commands, in order.
    """

    def __init__(self, protocol: WireProtocol, display: Display, now: float) -> None:
        self._protocol = protocol
        self._display = display
        self._encoded: tuple[str | None, ...] = ()
        self._newest: dict[str, bytes] = {}
        self._waiting: dict[str, bytes] = {}
        self._commands = deque(protocol.encode_start())
        self._unfinished = b""
        self._free_at = now + protocol.start_delay_seconds

    @property
    def due(self) -> float:
        """When to call `flush` for what waits out the gap between two writes. It may be infinite."""
        return self._free_at if (self._commands or self._waiting) and not self._unfinished else math.inf

    def send(self, command: bytes) -> None:
        """Queue a command, unless the board has long stopped reading them."""
        if len(self._commands) < _MOST_COMMANDS:
            self._commands.append(command)

    def request_battery(self) -> None:
        self._queue("battery request", self._protocol.encode_battery_request())

    def request_scan(self) -> None:
        self._queue("scan request", self._protocol.encode_scan_request())

    def resend_display(self) -> None:
        """Send the lights and the text again, even if they have not changed."""
        self._encoded = ()
        self._newest.clear()

    def flush(self, write: Callable[[bytes], int], now: float = math.inf) -> None:
        """Pass on what waits, and any change to the display. `write` returns how many bytes it took.

        With no `now`, no gaps are left between writes.
        """
        self._queue_display()
        while data := self._unfinished or (self._take_next() if now >= self._free_at else b""):
            self._unfinished = data[write(data) :]
            if self._unfinished:
                return
            if now < math.inf:
                self._free_at = now + self._protocol.write_gap_seconds

    def _take_next(self) -> bytes:
        if self._commands:
            return self._commands.popleft()
        return self._waiting.pop(next(iter(self._waiting))) if self._waiting else b""

    def _queue(self, kind: str, data: bytes) -> None:
        if data:
            self._waiting[kind] = data

    def _queue_display(self) -> None:
        leds, text, clock = wanted = self._display.leds, self._display.text, self._display.clock
        if wanted != self._encoded:
            self._encoded = wanted
            if leds is not None:
                self._queue_if_changed("leds", self._protocol.encode_leds(leds))
            if text is not None:
                self._queue_if_changed("text", self._protocol.encode_text(text, self._display.columns))
            if clock is not None:
                self._queue_if_changed("clock", self._protocol.encode_clock(clock))

    def _queue_if_changed(self, kind: str, data: bytes) -> None:
        if data != self._newest.get(kind):
            self._newest[kind] = data
            self._queue(kind, data)
