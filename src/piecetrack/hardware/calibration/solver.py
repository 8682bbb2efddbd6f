"""Chooses which cell to ask for next, and infers the wiring from the answers.

Three models of the wiring are tried in turn, and each uses all the answers so far:

1. One of the regular `patterns`, from any first channel.
2. A matrix whose lines are in any order: a channel is a number for the row plus a number for the column.
3. None: every cell is asked for.

A model is accepted once it has predicted several answers in a row, and every row and column has been
visited. The second condition is what catches two swapped wires of a matrix.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from piecetrack.hardware.calibration.patterns import WiringPattern, patterns

MAX_CHANNELS = 8192
_PATTERN_CHECKS = 3
_MATRIX_CHECKS = 6  # it fits any answers until rows and columns are all joined, so it has proved less
_SAMPLE_SIZE = 120  # how many of the fitting patterns are used to choose the next cell
_MAX_RECHECKS = 4
_MAX_DARK_LEDS = 8


class _PatternFit(NamedTuple):
    """A pattern that agrees with the answers, if it begins at channel `first`."""

    pattern: WiringPattern
    first: int

    def channel(self, place: int) -> int:
        return self.first + self.pattern.channels[self.pattern.ranks[place]]


class WiringSolver:
    """Infers the wiring of one grid of cells, given as rows. It serves for LED numbers as for channels.

    The board has `channels` channels, of which `taken` belong to other grids.
    """

    def __init__(
        self,
        grid: Sequence[Sequence[str]],
        *,
        every_cell: bool = False,
        channels: int = MAX_CHANNELS,
        taken: Collection[int] = (),
    ) -> None:
        self.cells = [cell for row in grid for cell in row]
        self.answers: dict[str, int] = {}
        self.skipped: set[str] = set()
        self.to_recheck: list[str] = []
        """Cells that are asked for again, since one misplaced piece there would explain all the answers."""
        self._columns, self._rows = len(grid[0]), len(grid)
        self._places = {cell: place for place, cell in enumerate(self.cells)}
        self._every_cell = every_cell
        self._channels = channels
        self._taken = frozenset(taken)
        self._fits: list[_PatternFit] = []
        self._predicted: dict[str, int] | None = {}
        """The channels that the model is sure of. None if no model fits."""
        self._correct_predictions = 0
        self._may_recheck = True

    @property
    def one_by_one(self) -> bool:
        """Whether every cell has to be asked for."""
        return self._every_cell or self._predicted is None

    @property
    def wiring(self) -> dict[str, int]:
        return {**(self._predicted or {}), **self.answers}

    @property
    def description(self) -> str:
        if len(self.cells) < 4 or self._predicted is None:
            return "in no regular order"
        return self._fits[0].pattern.name if self._fits else "as a matrix with its lines in no regular order"

    def record(self, cell: str, channel: int) -> None:
        """Add an answer. A cell that had the channel before loses it."""
        self._correct_predictions = (
            self._correct_predictions + 1 if self._decided and self.wiring.get(cell) == channel else 0
        )
        was_regular = bool(self._fits)
        kept = {other: known for other, known in self.answers.items() if other != cell and known != channel}
        narrows = bool(kept) and len(kept) == len(self.answers)
        self.answers = {**kept, cell: channel}
        self.skipped.discard(cell)
        self.to_recheck = [other for other in self.to_recheck if other != cell]
        if narrows:
            self._set_fits([fit for fit in self._fits if fit.channel(self._places[cell]) == channel])
        else:
            self._set_fits(self._fitting(self.answers))
        if self._fits:
            self.to_recheck = []
        elif was_regular and self._may_recheck:
            self._may_recheck = False
            suspects = list(self.answers)[::-1] if len(self.answers) <= self._rows + self._columns else [cell]
            self.to_recheck = [other for other in suspects if self._fitting(self._without(other))][
                :_MAX_RECHECKS
            ]

    def restore(self, answers: Mapping[str, int]) -> None:
        """Take up those answers of an earlier run that belong here."""
        self.answers = {cell: channel for cell, channel in answers.items() if cell in self._places}
        self._set_fits(self._fitting(self.answers))

    def forget(self, cell: str) -> None:
        self._correct_predictions = 0
        self.restore(self._without(cell))

    def skip(self, cell: str) -> None:
        self.skipped.add(cell)
        self.to_recheck = [other for other in self.to_recheck if other != cell]
        if cell in self.answers:
            self.forget(cell)

    def next_cell(self) -> str | None:
        """None when the wiring is known."""
        if self.to_recheck:
            return self.to_recheck[0]
        left = self._unanswered()
        if not left or self.one_by_one or not self.answers:
            return next(iter(left), None)
        visited = [divmod(self._places[cell], self._columns) for cell in self.answers]
        rows, columns = {row for row, _ in visited}, {column for _, column in visited}
        sample = self._fits[:: len(self._fits) // _SAMPLE_SIZE + 1]
        predicted = self.wiring

        def usefulness(cell: str) -> tuple[int, ...]:
            row, column = divmod(place := self._places[cell], self._columns)
            outcomes = len({fit.channel(place) for fit in sample})
            # Far from the others, and off their diagonals, where mirrored wirings agree.
            off_diagonal = all(abs(row - y) != abs(column - x) for y, x in visited)
            distance = min(abs(row - y) + abs(column - x) for y, x in visited)
            fresh = (row not in rows) + (column not in columns)
            return cell not in predicted, fresh, outcomes, distance + off_diagonal

        best = max(left, key=usefulness)
        checks = _PATTERN_CHECKS if self._fits else _MATRIX_CHECKS
        return best if any(usefulness(best)[:2]) or self._correct_predictions < checks else None

    def next_led(self, dark: Collection[int]) -> int | None:
        """The LED to light next, for the user to find its cell. `dark` LEDs turned out to have no cell."""
        self.skipped |= {cell for cell, led in self.wiring.items() if led in dark} - set(self.answers)
        cell = self.next_cell()
        if cell is None or cell in self.answers:
            return self.answers[cell] if cell else None
        if not self.one_by_one:
            likely = (fit.channel(self._places[cell]) for fit in self._fits)
            led = self.wiring.get(cell, next((led for led in likely if led not in dark), None))
            if led is not None:
                return led
        known = set((self.answers if self.one_by_one else self.wiring).values())
        led = next(led for led in count() if led not in known and led not in dark)
        return None if all(led - back - 1 in dark for back in range(_MAX_DARK_LEDS)) else led

    @property
    def _decided(self) -> bool:
        return self._predicted is not None and all(cell in self._predicted for cell in self._unanswered())

    def _unanswered(self) -> list[str]:
        return [cell for cell in self.cells if cell not in self.answers and cell not in self.skipped]

    def _without(self, cell: str) -> dict[str, int]:
        return {other: channel for other, channel in self.answers.items() if other != cell}

    def _fitting(self, answers: Mapping[str, int]) -> list[_PatternFit]:
        if not answers:
            return []
        (place, channel), *others = ((self._places[cell], channel) for cell, channel in answers.items())
        fits = [
            _PatternFit(pattern, first)
            for pattern in patterns(self._columns, self._rows)
            if (first := channel - pattern.channels[pattern.ranks[place]]) >= 0
            and first + pattern.channels[-1] < self._channels
        ]
        for place, channel in others:
            fits = [fit for fit in fits if fit.channel(place) == channel]
        if self._taken:
            fits = [
                fit for fit in fits if self._taken.isdisjoint(fit.first + n for n in fit.pattern.channels)
            ]
        return fits

    def _set_fits(self, fits: list[_PatternFit]) -> None:
        self._fits = fits
        if not fits:
            self._predicted = self._as_matrix()
            return
        self._predicted = {}
        for place, cell in enumerate(self.cells):
            channel = fits[0].channel(place)
            if all(fit.channel(place) == channel for fit in reversed(fits)):
                self._predicted[cell] = channel

    def _as_matrix(self) -> dict[str, int] | None:
        predicted: dict[str, int] = {}
        pending = {divmod(self._places[cell], self._columns): known for cell, known in self.answers.items()}
        while pending:  # once for each group of rows and columns that answers join
            rows: dict[int, int] = {next(iter(pending))[0]: 0}
            columns: dict[int, int] = {}
            while joined := [(y, x) for y, x in pending if y in rows or x in columns]:
                for y, x in joined:
                    channel = pending.pop((y, x))
                    if y not in rows:
                        rows[y] = channel - columns[x]
                    if rows[y] + columns.setdefault(x, channel - rows[y]) != channel:
                        return None
            predicted |= {
                self.cells[y * self._columns + x]: rows[y] + columns[x] for y in rows for x in columns
            }
        free = {channel for channel in predicted.values() if 0 <= channel < self._channels} - self._taken
        return predicted if len(free) == len(predicted) else None
