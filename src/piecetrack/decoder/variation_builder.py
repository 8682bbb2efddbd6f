"""Turns the lines that the players left into the variations of one game."""

from collections.abc import Callable, Sequence

from piecetrack.decoder.ply import Ply
from piecetrack.decoder.record_builder import aside_of
from piecetrack.games.protocol import is_move
from piecetrack.record.game import Move, Variation


class VariationBuilder:
    """Gives what `record.variations.with_lines` would, but looks only at plies that are off the main line."""

    def __init__(self, start: int) -> None:
        self._start = start
        self._lines: Sequence[Ply] = ()
        self._variations: tuple[Variation, ...] = ()
        self._last_fork = -1
        """The index of the latest ply that the main line shares with one of the lines."""

    def variations(
        self, lines: Sequence[Ply], main: Sequence[int], changed_from: float, move_of: Callable[[Ply], Move]
    ) -> tuple[Variation, ...]:
        """The variations for the lines that end with these plies.

        `main` has the `Ply.history` of the start and of each move. It is new from the index `changed_from`.
        """
        if lines == self._lines and changed_from > self._last_fork + 1:
            return self._variations
        self._lines, self._last_fork = lines, -1
        branches: dict[int, list[Ply]] = {}
        passed: set[int] = set()
        for last in lines:
            plies = self._off_main_line(last, main)
            if any(is_move(ply.node.action) for ply in plies):
                branches.setdefault(plies[-1].history, plies)
                passed.update(ply.history for ply in plies[:-1])
        variations = (
            Variation(
                plies[0].moves - is_move(plies[0].node.action),
                "after the end" if plies[-1].after_end else "takeback",
                tuple(move_of(ply) for ply in plies if is_move(ply.node.action)),
                asides=tuple(filter(None, map(aside_of, plies))),
            )
            for history, plies in branches.items()
            if history not in passed
        )
        self._variations = tuple(sorted(variations, key=lambda variation: variation.ply))
        return self._variations

    def _off_main_line(self, ply: Ply, main: Sequence[int]) -> list[Ply]:
        """The legal moves and the asides that lead from the main line to this ply."""
        plies = []
        while ply.parent and (count := ply.index - self._start) > 0:
            if count < len(main) and main[count] == ply.history:
                break
            if ply.node.action and not (ply.node.action.result or ply.node.after_illegal_move):
                plies.append(ply)
            ply = ply.parent
        self._last_fork = max(self._last_fork, ply.index)
        return plies[::-1]
