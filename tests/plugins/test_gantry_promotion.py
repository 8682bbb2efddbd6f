"""Promotions on a board with a magnet: the pawn and the piece that it becomes are two objects."""

import pytest
from scripted_table import ScriptedTable
from virtual_table import VirtualTable

from piecetrack import Setup
from piecetrack.plugins.gantry.rearrangement import rearrangement_for
from piecetrack.table.commands.for_plugins import ExpectMove

pytestmark = pytest.mark.slow

PROMOTING = "a2a4 b7b5 a4b5 d7d5 e2e4 c8g4 h2h3 g4d1 b5b6 h7h6 b6c7 h6h5"
QUEEN_AT_HOME = "a2a4 b7b5 a4b5 h7h6 b5b6 h6h5 b6c7 h5h4"


@pytest.fixture
def table(tmp_path, sensor):
    with VirtualTable(tmp_path, Setup(sensor=sensor, storage="slots")) as table:
        table.home = table.physical()
        table.execute("virtual_magnet", speed=100)
        yield table


def kinds(pieces):
    return {cell: piece.type.kind for cell, piece in pieces.items()}


def reset(table):
    table.execute("set_up")
    table.at_rest()
    assert kinds(table.physical()) == kinds(table.home)


@pytest.mark.parametrize("sensor", ["presence", "colour", "piece"])
@pytest.mark.parametrize("order", ["pawn_lands", "pawn_first", "queen_first", "pawn_on_table"])
def test_a_reset_after_the_pawn_was_swapped_for_the_queen(table, order):
    table.play(PROMOTING)
    table.carry("b8", "black:N1")
    steps = {
        "pawn_lands": [("c7", "b8"), ("b8", "white:P1"), ("white:Q", "b8")],
        "pawn_first": [("c7", "white:P1"), ("white:Q", "b8")],
        "queen_first": [("white:Q", "b8"), ("c7", "white:P1")],
        "pawn_on_table": [("c7", None), ("white:Q", "b8")],
    }[order]
    for step in steps:
        table.carry(*step)
    table.until(lambda: table.moves[12:] and table.view.settled)
    if table.moves[12] != "c7b8q":  # a queen that lands first looks like the knight being put back
        assert table.view.questions
        table.execute("correct", ply=12, move="c7b8q")
    table.at_rest()
    if order != "pawn_on_table":
        reset(table)
        return
    table.execute("set_up")
    table.until(lambda: "d1" in table.physical() and not table.view.carrying)
    assert "a2" not in table.physical() and table.view.prompt == "Put the white pawn on a2"


@pytest.mark.parametrize("sensor", ["presence", "piece"])
def test_an_opponents_promotion(table, sensor):
    table.play(PROMOTING)
    table.execute(ExpectMove(ply=12, move="c7b8q", player="Ana"))
    table.until(lambda: len(table.moves) == 13)
    table.at_rest()
    assert table.physical()["b8"] is table.home["d1" if sensor == "piece" else "a2"]
    assert (table.messages, table.view.mode) == ([], "play")
    reset(table)


@pytest.mark.parametrize("sensor", ["piece"])
def test_a_second_queen_is_asked_for(table):
    table.play(QUEEN_AT_HOME)
    table.execute(ExpectMove(ply=8, move="c7b8q", player="Ana"))
    table.until(lambda: "c7" not in table.physical() and not table.view.carrying)
    assert (table.view.prompt, table.messages) == ("Ana plays cxb8=Q. Put the white queen on b8", [])
    assert table.physical()["white:P1"] is table.home["a2"]
    table.call(table.board.place_spare, "b8", "white queen")
    table.at_rest()
    assert (table.moves[-1], table.view.mode) == ("c7b8q", "play")
    table.execute("set_up")
    table.at_rest()
    assert {at: kind for at, kind in kinds(table.physical()).items() if ":" not in at} == kinds(table.home)


@pytest.mark.parametrize("sensor", ["presence", "colour"])
@pytest.mark.parametrize("order", ["pawn_lands", "pawn_first", "by_the_magnet"])
def test_a_spare_queen_from_the_table_is_not_taken_for_the_pawn(table, order):
    table.play(QUEEN_AT_HOME)
    if order == "by_the_magnet":
        table.execute(ExpectMove(ply=8, move="c7b8q", player="Ana"))
        table.until(lambda: len(table.moves) == 9)
        table.at_rest()
    else:
        table.carry("b8", "black:N1")
    if order == "pawn_lands":
        table.carry("c7", "b8")
    table.carry("c7" if order == "pawn_first" else "b8", None)
    table.call(table.board.pass_time, 3000)
    table.call(table.board.pieces.keep_spare, [table.home["d1"].type])
    table.call(table.board.place_spare, "b8", "white queen")
    table.until(lambda: table.moves[8:] == ["c7b8q"])
    table.execute("promote", kind="queen")
    table.at_rest()
    table.execute("set_up")
    table.until(lambda: "h7" in table.physical() and not table.view.carrying)
    expected = {cell: kind for cell, kind in kinds(table.home).items() if cell != "a2"}
    assert {cell: kind for cell, kind in kinds(table.physical()).items() if ":" not in cell} == expected
    assert table.view.prompt == "Put the white pawn on a2"


@pytest.mark.parametrize("swaps", [False, True])
def test_where_the_slots_have_no_sensors(swaps):
    board = ScriptedTable("presence")
    board.play("a2a4 b7b5 a4b5 c7c6 b5b6 b8a6 b6b7 h7h6 b7b8q")
    if swaps:
        board.lift("b8")
        board.wait(2000)
        board.place("b8", "Q")
    board.execute("set_up")
    wanted = rearrangement_for(board.table.state, {})
    (to_a2,) = (wanted.before[piece] for piece, cell in wanted.after.items() if cell == "a2")
    assert to_a2 == ("white:P1" if swaps else "b8")
