"""Reads a board on an asyncio loop, and reconnects whenever it is lost."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Self

from piecetrack.core.readings import Light
from piecetrack.formats.backlog_lines import BoardMoment, receipt_line
from piecetrack.hardware.board import Board
from piecetrack.hardware.capture.writer import BoardCapture
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.outbox import Display
from piecetrack.hardware.protocols.base import BoardMemory, Message
from piecetrack.hardware.protocols.registry import protocol_class
from piecetrack.hardware.pump import Deliver, OnHeard, Pump, WhyWait
from piecetrack.hardware.signals import CellStates, ConnectionStatus, PortError
from piecetrack.hardware.transports.base import Transport
from piecetrack.hardware.transports.incoming import IncomingPort
from piecetrack.hardware.transports.registry import find_port, transport_class
from piecetrack.hardware.transports.threads import run_in_thread
from piecetrack.record.clock import Clock

_log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 1.0


class Connection:
    """A board, connected while in an `async with` block. With no `port`, it is on its make's usual one.

    `deliver` is called on the loop, once for each read that gives something. `cells`, `on_message` and
    `memory` are as for `BoardDriver`, and `why_wait` and `on_heard` as for `Pump`.

    Entering raises `PortError` if the board can't be reached, unless `wait` is true. A board that is lost
    later is always waited for.
    """

    def __init__(
        self,
        port: str | IncomingPort | None,
        board: Board,
        cells: Collection[str],
        deliver: Deliver,
        *,
        wait: bool = False,
        on_message: Callable[[Message], None] | None = None,
        why_wait: WhyWait = lambda: None,
        on_heard: OnHeard | None = None,
        memory: BoardMemory | None = None,
        capture: BoardCapture | None = None,
    ) -> None:
        self.port = port.name if isinstance(port, IncomingPort) else port or ""
        """The port in use or last used. Empty if none was named and none has been found."""
        self._named_port = port
        self._same_device: str | None = None
        """Once a board has been read, another of its make that comes in range is not taken for it."""
        self._board = board
        self._cells = cells
        self._deliver = deliver
        self._wait = wait
        self._on_message = on_message
        self._why_wait = why_wait
        self._on_heard = on_heard
        self._memory = memory or BoardMemory()
        self._capture = capture
        self._display = Display(board)
        self._pump: Pump | None = None
        self._skipped_earlier = 0
        self._retry_seconds = _FIRST_RETRY_SECONDS

    async def __aenter__(self) -> Self:
        if not self._wait:
            await self._connect()
        self._task = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        try:
            await asyncio.wait([self._task])
        finally:
            self._display.darken()
            try:
                if self._pump:
                    await self._pump.finish()
            finally:
                await self._disconnect()

    @property
    def skipped(self) -> int:
        """How many lines or frames made no sense, or did not fit the board, since entering."""
        return self._skipped_earlier + (self._pump.driver.skipped if self._pump else 0)

    def show(self, lights: Mapping[str, Light], text: str) -> None:
        """Light these cells and no others, and display `text`. Call it on the loop; it never blocks."""
        self._display.show(lights, text)
        self._flush()

    @property
    def has_clock_line(self) -> bool:
        return self._display.has_clock_line

    def show_clock(self, clock: Clock | None) -> None:
        """Put a game's clock on the display's second line."""
        self._display.show_clock(clock)
        self._flush()

    def show_leds(self, leds: str | None, text: str) -> None:
        """Like `show`, for LEDs whose cells are unknown: one character for each, or None to send nothing."""
        self._display.leds, self._display.text = leds, text
        self._flush()

    def confirm(self, stored: BoardMoment) -> None:
        """Tell a board that keeps a backlog how much of it is on disk."""
        if self._pump:
            self._pump.driver.outbox.send(receipt_line(stored))
            self._flush()

    def _flush(self) -> None:
        if self._pump:
            self._pump.flush()

    async def _stay_connected(self) -> None:
        while True:
            pump = self._pump or await self._connect_when_possible()
            self._report([ConnectionStatus(True, f"connected to {self.port}")])
            try:
                await pump.run()
            except Exception as error:
                if pump.capture:
                    pump.capture.note(time.monotonic(), lost=str(error))
                self._report([*pump.driver.end(), ConnectionStatus(False, _explain(error))])
            if pump.driver.has_message:
                self._retry_seconds = _FIRST_RETRY_SECONDS
            await self._disconnect()
            if isinstance(self._named_port, IncomingPort):
                self._retry_seconds = _FIRST_RETRY_SECONDS  # the board chooses when to try again
            await self._wait_to_retry()

    async def _connect_when_possible(self) -> Pump:
        reported = None
        while True:
            try:
                return await self._connect()
            except Exception as error:
                _log.debug("could not connect: %r", str(error))
                if str(error) != reported:
                    reported = str(error)
                    self._report([ConnectionStatus(False, _explain(error))])
            await self._wait_to_retry()

    async def _wait_to_retry(self) -> None:
        _log.debug("trying again in %g s", self._retry_seconds)
        await asyncio.sleep(self._retry_seconds)
        self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)

    async def _open(self) -> tuple[str, Transport]:
        if isinstance(self._named_port, IncomingPort):
            return self.port, await self._named_port.accept()
        board = self._board
        protocol = protocol_class(board.wire)
        named = self._same_device or self._named_port
        port = named or protocol.default_port or await run_in_thread(find_port)
        usual = protocol.port_settings
        baud = usual.baud if board.baud is None else board.baud
        settings = replace(usual, baud=baud, gpio=board.gpio, mpr121=board.mpr121)
        _log.debug("opening %r with %s", port, settings)
        transport = await transport_class(port).open(port, settings)
        return transport.same_device or port, transport

    async def _connect(self) -> Pump:
        port, transport = await self._open()
        board, now = transport.adapt_board(self._board), time.monotonic()
        capture = None
        if self._capture:
            capture = self._capture.opened(port, board, self._memory, now, has_packets=transport.has_packets)
        driver = BoardDriver(
            port,
            board,
            self._cells,
            now,
            display=self._display,
            on_message=self._on_message,
            memory=self._memory,
            has_packets=transport.has_packets,
        )
        self.port = port
        self._pump = Pump(transport, driver, self._report, self._why_wait, self._on_heard, capture)
        return self._pump

    async def _disconnect(self) -> None:
        if pump := self._pump:
            self._skipped_earlier, self._pump = self.skipped, None
            if pump.driver.has_reading:
                self._memory.is_reconnecting, self._same_device = True, pump.transport.same_device
            if pump.capture:
                pump.capture.note(time.monotonic(), closed=True)
            await pump.transport.close()
            _log.info("closed %r; lines or frames skipped: %d", self.port, pump.driver.skipped)

    def _report(self, updates: Sequence[CellStates | ConnectionStatus]) -> None:
        if battery := self._pump and self._pump.driver.battery:
            updates = [_with_battery(update, battery.percent) for update in updates]
        for update in updates:
            if isinstance(update, ConnectionStatus):
                _log.info("%s: %r", "board" if update.connected else "no board", update.message)
        try:
            self._deliver(updates)
        except Exception:
            _log.exception("what %r sent could not be handled", self.port)


def _with_battery(update: CellStates | ConnectionStatus, percent: int) -> CellStates | ConnectionStatus:
    if isinstance(update, ConnectionStatus) and update.connected:
        return update._replace(battery=percent)
    return update


def _explain(error: Exception) -> str:
    """The message for the user. Anything but a `PortError` is a bug, so its traceback is logged."""
    if isinstance(error, PortError):
        return str(error)
    _log.error("reading the board failed", exc_info=error)
    return f"reading the board failed with {error!r}"
