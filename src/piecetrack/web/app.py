"""The web server, which runs on the session's loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException

from piecetrack.core.errors import PiecetrackError
from piecetrack.server.session import Session
from piecetrack.web.access import SameSiteGuard
from piecetrack.web.routes import MOST_SPECTATORS, Routes, error_response
from piecetrack.web.updates import LiveState

_CLOSE_SECONDS = 1.0


class _EmbeddedServer(uvicorn.Server):
    """A uvicorn server that installs no signal handlers, and waits for a stop without polling."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.force_exit = True
        self.stop_requested = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.stop_requested.wait()


@asynccontextmanager
async def serve_page(
    session: Session, live_state: LiveState, listener: socket.socket, secret: str | None, names: Iterable[str]
) -> AsyncIterator[None]:
    """Serve a session's page within the block. `names` are further host names that it answers to."""
    app = Starlette(
        routes=Routes(session, live_state, secret).all(),
        exception_handlers=dict.fromkeys((HTTPException, PiecetrackError, Exception), error_response),
    )
    server = _EmbeddedServer(
        uvicorn.Config(
            SameSiteGuard(app, names, shared=secret is not None),
            http="h11",
            ws="websockets-sansio",
            ws_max_size=1024,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            log_level="critical",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_SPECTATORS + 200,
        )
    )
    session.add_listener(live_state)
    rendering, serving = asyncio.create_task(live_state.run()), asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        rendering.cancel()
        server.stop_requested.set()
        await asyncio.wait([serving], timeout=_CLOSE_SECONDS)
