"""Analysis in a live session, with an engine that can be held at any position."""

import os

import pytest
from fake_boards import wait_until
from fake_lichess import TOKEN, FakeLichess
from journals import games, make_game, write_played
from lichess_play import begin
from live_table import QUICK, LiveTable
from scripted_analyst import BLUNDER, ScriptedAnalyst, is_running

from piecetrack import CommandError
from piecetrack.plugins.engine import analysis_plugin
from piecetrack.plugins.engine.analysis_plugin import AnalysisPlugin
from piecetrack.plugins.engine.settings import EngineSettings
from piecetrack.plugins.lichess.plugin import LichessPlugin

pytestmark = pytest.mark.slow


@pytest.fixture
def engine(tmp_path):
    return ScriptedAnalyst(tmp_path)


@pytest.fixture
def open_table(tmp_path, engine):
    stored = make_game(1, BLUNDER, "0-1"), make_game(2, "d4 d5", "1-0"), make_game(3, "c4", GameId="abcd1234")
    write_played(tmp_path / "data", *stored, make_game(4, "e4 f6 Qh5+ g6", "1-0"))

    def open_table(online=lambda: False, path=engine.path, settings=None):
        return LiveTable(
            tmp_path / "data", lambda session: AnalysisPlugin(session, path, online, settings, 3)
        )

    return open_table


@pytest.fixture
def table(open_table):
    with open_table() as table:
        yield table


def status(table):
    return table.plugin_status()["analysis"]


def analysis_of(table, number):
    return table.call(table.session.analysis_of, table.call(table.session.stored_game, number))


def held_at(table, engine, plies, game=1):
    engine.set(f"hold-{plies}")
    table.execute("analyse", game=game)
    return engine.wait_until_held(plies)


def wait_for_end(pid):
    wait_until(lambda: not is_running(pid))


def test_it_shows_progress_and_play_is_recorded_meanwhile(table, engine):
    pid = held_at(table, engine, 4)
    assert status(table)["progress"] == {"game": 1, "done": 4, "of": 9}
    assert len(analysis_of(table, 1).evaluations) == 4
    assert os.getpriority(os.PRIO_PROCESS, pid) == 19
    table.carry("e2e4 e7e5")
    assert table.moves == "e2e4 e7e5"
    table.type("analyse")
    assert status(table)["waiting"] == [1, 5]
    engine.release(4)
    table.wait_for_message("Game 5 is analysed: no turning point")
    assert engine.searched == [*range(9), *range(3)]
    assert (4, "blunder") in [point[:2] for point in analysis_of(table, 1).turning_points()]
    assert status(table)["waiting"] == [] and not is_running(engine.pid)


def test_stopping_ends_the_engine_and_keeps_what_is_done(table, engine):
    pid = held_at(table, engine, 4)
    table.type("analyse stop")
    wait_until(lambda: not status(table)["progress"])
    assert not is_running(pid)
    assert games(table.folder, 1, "--format", "pgn").stdout.count("%eval") == 3
    engine.release(4)
    table.type("analyze 1")
    table.wait_for_message("Game 1 is analysed")
    assert engine.searched == [*range(5), *range(4, 9)]


def test_it_goes_on_after_a_restart(open_table, engine):
    with open_table() as table:
        pid = held_at(table, engine, 4)
        table.execute("analyse", game=2, depth=7)
    assert not is_running(pid)
    engine.release(4)
    with open_table() as table:
        table.wait_for_message("Game 2 is analysed")
    assert engine.searched == [*range(5), *range(4, 9), *range(3)]
    assert "depth 7" in engine.heard[-1]
    with open_table() as table:
        assert status(table)["waiting"] == []
        assert len(analysis_of(table, 1).evaluations) == 9


def test_an_edit_hides_later_evaluations_and_its_undoing_brings_them_back(table):
    table.execute("analyse", game=1)
    table.wait_for_message("Game 1 is analysed")
    whole = analysis_of(table, 1)
    table.execute("edit_game", game=1, ply=4, move="Qf3")
    assert analysis_of(table, 1).evaluations == whole.evaluations[:5]
    assert games(table.folder, 1, "--format", "pgn").stdout.count("%eval") == 4
    table.execute("undo_edit", game=1)
    assert analysis_of(table, 1) == whole


def test_after_an_edit_meanwhile_it_goes_on_with_the_new_moves(table, engine):
    pid = held_at(table, engine, 7)
    table.execute("edit_game", game=1, ply=2, move="Qf3")
    table.wait_for_message("Game 1 is analysed")
    assert not is_running(pid)
    assert engine.heard[-2] == "position startpos moves e2e4 e7e5 d1f3 b8c6"
    assert engine.searched == [*range(8), 3, 4]


def test_moves_that_are_played_meanwhile_are_not_analysed_unasked(table, engine):
    table.carry("e2e4 e7e5")
    held_at(table, engine, 1, game=5)
    table.carry("g1f3")
    engine.release(1)
    table.wait_for_message("Game 5 is analysed")
    assert engine.searched == [0, 1, 2]


def test_deleting_the_game_ends_its_analysis(table, engine):
    pid = held_at(table, engine, 4)
    table.execute("edit_game", game=1, deleted=True)
    table.wait_for_message("game 1 is deleted")
    assert not is_running(pid) and status(table)["waiting"] == []


def test_only_a_greater_depth_is_searched_again(table, engine):
    for times, depth in enumerate((3, 2, 4), 1):
        table.execute("analyse", game=2, depth=depth)
        table.wait_for_message("Game 2 is analysed", times)
    assert [line.split()[2] for line in engine.heard if line.startswith("go")] == list("333444")


@pytest.fixture
def lichess_table(open_table, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", TOKEN)
    plugins = []
    with FakeLichess() as lichess, open_table(lambda: any(each.playing for each in plugins)) as table:
        plugins.append(table.call(LichessPlugin, table.session, lichess.url, QUICK))
        table.call(table.session.add_plugin, plugins[0])
        yield lichess, table


def test_a_lichess_game_that_begins_meanwhile_stops_it_until_it_is_over(lichess_table, engine):
    lichess, table = lichess_table
    pid = held_at(table, engine, 4)
    game = begin(lichess, table)
    wait_for_end(pid)
    engine.release(4)
    table.carry("e2e4")
    game.wait_for("e2e4")
    for refused in lambda: analysis_of(table, 1), lambda: table.execute("analyse", game=2):
        with pytest.raises(CommandError, match="off during a Lichess game"):
            refused()
    assert engine.pid == pid and status(table)["off"]
    table.execute("lichess_resign")
    table.wait_for_message("Game 1 is analysed")


def test_a_seek_stops_it_too(lichess_table, engine):
    _, table = lichess_table
    pid = held_at(table, engine, 4)
    table.execute("lichess_seek", minutes=15, increment=10)
    wait_for_end(pid)
    engine.release(4)
    table.execute("lichess_leave")
    table.wait_for_message("Game 1 is analysed")


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ({"game": 3}, "may still be going on at Lichess"),
        ({"game": 5}, "has no moves"),
        ({"game": 99}, "no stored game 99"),
        ({"game": -1}, "no stored game -1"),
        ({"game": 1, "depth": 0}, "from 1 to 40"),
    ],
)
def test_refusals(table, arguments, refusal):
    with pytest.raises(CommandError, match=refusal):
        table.execute("analyse", **arguments)
    assert status(table)["waiting"] == []


def test_only_so_many_games_wait(table, engine, monkeypatch):
    monkeypatch.setattr(analysis_plugin, "MOST_WAITING", 1)
    held_at(table, engine, 0)
    table.execute("analyse", game=1)
    with pytest.raises(CommandError, match="waiting for analysis already"):
        table.execute("analyse", game=2)


def test_the_opponents_weakness_and_book_do_not_apply(open_table, engine):
    with open_table(settings=EngineSettings((), {"skill level": "0", "Hash": "8"}, 1)) as table:
        table.execute("analyse", game=2)
        table.wait_for_message("Game 2 is analysed")
    options = {line.removeprefix("setoption name ") for line in engine.heard if line.startswith("setoption")}
    assert options == {"Hash value 8", "OwnBook value false"}
    assert not any("nodes" in line for line in engine.heard)


def test_a_forced_move_without_an_evaluation_takes_the_next_one(table):
    table.execute("analyse", game=4)
    table.wait_for_message("Game 4 is analysed")
    forced, after = analysis_of(table, 4).evaluations[3:]
    assert (forced.line, forced.centipawns, after.centipawns) == (("g6",), 100, 100)


def test_one_crash_is_survived_and_two_are_reported(table, engine):
    for name in "crash-1", "crash-5", "crash-5-again":
        engine.set(name)
    table.execute("analyse", game=1)
    table.wait_for_message("Game 1 could not be analysed: engine process died")
    assert status(table)["failure"]["game"] == 1
    assert len(analysis_of(table, 1).evaluations) == 5
    table.execute("analyse", game=1)
    table.wait_for_message("Game 1 is analysed")
    assert status(table)["failure"] is None


def test_an_engine_that_gives_no_evaluations_is_named(table, engine):
    engine.set("mute")
    table.execute("analyse", game=2)
    table.wait_for_message("it gave a move, but no evaluation")


def test_a_missing_engine_is_named(open_table):
    with open_table(path="no-such-engine") as table:
        table.execute("analyse", game=2)
        table.wait_for_message("no-such-engine is not a program that can be run")


def test_a_folder_that_cannot_be_written_is_reported_and_play_goes_on(table):
    (table.folder / "analysis").touch()
    table.execute("analyse", game=2)
    table.wait_for_message("can't be written to")
    table.carry("e2e4")
    assert table.moves == "e2e4"
