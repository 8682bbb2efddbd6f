"""A result that has stood is final, and what the players do afterwards is analysis."""

from dataclasses import replace

import pytest
from scripted_board import (
    OPEN_GAME,
    ScriptedBoard,
    assert_sure,
    every_sensor,
    follow,
    moves_of,
    variations_of,
)

from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.record.events import Disagreed, Doubted, Ended, Moved, Withdrawn

QUIET = "g1f3 g8f6 c2c4 b7b6 e2e3 c8b7"
SCHOLAR = "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6"
MATE = f"{SCHOLAR} h5f7"
BACK_RANK = "r5k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1"
NEXT_GAME = "d2d4 d7d5 c2c4 e7e6"


def shown(sensor, ms):
    """A board on which the kings have shown 1-0 for this long."""
    board = ScriptedBoard(sensor)
    board.play(QUIET)
    board.wait()
    board.carry("e1e4", "e8d5")
    board.now = board.landed + ms
    return board


def mated(sensor, ms):
    board = ScriptedBoard(sensor)
    board.play(MATE)
    board.now = board.landed + ms
    return board


def fed(board):
    """A follower that has had the board's readings, but no silence after them."""
    follower, layout = RulesFollower(board.setup.rules, board.setup), board.setup.layout
    follower.begin(0, state_at(board, 0))
    for ms, cell, state in board.readings:
        if ms:
            follower.feed(ms, layout.numbers[cell], state)
    return follower


def state_at(board, ms):
    states = {cell: state for at, cell, state in board.readings if at <= ms}
    return tuple(states.get(name, "0") for name in board.setup.layout.names)


@every_sensor
@pytest.mark.parametrize(("ended", "ms"), [(shown, 5000), (mated, 20_000)])
def test_a_listener_who_waits_only_until_due_sees_the_result_become_final(sensor, ended, ms):
    board = ended(sensor, 0)
    follower, now = fed(board), 0
    while not follower.games()[0].final:
        now = int(follower.due) + 1
        follower.wait(now)
    assert ms <= now - board.landed <= ms + 500


@every_sensor
@pytest.mark.parametrize("ended", [shown, mated])
def test_the_end_of_the_readings_makes_a_result_final(sensor, ended):
    assert ended(sensor, 0).game().final


@every_sensor
def test_a_game_with_no_result_is_never_final(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    assert not board.game().final


@every_sensor
def test_kings_that_go_back_at_once_leave_no_result(sensor):
    board = shown(sensor, 2500)
    board.carry("e4e1", "d5e8")
    board.play("d2d4 e7e6")
    game = board.game()
    assert (moves_of(game), game.result, game.final) == (f"{QUIET} d2d4 e7e6", "*", False)
    assert game.variations == ()


@every_sensor
def test_a_mate_that_is_taken_back_in_time_is_a_variation(sensor):
    board = mated(sensor, 14_000)
    board.take_back(2)
    board.play("g7g6")
    game = board.game()
    assert (game.result, game.final, variations_of(game)) == ("*", False, [(5, "takeback", "g8f6 h5f7")])


@every_sensor
@pytest.mark.parametrize("back", [0, 2])
def test_analysis_after_the_kings_is_a_variation(sensor, back):
    board = shown(sensor, 5100)
    after = board.now + 500
    board.carry("e4e1", "d5e8")
    board.take_back(back)
    board.play("d2d4 e7e6")
    events, (game,) = follow(board.setup, board.readings)
    assert_sure(game, QUIET)
    assert (game.result, game.final, game.withdrawn) == ("1-0", True, 0)
    assert variations_of(game) == [(6 - back, "after the end", "d2d4 e7e6")]
    kinds = Moved | Withdrawn | Ended | Doubted | Disagreed
    assert not [event for event in events if isinstance(event, kinds) and event.at_ms > after]


@every_sensor
def test_each_line_of_analysis_after_a_mate_is_kept(sensor):
    board = mated(sensor, 20_000)
    for moves in "g7g6 h5f3", "d8e7 g1f3":
        board.take_back(2)
        board.play(moves)
    game = board.game()
    assert_sure(game, MATE)
    assert game.result == "1-0"
    assert variations_of(game) == [(5, "after the end", "g7g6 h5f3"), (5, "after the end", "d8e7 g1f3")]


@every_sensor
def test_analysis_that_cannot_be_followed_leaves_the_game_sure(sensor):
    board = mated(sensor, 25_000)
    board.play("a1a5 e8h4 c1h6 b2b6 d8d3")
    game = board.game()
    assert_sure(game, MATE)
    assert (game.result, game.faults, game.variations) == ("1-0", (), ())


@every_sensor
@pytest.mark.parametrize("way", ["cleared", "tidied", "taken back"])
@pytest.mark.parametrize("analysis", ["", "d2d4 e7e6"])
def test_setting_up_again_begins_the_next_game_and_is_no_variation(sensor, way, analysis):
    board = shown(sensor, 8000)
    board.carry("e4e1", "d5e8")
    board.play(analysis)
    if way == "cleared":
        board.clear()
        board.set_up()
    elif way == "tidied":
        board.wait(10_000)
        board.carry("f3g1", "f6g8", "c4c2", "b7c8", "e3e2", "b6b7", *(("d4d2", "e6e7") if analysis else ()))
    else:
        board.take_back(6 + len(analysis.split()))
    board.play(NEXT_GAME)
    first, second = board.games()
    assert_sure(first, QUIET)
    assert (first.result, variations_of(first)) == ("1-0", [(6, "after the end", analysis)] * bool(analysis))
    assert_sure(second, NEXT_GAME)
    assert (second.final, second.variations) == (False, ())


def test_a_piece_that_could_mate_and_is_only_held_makes_nothing_final():
    board = ScriptedBoard("presence", start=BACK_RANK)
    board.wait()
    board.lift("a1")
    board.place("b1", after=30_000)
    board.play("h7h6 h2h3")
    game = board.game()
    assert (moves_of(game), game.result, game.final) == ("a1b1 h7h6 h2h3", "*", False)


def test_a_mate_that_pushed_its_victim_off_is_final_at_the_next_lift():
    board = ScriptedBoard("presence", start=BACK_RANK)
    board.play("h2h3 g8h8")
    board.push_off("a1a8")
    board.wait(25_000)
    board.carry("a8a1")
    board.place("a8", "r")
    board.play("a1b1")
    game = board.game()
    assert (moves_of(game), game.result) == ("h2h3 g8h8 a1a8", "1-0")
    assert variations_of(game) == [(2, "after the end", "a1b1")]


def test_a_mate_that_may_have_been_another_capture_is_not_final():
    board = ScriptedBoard("presence")
    board.play(SCHOLAR)
    board.push_off("h5h7")
    board.wait(30_000)
    assert not board.game().final


@every_sensor
@pytest.mark.parametrize("back", [0, 2])
def test_play_after_a_game_that_is_resumed_as_over_is_analysis(sensor, back):
    board = ScriptedBoard(sensor)
    board.play(QUIET)
    over, ms = replace(board.game(), result="0-1"), board.now
    board.take_back(back)
    board.play("d2d4 e7e6")
    board.clear()
    board.set_up()
    board.play(NEXT_GAME)
    first, second = resumed(board, over, ms)
    assert replace(first, variations=()) == replace(over, final=True)
    assert variations_of(first) == [(6 - back, "after the end", "d2d4 e7e6")]
    assert_sure(second, NEXT_GAME)


@every_sensor
def test_play_after_a_forfeit_is_the_next_game(sensor):
    board = ScriptedBoard(sensor)
    forfeit = replace(fed(board).begun_games()[0], result="1-0")
    board.play(NEXT_GAME)
    first, second = resumed(board, forfeit, 0)
    assert first == replace(forfeit, final=True)
    assert_sure(second, NEXT_GAME)


def resumed(board, game, since):
    follower = RulesFollower(board.setup.rules, board.setup)
    follower.resume(game, since, state_at(board, since), over=True)
    for ms, cell, state in board.readings:
        if ms > since:
            follower.feed(ms, board.setup.layout.numbers[cell], state)
    follower.finish()
    return follower.begun_games()
