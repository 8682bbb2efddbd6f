"""`run --events`: a line of JSON on standard output for each event."""

import asyncio
import os
import select
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from piecetrack.hardware.transports.threads import run_in_thread
from piecetrack.server.event_feed import EventFeed, EventQueue

_STANDARD_OUTPUT = 1
_PATIENCE_SECONDS = 2.0
"""At the end, a reader that takes nothing for this long is given up."""


@asynccontextmanager
async def printing_events(feed: EventFeed, warn: Callable[[str], None]) -> AsyncIterator[None]:
    """Print within the block, and then what is left. No reader can stall the loop."""
    with feed.reading() as queue:
        printing = asyncio.create_task(_print_all(queue, warn))
        try:
            yield
        finally:
            queue.end()
            behind = None
            while not printing.done() and queue.behind != behind:
                behind = queue.behind
                await asyncio.wait([printing], timeout=_PATIENCE_SECONDS)
            if printing.cancel():
                warn(f"standard output was not being read: events left out at the end: {queue.behind + 1:,}")


async def _print_all(queue: EventQueue, warn: Callable[[str], None]) -> None:
    try:
        async for announcement in queue:
            await run_in_thread(partial(_write, announcement.line.encode()))
    except OSError as error:
        warn(f"events are no longer printed ({error.strerror}). Play is still recorded")


def _write(data: bytes) -> None:
    while data:
        try:
            data = data[os.write(_STANDARD_OUTPUT, data) :]
        except BlockingIOError:  # the reader made the pipe non-blocking
            select.select([], [_STANDARD_OUTPUT], [])
