"""Where games begin and end: set-up, results, takebacks and illegal moves."""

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

from piecetrack.record.events import Disagreed, Ended, Withdrawn

EMPTY_CENTRE = "g1f3 g8f6 c2c4 b7b6"
KINGS_NEAR_THE_CENTRE = "8/p7/4k3/8/8/4K3/P7/8 w - - 0 1"
SCANDINAVIAN = "e2e4 d7d5 e4d5 d8d5 b1c3 d5a5 g1f3 g8f6"
FIRST_GAME = f"{OPEN_GAME} f1c4 g8f6"
SECOND_GAME = "d2d4 d7d5 c2c4 e7e6"


@every_sensor
@pytest.mark.parametrize(
    ("kings", "result"),
    [
        ("e1e4 e8d5", "1-0"),
        ("e8e4 e1d5", "1-0"),
        ("e1d4 e8e5", "0-1"),
        ("e1d4 e8e4", "1/2-1/2"),
        ("e1d5 e8e5", "1/2-1/2"),
        ("e1d4 e8d5", "1/2-1/2"),
        ("e1e4 e8e5", "1/2-1/2"),
    ],
)
def test_the_kings_show_the_result(sensor, kings, result):
    board = ScriptedBoard(sensor)
    board.play(EMPTY_CENTRE)
    board.wait()
    board.carry(*kings.split())
    game = board.game()
    assert_sure(game, EMPTY_CENTRE)
    assert game.result == result
    assert (game.position["e1"], game.position["e8"]) == ("white:K", "black:K")


@every_sensor
def test_both_kings_may_be_lifted_before_either_lands(sensor):
    board = ScriptedBoard(sensor)
    board.play(EMPTY_CENTRE)
    board.wait()
    board.lift("e1")
    board.lift("e8")
    board.place("e5")
    board.place("d4")
    assert_sure(board.game(), EMPTY_CENTRE)
    assert [event.result for event in board.events(Ended)] == ["0-1"]


@every_sensor
@pytest.mark.parametrize("pause_ms", [0, 3000])
@pytest.mark.parametrize(("kings", "result"), [("e3e4 e6d5", "1-0"), ("e3d4 e6e5", "0-1")])
def test_a_king_that_reaches_the_centre_by_a_legal_step_adds_no_move(sensor, kings, result, pause_ms):
    board = ScriptedBoard(sensor, start=KINGS_NEAR_THE_CENTRE)
    board.play("a2a3 a7a6")
    board.wait()
    for king in kings.split():
        board.carry(king)
        board.wait(pause_ms)
    game = board.game()
    assert (moves_of(game), game.result) == ("a2a3 a7a6", result)


@every_sensor
def test_one_king_in_the_centre_is_a_move_and_no_result(sensor):
    board = ScriptedBoard(sensor, start=KINGS_NEAR_THE_CENTRE)
    board.play("a2a3 a7a6 e3e4")
    game = board.game()
    assert_sure(game, "a2a3 a7a6 e3e4")
    assert game.result == "*"


@every_sensor
def test_mate_ends_the_game(sensor):
    board = ScriptedBoard(sensor)
    board.play("f2f3 e7e5 g2g4 d8h4")
    game = board.game()
    assert_sure(game, "f2f3 e7e5 g2g4 d8h4")
    assert (game.result, game.moves[-1].text) == ("0-1", "Qh4#")


@every_sensor
@pytest.mark.parametrize(("kings", "result"), [("", "*"), ("e1e4 e8d5", "1-0")])
def test_packing_the_pieces_away_changes_nothing(sensor, kings, result):
    board = ScriptedBoard(sensor)
    board.play(EMPTY_CENTRE)
    board.wait()
    board.carry(*kings.split())
    board.wait(5000)
    board.clear()
    game = board.game()
    assert (moves_of(game), game.result, len(game.position)) == (EMPTY_CENTRE, result, 32)


@every_sensor
@pytest.mark.parametrize("depth", range(1, 9))
def test_a_takeback_of_any_depth(sensor, depth):
    board = ScriptedBoard(sensor)
    board.play(SCANDINAVIAN)
    board.take_back(depth)
    instead = "h7h6 h2h3" if depth % 2 else "h2h3 h7h6"
    board.play(instead)
    game = board.game()
    assert_sure(game, " ".join([*SCANDINAVIAN.split()[:-depth], instead]))
    assert game.withdrawn == depth


@every_sensor
def test_a_takeback_withdraws_the_last_move_first_and_brings_victims_back(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5 e4d5 d8d5")
    board.take_back(2)
    board.play("e4e5 d5d4")
    game = board.game()
    assert_sure(game, "e2e4 d7d5 e4e5 d5d4")
    assert (game.position["e5"], game.position["d4"], game.off) == ("white:P5", "black:P4", ())
    assert [(event.ply, event.move.move) for event in board.events(Withdrawn)] == [(3, "d8d5"), (2, "e4d5")]


@every_sensor
def test_a_takeback_may_be_the_last_thing_in_a_trace(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{OPEN_GAME} d2d4")
    board.take_back()
    assert moves_of(board.game()) == OPEN_GAME


@every_sensor
def test_castling_is_taken_back(sensor):
    board = ScriptedBoard(sensor)
    board.play(FIRST_GAME)
    for halves in (["e1g1", "h1f1"], ["f1h1", "g1e1"]):
        board.wait()
        board.carry(*halves)
    board.play("d2d3 f8c5")
    game = board.game()
    assert_sure(game, f"{FIRST_GAME} d2d3 f8c5")
    assert (game.position["e1"], game.position["h1"]) == ("white:K", "white:R2")


@every_sensor
def test_a_mate_that_is_taken_back_leaves_no_result(sensor):
    board = ScriptedBoard(sensor)
    board.play("f2f3 e7e5 g2g4 d8h4")
    board.take_back(2)
    board.play("g2g3 d7d5")
    game = board.game()
    assert_sure(game, "f2f3 e7e5 g2g3 d7d5")
    assert game.result == "*"


@every_sensor
def test_knights_that_go_out_and_home_by_legal_moves_stay_on_the_record(sensor):
    board = ScriptedBoard(sensor)
    board.play("g1f3 g8f6 f3g1 f6g8 e2e4")
    assert moves_of(board.game()) == "g1f3 g8f6 f3g1 f6g8 e2e4"


@every_sensor
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_trace_may_start_before_the_pieces_are_set_up(sensor, rotation):
    board = ScriptedBoard(sensor, empty=True, rotation=rotation)
    board.set_up()
    board.play(OPEN_GAME)
    game = board.game()
    assert_sure(game, OPEN_GAME)
    assert game.faults == ()


@scanning_sensors
def test_a_trace_may_start_among_the_pieces_of_an_earlier_game(sensor):
    board = ScriptedBoard(sensor)
    with board.unseen():
        board.play(SCANDINAVIAN)
    first_scan = board.now
    board.clear()
    board.set_up()
    board.play(SECOND_GAME)
    states = {cell: state for ms, cell, state in board.readings if ms <= first_scan}
    readings = [(first_scan, cell, state) for cell, state in states.items() if state != "0"]
    _, games = follow(board.setup, readings + [row for row in board.readings if row.ms > first_scan])
    assert [moves_of(game) for game in games] == [SECOND_GAME]


@scanning_sensors
@pytest.mark.parametrize("rotation", [0, 180])
def test_with_no_first_scan_the_pieces_stand_at_the_start(sensor, rotation):
    board = ScriptedBoard(sensor, rotation=rotation)
    board.play(OPEN_GAME)
    _, (game,) = follow(board.setup, [row for row in board.readings if row.ms > 0])
    assert_sure(game, OPEN_GAME)


@every_sensor
@pytest.mark.parametrize(
    ("first", "tidying"),
    [
        pytest.param(FIRST_GAME, "e4e2 f3g1 c4f1 e5e7 c6b8 f6g8", id="white's pieces first"),
        pytest.param(FIRST_GAME, "f6g8 c4f1 e4e2 c6b8 e5e7 f3g1", id="starting like a takeback"),
        pytest.param("e2e4 e7e5", "e4e2 e5e7", id="after two plies"),
    ],
)
def test_any_other_return_to_the_start_begins_a_new_game(sensor, first, tidying):
    board = ScriptedBoard(sensor)
    board.play(first)
    board.wait(10_000)
    board.carry(*tidying.split())
    board.play(SECOND_GAME)
    assert [moves_of(game) for game in board.games()] == [first, SECOND_GAME]


@every_sensor
def test_tidying_that_could_be_legal_moves_adds_no_sure_move(sensor):
    board = ScriptedBoard(sensor)
    board.play(FIRST_GAME)
    board.wait(10_000)
    board.carry("f3g1", "f6g8", "c4f1", "c6b8", "e4e2", "e5e7")
    board.play(SECOND_GAME)
    first, second = board.games()
    assert moves_of(first).startswith(FIRST_GAME)
    assert moves_of(first) == FIRST_GAME or not first.sure, f"sure of {moves_of(first)!r}"
    assert moves_of(second) == SECOND_GAME


@every_sensor
def test_setting_up_again_keeps_the_game_even_if_no_other_follows(sensor):
    board = ScriptedBoard(sensor)
    board.play(FIRST_GAME)
    board.wait(10_000)
    board.carry("e4e2", "f3g1", "c4f1", "e5e7", "c6b8", "f6g8")
    assert_sure(board.game(), FIRST_GAME)


@every_sensor
def test_each_of_several_games_has_its_own_result_pieces_and_rotation(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{SCANDINAVIAN} e1d4 e8e5")
    for moves, rotation in ((SECOND_GAME, 180), (OPEN_GAME, 0)):
        board.clear()
        board.rotation = rotation
        board.set_up()
        board.play(moves)
    assert [(moves_of(game), game.result, len(game.off), game.rotation) for game in board.games()] == [
        (SCANDINAVIAN, "0-1", 2, 0),
        (SECOND_GAME, "*", 0, 180),
        (OPEN_GAME, "*", 0, 0),
    ]


@every_sensor
@pytest.mark.parametrize("illegal", ["f1h4", "e4d5", "c6a5"], ids=["bishop", "pawn", "out of turn"])
def test_an_illegal_move_that_is_undone_leaves_no_mark(sensor, illegal):
    board = ScriptedBoard(sensor)
    board.play(f"{OPEN_GAME} {illegal}")
    board.take_back()
    board.play("d2d3 g8f6")
    assert_sure(board.game(), f"{OPEN_GAME} d2d3 g8f6")


@every_sensor
@pytest.mark.parametrize("later", ["", "g8f6 d2d3 f8c5 b1c3 d7d6"], ids=["last", "play goes on"])
def test_an_illegal_move_that_stands_is_reported_and_the_record_kept(sensor, later):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    before = board.now
    board.move("f1h4")
    after = board.now + 2000
    board.play(later)
    game = board.game()
    assert moves_of(game) == OPEN_GAME
    assert not game.sure
    report = game.unexplained[0]
    assert set(report.cells) == {"f1", "h4"}
    assert before < report.at_ms < after


@every_sensor
def test_a_game_that_follows_an_illegal_move_is_whole(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{OPEN_GAME} f1h4 g8f6")
    board.clear()
    board.set_up()
    board.play(SECOND_GAME)
    first, second = board.games()
    assert (moves_of(first), first.sure) == (OPEN_GAME, False)
    assert_sure(second, SECOND_GAME)


@every_sensor
def test_a_listener_hears_which_squares_disagree_until_they_are_put_right(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{OPEN_GAME} f1h4")
    board.wait(10_000)
    moves_and_pieces = [
        set(event.cells) for event in board.events_until(board.now) if isinstance(event, Disagreed)
    ]
    assert moves_and_pieces[-1:] == [{"f1", "h4"}]
    board.take_back()
    board.wait(10_000)
    moves_and_pieces = [
        set(event.cells) for event in board.events_until(board.now) if isinstance(event, Disagreed)
    ]
    assert moves_and_pieces[-1] == set()


@every_sensor
def test_a_long_wait_between_the_kings_invents_no_sure_move(sensor):
    board = ScriptedBoard(sensor, start=KINGS_NEAR_THE_CENTRE)
    board.play("a2a3 a7a6")
    board.move("e3e4")
    board.wait(15_000)
    board.carry("e6d5")
    game = board.game()
    assert game.result == "1-0"
    assert moves_of(game) == "a2a3 a7a6" or not game.moves[2].sure


@every_sensor
def test_a_pawn_is_cleared_from_the_centre_before_the_kings_show_the_result(sensor):
    board = ScriptedBoard(sensor)
    board.play("d2d4 g8f6")
    board.wait(8000)
    board.lift("d4")
    board.wait(2500)
    white, black = board.lift("e1"), board.lift("e8")
    board.place("d5", black)
    board.place("e4", white, after=3000)
    game = board.game()
    assert (moves_of(game), game.result, game.faults) == ("d2d4 g8f6", "1-0", ())
