"""The web server, which runs on the session's loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from piecetrack.core.errors import PiecetrackError
from piecetrack.server.session import Session
from piecetrack.web.access import SameSiteGuard
from piecetrack.web.connections import Connections, affordable_connections
from piecetrack.web.event_stream import EVENTS_PATH
from piecetrack.web.routes import MOST_SPECTATORS, Routes, error_response
from piecetrack.web.updates import LiveState

MOST_CONNECTIONS = MOST_SPECTATORS + 200
_IDLE_SECONDS = 30.0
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


class _OneAtATime:
    """ASGI middleware that starts one request on each turn of the loop, so the board is read between them."""

    def __init__(self, app: ASGIApp, connections: Connections) -> None:
        self._app = app
        self._connections = connections
        self._turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        peer = tuple(scope["client"] or ())
        is_stream = scope["type"] == "websocket" or scope["path"].endswith(EVENTS_PATH)
        with self._connections.in_use(peer, "stream" if is_stream else "request"):
            async with self._turn:
                await asyncio.sleep(0)
            await self._app(scope, receive, send)


@asynccontextmanager
async def serve_page(
    session: Session, live_state: LiveState, listener: socket.socket, secret: str | None, names: Iterable[str]
) -> AsyncIterator[None]:
    """Serve a session's page within the block. `names` are further host names that it answers to."""
    routes = Routes(session, live_state, secret).all()
    session.add_listener(live_state)
    rendering = asyncio.create_task(live_state.run())
    try:
        async with serve_routes(routes, listener, names, session.notify, shared=secret is not None):
            yield
    finally:
        rendering.cancel()


@asynccontextmanager
async def serve_routes(
    routes: Sequence[BaseRoute],
    listener: socket.socket,
    names: Iterable[str],
    warn: Callable[[str], None],
    *,
    shared: bool,
) -> AsyncIterator[None]:
    """Serve within the block. Unless it is `shared`, it answers only to loopback addresses and `names`."""
    app = Starlette(
        routes=routes,
        exception_handlers=dict.fromkeys((HTTPException, PiecetrackError, Exception), error_response),
    )
    most = affordable_connections(MOST_CONNECTIONS)
    warning = f"The page has {most} connections, which is its limit: idle ones are closed to let others in"
    connections = Connections(listener, most, _IDLE_SECONDS, partial(warn, warning))
    server = _EmbeddedServer(
        uvicorn.Config(
            _OneAtATime(SameSiteGuard(app, names, shared=shared), connections),
            http="h11",
            ws="websockets-sansio",
            ws_max_size=1024,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            log_level="critical",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=2 * MOST_CONNECTIONS,  # reached only by requests whose senders have gone
        )
    )
    serving = asyncio.create_task(server.serve([]))
    try:
        async with connections.accepting(partial(H11Protocol, server.config, server.server_state, {})):
            yield
    finally:
        server.stop_requested.set()
        await asyncio.wait([serving], timeout=_CLOSE_SECONDS)
