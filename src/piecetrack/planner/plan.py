"""Plans for a magnet: which piece is dragged when. It knows points and a diameter, and no game."""

from collections.abc import Mapping
from itertools import combinations
from math import ceil, dist, floor, isfinite

from piecetrack.planner.clearing import RouteFinder, move_piece
from piecetrack.planner.drags import Bounds, Drag, GantryError, Point
from piecetrack.planner.geometry import bounding_box, inside, rounded
from piecetrack.planner.roadmap import roadmap_for
from piecetrack.planner.shortcuts import shortened

_MARGIN = 0.002
"""The room kept between bases, so that a plan stays clear when its numbers are rounded again."""
_MAX_COORDINATE = 1000
"""No table is this many squares wide, and the grid to search grows with the distance."""


def plan(
    before: Mapping[str, Point], after: Mapping[str, Point], piece_size: float, bounds: Bounds | None = None
) -> list[Drag]:
    """Drags that take the pieces in `after` to their places, and leave all others where they began.

    `after` is in order of preference. Its first piece arrives first, unless another must leave that place.
    With no `bounds`, paths stay within a square of the box round a1 and all the points.
    Raises `GantryError` if it finds no plan.
    """
    _check_numbers(before, after, piece_size)
    pieces = {name: rounded(*at) for name, at in before.items()}
    goals = {name: rounded(*at) for name, at in after.items() if rounded(*at) != pieces[name]}
    if not goals:
        return []
    points = [*pieces.values(), *goals.values()]
    bounds = _rounded_inwards(bounds or bounding_box([(0, 0), *points]))
    clearance = piece_size + _MARGIN
    _check_places(pieces, goals, clearance, bounds)
    finder = RouteFinder(roadmap_for(points, clearance, bounds), clearance, bounds)

    plans, failures = [], []
    for order in _orders(goals):
        try:
            plans.append(shortened(finder, pieces, _move_all(finder, pieces, order), next(iter(goals))))
        except GantryError as error:
            failures.append(error)
        if plans and len(plans[-1]) == len(goals):
            break
    if not plans:
        raise GantryError(f"{failures[0]}: bases {piece_size:g} of a square wide leave too little room")
    return min(plans, key=len)


def _orders(goals: dict[str, Point]) -> list[dict[str, Point]]:
    """The orders to try: as given; and outer rows first, so that pieces already moved wall nothing in."""
    first, *others = goals
    rows = [y for _, y in goals.values()]
    middle = (min(rows) + max(rows)) / 2
    order = [first, *sorted(others, key=lambda name: -abs(goals[name][1] - middle))]
    return [goals] if order == list(goals) else [goals, {name: goals[name] for name in order}]


def _move_all(finder: RouteFinder, before: dict[str, Point], goals: dict[str, Point]) -> list[Drag]:
    pieces, waiting = dict(before), dict(goals)
    drags: list[Drag] = []
    while waiting:
        ready = [name for name in waiting if not _occupants(finder, pieces, name, waiting)]
        if not ready:
            step = _break_cycle(finder, pieces, waiting)
        elif not drags and ready[0] == next(iter(goals)):
            # If possible, the capturing piece is not moved, even aside, before its victim has gone.
            way = finder, pieces, ready[0], goals[ready[0]]
            step = move_piece(*way, pinned=goals) or move_piece(*way)
        else:
            step = _move_least_blocked(finder, pieces, {name: waiting[name] for name in ready})
        if step is None:
            name = (ready or list(waiting))[0]
            raise GantryError(
                f"found no way for {name} from {_format_point(pieces[name])} to {_format_point(goals[name])}"
            )
        drags += step
        pieces |= {name: path[-1] for name, path in step}
        waiting = {name: target for name, target in waiting.items() if pieces[name] != target}
    return drags


def _occupants(
    finder: RouteFinder, pieces: dict[str, Point], piece: str, waiting: dict[str, Point]
) -> list[str]:
    """The pieces that have yet to move, and stand on this piece's target."""
    return [
        name for name in waiting if name != piece and dist(pieces[name], waiting[piece]) < finder.clearance
    ]


def _move_least_blocked(
    finder: RouteFinder, pieces: dict[str, Point], ready: dict[str, Point]
) -> list[Drag] | None:
    blockers = {}
    for name, target in ready.items():
        if route := finder.route(pieces, name, target):
            if not route.blockers:
                return [Drag(name, route.path)]
            blockers[name] = len(route.blockers)
    for name in sorted(blockers, key=blockers.__getitem__):
        if drags := move_piece(finder, pieces, name, ready[name]):
            return drags
    return None


def _break_cycle(
    finder: RouteFinder, pieces: dict[str, Point], waiting: dict[str, Point]
) -> list[Drag] | None:
    """Every target is occupied, so park one piece clear of them all. No piece is parked twice."""
    places = [(target, target) for target in waiting.values()]
    for name, target in waiting.items():
        occupant = _occupants(finder, pieces, name, waiting)[0]
        taken = [*places, *((at, at) for at in pieces.values())]
        for keep_off in ([*taken, (pieces[name], target)], taken):
            route = finder.route(pieces, occupant, finder.away_from(keep_off))
            if route and (drags := move_piece(finder, pieces, occupant, route.path[-1])):
                return drags
    return None


def _check_numbers(before: Mapping[str, Point], after: Mapping[str, Point], piece_size: float) -> None:
    if not 0 < piece_size < 1:
        raise GantryError(f"the piece size must be more than 0 and less than 1 square, not {piece_size:g}")
    for name in after:
        if name not in before:
            raise GantryError(f"{name} can't be moved, since it is not known where it stands")
    for name, point in (*before.items(), *after.items()):
        if not all(abs(number) <= _MAX_COORDINATE for number in point):
            raise GantryError(f"{_format_point(point)}, given for {name}, is nowhere near the board")


def _check_places(
    pieces: dict[str, Point], goals: dict[str, Point], clearance: float, bounds: Bounds
) -> None:
    for name, target in goals.items():
        for point in (pieces[name], target):
            if not inside(point, bounds):
                limits = f"{_format_point(bounds[:2])} to {_format_point(bounds[2:])}"
                raise GantryError(
                    f"{name} needs the magnet at {_format_point(point)}, outside its limits, {limits}"
                )
    for verb, standing in (("overlap", pieces), ("would overlap", pieces | goals)):
        for (one, here), (other, there) in combinations(standing.items(), 2):
            if dist(here, there) < clearance:
                raise GantryError(
                    f"{one} at {_format_point(here)} and {other} at {_format_point(there)} {verb}"
                )


def _rounded_inwards(bounds: Bounds) -> Bounds:
    """To three decimals, forgiving the error of a division by the pitch."""
    left, bottom = (ceil(n * 1000 - 1e-6) / 1000 if isfinite(n) else n for n in bounds[:2])
    right, top = (floor(n * 1000 + 1e-6) / 1000 if isfinite(n) else n for n in bounds[2:])
    return Bounds(left, bottom, right, top)


def _format_point(point: Point) -> str:
    return f"({point[0]:g}, {point[1]:g})"
