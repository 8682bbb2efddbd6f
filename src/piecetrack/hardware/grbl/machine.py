"""What follows from a controller's `$$` settings: whether it can be used, and how long its moves take."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from piecetrack.hardware.grbl.magnet_codes import drives_spindle
from piecetrack.planner.drags import GantryError, Point
from piecetrack.planner.settings import GantrySettings

_REPORT_INCHES, _HOMING, _LASER = 13, 22, 32
_LOCATE_FEED, _SEEK_FEED, _PULL_OFF = 24, 25, 27
_TOP_FEEDS, _ACCELERATIONS, _TRAVELS = (110, 111), (120, 121), (130, 131)
_FACTORY_SETTINGS = {24: 25, 25: 500, 27: 1, 110: 500, 111: 500, 120: 10, 121: 10, 130: 200, 131: 200}
_SEARCH = 1.5  # GRBL looks for a switch over this many times the travel
_LOCATE = 5  # and then, slowly, over this many times the pull-off


class MachineSettings:
    """A controller's `$$` settings, by number. Raises `GantryError` if they don't suit the gantry.

    The times that it gives are upper bounds, in seconds.
    """

    def __init__(self, values: Mapping[int, float], settings: GantrySettings) -> None:
        if values.get(_HOMING) == 0:
            raise GantryError("the gantry can't find its position, as homing is disabled: set $22=1")
        if values.get(_LASER) and drives_spindle(settings.magnet_on):
            raise GantryError("the gantry is in laser mode, which cuts the magnet at rest: set $32=0")
        self.report_unit = 25.4 if values.get(_REPORT_INCHES) else 1
        """The unit of its status reports, in mm."""
        self._settings = settings
        self._values = _FACTORY_SETTINGS | {number: value for number, value in values.items() if value > 0}
        spans = (high - low for low, high in (settings.x_limits, settings.y_limits))
        self._travels = [
            max(self._values[number], span) for number, span in zip(_TRAVELS, spans, strict=True)
        ]

    def homing_seconds(self) -> float:
        locate = self._seconds(_LOCATE * self._values[_PULL_OFF], self._values[_LOCATE_FEED])
        return sum(
            self._seconds(_SEARCH * travel, self._values[_SEEK_FEED]) + locate for travel in self._travels
        )

    def drag_seconds(self, start: Point | None, points: Sequence[Point]) -> float:
        """`start` is where the magnet is, or None if that could be anywhere."""
        approach = math.hypot(*self._travels) if start is None else math.dist(start, points[0])
        lines = (self._seconds(math.dist(*line), self._settings.drag_feed) for line in pairwise(points))
        return self._seconds(approach, self._settings.travel_feed) + sum(lines) + 2 * self._settings.dwell

    def _seconds(self, length: float, feed: float) -> float:
        # GRBL caps a feed without saying so, and its factory cap is very low.
        speed = min(feed, *(self._values[number] for number in _TOP_FEEDS)) / 60
        return length / speed + speed / min(self._values[number] for number in _ACCELERATIONS)
