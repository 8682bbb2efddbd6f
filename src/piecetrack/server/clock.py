"""One steady time for the table, from the host's clock and the board's."""

import math
import re
from collections.abc import Sequence

from piecetrack.hardware.signals import CellStates

_LATE_MS = 1000
_EARLY_MS = 30 * 60_000
_BACKLOG = re.compile(r"(?:0{1,3}1|0011){2,}0{0,2}")
"""Lifts and landings. Three lifts are a pawn taken en passant and a capture; two landings are castling."""
_HANDLING_MS = 500
_HOLD_SECONDS = 5.0


def spread_backlog(batch: Sequence[CellStates]) -> Sequence[CellStates]:
    """Space out in time the moves that a link has delayed, from a board with no clock.

    Rows that come all at once are usually one scan, and scans are usually moments apart. But only hands lift
    and land by turns.
    """
    if len(batch) < 2 or batch[-1].arrived - batch[0].arrived > 0.005 * len(batch):
        return batch
    if any(each.board_ms is not None or not (each.whole or len(each.states) == 1) for each in batch):
        return batch
    changes = _changes(batch)
    turns = "".join(turn for _, turn in changes)
    if not _BACKLOG.fullmatch(turns):
        return batch
    for n, (cell, turn) in enumerate(changes[:-1]):
        is_taken = turns[n + 2 : n + 3] == "0"
        if turn == "1" and changes[n + 1] == (cell, "0") and not is_taken:  # a slide, or bounce
            return batch
    return [each._replace(board_ms=n * _HANDLING_MS) for n, each in enumerate(batch)]


def _changes(batch: Sequence[CellStates]) -> list[tuple[str, str]]:
    """Each lift, as a cell and 0, and each landing, as a cell and 1. A first scan shows neither."""
    known: dict[str, str] = {}
    changes = []
    for each in batch:
        changed = [
            (cell, "0" if state == "0" else "1")
            for cell, state in each.states.items()
            if state != known.get(cell, state if each.whole else None)
        ]
        changes += sorted(changed, key=lambda change: change[1])
        known.update(each.states)
    return changes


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
