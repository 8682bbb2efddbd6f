"""The two commands for a new board, run for real against boards on a pty and a socket."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner
from fake_boards import START, TIMEOUT_SECONDS, PtyBoard, SocketBoard
from wirings import grid, walk

from piecetrack.cli import main
from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.reader import read_board

# The pads of a small board are the quickest to answer.
PADS = ["--sensor", "touch", "--size", "4x4"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def started(*arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE):
    with subprocess.Popen(
        [sys.executable, "-m", "piecetrack", *arguments],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"TERM": "xterm"},
        # A shell has its background jobs ignore Ctrl-C, and their children inherit that.
        preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), signal.alarm(3 * TIMEOUT_SECONDS)),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    shown = ""
    while text not in shown:
        line = process.stdout.readline()
        assert line, shown
        shown += line
    return shown


def follow_prompts(process, board, cells, lights=(), until=lambda: False):
    """Touch what is asked for, and again if that goes unanswered."""
    shown, cell = "", None
    while not until() and (line := process.stdout.readline()):
        shown += line
        held = cell
        if wanted := re.search(r"[Tt]ouch ([a-z]\d)(\.| again)|LED (\d+) is lit", line):
            cell = wanted[1] or lights[int(wanted[3])]
        elif not line.startswith("No answer?"):
            continue
        if cell == held:
            board.send("0" * len(cells) + "\n")
            time.sleep(0.3)
        board.send("".join(str(int(other == cell)) for other in cells) + "\n")
    return shown


@pytest.mark.slow
def test_calibrate_writes_a_file_and_keeps_the_old_one(tmp_path):
    cells, lights = walk(grid(4, 4), 13), walk(grid(4, 4), 8)
    Path("board.toml").write_text("lcd_columns = 20")
    with (
        PtyBoard(tmp_path, scan="0" * 16) as board,
        started("calibrate", "--port", board.port, "--board", "board.toml", "--leds", *PADS) as process,
    ):
        shown = follow_prompts(process, board, cells, lights)
        assert process.wait() == 0, shown
        board.wait_for("L," + "0" * 16)
        assert {"T,Touch a1", "L,2" + "0" * 15} <= set(board.lines)
    assert read_board("board.toml") == Board(
        Sensor.TOUCH, size=(4, 4), channels=tuple(cells), leds=tuple(lights), lcd_columns=20
    )
    assert Path("board.toml.bak").read_text() == "lcd_columns = 20"
    assert shown.endswith(f"Next: piecetrack run --port {board.port} --board board.toml\n")


@pytest.mark.slow
def test_calibrate_goes_on_after_ctrl_c():
    cells = Random(0).sample(walk(grid(4, 4), 0), 16)
    with SocketBoard(scan="0" * 16) as board:
        with started("calibrate", "--port", board.port, "-o", "my board", *PADS) as process:
            follow_prompts(process, board, cells, until=Path("my board.unfinished").exists)
            process.send_signal(signal.SIGINT)
            assert "run this again" in process.stdout.read() and process.wait() == 130
        with started("calibrate", "--port", board.port, "-o", "my board", *PADS) as process:
            shown = follow_prompts(process, board, cells)
    assert shown.count("Touch ") <= 4 and shown.endswith("--board 'my board'\n")
    assert read_board("my board").channels == tuple(cells)
    assert os.listdir() == ["my board"]


@pytest.mark.slow
def test_calibrate_stops_when_the_board_is_unplugged(tmp_path):
    with (
        PtyBoard(tmp_path, scan="0" * 16) as board,
        started("calibrate", "--port", board.port, *PADS) as process,
    ):
        read_until(process, "Touch a1")
        board.unplug()
        assert "was unplugged" in process.stdout.read() and process.wait() == 1
    assert not any(line.startswith("L,") for line in board.lines)


@pytest.mark.slow
def test_doctor_names_a_dead_cell_and_sums_up_on_ctrl_c(tmp_path):
    with (
        PtyBoard(tmp_path, scan="0" * 64) as board,
        started("doctor", "--port", board.port, stdin=subprocess.PIPE) as process,
    ):
        read_until(process, "Slide one piece")
        board.send("".join(f"{cell},1\n{cell},0\n" for cell in walk(grid(), 8) if cell not in ("d4", "h8")))
        read_until(process, "press Enter")
        print(file=process.stdin, flush=True)
        read_until(process, "fault  h8 is dead")
        process.send_signal(signal.SIGINT)
        summary = process.stdout.read()
        assert process.wait() == 1
    assert "64 cells: 62 good, 2 dead.\n" in summary and "\nd4 is dead. Check its joints" in summary


@pytest.mark.slow
def test_doctor_draws_the_sensors_on_a_terminal():
    screen, terminal = os.openpty()
    with (
        SocketBoard(scan=START) as board,
        started("doctor", "--port", board.port, stdout=terminal) as process,
    ):
        shown = b""
        os.close(terminal)
        while shown.count(b"[#]") < 32:
            shown += os.read(screen, 1 << 16)
        board.wait_for("L," + START.replace("1", "2"))
        process.send_signal(signal.SIGINT)
        while b"No fault found." not in shown:
            shown += os.read(screen, 1 << 16)
        assert process.wait() == 0
    os.close(screen)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.slow
def test_doctor_stops_by_itself_and_does_not_pass_a_silent_board(tmp_path):
    with PtyBoard(tmp_path) as board:
        result = run("doctor", "--port", board.port, "--seconds", "0.1")
    assert result.exit_code == 1 and "nothing was tested" in result.stderr


@pytest.mark.parametrize("command", ["calibrate", "doctor"])
def test_each_mistake_of_a_board_file_has_its_line(command):
    Path("b.toml").write_text('sensor = "tuch"\n"bau\\nd" = 300')
    result = run(command, "--port", "none", "--board", "b.toml")
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        "error: b.toml: sensor: 'tuch' is not one of presence, touch, colour, piece, tag; "
        "did you mean touch?",
        "error: b.toml: bau?d: unknown key; did you mean baud?",
    ]


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--size", "big"], 2, "not columns x rows"),
        (["--board", "wired.toml", "--size", "8x8"], 2, "the wiring in wired.toml is for 1x1"),
        (["--board", "absent.toml"], 1, "absent.toml: no such file"),
        (["--leds", "--wire", "liboard"], 2, "has LEDs"),
        (["--leds", "--port", "gpio"], 2, "has LEDs"),
        (["-o", "absent/b.toml"], 1, "its folder is missing"),
        (["-o", "."], 1, "not an ordinary file"),
        (["-o", "torn"], 1, "delete it to start afresh"),
    ],
)
def test_calibrate_refuses_before_it_asks_for_anything(flags, status, cause):
    Path("wired.toml").write_text('size = "1x1"\nchannels = "a1"')
    Path("torn.unfinished").write_text('{"version": 1, "chan')
    result = run("calibrate", "--port", "none", *flags)
    assert (result.exit_code, result.stdout) == (status, "") and cause in result.stderr
