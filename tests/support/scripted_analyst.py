"""A stand-in for an analysing engine, which a test can hold at any position. It counts material."""

import os
import sys

from fake_boards import wait_until

_SCRIPT = """#!{python}
import os, pathlib, sys, time
import chess
folder = pathlib.Path(__file__).parent
heard = (folder / "heard").open("a", buffering=1)
(folder / "pid").write_text(str(os.getpid()))
parent = os.getppid()
def worth(board):
    return sum([0, 100, 300, 300, 500, 900, 0][p.piece_type] * (1 if p.color == board.turn else -1)
               for p in board.piece_map().values())
def after(board, move):
    board = board.copy(stack=False)
    board.push(move)
    return -worth(board)
for line in sys.stdin:
    heard.write(line)
    word, *rest = line.split()
    if word == "uci":
        print("id name Counter", "option name Skill Level type spin default 20 min 0 max 20",
              "option name Hash type spin default 1 min 1 max 99",
              "option name OwnBook type check default true", "uciok", sep="\\n")
    elif word == "isready":
        print("readyok")
    elif word == "position":
        board = chess.Board()
        for move in rest[2:]:
            board.push_uci(move)
    elif word == "go":
        ply = len(board.move_stack)
        while (folder / f"hold-{{ply}}").exists() and os.getppid() == parent:
            (folder / "held").write_text(f"{{os.getpid()}} {{ply}}")
            time.sleep(0.01)
        if (crash := next(folder.glob(f"crash-{{ply}}*"), None)):
            crash.unlink()
            os._exit(1)
        best = max(sorted(board.legal_moves, key=str), key=lambda move: after(board, move))
        if board.legal_moves.count() > 1 and not (folder / "mute").exists():
            print("info depth 1 score cp", after(board, best), "pv", best)
        print("bestmove", best)
    sys.stdout.flush()
"""

BLUNDER = "e4 e5 Qh5 Nc6 Qg5 Qxg5 d3 d6"
"""White gives away the queen at ply 4."""


class ScriptedAnalyst:
    """Like some real engines, it gives no evaluation with a forced move."""

    def __init__(self, folder):
        self.folder = folder / "engine"
        self.folder.mkdir()
        path = self.folder / "engine"
        path.write_text(_SCRIPT.format(python=sys.executable))
        path.chmod(0o755)
        self.path = str(path)

    @property
    def heard(self):
        return self._read("heard").splitlines()

    @property
    def searched(self):
        """The number of plies in each position that it has been given."""
        return [len(line.split()[3:]) for line in self.heard if line.startswith("position")]

    @property
    def pid(self):
        return int(self._read("pid") or 0)

    def set(self, name):
        """`hold-PLIES`, `crash-PLIES` with any ending, or `mute`."""
        (self.folder / name).touch()

    def release(self, plies):
        (self.folder / f"hold-{plies}").unlink()

    def wait_until_held(self, plies):
        """Returns its process id."""
        wait_until(lambda: self._read("held") == f"{self.pid} {plies}" and is_running(self.pid))
        return self.pid

    def _read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
