"""Readings that go unexplained carry the kind that says what happened."""

import pytest
from free_play import board as free_board
from free_play import flicker, follow, play, steps, taps
from scripted_board import OPEN_GAME, ScriptedBoard, every_sensor, scanning_sensors


def kinds(game):
    return [entry.kind for entry in game.unexplained]


@every_sensor
def test_an_illegal_move_that_stands(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5 f1b5 g8f6 b1c3 a7a6")
    assert kinds(board.game()) == ["illegal-move"]


@scanning_sensors
def test_a_piece_beside_the_square_of_a_legal_move(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e6 d2d5 b8c6 g1f3")
    assert kinds(board.game()) == ["misplaced-piece"]


@scanning_sensors
def test_a_piece_that_is_missing_when_the_readings_end(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    board.lift("a1")
    assert kinds(board.game()) == ["board-differs"]


@scanning_sensors
def test_a_piece_left_on_a_wrong_square_while_play_goes_on(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{OPEN_GAME} a1a5 f1c4 g8f6 d2d3 f8c5")
    assert kinds(board.game()) == ["stray-piece"]


def test_a_gap_that_no_legal_game_fills():
    board = ScriptedBoard("presence")
    board.play("e2e4 e7e5")
    with board.unseen():
        board.play("g1f3 d7d6 f1c4 c8g4 f3d4 b8c6 d4f5 a7a6")
    board.play("h2h3 h7h6")
    assert kinds(board.game()) == ["lost-track"]


# Games with no rules


def test_a_piece_that_lands_with_none_in_hand():
    assert kinds(play(steps("+e5"), "presence"))[0] == "stray-piece"


def test_a_piece_that_changes_colour_where_it_stands():
    assert kinds(play(steps("a1=b"), "colour")) == ["stray-piece"]


def test_a_slow_flicker_that_may_have_made_a_move():
    assert kinds(play(flicker("f2", 10_000, 30_000, 300, 700))) == ["flicker"]


def test_a_piece_that_goes_off_may_have_pushed_another_off_instead():
    assert kinds(play(steps("-a1"), "presence")) == ["ambiguous"]


@pytest.mark.parametrize("sensor", ["touch", "presence"])
def test_pieces_set_up_in_one_scan(sensor):
    rows = taps("a1") + taps("b1") if sensor == "touch" else steps("+a1 +b1", gap=0)
    _, (game,) = follow(rows, free_board(sensor))
    assert set(kinds(game)) == {"ambiguous"}
