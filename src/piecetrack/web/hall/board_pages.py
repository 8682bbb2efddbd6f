"""`/boards/NAME/...`: the page and the routes that `run` has, for each board of a hall."""

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial

from starlette.exceptions import HTTPException
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from piecetrack.core.text import excerpt
from piecetrack.server.hall.hall import Hall, HallBoard
from piecetrack.server.session import Session
from piecetrack.table.commands.command import Command
from piecetrack.web.hall.access import refuse
from piecetrack.web.routes import MOST_THREADS, Routes
from piecetrack.web.updates import LiveState

_MOST_UNUSED = 8
"""So many pages are kept after their last request, since making one takes a few milliseconds."""

OnCommand = Callable[[str, Command], None]
"""Takes a board's name, and a command that its page has carried out."""


class _BoardPage:
    def __init__(
        self,
        session: Session,
        secret: str | None,
        threads: asyncio.Semaphore,
        on_command: Callable[[Command], None] | None,
    ) -> None:
        self._session = session
        self._live_state = LiveState(session, {}, show_handling=False, running=session.default_setup)
        self.router = Router(Routes(session, self._live_state, secret, threads, on_command).all())
        session.add_listener(self._live_state)
        self._rendering = asyncio.create_task(self._live_state.run())

    def close(self) -> None:
        self._rendering.cancel()
        self._session.remove_listener(self._live_state)


class BoardPages:
    """An ASGI application, to be mounted on a path with `{board}`. A page exists only while it is used."""

    def __init__(self, hall: Hall, secret: str | None, on_command: OnCommand | None = None) -> None:
        self._hall, self._secret, self._on_command = hall, secret, on_command
        self._threads = asyncio.Semaphore(MOST_THREADS)
        self._pages: dict[HallBoard, _BoardPage] = {}
        """The one used last is last."""
        self._users: Counter[HallBoard] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            board = board_named(self._hall, scope["path_params"]["board"])
        except HTTPException:
            if scope["type"] != "websocket":
                raise
            await refuse(scope, receive, send)
            return
        page = self._pages.pop(board, None) or _BoardPage(
            board.session,
            self._secret,
            self._threads,
            self._on_command and partial(self._on_command, board.name),
        )
        self._pages[board] = page
        self._users[board] += 1
        try:
            await page.router(scope, receive, send)
        finally:
            self._users[board] -= 1
            for unused in [each for each in self._pages if not self._users[each]][:-_MOST_UNUSED]:
                self._pages.pop(unused).close()
                del self._users[unused]

    def close(self) -> None:
        while self._pages:
            self._pages.popitem()[1].close()


def board_named(hall: Hall, given: str) -> HallBoard:
    """In any letter case. Asking never opens a board."""
    alike = (board for name, board in hall.boards.items() if name.lower() == given.lower())
    if board := hall.boards.get(given) or next(alike, None):
        return board
    raise HTTPException(404, f"there is no board {excerpt(given)}")
