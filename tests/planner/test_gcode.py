"""From drags to G-code."""

from dataclasses import replace

import pytest

from piecetrack.core.places import places
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.reader import parse_board
from piecetrack.hardware.board_file.writer import board_text
from piecetrack.planner.drags import Bounds, Drag, GantryError
from piecetrack.planner.gcode import EXAMPLE, program, track
from piecetrack.record.setup import Setup


def test_a_drag():
    assert program([Drag("white:N2", ((6, 0), (5.5, 0.51), (5.5, 0.51), (5, 2)))], EXAMPLE) == [
        "G21 G90 G94",
        "M9",
        "G53 G1 X-280 Y-405 F4000",
        "M8",
        "G4 P0.2",
        "G53 G1 X-305 Y-379.5 F2000",
        "G53 G1 X-330 Y-305 F2000",
        "G4 P0.2",
        "M9",
        "G4 P0.01",
    ]


def test_the_example_is_sound_and_reaches_every_slot():
    assert parse_board(board_text(Board(gantry=EXAMPLE)), "example").gantry == EXAMPLE
    cells = places(Setup(storage="slots").layout, {})
    assert len(cells) == 96 and all(map(EXAMPLE.reaches, cells.values()))


def test_swapped_and_reversed_axes():
    settings = replace(EXAMPLE, origin=(-105, -405), pitch=(-50, 25), swap_axes=True)
    assert track(Drag("p", ((0, 0), (4, 1))), settings) == [(-105, -405), (-155, -305)]
    assert (settings.bounds, settings.piece_size) == (Bounds(-2, -2, 16, 14), 0.9)


@pytest.mark.parametrize(
    ("path", "end"),
    [
        (((0, 0), (3, 4)), (-424, -197)),
        (((0, 3.92), (3, 7.92)), (-427, -5)),
        (((0, 0), (-4.5, 0)), (-805, -405)),
    ],
)
def test_overshoot_follows_the_last_line_as_far_as_the_limits(path, end):
    assert track(Drag("p", path), replace(EXAMPLE, overshoot=10))[-1] == pytest.approx(end)


@pytest.mark.parametrize("point", [(11.51, 0), (0, -1.01), (float("nan"), 0)])
def test_a_point_outside_the_limits_is_refused(point):
    with pytest.raises(GantryError, match=r"black:K would pass .* outside"):
        program([Drag("white:K", ((0, 0), (1, 1))), Drag("black:K", ((0, 0), point, (1, 1)))], EXAMPLE)
