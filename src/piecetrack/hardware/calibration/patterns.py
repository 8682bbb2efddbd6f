"""The regular ways to wire a grid. Its places are numbered row by row.

A pattern cuts the grid into equal blocks, one for each multiplexer or chip, or leaves it whole. It walks
over the blocks, and within each, from any corner, by rows or by columns, straight or serpentine. The places
so ordered take channels in runs, which may have spare channels between them.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

_LARGEST_BLOCK = 32
# (used, out of): chips of 12 pads, multiplexers of 16 inputs, and LED strips denser than the squares.
_RUNS = ((1, 1), (8, 12), (10, 12), (11, 12), (8, 16), (12, 16), (1, 2), (1, 3))


class WiringPattern(NamedTuple):
    """One regular wiring: an order of the places, and the channels that they take in that order."""

    ranks: tuple[int, ...]
    """How many places come before each one."""
    channels: tuple[int, ...]
    """The channel of each rank, counted from the first that is used."""
    name: str


@lru_cache(maxsize=4)
def patterns(columns: int, rows: int) -> tuple[WiringPattern, ...]:
    """Every pattern for a grid of this size, the simplest first."""
    count = columns * rows
    lines = [(side, side + spare) for side in (columns, rows) for spare in (2, 4)]  # storage in the matrix
    spacings: dict[tuple[int, ...], str] = {}
    for used, run in (*_RUNS, *lines):
        channels = tuple(rank // used * run + rank % used for rank in range(count))
        spacings.setdefault(channels, f", on {used} of every {run} channels" if used < run else "")
    orders: dict[tuple[int, ...], str] = {}
    for order, name in _orders(columns, rows):
        orders.setdefault(order, name)
    ranked = [(tuple(sorted(range(count), key=order.__getitem__)), name) for order, name in orders.items()]
    return tuple(
        WiringPattern(ranks, channels, name + spacing)
        for channels, spacing in spacings.items()
        for ranks, name in ranked
    )


def _orders(columns: int, rows: int) -> Iterator[tuple[tuple[int, ...], str]]:
    for walk, name in _walks(columns, rows).items():
        yield tuple(y * columns + x for x, y in walk), name
    for width, height in product(_divisors(columns), _divisors(rows)):
        if not 4 <= width * height <= _LARGEST_BLOCK:
            continue
        insides = [[y * columns + x for x, y in walk] for walk in _walks(width, height)]
        for blocks in _walks(columns // width, rows // height):
            corners = [y * height * columns + x * width for x, y in blocks]
            # Modules that face each other run opposite ways.
            for inside, facing in product(insides, (1, -1)):
                order = (corner + step for n, corner in enumerate(corners) for step in inside[:: facing**n])
                yield tuple(order), f"in blocks of {width}x{height}"


def _walks(columns: int, rows: int) -> dict[tuple[tuple[int, int], ...], str]:
    walks: dict[tuple[tuple[int, int], ...], str] = {}
    for turn, by_rows, across, up in product((1, -1), (True, False), (1, -1), (1, -1)):
        xs, ys = range(columns)[::across], range(rows)[::up]
        if by_rows:
            walk = tuple((x, y) for n, y in enumerate(ys) for x in xs[:: turn**n])
        else:
            walk = tuple((x, y) for n, x in enumerate(xs) for y in ys[:: turn**n])
        name = "row by row" if by_rows else "column by column"
        walks.setdefault(walk, name + (", serpentine" if turn < 0 else ""))
    return walks


def _divisors(number: int) -> list[int]:
    return [divisor for divisor in range(1, number + 1) if number % divisor == 0]
