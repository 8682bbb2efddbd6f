"""The boards of a hall. Each has a session and a data folder of its own, so that none can harm another."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from piecetrack.core.errors import CommandError, JournalError, PiecetrackError
from piecetrack.core.text import excerpt
from piecetrack.record.setup import Setup
from piecetrack.server.second_look_runner import SharedLookWorker
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.storage.data_folder import DataFolder, FolderInUseError
from piecetrack.storage.journal import Journal

_log = logging.getLogger(__name__)

BOARD_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
"""A name is also a folder, a part of an address and a level of an MQTT topic."""
MOST_BOARDS = 1500
_OPENING_AT_ONCE = 2
"""Opening takes a worker thread, and the boards in play need the others to store their moves."""
_RESUMING_AT_ONCE = 4
RETRY_SECONDS = 5.0
"""A board that has failed is not opened again sooner than this."""


def check_board_name(name: str) -> None:
    if not BOARD_NAME.fullmatch(name):
        raise CommandError(f"{excerpt(name)} is not a board's name: up to 40 letters, digits, - and _")


class HallBoard(Listener):
    """One board of a hall, whether or not it is connected just now."""

    def __init__(self, name: str, session: Session, on_update: Callable[["HallBoard", Update], None]) -> None:
        self.name = name
        self.session = session
        self.last_heard: float | None = None
        """When it last sent anything, in `time.monotonic` seconds. A quiet board is asked every 20 s."""
        self.warnings: Sequence[str] = ()
        """What was found wrong with its folder."""
        self._on_update = on_update

    def hear(self, seconds: float) -> None:
        self.last_heard = seconds

    def on_update(self, update: Update) -> None:
        self._on_update(self, update)


class HallListener:
    """Receives what a hall's boards send out. Its methods run on the loop, so they must not block."""

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        """A board has been opened, or its table has changed. All that the update holds is on disk."""

    def on_board_failure(self, name: str, cause: str) -> None:
        """A board could not be opened, or its session has failed. See `Hall.failures`."""


class Hall:
    """Holds `folder` and serves its boards while in an `async with` block.

    Entering resumes the stored boards. Without `wait`, that goes on in the background until `resumed`
    returns, and a board that is asked for goes first. `setups` are for boards that differ from `setup`.
    """

    def __init__(
        self,
        folder: Path,
        setup: Setup,
        *,
        setups: Mapping[str, Setup] | None = None,
        most_boards: int = MOST_BOARDS,
        wait: bool = True,
    ) -> None:
        self.folder = folder
        self.setup = setup
        self.boards: dict[str, HallBoard] = {}
        self.failures: dict[str, str] = {}
        """Why each board is not being recorded. One that is opened again is a new `HallBoard`."""
        self._setups = {name.lower(): each for name, each in (setups or {}).items()}
        self._most_boards = most_boards
        self._wait = wait
        self._listeners: list[HallListener] = []
        self._names: dict[str, str] = {}
        """Every board that has a folder: its name as the folder spells it, by that name in lower case."""
        self._opened: dict[str, asyncio.Future[HallBoard | None]] = {}
        self._failed_at: dict[str, float] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._turn_to_open = asyncio.Semaphore(_OPENING_AT_ONCE)
        self._look_worker = SharedLookWorker()
        self._data_folder = DataFolder(folder)
        self._is_stopping = False

    async def __aenter__(self) -> Self:
        try:
            self._data_folder.lock()
        except FolderInUseError:
            cure = "stop it, or give this hall a folder of its own with --data"
            raise FolderInUseError(f"another piecetrack is recording in {self.folder}: {cure}") from None
        for path in sorted(self.folder.glob("boards/*")):
            if BOARD_NAME.fullmatch(path.name):
                self._names.setdefault(path.name.lower(), path.name)
        stored = iter(self.names)
        self._resuming = [asyncio.create_task(self._resume(stored)) for _ in range(_RESUMING_AT_ONCE)]
        if self._wait:
            await self.resumed()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_stopping = True
        for board in self.boards.values():
            board.session.stop()
        try:
            await asyncio.wait([*self._resuming, *self._tasks.values()])
        finally:
            self._data_folder.release()

    @property
    def names(self) -> list[str]:
        """Those of all boards, even if they have failed or are still being opened."""
        return list(self._names.values())

    async def resumed(self) -> None:
        """Returns once every stored board has been opened, or has failed."""
        await asyncio.wait(self._resuming)

    def add_listener(self, listener: HallListener) -> None:
        """One that joins late is sent each board's present state."""
        self._listeners.append(listener)
        for board in self.boards.values():
            listener.on_board_update(board, board.session.update)
        for name, cause in self.failures.items():
            listener.on_board_failure(name, cause)

    def admit(self, name: str) -> str:
        """Keep a place for a board, or raise `CommandError`. Returns its name as the hall spells it."""
        check_board_name(name)
        if name.lower() not in self._names and len(self._names) >= self._most_boards:
            raise CommandError(f"the hall has its {self._most_boards:,} boards: raise --max-boards")
        return self._names.setdefault(name.lower(), name)

    async def board(self, name: str) -> HallBoard:
        """The board of this name, which is opened if it is new. Letter case makes no other board."""
        name = self.admit(name)
        may_retry = name in self._failed_at and time.monotonic() - self._failed_at[name] >= RETRY_SECONDS
        if not self._is_stopping and (name not in self._tasks or (may_retry and self._tasks[name].done())):
            self._failed_at.pop(name, None)
            opened = self._opened[name] = asyncio.get_running_loop().create_future()
            self._tasks[name] = asyncio.create_task(self._serve(name, opened), name=f"board {name}")
        board = await asyncio.shield(self._opened[name]) if name in self._opened else None
        if board is None or name in self.failures:
            raise JournalError(self.failures.get(name, "the hall has stopped"))
        return board

    async def _resume(self, names: Iterator[str]) -> None:
        for name in names:
            with suppress(JournalError):  # it has been reported
                await self.board(name)

    async def _serve(self, name: str, opened: asyncio.Future[HallBoard | None]) -> None:
        try:
            async with self._turn_to_open:
                if self._is_stopping:
                    return
                setup = self._setups.get(name.lower(), self.setup)
                journal = await asyncio.to_thread(Journal, self.folder / "boards" / name, setup)
            journal.table.state.is_unattended = True
            try:
                async with Session(journal, look_worker=self._look_worker) as session:
                    self.failures.pop(name, None)
                    board = self.boards[name] = HallBoard(name, session, self._send_update)
                    board.warnings = journal.warnings
                    session.add_listener(board)
                    opened.set_result(board)
                    if not self._is_stopping:
                        await session.wait_until_stopped()
            finally:
                await asyncio.to_thread(journal.close)
        except Exception as error:
            self._fail(name, error)
        finally:
            if not opened.done():
                opened.set_result(None)

    def _fail(self, name: str, error: Exception) -> None:
        is_expected = isinstance(error, PiecetrackError)
        cause = (
            str(error) if is_expected else f"recording failed ({type(error).__name__}): --log FILE says more"
        )
        self._failed_at[name] = time.monotonic()
        if self.failures.get(name) != cause:
            _log.error("board %s: %s", name, cause, exc_info=None if is_expected else error)
            self.failures[name] = cause
            self._send(lambda listener: listener.on_board_failure(name, cause))

    def _send_update(self, board: HallBoard, update: Update) -> None:
        self._send(lambda listener: listener.on_board_update(board, update))

    def _send(self, call: Callable[[HallListener], None]) -> None:
        for listener in self._listeners:
            try:
                call(listener)
            except Exception:
                _log.exception("%s failed", type(listener).__name__)
