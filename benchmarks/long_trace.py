"""Decode ten hours of simulated games with a sensor flickering throughout, and ten hours of pure noise.

Time and memory are those of the whole `piecetrack decode` command. Needs Linux or macOS.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice, takewhile
from pathlib import Path
from random import Random

from common import GAMES_HELP, first_difference, print_head, print_row, scripts

from piecetrack import Game, Reading, Setup
from piecetrack.formats.trace import write_trace
from piecetrack.simulator import Simulation, simulate

HOUR_MS = 3_600_000
BLINK_GAP_MS = 400
NOISE_GAP_MS = 2000

# A child's peak memory starts from its parent's, so the command is started by a process that holds nothing.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def play(setup: Setup, path: str | None, until_ms: int) -> Simulation:
    """Games on one board, of which the last begins after `until_ms`."""
    count = 2 + until_ms // 300_000
    while True:
        simulation = simulate(islice(scripts(path, "long"), count), setup)
        if simulation.games[-1].began_ms >= until_ms:
            return simulation
        count *= 2


def flickering(readings: Sequence[Reading], cell: str) -> Iterator[Reading]:
    """The same readings, except that `cell` shows the wrong state for a moment, again and again."""
    rng = Random(0)
    flips = {reading.ms for reading in readings if reading.cell == cell}
    ms = 1000
    while ms < readings[-1].ms:
        end = ms + rng.randint(15, 250)
        flips ^= {ms, end}
        ms = end + 30 + round(rng.expovariate(1 / BLINK_GAP_MS))
    blinks = (Reading(ms, cell, "10"[index % 2]) for index, ms in enumerate(sorted(flips)))
    return merge(blinks, (reading for reading in readings if reading.cell != cell), key=lambda r: r.ms)


def noise(setup: Setup) -> Iterator[Reading]:
    """The pieces stand ready, and then squares change at random for ever."""
    rng = Random(0)
    occupied = {cell for cell in setup.layout.names if cell[1] in "1278"}
    yield from (Reading(0, cell, "1") for cell in sorted(occupied))
    ms = 5000
    while True:
        ms += 1 + round(rng.expovariate(1 / NOISE_GAP_MS))
        cell = rng.choice(setup.layout.names)
        occupied ^= {cell}
        yield Reading(ms, cell, "1" if cell in occupied else "0")


def until(end_ms: int, readings: Iterable[Reading]) -> list[Reading]:
    return list(takewhile(lambda reading: reading.ms <= end_ms, readings))


def measure(name: str, setup: Setup, readings: Sequence[Reading], played: Sequence[Game]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "long.csv")
        with trace.open("w", encoding="utf-8") as file:
            write_trace(file, setup, readings)
        command = [sys.executable, "-m", "piecetrack", "decode", "--format", "jsonl", str(trace)]
        run = subprocess.run([sys.executable, "-c", LAUNCHER, *command], capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(run.stderr)
    *lines, usage = run.stdout.splitlines()
    seconds, peak = map(float, usage.split())

    wrong = [json.loads(line) for line in lines]
    for game in played:
        for candidate in wrong:
            decoded = (move["move"] for move in candidate["moves"])
            if first_difference((move.move for move in game.moves), decoded) is None:
                wrong.remove(candidate)
                break
    size = f"{readings[-1].ms / HOUR_MS:.1f}", f"{len(readings):,}"
    games = len(played), len(lines), len(lines) - len(wrong), sum(game["sure"] for game in wrong)
    print_row(name, *size, f"{seconds:.1f}", f"{peak / 1e6:.0f}", *games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", help=f"{GAMES_HELP}; without it, moves are random")
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 5, 10])
    parser.add_argument("--cell", default="h5", choices=Setup().layout.names, metavar="SQUARE")
    args = parser.parse_args()
    lengths = [round(hours * HOUR_MS) for hours in args.hours]

    games = "Games played", "Decoded", "Exact", "Wrong but sure"
    print_head("Trace", "Hours", "Readings", "CPU seconds", "Peak MB", *games)
    for sensor in ("presence", "touch"):
        setup = Setup(sensor=sensor)
        simulation = play(setup, args.games, max(lengths))
        for length in lengths:
            # The trace ends between two games.
            played = [game for game in simulation.games if game.began_ms < length]
            end_ms = simulation.games[len(played)].began_ms
            measure(sensor, setup, until(end_ms, flickering(simulation.readings, args.cell)), played)
    for length in lengths:
        measure("noise", Setup(), until(length, noise(Setup())), [])


if __name__ == "__main__":
    main()
