"""The commands, as a user calls them."""

import io
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import chess.pgn
import pytest
from click.testing import CliRunner, Result

from piecetrack.cli import main
from piecetrack.cli.demo import verdict
from piecetrack.formats.trace import open_trace
from piecetrack.record.events import Began, Doubted, FalseStart, Moved, Withdrawn
from piecetrack.record.game import Move
from piecetrack.record.setup import Setup
from piecetrack.simulator import Script, simulate
from piecetrack.terminal import progress
from piecetrack.terminal.demo_screen import play_demo
from piecetrack.terminal.narrator import Narrator

# 1. e4 d5 2. exd5, with no first scan.
TRACE = """ms,cell,state
1000,e2,0
1500,e4,1
5000,d7,0
5500,d5,1
9000,d5,0
9600,e4,0
10200,d5,1
"""
COMMAND = [sys.executable, "-m", "piecetrack"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.csv").write_text(TRACE)
    Path("game.pgn").write_text("1. e4 d5 2. exd5 Qxd5 3. Nc3 *")


def run(*arguments: str) -> Result:
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def objects(result: Result) -> list[dict]:
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_decode_prints_pgn():
    result = run("decode", "game.csv")
    game = chess.pgn.read_game(io.StringIO(result.stdout))
    assert [node.san() for node in game.mainline()] == ["e4", "d5", "exd5"]
    assert (result.exit_code, result.stderr, game.headers["Trace"]) == (0, "", "game.csv")


def test_an_unreadable_trace_does_not_stop_the_others():
    Path("bad.csv").write_text(TRACE + "11000,z9,1\n")
    result = run("decode", "--format", "jsonl", "absent.csv", "bad.csv", "./game.csv")
    assert result.exit_code == 1
    assert [game["trace"] for game in objects(result)] == ["./game.csv"]
    assert "absent.csv: can't be opened" in result.stderr
    assert "bad.csv, line 9" in result.stderr


def test_a_flag_overrides_a_header():
    Path("game.csv").write_text("# sensor: colour\n" + TRACE)
    assert run("decode", "game.csv").exit_code == 1
    assert "exd5" in run("decode", "game.csv", "--sensor", "Presence").stdout


@pytest.mark.parametrize("command", ["decode", "explain"])
@pytest.mark.parametrize(
    "flags",
    [
        "--sensor sonar",
        "--start nonsense",
        "--size big",
        "--size 99x99",
        "--pieces fox",
        "--game chess --size 9x9",
    ],
)
def test_a_bad_flag_is_a_wrong_call(command, flags):
    result = run(command, "game.csv", *flags.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert flags.split()[-2] in result.stderr


def test_a_trace_with_no_game_says_so():
    Path("still.csv").write_text("ms,cell,state\n")
    result = run("decode", "still.csv")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "still.csv: no game found" in result.stderr


def test_a_cut_off_row_is_a_warning():
    Path("game.csv").write_text(TRACE + "12000,d")
    result = run("decode", "game.csv")
    assert result.exit_code == 0
    assert "warning: game.csv, line 9" in result.stderr


def test_an_illegal_move_that_stands_is_a_warning():
    Path("game.csv").write_text(TRACE + "20000,b8,0\n20600,b5,1\n")
    result = run("decode", "game.csv")
    assert "exd5" in result.stdout
    assert all(words in result.stderr for words in ("unexplained readings at 0:00:20", "b8", "b5"))


def test_a_free_game_is_listed():
    Path("free.csv").write_text("1000,a1,1\n1300,a1,0\n5000,c3,1\n5300,c3,0\n")
    result = run("decode", "free.csv", "--game=free", "--sensor=touch", "--size=3x3", "--pieces=red:fox")
    assert "; Set up: red:fox a1\n" in result.stdout
    assert "; Position: red:fox c3\n" in result.stdout


@pytest.mark.slow
def test_decoding_to_json_imports_nothing_that_it_does_not_need():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "decode", "--format", "jsonl", "game.csv"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split()[-1] for line in log.splitlines()}
    assert "chess" in imported
    assert not imported & {"rich", "chess.pgn", "piecetrack.simulator"}


@pytest.mark.slow
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "decode", "game.csv"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_interrupt_is_quiet(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("piecetrack.decoder.decoder.decode", interrupt)
    result = run("decode", "game.csv")
    assert (result.exit_code, result.output) == (130, "")


@pytest.mark.slow
def test_a_name_that_the_terminal_cannot_show():
    Path("game.csv").rename("été.csv")
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, "decode", "été.csv"], capture_output=True, env=ascii_only, check=True)
    assert b'[Trace "?t?.csv"]' in done.stdout


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (True, 1e9, False), (False, 0, False)]
)
def test_the_progress_bar_is_for_long_work_on_a_terminal(monkeypatch, terminal, delay, shown):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_DELAY_S", delay)
    monkeypatch.setenv("TERM", "xterm")
    bar = progress.ProgressBar(1)
    with open_trace("game.csv") as trace:
        assert len(list(bar.watch(trace, "[red]game.csv", 0))) == 7
    bar.hide()
    assert ("[red]game.csv" in screen.getvalue()) == shown


def test_explain_puts_each_move_after_its_readings():
    text = run("explain", "game.csv").stdout
    story = ["e2 empty", "e4 occupied", "1. e4 by white:P5", "1... d5", "taking black:P4", "Game 1: 3 plies"]
    places = [text.index(words) for words in story]
    assert places == sorted(places)


def test_explain_folds_the_first_scan_and_flicker():
    scan = "".join(f"0,{file}{rank},1\n" for file in "abcdefgh" for rank in "1278")
    flicker = "".join(f"{1000 + 100 * n},h5,{1 - n % 2}\n" for n in range(2000))
    Path("game.csv").write_text(scan + flicker + "300000,e2,0\n300500,e4,1\n")
    text = run("explain", "game.csv").stdout
    assert all(words in text for words in ("first scan: 32 cells", "h5 changed", "1. e4"))
    assert len(text.splitlines()) < 40


def test_explain_keeps_time_in_order_on_pads():
    Path("game.csv").write_text("3000,e2,1\n3200,e2,0\n3600,e4,1\n3800,e4,0\n")
    lines = run("explain", "game.csv", "--sensor", "touch").stdout.splitlines()
    times = [line.split()[0] for line in lines if line.startswith("0:")]
    assert len(times) == 6 and times == sorted(times)


def test_explain_names_what_a_piece_sensor_read():
    Path("game.csv").write_text("3000,e2,0\n3600,e4,P\n")
    assert "e4 white pawn" in run("explain", "game.csv", "--sensor", "piece").stdout


def test_the_demo_goes_back_to_the_game_before_a_false_start(monkeypatch, capsys):
    monkeypatch.setattr("time.sleep", lambda _: None)
    e4, e5 = Move("e2e4", "e4", "white:P5", (), 1, 1), Move("e7e5", "e5", "black:P5", (), 6, 6)
    events = [Began(0), Moved(1, 0, e4), Began(2), Moved(3, 0, e4), Withdrawn(4, 0, e4), FalseStart(5)]
    play_demo([*events, Moved(6, 1, e5), Doubted(7, 0, False, ("e2e3",))], Narrator(Setup()))
    screen = capsys.readouterr().out
    assert "1... e5 by black:P5" in screen and "1. e4 is unsure" in screen


@pytest.mark.parametrize("flags", ["", "--sensor touch --storage offboard", "--rotation 90 --from-empty"])
def test_a_simulated_game_decodes(flags):
    assert run("simulate", "game.pgn", "--style", "tidy", "-o", "out.csv", *flags.split()).exit_code == 0
    (game,) = objects(run("decode", "out.csv", "--format", "jsonl"))
    assert [move["text"] for move in game["moves"]] == ["e4", "d5", "exd5", "Qxd5", "Nc3"]


def test_simulate_writes_the_same_trace_to_a_file_and_to_standard_output():
    flags = ["--fault", "dead", "--fault", "jolt", "--seed", "3", "--scan-ms", "50"]
    run("simulate", "game.pgn", "-o", "out.csv", *flags)
    assert run("simulate", "game.pgn", *flags).stdout == Path("out.csv").read_text()


def test_simulate_destroys_nothing_when_it_fails():
    Path("bad.pgn").write_text("1. e4\ne4")
    result = run("simulate", "bad.pgn", "-o", "game.csv")
    assert result.exit_code == 1
    assert result.stderr == "error: bad.pgn, line 2: Black's move 1, 'e4', is not legal\n"
    assert Path("game.csv").read_text() == TRACE
    assert run("simulate", "game.pgn", "-o", "./game.pgn").exit_code == 2
    assert "can't be written" in run("simulate", "game.pgn", "-o", "absent/out.csv").stderr


def test_the_demo_decodes_its_game():
    text = run("demo", "--terminal").stdout
    assert all(words in text for words in ("pushes the victim", "takes back", "12. O-O-O", '[Result "1-0"]'))
    assert "All 33 plies match" in text


def test_the_demo_would_admit_a_mistake():
    played, other = (simulate([Script(["e2e4", reply])], style="tidy").games[0] for reply in ("e7e5", "c7c5"))
    assert verdict(played, [other]).startswith("Wrong at ply 2: e5 by black:P5 was played, but c5")
    assert "nothing was decoded" in verdict(played, [replace(played, moves=played.moves[:1])])
    assert "not 1-0" in verdict(played, [replace(played, result="1-0")])
    assert verdict(played, []).startswith("Wrong")
