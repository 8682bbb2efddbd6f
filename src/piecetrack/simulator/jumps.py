"""The order in which a piece visits the stops of its move, which an `Action` gives only as a set."""

from piecetrack.core.layout import cells_in
from piecetrack.games.protocol import Action

Hop = tuple[int, int | None]
"""Where the piece touches down, and the victim that it jumped to get there."""


def hops_of(action: Action, columns: int) -> list[Hop]:
    """The hops of a move, in order. The last one ends on its target."""
    origin, target, _ = action.carries[0]
    stops = list(cells_in(action.stops))

    def jumps(here: int, victims: frozenset[int]) -> list[Hop] | None:
        if not victims:
            return [] if here == target else None
        for there in (*stops, target):
            between = _between(here, there, columns)
            jumped = [cell for cell in between if cell in action.taken]
            if len(jumped) == 1 and jumped[0] in victims and all(action.path >> c & 1 for c in between):
                rest = jumps(there, victims - {jumped[0]})
                if rest is not None:
                    return [(there, jumped[0]), *rest]
        return None

    if action.taken and (found := jumps(origin, frozenset(action.taken))):
        return found
    # Not a series of straight jumps, so go to the nearest stop each time.
    route = [origin]
    while stops:
        stops.sort(key=lambda cell: distance(route[-1], cell, columns))
        route.append(stops.pop(0))
    return [(cell, None) for cell in (*route[1:], target)]


def distance(cell: int, other: int, columns: int) -> int:
    """The number of king's moves between two cells."""
    return max(abs(cell // columns - other // columns), abs(cell % columns - other % columns))


def _between(here: int, there: int, columns: int) -> range:
    """The cells between two that share a row, a column or a diagonal. For any other two, none."""
    steps = distance(here, there, columns)
    if (
        not steps
        or (here // columns - there // columns) % steps
        or (here % columns - there % columns) % steps
    ):
        return range(0)
    step = (there - here) // steps
    return range(here + step, there, step)
