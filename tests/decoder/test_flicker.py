"""The doctor, a chess table and a table with no rules must name the same cells as flickering."""

import pytest
from free_play import flicker, in_order, taps
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_board import OPEN_GAME, SENSORS, ScriptedBoard

from piecetrack import Setup, Table
from piecetrack.core.readings import Sensor
from piecetrack.hardware import board as hardware
from piecetrack.hardware.diagnosis.diagnosis import Diagnosis, Health

START = [f"{file}{rank}" for rank in "1278" for file in "abcdefgh"]
PIECES = tuple(f"{side}:man" for side in ("white", "black") for _ in range(16))
UNUSED = ("a3", "a4", "b2", "h5", "h7")
"""Squares that the moves leave alone, some with a piece on them."""


def named(sensor, readings):
    """The cells that flicker, according to all three."""
    end = readings[-1][0] + 10_000
    diagnosis = Diagnosis(hardware.Board(sensor=Sensor(sensor)))
    chess = Table(Setup(sensor=sensor))
    free = Table(Setup(sensor=sensor, game="free", pieces=PIECES, start=" ".join(START)))
    for listener in (diagnosis, chess, free):
        for reading in readings:
            listener.feed(*reading)
        listener.wait(end)
    cells = {cell for cell, health in diagnosis.health().items() if health == Health.FLICKERING}
    for table in (chess, free):
        assert {fault.cell for fault in table.game.faults if fault.kind == "flickering"} == cells
    return cells


pulse_trains = st.tuples(
    st.integers(6000, 20_000),  # after the first move, so that there is a game to carry the faults
    st.sampled_from([5, 30, 80, 120, 250, 450, 900]),
    st.sampled_from([5, 40, 100, 400, 900, 2500, 8000]),
    st.integers(1, 20),
)


@settings(max_examples=40)
@given(
    st.sampled_from(SENSORS), st.dictionaries(st.sampled_from(UNUSED), pulse_trains, min_size=1, max_size=2)
)
def test_the_doctor_and_both_kinds_of_table_agree(sensor, trains):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    for cell, (start, length, gap, count) in trains.items():
        for number in range(count):
            board.blink(cell, start + number * (length + gap), length)
    assert named(sensor, board.readings) <= set(trains)


@pytest.mark.parametrize("sensor", ["presence", "touch"])
@pytest.mark.parametrize(("length", "gap"), [(5, 5), (30, 5000), (100, 100), (120, 700), (500, 500)])
def test_all_name_a_cell_that_flickers(sensor, length, gap):
    rows = flicker("h5", 2000, 2000 + 20 * (length + gap) + 1000, length, gap)
    assert named(sensor, in_order(ScriptedBoard(sensor).readings + rows)) == {"h5"}


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_all_name_two_cells_that_take_turns(sensor):
    rows = flicker("h5", 2000, 12_000, 30, 970) + flicker("a4", 2500, 12_000, 30, 970)
    assert named(sensor, in_order(ScriptedBoard(sensor).readings + rows)) == {"h5", "a4"}


@pytest.mark.parametrize(("sensor", "length", "gap"), [("presence", 300, 300), ("touch", 120, 200)])
def test_none_blames_ten_taps_on_one_square(sensor, length, gap):
    assert named(sensor, ScriptedBoard(sensor).readings + taps("h5 " * 10, length=length, gap=gap)) == set()
