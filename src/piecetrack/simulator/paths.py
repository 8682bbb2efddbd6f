"""Where every piece is at every instant, in millimetres: the gestures of the hands, made geometrical.

A point on the board is a complex number, with the centre of a1 at 0. Nothing here knows about sensors.
All the sizes are assumptions about a tournament chess set and its players.
"""

from cmath import rect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import tau
from random import Random
from typing import NamedTuple

from piecetrack.core.layout import Layout
from piecetrack.simulator.gestures import Gesture, HandContacts, Motion

PITCH_MM = 55
"""The side of a cell."""
AWAY_MM = 45
"""The height from which no sensor notices a piece."""

_MAX_OFFSET_MM = 12.5  # any further, and the base would overhang its square
_HURRIED = 0.1  # the share of landings that scatter twice as widely
_CROOKED_MM = 6  # a piece this far off centre may catch a player's eye
_LONGEST_ARC_MS = 1200  # a piece that is in hand for longer rises, waits and comes down
_ADJUSTMENT_MS = 450
_SHORTEST_TRIP_MS = 160
_FORGOTTEN_MS = 5000  # a piece that has been in hand this long comes back from anywhere


class Waypoint(NamedTuple):
    """Where a piece is at `ms`. It got there in a straight line, raised in the middle by `arc`."""

    ms: int
    at: complex
    height: float = 0
    arc: float = 0
    held: bool = True
    """Whether a hand holds it from here to the next waypoint."""


@dataclass
class Path:
    """The life of one piece."""

    kind: int
    waypoints: list[Waypoint] = field(default_factory=list)

    def add(self, ms: int, at: complex, *, height: float = 0, arc: float = 0, held: bool = True) -> None:
        earliest = self.waypoints[-1].ms if self.waypoints else 0
        self.waypoints.append(Waypoint(max(ms, earliest), at, height, arc, held))

    @property
    def last(self) -> Waypoint:
        return self.waypoints[-1]


def centre_of(cell: int, layout: Layout) -> complex:
    row, column = divmod(cell, layout.columns)
    return complex(column, row) * PITCH_MM


def trace_paths(
    layout: Layout, start: Mapping[int, int], gestures: Sequence[Gesture], contacts: HandContacts, rng: Random
) -> tuple[list[Path], dict[int, float]]:
    """The path of every piece, and how far off centre each arrival was, by its index in `gestures`."""
    tracer = _Tracer(layout, gestures, contacts, rng)
    for cell, kind in start.items():
        tracer.stand(cell, kind)
    for index, gesture in enumerate(gestures):
        if gesture.cell < layout.grid_size and index not in contacts.passing:
            tracer.follow(index, gesture)
    tracer.finish()
    return tracer.paths, tracer.offsets


class _LiftedPiece(NamedTuple):
    path: Path
    ms: int
    cell: int


class _Tracer:
    """Gestures name only a kind, so a piece that arrives is taken to be the last of its kind to leave."""

    def __init__(
        self, layout: Layout, gestures: Sequence[Gesture], contacts: HandContacts, rng: Random
    ) -> None:
        self.paths: list[Path] = []
        self.offsets: dict[int, float] = {}
        self._layout = layout
        self._gestures = gestures
        self._contacts = contacts
        self._rng = rng
        self._scatter_mm = rng.uniform(2.5, 3.1)
        self._tidiness = rng.uniform(0.1, 0.5)
        self._standing: defaultdict[int, list[Path]] = defaultdict(list)
        self._lifted: defaultdict[int, list[_LiftedPiece]] = defaultdict(list)

    def stand(self, cell: int, kind: int) -> None:
        """A piece is there from the start, set up with care."""
        path = self._new_path(kind)
        path.add(0, self._spot(cell, 0.5), held=False)
        self._standing[cell].append(path)

    def follow(self, index: int, gesture: Gesture) -> None:
        ms, motion, cell, kind = gesture
        here = self._standing[cell]
        if motion is Motion.ARRIVE:
            self._arrive(index, gesture)
        elif motion is Motion.RELEASE:
            here[-1].add(ms, here[-1].last.at, held=False)
        elif motion is Motion.GRIP:
            self._perhaps_centre(here[0], cell, ms)
            here[0].add(ms, here[0].last.at)
        else:
            path = here.pop(next((i for i, other in enumerate(here) if other.kind == kind), 0))
            self._lifted[kind].append(_LiftedPiece(path, ms, cell))

    def finish(self) -> None:
        end = max((gesture.ms for gesture in self._gestures), default=0)
        for cell, paths in self._standing.items():
            for path in paths:
                self._perhaps_centre(path, cell, end)
        for pieces in self._lifted.values():
            for lifted in pieces:
                self._rise(lifted.path, lifted.ms, self._any_direction())

    def _arrive(self, index: int, gesture: Gesture) -> None:
        ms, _, cell, kind = gesture
        in_hand = self._lifted[kind]
        lifted = in_hand.pop() if in_hand and in_hand[-1].ms <= ms else None
        adjusted = lifted is not None and lifted.cell == cell and ms - lifted.ms < _ADJUSTMENT_MS
        spot = self._spot(cell, 0.5 if adjusted else 1)
        self.offsets[index] = abs(spot - centre_of(cell, self._layout))
        recent = lifted is not None and lifted.cell != cell and ms - lifted.ms < _FORGOTTEN_MS
        heading = _unit(spot - lifted.path.last.at) if lifted and recent else self._any_direction()

        slid = not self._contacts.slid.isdisjoint((index, self._contacts.pushes.get(index)))
        longest_ms = (ms - lifted.ms) // 2 if lifted else ms
        reached_ms, reached = ms, spot
        if index in self._contacts.pushes:
            # The capturer comes down against its victim, and both slide. Tilted bases overlap a little.
            shove = heading * self._rng.uniform(16, 30)
            reached_ms = ms - min(self._rng.randint(50, 180), longest_ms)
            reached = spot - shove
            victim = self._victim(index)
            victim.add(reached_ms, victim.last.at)
            victim.add(ms, victim.last.at + shove)
        elif not (slid or adjusted):
            # The hand is still moving as the base touches, so the piece skids the last few millimetres.
            reached_ms = ms - min(self._rng.randint(30, 120), longest_ms)
            reached = spot - heading * self._rng.uniform(0, 10)

        path = lifted.path if lifted else self._new_path(kind)
        if lifted and (slid or reached_ms - lifted.ms <= _LONGEST_ARC_MS):
            arc = 0 if slid else self._rng.uniform(0, 8) if adjusted else self._arc(lifted, cell, reached)
            path.add(min(lifted.ms, reached_ms - _SHORTEST_TRIP_MS), path.last.at)
            path.add(reached_ms, reached, arc=arc)
        else:
            if lifted:
                self._rise(path, lifted.ms, heading)
            above = reached - heading * self._rng.uniform(10, 60)
            path.add(reached_ms - self._rng.randint(150, 300), above, height=AWAY_MM)
            path.add(reached_ms, reached)
        if reached != spot:
            path.add(ms, spot)
        self._standing[cell].append(path)

    def _victim(self, arrival: int) -> Path:
        leaving = self._contacts.pushes[arrival]
        _, _, cell, kind = self._gestures[leaving]
        return self._standing[cell][0] if leaving > arrival else self._lifted[kind][-1].path

    def _arc(self, lifted: _LiftedPiece, cell: int, end: complex) -> float:
        """How high a piece is carried: higher if it goes further, and well clear of any in its way."""
        start = lifted.path.last.at
        steps = int(2 * abs(end - start) / PITCH_MM)
        points = ((start + (end - start) * step / steps) / PITCH_MM for step in range(1, steps))
        crossed = {round(point.imag) * self._layout.columns + round(point.real) for point in points}
        blocked = any(self._standing.get(other) for other in crossed - {lifted.cell, cell})
        return self._rng.uniform(10, 35) + abs(end - start) * (0.3 if blocked else 0.08) + 40 * blocked

    def _rise(self, path: Path, ms: int, heading: complex) -> None:
        _, at, _, _, held = path.last
        path.add(ms, at, held=held)
        above = at + heading * self._rng.uniform(10, 60)
        path.add(path.last.ms + self._rng.randint(150, 300), above, height=AWAY_MM, held=held)

    def _perhaps_centre(self, path: Path, cell: int, before_ms: int) -> None:
        """Players sometimes push a crooked piece to the middle. They go by eye, not by what was read."""
        last = path.last
        if abs(last.at - centre_of(cell, self._layout)) > _CROOKED_MM and self._rng.random() < self._tidiness:
            ms = last.ms + 300 + round(self._rng.lognormvariate(8.3, 1))
            if ms + 1000 < before_ms and not last.held:
                path.add(ms, last.at)
                path.add(ms + self._rng.randint(150, 400), self._spot(cell, 0.5), held=False)

    def _spot(self, cell: int, carelessness: float) -> complex:
        scatter = self._scatter_mm * carelessness * (2 if self._rng.random() < _HURRIED else 1)
        while True:
            offset = complex(self._rng.gauss(0, scatter), self._rng.gauss(0, scatter))
            if abs(offset) <= _MAX_OFFSET_MM * carelessness:
                return centre_of(cell, self._layout) + offset

    def _new_path(self, kind: int) -> Path:
        self.paths.append(Path(kind))
        return self.paths[-1]

    def _any_direction(self) -> complex:
        return rect(1, self._rng.uniform(0, tau))


def _unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1
