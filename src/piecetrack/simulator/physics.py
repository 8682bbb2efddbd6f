"""Physical sensors. Each adds up what it feels of the pieces near it, and switches at a threshold.

No misreading is scripted: a piece goes unread when it stands too far from a sensor that is too dull.
Lengths are in millimetres and fields in millitesla. The values are assumptions, of the size that catalogues
give for such parts; docs/simulator.md lists them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from math import ceil, exp, floor
from random import Random
from typing import NamedTuple

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.simulator.paths import AWAY_MM, PITCH_MM, Path, centre_of
from piecetrack.simulator.sensors import Signal


class Physics(StrEnum):
    """A kind of physical sensor. Each value is a choice of `simulate --physics`."""

    HALL = "hall"
    REED = "reed"
    TWO_POLE = "two-pole"
    PADS = "pads"

    @property
    def sensor(self) -> Sensor:
        """What a board of these reports."""
        return {Physics.TWO_POLE: Sensor.COLOUR, Physics.PADS: Sensor.TOUCH}.get(self, Sensor.PRESENCE)


Field = list[tuple[int, float]]
"""Times, and what a sensor feels of all the pieces from then on."""
_Felt = list[tuple[int, int, float]]
"""Times, pieces, and what a sensor feels of that piece from then on."""

_MOMENT = 22_500  # remanence times volume over 4 pi, for a neodymium disc of 10 by 3 mm
_GAP_MM = 12  # from the middle of a standing piece's magnet down to the sensors
_REED_MM = 30  # a reed switch with its leads
_REED_END_MM = _REED_MM * 0.5**0.5
_PAD_MM = 44
_BASE_MM = 30
_COVER_MM = 2.5  # the air gap that couples as well as a pad's cover does
_CEILING_MM = 30  # a piece any higher is felt too little to matter
_STEP_MM = 2
_STEP_MS = 5


def _vertical_field(x: float, y: float, height: float) -> float:
    """The field of an upright dipole, through a flat Hall plate."""
    across, down = x * x + y * y, (height + _GAP_MM) ** 2
    field: float = _MOMENT * (2 * down - across) / (across + down) ** 2.5
    return field


def _field_along_reed(x: float, y: float, height: float) -> float:
    """The mean field along a reed: the difference in magnetic potential between its ends, over its length.

    It is zero over the reed's middle, so the reed has one end under the centre of the cell. It lies along
    the diagonal, which keeps its other end furthest from the pieces on other cells.
    """
    z = height + _GAP_MM
    near, far = x * x + y * y + z * z, (x - _REED_END_MM) ** 2 + (y - _REED_END_MM) ** 2 + z * z
    field: float = _MOMENT / _REED_MM * z * (near**-1.5 - far**-1.5)
    return field


def _pad_coupling(x: float, y: float, height: float) -> float:
    """The capacitance of a base and a pad as parallel plates, where 1 is a base that stands wholly on it."""
    edge = (_PAD_MM + _BASE_MM) / 2
    overlap = min(edge - abs(x), _BASE_MM) * min(edge - abs(y), _BASE_MM) / _BASE_MM**2
    return overlap * _COVER_MM / (_COVER_MM + height)


class _Part(NamedTuple):
    """A kind of sensor. Spreads are standard deviations of a logarithm."""

    feel: Callable[[float, float, float], float]
    """What it feels of a piece at this offset from the cell's centre, and this height."""
    reach: tuple[float, float]
    """Beyond this it feels too little to matter: towards a1 and away from it, along a row or a column."""
    sound: float
    marginal: float
    """The typical threshold at which it turns on, on a sound board and on a marginal one."""
    release: float
    """It turns off again at this fraction of the threshold."""
    spread: float


_HALL = _Part(_vertical_field, (22, 22), sound=1.2, marginal=6.5, release=0.8, spread=0.15)
_PARTS = {
    Physics.HALL: _HALL,
    Physics.TWO_POLE: _HALL,
    Physics.REED: _Part(_field_along_reed, (24, 24 + _REED_END_MM), 0.6, 2.4, release=0.6, spread=0.15),
    Physics.PADS: _Part(_pad_coupling, (37, 37), sound=0.25, marginal=0.58, release=0.75, spread=0.1),
}
_SET_SPREAD = 0.04
_PIECE_SPREAD = 0.08
_GRIP_SPREAD = 0.25


def check_physics(physics: Physics | None, quality: float, sensor: Sensor) -> None:
    """Raise `SetupError` unless these describe a board."""
    if not 0 <= quality <= 1:
        raise SetupError("quality", f"quality runs from 0 to 1, so it can't be {quality}")
    if physics is None and quality != 1:
        raise SetupError("quality", "ideal sensors have no quality: choose their physics too")
    if physics and physics.sensor is not sensor:
        raise SetupError("physics", f"{physics} makes a {physics.sensor} board, not a {sensor} one")


def physical_signals(
    physics: Physics,
    quality: float,
    layout: Layout,
    colours: Mapping[int, str],
    paths: Sequence[Path],
    rng: Random,
) -> tuple[list[Signal], list[Field]]:
    """The signal of each cell of the grid, and what it feels."""
    part = _PARTS[physics]
    typical = part.marginal * (part.sound / part.marginal) ** quality
    # The board is drawn first, so that a seed gives the same board whatever is played on it.
    thresholds = [typical * _factor(part.spread, rng) for _ in range(layout.grid_size)]
    misplaced = 0 if physics is Physics.PADS else 0.8
    places = [
        centre_of(cell, layout) + complex(*(rng.uniform(-misplaced, misplaced) for _ in "xy"))
        for cell in range(layout.grid_size)
    ]
    set_strength = _factor(_SET_SPREAD, rng)

    felt: list[_Felt] = [[] for _ in places]
    for number, path in enumerate(paths):
        strength = set_strength * _factor(_PIECE_SPREAD, rng)
        if physics is Physics.TWO_POLE and colours[path.kind] == "b":
            strength = -strength
        grip, was_held = 0.0, False
        near: list[int] = []
        for ms, at, height, held in _samples(path):
            if physics is Physics.PADS and held != was_held:  # fingers couple differently each time
                grip, was_held = _factor(_GRIP_SPREAD, rng) if held else 0, held
            scale = strength * grip if physics is Physics.PADS else strength
            before, near = near, _cells_near(at, part, layout) if scale and height < _CEILING_MM else []
            for cell in near:
                offset = at - places[cell]
                felt[cell].append((ms, number, scale * part.feel(offset.real, offset.imag, height)))
            if before != near:
                for cell in before:
                    if cell not in near:
                        felt[cell].append((ms, number, 0))

    # What a positive and a negative field read as. A unipolar switch ignores the other pole.
    states = {Physics.TWO_POLE: "wb", Physics.REED: "11"}.get(physics, "10")
    fields = [_summed(each) for each in felt]
    pairs = zip(fields, thresholds, strict=True)
    return [_switch(each, on, on * part.release, states) for each, on in pairs], fields


def _factor(spread: float, rng: Random) -> float:
    """A factor near 1. Makers reject parts that are far out, so it is cut off."""
    return exp(spread * max(-2.5, min(2.5, rng.gauss(0, 1))))


def _samples(path: Path) -> Iterator[tuple[int, complex, float, bool]]:
    """The time, place, height and grip of a piece: at each waypoint, and often while it moves low down."""
    first = path.waypoints[0]
    yield first.ms, first.at, first.height, first.held
    for start, end in pairwise(path.waypoints):
        way, climb, duration = end.at - start.at, end.height - start.height, end.ms - start.ms
        if min(start.height, end.height) < AWAY_MM:
            steps = int(min((abs(way) + abs(climb) + 2 * end.arc) / _STEP_MM, duration / _STEP_MS))
            was_low = True
            for step in range(1, steps):
                time = step / steps
                done = time * time * (3 - 2 * time)  # a hand starts and stops gently
                height = start.height + done * (climb + 4 * end.arc * (1 - done))
                if was_low or height < _CEILING_MM:
                    yield start.ms + int(duration * time), start.at + way * done, height, start.held
                    was_low = height < _CEILING_MM
        yield end.ms, end.at, end.height, end.held


def _cells_near(at: complex, part: _Part, layout: Layout) -> list[int]:
    behind, ahead = part.reach
    x, y, columns = at.real, at.imag, layout.columns
    return [
        row * columns + column
        for row in range(ceil((y - ahead) / PITCH_MM), floor((y + behind) / PITCH_MM) + 1)
        if 0 <= row < layout.rows
        for column in range(ceil((x - ahead) / PITCH_MM), floor((x + behind) / PITCH_MM) + 1)
        if 0 <= column < columns
    ]


def _summed(felt: _Felt) -> Field:
    field: Field = []
    total = 0.0
    shares: dict[int, float] = {}
    for ms, piece, value in sorted(felt, key=lambda sample: sample[0]):
        total += value - shares.get(piece, 0)
        shares[piece] = value
        field.append((ms, total))
    return field


def _switch(field: Field, on: float, off: float, states: str) -> Signal:
    """The output of a switch with hysteresis."""
    signal, sign = Signal("0"), 0
    for ms, total in field:
        if sign * total < off:
            sign = 1 if total >= on else -1 if total <= -on else 0
            state = states[sign < 0] if sign else "0"
            if state != signal.changes[-1][1]:
                signal.changes.append((ms, state))
    return signal
