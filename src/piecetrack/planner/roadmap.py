"""The graph of ways that a piece may take: a grid of half squares, with a cost for each piece in the way."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import pairwise, product
from math import dist, floor, inf

from piecetrack.planner.drags import Bounds, Point
from piecetrack.planner.geometry import Path, distance_to_segment, rounded

BLOCKER_COST = 8.0
"""The detour, in squares, that is worth making to save moving a piece aside and back."""

_LANE = 0.499
"""How close a path along the edges of the squares comes to their centres."""
_SURROUNDINGS = 2
"""The grid ends this many squares from the pieces, however far the magnet can go."""
_CONNECTOR_LENGTH = 1.1
"""A point off the grid is joined to the nodes this near."""

_Lines = tuple[float, ...]


class Roadmap:
    """A graph over some grids, each given by the places of its lines along the two axes."""

    def __init__(self, grids: Collection[tuple[_Lines, _Lines]]) -> None:
        ends = sorted({edge for xs, ys in grids for edge in _edges(xs, ys)})
        self._ends = ends
        self._ways: dict[Point, list[tuple[Point, float, int]]] = defaultdict(list)
        for edge, (start, end) in enumerate(ends):
            self._ways[start].append((end, dist(start, end), edge))
            self._ways[end].append((start, dist(start, end), edge))
        self._by_square: dict[tuple[int, int], list[int]] = defaultdict(list)
        for edge, ((x, y), (far_x, far_y)) in enumerate(ends):
            columns = range(floor(x), floor(far_x) + 1)
            for square in product(columns, range(floor(min(y, far_y)), floor(max(y, far_y)) + 1)):
                self._by_square[square].append(edge)
        self._edges_near = lru_cache(maxsize=2048)(self._find_edges_near)

    def search(
        self,
        start: Point,
        goal: Point | Callable[[Point], bool],
        fixed: Sequence[Point],
        movable: Sequence[Point],
        clearance: float,
        *,
        lanes: bool = False,
    ) -> Path | None:
        """The cheapest way to a point, or to any node that `goal` accepts.

        With `lanes`, it squeezes between movable pieces, and never goes through where one stands.
        """
        # The pieces that an edge touches are a bit mask, in which bit 0 stands for all that can't be moved.
        discs = [(point, clearance, 1) for point in fixed]
        discs += [(point, clearance, 2 << number) for number, point in enumerate(movable)]
        discs += [(point, min(clearance, _LANE), 1) for point in movable if lanes]
        touched = [0] * len(self._ends)
        for point, radius, bit in discs:
            for edge in self._edges_near(point, radius):
                touched[edge] |= bit

        target = None if callable(goal) else goal
        connectors: dict[Point, list[tuple[Point, float, int]]] = defaultdict(list)
        for end in (start, target):
            if end is not None and end not in self._ways:
                for node in self._ways:
                    if (step := dist(end, node)) <= _CONNECTOR_LENGTH:
                        connectors[end].append((node, step, len(touched)))
                        connectors[node].append((end, step, len(touched)))
                        touched.append(
                            sum(
                                {
                                    bit
                                    for at, radius, bit in discs
                                    if distance_to_segment(at, end, node) < radius
                                }
                            )
                        )

        costs, came_from = {start: 0.0}, {start: start}
        queue = [(0.0, 0.0, start, 0)]
        while queue:
            _, cost, here, met = heappop(queue)
            if cost > costs[here]:
                continue
            if here != start and (goal(here) if callable(goal) else here == goal):
                path = [here]
                while path[-1] != start:
                    path.append(came_from[path[-1]])
                return tuple(reversed(path))
            ways = self._ways.get(here, [])
            for node, step, edge in ways + connectors[here] if here in connectors else ways:
                pieces = touched[edge]
                if pieces & 1:
                    continue
                total = cost + step + BLOCKER_COST * (pieces & ~met).bit_count()
                if total < costs.get(node, inf) - 1e-9:
                    costs[node], came_from[node] = total, here
                    heappush(queue, (total + dist(node, target or node), total, node, met | pieces))
        return None

    def _find_edges_near(self, point: Point, radius: float) -> list[int]:
        columns, rows = (range(floor(middle - radius), floor(middle + radius) + 1) for middle in point)
        edges = {edge for square in product(columns, rows) for edge in self._by_square.get(square, ())}
        return [edge for edge in edges if distance_to_segment(point, *self._ends[edge]) < radius]


_roadmap = lru_cache(maxsize=8)(Roadmap)


def roadmap_for(points: Collection[Point], clearance: float, bounds: Bounds) -> Roadmap:
    """A roadmap that covers these points and their surroundings."""
    xs, more_xs = _lines({x for x, _ in points}, clearance, bounds.left, bounds.right)
    ys, more_ys = _lines({y for _, y in points}, clearance, bounds.bottom, bounds.top)
    # The plain grid is kept as well, since further lines would break its diagonals.
    return _roadmap(frozenset({(xs, ys), (more_xs, more_ys)}))


def _lines(places: set[float], clearance: float, low: float, high: float) -> tuple[_Lines, _Lines]:
    """Along one axis: the half squares; and those with the limits and the aisles between rows of slots."""
    steps = range(-2 * _SURROUNDINGS, 2 * _SURROUNDINGS + 1)
    halves = {(round(2 * place) + step) / 2 for place in places for step in steps}
    aisles = {(near + far) / 2 for near, far in pairwise(sorted(places)) if far - near >= 2 * clearance}
    limits = {limit for limit in (low, high) if min(halves) < limit < max(halves)}
    plain, full = (
        tuple(sorted(line for line in lines if low <= line <= high))
        for lines in (halves, halves | limits | {rounded(aisle, 0)[0] for aisle in aisles})
    )
    return plain, full


def _edges(xs: _Lines, ys: _Lines) -> Iterator[tuple[Point, Point]]:
    """Each from left to right, or upwards."""
    for x, (bottom, top) in product(xs, pairwise(ys)):
        yield (x, bottom), (x, top)
    for (left, right), y in product(pairwise(xs), ys):
        yield (left, y), (right, y)
    for (left, right), (bottom, top) in product(pairwise(xs), pairwise(ys)):
        yield (left, bottom), (right, top)
        yield (left, top), (right, bottom)
