"""From drags to G-code for GRBL 1.1, on a machine that has been homed."""

import math
from collections.abc import Sequence
from itertools import groupby

from piecetrack.planner.drags import Drag, GantryError, Point
from piecetrack.planner.settings import GantrySettings

EXAMPLE = GantrySettings(
    origin=(-580, -405),
    pitch=(50, 50),
    x_limits=(-805, -5),
    y_limits=(-455, -5),
    travel_feed=4000,
    drag_feed=2000,
    magnet_on="M8",
    magnet_off="M9",
    base_diameter=22.5,
    dwell=0.2,
)
"""An example machine, which reaches one square beyond a chess board and its slots in their usual places."""

_SHORTEST_DWELL = 0.01  # GRBL answers a dwell only once all motion has ended


def program(drags: Sequence[Drag], settings: GantrySettings) -> list[str]:
    """The lines of G-code that make the drags. Raises `GantryError` if any point lies outside the limits."""
    tracks = [track(drag, settings) for drag in drags]
    return preamble(settings) + [line for points in tracks for line in drag_lines(points, settings)]


def preamble(settings: GantrySettings) -> list[str]:
    """Lines that select millimetres, absolute positions and feeds by the minute, and the magnet off."""
    return ["G21 G90 G94", settings.magnet_off]


def track(drag: Drag, settings: GantrySettings) -> list[Point]:
    """Where the magnet goes while it is on, in machine coordinates, overshoot included."""
    if not drag.path:
        raise GantryError(f"{drag.piece} has no path to be dragged along")
    for point in drag.path:
        if not settings.reaches(point):
            where = "X{:g} Y{:g}".format(*settings.to_machine(point))
            raise GantryError(
                f"{drag.piece} would pass {where}, outside the gantry's limits: "
                "move it by hand, or check [gantry] and [slots] in the board file"
            )
    points = [point for point, _ in groupby(map(settings.to_machine, drag.path))]
    if len(points) > 1:
        points[-1] = _overshot(points[-2], points[-1], settings)
    return points


def drag_lines(points: Sequence[Point], settings: GantrySettings) -> list[str]:
    """The lines that make one drag. The reply to the last means that it is over, and the magnet off."""
    rest = f"G4 P{_number(max(settings.dwell, _SHORTEST_DWELL))}"
    return [
        _move(points[0], settings.travel_feed),
        settings.magnet_on,
        rest,
        *(_move(point, settings.drag_feed) for point in points[1:]),
        rest,
        settings.magnet_off,
        f"G4 P{_SHORTEST_DWELL}",
    ]


def _overshot(before: Point, end: Point, settings: GantrySettings) -> Point:
    """The end of a drag, moved further along its last line by the overshoot, as far as the limits allow."""
    length = math.dist(before, end)
    heading = (end[0] - before[0]) / length, (end[1] - before[1]) / length
    further = settings.overshoot
    for value, step, (low, high) in zip(end, heading, (settings.x_limits, settings.y_limits), strict=True):
        if abs(step) > 1e-9:
            further = min(further, ((high if step > 0 else low) - value) / step)
    further = max(further, 0)
    return end[0] + further * heading[0], end[1] + further * heading[1]


def _move(point: Point, feed: float) -> str:
    # G53 sets work offsets aside, for one line only.
    return f"G53 G1 X{_number(point[0])} Y{_number(point[1])} F{_number(feed)}"


def _number(value: float) -> str:
    return f"{value:z.3f}".rstrip("0").rstrip(".")
