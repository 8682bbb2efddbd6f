"""The plug-in for playing on Lichess."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.bridge import ThreadBridge
from piecetrack.plugins.lichess.commands import COMMANDS, LichessCommand
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update

if TYPE_CHECKING:
    from piecetrack.plugins.lichess.client import Pace
    from piecetrack.plugins.lichess.seat import Seat


class LichessPlugin(Plugin):
    """With no `url` it connects to nothing, and its commands say how to switch it on."""

    name = "Lichess connection"

    def __init__(self, session: Session, url: str | None, pace: "Pace | None" = None) -> None:
        self._pace = pace
        self._session = session
        self._url = url
        self._seat: Seat | None = None

    @property
    def playing(self) -> bool:
        return bool(self._seat and self._seat.playing)

    def commands(self) -> Handlers:
        return dict.fromkeys(COMMANDS, self._execute)

    async def start(self) -> None:
        if self._url is not None:
            from piecetrack.plugins.lichess.access import token_from_environment
            from piecetrack.plugins.lichess.seat import Seat

            bridge = ThreadBridge(self._session)
            self._seat = Seat(
                self._url, token_from_environment(), bridge, bridge.say, bridge.changed, self._pace
            )

    def on_update(self, update: Update) -> None:
        if self._seat:
            self._seat(update)

    def status(self) -> Mapping[str, object]:
        return {"lichess": self._seat and self._seat.status()}

    async def stop(self) -> None:
        if self._seat:
            await asyncio.to_thread(self._seat.close)

    async def _execute(self, command: LichessCommand) -> None:
        if self._seat is None:
            raise CommandError("to play on Lichess, put a token in LICHESS_TOKEN and start with --lichess")
        await asyncio.to_thread(getattr(self._seat, command.name.removeprefix("lichess_")), **dict(command))
