"""The background tasks of a Lichess plug-in, and helpers for cancelling and waiting."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress

_log = logging.getLogger(__name__)

_CANCEL_AGAIN_SECONDS = 0.05


class BackgroundTasks:
    """Tasks whose first unexpected error is raised in the plug-in's `run`, and so reaches its host.

    Unlike an `asyncio.TaskGroup`, it takes tasks before `run` has begun, and ends them with `cancel`.
    """

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def start(self, coroutine: Coroutine[object, object, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._on_done)
        return task

    async def raise_first_error(self) -> None:
        """Wait until a task fails."""
        await self._failure

    async def cancel_all(self) -> None:
        for task in self._tasks:
            cancel(task)
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if task.cancelled() or (error := task.exception()) is None:
            return
        if self._failure.done():
            _log.error("a task failed while its plug-in was stopping", exc_info=error)
        else:
            self._failure.set_exception(error)


def cancel(task: asyncio.Task[None]) -> None:
    """Cancel it until it ends: with older versions of anyio, httpx can lose a cancellation as it connects."""
    if task.cancel():
        task.get_loop().call_later(_CANCEL_AGAIN_SECONDS, cancel, task)


async def wait_for_event(event: asyncio.Event, seconds: float | None) -> bool:
    """Whether it is set by the end of the wait. None waits for as long as it takes."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
