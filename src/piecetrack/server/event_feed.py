"""A session's events, for readers that take them at their own pace."""

import asyncio
import json
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

from piecetrack.formats.jsonl import event_to_json
from piecetrack.record.events import Dropped, Event
from piecetrack.server.update import Listener, Update

MOST_UNREAD = 10_000


class Announcement(NamedTuple):
    """An event, and the name of the game that was being played."""

    event: Event
    game: str

    @property
    def line(self) -> str:
        return json.dumps(event_to_json(self.event, self.game)) + "\n"


class EventQueue:
    """One reader's events. If it falls too far behind, a `Dropped` takes the place of the oldest."""

    def __init__(self) -> None:
        self._unread: deque[Announcement] = deque(maxlen=MOST_UNREAD)
        self._dropped = 0
        self._is_ended = False
        self._changed = asyncio.Event()

    @property
    def behind(self) -> int:
        """How many events the reader has neither taken nor been told of."""
        return len(self._unread) + self._dropped

    def add(self, announcements: Sequence[Announcement]) -> None:
        self._dropped += max(len(self._unread) + len(announcements) - MOST_UNREAD, 0)
        self._unread += announcements
        self._changed.set()

    def end(self) -> None:
        """Iteration stops once the unread events have been taken."""
        self._is_ended = True
        self._changed.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Announcement:
        await asyncio.sleep(0)  # a reader that is catching up must not keep the loop from the board
        while not self._unread:
            if self._is_ended:
                raise StopAsyncIteration
            self._changed.clear()
            await self._changed.wait()
        if count := self._dropped:
            self._dropped, (event, game) = 0, self._unread[0]
            return Announcement(Dropped(event.at_ms, count), game)
        return self._unread.popleft()


class EventFeed(Listener):
    """Gives every reader the events of each update. With no reader, it keeps nothing."""

    def __init__(self) -> None:
        self._queues: set[EventQueue] = set()
        self._is_ended = False

    @property
    def readers(self) -> int:
        return len(self._queues)

    @contextmanager
    def reading(self) -> Iterator[EventQueue]:
        """A queue that receives the events which are announced within the block."""
        self._queues.add(queue := EventQueue())
        if self._is_ended:
            queue.end()
        try:
            yield queue
        finally:
            self._queues.remove(queue)
            queue.end()

    def on_update(self, update: Update) -> None:
        if announcements := [Announcement(event, update.stored_game.game.game) for event in update.events]:
            for queue in self._queues:
                queue.add(announcements)

    def end(self) -> None:
        self._is_ended = True
        for queue in self._queues:
            queue.end()
