"""Fixtures for the tests which hold that all that release 0.1 documented still works.

This folder uses only public names, the command and the web API, and no helper from another folder. So the
same tests pass on that release and on every later one.
"""

import json
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from importlib import import_module

import pytest

import piecetrack

COMMAND = [sys.executable, "-m", "piecetrack"]
START_SCAN = "1" * 16 + "0" * 32 + "1" * 16
TIMEOUT_SECONDS = 20

# It plays the first legal move in alphabetical order, so that its replies are known.
ENGINE = """
import sys

import chess

for line in sys.stdin:
    word, *rest = line.split()
    if word == "position":
        board = chess.Board()
        for move in rest[2:]:
            board.push_uci(move)
    elif word == "go":
        print("bestmove", min(move.uci() for move in board.legal_moves), flush=True)
    elif word in ("uci", "isready"):
        print("uciok" if word == "uci" else "readyok", flush=True)
"""


def script_readings(script, ms=0, sensor="presence"):
    """The readings for a script of handling. Its words are 3 s apart, and the steps of a word 0.5 s.

    `-e2+e4` lifts and lands, and `e2e4` is short for that. `e4xd5` lifts the victim first. `+a1,b1` fills two
    cells in one scan, and `+a1=w` gives the state. `~f3` flickers, and `^f3` blips once. On pads, a lift and
    a landing are each a touch.
    """
    readings = []
    for word in script.split():
        word = re.sub(r"^([a-z]\d+)x([a-z]\d+)", r"-\2-\1+\2", word)
        word = re.sub(r"^([a-z]\d+)([a-z]\d+)", r"-\1+\2", word)
        ms += 2500
        for sign, cells, state in re.findall(r"([-+~^])([\w:,]+)(?:=(\w))?", word):
            ms += 500
            if sign == "~":
                changes = [(100 * count, "10"[count % 2]) for count in range(20)]
            elif sign == "^":
                changes = [(0, state or "1"), (30, "0")]
            elif sensor == "touch":
                changes = [(0, "1"), (200, "0")]
            else:
                changes = [(0, "0" if sign == "-" else state or "1")]
            readings += [(ms + delay, cell, new) for delay, new in changes for cell in cells.split(",")]
            ms += changes[-1][0]
    return readings


def play_script(table, script):
    """Handle the pieces on a table, and let them rest. Returns the events."""
    readings = script_readings(script, table.now, table.setup.sensor)
    events = [event for reading in readings for event in table.feed(*reading)]
    return events + table.wait(table.now + 4000)


def take_steps(table, steps):
    """Each step is a script, or a list of a command's name and its arguments."""
    for step in steps:
        if isinstance(step, str):
            play_script(table, step)
        else:
            getattr(table, step[0])(*step[1:])


def table_summary(table):
    """What a player would see of a table, as JSON values. It has no times, which depend on the downtime."""
    game = table.game
    return {
        "mode": table.mode,
        "moves": [f"{move.text} {move.piece}{'' if move.sure else ' unsure'}" for move in game.moves],
        "result": game.result,
        "off": list(game.off),
        "tags": {name: value for name, value in table.tags.items() if name not in ("Date", "Time")},
        "faults": [[fault.cell, fault.kind] for fault in game.faults],
        "unexplained": [
            [*entry.cells, entry.reason.partition(": ")[0] if entry.kind == "illegal-move" else entry.reason]
            for entry in game.unexplained
        ],
        "asides": [[aside.plies, aside.piece, aside.cell] for aside in game.asides],
        "questions": [[question.ply, *question.choices] for question in table.questions],
        "lights": {cell: light.name for cell, light in table.lights.items()},
    }


def known_part(actual, expected):
    """`actual` without the keys, at any depth, that `expected` lacks. Later releases may add keys."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        # In these the keys are data, so an extra one is a difference.
        whole = ("position", "tags", "lights", "choices")
        return {
            key: actual[key] if key in whole else known_part(actual[key], value)
            for key, value in expected.items()
            if key in actual
        }
    if isinstance(actual, list) and isinstance(expected, list):
        return [*map(known_part, actual, expected), *actual[len(expected) :]]
    return actual


def wait_until(condition, describe):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.01)
    return found


class LoopbackBoard:
    """A board on a loopback socket. It has a clock of its own, so a script takes no real time."""

    def __init__(self, scan=START_SCAN):
        self._scan, self._ms, self._connection = scan, 0, None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(TIMEOUT_SECONDS)
        self.port = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def accept(self):
        self._connection, _ = self._listener.accept()
        self.send(f"0,{self._scan}")

    def send(self, *lines):
        self._connection.sendall("".join(f"{line}\n" for line in lines).encode())

    def play(self, script):
        # A board's clock is believed only if it does not lag behind the host's.
        readings = script_readings(script, self._ms + 1000 * TIMEOUT_SECONDS)
        self._ms = readings[-1][0]
        self.send(*(f"{ms},{cell},{state}" for ms, cell, state in readings))

    def close(self):
        self._listener.close()
        if self._connection:
            self._connection.close()


class RunningCommand:
    """`python -m piecetrack` as a process. `lines` is what it has printed, on either stream."""

    def __init__(self, *arguments):
        self.lines, self.board = [], None
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
            # A shell has its background jobs ignore Ctrl-C, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def printed(self, pattern, since=0):
        """Wait for a line that matches, and return the match."""
        return wait_until(
            lambda: next(filter(None, (re.search(pattern, line) for line in self.lines[since:])), None),
            lambda: f"{pattern!r} is not in {self.lines}",
        )

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def errors_from(self, line):
        """Type a command, and return its errors. The refusal of a second line shows that it is done."""
        since = len(self.lines)
        self.type(f"{line}\nmarker{since}")
        self.printed(f"marker{since}", since)
        return [each for each in self.lines[since:] if each.startswith("error:") and "marker" not in each]

    @property
    def page_port(self):
        return int(self.printed(r"http://127\.0\.0\.1:(\d+)/")[1])

    def request(self, path, body=None, headers=()):
        """GET, or with a body POST. Returns the status and the answer, which is parsed if it is JSON."""
        data = json.dumps(body) if isinstance(body, dict | list) else body
        with closing(HTTPConnection("127.0.0.1", self.page_port, timeout=TIMEOUT_SECONDS)) as connection:
            headers = {"Content-Type": "application/json", **dict(headers)}
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            text = response.read().decode()
        return response.status, json.loads(text) if "json" in response.getheader("Content-Type") else text

    def facts(self):
        """The documented parts of the live state, and the game's start, in one flat dict."""
        state, game = self.request("/api/state")[1], self.request("/api/game")[1]
        score, scene = state["score"], state["scene"]
        return {
            **{key: score[key] for key in ("number", "game", "size", "result", "follows", "sure")},
            **{key: scene[key] for key in ("mode", "plies", "in_hand")},
            **{key: state["sensors"][key] for key in ("sensor", "storage", "connected")},
            **{tag: score["tags"].get(tag) for tag in ("White", "Black", "Event")},
            "start": game["start"],
            "off": game["off"],
            "moves": " ".join(move["text"] for move in score["moves"]),
            "questions": len(scene["questions"]),
            "asks": next((f"{each['origin']}>{each['target']}" for each in scene["errands"]), None),
        }

    def shows(self, expected, step=None):
        """Wait until the table shows these facts."""
        wait_until(
            lambda: known_part(self.facts(), expected) == expected,
            lambda: f"after {step}: {known_part(self.facts(), expected)} is not {expected}; {self.lines}",
        )

    def exit_status(self):
        status = self.process.wait(TIMEOUT_SECONDS)
        self._reader.join(TIMEOUT_SECONDS)
        return status

    def close(self):
        self.process.kill()
        self.exit_status()
        self.process.stdin.close()
        self.process.stdout.close()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line.rstrip("\n"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty folder as the current one and as the user's home, with no display and no token."""
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(piecetrack.__path__[0]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_DATA_HOME", "DISPLAY", "WAYLAND_DISPLAY", "LICHESS_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def cli(home, monkeypatch, capsys):
    """Does what `python -m piecetrack` does, but in this process, which is far quicker."""

    def cli(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["piecetrack", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            runpy.run_module("piecetrack", run_name="__main__")
        printed = capsys.readouterr()
        assert (stopped.value.code or 0) == status, printed
        return printed.err if status and not printed.out else printed.out

    monkeypatch.setattr(sys, "path", [*sys.path])
    return cli


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(home, cleanup):
    """Starts a command. With `scan`, its port is a loopback board that reads so."""

    def start(*arguments, scan=None):
        board = scan and cleanup.enter_context(closing(LoopbackBoard(scan)))
        port = ("--port", board.port) if board else ()
        command = cleanup.enter_context(closing(RunningCommand(*arguments, *port)))
        if board:
            command.board = board
            board.accept()
        return command

    return start


@pytest.fixture
def run(start):
    """Starts `run` with a page, on the folder `data`. By default its board has chess set up."""

    def run(*flags, scan=START_SCAN):
        command = start("run", "--plain", "--data", "data", "--listen", "127.0.0.1:0", *flags, scan=scan)
        command.shows({"connected": True})
        return command

    return run


@pytest.fixture
def engine(home):
    """The path of a UCI engine."""
    path = home / "engine"
    path.write_text(f"#!{sys.executable}{ENGINE}")
    path.chmod(0o755)
    return path


@pytest.fixture
def own_rules(monkeypatch):
    """The name of a game with rules of one's own, whose module has been imported."""
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    import_module("three_in_a_row")
    return "three_in_a_row:ThreeInARow"


@pytest.fixture
def readings():
    return script_readings


@pytest.fixture
def play():
    return play_script


@pytest.fixture
def steps():
    return take_steps


@pytest.fixture
def summary():
    return table_summary


@pytest.fixture
def known():
    return known_part


@pytest.fixture
def until():
    return wait_until
