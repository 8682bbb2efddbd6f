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
    """ASGI middleware that lets only the arbiter reach `app`. Anybody else is refused, or gets `others`."""

    def __init__(self, app: ASGIApp, secret: str | None, others: ASGIApp | None = None) -> None:
        self._app, self._secret, self._others = app, secret, others or refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app if is_arbiter(HTTPConnection(scope), self._secret) else self._others
        await app(scope, receive, send)


async def refuse(scope: Scope, _: Receive, send: Send) -> None:
    if scope["type"] != "websocket":
        raise HTTPException(403, "this needs the secret in the arbiter's link, which piecetrack printed")
    await send({"type": "websocket.close", "code": 1008})
