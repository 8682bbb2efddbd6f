"""The routes under `/api/desk`. The hall's server lets only the arbiter reach them."""

import asyncio
from base64 import b64decode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.formats.game_records import stored_game_to_text
from piecetrack.formats.pairings_reader import parse_pairings
from piecetrack.formats.text import decode
from piecetrack.server.hall.desk.commands import DESK_COMMANDS
from piecetrack.server.hall.desk.desk import Desk
from piecetrack.server.hall.hall import check_board_name
from piecetrack.server.hall.keys import HallKeys
from piecetrack.server.hall.rounds_commands import ROUNDS_COMMANDS
from piecetrack.table.commands.command import Command
from piecetrack.table.commands.registry import parse_json
from piecetrack.web.hall.desk_json import DeskState, clock_warnings, pairing_json
from piecetrack.web.routes import as_json, pgn_response, posted_json, query_number

_COMMANDS: dict[str, type[Command]] = {each.name: each for each in (*DESK_COMMANDS, *ROUNDS_COMMANDS)}


class _Preview(Command):
    """Pairings as `text`, or a file of them as `base64`. `round` is for those that name none."""

    name = "preview"

    text: str = ""
    base64: str | None = None
    round: int | None = None

    def content(self) -> str:
        try:
            return self.text if self.base64 is None else decode(b64decode(self.base64, validate=True))
        except ValueError:
            raise CommandError("that is not base64") from None


class DeskRoutes:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._state = DeskState(desk)

    def all(self) -> list[BaseRoute]:
        return [
            Route("/state", self._changes),
            Route("/key", self._key),
            Route("/round.pgn", self._export),
            Route("/preview", self._preview, methods=["POST"]),
            Route("/command", self._command, methods=["POST"]),
        ]

    async def _changes(self, request: Request) -> Response:
        return as_json(self._state.since(request.query_params.get("since", "")))

    async def _key(self, request: Request) -> Response:
        name = request.query_params.get("board", "")
        try:
            check_board_name(name)
        except CommandError as error:
            raise HTTPException(400, str(error)) from None
        keys = await asyncio.to_thread(HallKeys, self._desk.hall.folder)
        return as_json({"key": keys.key(name)})

    async def _export(self, request: Request) -> Response:
        """A round as it stands, whatever the spectators' delay."""
        games = [game.shown for game in self._desk.rounds.games(query_number(request, "round"))]
        text = await asyncio.to_thread(lambda: "\n".join(stored_game_to_text(each) for each in games))
        return pgn_response(text, self._desk.hall.setup.game)

    async def _preview(self, request: Request) -> Response:
        """What importing would take, with the `text` and the `round` to import."""
        if not isinstance(arguments := await posted_json(request, None), dict):
            raise HTTPException(400, "send an object")
        try:
            given = _Preview.validated(arguments, strict=True)
            text = await asyncio.to_thread(given.content)
            found = await asyncio.to_thread(
                parse_pairings, "the text" if given.base64 is None else "the file", text
            )
        except PiecetrackError as error:
            raise HTTPException(400, str(error)) from None
        known = self._desk.rounds.rounds
        unnamed = (given.round or max(known, default=0) + 1) if None in found else None
        rounds = [
            {
                "round": number or unnamed,
                "exists": (number or unnamed) in known,
                "pairings": [*map(pairing_json, each)],
                "warnings": clock_warnings(each),
            }
            for number, each in reversed(found.items())
        ]
        return as_json({"text": text, "round": unnamed, "rounds": rounds})

    async def _command(self, request: Request) -> Response:
        command = await posted_json(request, None)
        try:
            await self._desk.execute(parse_json(command, _COMMANDS))
        except PiecetrackError as error:
            raise HTTPException(400, str(error)) from None
        return as_json({})
