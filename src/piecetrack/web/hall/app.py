"""The web server of a hall. docs/spectators.md lists its routes."""

import logging
import socket
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Mount, Route, Router, WebSocketRoute
from starlette.websockets import WebSocket

from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.present import Present
from piecetrack.server.hall.text_cache import TextCache
from piecetrack.web.app import serve_routes
from piecetrack.web.hall.access import ArbiterOnly, is_arbiter
from piecetrack.web.hall.board_pages import BoardPages
from piecetrack.web.hall.texts import board_json
from piecetrack.web.hall.wall import Wall
from piecetrack.web.routes import as_json, page_file, page_routes, send_stream

_log = logging.getLogger(__name__)


@asynccontextmanager
async def serve_hall(
    hall: Hall,
    listener: socket.socket,
    secret: str | None,
    names: Iterable[str] = (),
    desk_routes: Sequence[BaseRoute] = (),
) -> AsyncIterator[None]:
    """Serve within the block. `desk_routes` go under `/api/desk`, where only the arbiter reaches them."""
    hall.add_listener(present := Present())
    wall, texts = Wall(present.listing), TextCache(board_json)

    async def boards(_: Request) -> Response:
        async def body() -> AsyncIterator[str]:
            yield "["
            async for chunk in texts.chunks(present.listing.in_order(None), ","):
                yield chunk
            yield "]"

        return StreamingResponse(body(), media_type="application/json")

    async def access(request: Request) -> Response:
        return as_json({"commands": is_arbiter(request, secret)})

    async def live(connection: WebSocket) -> None:
        await send_stream(connection, wall.messages(), wall.spectators)

    with closing(BoardPages(hall, secret)) as pages:
        routes = [
            *page_routes(),
            Route("/", partial(page_file, name="wall.html")),
            Route("/desk", partial(page_file, name="desk.html")),
            Route("/api/access", access),
            Route("/api/boards", boards),
            WebSocketRoute("/api/wall", live),
            Mount("/api/desk", ArbiterOnly(Router(desk_routes), secret)),
            Mount("/boards/{board}", pages),
        ]
        async with serve_routes(routes, listener, names, _log.warning, shared=secret is not None):
            yield
