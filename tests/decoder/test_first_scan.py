"""A recording and a live table must make the same of a board's first readings."""

import pytest
from scripted_board import OPEN_GAME, ScriptedBoard, moves_of, scanning_sensors

from piecetrack import Setup, Table, decode


def both(setup, readings):
    table = Table(setup)
    for reading in readings:
        table.feed(*reading)
    table.wait(readings[-1][0] + 10_000)
    (game,) = decode(readings, setup)
    assert (moves_of(table.game), table.game.rotation) == (moves_of(game), game.rotation)
    assert [move.done_ms for move in table.game.moves] == [move.done_ms for move in game.moves]
    assert game.sure and table.game.sure
    return moves_of(game)


@scanning_sensors
@pytest.mark.parametrize("rotation", [0, 180])
def test_a_board_that_sends_only_changes(sensor, rotation):
    board = ScriptedBoard(sensor, rotation=rotation)
    board.play(OPEN_GAME)
    assert both(board.setup, [row for row in board.readings if row.ms > 0]) == OPEN_GAME


@scanning_sensors
def test_a_scan_that_lists_its_empty_squares_first(sensor):
    board = ScriptedBoard(sensor, rotation=90)
    board.play(OPEN_GAME)
    standing = {row.cell for row in board.readings if row.ms == 0}
    empty = [(0, cell, "0") for cell in board.setup.layout.names if cell not in standing]
    assert both(board.setup, empty + board.readings) == OPEN_GAME


def test_the_first_stone_on_an_empty_board_is_a_move():
    assert both(Setup(game="go", size=(9, 9)), [(3000, "e5", "1"), (8000, "c3", "1")]) == "e5 c3"
