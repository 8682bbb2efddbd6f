"""Distances between pieces and paths. `clearance` is how close the centres of two pieces may come."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from math import dist, hypot

from piecetrack.planner.drags import Bounds, Point

Path = tuple[Point, ...]


def rounded(x: float, y: float) -> Point:
    """Points are rounded before they are tested, so a plan is clear as printed. Adding 0.0 avoids -0.0."""
    return round(x, 3) + 0.0, round(y, 3) + 0.0


def inside(point: Point, bounds: Bounds) -> bool:
    return bounds.left <= point[0] <= bounds.right and bounds.bottom <= point[1] <= bounds.top


def bounding_box(points: Iterable[Point]) -> Bounds:
    """The box round some points, with a square's room for a piece to pass on every side."""
    xs, ys = zip(*points, strict=True)
    return Bounds(min(xs) - 1, min(ys) - 1, max(xs) + 1, max(ys) + 1)


def length(path: Path) -> float:
    return sum(dist(start, end) for start, end in pairwise(path))


def distance_to_segment(point: Point, start: Point, end: Point) -> float:
    """The distance from a point to the nearest part of a straight line."""
    x, y = point[0] - start[0], point[1] - start[1]
    across, up = end[0] - start[0], end[1] - start[1]
    along = x * across + y * up
    if along <= 0:
        return hypot(x, y)
    share = min(along / (across * across + up * up), 1.0)
    return hypot(x - share * across, y - share * up)


def touches(point: Point, path: Path, clearance: float) -> bool:
    """Whether a piece that takes the path would hit one on `point`."""
    return any(distance_to_segment(point, start, end) < clearance for start, end in pairwise(path))


def is_clear(start: Point, end: Point, obstacles: Iterable[Point], clearance: float) -> bool:
    return all(distance_to_segment(point, start, end) >= clearance for point in obstacles)


def corners(path: Sequence[Point]) -> Path:
    """The same way, without the points that lie on a straight stretch."""
    kept = [path[0]]
    for point, following in pairwise(path[1:]):
        if distance_to_segment(point, kept[-1], following) > 1e-9:
            kept.append(point)
    return (*kept, path[-1])


def straightened(path: Sequence[Point], obstacles: Collection[Point], clearance: float) -> Path:
    """Cut every corner of a clear path that can be cut."""
    kept, here = [path[0]], 0
    while here < len(path) - 1:
        far = len(path) - 1
        while far > here + 1 and not is_clear(path[here], path[far], obstacles, clearance):
            far -= 1
        kept.append(path[far])
        here = far
    return corners(kept)
