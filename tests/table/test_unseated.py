"""Pieces that stand too far off centre to be read, and sensors that are dead."""

import pytest
from scripted_table import ScriptedTable

from piecetrack import Fault, Light, Unseated


def off_centre(rotation=0):
    """The knight has blipped on f3, and Black has replied."""
    board = ScriptedTable("presence", rotation=rotation)
    board.play("e2e4 e7e5")
    board.wait()
    board.lift("g1")
    board.rest_on("f3", 100)
    board.play("b8c6")
    assert board.moves == "e2e4 e7e5 g1f3 b8c6"
    return board


@pytest.mark.parametrize("rotation", [0, 180])
def test_the_player_is_asked_to_centre_the_piece_until_it_is_read(rotation):
    board = off_centre(rotation)
    table, sensor = board.table, board.sensor_under("f3")
    assert (table.prompt, table.display) == ("Centre the knight on f3", "Centre f3")
    assert table.lights == {sensor: Light.FIX}
    assert not (table.in_hand or board.view.fixes or table.game.faults)
    board.place("f3", "N")
    assert (board.table.prompt, board.table.lights) == ("White to move", {})
    board.settled()
    assert [each.cells for each in board.announced if isinstance(each, Unseated)] == [(sensor,), ()]


def test_the_request_goes_when_the_piece_moves():
    board = off_centre()
    board.wait()
    board.place("g5", "N")
    assert board.moves.endswith("f3g5") and not board.view.unseated and not board.table.lights


def test_a_move_to_copy_is_still_shown():
    board = off_centre()
    board.execute("show_move", "d4")
    assert board.table.prompt == "Centre the knight on f3. Move the white pawn from d2 to d4"


def test_guidance_knows_where_the_piece_is():
    board = off_centre()
    board.execute("take_back")
    assert board.follow_instructions() == ["Move the black knight from c6 to b8"]


@pytest.mark.parametrize(("dead", "other"), [("d4", "d3"), ("d3", "d4")])
def test_after_an_answer_no_other_cell_is_blamed_and_nothing_is_in_hand(dead, other):
    board = ScriptedTable("presence")
    board.kill(dead)
    board.play(f"e2e4 e7e5 d2{dead} g8f6")
    board.execute("correct", 2, dead)
    board.play("a2a3")
    table = board.settled()
    assert table.in_hand is None and not board.view.fixes and other not in table.game.missed
    assert table.game.faults in ((), (Fault(dead, "dead"),)) and other not in table.lights
