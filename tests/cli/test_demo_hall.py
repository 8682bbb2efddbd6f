"""`demo --hall`: each board's script has the trouble that it names, and the command runs a hall."""

import json
import os
import re
import subprocess
from itertools import takewhile
from urllib.request import urlopen

import chess
import pytest
from click.testing import CliRunner
from fake_boards import wait_until
from run_process import COMMAND

from piecetrack import Table
from piecetrack.cli.demo import demo
from piecetrack.plugins.virtual.demo_round import readings_of, story_of
from piecetrack.table.mode import Mode


def view_of(number, until=10**7):
    readings, table = readings_of(number), Table()
    table.scan(0, {cell: state for ms, cell, state in readings if not ms})
    for reading in readings:
        if 0 < reading.ms <= until:
            table.feed(*reading)
    table.wait(until)
    return table.state.view


def game_of(number, until=10**7):
    return view_of(number, until).stored_game.game


@pytest.mark.parametrize("number", range(3, 13))
def test_the_scripted_moves_are_recorded(number):
    game = game_of(number)
    assert [move.text for move in game.moves] == story_of(number).moves.split()
    assert game.result == ("*" if number in (3, 4) else "1-0")


def test_one_capture_stays_in_doubt():
    assert [move.move[:2] for move in game_of(1).moves if not move.sure] == ["e4"]


def test_an_illegal_move_stands():
    assert [(move.move, move.legal) for move in game_of(2).continuation][:1] == [("g1f3", False)]


def test_a_position_is_repeated():
    board = chess.Board()
    for move in game_of(4).moves:
        board.push_uci(move.move)
    assert board.is_repetition(3)


def test_the_knights_are_missing_at_first():
    view = view_of(5, 60_000)
    assert view.mode is Mode.WAITING and {fix.cell for fix in view.fixes} == {"b1", "g1", "b8", "g8"}


def test_a_move_is_made_while_a_board_is_away():
    left, back = (len(game_of(6, ms).moves) for ms in story_of(6).away_ms)
    assert 1 <= back - left <= 2


def test_all_the_trouble_is_there_after_two_minutes():
    now = 120_000
    doubt, illegal, flag, repetition, _, _, kings, mate = (game_of(number, now) for number in range(1, 9))
    assert not doubt.sure and illegal.continuation and len(repetition.moves) >= 10
    assert flag.moves[-1].done_ms + 1000 * int(story_of(3).time_control) < now
    assert view_of(5, now).fixes and story_of(6).away_ms[0] < now < story_of(6).away_ms[1]
    assert (kings.result, mate.result) == ("1-0", "1-0")


@pytest.mark.slow
def test_the_command_seats_invented_players_and_leaves_nothing(tmp_path):
    command = [*COMMAND, "demo", "--hall", "3", "--listen", "127.0.0.1:0"]
    env = os.environ | {"TMPDIR": str(tmp_path), "DISPLAY": "", "WAYLAND_DISPLAY": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            printed = "".join(takewhile(lambda line: "Board 3 will" not in line, process.stdout))
            wall, desk = re.findall(r"http://\S+", printed)
            assert desk == f"{wall}desk" and "the players are invented" in printed

            def seated():
                with urlopen(f"{wall}api/boards", timeout=20) as reply:
                    return [
                        each["game"]["tags"].get("White") for each in json.load(reply) if each["connected"]
                    ]

            wait_until(lambda: seated() == ["Player 1", "Player 3", "Player 5"], seated)
        finally:
            process.terminate()
    assert process.returncode == 0 and not list(tmp_path.iterdir())


def test_a_hall_is_not_shown_in_the_terminal():
    result = CliRunner().invoke(demo, ["--hall", "2", "--terminal"])
    assert result.exit_code == 2 and "give --hall or --terminal" in result.output
