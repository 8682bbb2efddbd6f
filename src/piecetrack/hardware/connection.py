"""A board, followed from a thread through resets and unpluggings."""

import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Self

from piecetrack.core.readings import Light
from piecetrack.hardware.board import Board
from piecetrack.hardware.conversation import Conversation
from piecetrack.hardware.line_format import lcd_text
from piecetrack.hardware.links import LiveLink
from piecetrack.hardware.ports import open_link, with_spare_channels
from piecetrack.hardware.serial_ports import find_port
from piecetrack.hardware.signals import CellStates, ConnectionStatus, PortError

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 1.0
_CLOSE_SECONDS = 0.5


class Connection:
    """Open while in a `with` block. `deliver` is called on the connection's thread, once for each read.

    Entering raises `PortError` if the board can't be reached, unless `patient`. A board that goes away later
    is always waited for.
    """

    def __init__(
        self,
        port: str | None,
        board: Board,
        cells: Collection[str],
        deliver: Callable[[Sequence[CellStates | ConnectionStatus]], None],
        *,
        patient: bool = False,
    ) -> None:
        self.port = port or ""
        """The port in use or last used. Empty if none was named and none has been found."""
        self.skipped = 0
        """How many lines or frames made no sense, or did not fit the board."""
        self._named_port = port
        self._board = board
        self._cells = cells
        self._deliver = deliver
        self._patient = patient
        self._leds = [name and name.casefold() for name in board.led_order]
        self._wanted: tuple[str, str] | None = None
        self._sent_leds: str | None = None
        self._sent_text: str | None = None
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._link: LiveLink | None = None
        self._link_lock = threading.Lock()  # never held while waiting; it keeps `wake` from a closing link
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self._closing.clear()
        link = None if self._patient else self._open()
        self._thread = threading.Thread(target=self._run, args=[link], name="piecetrack board", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._wake()
        # A thread that is still calling a host that doesn't answer will clear up after itself.
        self._thread.join(_CLOSE_SECONDS)

    def show(self, lights: Mapping[str, Light], text: str) -> None:
        """Light these cells and no others, and display `text`. Any thread may call it, and it never waits."""
        lit: dict[str | None, str] = {cell.casefold(): light for cell, light in lights.items()}
        wanted = "".join([lit.get(cell, "0") for cell in self._leds]), lcd_text(text, self._board.lcd_columns)
        if wanted != self._wanted:
            self._wanted = wanted
            self._wake()

    def _wake(self) -> None:
        with self._link_lock:
            if self._link:
                self._link.wake()

    def _open(self) -> LiveLink:
        port = self._named_port or find_port()
        link = open_link(port, self._board)
        self.port = port
        return link

    def _run(self, link: LiveLink | None) -> None:
        while link := link or self._open_when_possible():
            self._follow(link)
            link = None
            self._wait_to_retry()

    def _open_when_possible(self) -> LiveLink | None:
        reported = None
        while not self._closing.is_set():
            try:
                return self._open()
            except PortError as error:
                if str(error) != reported:
                    reported = str(error)
                    self._report([ConnectionStatus(False, reported)])
            self._wait_to_retry()
        return None

    def _wait_to_retry(self) -> None:
        self._closing.wait(self._retry_seconds)
        self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)

    def _follow(self, link: LiveLink) -> None:
        """Until the link fails or the connection is closed."""
        board = with_spare_channels(self.port, self._board)
        conversation = Conversation(self.port, board, self._cells, time.monotonic())
        skipped_before = self.skipped
        self._sent_leds = self._sent_text = None
        with self._link_lock:
            self._link = link
        try:
            self._report([ConnectionStatus(True, f"connected to {self.port}")])
            while not self._closing.is_set():
                self._speak(link, conversation)
                heard = self._listen(link, conversation)
                self.skipped = skipped_before + link.skipped + conversation.misfits
                self._report(heard)
        except PortError as error:
            self._report([*conversation.end(), ConnectionStatus(False, str(error))])
        finally:
            with self._link_lock:
                self._link = None
            if self._wanted and self._closing.is_set():
                with suppress(PortError):
                    link.light("0" * len(self._leds))
            link.close()

    def _speak(self, link: LiveLink, conversation: Conversation) -> None:
        now = time.monotonic()
        if conversation.take_ask(now):
            link.ask_for_scan()
        if conversation.take_repeat(now):
            self._sent_leds = self._sent_text = None
        if self._wanted:
            leds, text = self._wanted
            if leds != self._sent_leds:
                self._sent_leds = leds
                link.light(leds)
            if text != self._sent_text:
                self._sent_text = text
                link.say(text)

    def _listen(self, link: LiveLink, conversation: Conversation) -> list[CellStates | ConnectionStatus]:
        bytes_before = link.bytes_read
        messages = link.listen(min(max(conversation.due - time.monotonic(), 0), _LONGEST_WAIT_SECONDS))
        now = time.monotonic()
        heard = conversation.hear(messages, now)
        if messages:
            self._retry_seconds = _FIRST_RETRY_SECONDS
        elif link.bytes_read == bytes_before:
            heard += conversation.hear_nothing(now)
        return [*heard, *conversation.review(now, link.bytes_read, link.skipped)]

    def _report(self, heard: Sequence[CellStates | ConnectionStatus]) -> None:
        if heard and not self._closing.is_set():
            self._deliver(heard)
