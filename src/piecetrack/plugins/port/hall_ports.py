"""Joins each board of a hall to its session, however it is connected."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from piecetrack.core.errors import CommandError, JournalError
from piecetrack.hardware.board import Board
from piecetrack.hardware.capture.writer import CaptureFile
from piecetrack.hardware.transports.incoming import IncomingPort
from piecetrack.plugins.port.connector import BoardConnector
from piecetrack.server.hall.hall import BOARD_NAME, RETRY_SECONDS, Hall, check_board_name

_log = logging.getLogger(__name__)

_MOST_WARNINGS = 200


class LocalPort(NamedTuple):
    """A board that the hall connects to."""

    port: str
    board: Board


class HallPorts:
    """Reads a hall's boards while in an `async with` block.

    `board` describes those that connect by themselves. If `only` has patterns, their names must fit one.
    """

    def __init__(
        self,
        hall: Hall,
        board: Board,
        warn: Callable[[str], None],
        *,
        local: Mapping[str, LocalPort] | None = None,
        only: Sequence[str] = (),
        capture: CaptureFile | None = None,
    ) -> None:
        self.hall = hall
        self.board = board
        self._warn = warn
        self._warned: set[str] = set()
        self._local = {hall.admit(name): each for name, each in (local or {}).items()}
        self._only = only
        self._capture = capture
        self._incoming: dict[str, IncomingPort] = {}
        self._tasks: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        for name, (port, board) in self._local.items():
            self._tasks.append(asyncio.create_task(self._read_board(name, port, board)))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for port in self._incoming.values():
            port.close()

    def takes(self, name: str) -> bool:
        """Whether a board of this name is for this hall."""
        return not self._only or any(fnmatchcase(name.lower(), pattern.lower()) for pattern in self._only)

    def absent_names(self) -> list[str]:
        """The boards that may connect by themselves, and are known to the hall, but are not connected."""
        names = [*self.hall.names, *self._unseen_names()]
        return [
            name
            for name in names
            if name not in self._local and self.takes(name) and not self.is_connected(name)
        ]

    def is_connected(self, name: str) -> bool:
        board = self.hall.boards.get(name)
        return board is not None and board.session.update.connection.connected

    def _unseen_names(self) -> list[str]:
        seen = {name.lower() for name in self.hall.names}
        return [each for each in self._only if BOARD_NAME.fullmatch(each) and each.lower() not in seen]

    def port_for(self, name: str) -> IncomingPort:
        """Where a board's connections go. A new name opens a board. `CommandError` says why it may not."""
        check_board_name(name)
        if not self.takes(name):
            raise CommandError(f"{name} is not a board of this hall")
        name = self.hall.admit(name)
        if name in self._local:
            raise CommandError(f"{name} is on a port of the hall's own machine")
        if name not in self._incoming:
            port = self._incoming[name] = IncomingPort(name)
            self._tasks.append(asyncio.create_task(self._read_board(name, port, self.board)))
        return self._incoming[name]

    def warn_once(self, text: str) -> None:
        """A board that is refused tries again and again."""
        if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(text)
            _log.warning("%s", text)
            self._warn(text)
            if len(self._warned) == _MOST_WARNINGS:
                self._warn("further refusals will not be reported")

    async def _read_board(self, name: str, port: str | IncomingPort, board: Board) -> None:
        """A board that fails is opened again, and so resumes from its journal."""
        while True:
            try:
                hall_board = await self.hall.board(name)
            except JournalError:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            session = hall_board.session
            async with BoardConnector(
                session, port, board, wait=True, on_heard=hall_board.hear, capture=self._capture, name=name
            ) as connector:
                connector.release()
                await session.wait_until_stopped()
            await asyncio.sleep(RETRY_SECONDS)
