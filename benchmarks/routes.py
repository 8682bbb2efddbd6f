"""Plan every move of some games, and the reset after each, and have a separate checker judge the plans."""

import argparse
import sys
from itertools import islice, pairwise
from math import dist
from pathlib import Path
from statistics import mean
from time import perf_counter

from common import GAMES_HELP, print_head, print_row, scripts

from piecetrack import Setup
from piecetrack.core.places import places
from piecetrack.planner.drags import Bounds, GantryError
from piecetrack.planner.game_points import move_targets, starting_points
from piecetrack.planner.geometry import bounding_box
from piecetrack.planner.plan import plan
from piecetrack.record.edits import from_moves

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from route_checker import faults

SETUP = Setup(storage="slots")
PLACES = places(SETUP.layout, {})
ROOMY = bounding_box(PLACES.values())
TIGHT = Bounds(-3.5, -0.5, 10.5, 7.5)


def tasks(path: str | None, count: int) -> dict[str, list[tuple[dict, dict]]]:
    moves, resets = [], []
    for script in islice(scripts(path, "routes"), count):
        pieces = start = starting_points(SETUP, PLACES)
        for after in move_targets(from_moves(SETUP, script.moves), PLACES):
            moves.append((pieces, after))
            pieces = pieces | after
        resets.append((pieces, start))
    return {"moves": moves, "resets": resets}


def measure(size: float, bounds: Bounds, kind: str, cases: list[tuple[dict, dict]]) -> int:
    """Prints a row, and returns how many plans were missing or faulty."""
    times, plans, faulty = [], [], 0
    for before, after in cases:
        began = perf_counter()
        try:
            drags = plan(before, after, size, bounds)
        except GantryError:
            continue
        finally:
            times.append(1000 * (perf_counter() - began))
        plans.append(drags)
        victim = next((piece for piece, point in after.items() if point == PLACES[piece]), None)
        faulty += bool(faults(before, after, drags, size, bounds, victim))
    times.sort()
    counts = [len(drags) for drags in plans] or [0]
    lengths = [sum(dist(*line) for drag in drags for line in pairwise(drag.path)) for drags in plans] or [0]
    missing = len(cases) - len(plans)
    spread = (f"{times[int(share * (len(times) - 1))]:.1f}" for share in (0.5, 0.99, 1))
    effort = f"{mean(counts):.2f}", max(counts), f"{mean(lengths):.1f}"
    print_row(size, f"{len(cases)} {kind}", missing, faulty, *spread, *effort)
    return missing + faulty


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", metavar="FILE", help=f"{GAMES_HELP}; by default, random games")
    parser.add_argument("--count", type=int, default=100, help="how many games")
    parser.add_argument("--sizes", type=float, nargs="+", default=[0.45, 0.7], help="diameters, in squares")
    parser.add_argument("--tight", action="store_true", help="leave no way round the board and slots")
    arguments = parser.parse_args()
    cases = tasks(arguments.games, arguments.count)
    times = "Median ms", "99% ms", "Worst ms"
    print_head("Diameter", "Plans", "Not found", "Faulty", *times, "Mean drags", "Most drags", "Mean squares")
    bounds = TIGHT if arguments.tight else ROOMY
    failed = sum(measure(size, bounds, kind, cases[kind]) for size in arguments.sizes for kind in cases)
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
