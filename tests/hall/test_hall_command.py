"""`piecetrack hall` as a service."""

import pytest
from hall_process import HallProcess
from run_process import stored_moves

pytestmark = pytest.mark.slow


def test_each_board_has_its_own_game_and_a_signal_stops_the_hall_cleanly(tmp_path):
    with HallProcess(tmp_path) as hall, hall.dial("a1") as first, hall.dial("a2") as second:
        first.play("e4 d5 exd5")
        second.play("Nf3")
        first.wait_for("exd5")
        second.wait_for("Nf3")
        assert hall.stop() == 0
    assert stored_moves(tmp_path / "boards/a1") == ["e2e4 d7d5 e4d5"]
    assert stored_moves(tmp_path / "boards/a2") == ["g1f3"]
