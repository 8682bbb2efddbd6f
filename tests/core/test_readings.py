"""What each kind of sensor reads for a piece."""

import pytest

from piecetrack.core.layout import PAD
from piecetrack.core.readings import Sensor, state_for_piece


@pytest.mark.parametrize(
    ("sensor", "state"),
    [(Sensor.PRESENCE, "1"), (Sensor.TOUCH, "1"), (Sensor.COLOUR, "b"), (Sensor.PIECE, "n")],
)
def test_a_black_knight_on_a_square_in_a_slot_and_on_the_pad(sensor, state):
    for cell in (None, "g8", "black:N2"):
        assert state_for_piece(sensor, "b", "n", cell) == state
    assert state_for_piece(sensor, "b", "n", PAD) == "1"
