"""Keeps what a board's protocol has learned over a restart, which may come in the middle of a game."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, Self

from piecetrack.storage.memory_file import MemoryFile

_GAP_SECONDS = 2.0


class StoredMemory:
    """Fills `learned` on entering, and stores its changes until the block ends, off the loop."""

    def __init__(self, file: MemoryFile, learned: dict[str, Any], warn: Callable[[str], None]) -> None:
        self._file = file
        self._learned = learned
        self._warn = warn
        self._warning: str | None = None
        self._may_have_changed = asyncio.Event()
        self._stopping = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._report(await asyncio.to_thread(self._file.read_into, self._learned))
        self._stored = deepcopy(self._learned)
        self._task = asyncio.create_task(self._store_changes())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopping.set()
        self.check()
        await self._task
        await self._store()

    def check(self) -> None:
        """Store any change soon. Call it after each reading."""
        self._may_have_changed.set()

    async def _store_changes(self) -> None:
        while await self._may_have_changed.wait() and not self._stopping.is_set():
            self._may_have_changed.clear()
            if await self._store():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), _GAP_SECONDS)

    async def _store(self) -> bool:
        """Returns whether there was anything to write."""
        if self._learned == self._stored:
            return False
        learned = deepcopy(self._learned)
        self._report(await asyncio.to_thread(self._file.write, learned))
        if not self._warning:
            self._stored = learned
        return True

    def _report(self, warning: str | None) -> None:
        if warning and warning != self._warning:
            self._warn(warning)
        self._warning = warning
