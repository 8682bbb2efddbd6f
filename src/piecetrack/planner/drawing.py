"""A plan as a self-contained SVG drawing."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from math import dist

from piecetrack.core.layout import Layout
from piecetrack.planner.drags import Drag, Point
from piecetrack.planner.geometry import bounding_box

_SQUARE = 60
"""The width of a square, in pixels."""
_CAPTION = 0.4
"""The height of a line of the key, in squares."""
_KEY_COLUMN = 4
_COLOURS = "#c62828", "#1565c0", "#2e7d32", "#8e24aa", "#d35400", "#00838f"


def drawing(
    layout: Layout,
    places: Mapping[str, Point],
    before: Mapping[str, Point],
    drags: Sequence[Drag],
    piece_size: float,
) -> str:
    """The text of an SVG file. The pieces are drawn to scale, where they stand before the first drag."""
    box = bounding_box([*places.values(), *(point for drag in drags for point in drag.path)])
    columns = max(1, int((box.right - box.left - 0.5) // _KEY_COLUMN))
    key_rows = 1 + (len(drags) - 1) // columns
    left, top = _pixels((box.left, box.top))
    width, height = (
        (box.right - box.left) * _SQUARE,
        (box.top - box.bottom + (key_rows + 1) * _CAPTION) * _SQUARE,
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="{left:g} {top:g} {width:g} {height:g}" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">',
        "<title>The magnet's plan</title>",
        f'<rect x="{left:g}" y="{top:g}" width="{width:g}" height="{height:g}" fill="#fafafa"/>',
        *_board(layout, places),
    ]
    radius = piece_size * _SQUARE / 2
    first_side = next(iter(before), "").partition(":")[0]
    labels = []
    for piece, point in before.items():
        side, _, name = piece.partition(":")
        light = side == "white" or (side != "black" and side == first_side)
        fill, ink = ("#fff", "#222") if light else ("#333", "#fff")
        parts.append(_circle(point, radius, f'fill="{fill}" stroke="#222"'))
        labels.append(_text(point, name, ink, f' stroke="{fill}" stroke-width="3" paint-order="stroke"'))
    badges: list[Point] = []
    for index, (piece, path) in enumerate(drags):
        colour = _COLOURS[index % len(_COLOURS)]
        parts += _arrow(path, radius, colour)
        badges.append(_badge_place(path, [*badges, *before.values()]))
        row, column = divmod(index, columns)
        key = box.left + 0.7 + column * _KEY_COLUMN, box.bottom - (row + 1) * _CAPTION
        for point in (badges[-1], key):
            labels += [_circle(point, 10, f'fill="{colour}"'), _text(point, str(index + 1), "#fff")]
        caption = "{} to ({:g}, {:g})".format(piece, *path[-1])
        labels.append(_text((key[0] + 0.3, key[1]), caption, "#222", ' text-anchor="start"'))
    return "\n".join([*parts, *labels, "</svg>"])


def _board(layout: Layout, places: Mapping[str, Point]) -> Iterator[str]:
    for cell, name in enumerate(layout.names):
        x, y = places[name]
        if cell >= layout.grid_size:
            yield _square((x, y), 0.9, 'rx="6" fill="#eee" stroke="#bbb"')
            yield _text((x, y), name.partition(":")[2], "#888")
            continue
        yield _square((x, y), 1, f'fill="{"#f0e4cc" if (x + y) % 2 else "#c9ad88"}"')
        if y == 0:
            yield _text((x, -0.7), name[0], "#666")
        if x == 0:
            yield _text((-0.7, y), name[1:], "#666")


def _arrow(path: Sequence[Point], radius: float, colour: str) -> Iterator[str]:
    line = f'fill="none" stroke="{colour}" stroke-linejoin="round" stroke-linecap="round"'
    yield f'<polyline points="{_points(path)}" {line} stroke-width="3"/>'
    yield _circle(path[-1], radius, f'{line} stroke-dasharray="3 4"')
    (x, y), scale = path[-1], 0.16 / dist(*path[-2:])
    across, up = (x - path[-2][0]) * scale, (y - path[-2][1]) * scale
    head = [(x, y), *((x - across + side * up, y - up - side * across) for side in (0.5, -0.5))]
    yield f'<polygon points="{_points(head)}" fill="{colour}" stroke="{colour}" stroke-width="2"/>'


def _badge_place(path: Sequence[Point], taken: Sequence[Point]) -> Point:
    """Where a drag's number goes: near the middle of its longest line, where it hides the least."""
    start, end = max(pairwise(path), key=lambda line: dist(*line))
    spots = [
        (start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1]))
        for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)
    ]
    return max(spots, key=lambda spot: min(0.5, *(dist(spot, other) for other in taken)))


def _pixels(point: Point) -> Point:
    return round(point[0] * _SQUARE, 1), round(0 - point[1] * _SQUARE, 1)


def _points(points: Sequence[Point]) -> str:
    return " ".join("{:g},{:g}".format(*_pixels(point)) for point in points)


def _square(centre: Point, side: float, style: str) -> str:
    x, y = _pixels((centre[0] - side / 2, centre[1] + side / 2))
    return f'<rect x="{x:g}" y="{y:g}" width="{side * _SQUARE:g}" height="{side * _SQUARE:g}" {style}/>'


def _circle(centre: Point, radius: float, style: str) -> str:
    x, y = _pixels(centre)
    return f'<circle cx="{x:g}" cy="{y:g}" r="{radius:g}" {style}/>'


def _text(centre: Point, words: str, ink: str, style: str = "") -> str:
    x, y = _pixels(centre)
    return f'<text x="{x:g}" y="{y + 4.5:g}" fill="{ink}"{style}>{escape(words)}</text>'
