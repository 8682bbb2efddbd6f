"""Stopping the magnet part of the way, and going on."""

from math import dist

import pytest
from fake_boards import wait_until
from virtual_table import VirtualTable

from piecetrack import Setup
from piecetrack.planner.drags import GantryError
from piecetrack.plugins.virtual.gantry import VirtualGantry
from piecetrack.table.commands.for_plugins import ExpectMove

pytestmark = pytest.mark.slow


@pytest.fixture
def sensor():
    return "presence"


@pytest.fixture
def table(tmp_path, sensor):
    with VirtualTable(tmp_path, Setup(sensor=sensor, storage="slots")) as table:
        table.home = table.physical()
        table.execute("virtual_magnet", speed=100)
        table.play("e2e4 d7d5 e4d5")  # a black pawn lies in a slot, and must not be fetched instead
        yield table


def mover_of(table):
    return table.gantry._mover


def stop_at(table, monkeypatch, point, move="e7e5"):
    """Have the magnet make a move, and tell it to stop once its piece has reached this point."""
    gantry = mover_of(table)._gantry
    wait, pull, pulled = gantry._halt.wait, table.board.pull, []

    def wait_in_step(seconds):
        gantry._wait_for_board()
        return wait(seconds)

    def pull_and_stop(here, there, places):
        pull(here, there, places)
        if dist(there, point) < 0.05 and not pulled:
            pulled.append(there)
            mover_of(table).stop("it was told to stop")

    monkeypatch.setattr(gantry._halt, "wait", wait_in_step)
    monkeypatch.setattr(table.board, "pull", pull_and_stop)
    table.execute(ExpectMove(ply=3, move=move, player="Ana"))
    table.until(lambda: table.messages and not table.view.carrying)


@pytest.mark.parametrize("sensor", ["presence", "piece", "touch"])
@pytest.mark.parametrize(
    ("move", "point", "where"),
    [
        ("e7e5", (4, 14 / 3), "The black pawn from e7 lies between e5 and e6"),
        ("e7e5", (4, 5), "The black pawn from e7 is on e6"),
        ("c8g4", (2 + 8 / 17, 7 - 8 / 17), "The black bishop from c8 lies between c8 and d7"),
    ],
)
def test_it_says_where_the_piece_lies_and_takes_it_on_from_there(table, monkeypatch, move, point, where):
    stop_at(table, monkeypatch, point, move)
    assert where in table.messages[0] and where in table.plugin_status()["magnet"]["stopped"]
    table.execute("magnet", action="again")
    table.at_rest()
    assert table.physical()[move[2:]] is table.home[move[:2]]
    assert table.physical()["black:P4"] is table.home["d7"]
    assert (table.moves[3:], table.view.mode, len(table.messages)) == ([move], "play", 1)


def test_it_goes_on_from_where_a_hand_has_put_the_piece(table, monkeypatch):
    stop_at(table, monkeypatch, (4, 14 / 3))
    table.carry("e6", "e7")
    table.until(lambda: table.view.prompt.endswith("Move the black pawn from e7 to e5"))
    table.execute("magnet", action="again")
    table.at_rest()
    assert table.physical()["e5"] is table.home["e7"]


def test_it_picks_the_piece_up_though_another_position_is_wanted_by_then(table, monkeypatch):
    stop_at(table, monkeypatch, (2 + 8 / 17, 7 - 8 / 17), "c8g4")
    table.execute("review", ply=0)
    table.until(lambda: table.view.settled)
    table.execute("magnet", action="again")
    table.at_rest()
    assert table.physical() == table.home


@pytest.mark.parametrize("had_piece", [False, True])
def test_a_piece_is_said_to_be_astray_only_if_one_was_moved(table, monkeypatch, tmp_path, had_piece):
    def fail(*_):
        error = GantryError("it failed")
        error.had_piece = had_piece
        raise error

    marker = mover_of(table)._marker = tmp_path / "marker"
    monkeypatch.setattr(VirtualGantry, "carry", fail)
    table.execute(ExpectMove(ply=3, move="e7e5", player="Ana"))
    table.until(lambda: table.messages and not table.view.carrying)
    astray = ". The black pawn from e7 lies somewhere on the way from e7 to e5"
    assert table.plugin_status()["magnet"]["stopped"] == "it failed" + astray * had_piece
    assert marker.exists() == had_piece


def test_the_last_of_many_commands_counts_and_they_do_not_pile_up(table):
    mover = mover_of(table)

    def press():
        for _ in range(1000):
            mover.try_again()
            mover.stop("it was told to stop")
        return len(mover._tasks)

    assert table.call(press) == 1
    wait_until(lambda: not mover._tasks)
    table.catch_up()
    assert mover.stopped
