"""The commands, run for real against a board of named cells and tag readers on a loopback socket."""

import re
import subprocess
from pathlib import Path

import pytest
from fake_boards import TIMEOUT_SECONDS, SocketBoard
from run_process import COMMAND, RunProcess, stored_games

pytestmark = pytest.mark.slow

RACE = str(Path(__file__).parents[2] / "examples" / "race.toml")
RED, BLUE, GREEN, YELLOW = "04A224", "04B7C1", "04C93D", "04D85F"
SMALL = """version = 2
[cells]
Go = { at = [0, 0] }
1 = { at = [1, 0] }
pit-lane = { at = [2, 1] }
[sides.red]
car = { start = "go" }
"""


def test_calibrate_and_doctor_with_a_game_file(tmp_path):
    (tmp_path / "game.toml").write_text(SMALL)
    channels = {"Go": 1, "1": 2, "pit-lane": 0}
    with SocketBoard(scan="000") as board:
        flags = ["--port", board.port, "--game", "game.toml"]
        with subprocess.Popen(
            [*COMMAND, "calibrate", *flags, "--sensor", "tag"],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            for line in process.stdout:
                if asked := re.match(r"Put the piece on (\S+)\.", line):
                    board.send(f"{channels.pop(asked[1])},04:a2:24\n")
                elif not channels and line.startswith("No answer"):
                    process.kill()
        assert line.endswith("--board board.toml --game game.toml\n")
        board.scan = "010\n1,04a224"
        doctor = subprocess.run(
            [*COMMAND, "doctor", *flags, "--board", "board.toml", "--data", ".", "--seconds", "1"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
    assert '"pit-lane Go 1 "' in (tmp_path / "board.toml").read_text()
    assert "04A224 on Go" in doctor.stdout and "Untested: Go 1 pit-lane." in doctor.stdout


def test_a_race_goes_on_after_a_restart_and_a_lost_connection(tmp_path):
    flags = "--game", RACE, "--sensor", "tag"
    with SocketBoard() as board:
        with RunProcess(board.port, tmp_path, *flags) as run:
            board.send(f"0,START,04:a2:24+{BLUE}+{GREEN}+{YELLOW.lower()}\n")
            board.send(f"5000,start,{BLUE}+{GREEN}+{YELLOW}\n5600,straight-2,{RED}\nnonsense\n")
            board.send(f"10000,0,{GREEN}+{YELLOW}\n10600,2,{RED}+{BLUE}\n15000,start,{GREEN}+{YELLOW}\n")
            run.wait_for("2. start-straight-2 (blue:car)")
            assert run.stop() == 0 and "skipped 1 line" in run.lines[-1]

        # Green moved while nothing was running.
        board.scan = f"111{'0' * 27}\nstart,{YELLOW}\nstraight-1,{GREEN}\nstraight-2,{RED}+{BLUE}"
        with RunProcess(board.port, tmp_path, *flags, typing=True) as run:
            run.wait_for("3. start-straight-1 (green:car)")
            board.unplug()
            board.scan = f"straight-1,{GREEN}+{YELLOW}\nstraight-2,{RED}+{BLUE}"  # it lists occupied cells
            board.plug_in()
            run.wait_for("4. start-straight-1")
            board.send(f"straight-2,{BLUE}\nhill-1,{RED}\n")
            run.wait_for("5. straight-2-hill-1 (red:car)")
            run.type("result blue")
            run.wait_for("blue wins")
            assert run.stop() == 0
    (game,) = stored_games(tmp_path)
    assert [move["piece"] for move in game["moves"]] == [
        f"{side}:car" for side in ["red", "blue", "green", "yellow", "red"]
    ]
    assert game["position"] == {"straight-1": "yellow:car", "straight-2": "blue:car", "hill-1": "red:car"}
    assert game["stacks"] == {"straight-1": ["green:car", "yellow:car"]}
