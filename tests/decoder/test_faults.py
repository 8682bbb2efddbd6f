"""Sensors that fail, and links that lose readings."""

import pytest
from scripted_board import (
    OPEN_GAME,
    ScriptedBoard,
    assert_sure,
    every_sensor,
    follow,
    moves_of,
    scanning_sensors,
)

from piecetrack.record.events import Faulted, Moved, Unseated
from piecetrack.record.game import Fault

THROUGH_F3 = f"{OPEN_GAME} f1c4 g8f6 f3h4 d7d6 d2d3 f8e7 h4f3 a7a6 f3g5 h7h6"
"""A knight comes to f3 and leaves it twice, for squares that show where it stood."""


@every_sensor
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_dead_square_is_played_through_and_named_as_in_the_readings(sensor, rotation):
    board = ScriptedBoard(sensor, rotation=rotation)
    board.kill("f3")
    board.play(THROUGH_F3)
    game = board.game()
    assert moves_of(game) == THROUGH_F3
    assert game.faults == (Fault(board.sensor_under("f3"), "dead"),)


@scanning_sensors
@pytest.mark.parametrize(("square", "faults"), [("a1", ()), ("g1", (Fault("g1", "dead"),))])
def test_a_game_begins_although_a_dead_square_hides_a_piece(sensor, square, faults):
    board = ScriptedBoard(sensor)
    board.kill(square)
    board.play(THROUGH_F3)
    game = board.game()
    assert moves_of(game) == THROUGH_F3
    assert game.faults == faults  # a piece that never moves may only stand off centre
    assert board.events(Unseated)[0].cells == (square,)


@scanning_sensors
def test_a_sensor_that_dies_under_a_piece_captures_nothing(sensor):
    moves = THROUGH_F3.split()
    board = ScriptedBoard(sensor)
    board.play(" ".join(moves[:4]))
    board.wait()
    board.kill("e5")
    board.play(" ".join(moves[4:]))
    game = board.game()
    assert moves_of(game) == THROUGH_F3
    assert (game.off, board.events(Unseated)[-1].cells) == ((), ("e5",))


@every_sensor
def test_a_stuck_square_is_played_through_and_named(sensor):
    # Only the knight's second move rules out h2h4 with h2 stuck.
    later = "f1c4 g8f6 f3h4 d7d6 d2d3 f8e7 h4f5 a7a6 a2a3 h7h6"
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    board.stick("f3")
    board.play(later)
    game = board.game()
    assert moves_of(game) == f"{OPEN_GAME} {later}"
    assert game.faults == (Fault("f3", "stuck"),)


@every_sensor
@pytest.mark.parametrize("square", ["a3", "b2"], ids=["empty", "occupied"])
def test_a_flickering_square_is_ignored_and_named(sensor, square):
    moves = f"{OPEN_GAME} f1c4 g8f6 d2d3 f8c5"
    board = ScriptedBoard(sensor)
    board.play(moves)
    for at in range(6000, board.now, 830):
        board.blink(square, at, 120)
    game = board.game()
    assert_sure(game, moves)
    assert game.faults == (Fault(square, "flickering"),)


@every_sensor
def test_a_listener_is_left_with_the_faulty_square_and_no_other(sensor):
    board = ScriptedBoard(sensor)
    board.kill("f3")
    board.play(THROUGH_F3)
    suspects = set()
    for event in board.events(Faulted):
        assert event.cleared == (event.fault in suspects)
        suspects ^= {event.fault}
    assert suspects == {Fault("f3", "dead")}


@scanning_sensors
def test_a_piece_may_go_unseen_for_a_while_after_it_lands(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.wait()
    knight = board.lift("g1")
    board.play("b8c6 f1c4")
    board.place("f3", knight, after=2000)
    board.play("g8f6 d2d3")
    assert moves_of(board.game()) == f"{OPEN_GAME} f1c4 g8f6 d2d3"


@scanning_sensors
def test_a_piece_may_be_read_on_the_next_square_for_a_while(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5 g1g3 b8c6")
    board.wait(2000)
    board.slide("g3 f3")
    board.play("f1c4 g8f6")
    assert moves_of(board.game()) == f"{OPEN_GAME} f1c4 g8f6"


@every_sensor
@pytest.mark.parametrize("square", ["g1", "f3"], ids=["the lift", "the landing"])
def test_a_reading_may_be_lost_for_good(sensor, square):
    board = ScriptedBoard(sensor)
    board.lose_next_reading(square)
    board.play(THROUGH_F3)
    assert moves_of(board.game()) == THROUGH_F3


@every_sensor
@pytest.mark.parametrize(
    "squares", ["f3 e5 d2 c7", "a1 c1 e1 h1 b2 d2 g2 e4 f3 e5 c6 a7 d7 f7 h7 c8 e8 g8"], ids=["few", "many"]
)
@pytest.mark.parametrize("blink_ms", [40, 300])
def test_a_jolted_table_moves_nothing(sensor, squares, blink_ms):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    board.wait()
    for number, square in enumerate(squares.split()):
        board.blink(square, board.now + number % 4 * 20, blink_ms + number % 3 * 20)
    board.play("f1c4 g8f6")
    game = board.game()
    assert_sure(game, f"{OPEN_GAME} f1c4 g8f6")
    assert (game.withdrawn, game.faults) == (0, ())


@scanning_sensors
@pytest.mark.parametrize("plies", [1, 2, 3, 4])
def test_unseen_plies_are_sure_when_only_one_order_is_legal(sensor, plies):
    moves = ["e2e3", "e7e6", "f1d3", "f8d6", "h2h3", "h7h6"]
    board = ScriptedBoard(sensor)
    board.play("d2d4 d7d5")
    with board.unseen():
        board.play(" ".join(moves[:plies]))
    board.play(" ".join(moves[plies:]))
    assert_sure(board.game(), " ".join(["d2d4 d7d5", *moves]))


@scanning_sensors
@pytest.mark.parametrize(
    ("unseen", "later", "unsure"),
    [("g1f3 b8c6 f1c4", "g8f6 d2d3", [2]), ("g1f3 b8c6 f1c4 g8f6", "d2d3 d7d6", [2, 3])],
)
def test_unseen_plies_are_unsure_where_their_order_cannot_be_known(sensor, unseen, later, unsure):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    with board.unseen():
        board.play(unseen)
    board.play(later)
    game = board.game()
    played = f"e2e4 e7e5 {unseen} {later}".split()
    assert sorted(moves_of(game).split()) == sorted(played)
    assert [ply for ply, move in enumerate(game.moves) if not move.sure] == unsure
    first = game.moves[unsure[0]]  # later rivals depend on this one
    assert played[unsure[0]] in (first.move, *first.alternatives)
    assert first.alternatives


@scanning_sensors
def test_a_capture_and_its_recapture_may_both_go_unseen(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5")
    with board.unseen():
        board.play("e4d5 d8d5")
    board.play("b1c3 d5a5")
    game = board.game()
    assert moves_of(game) == "e2e4 d7d5 e4d5 d8d5 b1c3 d5a5"
    assert set(game.off) == {"black:P4", "white:P5"}


@pytest.mark.parametrize(
    ("sensor", "unseen"),
    [
        *((sensor, "g1f3 b8c6 f1c4 g8f6 d2d3 f8c5") for sensor in ("presence", "colour", "piece")),
        *((sensor, "g1f3 d7d6 f1c4 c8g4 f3d4 b8c6 d4f5 a7a6") for sensor in ("presence", "colour", "piece")),
        # Eight pieces that each move once can do so in very many orders, which takes the search seconds.
        ("piece", "g1f3 b8c6 f1c4 g8f6 d2d3 f8c5 b1c3 d7d6"),
    ],
)
def test_a_gap_too_long_to_bridge_never_gives_a_sure_game(sensor, unseen):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    with board.unseen():
        board.play(unseen)
    board.play("h2h3 h7h6")
    game = board.game()
    assert moves_of(game).startswith("e2e4 e7e5")
    assert not game.sure


@every_sensor
def test_each_landing_that_went_unread_is_listed(sensor):
    board = ScriptedBoard(sensor)
    board.kill("f3")
    board.play(THROUGH_F3)
    assert board.game().missed == ("f3", "f3")


@scanning_sensors
def test_a_blip_shows_where_a_badly_seated_piece_stands(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.wait()
    board.lift("f1")
    board.rest_on("c4", 40)
    board.play("b8c6 g1f3")
    game = board.game()
    assert (moves_of(game), game.faults) == ("e2e4 e7e5 f1c4 b8c6 g1f3", ())
    assert board.events(Unseated)[-1].cells == ("c4",)


def test_the_edge_of_a_magnets_field_may_show_the_other_colour_for_an_instant():
    board = ScriptedBoard("colour")
    scan = board.readings
    slide = [(5000, "e2", "b"), (5040, "e2", "0"), (5080, "e3", "b"), (5120, "e3", "w"), (5160, "e3", "0")]
    slide += [(5200, "e4", "b"), (5240, "e4", "w")]
    events, (game,) = follow(board.setup, [*scan, *slide])
    assert_sure(game, "e2e4")
    assert [event.move.move for event in events if isinstance(event, Moved)] == ["e2e4"]
