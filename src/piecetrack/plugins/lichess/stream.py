"""A stream of JSON messages from Lichess that is opened again whenever it breaks."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from piecetrack.plugins.lichess.client import JsonObject, LichessClient, LichessError, RefusedError
from piecetrack.plugins.lichess.tasks import BackgroundTasks, cancel

_log = logging.getLogger(__name__)


class ReconnectingStream:
    """Calls `on_open` for each connection, `on_message` for each line, and `on_error` for each failure.

    After a `RefusedError` it stops. After any other it waits, and connects again.
    """

    def __init__(
        self,
        client: LichessClient,
        tasks: BackgroundTasks,
        path: str,
        *,
        on_message: Callable[[JsonObject], Awaitable[None]],
        on_error: Callable[[LichessError], None],
        on_open: Callable[[], None] = lambda: None,
    ) -> None:
        self.requested_at = 0.0
        """When the present connection was requested, by `time.monotonic`."""
        self._client, self._tasks, self._path = client, tasks, path
        self._on_open, self._on_message, self._on_error = on_open, on_message, on_error
        self._task: asyncio.Task[None] | None = None
        self._is_waiting_to_retry = False
        self._failures = 0

    def start(self) -> None:
        self._task = self._tasks.start(self._run())

    def reconnect(self) -> None:
        """Replace the connection, so that the server sends its whole state again. No retry is hastened."""
        if self._task and not self._is_waiting_to_retry:
            self.close()
            self.start()

    def close(self) -> None:
        """No further message or error is delivered. A callback may call this."""
        if self._task:
            cancel(self._task)
        self._task = None

    @property
    def _is_current_task(self) -> bool:
        """False in a task that has been cancelled, but has yet to notice."""
        return asyncio.current_task() is self._task

    async def _run(self) -> None:
        while True:
            self.requested_at, self._is_waiting_to_retry = time.monotonic(), False
            error = await self._read_until_error()
            if not self._is_current_task:
                return
            self._is_waiting_to_retry = True
            self._on_error(error)
            if isinstance(error, RefusedError):
                return
            # Two programs with one token close each other's streams, so only one that lasted is a success.
            if time.monotonic() - self.requested_at > self._client.timing.stream_timeout:
                self._failures = 0
            delay = self._client.retry_delay(self._failures)
            _log.debug("stream %s is tried again in %.1f s", self._client.sanitize(self._path), delay)
            await asyncio.sleep(delay)
            self._failures += 1

    async def _read_until_error(self) -> LichessError:
        try:
            await self._client.read_stream(
                "GET",
                self._path,
                read_timeout=self._client.timing.stream_timeout,
                on_open=self._on_open,
                on_message=self._deliver,
            )
        except LichessError as error:
            return error
        return LichessError("Lichess closed the stream")

    async def _deliver(self, message: JsonObject) -> None:
        if self._is_current_task:
            await self._on_message(message)
