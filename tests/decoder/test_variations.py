"""The lines that players leave by hand are kept as variations, and misreadings are not."""

import pytest
from scripted_board import (
    OPEN_GAME,
    TWO_VICTIMS,
    ScriptedBoard,
    assert_sure,
    every_sensor,
    moves_of,
    scanning_sensors,
    variations_of,
)

from piecetrack.decoder.decoder import Decoder, decode
from piecetrack.record.setup import Setup
from piecetrack.record.variations import other_lines, with_lines

ITALIAN = f"{OPEN_GAME} f1c4 f8c5"


@every_sensor
def test_a_takeback_keeps_the_line_that_it_leaves(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{ITALIAN} d2d4 e5d4")
    board.take_back(3)
    board.play("g8f6 d2d3")
    game = board.game()
    assert_sure(game, f"{OPEN_GAME} f1c4 g8f6 d2d3")
    assert variations_of(game) == [(5, "takeback", "f8c5 d2d4 e5d4")]
    capture = game.variations[0].moves[-1]
    assert (capture.text, capture.piece, capture.captured) == ("exd4", "black:P5", ("white:P4",))


@every_sensor
def test_nested_and_repeated_takebacks_keep_every_line(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{ITALIAN} c2c3")
    for back, moves in (1, "b2b4"), (1, "c2c3"), (1, "d2d3 d7d6"), (4, "f1b5 a7a6"):
        board.take_back(back)
        board.play(moves)
    game = board.game()
    assert_sure(game, f"{OPEN_GAME} f1b5 a7a6")
    lines = "c2c3", "b2b4", "d2d3 d7d6"
    assert variations_of(game) == [(4, "takeback", f"f1c4 f8c5 {line}") for line in lines]
    assert with_lines(game, other_lines(game)) is game


@every_sensor
@pytest.mark.parametrize(("again", "kept"), [("f1c4 f8c5", []), ("f1c4 g8f6", [(5, "takeback", "f8c5")])])
def test_moves_that_are_played_again_return_to_the_main_line(sensor, again, kept):
    board = ScriptedBoard(sensor)
    board.play(ITALIAN)
    board.take_back(2)
    board.play(again)
    assert variations_of(board.game()) == kept


@every_sensor
@pytest.mark.parametrize("then", ["", "d2d4 d7d5"])
def test_going_back_to_the_very_start_keeps_the_game(sensor, then):
    board = ScriptedBoard(sensor)
    board.play(ITALIAN)
    board.take_back(6)
    board.play(then)
    games = [(moves_of(game), variations_of(game)) for game in board.games()]
    assert games == [(then, [(0, "takeback", ITALIAN)])]


@scanning_sensors
def test_an_earlier_position_that_is_set_up_in_any_order_keeps_the_line(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{ITALIAN} c2c3 g8f6")
    board.wait(10_000)
    board.carry("c4f1", "c3c2", "c5f8", "f6g8")
    board.play("d2d4 e5d4 f3d4 d7d6")
    game = board.game()
    assert moves_of(game) == f"{OPEN_GAME} d2d4 e5d4 f3d4 d7d6"
    assert variations_of(game) == [(4, "takeback", "f1c4 f8c5 c2c3 g8f6")]


@every_sensor
def test_a_piece_that_is_let_go_and_then_moved_on_keeps_its_first_move(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5 f1e2 e2c4 g8f6 d2d3")
    game = board.game()
    assert moves_of(game) == "e2e4 e7e5 f1c4 g8f6 d2d3"
    assert variations_of(game) == [(2, "takeback", "f1e2")]


@every_sensor
@pytest.mark.parametrize("target", ["f1", "b5"], ids=["put back", "moved on"])
def test_a_square_tried_without_letting_go_is_no_variation(sensor, target):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    board.lift("f1")
    board.rest_on("c4", 1000)
    board.place(target)
    board.play("d2d3 g8f6" if target == "f1" else "g8f6 d2d3")
    assert board.game().variations == ()


@every_sensor
@pytest.mark.parametrize("illegal", ["f1h4", "c6a5"])
def test_an_illegal_move_that_is_undone_is_no_variation(sensor, illegal):
    board = ScriptedBoard(sensor)
    board.play(f"{OPEN_GAME} {illegal}")
    board.take_back()
    board.play("d2d3 g8f6")
    assert board.game().variations == ()


def test_a_misreading_that_is_withdrawn_is_no_variation():
    games = []
    for capture, reply in ("e4d5", "f5f4 d5d6"), ("e4f5", "d5d4 f5f6"):
        board = ScriptedBoard("presence")
        board.play(TWO_VICTIMS)
        board.push_off(capture)
        board.play(f"h7h6 h2h3 {reply}")
        games.append(board.game())
    assert any(game.withdrawn for game in games)
    assert [game.variations for game in games] == [(), ()]


def test_a_stone_that_is_taken_back_is_kept():
    readings = [(3000, "d4", "1"), (7000, "f6", "1"), (12_000, "f6", "0"), (17_000, "c7", "1")]
    (game,) = decode(readings, Setup(game="go"))
    assert (moves_of(game), variations_of(game)) == ("d4 c7", [(1, "takeback", "f6")])


@every_sensor
def test_the_record_is_the_same_however_often_it_is_looked_at(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{ITALIAN} d2d4 e5d4")
    board.take_back(4)
    board.play("f1c4 f8c5 c2c3")
    board.clear()
    board.set_up()
    board.play(OPEN_GAME)
    board.take_back()
    decoder = Decoder(board.setup)
    for reading in board.readings:
        decoder.feed(*reading)
        assert all(one is other for one, other in zip(decoder.games(), decoder.games(), strict=True))
    decoder.finish()
    assert decoder.games() == board.games()
