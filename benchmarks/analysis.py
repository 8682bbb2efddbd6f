"""What analysis costs: the engine's time and agreement at each depth, and the delay to recording a move."""

import argparse
import asyncio
import os
import tempfile
import time
from itertools import count, islice
from pathlib import Path
from statistics import median

from common import GAMES_HELP, print_head, print_row, scripts

from piecetrack import Journal, Setup
from piecetrack.hardware.signals import CellStates
from piecetrack.plugins.engine.analysis_plugin import Analyse, AnalysisPlugin
from piecetrack.plugins.engine.analyst import analyse_game
from piecetrack.plugins.engine.uci import UciEngine, find_engine
from piecetrack.record.analysis import Analysis
from piecetrack.record.edits import from_moves
from piecetrack.server.session import Session
from piecetrack.simulator import Script, simulate
from piecetrack.storage.analysis_files import AnalysisFiles


def turning_points(games: list[Script], depth: int, folder: Path) -> dict[tuple[int, int], str]:
    found = {}
    for number, script in enumerate(games, 1):
        engine, empty = (
            UciEngine(find_engine(None), None),
            Analysis.of(from_moves(Setup(), script.moves).game),
        )
        analysis = asyncio.run(
            analyse_game(engine, AnalysisFiles(folder), number, empty, depth, lambda _: None)
        )
        found |= {(number, point.ply): point.judgement for point in analysis.turning_points()}
    return found


def print_depths(games: list[Script], depths: list[int], folder: Path) -> None:
    positions, found, seconds = sum(len(script.moves) + 1 for script in games), {}, {}
    for depth in depths:
        began = os.times().children_user
        found[depth] = turning_points(games, depth, folder)
        seconds[depth] = os.times().children_user - began
    deepest = found[max(depths)]
    serious = {key for key, judgement in deepest.items() if judgement != "inaccuracy"}
    print(f"{len(games)} games, {positions} positions\n")
    print_head("Depth", "Engine time for 80 plies, s", "Turning points", "Confirmed", "Serious ones found")
    for depth, points in found.items():
        confirmed, caught = len(points.keys() & deepest), f"{len(serious & points.keys())} of {len(serious)}"
        print_row(depth, f"{81 * seconds[depth] / positions:.1f}", len(points), confirmed, caught)


async def delays(script: Script, folder: Path, depth: int | None) -> list[float]:
    """In ms, from when each reading of a game is due until the session has stored and announced it."""
    readings = simulate([script], Setup(), seed=1).readings
    with Journal(folder) as journal:
        async with Session(journal, lambda: 0) as session:
            await session.add_plugin(AnalysisPlugin(session, None, lambda: False))
            for ms, cell, state in readings[: len(readings) // 2]:
                session.receive([CellStates({cell: state}, 0, ms)])
            await session.current_view()
            if depth:
                await session.execute(Analyse(depth=depth))
                while not (session.plugin_status()["analysis"]["progress"] or {}).get("done"):
                    await asyncio.sleep(0.01)
            times = []
            for ms, cell, state in readings[len(readings) // 2 :]:
                due = time.perf_counter() + 0.02
                await asyncio.sleep(0.02)
                session.receive([CellStates({cell: state}, 0, ms)])
                await session.current_view()
                times.append(1000 * (time.perf_counter() - due))
            if depth and not session.plugin_status()["analysis"]["progress"]:
                raise SystemExit("the analysis ended before the readings did: give a greater depth")
            return times


def print_delays(games: list[Script], depth: int, folder: Path) -> None:
    times: dict[int | None, list[float]] = {None: [], depth: []}
    names = count()
    for script in games:
        for each, found in times.items():
            found += asyncio.run(delays(script, folder / f"board-{next(names)}", each))
    print_head("Analysis", "Readings", "Median, ms", "95th percentile, ms", "Longest, ms")
    for each, found in times.items():
        figures = median(found), sorted(found)[len(found) * 95 // 100], max(found)
        print_row(f"at depth {each}" if each else "none", len(found), *(f"{ms:.1f}" for ms in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["depths", "delay"])
    parser.add_argument("--games", help=f"{GAMES_HELP}; without it, moves are random")
    parser.add_argument("--count", type=int, default=3, help="how many games")
    parser.add_argument("--depths", type=int, nargs="+", default=[8, 12, 16], help="delay takes the last")
    args = parser.parse_args()
    games = list(islice(scripts(args.games, "analysis"), args.count))
    with tempfile.TemporaryDirectory() as folder:
        if args.measure == "depths":
            print_depths(games, args.depths, Path(folder))
        else:
            print_delays(games, args.depths[-1], Path(folder))


if __name__ == "__main__":
    main()
