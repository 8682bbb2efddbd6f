"""How long it takes to list, search and fetch among many stored games, and what storing a ply costs.

python benchmarks/stored_games.py --games 10000
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median

import chess
from common import print_head, print_row, scripts

from piecetrack import Journal
from piecetrack.simulator import Script, simulate
from piecetrack.storage.game_store import GameStore
from piecetrack.storage.records import from_line, to_line


def recorded_plies(folder: Path, script: Script) -> Iterator[tuple[float, int]]:
    """Record a game. For each ply, yields the seconds that saving it took, and the file's size."""
    simulation = simulate([script], style="tidy", seed=1)
    with Journal(folder, simulation.setup) as journal:
        table, start, plies = journal.table, journal.table.now + 5000, 0
        table.new_game()
        table.scan(table.now, {})
        for ms, cell, state in simulation.readings:
            table.feed(start + ms, cell, state)
            began = time.perf_counter()
            journal.save()
            if len(table.game.moves) > plies:
                plies = len(table.game.moves)
                yield time.perf_counter() - began, journal._writers[-1].size
            if plies == len(script.moves):
                return


def fill(folder: Path, games: int) -> None:
    """A file for each game: a really recorded one of 80 plies, with another number and other players."""
    list(recorded_plies(folder, next(scripts(None, "stored"))))
    (path,) = folder.glob("*.journal")
    title, *lines = path.read_bytes().splitlines(keepends=True)
    records = [from_line(line) if b'"number":' in line else None for line in lines]
    for number in range(1, games + 1):
        tags = {"Date": "2026.01.02", "Time": "19:30:00", "Event": "Club night", "White": f"Player {number}"}
        for record in filter(None, records):
            for part in *record.get("games", ()), record.get("mark", {}):
                part |= {"number": number} | ({"tags": tags} if "tags" in part else {})
        copy = (to_line(record) if record else line for record, line in zip(records, lines, strict=True))
        (folder / f"{number:06}.journal").write_bytes(title + b"".join(copy))


def long_script(plies: int) -> Script:
    rng, board = Random(1), chess.Board()
    while board.ply() < plies:
        board.push(rng.choice([move for move in board.legal_moves if not move.promotion]))
        if board.is_game_over() or (board.halfmove_clock == 0 and rng.random() < 0.95):
            board.pop()  # pawn moves and captures are saved up, so that the game can last
    return Script([move.uci() for move in board.move_stack])


def report(what: str, seconds: list[float], processor: str = "") -> None:
    print_row(what, f"{1000 * median(seconds):.1f}", f"{1000 * max(seconds):.1f}", processor)


def measure(what: str, action: Callable[[], object], times: int) -> None:
    """The processor time is that of this thread and its programs, so it depends little on other work."""
    seconds, used = [], []
    for _ in range(times):
        began, before = time.perf_counter(), time.thread_time() + sum(os.times()[2:4])
        action()
        seconds.append(time.perf_counter() - began)
        used.append(time.thread_time() + sum(os.times()[2:4]) - before)
    report(what, seconds, f"{1000 * median(used):.1f}")


def report_queries(store: GameStore, games: int, when: str) -> None:
    rng = Random(1)
    measure(f"list{when}", store.summaries, 20)
    measure(f"search{when}", lambda: store.summaries("pLAYER 77"), 20)
    measure(f"fetch{when}", lambda: store.game(rng.randint(1, games)), 20)


def while_recording(folder: Path, action: Callable[[], object]) -> list[float]:
    """The seconds that each ply took to save, with ten plies a second, until the action was over."""
    plies = recorded_plies(folder, long_script(600))
    next(plies)
    worker, seconds = threading.Thread(target=action), []
    worker.start()
    for took, _ in plies:
        seconds.append(took)
        worker.join(0.1)
        if not worker.is_alive():
            break
    worker.join()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10_000)
    games = parser.parse_args().games
    gc.freeze()  # both as in `run`
    sys.setswitchinterval(0.001)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "many")
        fill(folder, games)
        time.sleep(2)  # a file is indexed once it is this old
        store = GameStore(folder)
        command = [sys.executable, "-m", "piecetrack", "games", "--data", str(folder)]
        print_head(f"With {games} games", "Median ms", "Slowest ms", "Median processor ms")
        measure("first build of the index", store.summaries, 1)
        measure("first list in a new process", lambda: GameStore(folder).summaries(), 5)
        measure("`games`", lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True), 5)
        measure("opening the journal", lambda: Journal(folder).close(), 5)
        report_queries(store, games, "")
        report("saving a ply", while_recording(folder, lambda: time.sleep(3)))
        saves = while_recording(folder, lambda: report_queries(store, games, ", while recording"))
        report("saving a ply, during those", saves)
        print()
        print_head("Plies", "Median ms to save one", "Bytes for each")
        plies = list(recorded_plies(Path(scratch, "long"), long_script(1200)))
        for last in 120, len(plies):
            some = list(islice(plies, last - 61, last))
            took, added = median(each[0] for each in some), (some[-1][1] - some[0][1]) // 60
            print_row(f"{last - 59} to {last}", f"{1000 * took:.2f}", added)


if __name__ == "__main__":
    main()
