"""One analogue board over all its connections: its reader, what is stored of it, and what the page shows."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from pydantic import TypeAdapter, ValidationError

from piecetrack.core.readings import Sensor
from piecetrack.hardware.analogue.patterns import CellPatterns, patterns_for
from piecetrack.hardware.analogue.reader import LearnedLevels, LevelReader, Patterns
from piecetrack.hardware.signals import SensorLevel
from piecetrack.record.setup import Setup

_STORE_SECONDS = 1.0
_STORED_CHANGE = 0.04
"""What is stored is brought up to date once it is off by this share of a piece's field."""
_LARGEST = 1e10
_NO_FAINT = str.maketrans("23456789", "0" * 8)


class AnalogueBoard:
    """`expected` gives what may be standing on the board. With no game to ask, that is chess.

    Only a game can use faint readings, so they are otherwise given as `0`.
    """

    def __init__(self, expected: Callable[[], CellPatterns] | None = None) -> None:
        self._expected = expected or (lambda: patterns_for(Setup()))
        self._wants_faint = expected is not None
        self._reader: LevelReader | None = None
        self._wiring: Sequence[str | None] = ()
        self._learned: dict[str, Any] = {}
        self._stored: LearnedLevels | None = None
        self._stored_at = -inf
        self._has_colour = False
        self._unwired: list[int] = []

    def connect(self, wiring: Sequence[str | None], sensor: Sensor, learned: dict[str, Any]) -> None:
        """A connection has begun. `learned` has what an earlier run stored, and is kept up to date."""
        self._wiring, self._learned, self._has_colour = wiring, learned, sensor == Sensor.COLOUR
        self._unwired = [channel for channel, cell in enumerate(wiring) if cell is None]
        if self._reader:
            self._reader.interrupt()
        else:
            self._stored = _calibration(learned)
            self._reader = LevelReader(self._patterns, has_colour=self._has_colour, remembered=self._stored)

    @property
    def is_learned(self) -> bool:
        return bool(self._reader and self._reader.cells)

    @property
    def lacks_colour(self) -> bool:
        """Whether colours are wanted, and the magnets can't give them."""
        return bool(self._has_colour and self._reader and self._reader.sides.is_one_way)

    def read(self, levels: list[int], seconds: float) -> list[str]:
        """As `LevelReader.read`."""
        assert self._reader
        for channel in self._unwired if len(levels) == len(self._wiring) else ():
            levels[channel] = 0  # an open input picks up anything
        scans = self._reader.read(levels, seconds)
        if scans and not 0 <= seconds - self._stored_at < _STORE_SECONDS:
            self._stored_at = seconds
            self._store(self._reader.calibration)
        return scans if self._wants_faint else [states.translate(_NO_FAINT) for states in scans]

    def levels(self) -> dict[str, SensorLevel]:
        """The latest scan, by cell."""
        reader = self._reader
        if reader is None or len(reader.levels) != len(self._wiring):
            return {}
        levels = [SensorLevel(level) for level in reader.levels]
        strength = reader.magnets.strength
        for channel, cell in enumerate(reader.cells):
            level = reader.levels[channel]
            share = round((level - cell.rest) / strength, 2) if strength else 0
            reads = "piece" if cell.sign else "faint" if cell.faint else "empty"
            levels[channel] = SensorLevel(level, round(cell.rest), round(cell.noise, 1), share, reads)
        return {cell: level for cell, level in zip(self._wiring, levels, strict=True) if cell}

    def _patterns(self) -> Patterns:
        return self._expected().on(self._wiring)

    def _store(self, new: LearnedLevels | None) -> None:
        if new and len(new.rests) == len(self._wiring) and not (self._stored and _is_near(self._stored, new)):
            self._stored = new
            self._learned.update(new._asdict())
            for key in "rests", "noises", "slacks":
                self._learned[key] = [round(value, 1) for value in self._learned[key]]


def _is_near(old: LearnedLevels, new: LearnedLevels) -> bool:
    if (len(old.rests), old.signs, old.white) != (len(new.rests), new.signs, new.white):
        return False
    olds, news = (
        [each.strength / 3, *each.rests, *each.slacks, *(5 * n for n in each.noises)] for each in (old, new)
    )
    limit = _STORED_CHANGE * new.strength + max(new.noises)
    return all(abs(one - other) <= limit for one, other in zip(olds, news, strict=True))


def _calibration(learned: dict[str, Any]) -> LearnedLevels | None:
    """None if nothing was stored, or if it has been spoilt. The levels are then learned anew."""
    try:
        known = TypeAdapter(LearnedLevels).validate_python(learned)
    except ValidationError:
        return None
    sizes = [known.strength, *known.noises, *known.slacks]
    is_sound = (
        len(known.rests) == len(known.noises) == len(known.slacks)
        and all(abs(rest) < _LARGEST for rest in known.rests)
        and all(0 <= size < _LARGEST for size in sizes)
        and {known.white, *known.signs} <= {-1, 0, 1}
    )
    return known if is_sound else None
