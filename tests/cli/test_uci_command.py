"""The real `piecetrack uci`, with python-chess as the chess program."""

import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import chess
import chess.engine
import pytest
from browser_page import fetch
from fake_boards import START, TIMEOUT_SECONDS, SocketBoard, wait_until
from run_process import COMMAND, stored_games, stored_moves

from piecetrack import Journal

pytestmark = pytest.mark.slow

LIMIT = chess.engine.Limit(white_clock=60, black_clock=60)
UCI_LINE = re.compile(r"id \w+ .+|option name .+|uciok|readyok|info .+|bestmove \w{4,5}")


class TimedBoard(SocketBoard):
    """Its readings carry its own clock, so that no test waits for the hands to be still."""

    ms = 0

    def handle(self, steps):
        """`-e2` lifts from a square, and `+e4` puts down."""
        for step in steps.split():
            self.ms += 500
            self.send(f"{self.ms},{step[1:]},{int(step[0] == '+')}\n")
        self.ms += 4000
        self.send(f"{self.ms},a1,1\n")

    def wait_until_shown(self, text):
        wait_until(lambda: any(text in line for line in self.lines), lambda: f"{text!r}: {self.lines}")
        self.lines.clear()


def command(port, folder, listen="off"):
    return [*COMMAND, "uci", "--port", port, "--data", str(folder), "--listen", listen]


@contextmanager
def program(arguments):
    """Yields the engine, and a function that asks it for a move in the background."""
    with (
        ThreadPoolExecutor(1) as pool,
        chess.engine.SimpleEngine.popen_uci(arguments, timeout=TIMEOUT_SECONDS) as engine,
    ):
        watchdog = threading.Timer(4 * TIMEOUT_SECONDS, engine.close)  # a search has no time limit
        watchdog.start()
        try:
            yield engine, lambda game: pool.submit(engine.play, game.copy(), LIMIT)
        finally:
            watchdog.cancel()
        engine.quit()
        assert engine.returncode.result(TIMEOUT_SECONDS) == 0


@contextmanager
def raw(arguments):
    """Yields the process, and the lines that it has printed on standard output."""
    lines, pipe = [], subprocess.PIPE
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:
        reader = threading.Thread(target=lambda: [lines.append(line.rstrip("\n")) for line in process.stdout])
        reader.start()
        try:
            yield process, lines
        finally:
            process.kill()
            reader.join()
    assert [line for line in lines if not UCI_LINE.fullmatch(line)] == []


def said(lines, text):
    return wait_until(
        lambda: next((line for line in lines if text in line), None), lambda: f"{text}: {lines}"
    )


def test_a_game_with_a_takeback_and_a_restart_is_stored_as_one(tmp_path):
    game = chess.Board()

    def answer(asked, steps, move):
        board.handle(steps)
        assert asked.result(TIMEOUT_SECONDS).move.uci() == move
        game.push_uci(move)

    with TimedBoard(START) as board:
        with program(command(board.port, tmp_path)) as (engine, ask):
            assert engine.id["name"].startswith("piecetrack ")
            board.wait_until_shown("White to move")
            answer(ask(game), "-e2 +e4", "e2e4")
            game.push_san("d5")
            asked = ask(game)
            board.wait_until_shown("d7>d5")
            board.handle("-d7 +d5")
            answer(asked, "-g1 +f3", "g1f3")
            game.pop()
            asked = ask(game)
            board.wait_until_shown("f3>g1")
            board.handle("-f3 +g1")
            answer(asked, "-d5 -e4 +d5", "e4d5")
        board.scan = None
        with program(command(board.port, tmp_path)) as (engine, ask):
            game.push_san("Nf6")
            asked = ask(game)
            board.wait_until_shown("g8>f6")
            board.handle("-g8 +f6")
            answer(asked, "-c2 +c4", "c2c4")
    assert stored_moves(tmp_path) == ["e2e4 d7d5 e4d5 g8f6 c2c4"]


def test_analysis_gets_the_move_in_chess960(tmp_path):
    game = chess.Board.from_chess960_pos(0)
    game.push_uci("d1c3")
    with TimedBoard(START) as board, program(command(board.port, tmp_path)) as (engine, _):
        board.wait_until_shown("White to move")
        with engine.analysis(game) as analysis:
            board.wait_until_shown("d1>c3")
        assert analysis.wait().move == chess.Move.null()
        with engine.analysis(game) as analysis:
            board.handle("-d1 +c3")
            board.handle("-e8 +f6")
            assert next(info["pv"] for info in analysis if "pv" in info) == [chess.Move.from_uci("e8f6")]
        assert analysis.wait().move.uci() == "e8f6"
    assert [each["game"] for each in stored_games(tmp_path)] == ["chess960"]


def test_with_no_board_it_answers_and_says_why_and_ends_with_its_input(tmp_path):
    with raw([*command(str(tmp_path / "ttyNONE"), tmp_path / "data"), "--verbose"]) as (process, lines):
        process.stdin.write("uci\r\nposition startpos\r\ngo\r\nisready\r\n")
        said(lines, "readyok")
        said(lines, "ttyNONE")
        process.stdin.write("stop\ngo\n")
        process.stdin.close()
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert lines[0].startswith("id name")
    assert lines.count("bestmove 0000") == 2


def test_a_folder_that_is_in_use_is_told_to_the_program(tmp_path):
    with Journal(tmp_path), raw(command("virtual", tmp_path, "127.0.0.1:0")) as (process, lines):
        assert str(tmp_path) in said(lines, "info string error: ")
        assert process.wait(TIMEOUT_SECONDS) == 1


def test_a_question_is_answered_on_the_page(tmp_path):
    with TimedBoard(START) as board, raw(command(board.port, tmp_path, "127.0.0.1:0")) as (process, lines):
        board.wait_until_shown("White to move")
        for steps in "-e2 +e4", "-d7 +d5", "-a2 +a3":
            board.handle(steps)
        board.wait_until_shown("a3")
        process.stdin.write("position startpos moves e2e4 d7d5 a2a3 f7f5\ngo\n")
        board.wait_until_shown("f7>f5")
        board.handle("-f7 +f5")
        board.handle("-e4")
        said(lines, "The move is not sent until you answer")
        url = said(lines, "The page is at").split()[-1]
        assert fetch(f"{url}api/command", {"command": "engine", "side": "black"})[0] != 200
        assert fetch(f"{url}api/command", {"command": "answer", "move": "e4f5"})[0] == 200
        assert said(lines, "bestmove") == "bestmove e4f5"
