"""The routes that are made from a listing: the present for the arbiter, and the public one for others."""

from collections.abc import AsyncIterator

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from piecetrack.core.text import excerpt
from piecetrack.server.hall.exports import game_text
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.listing import HallListing, Key, ListedGame, Listings
from piecetrack.server.hall.text_cache import TextCache
from piecetrack.web import state_json
from piecetrack.web.hall.access import is_arbiter
from piecetrack.web.hall.board_pages import board_named
from piecetrack.web.hall.wall import Wall
from piecetrack.web.parts import encode
from piecetrack.web.routes import HEADERS, as_json, query_number, record_type, send_stream


class _Texts:
    """A listing, and what has been made from it."""

    def __init__(self, listing: HallListing) -> None:
        self.listing = listing
        self.wall = Wall(listing)
        self.boards = TextCache(_board_json)
        self.games = TextCache(game_text)


class ListingRoutes:
    """They take only the boards' names and its usual game from `hall`."""

    def __init__(self, listings: Listings, secret: str | None, hall: Hall) -> None:
        self._hall, self._secret, self._type = hall, secret, record_type(hall.setup.game)
        self._public = _Texts(listings.public)
        self._present = self._public if listings.present is listings.public else _Texts(listings.present)

    def of_hall(self) -> list[BaseRoute]:
        return [
            Route("/api/access", self._access),
            Route("/api/boards", self._boards),
            Route("/round.pgn", self._round),
            WebSocketRoute("/api/wall", self._wall),
        ]

    def of_board(self) -> list[BaseRoute]:
        """To be mounted on a path with `{board}`."""
        return [
            Route("/api/access", self._access),
            Route("/api/game", self._game),
            Route("/game.pgn", self._pgn),
        ]

    def _for(self, connection: HTTPConnection) -> _Texts:
        return self._present if is_arbiter(connection, self._secret) else self._public

    async def _access(self, request: Request) -> Response:
        commands = is_arbiter(request, self._secret)
        return as_json({"commands": commands, "delay": self._for(request).listing.delay})

    async def _boards(self, request: Request) -> Response:
        texts = self._for(request)

        async def body() -> AsyncIterator[str]:
            yield "["
            async for chunk in texts.boards.chunks(texts.listing.in_order(None), ","):
                yield chunk
            yield "]"

        return StreamingResponse(body(), 200, HEADERS, "application/json")

    async def _round(self, request: Request) -> Response:
        texts, round = self._for(request), query_number(request, "round")
        if round is not None and round not in texts.listing.rounds:
            raise HTTPException(404, f"there is no round {round}")
        entries = texts.listing.in_order(texts.listing.current if round is None else round)
        return StreamingResponse(texts.games.chunks(entries), 200, HEADERS, self._type)

    async def _wall(self, socket: WebSocket) -> None:
        wall = self._for(socket).wall
        await send_stream(socket, wall.messages(), wall.spectators)

    async def _game(self, request: Request) -> Response:
        return as_json(state_json.record(self._board(request).stored_game))

    async def _pgn(self, request: Request) -> Response:
        return Response(self._for(request).games.text(self._board(request)), 200, HEADERS, self._type)

    def _board(self, request: Request) -> ListedGame:
        name = board_named(self._hall, request.path_params["board"]).name
        if entry := self._for(request).listing.get(Key(None, name)):
            return entry
        raise HTTPException(404, f"there is no board {excerpt(name)}")


def _board_json(entry: ListedGame) -> str:
    game = state_json.record(entry.stored_game)
    return encode({"name": entry.board, "number": entry.number, "connected": entry.connected, "game": game})
