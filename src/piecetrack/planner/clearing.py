"""Taking one piece to a free place, and moving aside whatever is in its way.

Pieces go aside by paths that also avoid that place, so the same drags in reverse always put them back.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import cos, pi, sin, sqrt
from typing import NamedTuple

from piecetrack.planner.drags import Bounds, Drag, Point
from piecetrack.planner.geometry import Path, corners, inside, is_clear, rounded, straightened, touches
from piecetrack.planner.roadmap import Roadmap

_ROUTES = 4
"""How many routes of each kind are tried for one piece."""
_SEARCHES = 60
"""How many searches may go into clearing one route. It bounds the time to give up."""
_DIRECTIONS = [(cos(turn * pi / 8), sin(turn * pi / 8)) for turn in range(16)]


class Route(NamedTuple):
    path: Path
    blockers: list[str]


class Space(NamedTuple):
    roadmap: Roadmap
    reach: float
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
        """The `pinned` pieces, and those that the magnet can't reach, are never blockers."""
        start = pieces[piece]
        others = {name: at for name, at in pieces.items() if name != piece}
        if not callable(goal) and is_clear(start, goal, [*others.values(), *avoid], self.reach):
            return Route((start, goal), [])
        movable = {name: at for name, at in others.items() if name not in pinned and inside(at, self.bounds)}
        fixed = [*(at for name, at in others.items() if name not in movable), *avoid]
        steps = self.roadmap.search(start, goal, fixed, list(movable.values()), self.reach, lanes=lanes)
        if steps is None:
            return None
        path = corners(steps)
        blockers = [name for name, at in movable.items() if touches(at, path, self.reach)]
        if not (lanes and blockers):
            staying = [at for name, at in others.items() if name not in blockers]
            path = straightened(steps, [*staying, *avoid], self.reach)
        return Route(path, [name for name in blockers if touches(others[name], path, self.reach)])

    def away_from(self, paths: Sequence[Path]) -> Callable[[Point], bool]:
        return lambda point: not any(touches(point, path, self.reach) for path in paths)


def carry(
    space: Space, pieces: Mapping[str, Point], piece: str, target: Point, pinned: Collection[str] = ()
) -> list[Drag] | None:
    """Drags that leave `piece` on `target`, and every other where it is now."""
    best: list[Drag] | None = None
    for lanes in (False, True):
        shunned = set(pinned)
        for _ in range(_ROUTES):
            route = space.route(pieces, piece, target, shunned, lanes=lanes)
            if route is None or (best and len(best) <= 1 + 2 * len(route.blockers)):
                break
            clearing = _Clearing(space, pieces, target)
            if clearing.open([route.path], {piece, *pinned}, piece):
                others = [at for name, at in clearing.pieces.items() if name != piece]
                drag = Drag(piece, straightened(route.path, others, space.reach))
                back = [Drag(name, path[::-1]) for name, path in reversed(clearing.drags)]
                drags = [*clearing.drags, drag, *back]
                if len(clearing.drags) <= len(route.blockers) <= 1:
                    return drags
                best = min(best or drags, drags, key=len)
            shunned.add(clearing.awkward or route.blockers[0])
    return best


class _Clearing:
    """One attempt to empty a route."""

    def __init__(self, space: Space, pieces: Mapping[str, Point], target: Point) -> None:
        self.pieces = dict(pieces)
        self.drags: list[Drag] = []
        self.awkward: str | None = None
        """The first blocker that was itself shut in."""
        self._space = space
        self._target = target
        self._searches = _SEARCHES

    def open(self, paths: list[Path], pinned: set[str], traveller: str) -> bool:
        """Empty the last path for `traveller`, and put nothing on the others, which wait their turn."""
        space = self._space
        while blockers := [
            name
            for name, at in self.pieces.items()
            if name != traveller and touches(at, paths[-1], space.reach)
        ]:
            ways: dict[str, Route] = {}
            for name in blockers:
                if way := self._nudge(name, paths) or self._way_out(name, paths, pinned):
                    ways[name] = way
                    if not way.blockers:
                        break
            if not ways:
                self.awkward = self.awkward or blockers[0]
                return False
            name = min(ways, key=lambda name: len(ways[name].blockers))
            path = ways[name].path
            if ways[name].blockers:
                self.awkward = self.awkward or name
                if not self.open([*paths, path], pinned | {name}, name):
                    return False
            self.drags.append(Drag(name, path))
            self.pieces[name] = path[-1]
        return True

    def _nudge(self, piece: str, paths: list[Path]) -> Route | None:
        """A short straight push, which fits where no point of the grid is free."""
        space, start = self._space, self.pieces[piece]
        obstacles = [self._target, *(at for name, at in self.pieces.items() if name != piece)]
        is_away = space.away_from(paths)
        # Just enough to open a lane: beside it, and at one of its corners.
        least = max(space.reach - 0.5, 0) + 0.002
        for far in sorted((least, least * sqrt(2), 0.35, 0.5, space.reach + 0.01, 1.0)):
            for across, up in _DIRECTIONS:
                end = rounded(start[0] + far * across, start[1] + far * up)
                if (
                    inside(end, space.bounds)
                    and is_away(end)
                    and is_clear(start, end, obstacles, space.reach)
                ):
                    return Route((start, end), [])
        return None

    def _way_out(self, piece: str, paths: list[Path], pinned: set[str]) -> Route | None:
        self._searches -= 1
        if self._searches < 0:
            return None
        return self._space.route(
            self.pieces, piece, self._space.away_from(paths), pinned, avoid=[self._target]
        )
