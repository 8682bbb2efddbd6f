"""The part of `hall` that lists its games for spectators, and exports them."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import click

from piecetrack.cli.flags.spectators import SpectatorFlags
from piecetrack.games import CHESS
from piecetrack.server.hall.delay import delayed
from piecetrack.server.hall.exports import ExportFolder
from piecetrack.server.hall.hall import Hall
from piecetrack.server.hall.listing import Listings
from piecetrack.server.hall.present import Present
from piecetrack.server.hall.rounds import Rounds


class Spectators:
    """Making one checks the flags, before any board is opened."""

    def __init__(self, flags: SpectatorFlags, say: Callable[[str], None]) -> None:
        self._flags, self._say = flags, say
        self._broadcast = None
        if flags["broadcast"]:
            from piecetrack.plugins.lichess.hall_broadcast import HallBroadcast  # httpx is slow to import

            self._broadcast = HallBroadcast(flags["lichess_url"], flags["broadcast"], say)

    @asynccontextmanager
    async def listed(self, hall: Hall, rounds: Rounds) -> AsyncIterator[Listings]:
        """Exports run within the block. They are given only the public listing."""
        if self._broadcast and hall.setup.game not in CHESS:
            raise click.BadParameter("Lichess broadcasts only chess", param_hint="--broadcast")
        present = Present(hall, rounds)
        public = present.listing
        async with AsyncExitStack() as stack:
            if seconds := self._flags["delay"]:
                public = await stack.enter_async_context(delayed(present, seconds, hall.folder))
            if (folder := self._flags["pgn_folder"]) is not None:
                exports = ExportFolder(public, Path(folder), hall.setup.game, self._say)
                await stack.enter_async_context(exports.writing())
            if self._broadcast:
                await stack.enter_async_context(self._broadcast.pushing(public, hall.folder))
            yield Listings(present.listing, public)
