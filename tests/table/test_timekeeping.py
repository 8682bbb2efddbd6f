"""The clock at a table: its tag, its flag, the result, restarts and exports."""

import json
import shutil

import chess.pgn
import pytest
from click.testing import CliRunner
from journals import games
from scripted_table import ScriptedTable

from piecetrack import CommandError, Flagged, Journal, game_to_pgn
from piecetrack.cli import main
from piecetrack.formats.game_records import stored_game_to_text


def timed(control="5+2", moves="e2e4 e7e5", **options):
    board = ScriptedTable("presence", **options)
    board.execute("clock", control)
    board.play(moves)
    board.settled()
    return board


def stored(board):
    return board.table.state.recorder.stored_game


def flags(board):
    board.settled()
    return [(each.side, each.cleared) for each in board.announced if isinstance(each, Flagged)]


def test_the_clock_runs_from_the_landings():
    table = timed().table
    first, second = (move.done_ms for move in table.game.moves)
    assert table.times.left == (302_000 - (table.now - second), 302_000 - (second - first))


def test_a_takeback_gives_the_turn_back():
    board = timed()
    board.execute("take_back")
    table = board.table
    assert table.times.left == (302_000, 300_000 - (table.now - table.game.moves[0].done_ms))


def test_a_flag_is_reported_once_and_decides_nothing():
    board = timed("1+0")
    board.wait(70_000)
    assert (flags(board), board.table.game.result, board.table.due) == ([("white", False)], "*", None)
    board.execute("clock", side="White", time="+2min")
    assert flags(board) == [("white", False), ("white", True)]


def test_it_stands_from_the_result_until_the_game_is_opened_again():
    board = timed()
    board.execute("set_result", "1-0")
    left = board.table.times.left
    board.wait(600_000)
    board.execute("set_result", "*")
    assert (board.table.times.left, board.table.times.running, flags(board)) == (left, 0, [])


def test_a_tag_starts_it_and_the_next_game_keeps_the_control():
    board = ScriptedTable("presence")
    board.play("e2e4")
    board.execute("set_tags", {"TimeControl": "900+10"})
    assert board.table.times.running == 1
    board.execute("new_game")
    assert (board.table.times.left, board.table.times.turn) == ((900_000, 900_000), None)
    board.execute("clock", "off")
    assert board.table.times is None


@pytest.mark.parametrize("tags", [{"TimeControl": "a while"}, {"TimeControl": "600+5", "GameId": "abcd1234"}])
def test_a_game_with_no_clock_is_exported_as_ever(tags):
    board = ScriptedTable("presence")
    board.execute("set_tags", tags)
    board.play("e2e4")
    table = board.settled()
    assert table.times is None
    assert stored_game_to_text(stored(board)) == game_to_pgn(table.game, table.tags)


def test_going_on_from_the_position_keeps_the_times():
    board = timed()
    left = board.settled().times.left
    board.table.take_position(turn="black")
    assert (board.table.times.left, board.table.times.running) == (left, 1)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"time": "4:30"},
        {"side": "white", "time": "5"},
        {"side": "red", "seconds": 1},
        {"action": "stop"},
        {"control": "10+0", "side": "white", "seconds": -1},
    ],
)
def test_a_wrong_command_changes_nothing(arguments):
    board = timed()
    before = stored(board)
    with pytest.raises(CommandError):
        board.table.clock(**arguments)
    assert stored(board) is before


def test_downtime_and_the_moves_made_in_it_cost_nobody_anything(tmp_path, monkeypatch):
    board = timed(folder=tmp_path)
    board.execute("clock", side="black", seconds=100)
    board.wait(30_000)
    white, black = board.table.times.left
    board.switch_off()
    board.play("g1f3")
    monkeypatch.setattr("piecetrack.storage.journal._DOWNTIME_MS", (3_600_000, 3_600_000))
    board.switch_on()
    times = board.settled().times
    assert (times.left, times.estimated) == ((white + 2000, black - 7000), {0, 1})
    board.execute("clock", side="white", time="1:00")
    assert board.table.times.estimated == {1}
    board.journal.close()
    clock = json.loads(games(tmp_path, "--format", "jsonl").output)["clock"]
    assert (clock["left_ms"]["white"], len(clock["moves"])) == (60_000, 3)


def test_presses_are_exported_in_a_trace_and_give_the_same_times(tmp_path):
    board = timed("3d2", "e2e4", folder=tmp_path / "data")
    for side, move in ("1", "e7e5"), ("black", "g1f3"), ("white", ""):
        table = board.settled()
        table.press(table.now, side)
        table.press(table.now, side)
        board.play(move)
    assert len(stored(board).clock.acts) == 3
    board.journal.close()
    pgn = games(board.folder, "--format", "pgn").output
    (trace := tmp_path / "trace.csv").write_text(games(board.folder, "--format", "trace").output)
    again = CliRunner().invoke(main, ["decode", "--time-control", "3d2", str(trace)]).output
    assert again.partition("\n\n")[2] == pgn.partition("\n\n")[2]
    (path := tmp_path / "game.pgn").write_text(pgn)
    with path.open() as stream:
        game = chess.pgn.read_game(stream)
    assert (game.headers["TimeControl"], game.headers["TimeControlText"]) == ("180", "3 min with 2 s delay")
    last = game.end()
    assert last.emt() > 7
    assert last.clock() == pytest.approx(182 - last.emt(), abs=1)
    assert '[TimeControl "3+0"]' in stored_game_to_text(stored(board), for_lichess=True)


def test_a_flag_that_was_announced_outlasts_a_crash(tmp_path):
    board = timed("1+0", folder=tmp_path / "data")
    board.wait(70_000)
    assert flags(board) == [("white", False)]
    with board.journal, Journal(shutil.copytree(board.folder, tmp_path / "copy")) as journal:
        assert journal.table.times.flagged == ("white",)
