"""The boards of a hall. Each has a session and a data folder of its own, so that none can harm another."""

import asyncio
import logging
import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.setup import Setup
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.storage.journal import Journal

_log = logging.getLogger(__name__)

BOARD_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
"""A name is also a folder, a part of an address and a level of an MQTT topic."""


class HallBoard(Listener):
    """One board of a hall, whether or not it is connected just now."""

    def __init__(self, name: str, session: Session, on_update: Callable[["HallBoard", Update], None]) -> None:
        self.name = name
        self.session = session
        self._on_update = on_update

    def on_update(self, update: Update) -> None:
        self._on_update(self, update)


class HallListener:
    """Receives what a hall's boards send out. Its methods run on the loop, so they must not block."""

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        """A board has been opened, or its table has changed. All that the update holds is on disk."""


class Hall:
    """Serves its boards while in an `async with` block. Entering resumes those that `folder` holds."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        self.folder = folder
        self.setup = setup
        self.boards: dict[str, HallBoard] = {}
        self._listeners: list[HallListener] = []
        self._opening: dict[str, asyncio.Task[HallBoard]] = {}
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        for path in sorted(self.folder.glob("boards/*/")):
            if BOARD_NAME.fullmatch(path.name):
                await self.board(path.name)
        return self

    async def __aexit__(self, *_: object) -> None:
        for board in self.boards.values():
            board.session.stop()
        await self._stack.aclose()

    def add_listener(self, listener: HallListener) -> None:
        """One that joins late is sent each board's present state."""
        self._listeners.append(listener)
        for board in self.boards.values():
            listener.on_board_update(board, board.session.update)

    async def board(self, name: str) -> HallBoard:
        """The board of this name, which is opened if it is new. Letter case makes no other board."""
        if not BOARD_NAME.fullmatch(name):
            raise CommandError(f"{excerpt(name)} is not a board's name: up to 40 letters, digits, - and _")
        key = name.lower()
        if key not in self._opening:
            self._opening[key] = asyncio.create_task(self._open(name))
        return await asyncio.shield(self._opening[key])

    async def _open(self, name: str) -> HallBoard:
        journal = await asyncio.to_thread(Journal, self.folder / "boards" / name, self.setup)
        self._stack.enter_context(journal)
        session = await self._stack.enter_async_context(Session(journal))
        board = self.boards[name] = HallBoard(name, session, self._send)
        session.add_listener(board)
        return board

    def _send(self, board: HallBoard, update: Update) -> None:
        for listener in self._listeners:
            try:
                listener.on_board_update(board, update)
            except Exception:
                _log.exception("%s failed", type(listener).__name__)
