"""Tags that moved while a board was away. There is no I/O here.

A board that comes back may list only its occupied cells, and too few of them for an opening burst. The cell
that a tag left meanwhile would then keep it for good.
"""

from collections.abc import Mapping, Sequence

from piecetrack.core.readings import tag_state, tags_in
from piecetrack.hardware.signals import CellStates, ConnectionStatus


class StaleTags:
    """Takes a tag off a cell that has not reported since the board came back, once another cell reads it."""

    def __init__(self, states: Mapping[str, str]) -> None:
        self._states = dict(states)
        self._stale = set(states)

    def corrected(
        self, signals: Sequence[CellStates | ConnectionStatus]
    ) -> list[CellStates | ConnectionStatus]:
        corrected: list[CellStates | ConnectionStatus] = []
        for signal in signals:
            if isinstance(signal, CellStates):
                corrected.append(self._with_cells_left(signal))
                continue
            if not signal.connected:
                self._stale = {cell for cell, state in self._states.items() if state != "0"}
            corrected.append(signal)
        return corrected

    def _with_cells_left(self, reading: CellStates) -> CellStates:
        self._stale.difference_update(reading.states)
        left = {}
        if self._stale:
            # Storage may read 1, which is no tag.
            seen = {tag for state in reading.states.values() for tag in tags_in(state)} - {"1"}
            for cell in sorted(self._stale):
                if not seen.isdisjoint(tags := tags_in(self._states[cell])):
                    left[cell] = tag_state(tag for tag in tags if tag not in seen)
        states = {**left, **reading.states}
        self._states |= states
        return reading._replace(states=states)
