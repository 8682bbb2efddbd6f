"""Moving one piece to a free place, and moving aside whatever is in its way.

Pieces go aside by paths that also avoid that place, so the same drags in reverse always put them back.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import cos, pi, sin, sqrt
from typing import NamedTuple

from piecetrack.planner.drags import Bounds, Drag, Point
from piecetrack.planner.geometry import Path, corners, inside, is_clear, rounded, straightened, touches
from piecetrack.planner.roadmap import Roadmap

_MAX_ROUTES = 4
"""How many routes of each kind are tried for one piece."""
_MAX_SEARCHES = 60
"""How many searches may go into clearing one route. It bounds the time to give up."""
_DIRECTIONS = [(cos(turn * pi / 8), sin(turn * pi / 8)) for turn in range(16)]


class Route(NamedTuple):
    """A path for a piece, and the pieces that must be moved aside before it can be taken."""

    path: Path
    blockers: list[str]


class RouteFinder(NamedTuple):
    """Finds routes within `bounds`. `clearance` is how close the centres of two pieces may come."""

    roadmap: Roadmap
    clearance: float
    bounds: Bounds

    def route(
        self,
        pieces: Mapping[str, Point],
        piece: str,
        goal: Point | Callable[[Point], bool],
        pinned: Collection[str] = (),
        *,
        avoid: Sequence[Point] = (),
        lanes: bool = False,
    ) -> Route | None:
        """The cheapest route to a point, or to any point that `goal` accepts; None if there is none.

        It goes round the `pinned` pieces, those that the magnet can't reach, and the points in `avoid`.
        `lanes` is as in `Roadmap.search`.
        """
        start = pieces[piece]
        others = {name: at for name, at in pieces.items() if name != piece}
        if not callable(goal) and is_clear(start, goal, [*others.values(), *avoid], self.clearance):
            return Route((start, goal), [])
        movable = {name: at for name, at in others.items() if name not in pinned and inside(at, self.bounds)}
        fixed = [*(at for name, at in others.items() if name not in movable), *avoid]
        steps = self.roadmap.search(start, goal, fixed, list(movable.values()), self.clearance, lanes=lanes)
        if steps is None:
            return None
        path = corners(steps)
        blockers = [name for name, at in movable.items() if touches(at, path, self.clearance)]
        if not (lanes and blockers):
            staying = [at for name, at in others.items() if name not in blockers]
            path = straightened(steps, [*staying, *avoid], self.clearance)
        return Route(path, [name for name in blockers if touches(others[name], path, self.clearance)])

    def away_from(self, paths: Sequence[Path]) -> Callable[[Point], bool]:
        """A test of whether a piece on a point would be clear of all these paths."""
        return lambda point: not any(touches(point, path, self.clearance) for path in paths)


def move_piece(
    finder: RouteFinder, pieces: Mapping[str, Point], piece: str, target: Point, pinned: Collection[str] = ()
) -> list[Drag] | None:
    """Drags that leave `piece` on `target`, and every other where it is now."""
    best: list[Drag] | None = None
    for lanes in (False, True):
        avoided = set(pinned)
        for _ in range(_MAX_ROUTES):
            route = finder.route(pieces, piece, target, avoided, lanes=lanes)
            if route is None or (best and len(best) <= 1 + 2 * len(route.blockers)):
                break
            clearing = _RouteClearing(finder, pieces, target)
            if clearing.clear([route.path], {piece, *pinned}, piece):
                others = [at for name, at in clearing.pieces.items() if name != piece]
                drag = Drag(piece, straightened(route.path, others, finder.clearance))
                back = [Drag(name, path[::-1]) for name, path in reversed(clearing.drags)]
                drags = [*clearing.drags, drag, *back]
                if len(clearing.drags) <= len(route.blockers) <= 1:
                    return drags
                best = min(best or drags, drags, key=len)
            avoided.add(clearing.enclosed_blocker or route.blockers[0])
    return best


class _RouteClearing:
    """One attempt to move aside all the pieces that block a route."""

    def __init__(self, finder: RouteFinder, pieces: Mapping[str, Point], target: Point) -> None:
        self.pieces = dict(pieces)
        self.drags: list[Drag] = []
        self.enclosed_blocker: str | None = None
        """The first blocker that was itself blocked by other pieces."""
        self._finder = finder
        self._target = target
        self._searches = _MAX_SEARCHES

    def clear(self, paths: list[Path], pinned: set[str], moving_piece: str) -> bool:
        """Clear the last path for `moving_piece`, and put nothing on the others, which are needed later."""
        finder = self._finder
        while blockers := [
            name
            for name, at in self.pieces.items()
            if name != moving_piece and touches(at, paths[-1], finder.clearance)
        ]:
            ways: dict[str, Route] = {}
            for name in blockers:
                if way := self._short_push(name, paths) or self._route_aside(name, paths, pinned):
                    ways[name] = way
                    if not way.blockers:
                        break
            if not ways:
                self.enclosed_blocker = self.enclosed_blocker or blockers[0]
                return False
            name = min(ways, key=lambda name: len(ways[name].blockers))
            path = ways[name].path
            if ways[name].blockers:
                self.enclosed_blocker = self.enclosed_blocker or name
                if not self.clear([*paths, path], pinned | {name}, name):
                    return False
            self.drags.append(Drag(name, path))
            self.pieces[name] = path[-1]
        return True

    def _short_push(self, piece: str, paths: list[Path]) -> Route | None:
        """A short straight push, which fits where no point of the grid is free."""
        finder, start = self._finder, self.pieces[piece]
        obstacles = [self._target, *(at for name, at in self.pieces.items() if name != piece)]
        is_away = finder.away_from(paths)
        # Just enough to open a lane: beside it, and at one of its corners.
        least = max(finder.clearance - 0.5, 0) + 0.002
        for far in sorted((least, least * sqrt(2), 0.35, 0.5, finder.clearance + 0.01, 1.0)):
            for across, up in _DIRECTIONS:
                end = rounded(start[0] + far * across, start[1] + far * up)
                if (
                    inside(end, finder.bounds)
                    and is_away(end)
                    and is_clear(start, end, obstacles, finder.clearance)
                ):
                    return Route((start, end), [])
        return None

    def _route_aside(self, piece: str, paths: list[Path], pinned: set[str]) -> Route | None:
        self._searches -= 1
        if self._searches < 0:
            return None
        return self._finder.route(
            self.pieces, piece, self._finder.away_from(paths), pinned, avoid=[self._target]
        )
