"""A seek: an offer to play whoever Lichess finds, which lasts as long as its connection."""

import asyncio

from piecetrack.plugins.lichess.client import NO_ANSWER, Form, LichessClient, LichessError
from piecetrack.plugins.lichess.tasks import BackgroundTasks, cancel, wait_for_event
from piecetrack.server.session import Session

_READ_TIMEOUT_SECONDS = 600
"""Lichess promises no keep-alive lines on a seek's connection."""


class Seek:
    """It is posted as soon as it is made, and is open until it is closed or Lichess ends it."""

    def __init__(self, session: Session, client: LichessClient, tasks: BackgroundTasks, form: Form) -> None:
        self.is_open = True
        self._session, self._client = session, client
        self._answered = asyncio.Event()
        self._error: LichessError | None = None
        self._task = tasks.start(self._run(form))

    async def wait_until_posted(self) -> None:
        """Raises `LichessError`, and closes the seek, if Lichess does not take it."""
        if not await wait_for_event(self._answered, self._client.timing.request_timeout) or self._error:
            self.close()
            raise self._error or LichessError(NO_ANSWER)

    def close(self) -> None:
        self.is_open = False
        self._answered.set()
        cancel(self._task)
        self._session.plugin_status_changed()

    async def _run(self, form: Form) -> None:
        cause = "Lichess closed it"
        try:
            await self._client.read_stream(
                "POST",
                "/api/board/seek",
                form,
                read_timeout=_READ_TIMEOUT_SECONDS,
                on_open=self._answered.set,
            )
        except LichessError as error:
            cause, self._error = str(error), None if self._answered.is_set() else error
        self._answered.set()
        # Lichess also ends a seek that succeeds, and then announces its game on the event stream.
        await asyncio.sleep(self._client.timing.grace_period)
        if self.is_open:
            self.close()
            self._session.notify(f"The seek has ended with no game: {cause}")
