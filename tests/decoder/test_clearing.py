"""However the board is cleared, the last moves are neither deleted nor invented."""

import pytest
from scripted_board import OPEN_GAME, ScriptedBoard, every_sensor, moves_of, scanning_sensors

GAME = f"{OPEN_GAME} f1c4 g8f6 d2d4"
endings = pytest.mark.parametrize(
    "moves", [GAME, f"{GAME} e5d4", f"{GAME} f6g8"], ids=["quiet", "capture", "back to its start"]
)


def lift_all(board, first=()):
    for cell in dict.fromkeys([*first, *sorted(board.cells_in_use, key=lambda cell: cell[::-1])]):
        board.lift(cell)


@every_sensor
@endings
@pytest.mark.parametrize("adjusted", ["d4", "a7"])
@pytest.mark.parametrize("pause_ms", [300, 1500])
def test_clearing_just_after_an_adjustment(sensor, moves, adjusted, pause_ms):
    board = ScriptedBoard(sensor)
    board.play(moves)
    board.wait(8000)
    board.adjust(adjusted)
    board.wait(pause_ms)
    lift_all(board)
    assert (moves_of(game := board.game()), game.variations) == (moves, ())


@every_sensor
@endings
@pytest.mark.parametrize("last_moved_first", [False, True])
def test_clearing_just_after_the_last_move(sensor, moves, last_moved_first):
    board = ScriptedBoard(sensor)
    board.play(moves)
    board.wait(800)
    lift_all(board, [moves[-2:]] * last_moved_first)
    assert moves_of(board.game()) == moves


@scanning_sensors
@endings
@pytest.mark.parametrize("pause_ms", [300, 1500, 8000])
@pytest.mark.parametrize("next_game", ["", "d2d4 d7d5"])
def test_clearing_in_one_scan(sensor, moves, pause_ms, next_game):
    board = ScriptedBoard(sensor)
    board.play(moves)
    board.wait(pause_ms)
    board.sweep()
    if next_game:
        board.set_up()
        board.play(next_game)
    assert [moves_of(game) for game in board.games()] == [moves, next_game][: 1 + bool(next_game)]


@pytest.mark.parametrize("sensor", ["colour", "piece"])
@pytest.mark.parametrize("pause_ms", [300, 1500, 8000])
def test_clearing_in_one_scan_after_a_victim_was_pushed_off(sensor, pause_ms):
    board = ScriptedBoard(sensor)
    board.play(GAME)
    board.push_off("e5d4")
    board.wait(pause_ms)
    board.sweep()
    assert moves_of(board.game()) == f"{GAME} e5d4"


@every_sensor
@pytest.mark.parametrize("plies", [1, 2, 3])
def test_clearing_that_begins_like_a_takeback(sensor, plies):
    board = ScriptedBoard(sensor)
    board.play(GAME)
    board.wait(8000)
    board.take_back(plies)
    lift_all(board)
    assert (moves_of(game := board.game()), game.variations) == (GAME, ())


def test_a_doubt_stays_on_a_move_that_was_undone_in_setting_up():
    board = ScriptedBoard("presence")
    board.play(OPEN_GAME)
    with board.unseen():
        board.play("a2a3 h7h6 h2h3")
    board.play("a7a6")
    doubts = [move.sure for move in board.game().moves]
    board.take_back(4)
    board.wait(10_000)
    board.carry("e4e2", "f3g1", "e5e7", "c6b8")
    board.play("d2d4 d7d5")
    assert not all(doubts)
    assert [move.sure for move in board.games()[0].moves] == doubts
