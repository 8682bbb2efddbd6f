"""The web server of a hall. docs/spectators.md lists its routes."""

import logging
import socket
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp

from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.listing import Listings
from piecetrack.web.app import serve_routes
from piecetrack.web.board_picture import picture_response
from piecetrack.web.hall.access import ArbiterOnly, refuse
from piecetrack.web.hall.board_pages import BoardPages, OnCommand, board_named
from piecetrack.web.hall.listing_routes import ListingRoutes
from piecetrack.web.routes import page_file, page_routes

_log = logging.getLogger(__name__)


@asynccontextmanager
async def serve_hall(
    hall: Hall,
    listings: Listings,
    listener: socket.socket,
    secret: str | None,
    names: Iterable[str] = (),
    desk_routes: Sequence[BaseRoute] = (),
    on_command: OnCommand | None = None,
) -> AsyncIterator[None]:
    """Serve within the block. `desk_routes` go under `/api/desk`, where only the arbiter reaches them."""
    assert secret or not listings.public.delay, "with no secret, everybody would see the present"
    listed = ListingRoutes(listings, secret, hall)

    def picture(request: Request) -> Response:
        """The game file's, which shows no play."""
        return picture_response(board_named(hall, request.path_params["board"]).session.default_setup)

    with closing(BoardPages(hall, secret, on_command)) as pages:
        board: ASGIApp = pages
        if listings.public.delay:  # spectators never reach a session, so no route of one can tell them more
            files = [Route("/", page_file), Route("/picture", picture), *page_routes()]
            board = ArbiterOnly(pages, secret, others=Router([*files, *listed.of_board()], default=refuse))
        routes = [
            *page_routes(),
            *listed.of_hall(),
            Route("/", partial(page_file, name="wall.html")),
            Route("/desk", partial(page_file, name="desk.html")),
            Mount("/api/desk", ArbiterOnly(Router(desk_routes), secret)),
            Mount("/boards/{board}", board),
        ]
        async with serve_routes(routes, listener, names, _log.warning, shared=secret is not None):
            yield
