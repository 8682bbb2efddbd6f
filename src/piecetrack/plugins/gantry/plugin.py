"""The gantry's plug-in: fitting a magnet to the table, and the commands that stop and restart it."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from piecetrack.core.errors import CommandError
from piecetrack.planner.drags import Gantry, Point
from piecetrack.plugins.gantry.mover import PieceMover
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table.commands.command import Command, Syntax
from piecetrack.table.state import TableState


class ControlMagnet(Command):
    """Have the gantry `stop`, or try `again`."""

    name = "magnet"
    syntax = (
        Syntax(
            "magnet stop | again",
            "stop the gantry, or have it try again",
            lambda words, _: ControlMagnet(action=words),
        ),
    )

    action: str


class GantryPlugin(Plugin):
    """Does nothing until a gantry is fitted. `slots` are the storage cells that lie in unusual places."""

    name = "gantry"

    def __init__(self, session: Session, slots: Mapping[str, Point]) -> None:
        self._session = session
        self._slots = slots
        self._mover: PieceMover | None = None
        self._movers: asyncio.Queue[PieceMover] = asyncio.Queue(maxsize=1)
        self._fitting = asyncio.Lock()

    def commands(self) -> Handlers:
        return {ControlMagnet: self._control}

    async def fit(self, gantry: Gantry | None, marker: Path | None = None) -> None:
        """Use this gantry from now on, or none. `PieceMover` says what `marker` is."""

        def tell_the_table(state: TableState) -> None:
            state.has_magnet = gantry is not None
            if state.carrying:  # the last mover failed before it could end its work
                state.end_carry({})

        async with self._fitting:
            if self._mover:
                await self._mover.close()
            self._mover = PieceMover(gantry, self._slots, self._session, marker) if gantry else None
            if self._mover:
                if self._movers.full():  # that one was closed before it had begun
                    self._movers.get_nowait()
                self._movers.put_nowait(self._mover)
            with suppress(CommandError):  # the table has stopped
                await self._session.change(tell_the_table, urgent=True)

    async def run(self) -> None:
        while True:
            await (await self._movers.get()).run()

    def on_update(self, update: Update) -> None:
        if self._mover:
            self._mover.on_update(update)

    def status(self) -> Mapping[str, object]:
        mover = self._mover
        return {"magnet": mover and {"moving": self._session.update.view.carrying, "stopped": mover.stopped}}

    async def stop(self) -> None:
        if self._mover:
            await self.fit(None)

    async def _control(self, command: ControlMagnet) -> None:
        if self._mover is None:
            raise CommandError("no gantry is fitted: see --gantry")
        if command.action == "stop":
            self._mover.stop("it was told to stop")
        elif command.action == "again":
            self._mover.try_again()
        else:
            raise CommandError("the magnet can stop, or try again")
        self._session.plugin_status_changed()
