"""`piecetrack run` on a pty: how late moves are announced, and what an idle board costs. For Linux."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from common import GAMES_HELP, print_head, print_row, scripts

from piecetrack import Moved, Setup, Table
from piecetrack.simulator import Script, simulate

SCAN = b"1" * 16 + b"0" * 32 + b"1" * 16 + b"\n"
IDLE_SECONDS = 20


class Live:
    def __init__(self, process: subprocess.Popen[bytes], wire: int) -> None:
        self.process = process
        self.wire = wire
        self.announced: list[float] = []
        self.connected = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._drain, daemon=True).start()
        self.connected.wait()

    def _listen(self) -> None:
        for line in self.process.stdout:
            if b"  move  " in line:
                self.announced.append(time.monotonic())
            if b"connected" in line:
                self.connected.set()

    def _drain(self) -> None:
        while self.process.poll() is None and os.read(self.wire, 4096):
            pass

    @property
    def cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    @property
    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def running(sensor: str, *more: str) -> Iterator[Live]:
    wire, port = os.openpty()
    tty.setraw(port)
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--port", os.ttyname(port), "--data", folder, "--sensor", sensor, *more]
        command = [sys.executable, "-m", "piecetrack", "run", *flags]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
            try:
                yield Live(process, wire)
            finally:
                process.terminate()
                process.wait()
                time.sleep(0.1)  # for the listener to see the end of the output


def lateness(live: Live, sensor: str, games: list[Script]) -> list[float]:
    """A twin table says when each move falls due. The board's clock skips the rest of the players' time."""
    played = simulate(games, Setup(sensor=sensor), seed=1)
    twin, due = Table(played.setup), []
    plan = []
    for reading in played.readings:
        waits = []
        while twin.due is not None and twin.due <= reading.ms:
            ms = twin.due
            waits += [ms for event in twin.wait(ms) if isinstance(event, Moved)]
        twin.feed(*reading)
        plan.append((waits, reading))
    sent, last = time.monotonic(), 0
    for waits, (ms, cell, state) in plan:
        due += [sent + (wait - last) / 1000 for wait in waits]
        pause = min(waits[-1] - last + 40, ms - last) if waits else min(ms - last, 40)
        time.sleep(max(sent + pause / 1000 - time.monotonic(), 0))
        sent, last = time.monotonic(), ms
        os.write(live.wire, f"{ms},{cell},{state}\n".encode())
    time.sleep(1)
    if not 0 <= len(live.announced) - len(due) <= 2:
        raise SystemExit(f"{len(due)} moves fell due, but {len(live.announced)} were announced")
    return sorted(1000 * (announced - when) for announced, when in zip(live.announced, due, strict=False))


def idle_percent(live: Live, scans_a_second: int) -> float:
    os.write(live.wire, SCAN)
    time.sleep(7)
    began, used = time.monotonic(), live.cpu_seconds
    while time.monotonic() < began + IDLE_SECONDS:
        time.sleep(1 / (scans_a_second or 1))
        os.write(live.wire, SCAN if scans_a_second else b"")
    return 100 * (live.cpu_seconds - used) / (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", help=f"{GAMES_HELP}; without it, moves are random")
    parser.add_argument("--count", type=int, default=4, help="games in each row")
    args = parser.parse_args()
    print_head("Sensor", "Moves", "Median, ms", "99th percentile, ms", "Longest, ms", "Peak MB")
    for sensor in ("presence", "touch"):
        with running(sensor) as live:
            late = lateness(live, sensor, list(islice(scripts(args.games, "live"), args.count)))
            figures = late[len(late) // 2], late[len(late) * 99 // 100], late[-1]
            print_row(sensor, str(len(late)), *(f"{ms:.1f}" for ms in figures), f"{live.peak_mb:.0f}")
    print()
    print_head("Idle board", "% of a core", "Peak MB")
    for name, rate in ("silent", 0), ("sending 20 scans a second", 20), ("sending 100 scans a second", 100):
        with running("presence") as live:
            print_row(name, f"{idle_percent(live, rate):.2f}", f"{live.peak_mb:.0f}")


if __name__ == "__main__":
    main()
