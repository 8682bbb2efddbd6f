"""Fit the decoder's costs to simulated games, and rewrite `decoder/model/fitted.py`.

Each round aligns every trace with the game that was played (`alignment.py`), counts what hands and sensors
did, and makes those counts the rates of the next round.
"""

import argparse
from collections import Counter
from functools import partial
from itertools import islice
from multiprocessing import Pool
from pathlib import Path

from alignment import TrueMove, align, history, steps_of
from boards import FITTED, FITTED_SCANS_MS
from common import GAMES_HELP, scripts

from piecetrack.decoder.model import fitted
from piecetrack.decoder.model.costs import DURATION_WIDTHS, Costs

LEAST_SHARE = 0.5
"""No rate falls below this share of its assumed value, since real hands do what simulated ones don't."""
ASSUMED_COUNT = 20
"""The assumed value counts as so many observations."""
HEADER = '''"""The fitted rates. `benchmarks/fit_costs.py` writes this file, from {count} simulated games."""

# fmt: off
RATES: dict[str, dict[str, float]] = {{
'''


def count(rates, trial):
    """The family of a trial's sensor, and how often its alignment pays each cost."""
    condition, script, seed = trial
    scan_ms = FITTED_SCANS_MS[seed // 2 % len(FITTED_SCANS_MS)]
    simulation = condition.simulate(script, seed, scan_ms, real_habits=bool(seed % 2))
    setup = simulation.setup
    family = "touch" if setup.sensor == "touch" else "occupancy"
    truth = [TrueMove(move.move, move.done_ms) for move in simulation.games[0].moves]
    last = align(steps_of(simulation.readings, setup), setup, truth, Costs(rates[family]))
    counts = Counter({"games": 1, "unaligned": last is None})
    for hypothesis in history(last) if last else ():
        counts.update(cost.name for cost in hypothesis.costs)
        if hypothesis.step.changed and not hypothesis.before.interruption:
            counts.update(time_waited(hypothesis.step))
    return family, counts


def time_waited(step):
    """How many paces the pause before a step spent in each bin. Something new could have begun all along."""
    name, left = "waiting_hurried" if step.hurried else "waiting_calm", max(step.gap / step.pace, 0) + 0.15
    waited = {}
    for number, width in enumerate(DURATION_WIDTHS):
        waited[f"{name}[{number}]"] = min(left, width)
        left = max(left - width, 0)
    return waited


def rates_from(counts):
    rates = {}
    for cost in Costs({}).all:
        if cost.per:
            occasions = sum(counts[name] for name in cost.per)
            observed = (counts[cost.name] + ASSUMED_COUNT * cost.assumed_rate) / (occasions + ASSUMED_COUNT)
            rate = max(observed, LEAST_SHARE * cost.assumed_rate)
            rates[cost.name] = float(f"{rate:.2g}")
    return rates


def write(rates, games):
    text = HEADER.format(count=games)
    for family, of_family in rates.items():
        lines, group = [], None
        for name, rate in of_family.items():
            item, table = f'"{name}": {rate},', name.partition("[")[0] if "[" in name else ""
            if table != group or len(lines[-1]) + len(item) >= 110:
                lines.append(" " * 7)
            lines[-1] += f" {item}"
            group = table
        text += f'    "{family}": {{\n' + "\n".join(lines) + "\n    },\n"
    Path(fitted.__file__).write_text(text + "}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", help=GAMES_HELP)
    parser.add_argument("--count", type=int, default=24, help="games for each kind of board")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--refine", action="store_true", help="start from the fitted rates, not the assumed")
    parser.add_argument("--counts", action="store_true", help="print how often each cost was paid")
    args = parser.parse_args()

    source = scripts(args.games, "fitting")
    conditions = [condition for condition in FITTED for _ in range(args.count)]
    trials = list(zip(conditions, islice(source, len(conditions)), range(len(conditions)), strict=True))
    rates = {family: dict(known) if args.refine else {} for family, known in fitted.RATES.items()}
    with Pool() as pool:
        for _ in range(args.rounds):
            totals = {family: Counter() for family in rates}
            for family, counts in pool.imap_unordered(partial(count, rates), trials):
                totals[family].update(counts)
            rates = {family: rates_from(counts) for family, counts in totals.items()}
            for family, counts in totals.items():
                print(f"{family}: {counts['unaligned']} of {counts['games']} games have no alignment")
    for family, counts in totals.items() if args.counts else ():
        print(family, ", ".join(f"{name} {total:.0f}" for name, total in sorted(counts.items())))
    write(rates, len(trials))


if __name__ == "__main__":
    main()
