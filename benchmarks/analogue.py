"""Score analogue levels against thresholds, on the same simulated boards, games and hands.

Each cell of the table is three percentages, exact / silent / doubted, which docs/figures.md defines.

    switches    Hall switches in place of the linear sensors, as in `simulate --physics`
    threshold   one threshold with hysteresis, on the same sensors with their offsets and drift taken away
    no faint    piecetrack's reading of the levels, but with faint readings given as empty
    levels      piecetrack's reading of the levels, as with `--wire analogue`
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from math import inf
from multiprocessing import Pool
from typing import NamedTuple

from common import GAMES_HELP, print_head, print_row, scripts
from simulated import judge, percentages

from piecetrack import Reading, Setup, decode
from piecetrack.core.readings import plain
from piecetrack.hardware.analogue.patterns import patterns_for
from piecetrack.hardware.analogue.reader import LevelReader
from piecetrack.hardware.board import Board
from piecetrack.simulator import Script, simulate
from piecetrack.simulator.levels import COUNTS_PER_MT, MIDDLE, level_scans

CELLS = Board().squares
SCAN_MS = 40
THRESHOLDS_MT = 7.0, 8.5
RELEASE = 0.4
BOARDS = {
    "one polarity": ("hall", "presence"),
    "two polarities": ("two-pole", "presence"),
    "two polarities, colour": ("two-pole", "colour"),
}
Scans = Iterable[tuple[int, list[int]]]


class Trial(NamedTuple):
    board: str
    style: str
    seed: int
    script: Script
    quality: float
    thresholds: Sequence[float]


def thresholded(scans: Scans, mt: float, letters: str) -> Iterator[Reading]:
    """`letters` are the states for a positive and a negative field."""
    on, off = mt * COUNTS_PER_MT, RELEASE * mt * COUNTS_PER_MT
    bands = {0: (MIDDLE - on, MIDDLE + on), 1: (MIDDLE + off, inf), -1: (-inf, MIDDLE - off)}
    signs, limits = [0] * len(CELLS), [bands[0]] * len(CELLS)
    for ms, levels in scans:
        for cell in [n for n, (low, high) in enumerate(limits) if not low < levels[n] < high]:
            field = levels[cell] - MIDDLE
            sign = 0 if abs(field) < on else 1 if field > 0 else -1
            if sign * signs[cell] < 0 and letters == "11":  # the same help that the levels get
                yield Reading(ms, CELLS[cell], "0")
            signs[cell], limits[cell] = sign, bands[sign]
            yield Reading(ms, CELLS[cell], letters[sign < 0] if sign else "0")


def read_levels(scans: Scans, setup: Setup) -> Iterator[Reading]:
    patterns = patterns_for(setup).on(CELLS)
    reader = LevelReader(lambda: patterns, has_colour=setup.sensor == "colour")
    last = "0" * len(CELLS)
    for ms, levels in scans:
        for states in reader.read(levels, ms / 1000):
            if states != last:
                for cell, old, new in zip(CELLS, last, states, strict=True):
                    if new != old:
                        yield Reading(ms, cell, f"0.{new}" if new in "23456789" else new)
                last = states


def attempt(trial: Trial) -> list[str]:
    physics, sensor = BOARDS[trial.board]
    setup, board = Setup(sensor=sensor), {"quality": trial.quality, "scan_ms": SCAN_MS, "seed": trial.seed}
    simulation = simulate([trial.script], style=trial.style, physics=physics, **board)
    fields = [simulation.fields[cell] for cell in CELLS]
    trimmed = list(level_scans(fields, is_trimmed=True, **board))
    letters = "wb" if sensor == "colour" else "11"
    switches = [
        each._replace(state=letters[each.state == "b"]) if each.state != "0" else each
        for each in simulation.readings
    ]
    levels = list(read_levels(level_scans(fields, **board), setup))
    ways = [
        _flips_as_lifts(switches) if sensor == "presence" else switches,
        *(thresholded(trimmed, mt, letters) for mt in trial.thresholds),
        [each._replace(state=plain(each.state)) for each in levels],
        levels,
    ]

    @cache
    def verdict(readings: tuple[Reading, ...]) -> str:
        return judge(simulation.games[0], decode(readings, setup))

    return [verdict(tuple(readings)) for readings in ways]


def _flips_as_lifts(readings: Sequence[Reading]) -> Iterator[Reading]:
    filled = set()
    for reading in readings:
        if reading.state != "0" and reading.cell in filled:
            yield reading._replace(state="0")
        (filled.discard if reading.state == "0" else filled.add)(reading.cell)
        yield reading


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("games", help=GAMES_HELP)
    parser.add_argument("--count", type=int, default=40, help="games in each row of the table")
    parser.add_argument(
        "--seed", type=int, default=10_000, help="the first seed; those below 1000 were tuned on"
    )
    parser.add_argument("--quality", type=float, default=0, help="from 0, marginal, to 1, sound")
    parser.add_argument("--threshold", type=float, nargs="*", default=THRESHOLDS_MT, help="in millitesla")
    parser.add_argument("--jobs", type=int, help="processes; by default, one for each core")
    args = parser.parse_args()
    if args.count < 1:
        parser.error("--count must be at least 1")

    games = enumerate(scripts(args.games, f"analogue {args.seed}"), args.seed)
    thresholds = (f"threshold, {mt:g} mT" for mt in args.threshold)
    print_head("Magnets, hands", "switches", *thresholds, "no faint", "levels")
    verdicts: list[list[str]] = []
    with Pool(args.jobs) as pool:
        for board in BOARDS:
            for style in "club", "blitz":
                row = (
                    Trial(board, style, *game, args.quality, args.threshold)
                    for game in islice(games, args.count)
                )
                verdicts += (new := pool.map(attempt, row, 1))
                print_row(f"{board}, {style}", *map(percentages, zip(*new, strict=True)))
    print_row(f"all {len(verdicts)} games", *map(percentages, zip(*verdicts, strict=True)))
    print_row(
        "exact games", *(each.count("sure") + each.count("doubted") for each in zip(*verdicts, strict=True))
    )
    print_row("silent games", *(each.count("silent") for each in zip(*verdicts, strict=True)))


if __name__ == "__main__":
    main()
