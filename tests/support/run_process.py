"""The real `piecetrack run`, as a process of its own."""

import json
import os
import re
import subprocess
import sys
import threading

from fake_boards import wait_until

COMMAND = [sys.executable, "-m", "piecetrack"]
_MOVE = re.compile(r"^\S+  (move|withdrawn) +(\d+\.+) (\S+)")


class RunProcess:
    """`lines` is what it has printed, on either stream. With `typing`, it has a standard input."""

    def __init__(self, port, folder, *flags, typing=False, before=None):
        self._start(folder, ["run", "--port", port, "--listen", "off", *flags], typing, before)

    def _start(self, folder, arguments, typing, before):
        self.folder = folder
        self.lines = []
        self.process = subprocess.Popen(
            [*COMMAND, arguments[0], "--data", str(folder), *arguments[1:]],
            stdin=subprocess.PIPE if typing else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            preexec_fn=before,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def wait_for(self, text, times=1):
        wait_until(
            lambda: sum(text in line for line in self.lines) >= times, lambda: f"{text!r}: {self.lines}"
        )

    def type(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def stop(self):
        self.process.terminate()
        return self.end()

    def kill(self):
        self.process.kill()
        return self.end()

    def end(self):
        status = self.process.wait(20)
        self._reader.join()
        for stream in filter(None, (self.process.stdin, self.process.stdout)):
            stream.close()
        return status

    def announced(self, before=()):
        """The moves on the record, as someone who read the output would have them."""
        moves = list(before)
        for kind, number, text in (found.groups() for line in self.lines if (found := _MOVE.match(line))):
            del moves[2 * int(number.rstrip(".")) - 2 + number.endswith("...") :]
            moves += [text] * (kind == "move")
        return moves

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line.rstrip("\n"))


def stored_games(folder):
    done = subprocess.run(
        [*COMMAND, "games", "--data", str(folder), "--format", "jsonl"], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def stored_moves(folder):
    return [" ".join(move["move"] for move in game["moves"]) for game in stored_games(folder)]


def rows(moves, ms=5000):
    """Quiet moves with the board's own clock, so that no test need wait for them."""
    pairs = ((ms + 4000 * n, move) for n, move in enumerate(moves.split()))
    return "".join(f"{at},{move[:2]},0\n{at + 500},{move[2:]},1\n" for at, move in pairs)
