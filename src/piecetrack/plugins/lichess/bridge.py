"""Lets threads use a session."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from piecetrack.core.errors import CommandError
from piecetrack.server.session import Session
from piecetrack.table.state import TableState


class ThreadBridge:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._loop = asyncio.get_running_loop()

    def order(self, action: Callable[[TableState], object]) -> "Future[object]":
        if self._loop.is_closed():
            raise CommandError("the table has stopped")
        return asyncio.run_coroutine_threadsafe(self._session.change(action), self._loop)

    def say(self, text: str) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._session.notify, text)

    def changed(self) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._session.plugin_status_changed)
