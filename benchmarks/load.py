"""`piecetrack run` with idle connections to its page, and with a board that floods its pty. For Linux."""

import argparse
import json
import os
import resource
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random

from common import print_head, print_row
from live import SCAN, Live, running

MOVES = ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5", "c2c3", "g8f6", "d2d3", "d7d6"]
CELLS = [f"{file}{rank}" for file in "abcdefgh" for rank in "12345678"]
USUAL_FILE_LIMIT = 1024


@contextmanager
def serving() -> Iterator[tuple[Live, int]]:
    """A `run` with the usual limit on open files, whose pieces stand ready, and the port of its page."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running("presence", "--listen", str(port)) as live:
        resource.prlimit(live.process.pid, resource.RLIMIT_NOFILE, (USUAL_FILE_LIMIT, USUAL_FILE_LIMIT))
        os.write(live.wire, SCAN)
        time.sleep(1)
        yield live, port


def ask(port: int, times: list[float]) -> dict[str, object] | None:
    """The game in progress, over a new connection. The time of each answer is added to `times`."""
    began = time.monotonic()
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as page:
        try:
            page.request("GET", "/api/game")
            response = page.getresponse()
        except OSError:
            return None
        if response.status != 200:
            return None
        times.append(1000 * (time.monotonic() - began))
        return json.load(response)


def verdict(game: dict[str, object] | None, played: list[str]) -> str:
    if game is None:
        return "no answer"
    moves = [move["move"] for move in game["moves"]]
    right = f"{len(moves)} of {len(played)} plies" if moves == played[: len(moves)] else "wrong moves"
    return f"{right}, {'sure' if game['sure'] else 'unsure'}"


def page_figures(times: list[float], asked: int) -> tuple[str, str]:
    spread = f"{sorted(times)[len(times) // 2]:.0f}, {max(times):.0f}" if times else "-"
    return f"{len(times)} of {asked}", spread


def resident_mb(live: Live) -> str:
    status = Path(f"/proc/{live.process.pid}/status").read_text()
    return f"{int(status.partition('VmRSS:')[2].split()[0]) / 1024:.0f}"


def rows_of(move: str) -> tuple[bytes, bytes]:
    return f"{move[:2]},0\n".encode(), f"{move[2:]},1\n".encode()


def with_idle_connections(count: int) -> None:
    with serving() as (live, port), ExitStack() as idle:
        for _ in range(count):
            idle.enter_context(socket.create_connection(("127.0.0.1", port), 10))
        times: list[float] = []
        for move in MOVES:
            for row in rows_of(move):
                os.write(live.wire, row)
                time.sleep(0.5)
            game = ask(port, times)
        files = len(os.listdir(f"/proc/{live.process.pid}/fd"))
        print_row(count, verdict(game, MOVES), *page_figures(times, len(MOVES)), files, resident_mb(live))


def with_flood(name: str, noise: Callable[[], bytes], seconds: int) -> None:
    """After two plies the board sends noise as fast as it is read, and the other moves among it."""
    with serving() as (live, port):
        rows, sent = [row for move in MOVES for row in rows_of(move)], 0
        for _ in range(4):
            os.write(live.wire, rows.pop(0))
            time.sleep(0.6)

        def flood() -> None:
            nonlocal sent
            began = last = time.monotonic()
            while rows or time.monotonic() < began + seconds:
                data = noise()
                if rows and time.monotonic() > last + 0.6:
                    data, last = data + rows.pop(0), time.monotonic()
                sent += os.write(live.wire, data)
            os.write(live.wire, b"h5,0\n")

        memory, times, asked = [resident_mb(live)], [], 0
        (board := threading.Thread(target=flood, daemon=True)).start()
        for _ in range(3):
            until = time.monotonic() + seconds / 3
            while time.monotonic() < until:
                ask(port, times)
                asked += 1
                time.sleep(0.5)
            memory.append(resident_mb(live))
        board.join()
        time.sleep(5)
        game = verdict(ask(port, []), MOVES)
        print_row(name, f"{sent / 1e6:.1f}", ", ".join(memory), *page_figures(times, asked), game)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, default=2000)
    parser.add_argument("--seconds", type=int, default=60, help="how long each flood lasts")
    args = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    page = "Page answered", "Median and longest, ms"
    print_head("Idle connections", "Game", *page, "Open files", "MB")
    for count in 0, args.connections:
        with_idle_connections(count)
    print()
    rng = Random(1)
    floods = {
        "one square chatters": lambda: b"h5,1\nh5,0\n" * 10,
        "lines that make no sense": lambda: b"x" * 99 + b"\n",
        "every square at random": lambda: f"{rng.choice(CELLS)},{rng.choice('01')}\n".encode(),
    }
    print_head("Flood", "MB sent", "MB in use at the start, and after each third", *page, "Game")
    for name, noise in floods.items():
        with_flood(name, noise, args.seconds)


if __name__ == "__main__":
    main()
