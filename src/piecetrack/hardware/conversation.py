"""One spell of being connected to a board: what its messages mean, when to ask, and when to complain.

There is no I/O here, and time is an argument.
"""

import math
from collections.abc import Collection, Iterable

from piecetrack.core.readings import Sensor
from piecetrack.core.text import excerpt
from piecetrack.hardware.board import Board
from piecetrack.hardware.channels import Channels, Misfit
from piecetrack.hardware.opening import OpeningBurst
from piecetrack.hardware.signals import CellStates, Change, ConnectionStatus, Scan
from piecetrack.hardware.wire import Greeting, Message

ASKS = 6
ASK_SECONDS = 1.0
PATIENCE_SECONDS = 5.0  # opening the port resets many boards, and a LiBoard then takes three seconds
_MOST_COMMENTS = 20
_NOISY_BYTES = 8  # fewer can be the glitch of a reset


class Conversation:
    def __init__(self, port: str, board: Board, cells: Collection[str], now: float) -> None:
        self.misfits = 0
        self._port = port
        self._board = board
        self._channels = Channels(board, cells)
        self._burst = OpeningBurst(self._channels.grid)
        self._clock: int | None = None
        self._last_scan: str | None = None
        self._sends_scans = False

        self._asks_left = ASKS
        self._next_ask = self._next_repeat = now
        self._must_repeat = False
        self._skipped = 0

        self._has_spoken = self._has_greeted = self._has_read = self._has_read_since_greeting = False
        self._complain_at: float | None = now + PATIENCE_SECONDS
        self._complaints: set[str] = set()
        self._comments: set[str] = set()
        self._last_misfit: Misfit | None = None
        self._expect_burst()

    @property
    def due(self) -> float:
        """When there will be something to do, even if the board says nothing."""
        return min(
            self._burst.ends_at,
            self._complain_at or math.inf,
            self._next_ask if self._asks_left else math.inf,
            self._next_repeat if self._must_repeat else math.inf,
        )

    def hear(self, messages: Iterable[Message], now: float) -> list[CellStates | ConnectionStatus]:
        heard: list[CellStates | ConnectionStatus] = []
        for message in messages:
            if isinstance(message, Greeting):
                heard += self._greet(now)
                if (
                    message.text
                    and len(self._comments) < _MOST_COMMENTS
                    and message.text not in self._comments
                ):
                    self._comments.add(message.text)
                    heard.append(ConnectionStatus(True, f"the board says {excerpt(message.text)}"))
            else:
                heard += self._read(message, now)
            if not self._has_spoken:  # until now it may have been in its bootloader, and deaf
                self._has_spoken = self._must_repeat = True
        return heard

    def hear_nothing(self, now: float) -> list[CellStates]:
        """Say that the wire was found empty."""
        return self._burst.end() if now >= self._burst.ends_at else []

    def review(self, now: float, bytes_read: int, skipped: int) -> list[ConnectionStatus]:
        """Take the link's counts, and say what is wrong with a board that has given no reading yet."""
        if skipped > self._skipped:
            self._skipped = skipped
            self._doubt()
        if self._has_read or (self._complain_at is not None and now < self._complain_at):
            return []
        self._complain_at = None
        if self._last_misfit:
            return self._complain(self._last_misfit.kind, str(self._last_misfit))
        if self._board.wire == "liboard":
            return self._complain("silence", f"{self._port} has sent no position: move a piece to send one")
        if bytes_read >= _NOISY_BYTES and (skipped > 1 or not self._has_greeted):
            fix = "check that --baud matches the firmware and that lines end; a LiBoard needs --wire liboard"
            return self._complain("noise", f"nothing that {self._port} sends is a reading: {fix}")
        fix = "move a piece, and if nothing shows, check the port, the firmware and --baud"
        return self._complain("silence", f"{self._port} has not answered the request for a scan: {fix}")

    def take_ask(self, now: float) -> bool:
        """Whether to ask for a scan now."""
        if not self._asks_left or now < self._next_ask:
            return False
        self._asks_left -= 1
        self._next_ask = now + ASK_SECONDS
        return True

    def take_repeat(self, now: float) -> bool:
        """Whether to send the lights and the text again now."""
        if not self._must_repeat or now < self._next_repeat:
            return False
        self._must_repeat = False
        self._next_repeat = now + ASK_SECONDS  # or a board that comments on every line would never rest
        return True

    def end(self) -> list[CellStates]:
        return self._burst.abandon()

    def _read(self, message: Change | Scan, now: float) -> list[CellStates | ConnectionStatus]:
        clock = message.board_ms
        has_restarted = clock is not None and self._clock is not None and clock < self._clock
        is_scan = isinstance(message, Scan)
        if isinstance(message, Scan) and message.states == self._last_scan and not has_restarted:
            self._clock = self._clock if clock is None else clock
            self._asks_left, self._last_misfit = 0, None
            return []
        try:
            states = self._channels.states(message)
        except Misfit as misfit:
            return [*self._reject(misfit)]

        heard: list[CellStates | ConnectionStatus] = []
        if has_restarted:
            heard += self._restart()
            self._asks_left = ASKS
        self._has_read_since_greeting = True
        if clock is not None:
            self._clock = clock
        if not self._has_read:
            self._has_read, self._complain_at = True, None
            if self._complaints:
                heard.append(ConnectionStatus(True, f"{self._port} is sending readings"))
        sensed = CellStates(states, now, clock, whole=is_scan)
        if isinstance(message, Scan):
            self._last_scan, self._sends_scans = message.states, True
            self._asks_left, self._last_misfit = 0, None
            heard += [*self._burst.abandon(), sensed]
        elif states:
            self._last_scan = None  # the same scan again would now undo this row
            heard += self._burst.take(sensed)
        return heard

    def _greet(self, now: float) -> list[CellStates]:
        if not self._has_greeted:
            self._next_ask = now
        # Some boards answer a request with a comment, which must not earn them another for ever.
        if self._has_read_since_greeting or now >= self._next_ask:
            self._asks_left = ASKS
        self._has_greeted, self._has_read_since_greeting = True, False
        return self._restart()

    def _restart(self) -> list[CellStates]:
        held = self._burst.end()
        self._clock = self._last_scan = None
        self._must_repeat = True
        self._expect_burst()
        return held

    def _expect_burst(self) -> None:
        if self._board.sensor != Sensor.TOUCH and not self._sends_scans:
            self._burst.expect()

    def _doubt(self) -> None:
        """A line that made no sense may have been a reading, and a scan would make up for it."""
        if self._sends_scans:
            self._asks_left = max(self._asks_left, 1)

    def _reject(self, misfit: Misfit) -> list[ConnectionStatus]:
        self.misfits += 1
        self._doubt()
        previous, self._last_misfit = self._last_misfit, misfit
        # A first line may be the tail of a good one, and any one scan may have lost a character.
        may_be_chance = not self._has_spoken or misfit.kind.startswith("length")
        if may_be_chance and not (previous and previous.kind == misfit.kind):
            return []
        return self._complain(misfit.kind, str(misfit))

    def _complain(self, kind: str, advice: str) -> list[ConnectionStatus]:
        if kind in self._complaints:
            return []
        self._complaints.add(kind)
        return [ConnectionStatus(True, advice)]
