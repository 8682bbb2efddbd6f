"""The one thread that touches a live table. Boards and users post to it, and faces hear from it."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from queue import Empty, SimpleQueue
from typing import NamedTuple

from piecetrack.core.errors import CommandError, JournalError, PiecetrackError
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.record.events import Event
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.clock import Clock, spaced
from piecetrack.storage.journal import Journal
from piecetrack.table.table import Table
from piecetrack.table.view import View

_PARTING_MS = 500
"""Long enough to announce a move that has only just landed."""
_BATCH_SECONDS = 0.01
_STOPPED = "the table has stopped"

Order = Callable[[Table], list[Event]]


@dataclass(frozen=True)
class Update:
    """Everything in it is on disk."""

    view: View
    stored_game: StoredGame
    """The game in progress, even while another is on show."""
    last_played: StoredGame | None
    """The same once it has a move, and until then the one before."""
    now: int
    events: Sequence[Event]
    notices: Sequence[ConnectionStatus]
    """What the connection has reported since the last bulletin."""
    link: ConnectionStatus
    trouble: str | None
    """Why nothing can be stored. Until it can, the view stands still and events are held back."""


Listener = Callable[[Update], None]
"""Called on the table's thread, so it must not block."""


class _Request(NamedTuple):
    order: Order
    urgent: bool
    done: "Future[None]"


class Session:
    def __init__(self, journal: Journal) -> None:
        self.faces: list[Listener] = []
        self._journal = journal
        self._table = journal.table
        self._clock = Clock(self._table.now, time.monotonic())
        self._inbox: SimpleQueue[Sequence[CellStates | ConnectionStatus] | _Request | None] = SimpleQueue()
        self._stopping = self._closed = False
        self._door = threading.Lock()
        self._events: list[Event] = []
        self._notices: list[ConnectionStatus] = []
        self._link = ConnectionStatus(False, "connecting")
        self._last: Update | None = None

    def deliver(self, heard: Sequence[CellStates | ConnectionStatus]) -> None:
        """From any thread, as are `order` and `stop`."""
        self._inbox.put(heard)

    def order(self, order: Order, *, urgent: bool = False) -> "Future[None]":
        """The future is done once the command is on disk, or raises why it was refused.

        Only an `urgent` one is obeyed while nothing can be stored.
        """
        request = _Request(order, urgent, Future())
        with self._door:
            if self._closed:
                raise CommandError(_STOPPED)
            self._inbox.put(request)
        return request.done

    def stop(self) -> None:
        self._inbox.put(None)

    def begin(self) -> Update:
        """Tell the faces how things stand, and return that for any that join later."""
        self._events += self._table.wait(self._table.now)
        self._publish()
        assert self._last
        return self._last

    def run(self) -> None:
        while not self._stopping:
            try:
                self._take(self._inbox.get(timeout=self._patience()))
            except Empty:
                self._catch_up()
            until = time.monotonic() + _BATCH_SECONDS
            with suppress(Empty):
                while not self._stopping and time.monotonic() < until:
                    self._take(self._inbox.get_nowait())
            self._publish()
        self._events += self._table.wait(self._now() + _PARTING_MS)
        self._publish()
        with self._door:
            self._closed = True
        while not self._inbox.empty():
            if isinstance(item := self._inbox.get(), _Request):
                item.done.set_exception(CommandError(_STOPPED))

    def _now(self) -> int:
        return max(self._table.now, self._clock.at(time.monotonic()))

    def _patience(self) -> float | None:
        due = self._table.due
        deadlines = [self._journal.sync_by, None if due is None else self._clock.seconds_at(due)]
        first = min((deadline for deadline in deadlines if deadline is not None), default=None)
        return None if first is None else max(first - time.monotonic(), 0.0002)

    def _catch_up(self) -> None:
        # Time moves only as far as it must, so that a reading on its way can still take its true place.
        now = self._now()
        while (due := self._table.due) is not None and due <= now:
            self._events += self._table.wait(due)

    def _take(self, item: Sequence[CellStates | ConnectionStatus] | _Request | None) -> None:
        if item is None:
            self._stopping = True
        elif isinstance(item, _Request):
            self._obey(item)
        else:
            for is_status, group in groupby(item, key=lambda heard: isinstance(heard, ConnectionStatus)):
                if is_status:
                    self._notices += (heard for heard in group if isinstance(heard, ConnectionStatus))
                    self._link = self._notices[-1]
                    self._table.state.has_gap |= not self._link.connected
                else:
                    for sensed in spaced([heard for heard in group if isinstance(heard, CellStates)]):
                        self._sense(sensed)

    def _sense(self, sensed: CellStates) -> None:
        table = self._table
        ms = self._clock.stamp(sensed.arrived, sensed.board_ms, table.now)
        numbers = table.setup.layout.numbers
        states = {cell: state for cell, state in sensed.states.items() if cell in numbers}
        if sensed.whole:
            # Storage that a scan leaves out may be wired otherwise, and reported by name.
            self._events += table.scan(ms, table.state.sensor_state.stored | states)
        else:
            self._events += table.wait(ms)
            for cell, state in states.items():
                self._events += table.feed(ms, cell, state)

    def _obey(self, request: _Request) -> None:
        try:
            if self._last and self._last.trouble and not request.urgent:
                raise CommandError(self._last.trouble)
            self._events += self._table.wait(self._now())
            self._events += request.order(self._table)
        except PiecetrackError as error:
            request.done.set_exception(error)
        else:
            self._publish()
            request.done.set_result(None)

    def _publish(self) -> None:
        last, trouble = self._last, None
        try:
            self._journal.save()
        except JournalError as error:
            trouble = f"{error}. Play is still followed, and is announced once it can be stored"
        view = last.view if trouble and last else self._table.state.view
        stored_game = last.stored_game if trouble and last else self._table.state.recorder.stored_game
        last_played = last.last_played if trouble and last else self._table.state.recorder.last_played
        events = () if trouble else self._events
        if last and view is last.view and trouble == last.trouble and not (events or self._notices):
            return
        self._last = Update(
            view, stored_game, last_played, self._table.now, events, self._notices, self._link, trouble
        )
        self._events, self._notices = self._events if trouble else [], []
        for face in self.faces:
            face(self._last)
