"""The virtual board's readings when cells are shared and pieces have tags."""

from dataclasses import replace

import pytest

from piecetrack import Setup, Table
from piecetrack.core.layout import Cell
from piecetrack.hardware.signals import CellStates
from piecetrack.plugins.virtual.board import VirtualBoard

SETUP = Setup(
    game="free",
    sensor="tag",
    cells=(Cell("go", 0, 0, 3), Cell("lane", 1, 0, 2)),
    pieces=("red:car", "blue:car", "red:van"),
    start="go go go",
    tag_ids=("A1", "B2", "C3"),
)


def board_of(setup):
    """A virtual board, and the readings that it gives."""
    readings = []

    def deliver(signals):
        readings.extend(
            each for signal in signals if isinstance(signal, CellStates) for each in signal.states.items()
        )

    return VirtualBoard(Table(setup).state.view, deliver), readings


def carry(board, name, cell):
    board.lift([piece.name for piece in board.pieces.all].index(name))
    board.drop(cell)


@pytest.mark.parametrize(
    ("sensor", "expected"),
    [
        ("tag", [("go", "A1+C3"), ("lane", "B2"), ("go", "C3"), ("lane", "B2+A1")]),
        ("touch", [("go", "1"), ("go", "0"), ("lane", "1"), ("lane", "0")] * 2),
        ("presence", [("lane", "1")]),
    ],
)
def test_pieces_share_a_cell_that_has_room(sensor, expected):
    board, readings = board_of(replace(SETUP, sensor=sensor))
    readings.clear()
    carry(board, "blue:car", "lane")
    carry(board, "red:car", "lane")
    assert readings == expected


def test_a_full_cell_loses_a_piece_of_another_side():
    board, _ = board_of(SETUP)
    for name in SETUP.pieces:
        carry(board, name, "lane")
    assert board.pieces.sensed() == {"lane": "A1+C3"}


def test_made_up_tags_differ_and_are_the_same_at_every_run():
    setup = replace(SETUP, tag_ids=("", "B2", ""))
    first, second = (board_of(setup)[0].pieces.sensed()["go"].split("+") for _ in range(2))
    assert first == second
    assert first[1] == "B2"
    assert len(set(first)) == 3
