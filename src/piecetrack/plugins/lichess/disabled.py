"""What stands in for the Lichess plug-in when `--lichess` is not given. It imports no HTTP library."""

from collections.abc import Mapping

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.commands import COMMANDS, LichessCommand
from piecetrack.server.plugin import Handlers, Plugin


class DisabledLichessPlugin(Plugin):
    """Connects to nothing, and answers each Lichess command by saying how to switch Lichess on."""

    name = "Lichess connection"
    playing = False

    def commands(self) -> Handlers:
        return dict.fromkeys(COMMANDS, _refuse)

    def status(self) -> Mapping[str, object]:
        return {"lichess": None}


async def _refuse(_: LichessCommand) -> None:
    raise CommandError("to play on Lichess, put a token in LICHESS_TOKEN and start with --lichess")
