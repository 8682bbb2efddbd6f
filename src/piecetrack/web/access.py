"""Who may watch, and who may command.

Any site can make a browser send requests here. The Origin header gives such a request away, and the Host
header one from a site that has pointed its own name at this machine.
"""

import hmac
import ipaddress
import os
import secrets
import socket
from collections.abc import Iterable
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_SECRET_BYTES = 16


def load_secret(folder: Path) -> str:
    """Read or create the secret. It is kept, so that an open page can still command after a restart."""
    path = folder / "secret"
    try:
        secret = path.read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        secret = ""
    if len(secret) < 2 * _SECRET_BYTES or not secret.isalnum():
        secret = secrets.token_hex(_SECRET_BYTES)
        try:
            path.unlink(missing_ok=True)
            with open(
                os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii"
            ) as stream:
                stream.write(secret + "\n")
        except OSError:
            pass  # on a full disk it lasts for this run
    return secret


def may_command(headers: Headers, secret: str | None) -> bool:
    given = headers.get("authorization", "").removeprefix("Bearer ")
    return secret is None or hmac.compare_digest(given.encode(), secret.encode())


class SameSiteGuard:
    """ASGI middleware that refuses a request whose Host or Origin header names another site."""

    def __init__(self, app: ASGIApp, names: Iterable[str], *, shared: bool) -> None:
        self._app = app
        self._shared = shared
        machine = socket.gethostname().lower()
        own = (machine, f"{machine.partition('.')[0]}.local") if shared else ()
        self._names = {"localhost", *own, *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await JSONResponse({"error": refusal}, 403)(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name not in self._names and not self._is_our_address(name):
            return "this is not a name of the table's machine; use its address, or start it with --allow-host"
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "pages of other sites may not use this table"
        return None

    def _is_our_address(self, name: str) -> bool:
        try:
            return ipaddress.ip_address(name).is_loopback or self._shared
        except ValueError:
            return False
