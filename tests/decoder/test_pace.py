"""The same handling, at any pace, must not turn into another game."""

import pytest
from scripted_board import (
    OPEN_GAME,
    TWO_VICTIMS,
    ScriptedBoard,
    assert_sure,
    every_sensor,
    moves_of,
    scanning_sensors,
)

from piecetrack.record.events import Withdrawn
from piecetrack.record.game import Fault

SECOND_GAME = "d2d4 d7d5"


@every_sensor
@pytest.mark.parametrize("pause", [0, 3000, 8000])
@pytest.mark.parametrize(
    "tidying", ["e4e2 e5e7 f3g1 c6b8", "c6b8 e5e7 f3g1 e4e2", "c6b8 f3g1 e4e2 e5e7", "f3g1 c6b8 e4e2 e5e7"]
)
def test_setting_up_again_keeps_the_whole_game(sensor, tidying, pause):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait(30_000)
    for move in tidying.split():
        board.carry(move)
        board.wait(pause)
    board.play(SECOND_GAME)
    first, second = board.games()
    may_be_play = pause and tidying.startswith("f3g1 c6b8")  # two legal moves, at the pace of moves
    assert moves_of(first) == OPEN_GAME or (may_be_play and not first.moves[4].sure)
    assert moves_of(first).startswith(OPEN_GAME) and moves_of(second) == SECOND_GAME


@pytest.mark.parametrize("pause", [500, 2000, 4000])
def test_a_slow_capture_is_not_taken_for_another_that_was_pushed_off(pause):
    board = ScriptedBoard("presence")
    board.play(TWO_VICTIMS)
    board.wait()
    pawn = board.lift("e4")
    board.wait(pause)
    board.lift("f5")
    board.place("f5", pawn, after=pause)
    board.play("a7a6")
    assert_sure(board.game(), f"{TWO_VICTIMS} e4f5 a7a6")


@scanning_sensors
def test_a_slow_takeback_of_a_capture_is_withdrawn_once_the_board_is_restored(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5 e4d5")
    board.move("d5e4")
    board.place("d5", "p", after=3000)
    events = board.events_until(board.now + 3000)
    assert [event.move.move for event in events if isinstance(event, Withdrawn)] == ["e4d5"]


def test_adjusting_a_row_of_pawns_on_pads_begins_no_new_game():
    board = ScriptedBoard("touch")
    board.play("e2e4 e7e5")
    board.wait(8000)
    for file in "abcd":
        board.adjust(f"{file}2")
    board.play("g1f3 b8c6")
    assert moves_of(board.game()) == OPEN_GAME


@every_sensor
def test_a_check_that_is_overlooked_ends_the_record_there(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5 f1b5 g8f6 b1c3 a7a6")
    game = board.game()
    assert moves_of(game) == "e2e4 d7d5 f1b5"
    assert game.unexplained[0].cells == ("g8", "f6")


@scanning_sensors
def test_castling_through_check_is_an_illegal_move(sensor):
    board = ScriptedBoard(sensor, start="4kr2/p7/8/8/8/8/P7/4K2R b K - 0 1")
    board.play("a7a6")
    board.wait()
    board.carry("e1g1", "h1f1")
    board.play("a6a5 a2a3")
    game = board.game()
    assert (moves_of(game), game.unexplained[0].cells) == ("a7a6", ("e1", "g1"))


@scanning_sensors
def test_an_illegal_move_beside_a_legal_one_is_reported_with_its_time_and_squares(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e6 d2d5")
    landed = board.landed
    board.play("b8c6 g1f3")
    game = board.game()
    assert moves_of(game).startswith("e2e4 e7e6")
    assert [(report.at_ms, report.cells) for report in game.unexplained] == [(landed, ("d2", "d5"))]


@every_sensor
def test_the_last_two_moves_may_be_made_in_the_wrong_order(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5 b8c6 g1f3")
    assert moves_of(board.game()) == OPEN_GAME


def test_a_square_that_toggles_slowly_is_named_and_play_goes_on():
    board = ScriptedBoard("presence")
    board.play("e2e4 e7e5")
    for _ in range(30):
        board.blink("a4", board.now + 2000, 2000)
        board.wait()
    board.play("g1f3 b8c6")
    game = board.game()
    assert (moves_of(game), game.faults) == (OPEN_GAME, (Fault("a4", "flickering"),))
