"""What a reading costs on large boards of named cells, in a `Decoder` and in a live `Table` with its view.

Three sides play a simulated club game on hexes. Times are the processor's, and include the waits that fall
due between readings. Starting up, which takes the first scan, is timed apart.
"""

import argparse
import time
from collections.abc import Sequence
from math import isqrt, sqrt
from random import Random
from typing import NamedTuple

from common import print_head, print_row

from piecetrack import Decoder, Reading, Setup, Table
from piecetrack.core.layout import MAX_CELLS, Cell
from piecetrack.simulator import random_script, simulate

BOARDS = {"tags": ("tag", "none"), "pads": ("touch", "offboard")}
_SIDES = "red", "blue", "green"
_LAST_WAIT_MS = 5000


class Cost(NamedTuple):
    """Milliseconds to start, for a reading on average and for the slowest; and the moves on the record."""

    start: float
    mean: float
    slowest: float
    moves: int


def hex_board(size: int, pieces: int, board: str) -> Setup:
    """A board of so many hexes, with the pieces scattered over it."""
    places = (divmod(number, isqrt(size)) for number in range(size))
    cells = tuple(Cell(f"r{y}c{x}", x + y % 2 / 2, y * sqrt(3) / 2, shape="hex") for y, x in places)
    sensor, storage = BOARDS[board]
    return Setup(
        sensor=sensor,
        storage=storage,
        game="free",
        cells=cells,
        pieces=tuple(f"{_SIDES[number % len(_SIDES)]}:unit{number}" for number in range(pieces)),
        start=" ".join(cell.name for cell in Random(size).sample(cells, pieces)),
        tag_ids=tuple(f"04{number:06X}" for number in range(pieces)),
        turns=True,
    )


def measure(kind: type[Decoder] | type[Table], setup: Setup, readings: Sequence[Reading]) -> Cost:
    """Feed the readings as a live board gives them."""
    first = [reading for reading in readings if reading.ms == 0]
    began = time.process_time()
    follower = kind(setup)
    if isinstance(follower, Table):
        follower.scan(0, {cell: state for _, cell, state in first})
    else:
        for reading in first:
            follower.feed(*reading)
    _wait(follower, readings[len(first)].ms)
    start, times = time.process_time() - began, []
    for reading in readings[len(first) :]:
        began = time.process_time()
        _wait(follower, reading.ms)
        follower.feed(*reading)
        _show(follower)
        times.append(time.process_time() - began)
    _wait(follower, readings[-1].ms + _LAST_WAIT_MS)
    games = [follower.game] if isinstance(follower, Table) else follower.games()
    moves = sum(len(game.moves) for game in games)
    return Cost(1000 * start, 1000 * sum(times) / len(times), 1000 * max(times), moves)


def _wait(follower: Decoder | Table, ms: int) -> None:
    while isinstance(follower, Table) and (due := follower.due) is not None and follower.now < due < ms:
        follower.wait(due)
        _show(follower)
    follower.wait(ms)


def _show(follower: Decoder | Table) -> object:
    return follower.state.view if isinstance(follower, Table) else None


def play(setup: Setup, plies: int, seed: int) -> list[Reading]:
    """The readings of a game, without what the players do after it."""
    simulation = simulate([random_script(setup, seed, plies)], setup, seed=seed)
    end = simulation.games[0].moves[-1].done_ms + 1000
    return [reading for reading in simulation.readings if reading.ms <= end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=(125, 500, 2000))
    parser.add_argument("--pieces", type=int, help="on every board; by default, one for every ten cells")
    parser.add_argument("--plies", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not all(30 <= size <= MAX_CELLS for size in args.cells):
        parser.error(f"a board has 30 to {MAX_CELLS} cells")
    if args.plies < 1 or (args.pieces is not None and not 3 <= args.pieces <= min(args.cells) // 2):
        parser.error("there must be a ply, and from 3 pieces to one for every two cells")

    print_head("Board", "Cells", "Pieces", "Through", "Start, ms", "A reading, ms", "Slowest, ms", "Moves")
    for board in BOARDS:
        for size in args.cells:
            setup = hex_board(size, args.pieces or size // 10, board)
            readings = play(setup, args.plies, args.seed)
            for kind in Decoder, Table:
                start, mean, slowest, moves = measure(kind, setup, readings)
                times = f"{start:.0f}", f"{mean:.2f}", f"{slowest:.1f}"
                print_row(board, size, len(setup.pieces), kind.__name__, *times, moves)


if __name__ == "__main__":
    main()
