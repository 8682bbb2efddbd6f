"""The real command, over a pty and a loopback socket."""

import fcntl
import os
import re
import resource
import struct
import subprocess
import termios
import threading
from contextlib import suppress

import chess
import pytest
from fake_boards import START, PtyBoard, SocketBoard, wait_until
from kills import kill_repeatedly
from run_process import COMMAND, RunProcess, rows, stored_games, stored_moves
from scripted_board import random_game

from piecetrack import Journal, Setup
from piecetrack.hardware.board import reading_order
from piecetrack.server.clock import TableTime
from piecetrack.simulator import Script, simulate

pytestmark = pytest.mark.slow


@pytest.fixture(params=["pty", "socket"])
def board(request, tmp_path):
    with PtyBoard(tmp_path, START) if request.param == "pty" else SocketBoard(START) as board:
        yield board


@pytest.fixture
def pty_board(tmp_path):
    with PtyBoard(tmp_path, START) as board:
        yield board


def scan_after(moves):
    position = chess.Board()
    for move in moves.split():
        position.push_uci(move)
    return "".join(str(int(bool(position.piece_at(chess.parse_square(c))))) for c in reading_order((8, 8)))


def leds(**lit):
    return "L," + "".join(lit.get(cell, "0") for cell in reading_order((8, 8)))


def test_a_game_is_followed_shown_on_the_board_and_stored(board, tmp_path):
    with RunProcess(board.port, tmp_path / "data") as run:
        board.wait_for("T,White to move")
        board.send(b"\xff\x00boot noise\r\n" + rows("e2e4 e7e5").encode() + b"20000,62,0\n")
        board.wait_for(leds(f3="1", h3="1", e2="1"))
        board.send("20600,f3,1\n")
        board.wait_for("T,2. Nf3")
        run.wait_for("2. Nf3 by white:N2")
        assert stored_moves(run.folder) == ["e2e4 e7e5 g1f3"], "readable while it runs"
        assert run.stop() == 0
    assert "1 line from the board" in run.lines[-1]


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_a_whole_trace_at_full_speed(pty_board, tmp_path, sensor):
    games = [random_game(seed, 30) for seed in (1, 2)]
    played = simulate(map(Script, games), Setup(sensor=sensor, storage="slots"), style="tidy", seed=1)
    pty_board.scan = None
    with RunProcess(pty_board.port, tmp_path / "data", "--sensor", sensor, "--storage", "slots") as run:
        pty_board.send("".join("{},{},{}\n".format(*reading) for reading in played.readings))
        wait_until(lambda: len(run.announced()) == 30 and "\n".join(run.lines).count("stand ready") > 1)
        run.stop()
    assert stored_moves(run.folder) == [" ".join(moves) for moves in games]


def test_moves_made_while_the_cable_was_out_are_inferred(board, tmp_path):
    with RunProcess(board.port, tmp_path / "data") as run:
        run.wait_for("stand ready")
        board.send(rows("e2e4", ms=4_294_960_000))
        run.wait_for("1. e4")
        board.unplug()
        board.scan = "12," + scan_after("e2e4 c7c5 g1f3")
        board.plug_in()
        run.wait_for("2. Nf3")
        board.send(rows("d7d6"))
        run.wait_for("2... d6")
    assert stored_moves(run.folder) == ["e2e4 c7c5 g1f3 d7d6"]


def test_a_killed_run_resumes_and_infers_what_it_missed(board, tmp_path):
    with RunProcess(board.port, tmp_path / "data") as run:
        run.wait_for("stand ready")
        board.send(rows("d2d4 d7d5"))
        run.wait_for("1... d5")
    board.scan = scan_after("d2d4 d7d5 c2c4")
    with RunProcess(board.port, run.folder) as run:
        run.wait_for("Game 1 goes on after 2 plies")
        run.wait_for("2. c4")
    assert stored_moves(run.folder) == ["d2d4 d7d5 c2c4"]


def test_a_liboard(pty_board, tmp_path):
    pty_board.scan = None
    with RunProcess(pty_board.port, tmp_path / "data", "--wire", "liboard") as run:
        pty_board.send(bytes.fromhex("FFFF00000000FFFF"))
        run.wait_for("stand ready")
        pty_board.send(bytes.fromhex("FFFF00000000EFFF FFFF00001000EFFF"))
        run.wait_for("1. e4")
    assert not pty_board.lines


def test_a_board_file_gives_the_wiring(pty_board, tmp_path):
    path = tmp_path / "board.toml"
    path.write_text(
        f"channels = {[' '.join(f'{file}{rank}' for rank in range(1, 9)) for file in 'abcdefgh']}"
    )
    pty_board.scan = "11000011" * 8
    with RunProcess(pty_board.port, tmp_path / "data", "--board", str(path)) as run:
        run.wait_for("stand ready")
        pty_board.send("33,0\n35,1\n")
        run.wait_for("1. e4")


def test_typed_commands(pty_board, tmp_path):
    with RunProcess(pty_board.port, tmp_path / "data", typing=True) as run:
        run.wait_for("stand ready")
        pty_board.send(rows("e2e4 d7d5 a2a3 f7f5") + "30000,e4,0\n" + rows("g8h6", ms=35_000))
        run.wait_for("3... Nh6")
        for line in ("help", "dance", "white Zoë; rm -rf", "exd5", "correct 9. e4", "back"):
            run.type(line)
        run.wait_for("Move the black knight from h6 to g8")
        pty_board.wait_for(leds(h6="3", g8="4"))
        for line in ("skip", "result draw", "quit"):
            run.type(line)
        assert run.end() == 0
    assert [line for line in run.lines if line.startswith("error")] == [
        "error: 'dance' is no command; help lists them",
        "error: '9. e4' does not begin with a move number from 1. to 4.",
    ]
    (game,) = stored_games(run.folder)
    assert [move["text"] for move in game["moves"]] == ["e4", "d5", "a3", "f5", "exd5"]
    assert (game["tags"]["White"], game["result"], game["moves"][-1]["sure"]) == (
        "Zoë; rm -rf",
        "1/2-1/2",
        True,
    )


def test_a_second_process_is_turned_away(pty_board, tmp_path):
    with RunProcess(pty_board.port, tmp_path / "data") as first:
        first.wait_for("stand ready")
        with RunProcess(pty_board.port, first.folder) as second:
            assert second.end() == 1
        assert "another piecetrack is recording" in second.lines[0]
        pty_board.send(rows("e2e4"))
        first.wait_for("1. e4")


@pytest.mark.parametrize("flags", [("--port", "none"), ("--engine", "black", "--engine-path", "none")])
def test_a_start_that_fails_leaves_the_game_to_be_resumed(pty_board, tmp_path, flags):
    with Journal(tmp_path / "data") as journal:
        journal.table.feed(5000, "e2", "0")
        journal.table.feed(5500, "e4", "1")
        journal.table.wait(9000)
    with RunProcess(pty_board.port, tmp_path / "data", "--sensor", "touch", *flags) as run:
        assert run.end() == 1
    with Journal(tmp_path / "data") as journal:
        assert [move.text for move in journal.table.game.moves] == ["e4"]


def test_a_missing_port_is_an_error_unless_told_to_wait(pty_board, tmp_path):
    pty_board.unplug()
    with RunProcess(pty_board.port, tmp_path / "data") as run:
        assert run.end() == 1 and "does not exist" in run.lines[0]
    with RunProcess(pty_board.port, tmp_path / "data", "--wait") as run:
        run.wait_for("does not exist")
        pty_board.plug_in()
        run.wait_for("stand ready")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's files")
@pytest.mark.parametrize("freed", [True, False])
def test_no_move_is_announced_while_the_disk_is_full(pty_board, tmp_path, freed):
    with RunProcess(pty_board.port, tmp_path / "data") as run:
        run.wait_for("stand ready")
        pty_board.send(rows("e2e4"))
        run.wait_for("1. e4")
        size = max(path.stat().st_size for path in run.folder.iterdir())
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (size + 20, -1))
        pty_board.send(rows("e7e5 g1f3", ms=20_000))
        run.wait_for("is full: free some space")
        assert run.announced() == ["e4"] and stored_moves(run.folder) == ["e2e4"]
        if freed:
            resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
            run.wait_for("2. Nf3")
        assert run.stop() == (0 if freed else 1)
    assert stored_moves(run.folder) == ["e2e4 e7e5 g1f3" if freed else "e2e4"]
    assert freed or "2. Nf3 {[%emt" in "\n".join(run.lines), "what could not be stored is printed"


def test_the_terminal_shows_the_board_and_takes_commands(pty_board, tmp_path):
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    output = bytearray()

    def read():
        with suppress(OSError):
            while data := os.read(ours, 65536):
                output.extend(data)

    def shows(text):
        wait_until(
            lambda: text in re.sub(r"\x1b\[[\d;]*m", "", output.decode(errors="replace")), lambda: text
        )

    command = [*COMMAND, "run", "--port", pty_board.port, "--data", str(tmp_path / "data")]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams) as process:
        os.close(theirs)
        threading.Thread(target=read, daemon=True).start()
        try:
            shows("White to move")
            pty_board.send(rows("e2e4") + "9000,g8,0\n")
            shows("In hand: black knight (black:N2)")
            shows(" 4  .  .  .  .  P  .  .  . ")
            pty_board.send("9500,g4,1\n")
            shows("g4 should be empty")
            os.write(ours, b"white [bold]Ana\n")
            shows("[bold]Ana v Black")
            os.write(ours, b"quit\n")
            assert process.wait(20) == 0
            shows("\x1b[?1049l")
        finally:
            process.kill()
            os.close(ours)


@pytest.mark.parametrize(
    ("arrivals", "times"),
    [
        ([(1.0, None), (1.25, None)], [1000, 1250]),
        ([(1.0, 500), (1.0, 900), (1.0, 9000)], [1000, 1400, 9500]),  # a burst keeps its rhythm
        ([(1.0, 2**32 - 100), (1.5, 400), (1.5, 700)], [1000, 1500, 1800]),  # the clock wraps
        ([(1.0, 1000), (71.0, 5464)], [1000, 71_000]),  # 16 bits wrap unseen during a long think
        ([(1.0, 1000), (2.0, 11_402_000), (3.0, 3000)], [1000, 2000, 3000]),  # two half lines were joined
    ],
)
def test_one_steady_time_from_two_clocks(arrivals, times):
    clock = TableTime(0, 0.0)
    assert [clock.stamp(arrived, board_ms, 0) for arrived, board_ms in arrivals] == times


def test_kills_at_random_moments_lose_no_announced_move(tmp_path):
    tally = kill_repeatedly(tmp_path, kills=6, seed=1)
    assert tally["moves announced"] and tally["moves lost"] == 0


def test_what_the_board_says_is_passed_on_once(pty_board, tmp_path):
    with RunProcess(pty_board.port, tmp_path / "data") as run:
        run.wait_for("stand ready")
        pty_board.send("# MPR121 3 is missing\n" * 3 + rows("e2e4"))
        run.wait_for("port       the board says 'MPR121 3 is missing'")
        run.stop()
    assert sum("is missing" in line for line in run.lines) == 1


def test_moves_that_were_held_up_keep_their_order_without_a_clock(pty_board, tmp_path):
    moves = "e2e4 e7e5 g1f3 b8c6 f1b5"
    with RunProcess(pty_board.port, tmp_path / "data") as run:
        run.wait_for("stand ready")
        pty_board.send("".join(f"{move[:2]},0\n{move[2:]},1\n" for move in moves.split()))
        run.wait_for("3. Bb5")
    assert stored_moves(run.folder) == [moves] and stored_games(run.folder)[0]["sure"]
