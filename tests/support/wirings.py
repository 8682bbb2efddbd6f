"""Ways to wire a board, as a builder would come by them. Run it to see what calibrating each kind takes."""

from collections import Counter
from random import Random
from statistics import median

from piecetrack.hardware.calibration.solver import WiringSolver


def grid(columns=8, rows=8):
    return [[f"{chr(97 + column)}{row + 1}" for column in range(columns)] for row in range(rows)]


def walk(rows, way):
    """One of 16 ways through a grid: transposed, mirrored, upside down and serpentine, or not."""
    rows = list(zip(*rows, strict=True)) if way & 1 else rows
    rows = [row[::-1] for row in rows] if way & 2 else rows
    rows = rows[::-1] if way & 4 else rows
    return [cell for n, row in enumerate(rows) for cell in (row[::-1] if way & 8 and n % 2 else row)]


def plain(rng):
    return walk(grid(), rng.randrange(16))


def blocks(rng):
    width, height = rng.choice([(4, 4), (8, 2), (2, 8), (4, 2), (2, 4), (4, 8), (2, 2)])
    cut = [
        [[row[x : x + width] for row in grid()[y : y + height]] for x in range(0, 8, width)]
        for y in range(0, 8, height)
    ]
    inside = rng.randrange(16)
    return [cell for block in walk(cut, rng.randrange(16)) for cell in walk(block, inside)]


def chips(rng):
    cells, used = plain(rng), rng.choice([8, 10, 11, 12])
    pads = [pad for n in range(0, 64, used) for pad in [*cells[n : n + used], *[None] * 12][:12]]
    return [None] * rng.choice([0, 0, 1, 4]) + pads


def shuffled_lines(rng):
    columns = rng.sample(range(8), 8)
    return walk([[row[x] for x in columns] for row in rng.sample(grid(), 8)], rng.randrange(2))


def two_lines_swapped(rng):
    rows = grid()
    one, other = rng.sample(range(8), 2)
    rows[one], rows[other] = rows[other], rows[one]
    return walk(list(zip(*rows, strict=True)) if rng.random() < 0.5 else rows, rng.randrange(16))


def scrambled(rng):
    return rng.sample(plain(rng), 64)


def two_cells_swapped(rng):
    cells = plain(rng)
    one, other = rng.sample(range(64), 2)
    cells[one], cells[other] = cells[other], cells[one]
    return cells


def numbers(cells):
    return {cell: channel for channel, cell in enumerate(cells) if cell}


def solve(cells, size=(8, 8), **options):
    """The finished solver, and how many placements it took."""
    solver, placements = WiringSolver(grid(*size), **options), 0
    while cell := solver.next_cell():
        solver.record(cell, cells.index(cell))
        placements += 1
    return solver, placements


if __name__ == "__main__":
    for family in (plain, blocks, chips, shuffled_lines, two_lines_swapped, scrambled, two_cells_swapped):
        rng, counts, right = Random(0), [], Counter()
        for _ in range(300):
            cells = family(rng)
            solver, placements = solve(cells, channels=len(cells))
            counts.append(placements)
            right[solver.wiring == numbers(cells)] += 1
        print(
            f"{family.__name__:18} {min(counts)} {median(counts):g} {max(counts)}  right {right[True]} of 300"
        )
