"""Write the data folders in tests/samples/release-0.1, and what each is expected to give.

Run it with the Python of an installed release 0.1: `python tests/release/make_samples.py FOLDER`.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import three_in_a_row  # noqa: F401 - a setup finds rules only in a module that is imported
from conftest import COMMAND, LoopbackBoard, RunningCommand, table_summary, take_steps

from piecetrack import Journal, Setup

OPEN = "e2e4 e7e5"
DOUBT = "e2e4 d7d5 a2a3 f7f5 -e4"
PADS = {"sensor": "touch"}
FREE = {"game": "free", "size": [4, 4], "pieces": ["red:fox", "blue:hen", "blue:hen"]}
FREE_PADS = {**FREE, **PADS, "start": "a1 b2 c3", "labels": ("Old Fox", "Hen", "Hen")}
ENDING = {"start": "7k/P6p/8/8/8/8/8/K7 w - - 0 1"}
CHESS960 = {"game": "chess960", "start": "nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN w GBgb - 0 1"}
TAGS = {"White": 'Zoë "Z"', "Black": "Ben", "Event": "Club night"}

# Each has its setup, the steps that wrote it, and the steps to take once it has been resumed.
SAMPLES = {
    "finished": (
        {},
        [["set_tags", TAGS], "f2f3 e7e5", "g2g4 d8h4"],
        [["set_result", "*"], ["take_back", 2], "h4d8 g4g2", "e2e4"],
    ),
    "resigned": ({}, [OPEN, ["set_result", "1-0"]], ["e5e7 e4e2", "", "d2d4"]),
    "turned-round": ({}, ["d7d5 d2d4 b8c6"], ["g1f3"]),
    "unsure": ({}, [DOUBT], [["answer", "exd5"], "g8f6"]),
    "confirmed-and-corrected": (
        {},
        [DOUBT, ["answer"], "g8f6", ["correct", 5, "Nh6"], "f6h6"],
        ["g1f3"],
    ),
    "promoted-and-branched": (
        ENDING,
        ["a7a8 h8g7", ["review", 1], "g7h8", ["play_from_here"]],
        [["promote", "knight"], "h7h6"],
    ),
    "illegal-move": ({}, [OPEN, "f1h4 b8c6 g1f3"], ["f3g1 c6b8 h4f1", "d2d4"]),
    "illegal-move-on-pads": (PADS, [OPEN, "f1h4 b8c6 g1f3"], ["f3g1 c6b8 h4f1", "d2d4"]),
    "illegal-or-misread": ({}, ["e2e4 e7e6 d2d5 b8c6 g1f3"], ["d5d4 g8f6"]),
    "never-matched": (ENDING, ["a1b1 +h5"], ["-h5 h7h6"]),
    "no-game-fits": ({}, [OPEN, "a1a5 h8h4 b1b5 c8c4 h1h6 a8a3"], [["take_position", None, "white"], "d2d3"]),
    "piece-left-astray": ({}, [OPEN, "a1a5 g1f3 b8c6 f1c4 g8f6 d2d3 d7d6"], ["h2h3"]),
    "flickering": (ENDING, ["a1b1 ~d4 ~d4 h7h6"], ["b1c1"]),
    "mid-review": (ENDING, ["a1b1 h7h6 b1c1", ["review", 1], "c1b1"], ["b1c1", "h6h5"]),
    "mid-set-up": (ENDING, ["a1b1", ["set_up"], "-b1"], ["+a1", "a1a2"]),
    "slots": ({"storage": "slots"}, ["e2e4 d7d5", "-e4+black:P4"], ["d8xd5+white:P5"]),
    "chess960": (CHESS960, ["a1b3 h8g6"], ["h1g3"]),
    "draughts": ({"game": "draughts", "start": "W:W32,46:B5,19"}, ["d4e5 g7f6"], ["-e5+g7-f6"]),
    "go": (
        {"game": "go", "size": [9, 9], "sensor": "colour"},
        ["+a2=b +a1=w", "+b1=b-a1", ["correct", 3, "pass"]],
        ["+e5=b +c3=w"],
    ),
    "free-with-asides": (
        {**FREE, "storage": "offboard"},
        ["+a1 +b2 +c3 a1a2", "-c3+off-off b2b3", ["bring_back", "blue:hen2"], "+d4"],
        ["a2xb3+off-off"],
    ),
    "free-unexplained": (FREE, ["+a1 +b2,c3 +d4", "-a1-b2+b2", "c3c4 b2b1"], ["c4b4"]),
    "free-changed-colour": (
        {**FREE, "sensor": "colour"},
        ["+a1=w +b2=b +c3=b +a1=b", "^d1=b " * 4 + "-c3+d1=b", "-d1 ^d1=b", "", ""],
        ["-b2+b3=b"],
    ),
    "free-on-pads": (FREE_PADS, ["+d4 ^d1 a1d1 b2b3 ^d1 ^d1 ^d1 ^d1"], ["c3c4"]),
    "own-rules": (
        {"game": "three_in_a_row:ThreeInARow", "storage": "offboard"},
        ["+a1 +a2 +b1"],
        ["+b2 +c1"],
    ),
}


def write_with_library(folder, setup, steps):
    with Journal(folder, Setup(**setup)) as journal:
        if setup.get("sensor") != "touch":
            journal.table.scan(0, dict.fromkeys(journal.table.game.position, "1"))
        for step in steps:
            take_steps(journal.table, [step])
            journal.save()


def write_with_killed_run(folder):
    """Two starts of `run`: the first is ended by `quit`, and the second killed with a piece in hand."""
    after_e4 = "1" * 16 + "0" * 20 + "1" + "0" * 11 + "11110111" + "1" * 8
    for scan, script, moves in ((), "e2e4", "e4"), ((after_e4,), "e7e5 -g1", "e4 e5"):
        with closing(LoopbackBoard(*scan)) as board:
            flags = "--port", board.port, "--data", folder, "--listen", "127.0.0.1:0"
            with closing(RunningCommand("run", *flags)) as run:
                board.accept()
                board.play(script)
                run.shows({"moves": moves})
                if not scan:
                    run.type("white Ana\nquit")
                    run.exit_status()


def expected(folder, setup, steps):
    def games(*flags):
        command = [*COMMAND, "games", "--data", folder.name, *flags]
        return subprocess.check_output(command, cwd=folder.parent, encoding="utf-8")

    with TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        for path in Path(copy).iterdir():
            os.utime(path, (0, 0))  # as the tests do: the downtime then counts as a day
        with Journal(copy, Setup(**setup)) as journal:
            take_steps(journal.table, [""])
            resumed = table_summary(journal.table)
            take_steps(journal.table, steps)
            continued = table_summary(journal.table)
    return {
        "setup": setup,
        "jsonl": [json.loads(line) for line in games("--format", "jsonl").splitlines()],
        "pgn": games("--format", "pgn"),
        "resumed": resumed,
        "steps": steps,
        "continued": continued,
    }


def main(target):
    for name, (setup, before, after) in (SAMPLES | {"killed-run": ({}, None, ["+f3", "b8c6"])}).items():
        folder = target / name
        shutil.rmtree(folder, ignore_errors=True)
        if before:
            write_with_library(folder, setup, before)
        else:
            write_with_killed_run(folder)
        lines = [
            f'"{key}":{json.dumps(value, separators=(",", ":"))}'
            for key, value in expected(folder, setup, after).items()
        ]
        (target / f"{name}.json").write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
