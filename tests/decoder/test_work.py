"""The decoder's work is bounded by counts: for a scan of any size, and for a ply of a game of any length."""

import sys

import pytest
from scripted_board import ScriptedBoard, moves_of, scanning_sensors

from piecetrack.decoder.decoder import Decoder, decode

PLAYED = (
    "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 c2c3 g8f6 d2d3 d7d6 b2b4 c5b6 "
    "a2a4 a7a6 b1d2 h7h6 h2h3 c8e6 d1e2 d8d7 c1b2 g7g5 g2g4 h6h5"
)
THERE_AND_BACK = "f3h4 g8h6 h4f5 h6g4 f5e3 g4f6 e3g4 f6h5 g4h6 h5f4 h6f5 f4g6 f5d4 g6e7 d4f3 e7g8"


def lines_run(action, most):
    """How many lines of Python the action runs. It is stopped once they are more than `most`."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        assert count <= most
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
    return count


@scanning_sensors
@pytest.mark.parametrize("missed", [5, 6, 8, 11, 22])
def test_a_board_that_is_far_ahead_costs_little_and_leaves_the_game_unsure(sensor, missed):
    moves, board = PLAYED.split(), ScriptedBoard(sensor)
    board.play(" ".join(moves[:2]))
    with board.unseen():
        board.play(" ".join(moves[2 : 2 + missed]))
    games = []
    lines_run(lambda: games.extend(decode(board.readings, board.setup)), most=1_000_000)
    assert [(moves_of(game), game.sure) for game in games] == [("e2e4 e7e5", False)]


@pytest.mark.parametrize("sensor", ["presence", "touch"])
def test_a_late_ply_costs_no_more_than_an_early_one(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5 g1f3 b8c6 d2d4")
    board.take_back()
    decoder, fed, counts = Decoder(board.setup), 0, []

    def feed():
        for reading in readings:
            decoder.feed(*reading)
            decoder.games()

    for rounds in 2, 25:
        for moves in " ".join([THERE_AND_BACK] * rounds), THERE_AND_BACK:
            board.play(moves)
            readings, fed = board.readings[fed:], len(board.readings)
            counts.append(lines_run(feed, most=1_000_000) if moves == THERE_AND_BACK else feed())
    assert len(decoder.games()[0].moves) > 400
    assert counts[3] < 1.2 * counts[1]
