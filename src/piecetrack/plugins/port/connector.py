"""Joins a real board to a session: its readings go in, and the table's lights and display come out."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Self

from piecetrack.core.readings import Sensor
from piecetrack.formats.backlog_lines import BoardMoment
from piecetrack.hardware.analogue.board import AnalogueBoard
from piecetrack.hardware.analogue.patterns import patterns_in
from piecetrack.hardware.board import Board
from piecetrack.hardware.capture.writer import BoardCapture, CaptureFile
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.protocols.analogue import AnalogueProtocol
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.protocols.registry import protocol_class
from piecetrack.hardware.pump import OnHeard
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.hardware.stale_tags import StaleTags
from piecetrack.hardware.transports.incoming import IncomingPort
from piecetrack.plugins.port.promotions import BoardPromotions
from piecetrack.plugins.port.stored_memory import StoredMemory
from piecetrack.server.clock_ticker import ClockTicker
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.storage.memory_file import MemoryFile

_MOST_HELD = 10_000


class BoardConnector(Listener):
    """Links a board to a session. Entering opens the port, so that a wrong one fails early.

    Readings are held back until `release`. A start that fails before then has changed no game.
    `on_heard` is as for `Pump`, and `name` is what a hall's `capture` calls the board.
    """

    def __init__(
        self,
        session: Session,
        port: str | IncomingPort | None,
        board: Board,
        *,
        wait: bool,
        on_heard: OnHeard | None = None,
        capture: CaptureFile | None = None,
        name: str = "",
    ) -> None:
        self._session = session
        self._held: list[Sequence[CellStates | ConnectionStatus]] | None = []
        self._held_count = 0
        self._stale_tags: StaleTags | None = None
        self._held_warnings: list[str] = []
        memory = BoardMemory(is_resuming=session.has_game_under_way)
        if protocol_class(board.wire) is AnalogueProtocol:
            memory.analogue = AnalogueBoard(lambda: patterns_in(session.history, session.default_setup))
            session.levels = memory.analogue.levels
        self._stored_memory = (
            StoredMemory(MemoryFile(session.store.folder, board.wire), memory.learned, self._warn)
            if protocol_class(board.wire).stores_memory
            else None
        )
        self._promotions = BoardPromotions(session)
        self._connection = Connection(
            port,
            board,
            session.cells,
            self._deliver,
            wait=wait,
            on_message=self._promotions.take,
            why_wait=self._why_wait,
            on_heard=on_heard,
            memory=memory,
            capture=BoardCapture(capture, name, session.default_setup) if capture else None,
        )
        self._ticker = ClockTicker(lambda: session.now, self._connection.show_clock)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            if self._stored_memory:
                await stack.enter_async_context(self._stored_memory)
            await stack.enter_async_context(self._connection)
            self._stack = stack.pop_all()
        self._session.add_listener(self)
        self._session.add_listener(self._promotions)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._ticker.stop()
        await self._stack.aclose()

    @property
    def skipped(self) -> int:
        """How many lines or frames from the board made no sense."""
        return self._connection.skipped

    def release(self) -> None:
        """Give the session the readings that were held back, and all later ones as they come."""
        held, self._held = self._held, None
        view = self._session.update.view
        if view.stored_game.setup.sensor == Sensor.TAG:
            self._stale_tags = StaleTags({view.sensors[cell]: state for cell, state in view.sensed.items()})
        for warning in self._held_warnings:
            self._warn(warning)
        for signals in held or ():
            self._deliver(signals)

    def on_update(self, update: Update) -> None:
        self._connection.show(update.view.lights, update.view.display)
        if self._connection.has_clock_line:
            self._ticker.follow(update)

    def on_stored(self, moment: BoardMoment) -> None:
        self._connection.confirm(moment)

    def _why_wait(self) -> str | None:
        if self._held is None:
            return self._session.why_full
        return f"{_MOST_HELD:,} readings came before the start" if self._held_count >= _MOST_HELD else None

    def _warn(self, text: str) -> None:
        (self._session.notify if self._held is None else self._held_warnings.append)(text)

    def _deliver(self, signals: Sequence[CellStates | ConnectionStatus]) -> None:
        if self._stored_memory:
            self._stored_memory.check()
        if self._held is None:
            self._session.receive(self._stale_tags.corrected(signals) if self._stale_tags else signals)
        else:
            self._held.append(signals)
            self._held_count += len(signals)
