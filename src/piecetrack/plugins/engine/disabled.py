"""What stands in for the engine's plug-in at a table that has its opponent already."""

from collections.abc import Mapping

from piecetrack.core.errors import CommandError
from piecetrack.plugins.engine.plugin import SetEngine, TakeBackTurn
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.table.commands.moves import TakeBack


class DisabledEnginePlugin(Plugin):
    """Refuses to switch an engine on, with this reason."""

    name = "engine"

    def __init__(self, session: Session, reason: str) -> None:
        self._session, self._reason = session, reason

    def commands(self) -> Handlers:
        return {SetEngine: self._set_engine, TakeBackTurn: self._take_back}

    def status(self) -> Mapping[str, object]:
        return {"engine": None}

    async def _set_engine(self, command: SetEngine) -> None:
        if command.side != "off":
            raise CommandError(self._reason)

    async def _take_back(self, command: TakeBackTurn) -> None:
        await self._session.execute(TakeBack(seen_game=command.seen_game, seen_plies=command.seen_plies))
