"""Judges a magnet's plan. It shares no code with the planner, and uses whole numbers throughout."""

from itertools import pairwise

UNIT = 10**6


def _exact(point) -> tuple[int, int]:
    return round(point[0] * UNIT), round(point[1] * UNIT)


def _within(point, start, end, size: int) -> bool:
    """Whether any part of the line is `size` or less from the point."""
    (px, py), (ax, ay), (bx, by) = point, start, end
    if min((px - ax) ** 2 + (py - ay) ** 2, (px - bx) ** 2 + (py - by) ** 2) <= size**2:
        return True
    beside = (px - ax) * (bx - ax) + (py - ay) * (by - ay) > 0 and (px - bx) * (ax - bx) + (py - by) * (
        ay - by
    ) > 0
    twice_area = (bx - ax) * (py - ay) - (by - ay) * (px - ax)
    return beside and twice_area**2 <= size**2 * ((bx - ax) ** 2 + (by - ay) ** 2)


def faults(before, after, drags, size: float, bounds=None, first: str | None = None) -> list[str]:
    """All that is wrong. `drags` are pairs of a piece and a path; `first` must arrive before any other."""
    found, arrived = [], []
    standing = {piece: _exact(point) for piece, point in before.items()}
    wanted = standing | {piece: _exact(point) for piece, point in after.items()}
    moving = {piece for piece in after if wanted[piece] != standing[piece]}
    for number, (piece, points) in enumerate(drags, 1):
        path = [_exact(point) for point in points]
        if len(path) < 2 or any(start == end for start, end in pairwise(path)):
            found.append(f"drag {number} goes nowhere")
        if path[0] != standing.pop(piece):
            found.append(f"drag {number} starts where {piece} is not")
        if bounds and not all(bounds[0] <= x <= bounds[2] and bounds[1] <= y <= bounds[3] for x, y in points):
            found.append(f"drag {number} leaves the bounds")
        for other, point in standing.items():
            if any(_within(point, start, end, round(size * UNIT)) for start, end in pairwise(path)):
                found.append(f"drag {number} hits {other}")
        standing[piece] = path[-1]
        if piece in moving and path[-1] == wanted[piece]:
            arrived.append(piece)
    found += [f"{piece} ends in the wrong place" for piece in wanted if standing[piece] != wanted[piece]]
    if first is not None and arrived[:1] != [first]:
        found.append(f"{first} does not arrive first")
    return found
