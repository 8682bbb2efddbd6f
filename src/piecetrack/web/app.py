"""The web server, on a thread of its own."""

import asyncio
import socket
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import Future

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException

from piecetrack.core.errors import PiecetrackError
from piecetrack.storage.game_store import GameStore
from piecetrack.web.access import Guard
from piecetrack.web.commands import Commands
from piecetrack.web.routes import MOST_SPECTATORS, Routes, refusal
from piecetrack.web.updates import Hub

_CLOSE_SECONDS = 1.0


class _Sleeping(uvicorn.Server):
    """Uvicorn wakes ten times a second to see if it should stop, which an idle table can do without."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.force_exit = True
        self.told_to_stop: Future[None] = Future()

    async def main_loop(self) -> None:
        await asyncio.wrap_future(self.told_to_stop)


class Server:
    def __init__(
        self,
        listener: socket.socket,
        hub: Hub,
        store: GameStore,
        commands: Commands,
        secret: str | None,
        names: Iterable[str],
    ) -> None:
        app = Starlette(
            routes=Routes(hub, store, commands, secret).all(),
            exception_handlers={HTTPException: refusal, PiecetrackError: refusal, Exception: refusal},
        )
        config = uvicorn.Config(
            Guard(app, names, shared=secret is not None),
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
        self._server = _Sleeping(config)
        self._listener = listener
        self._hub = hub
        # Or the table may wait 5 ms for its turn after every write, while spectators are being served.
        sys.setswitchinterval(0.001)
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="piecetrack page", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._server.told_to_stop.set_result(None)
        self._thread.join(_CLOSE_SECONDS)

    async def _serve(self) -> None:
        rendering = asyncio.create_task(self._hub.work())
        await self._server.serve([self._listener])
        rendering.cancel()
