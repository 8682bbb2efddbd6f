"""Telling the arbiter from a spectator."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from piecetrack.web.access import may_command


def is_arbiter(connection: HTTPConnection, secret: str | None) -> bool:
    """A browser can't give a WebSocket a header, so that may have the secret in its query."""
    if connection.scope["type"] == "websocket" and (given := connection.query_params.get("secret")):
        return given.isascii() and may_command(Headers({"authorization": given}), secret)
    return may_command(connection.headers, secret)


class ArbiterOnly:
    """ASGI middleware that refuses whoever lacks the secret."""

    def __init__(self, app: ASGIApp, secret: str | None, why: str = "this is for the arbiter") -> None:
        self._app, self._secret, self._why = app, secret, why

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if is_arbiter(HTTPConnection(scope), self._secret):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            raise HTTPException(403, f"{self._why}: it needs the secret in the link that piecetrack printed")
