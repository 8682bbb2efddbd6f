"""The logic of one connection to a board: what its bytes mean, when to request a scan, and when to warn.

There is no I/O here, and time is an argument, in seconds. Whoever owns the bytes does this whenever some
arrive, and also when the time reaches `driver.due`:

    updates = driver.feed(data, now)
    driver.outbox.flush(write, now)
"""

import math
from collections.abc import Callable, Collection, Hashable

from piecetrack.core.readings import Sensor
from piecetrack.core.text import excerpt
from piecetrack.formats.backlog_lines import BacklogLine
from piecetrack.formats.presses import Press
from piecetrack.hardware.board import Board
from piecetrack.hardware.channel_map import ChannelMap, Mismatch, MismatchError
from piecetrack.hardware.flood import FloodWatch
from piecetrack.hardware.opening_burst import OpeningBurst
from piecetrack.hardware.outbox import Display, Outbox
from piecetrack.hardware.protocols.base import (
    Advice,
    Battery,
    BoardMemory,
    ChannelState,
    ClockLine,
    Comment,
    Message,
    MoveSteps,
    Promotion,
    Reply,
    Scan,
)
from piecetrack.hardware.protocols.registry import protocol_class
from piecetrack.hardware.signals import CellStates, ConnectionStatus

MAX_SCAN_REQUESTS = 6
FIRST_READING_SECONDS = 5.0  # opening the port resets many boards, and some then take three seconds to start
_REQUEST_SECONDS = 1.0
_BATTERY_SECONDS = 60.0
_BATTERY_STEP = 5
_LOW_BATTERY = 15
_STEP_MS = 330
"""Between `MoveSteps`: as slow as a hand, yet three fit in the second by which a board's clock may lag."""
_MAX_COMMENTS = 20
_NOISY_BYTES = 8  # fewer can be the glitch of a reset


class BoardDriver:
    """Turns a board's bytes into `CellStates` and `ConnectionStatus`. Each connection gets a new one.

    `name` is what messages call the board, and `cells` are those that the game uses. `on_message` is given
    each message of the protocol before the wiring is applied. `has_packets` is as for `WireProtocol`.
    """

    def __init__(
        self,
        name: str,
        board: Board,
        cells: Collection[str],
        now: float,
        *,
        display: Display | None = None,
        on_message: Callable[[Message], None] | None = None,
        memory: BoardMemory | None = None,
        has_packets: bool = False,
    ) -> None:
        self._name = name
        self._sensor = board.sensor
        self._on_message = on_message
        self._protocol = protocol_class(board.wire)()
        self._channel_map = ChannelMap(board, cells)
        self._protocol.vocabulary = self._channel_map.vocabulary
        self._protocol.memory = memory or BoardMemory()
        self._protocol.has_packets = has_packets
        self._burst = OpeningBurst(self._channel_map.grid)
        self._flood_watch = FloodWatch()
        self.display = display or Display(board)
        self.outbox = Outbox(self._protocol, self.display, now)
        self.has_message = False
        """Whether the board has sent anything well-formed."""

        self._bytes_read = self._unparsed = self._mismatches = 0
        self._pause_at = math.inf
        self._board_ms: int | None = None
        self._step_ms = 0
        self._last_scan: str | None = None
        self._sends_scans = False
        self._has_comment = self._has_reading = self._has_reading_since_comment = False

        self._requests_left = MAX_SCAN_REQUESTS
        self._next_request = now + self._protocol.start_delay_seconds
        self._next_resend = now
        self._next_battery_request = now
        self.battery: Battery | None = None
        """As it was last reported to the user."""
        self._must_resend = False

        self._warn_at: float | None = now + FIRST_READING_SECONDS
        self._warned: set[Hashable] = set()
        self._comments: set[str] = set()
        self._last_mismatch: MismatchError | None = None
        self._expect_burst()
        self._queue_output(now)

    @property
    def skipped(self) -> int:
        """How many lines or frames made no sense, or did not fit the board."""
        return self._protocol.skipped + self._mismatches

    @property
    def due(self) -> float:
        """When to call `feed` even if no bytes have come. It may be infinite."""
        return min(
            self._pause_at,
            self.outbox.due,
            self._burst.ends_at,
            self._warn_at or math.inf,
            self._next_request if self._requests_left else math.inf,
            self._next_resend if self._must_resend else math.inf,
        )

    def feed(self, data: bytes, now: float) -> list[CellStates | ConnectionStatus]:
        """Take what a read returned. Pass no bytes only if a read at `now` really found none.

        Only such a read counts as a pause. A gap between two calls may just mean that the caller was busy.
        """
        updates = self._take_bytes(data, now) if data else self._take_silence(now)
        if self._protocol.skipped > self._unparsed:
            self._unparsed = self._protocol.skipped
            self._request_lost_reading()
        if not self._has_reading and (self._warn_at is None or now >= self._warn_at):
            self._warn_at = None
            updates += self._warn_of_no_reading()
        self._queue_output(now)
        return updates

    @property
    def has_reading(self) -> bool:
        return self._has_reading

    def request_scans(self) -> None:
        """Ask for a scan until one comes, since readings may have been lost."""
        self._requests_left = MAX_SCAN_REQUESTS

    def end(self) -> list[CellStates]:
        """The readings that were still held back when the connection was lost."""
        return self._burst.abandon()

    def _take_bytes(self, data: bytes, now: float) -> list[CellStates | ConnectionStatus]:
        self._bytes_read += len(data)
        self._protocol.now = now
        self._pause_at = now + self._protocol.pause_seconds
        return self._take_messages(self._protocol.feed(data), now)

    def _take_messages(self, messages: list[Message], now: float) -> list[CellStates | ConnectionStatus]:
        updates: list[CellStates | ConnectionStatus] = []
        for message in messages:
            if self._on_message:
                self._on_message(message)
            if isinstance(message, Comment):
                updates += self._take_comment(message.text, now)
            elif isinstance(message, Press):
                updates.append(CellStates({}, now, message.ms, pressed=message.side))
            elif isinstance(message, BacklogLine):
                updates += [] if message.run else self._burst.end()  # a receipt must cover what is held
                updates.append(CellStates({}, now, message.ms, backlog=message))
            elif isinstance(message, ClockLine):
                self.display.has_clock_line = True
                updates += self._warn_once("clock line", f"{self._name} has a line for the clock")
            elif isinstance(message, Reply):
                self.outbox.send(message.data)
            elif isinstance(message, Advice):
                updates += self._warn_once(message, message.text.replace("{port}", self._name))
            elif isinstance(message, Battery):
                updates += self._take_battery(message)
            elif isinstance(message, MoveSteps):
                for row in message.rows:
                    self._step_ms = max(self._step_ms + _STEP_MS, int(1000 * now))
                    updates += self._take_reading(row._replace(board_ms=self._step_ms), now)
            elif not isinstance(message, Promotion):  # that is for `on_message` alone
                updates += self._take_reading(message, now)
            if not self.has_message:  # until now it may have been in its bootloader, and lost what was sent
                self.has_message = self._must_resend = True
        return updates

    def _take_silence(self, now: float) -> list[CellStates | ConnectionStatus]:
        updates: list[CellStates | ConnectionStatus] = []
        if now >= self._pause_at:
            self._pause_at = math.inf
            updates += self._take_messages(self._protocol.take_held(), now)
            self._protocol.pause()
        return [*updates, *self._burst.end()] if now >= self._burst.ends_at else updates

    def _take_reading(self, message: ChannelState | Scan, now: float) -> list[CellStates | ConnectionStatus]:
        board_ms = message.board_ms
        has_restarted = board_ms is not None and self._board_ms is not None and board_ms < self._board_ms
        if isinstance(message, Scan) and message.states == self._last_scan and not has_restarted:
            self._board_ms = self._board_ms if board_ms is None else board_ms
            self._requests_left, self._last_mismatch = 0, None
            return []
        try:
            states = self._channel_map.states(message)
        except MismatchError as mismatch:
            return [*self._reject(mismatch)]

        updates: list[CellStates | ConnectionStatus] = []
        if has_restarted:
            updates += self._note_restart()
            self.request_scans()
        self._has_reading_since_comment = True
        if board_ms is not None:
            self._board_ms = board_ms
        if not self._has_reading:
            self._has_reading, self._warn_at = True, None
            if self._warned:
                updates.append(ConnectionStatus(True, f"{self._name} is sending readings"))
        reading = CellStates(states, now, board_ms, isinstance(message, Scan), self._protocol.only_on_change)
        is_tag_scan = reading.whole and self._sensor == Sensor.TAG  # its 1 is no change from a cell's tags
        if warning := self._flood_watch.feed(self._burst.without_ones(reading) if is_tag_scan else reading):
            updates += self._warn_once("flood", warning)
        if isinstance(message, Scan):
            self._last_scan, self._sends_scans = message.states, True
            self._requests_left, self._last_mismatch = 0, None
            updates += self._burst.abandon()
            updates += self._burst.await_tags(reading) if is_tag_scan else [reading]
        elif states:
            self._last_scan = None  # the same scan again would now undo this row
            updates += self._burst.feed(reading)
        return updates

    def _take_battery(self, battery: Battery) -> list[ConnectionStatus]:
        """A level that wavers is not reported each time."""
        old, (percent, is_charging) = self.battery, battery
        is_low = percent <= _LOW_BATTERY and not is_charging
        if old and old.is_charging == is_charging and abs(old.percent - percent) < _BATTERY_STEP:
            has_become_low = is_low and old.percent > _LOW_BATTERY
            if not has_become_low:
                return []
        self.battery = battery
        remark = ", and charging" if is_charging else ": charge it soon" if is_low else ""
        fault = "battery" if is_low else None
        return [ConnectionStatus(True, f"the board's battery is at {percent}%{remark}", fault=fault)]

    def _take_comment(self, text: str, now: float) -> list[CellStates | ConnectionStatus]:
        if not self._has_comment:
            self._next_request = now
        # Some boards answer a request with a comment. If that always led to more requests, they'd never end.
        if self._has_reading_since_comment or now >= self._next_request:
            self.request_scans()
        self._has_comment, self._has_reading_since_comment = True, False
        updates: list[CellStates | ConnectionStatus] = [*self._note_restart()]
        if text and len(self._comments) < _MAX_COMMENTS and text not in self._comments:
            self._comments.add(text)
            fault = "board" if text.casefold().startswith("fault:") else None
            updates.append(
                ConnectionStatus(True, f"the board says {excerpt(text)}", is_comment=not fault, fault=fault)
            )
        return updates

    def _note_restart(self) -> list[CellStates]:
        held = self._burst.end()
        self._board_ms = self._last_scan = None
        self._must_resend = True
        self._expect_burst()
        return held

    def _expect_burst(self) -> None:
        if self._sensor != Sensor.TOUCH and not self._sends_scans:
            self._burst.expect()

    def _request_lost_reading(self) -> None:
        """A line that made no sense may have been a reading, and a scan would make up for it."""
        if self._sends_scans:
            self._requests_left = max(self._requests_left, 1)

    def _queue_output(self, now: float) -> None:
        if self._protocol.must_be_polled:
            self._requests_left = max(self._requests_left, 1)
        if self._requests_left and now >= self._next_request:
            self._requests_left -= 1
            self._next_request = now + _REQUEST_SECONDS
            self.outbox.request_scan()
        if self.has_message and now >= self._next_battery_request:
            self._next_battery_request = now + _BATTERY_SECONDS
            self.outbox.request_battery()
        if self._must_resend and now >= self._next_resend:
            self._must_resend = False
            # Not at once, or a board that answers every line with a comment would keep the port busy.
            self._next_resend = now + _REQUEST_SECONDS
            self.outbox.resend_display()

    def _reject(self, mismatch: MismatchError) -> list[ConnectionStatus]:
        self._mismatches += 1
        self._request_lost_reading()
        previous, self._last_mismatch = self._last_mismatch, mismatch
        # A first line may be the tail of a good one, and any one scan may have lost a character.
        may_be_chance = not self.has_message or mismatch.kind == Mismatch.SCAN_LENGTH
        if may_be_chance and not (previous and previous.key == mismatch.key):
            return []
        return self._warn_once(mismatch.key, str(mismatch))

    def _warn_of_no_reading(self) -> list[ConnectionStatus]:
        if self._last_mismatch:
            return self._warn_once(self._last_mismatch.key, str(self._last_mismatch))
        is_noisy = self._bytes_read >= _NOISY_BYTES and (self._protocol.skipped > 1 or not self._has_comment)
        if is_noisy and self._protocol.noise_advice:
            return self._warn_once("noise", self._protocol.noise_advice.format(port=self._name))
        return self._warn_once("silence", self._protocol.silence_advice.format(port=self._name))

    def _warn_once(self, key: Hashable, advice: str) -> list[ConnectionStatus]:
        if key in self._warned:
            return []
        self._warned.add(key)
        return [ConnectionStatus(True, advice)]
