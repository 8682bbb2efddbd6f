"""Gives a capture's bytes to a driver, with the times and the divisions that they first had."""

from collections.abc import Collection

from piecetrack.hardware.analogue.board import AnalogueBoard
from piecetrack.hardware.board import Board
from piecetrack.hardware.capture.reader import CaptureEntry
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.signals import CellStates, ConnectionStatus


class CaptureReplayer:
    """Takes the entries of one board in one run. It does no I/O, and never waits."""

    def __init__(self, board: Board, cells: Collection[str], analogue: AnalogueBoard | None = None) -> None:
        self._analogue = analogue
        self._board = board
        self._cells = cells
        self._driver: BoardDriver | None = None
        self._skipped_earlier = 0

    @property
    def skipped(self) -> int:
        """How many lines or frames made no sense."""
        return self._skipped_earlier + (self._driver.skipped if self._driver else 0)

    def feed(self, entry: CaptureEntry) -> list[CellStates | ConnectionStatus]:
        """What the board's connection delivered at this entry."""
        now = entry.ms / 1000
        if opened := entry.opened:
            self._skipped_earlier = self.skipped
            memory = BoardMemory(
                is_reconnecting=opened.is_reconnecting,
                is_resuming=opened.is_resuming,
                noted=opened.noted,
                learned=opened.learned,
                analogue=self._analogue,
            )
            self._driver = BoardDriver(
                opened.port, self._board, self._cells, now, memory=memory, has_packets=opened.has_packets
            )
            return [ConnectionStatus(True, f"connected to {opened.port}")]
        if self._driver and entry.received is not None:
            return list(self._driver.feed(entry.received, now))
        if self._driver and entry.lost is not None:
            return [*self._driver.end(), ConnectionStatus(False, entry.lost)]
        return []
