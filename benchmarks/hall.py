"""`piecetrack hall` with many simulated boards and spectators on loopback. For Linux.

The games are first brought to their stages at full speed. The boards then play on in real time, which is
what is measured. Last, the hall is killed and started again.
"""

import argparse
import asyncio
import gc
import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from common import GAMES_HELP, print_head, print_row
from hall_boards import Board, boards, pairings
from hall_spectators import Spectator

from piecetrack import Game, decode

HOST = "127.0.0.1"
_EARLY_SECONDS = 0.05
"""How much earlier than its due time a move may be seen, as the two processes round their clocks."""
_SETTLE_SECONDS = 8
_SECONDS_PER_EARLIER_READING = 0.0002


class HallProcess:
    def __init__(self, folder: Path, count: int) -> None:
        with socket.create_server((HOST, 0)) as one, socket.create_server((HOST, 0)) as other:
            self.web, self.boards = one.getsockname()[1], other.getsockname()[1]
        (folder / "pairings.pgn").write_text(pairings(count))
        self._command = [sys.executable, "-m", "piecetrack", "hall", "--data", str(folder / "hall")]
        self._command += ["--listen", f"{HOST}:{self.web}", "--boards", f"{HOST}:{self.boards}"]
        self._command += ["--pairings", str(folder / "pairings.pgn")]

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def moves(self, count: int) -> dict[str, list[str]]:
        """Each board's moves, once the hall lists so many boards."""
        while self._process.poll() is None:
            with (
                suppress(OSError),
                build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.web}/api/boards") as reply,
            ):
                if len(listed := json.load(reply)) >= count:
                    return {each["name"]: [move["move"] for move in each["game"]["moves"]] for each in listed}
            time.sleep(0.25)
        raise SystemExit(f"the hall ended with status {self._process.returncode}")

    async def until_idle(self) -> None:
        used = -1.0
        while self.cpu_seconds - used > 0.2:
            used = self.cpu_seconds
            await asyncio.sleep(2)

    @property
    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    @property
    def seconds_waited(self) -> float:
        """How long its loop has been ready to run while the cores were busy."""
        return int(Path(f"/proc/{self._process.pid}/schedstat").read_text().split()[1]) / 1e9

    @property
    def peak_mb(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


async def play(
    hall: HallProcess, all_boards: list[Board], spectators: list[Spectator], seconds: float
) -> float:
    """Returns the share of a core that the hall used in real-time play."""
    _progress("dialling in", hall)
    for board in all_boards:
        board.switched_on = time.monotonic()
        await board.dial(HOST, hall.boards)
        await asyncio.sleep(0.005)
    await hall.until_idle()
    _progress("bringing the games to their stages", hall)
    for board in all_boards:
        board.catch_up()
        await asyncio.sleep(_SECONDS_PER_EARLIER_READING * len(board.sent))
    await hall.until_idle()
    _progress("playing in real time", hall)
    for spectator in spectators:
        await spectator.join(HOST, hall.web)
    used, waited = hall.cpu_seconds, hall.seconds_waited
    playing = [asyncio.create_task(board.play(seconds)) for board in all_boards]
    await asyncio.sleep(seconds)
    used, waited = hall.cpu_seconds - used, hall.seconds_waited - waited
    await asyncio.gather(*playing)
    await asyncio.sleep(_SETTLE_SECONDS)
    for spectator in spectators:
        spectator.leave()
    behind = max(board.most_behind for board in all_boards)
    _progress(f"the hall waited {waited:.1f} s for a core, and boards were up to {behind:.2f} s late", hall)
    await hall.until_idle()
    _progress("checking", hall)
    return used / seconds


def _progress(text: str, hall: HallProcess) -> None:
    used = f"{hall.cpu_seconds:.0f} s of CPU and {hall.peak_mb:.0f} MB so far"
    print(f"{time.strftime('%X')} {text} ({used})", file=sys.stderr)


def lateness(due: list[tuple[str, float, int]], spectators: list[Spectator]) -> tuple[list[float], int]:
    """How late each move reached each spectator, in ms, and how many moves some spectator never saw."""
    plies_in: dict[bytes, list[tuple[str, int]]] = {}
    late, unseen = [], set()
    for spectator in spectators:
        shown = defaultdict(list)
        for at, text in spectator.messages()[1:]:
            if text not in plies_in:
                plies_in[text] = [
                    (each["name"], each["plies"]) for each in json.loads(text).get("boards", ())
                ]
            for name, plies in plies_in[text]:
                shown[name].append((at, plies))
        for move in due:
            name, due_at, plies = move
            first = bisect_left(shown[name], (due_at - _EARLY_SECONDS,))
            if first and shown[name][first - 1][1] >= plies:  # it replaces a move, which plies don't show
                continue
            at = next((at for at, count in shown[name][first:] if count >= plies), None)
            if at is None:
                unseen.add(move)
            else:
                late.append(1000 * (at - due_at))
    return sorted(late), len(unseen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=1000)
    parser.add_argument("--spectators", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60, help="how long to play in real time")
    parser.add_argument("--pace", type=float, default=20, help="the mean seconds for a ply")
    parser.add_argument("--stage", type=float, help="how far every game has come, from 0 to 1 (default: any)")
    parser.add_argument("--games", help=GAMES_HELP)
    parser.add_argument("--no-restart", action="store_true", help="leave out the kill and the restart")
    flags = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    all_boards = list(boards(flags.boards, flags.games, 1000 * flags.pace, flags.stage))
    spectators: list[Spectator] = [Spectator() for _ in range(flags.spectators)]
    with tempfile.TemporaryDirectory() as folder:
        hall = HallProcess(Path(folder), flags.boards)
        hall.start()
        try:
            hall.moves(0)
            gc.disable()  # its pauses would be counted against the hall
            core = asyncio.run(play(hall, all_boards, spectators, flags.seconds))
            gc.enable()
            recorded, peak_mb = hall.moves(flags.boards), hall.peak_mb
            report(all_boards, recorded, spectators, flags.seconds, peak_mb, core)
            if not flags.no_restart:
                restart(hall, recorded)
        finally:
            hall.kill()


def restart(hall: HallProcess, recorded: dict[str, list[str]]) -> None:
    hall.kill()
    killed = time.monotonic()
    hall.start()
    same = sum(recorded[name] == moves for name, moves in hall.moves(len(recorded)).items())
    used = f"{hall.cpu_seconds:.0f} s of CPU and {hall.peak_mb:.0f} MB"
    print(f"After a kill, all were back in {time.monotonic() - killed:.0f} s, with {used}: {same} unchanged.")


def report(
    all_boards: list[Board],
    recorded: dict[str, list[str]],
    spectators: list[Spectator],
    seconds: float,
    peak_mb: float,
    core: float,
) -> None:
    due, as_live, as_second_look, others = [], 0, 0, []
    for board in all_boards:
        games, moves = board.decoded()
        due += [(board.name, *each) for each in moves]
        if recorded[board.name] == _last_moves(games):
            as_live += 1
        elif recorded[board.name] == _last_moves(decode(board.sent)):
            as_second_look += 1
        else:
            others.append(board.name)
    late, unseen = lateness(due, spectators)
    quantiles = (late[int(share * (len(late) - 1))] for share in (0.5, 0.99, 1)) if late else (0, 0, 0)
    print_head(
        "Boards", "Spectators", "Moves a second", "Peak MB", "CPU", "p50, ms", "p99, ms", "Longest, ms"
    )
    rate, figures = len(due) / seconds, (f"{ms:.0f}" for ms in quantiles)
    print_row(len(all_boards), len(spectators), f"{rate:.0f}", f"{peak_mb:.0f}", f"{core:.0%}", *figures)
    plies = [len(moves) for moves in recorded.values()]
    print(f"\nThe games had {sum(plies) / len(plies):.0f} plies on average, and {max(plies)} at most.")
    print(f"Of {len(due)} moves, {len(late) // max(len(spectators), 1)} were timed and {unseen} went unseen.")
    print(f"{as_live} games are as `decode --live-only` has them, and {as_second_look} as `decode` has them.")
    print(f"{len(others)} are as neither has them.", *others, flush=True)


def _last_moves(games: list[Game]) -> list[str]:
    return [move.move for game in games[-1:] for move in game.moves]


if __name__ == "__main__":
    main()
