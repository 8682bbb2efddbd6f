"""Time each call of `Decoder.feed`, over trace files or else over simulated games."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from time import perf_counter

from common import GAMES_HELP, print_head, print_row, scripts

from piecetrack import Decoder, FileError, Reading, Setup, open_trace
from piecetrack.simulator import SimulatedFault, simulate

Recording = tuple[str, Setup, Iterable[Reading]]
"""The first item names the row of the table that it counts towards."""


def recorded(paths: list[str]) -> Iterator[Recording]:
    for path in paths:
        with open_trace(path) as trace:
            yield Path(path).resolve().parent.name, trace.setup, list(trace)


def simulated(path: str | None, count: int) -> Iterator[Recording]:
    all_faults = list(SimulatedFault)
    for sensor in ("presence", "touch"):
        setup = Setup(sensor=sensor)
        for faulty in (False, True):
            for seed, script in enumerate(islice(scripts(path, "latency"), count)):
                faults = [all_faults[seed % len(all_faults)]] if faulty else []
                readings = simulate([script], setup, faults=faults, seed=seed).readings
                yield f"{sensor}, {'one fault' if faulty else 'no fault'}", setup, readings


def milliseconds(setup: Setup, readings: Iterable[Reading]) -> Iterator[float]:
    decoder = Decoder(setup)
    for ms, cell, state in readings:
        began = perf_counter()
        decoder.feed(ms, cell, state)
        yield 1000 * (perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", help="trace files; each folder gets a row")
    parser.add_argument("--games", help=f"{GAMES_HELP}; without it, moves are random")
    parser.add_argument("--count", type=int, default=48, help="simulated games in each row")
    args = parser.parse_args()

    rows: dict[str, list[float]] = defaultdict(list)
    recordings = recorded(args.traces) if args.traces else simulated(args.games, args.count)
    try:
        for name, setup, readings in recordings:
            rows[name] += milliseconds(setup, readings)
    except FileError as error:
        raise SystemExit(str(error)) from None
    print_head("Input", "Readings", "Median, ms", "99th percentile, ms", "Longest, ms")
    for name, times in rows.items():
        if times:
            times.sort()
            median, p99 = times[len(times) // 2], times[len(times) * 99 // 100]
            print_row(name, f"{len(times):,}", f"{median:.3f}", f"{p99:.2f}", f"{times[-1]:.0f}")


if __name__ == "__main__":
    main()
