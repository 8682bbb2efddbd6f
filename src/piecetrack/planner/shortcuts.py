"""Saving drags in a finished plan."""

from collections.abc import Mapping, Sequence

from piecetrack.planner.clearing import RouteFinder
from piecetrack.planner.drags import Drag, Point
from piecetrack.planner.geometry import touches


def shortened(
    finder: RouteFinder, before: Mapping[str, Point], drags: Sequence[Drag], first: str
) -> list[Drag]:
    """Leave a piece where it is until its next drag, if it is in nobody's way, and make one drag of the two.

    The piece `first` is never kept waiting.
    """
    kept = list(drags)
    for index in reversed(range(len(kept))):
        piece, (start, *_) = kept[index]
        later = next((n for n in range(index + 1, len(kept)) if kept[n].piece == piece), None)
        if later is None or piece == first:
            continue
        between, end = kept[index + 1 : later], kept[later].path[-1]
        if any(touches(start, drag.path, finder.clearance) for drag in between):
            continue
        pieces = {**before, **{name: path[-1] for name, path in kept[:later]}, piece: start}
        if start == end:
            kept[index : later + 1] = between
        elif route := finder.route(pieces, piece, end, pinned=pieces):
            kept[index : later + 1] = [*between, Drag(piece, route.path)]
    return kept
