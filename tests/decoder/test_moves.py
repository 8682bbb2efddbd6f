"""Quiet moves, and the handling that comes with them but is no move."""

import pytest
from scripted_board import OPEN_GAME, ScriptedBoard, assert_sure, every_sensor, moves_of

from piecetrack.record.events import Moved

pytestmark = every_sensor


def test_plain_moves_name_their_pieces(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    game = board.game()
    assert_sure(game, OPEN_GAME)
    assert [(move.text, move.piece, move.captured) for move in game.moves] == [
        ("e4", "white:P5", ()),
        ("e5", "black:P5", ()),
        ("Nf3", "white:N2", ()),
        ("Nc6", "black:N1", ()),
    ]
    assert (len(game.position), game.position["f3"], game.position["c6"]) == (32, "white:N2", "black:N1")
    assert (game.off, game.result, game.withdrawn, game.faults, game.start) == ((), "*", 0, (), None)


def test_a_plain_move_is_dated_by_its_landing_and_assumes_nothing(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4")
    (move,) = board.game().moves
    assert board.landed <= move.done_ms <= board.now
    assert move.done_ms <= move.at_ms
    assert (move.reasons, move.alternatives, move.promotion_assumed) == ((), (), False)


def test_knights_that_change_places_keep_their_names(sensor):
    moves = "g1f3 a7a6 b1c3 b7b6 f3d4 c7c6 c3e4 h7h6 d4b5 g7g6 e4g5 a6a5 b5c3 d7d6 g5f3 h6h5"
    board = ScriptedBoard(sensor)
    board.play(moves)
    game = board.game()
    assert_sure(game, moves)
    assert (game.position["c3"], game.position["f3"]) == ("white:N2", "white:N1")


def test_a_board_with_no_move_holds_no_game(sensor):
    board = ScriptedBoard(sensor)
    board.wait()
    board.adjust("e2")
    assert board.games() == []


def test_black_moves_first_if_the_start_says_so(sensor):
    start = "4k3/pp6/8/8/8/8/5PP1/4K2R b K - 0 20"
    board = ScriptedBoard(sensor, start=start)
    board.play("a7a5 h1h7 b7b6")
    game = board.game()
    assert_sure(game, "a7a5 h1h7 b7b6")
    assert game.start == start


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_the_board_may_lie_any_way_round(sensor, rotation):
    moves = f"{OPEN_GAME} f1b5 a7a6 b5c6 d7c6"
    board = ScriptedBoard(sensor, rotation=rotation)
    board.play(moves)
    game = board.game()
    assert_sure(game, moves)
    assert game.rotation == rotation
    assert (game.position["e1"], game.position["c6"]) == ("white:K", "black:P4")


@pytest.mark.parametrize("rest_ms", [60, 150, 400])
def test_a_slide_is_one_move(sensor, rest_ms):
    board = ScriptedBoard(sensor)
    for squares in ("e2 e3 e4", "e7 e6 e5", "f1 e2 d3 c4 b5", "d8 e7 f6 g5 h4"):
        board.slide(squares, rest_ms)
    assert_sure(board.game(), "e2e4 e7e5 f1b5 d8h4")


def test_a_brisk_slide_announces_none_of_the_squares_on_its_way(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.slide("f1 e2 d3 c4 b5")
    assert [event.move.move for event in board.events(Moved)] == ["e2e4", "e7e5", "f1b5"]


def test_a_diagonal_slide_may_graze_the_squares_beside_it(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.slide("f1 e2 e3 d3 c3 c4", rest_ms=60)
    board.play("b8c6")
    assert_sure(board.game(), "e2e4 e7e5 f1c4 b8c6")


def test_a_slide_may_rest_on_a_square_where_it_could_have_ended(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.slide("f1 e2 d3 c4", rest_ms=2000)
    board.play("b8c6")
    assert_sure(board.game(), "e2e4 e7e5 f1c4 b8c6")


@pytest.mark.parametrize("squares", ["d2", "c6", "e5", "f3 e4 e1 d8"])
def test_adjusting_pieces_is_no_move(sensor, squares):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    for square in squares.split():
        board.adjust(square)
    board.play("f1c4 g8f6")
    game = board.game()
    assert_sure(game, f"{OPEN_GAME} f1c4 g8f6")
    assert game.faults == ()


@pytest.mark.parametrize("held_ms", [900, 8000])
@pytest.mark.parametrize("square", ["b1", "f3"], ids=["with no capture", "with a capture"])
def test_a_piece_lifted_and_put_back_has_not_moved(sensor, square, held_ms):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    board.adjust(square, held_ms)
    board.play("d2d3 g8f6")
    assert_sure(board.game(), f"{OPEN_GAME} d2d3 g8f6")


@pytest.mark.parametrize("tried", ["b5", "h3"], ids=["legal", "illegal"])
def test_a_square_tried_without_letting_go_is_not_the_move(sensor, tried):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    board.lift("f1")
    board.rest_on(tried, 900)
    board.place("c4")
    board.play("g8f6")
    assert_sure(board.game(), f"{OPEN_GAME} f1c4 g8f6")


def test_a_piece_may_try_a_square_and_go_home(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    board.lift("f1")
    board.rest_on("b5", 900)
    board.place("f1")
    board.play("d2d3 g8f6")
    assert_sure(board.game(), f"{OPEN_GAME} d2d3 g8f6")


@pytest.mark.parametrize("squares", ["e8", "f3", "d1 e1 d2"])
def test_pieces_knocked_over_and_stood_up_have_not_moved(sensor, squares):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    fallen = {square: board.lift(square) for square in squares.split()}
    board.wait(2500)
    for square, piece in fallen.items():
        board.place(square, piece)
    board.play("f1c4 g8f6")
    game = board.game()
    assert_sure(game, f"{OPEN_GAME} f1c4 g8f6")
    assert game.off == ()


def test_a_piece_may_be_knocked_over_in_the_middle_of_a_move(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    bishop, king = board.lift("f1"), board.lift("e1")
    board.place("c4", bishop)
    board.wait(1000)
    board.place("e1", king)
    board.play("g8f6 d2d3")
    assert_sure(board.game(), f"{OPEN_GAME} f1c4 g8f6 d2d3")


def test_the_reply_may_be_lifted_before_the_move_lands(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.wait()
    white, black = board.lift("g1"), board.lift("b8")
    board.place("f3", white)
    board.place("c6", black)
    board.play("f1c4")
    assert_sure(board.game(), f"{OPEN_GAME} f1c4")


def test_contacts_may_bounce(sensor):
    board = ScriptedBoard(sensor)
    for move in OPEN_GAME.split():
        board.wait()
        board.lift(move[:2])
        board.rest_on(move[:2], 10, after=15)
        board.rest_on(move[2:], 15)
        board.place(move[2:], after=20)
    game = board.game()
    assert_sure(game, OPEN_GAME)
    assert (game.withdrawn, game.faults) == (0, ())


@pytest.mark.parametrize(
    "made", ["b8c6 g1f3 f1c4 g8f6", "g1f3 f1c4 b8c6 g8f6"], ids=["black early", "white early"]
)
def test_two_moves_made_in_the_wrong_order_are_put_right(sensor, made):
    board = ScriptedBoard(sensor)
    board.play(f"e2e4 e7e5 {made} d2d3 f8c5")
    assert moves_of(board.game()) == f"{OPEN_GAME} f1c4 g8f6 d2d3 f8c5"
