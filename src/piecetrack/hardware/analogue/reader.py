"""Follows all the sensors of an analogue board, and gives a state for each."""

from collections import deque
from collections.abc import Callable, Sequence
from math import copysign, inf, sqrt
from statistics import fmean, median
from typing import NamedTuple

from piecetrack.hardware.analogue.cell import CellLevel, Magnets
from piecetrack.hardware.analogue.fitting import Fit, best_fit, empty_fit
from piecetrack.hardware.analogue.sides import Sides

_BLOCK_SECONDS = 0.115
_BLOCK_SCANS = 64
"""Scans that have waited in a buffer all seem to come at once."""
_CHECK_BLOCKS = 16
"""After every so many blocks, it looks for a starting position."""
_MOST_MISREAD = 2
_LONGEST_LEAP = 4
"""A level that changes by more pieces' fields than this has lost a digit, unless the next scan agrees."""
_FEWEST_SHARING = 6
_SLACK_SPREADS = 5
_PIECE_SPREAD = 0.2
"""How much the fields of standing pieces differ, as a share of the usual one."""
_STRENGTH_PIECES = 31


class Patterns(NamedTuple):
    """What may stand on the board, as `fitting.py` writes it."""

    starts: Sequence[str]
    """The starting position, for each way round that the board can lie."""
    position: str | None = None
    """The position that the game has reached."""
    first: str = "w"
    """The colour that moves first."""


class LearnedLevels(NamedTuple):
    """What has been learned, for a later run to go on from. The lists go by channel."""

    rests: list[float]
    noises: list[float]
    slacks: list[float]
    strength: float
    signs: list[int]
    white: int


class LevelReader:
    """Gives `0` for an empty cell, `2` to `9` for a faint field, and `1`, or else `w` or `b`, for a piece."""

    def __init__(
        self, patterns: Callable[[], Patterns], *, has_colour: bool, remembered: LearnedLevels | None = None
    ) -> None:
        self._ask_patterns = patterns
        self._patterns = Patterns(())
        self.cells: list[CellLevel] = []
        """Empty until the levels have been learned."""
        self.levels: Sequence[int] = ()
        """The latest scan."""
        self.magnets = Magnets(0, set())
        self.sides = Sides(remembered.white if remembered else 0)
        self._has_colour = has_colour
        self._remembered = remembered
        self._fields: deque[float] = deque(maxlen=_STRENGTH_PIECES)
        self._block: list[Sequence[int]] = []
        self._block_began = -inf
        self._blocks = 0
        self._has_noise = False
        self._states = ""

    @property
    def calibration(self) -> LearnedLevels | None:
        if not self.cells:
            return self._remembered
        rests, noises, slacks = zip(
            *((each.rest, each.noise, each.slack) for each in self.cells), strict=True
        )
        magnets = self.magnets
        return LearnedLevels(
            [*rests], [*noises], [*slacks], magnets.strength, sorted(magnets.signs), self.sides.known_white
        )

    def interrupt(self) -> None:
        """The scans have stopped for a while, so pieces may have moved and levels shifted."""
        self._remembered, self.cells = self.calibration, []

    def read(self, levels: Sequence[int], seconds: float) -> list[str]:
        """The states after this scan, or nothing if the levels can't be learned yet.

        Without colour, a change of polarity gives two: the piece that stood there leaves, and another lands.
        """
        scans = self._read(levels, seconds)
        if scans and self._has_colour:
            white = self.sides.white
            scans = [self.sides.check(scans[-1], seconds)]
            self._states = self._states if self.sides.white == white else self._spell()
        return scans

    def _read(self, levels: Sequence[int], seconds: float) -> list[str]:
        before, self.levels = self.levels, levels
        if len(levels) != len(self.cells):
            self.interrupt()
            if not self._begin(levels):
                return []
            self._block, self._block_began, self._states = [levels], seconds, self._spell()
            return [self._states]
        cells, scans = self.cells, []
        crossing = [
            cell for cell, level in zip(cells, levels, strict=True) if not cell.low < level < cell.high
        ]
        if len(crossing) > 2 and self._shift_all(levels, 1):
            self._block.clear()
        if crossing:
            leap = _LONGEST_LEAP * self.magnets.strength
            if leap and any(abs(new - old) > leap for new, old in zip(levels, before, strict=True)):
                return [self._states]
            signs = [cell.sign for cell in cells]
            for cell, level in zip(cells, levels, strict=True):
                if not cell.low < level < cell.high:
                    cell.cross(level)
            self._note_pieces()
            flips = [sign * cell.sign < 0 for sign, cell in zip(signs, cells, strict=True)]
            if any(flips) and not self._has_colour:
                scans.append(
                    "".join("0" if flip else old for flip, old in zip(flips, self._states, strict=True))
                )
        self._block.append(levels)
        is_due = not 0 <= seconds - self._block_began < _BLOCK_SECONDS or len(self._block) >= _BLOCK_SCANS
        if is_due:
            self._end_block()
            self._block, self._block_began = [], seconds
        if crossing or is_due:
            self._states = self._spell()
        return [*scans, self._states]

    def _spell(self) -> str:
        white = self.sides.white or 1
        letters = {white: "w", -white: "b"} if self._has_colour else {1: "1", -1: "1"}
        return "".join([letters[cell.sign] if cell.sign else "0123456789"[cell.faint] for cell in self.cells])

    def _fitting(self, *patterns: str | None) -> list[str]:
        return [pattern for pattern in patterns if pattern and len(pattern) == len(self.levels)]

    def _begin(self, levels: Sequence[int]) -> bool:
        """Go on from what is remembered if the scan fits that, and otherwise learn from the scan."""
        self._patterns = self._ask_patterns()
        starts = self._fitting(*self._patterns.starts)
        if self._remembered and self._recall(self._remembered, levels):
            self._check_start(levels)
            return True
        fit = best_fit(levels, [*starts, *self._fitting(self._patterns.position)])
        if fit := fit or empty_fit(levels, starts[0] if starts else "0" * len(levels)):
            self._learn(fit, levels)
        return bool(fit)

    def _recall(self, known: LearnedLevels, levels: Sequence[int]) -> bool:
        """It fits if a good share of the cells are at their rest levels, but for a shift that they share."""
        if len(known.rests) != len(levels) or not known.strength:
            return False
        fields = [level - rest for level, rest in zip(levels, known.rests, strict=True)]
        position = next(iter(self._fitting(self._patterns.position)), "0" * len(levels))
        empty = [field for field, state in zip(fields, position, strict=True) if state == "0"]
        width = max(0.15 * known.strength, 3 * median(known.noises))

        def near(shift: float, among: Sequence[float]) -> list[float]:
            return [field for field in among if abs(field - shift) < width]

        resting = near(median(empty), empty) if empty else []
        if len(resting) <= 0.8 * len(
            empty
        ):  # the pieces have been moved about, so no large shift can be told
            resting = near(0, fields)
            if len(resting) < len(fields) / 4:
                return False
        shift = median(resting)
        self.magnets, self._has_noise = Magnets(known.strength, set(known.signs)), True
        self._fields.extend([known.strength] * _STRENGTH_PIECES)
        self.cells = [
            CellLevel(self.magnets, rest + shift, noise, max(slack, width), level)
            for rest, noise, slack, level in zip(known.rests, known.noises, known.slacks, levels, strict=True)
        ]
        return True

    def _learn(self, fit: Fit, levels: Sequence[float]) -> None:
        self.magnets = magnets = Magnets(fit.strength, set())
        self._fields.clear()
        self._fields.extend([fit.strength] * _STRENGTH_PIECES * bool(fit.strength))
        noise = min(fit.spread, 0.05 * fit.strength or inf)
        slack = min(_SLACK_SPREADS * fit.spread, 0.6 * fit.strength or inf)
        self.cells, self._has_noise = [], False
        for level, state in zip(levels, fit.pattern, strict=True):
            size = abs(level - fit.rest)
            if state == "?":
                is_empty = size < slack
            elif state == "0":
                is_empty = not fit.wrong or size < fit.strength / 2
            else:
                is_empty = bool(fit.wrong) and size < min(slack, fit.strength / 5)
            rest = level if is_empty else fit.rest
            if not is_empty and state not in "0?":  # an odd level may be due to the sensor or the piece
                share = fit.spread**2 / (fit.spread**2 + (_PIECE_SPREAD * fit.strength) ** 2)
                rest += share * (level - fit.rest - copysign(fit.strength, level - fit.rest))
            self.cells.append(CellLevel(magnets, rest, noise, min(slack, 0.6 * abs(level - rest)), level))
        self._learn_sides(fit)
        self._note_pieces()

    def _learn_sides(self, fit: Fit) -> None:
        self.sides.learn(fit.white, fit.pattern, self._patterns.starts, self._patterns.first)

    def _note_pieces(self) -> None:
        magnets = self.magnets
        magnets.signs |= {cell.sign for cell in self.cells if cell.sign}
        if not self._fields:  # the board was empty, so the strongest field yet must do until a piece rests
            fields = (abs(level - cell.rest) for cell, level in zip(self.cells, self.levels, strict=True))
            magnets.strength = max(magnets.strength, *fields) if magnets.signs else 0
        if (
            not self.sides.white
            and len(magnets.signs) == 1
            and not any(s.strip("0?") for s in self._patterns.starts)
        ):
            self.sides.white = min(magnets.signs) * (1 if self._patterns.first == "w" else -1)

    def _shift_all(self, levels: Sequence[float], scans: int) -> bool:
        """Follow a change that most sensors share, such as one of the supply. Was it more than noise?"""
        pairs = zip(self.cells, levels, strict=True)
        changes = sorted([level - cell.level for cell, level in pairs if cell.is_steady])
        if len(changes) < max(_FEWEST_SHARING, len(levels) / 3):
            return False
        margin, middle = len(changes) // 5, changes[len(changes) // 2]
        noise = median([cell.noise for cell in self.cells[::4]]) / sqrt(scans)
        if changes[-1 - margin] - changes[margin] > 4 * noise + 0.2 * abs(middle):
            return False
        for cell in self.cells:
            cell.shift(middle)
        return abs(middle) > noise

    def _end_block(self) -> None:
        cells, block, count = self.cells, self._block, len(self._block)
        means = [sum(column) / count for column in zip(*block, strict=True)]
        if not self._has_noise and count > 1:
            self._measure_noise(block[0], block[-1])
        self._shift_all(means, count)
        for cell, mean, last in zip(cells, means, block[-1], strict=True):
            if cell.take_block(mean, count, last):
                self._fields.append(abs(cell.level - cell.rest))
                self.magnets.strength = median(self._fields)
        self._blocks += 1
        if not self._blocks % _CHECK_BLOCKS:
            self._check_start(means)

    def _measure_noise(self, one: Sequence[int], other: Sequence[int]) -> None:
        """Start every cell from the noise of the board as a whole, leaving out cells where hands may be."""
        squares = sorted((a - b) ** 2 for a, b in zip(one, other, strict=True))
        noise = sqrt(fmean(squares[: max(1, len(squares) * 9 // 10)]) / 2 / 0.62)  # 0.62 undoes the trimming
        for cell in self.cells:
            cell.assume_noise(noise)
        self._has_noise = True

    def _check_start(self, levels: Sequence[float]) -> None:
        """Learn anew if the pieces plainly stand at the start, and are not read so."""
        self._patterns = self._ask_patterns()
        fit = best_fit(levels, self._fitting(*self._patterns.starts))
        if fit is None or fit.wrong:
            return
        cells = zip(self.cells, levels, fit.pattern, strict=True)
        misread = sum(
            bool(cell.sign) if state == "0" else abs(level - cell.rest) < fit.strength / 5
            for cell, level, state in cells
            if state != "?" and (state == "0" or abs(level - fit.rest) > fit.strength / 2)
        )
        if misread > _MOST_MISREAD:
            self._learn(fit, levels)
        else:
            self._learn_sides(fit)
