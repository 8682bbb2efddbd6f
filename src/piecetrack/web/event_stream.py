"""`/api/events`: the lines of `run --events`, as a response that stays open or over a WebSocket."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from piecetrack.server.event_feed import EventFeed, EventQueue

EVENTS_PATH = "/api/events"
MOST_READERS = 100


class EventStream:
    """An ASGI application. Each reader is subscribed before it is answered, so it misses nothing later."""

    def __init__(self, feed: EventFeed, headers: Mapping[str, str]) -> None:
        self._feed = feed
        self._headers = Headers(
            {**headers, "Content-Type": "application/x-ndjson", "X-Accel-Buffering": "no"}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_full = self._feed.readers >= MOST_READERS
        if is_full and scope["type"] == "http":
            raise HTTPException(503, f"{MOST_READERS} programs are reading the events already")
        if is_full:
            await WebSocket(scope, receive, send).close(1013)
            return
        with self._feed.reading() as queue:
            if scope["type"] == "http":
                await send({"type": "http.response.start", "status": 200, "headers": self._headers.raw})
                if scope["method"] == "HEAD":
                    queue.end()
                sending = asyncio.create_task(_send_lines(queue, send))
            else:
                await (socket := WebSocket(scope, receive, send)).accept()
                sending = asyncio.create_task(_send_messages(queue, socket))
            try:
                while not (await receive())["type"].endswith(".disconnect"):
                    pass  # what a reader sends is ignored
            finally:
                sending.cancel()


async def _send_lines(queue: EventQueue, send: Send) -> None:
    async for announcement in queue:
        await send({"type": "http.response.body", "body": announcement.line.encode(), "more_body": True})
    await send({"type": "http.response.body"})


async def _send_messages(queue: EventQueue, socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        async for announcement in queue:
            await socket.send_text(announcement.line)
        await socket.close()
