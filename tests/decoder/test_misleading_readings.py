"""Readings that fit a wrong game nearly as well as the true one, or that could stall the search."""

from random import Random

import pytest
from scripted_board import ScriptedBoard, moves_of, scanning_sensors

from piecetrack import Decoder, Setup, decode
from piecetrack.games.positions import Node

NIMZO = "d2d4 g8f6 c2c4 e7e6 b1c3 f8b4 c1g5 h7h6 g5h4 c7c5 d4d5 d7d6 e2e3 b4c3 b2c3 e6e5 f1d3 b8d7"
SPANISH = "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6 d2d3 b7b5 a4b3 f8e7 c2c3 d7d6 b1d2 c6a5 b3c2 c7c5"
TORRE = "d2d4 g8f6 c1g5 h7h6 g5h4 d7d5 e2e3 g7g5 h4g3 b8c6"


def assert_right_or_unsure(game, moves):
    assert moves_of(game) == moves or not game.sure, moves_of(game)


@pytest.mark.parametrize(("moves", "dead"), [(NIMZO, "h4"), (NIMZO, "d5"), (SPANISH, "a4"), (TORRE, "h4")])
def test_a_move_to_a_dead_square_is_no_sure_capture(moves, dead):
    board = ScriptedBoard("presence")
    board.kill(dead)
    board.play(moves)
    decoder = Decoder(board.setup)
    for reading in board.readings:
        decoder.feed(*reading)
    assert decoder._follower.troubles, "a live table must have cause for a second look"
    (game,) = decode(board.readings, board.setup)
    assert_right_or_unsure(game, moves)


def test_a_game_on_pads_is_found_after_a_continuation_was_swept_off():
    board = ScriptedBoard("touch")
    board.play("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 c1f4 e5f4 d2d3 g8f6")
    board.sweep()
    board.set_up()
    board.play(moves := "d2d4 d7d5 c2c4 e7e6 b1c3 g8f6 c1g5 f8e7")
    assert moves_of(board.games()[-1]) == moves


def test_a_capture_on_pads_casts_doubt_on_the_colours_after_an_unseen_pass():
    taps = ["a1", "g7", "a2", "c3", "b1 a1", "e5", "e6"]  # White passes after a1, and later takes it
    readings = [
        (5000 * turn + 700 * tap + held, cell, state)
        for turn, cells in enumerate(taps, 1)
        for tap, cell in enumerate(cells.split())
        for held, state in ((0, "1"), (200, "0"))
    ]
    (game,) = decode(readings, Setup(game="go", size=(9, 9), sensor="touch"))
    assert_right_or_unsure(game, "a1 pass g7 a2 c3 b1 e5 e6")


@scanning_sensors
def test_an_illegal_first_move_on_a_turned_board_is_not_given_to_black(sensor):
    board = ScriptedBoard(sensor, rotation=180)
    board.play(moves := "c1f4 g8f6 d2d3 d7d6")
    assert " ".join(move.move for move in board.game().continuation) == moves


def test_no_reading_stalls_when_many_pads_stay_on(monkeypatch):
    calls, actions_from = [], Node.actions_from
    monkeypatch.setattr(Node, "actions_from", lambda *args: calls.append(1) or actions_from(*args))
    decoder, rng, ms = Decoder(Setup(sensor="touch")), Random(1), 0
    for _ in range(300):
        ms += rng.choice([5, 80, 400, 1500, 9000])
        decoder.feed(ms, rng.choice(decoder.setup.layout.names), rng.choice("01"))
        assert len(calls) <= 10_000
        calls.clear()


@scanning_sensors
def test_a_last_move_to_the_centre_is_not_silently_taken_for_part_of_the_result(sensor):
    board = ScriptedBoard(sensor, start="8/p7/4k3/8/8/4K3/P7/8 w - - 0 1")
    board.play(moves := "a2a3 a7a6 e3e4")
    board.move("e6d5")
    board.wait(10_000)
    assert_right_or_unsure(board.game(), moves)
