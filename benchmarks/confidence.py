"""Score the decoder, and its confidence, on boards like those that it was fitted to and on others.

Held-out games have other seeds and scan rates, and their hands are quicker or slower than any fitted ones.
"""

import argparse
from collections import Counter
from itertools import islice, pairwise
from multiprocessing import Pool
from statistics import fmean
from typing import NamedTuple

from alignment import TrueMove, steps_of, whose_fault
from boards import FITTED, FITTED_SCANS_MS
from common import GAMES_HELP, first_difference, print_head, print_row, scripts
from simulated import judge

from piecetrack import Reading, decode

HELD_OUT_SCANS_MS = 5, 16, 64, 100
HELD_OUT_PACES = 0.75, 1.5, 1.0
"""What every time is multiplied by."""
HELD_OUT_SEEDS = 1_000_000
BANDS = 0, 0.5, 0.7, 0.85, 0.96, 0.999, 1.001


class Outcome(NamedTuple):
    verdict: str
    confidence: float
    moves: list[tuple[float, bool]]
    """The confidence of each move up to the first wrong one, and whether it is right."""
    fault: str


def attempt(trial) -> Outcome:
    condition, script, seed, is_held_out = trial
    scans = HELD_OUT_SCANS_MS if is_held_out else FITTED_SCANS_MS
    pace = HELD_OUT_PACES[seed % len(HELD_OUT_PACES)] if is_held_out else 1
    scan_ms = round(scans[seed // 2 % len(scans)] / pace)
    simulation = condition.simulate(
        script, seed + HELD_OUT_SEEDS * is_held_out, scan_ms, real_habits=seed % 2
    )
    readings = [Reading(round(ms * pace), cell, state) for ms, cell, state in simulation.readings]
    played, setup = simulation.games[0], simulation.setup
    games = decode(readings, setup)
    moves, verdict = games[0].moves if games else (), judge(played, games)
    wrong = first_difference((move.move for move in played.moves), (move.move for move in moves))
    rated = [
        (move.confidence, ply != wrong) for ply, move in enumerate(moves) if wrong is None or ply <= wrong
    ]
    fault = ""
    if verdict in ("marked", "silent"):
        truth = [TrueMove(move.move, round(move.done_ms * pace)) for move in played.moves]
        fault = whose_fault(steps_of(readings, setup), setup, truth)
    return Outcome(verdict, games[0].confidence if games else 0, rated, fault)


def summary(outcomes: list[Outcome]) -> str:
    count = Counter(outcome.verdict for outcome in outcomes)
    shares = (count["sure"] + count["doubted"]) / len(outcomes), count["silent"] / len(outcomes)
    return " / ".join(
        f"{100 * share:.0f}" for share in (*shares, fmean(each.confidence for each in outcomes))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", help=GAMES_HELP)
    parser.add_argument("--count", type=int, default=24, help="games in each cell of the table")
    args = parser.parse_args()

    source = scripts(args.games, "fitting")
    totals: tuple[list[Outcome], list[Outcome]] = [], []
    print_head("Exact / silent / confidence, %", "As fitted", "Held out")
    with Pool() as pool:
        for row, condition in enumerate(FITTED):
            games = list(enumerate(islice(source, args.count), row * args.count))
            columns = [
                pool.map(attempt, [(condition, script, seed, is_held_out) for seed, script in games], 1)
                for is_held_out in (False, True)
            ]
            print_row(condition, *map(summary, columns))
            for total, column in zip(totals, columns, strict=True):
                total += column
    print_row("all", *map(summary, totals))

    print()
    print_head("Confidence", "Held-out moves", "Mean confidence, %", "Right, %")
    moves = [move for outcome in totals[1] for move in outcome.moves]
    for low, high in pairwise(BANDS):
        if band := [move for move in moves if low <= move[0] < high]:
            means = (f"{100 * fmean(column):.2f}" for column in zip(*band, strict=True))
            print_row(f"{low} to {min(high, 1)}", len(band), *means)
    faults = Counter(outcome.fault for total in totals for outcome in total if outcome.fault)
    print(
        "\nAt fault in the wrong games:", ", ".join(f"{name} {count}" for name, count in faults.most_common())
    )


if __name__ == "__main__":
    main()
