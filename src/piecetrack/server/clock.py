"""One steady time for the table, from the host's clock and the board's."""

import math
import re
from collections.abc import Sequence

from piecetrack.hardware.signals import CellStates

_LATE_MS = 1000
_EARLY_MS = 30 * 60_000
_BACKLOG = re.compile(r"(?:00?1){2,}0?")
_HANDLING_MS = 500
_HOLD_SECONDS = 5.0


def spread_backlog(batch: Sequence[CellStates]) -> Sequence[CellStates]:
    """Space out in time the moves that a link has delayed, from a board with no clock.

    Rows that come all at once are usually one scan. But only hands lift and land by turns.
    """
    if any(each.board_ms is not None or len(each.states) != 1 for each in batch):
        return batch
    turns = "".join("0" if "0" in each.states.values() else "1" for each in batch)
    if not _BACKLOG.fullmatch(turns) or batch[-1].arrived - batch[0].arrived > 0.005 * len(batch):
        return batch
    cells = [cell for each in batch for cell in each.states]
    if any(cells[n] == cells[n + 1] and turns[n] == "1" for n in range(len(cells) - 1)):  # a slide, or bounce
        return batch
    return [each._replace(board_ms=n * _HANDLING_MS) for n, each in enumerate(batch)]


class TableTime:
    """Times readings by the board's clock, so that a stalled link does not change their spacing.

    Whenever it restarts, wraps, stands still or makes no sense, the host's clock bridges the gap.
    """

    def __init__(self, ms: int, seconds: float) -> None:
        self._ms: float = ms
        self._seconds = seconds
        self._board_ms: int | None = None
        self._ticked = seconds
        """When the board's clock last showed a new value."""
        self._held_until = -math.inf
        self.postponed_ms = 0
        """How much later than its true time the last reading was placed, as the table had moved on."""

    def hold(self, seconds: float) -> None:
        """Stand still for a while from now. More late readings may come, and their times must stay free."""
        self._held_until = seconds + _HOLD_SECONDS

    def release(self) -> None:
        self._held_until = -math.inf

    def at(self, seconds: float) -> int:
        return int(self._ms + (0 if seconds < self._held_until else 1000 * (seconds - self._seconds)))

    def seconds_at(self, ms: int) -> float:
        return max(self._seconds + (ms - self._ms) / 1000, self._held_until)

    def stamp(self, arrived: float, board_ms: int | None, earliest: int) -> int:
        """The time of a reading, which is never before `earliest`."""
        step = elapsed = 1000 * (arrived - self._seconds)
        if board_ms != self._board_ms:
            self._ticked = arrived
        is_running = 1000 * (arrived - self._ticked) <= _LATE_MS
        if board_ms is not None and self._board_ms is not None and is_running:
            board_elapsed = board_ms - self._board_ms
            if max(0, elapsed - _LATE_MS) <= board_elapsed <= elapsed + _EARLY_MS:
                step = board_elapsed
        self.postponed_ms = max(0, int(earliest - self._ms - step))
        self._ms, self._seconds, self._board_ms = max(self._ms + step, earliest), arrived, board_ms
        return int(self._ms)
