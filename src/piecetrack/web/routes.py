"""The HTTP and WebSocket routes. docs/api.md describes the public ones."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.core.text import excerpt
from piecetrack.formats.analysis_report import analysis_to_json
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.games import CHESS
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.file_requests import ListFile
from piecetrack.server.session import Session
from piecetrack.table.commands.command import Command
from piecetrack.table.speech.answers import spoken_answer
from piecetrack.web import state_json
from piecetrack.web.access import may_command
from piecetrack.web.board_layout import board_layout
from piecetrack.web.board_picture import picture_behind, picture_response
from piecetrack.web.event_stream import EVENTS_PATH, EventStream
from piecetrack.web.parts import encode, whole
from piecetrack.web.score_json import ScoreRenderer
from piecetrack.web.updates import LiveState

_log = logging.getLogger(__name__)

LARGEST_REQUEST = 1 << 20
MOST_SPECTATORS = 500
_REQUEST_SECONDS = 20
MOST_THREADS = 2
"""More would take the interpreter away from the board."""
_MOST_DIGITS = 18

_Result = TypeVar("_Result")

_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Routes:
    """The routes of one session's page. With a `secret`, commands must carry it."""

    def __init__(
        self,
        session: Session,
        live_state: LiveState,
        secret: str | None,
        threads: asyncio.Semaphore | None = None,
        on_command: Callable[[Command], None] | None = None,
    ) -> None:
        """`on_command` is told of each command that has been carried out."""
        self._on_command = on_command
        self._session = session
        self._store = session.store
        self._live_state = live_state
        self._secret = secret
        self._summaries = state_json.SummaryRenderer()
        self._threads = threads or asyncio.Semaphore(MOST_THREADS)

    def all(self) -> list[BaseRoute]:
        gets: dict[str, Callable[[Request], Awaitable[Response]]] = {
            "/": page_file,
            "/picture": self._picture,
            "/game.pgn": self._pgn,
            "/shown.pgn": self._pgn,
            "/games/{number}.pgn": self._pgn,
            "/api/game": self._game,
            "/api/games": self._games,
            "/api/games/{number}": self._game,
            "/api/games/{number}/analysis": self._analysis,
            "/api/games/{number}/score": self._score,
            "/api/games/{number}/choices/{ply}": self._choices,
            "/api/games/{number}/dropped/{ply}": self._dropped,
            "/api/commands/schema": self._schema,
            "/api/levels": self._levels,
            "/api/profile": self._profile,
            "/api/state": self._state,
            "/api/spoken": self._spoken,
            "/api/access": self._access,
        }
        events = EventStream(self._session.events, HEADERS)
        return [
            *page_routes(),
            *(Route(path, answer) for path, answer in gets.items()),
            Route("/api/command", self._command, methods=["POST"]),
            Route("/api/file-games", self._file_games, methods=["POST"]),
            WebSocketRoute("/api/live", self._live),
            Route(EVENTS_PATH, events, methods=["GET"]),
            WebSocketRoute(EVENTS_PATH, events),
        ]

    async def _levels(self, request: Request) -> Response:
        levels = self._session.levels() if self._session.levels else {}
        return as_json({cell: level._asdict() for cell, level in levels.items()})

    async def _picture(self, request: Request) -> Response:
        return await self._in_thread(picture_response, self._live_state.running)

    async def _pgn(self, request: Request) -> Response:
        stored_game, analysis = await self._stored_game(request), None
        with suppress(CommandError):
            analysis = await self._session.analysis_of(stored_game)
        text = await self._in_thread(lambda: stored_game_to_text(stored_game, analysis=analysis))
        return pgn_response(text, stored_game.game.game)

    async def _spoken(self, request: Request) -> Response:
        update, what = self._session.update, request.query_params.get("what", "")
        return as_json({"text": spoken_answer(what, update.view, update.trouble, self._session.now)})

    async def _analysis(self, request: Request) -> Response:
        stored_game = await self._stored_game(request)
        try:
            analysis = await self._session.analysis_of(stored_game)
        except CommandError as error:
            raise HTTPException(403, str(error)) from None
        return as_json(await self._in_thread(analysis_to_json, stored_game, analysis))

    async def _game(self, request: Request) -> Response:
        return as_json(state_json.record(await self._stored_game(request)))

    async def _games(self, request: Request) -> Response:
        find, deleted = request.query_params.get("find", ""), _query_switch(request, "deleted")
        limit, before = query_number(request, "limit"), query_number(request, "before")

        def listed() -> str:
            found = self._store.summaries(find, deleted=deleted, limit=limit, before=before)
            return self._summaries.render(found)

        return json_text(await self._in_thread(listed))

    async def _score(self, request: Request) -> Response:
        """A game with the plan of its own board, which need not be the live one."""
        stored_game = await self._stored_game(request)
        same_board = stored_game.setup.layout == self._session.update.stored_game.setup.layout

        def rendered() -> str:
            history = History(stored_game.setup, stored_game.game)
            picture = picture_behind(stored_game.setup, self._live_state.running)
            plan = board_layout(history, self._live_state.slots if same_board else {}, picture)
            return whole({**ScoreRenderer().render(stored_game, history), "plan": encode(plan)})

        return json_text(await self._in_thread(rendered))

    async def _choices(self, request: Request) -> Response:
        stored_game, ply = await self._stored_game(request), _path_number(request, "ply")
        if ply > len(stored_game.game.moves):
            raise HTTPException(404, f"game {stored_game.number} has no ply {ply}")
        history = await self._in_thread(History, stored_game.setup, stored_game.game)
        if history.rules or ply == len(history.game.moves):
            return as_json(history.legal_moves(ply))
        # With no rules any move will do, so only the likely ones are offered.
        return as_json({name: history.move_text(ply, name) for name in history.game.moves[ply].alternatives})

    async def _dropped(self, request: Request) -> Response:
        number, ply = _path_number(request, "number"), _path_number(request, "ply")
        try:
            moves = await self._session.dropped_by_correction(
                number, ply, request.query_params.get("move", "")
            )
        except PiecetrackError as error:
            raise HTTPException(400, str(error)) from None
        return as_json([{"move": move.move, "text": move.text} for move in moves])

    async def _state(self, request: Request) -> Response:
        return json_text(self._live_state.state())

    async def _profile(self, request: Request) -> Response:
        return as_json(state_json.heat_map(self._session.profile(), self._session.update.stored_game.setup))

    async def _schema(self, request: Request) -> Response:
        return as_json(self._session.commands.schema())

    async def _access(self, request: Request) -> Response:
        return as_json({"commands": may_command(request.headers, self._secret)})

    async def _file_games(self, request: Request) -> Response:
        if not isinstance(arguments := await posted_json(request, self._secret), dict):
            raise HTTPException(400, "send an object")
        try:
            return as_json(await self._in_thread(ListFile.validated(arguments, strict=True).listing))
        except PiecetrackError as error:
            raise HTTPException(400, str(error)) from None

    async def _command(self, request: Request) -> Response:
        posted = await posted_json(request, self._secret)
        try:
            await self._session.execute(command := self._session.commands.parse_json(posted))
        except PiecetrackError as error:
            raise HTTPException(400, str(error)) from None
        if self._on_command:
            self._on_command(command)
        return as_json({})

    async def _live(self, socket: WebSocket) -> None:
        states = self._live_state.states(increments=socket.query_params.get("increments") == "1")
        await send_stream(socket, states, self._live_state.spectators)

    async def _in_thread(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        async with self._threads:
            return await run_in_threadpool(work, *arguments)

    async def _stored_game(self, request: Request) -> StoredGame:
        if request.url.path.endswith("/shown.pgn"):
            return self._session.update.view.stored_game
        if "number" not in request.path_params:
            return self._session.update.stored_game
        try:
            return await self._session.stored_game(_path_number(request, "number"))
        except CommandError as error:
            raise HTTPException(404, str(error)) from None


def page_routes() -> list[BaseRoute]:
    """The files that pages are made of. They say nothing of any game."""
    return [Route("/page/{name}", page_file), Route("/pieces/{side}-{kind}.svg", _drawing)]


async def page_file(request: Request, name: str = "index.html") -> Response:
    path = _files().get(request.path_params.get("name", name))
    if path is None:
        raise HTTPException(404)
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix], headers=HEADERS)


async def _drawing(request: Request) -> Response:
    import chess.svg

    side, kind = request.path_params["side"], request.path_params["kind"]
    if side not in chess.COLOR_NAMES or kind not in chess.PIECE_NAMES:
        raise HTTPException(404)
    drawing = chess.svg.piece(chess.Piece(chess.PIECE_NAMES.index(kind), side == "white"))
    return Response(drawing, media_type=_TYPES[".svg"], headers={"Cache-Control": "max-age=86400"})


async def posted_json(request: Request, secret: str | None) -> object:
    """The JSON of a request from somebody who may give commands."""
    if not may_command(request.headers, secret):
        raise HTTPException(403, "commands need the secret in the link that piecetrack printed")
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send application/json")
    try:
        return json.loads(await _body(request))
    except (ValueError, RecursionError):
        raise HTTPException(400, "that is not JSON") from None


async def send_stream(socket: WebSocket, texts: AsyncGenerator[str], spectators: int) -> None:
    """Send each text until the spectator leaves, unless there are too many `spectators` already."""

    async def send_all() -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            async with aclosing(texts):
                async for text in texts:
                    await socket.send_text(text)

    if spectators >= MOST_SPECTATORS:
        await socket.close(1013)
        return
    await socket.accept()
    sending = asyncio.create_task(send_all())
    try:
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass  # messages from spectators are ignored
    finally:
        sending.cancel()


def record_type(game_name: str) -> str:
    return f"{'application/x-chess-pgn' if game_name in CHESS else 'text/plain'}; charset=utf-8"


def pgn_response(text: str, game_name: str) -> Response:
    return Response(text, 200, HEADERS, record_type(game_name))


def as_json(value: object, status: int = 200) -> Response:
    return json_text(json.dumps(value), status)


def json_text(text: str, status: int = 200) -> Response:
    return Response(text, status, HEADERS, "application/json")


def _path_number(request: Request, name: str) -> int:
    """Starlette's own `int` fails on thousands of digits."""
    text: str = request.path_params[name]
    if not (text.isascii() and text.isdecimal() and len(text) <= _MOST_DIGITS):
        raise HTTPException(404, f"there is no {'ply' if name == 'ply' else 'stored game'} {excerpt(text)}")
    return int(text)


def query_number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text is not None and not (text.isdecimal() and len(text) < 10):
        raise HTTPException(400, f"{name} must be a whole number, not {excerpt(text)}")
    return None if text is None else int(text)


def _query_switch(request: Request, name: str) -> bool:
    text = request.query_params.get(name, "0")
    if text not in ("0", "1", "false", "true"):
        raise HTTPException(400, f"{name} must be 0 or 1, not {excerpt(text)}")
    return text in ("1", "true")


async def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return as_json({"error": error.detail}, error.status_code)
    _log.error("%r could not be answered", request.url.path, exc_info=error)
    known = isinstance(error, PiecetrackError)
    return as_json({"error": str(error) if known else "the request could not be answered"}, 500)


@cache
def _files() -> dict[str, Path]:
    return {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(_REQUEST_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_REQUEST:
                    raise HTTPException(413, f"a request may have at most {LARGEST_REQUEST >> 20} MB")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the request did not arrive whole") from None
    return bytes(body)
