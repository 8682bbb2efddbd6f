"""Captures, however the hands make them, and what storage adds."""

import pytest
from scripted_board import SENSORS, TWO_VICTIMS, ScriptedBoard, assert_sure, every_sensor, moves_of

from piecetrack.record.events import Doubted

either_victim = pytest.mark.parametrize(("move", "victim"), [("e4d5", "black:P4"), ("e4f5", "black:P6")])
every_way = pytest.mark.parametrize("way", ["victim", "capturer", "pushed"])

LOST_KNIGHTS = "4k3/p7/2n2n2/8/4B3/8/P7/4K3 w - - 0 1"
"""Nothing shows which black knight is which."""


def take(board, move, way, to=None):
    if way == "pushed":
        board.push_off(move, to)
    else:
        board.capture(move, way, to)


@every_sensor
@either_victim
@pytest.mark.parametrize("first", ["victim", "capturer"])
def test_either_piece_may_be_lifted_first(sensor, first, move, victim):
    board = ScriptedBoard(sensor)
    board.play(TWO_VICTIMS)
    board.capture(move, first)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, f"{TWO_VICTIMS} {move} g8f6")
    assert (game.moves[4].piece, game.moves[4].captured) == ("white:P5", (victim,))
    assert (game.position[move[2:]], game.off) == ("white:P5", (victim,))


@every_sensor
@every_way
def test_an_exchange_on_one_square_names_each_victim(sensor, way):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5")
    take(board, "e4d5", way)
    take(board, "d8d5", way)
    board.play("b1c3 d5a5")
    game = board.game()
    assert_sure(game, "e2e4 d7d5 e4d5 d8d5 b1c3 d5a5")
    assert [move.captured for move in game.moves[2:4]] == [("black:P4",), ("white:P5",)]
    assert [move.text for move in game.moves[2:4]] == ["exd5", "Qxd5"]


@every_sensor
@every_way
def test_a_capture_may_be_the_last_thing_in_a_trace(sensor, way):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5")
    take(board, "e4d5", way)
    assert moves_of(board.game()) == "e2e4 d7d5 e4d5"


@every_sensor
def test_the_victim_may_be_removed_long_before_the_capturer_moves(sensor):
    board = ScriptedBoard(sensor)
    board.play(TWO_VICTIMS)
    board.wait()
    board.lift("f5")
    board.store()
    board.move("e4f5")
    board.play("g8f6")
    assert_sure(board.game(), f"{TWO_VICTIMS} e4f5 g8f6")


@every_sensor
def test_adjusting_one_victim_does_not_hide_the_capture_of_the_other(sensor):
    board = ScriptedBoard(sensor)
    board.play(TWO_VICTIMS)
    board.wait()
    board.adjust("d5")
    board.play("e4f5 g8f6")
    assert_sure(board.game(), f"{TWO_VICTIMS} e4f5 g8f6")


@every_sensor
def test_a_pushed_off_capture_is_sure_when_it_is_the_only_one(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 d7d5")
    board.push_off("e4d5")
    board.play("g8f6")
    game = board.game()
    assert_sure(game, "e2e4 d7d5 e4d5 g8f6")
    assert game.off == ("black:P4",)


@pytest.mark.parametrize("sensor", [sensor for sensor in SENSORS if sensor != "presence"])
@either_victim
def test_all_but_presence_sensors_see_where_a_victim_was_pushed_off(sensor, move, victim):
    board = ScriptedBoard(sensor)
    board.play(TWO_VICTIMS)
    board.push_off(move)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, f"{TWO_VICTIMS} {move} g8f6")
    assert game.off == (victim,)


@pytest.mark.parametrize("later", ["g8f6", "g8f6 g1f3 h7h6 h2h3 a7a6 b1c3 b7b6 d2d3 h8h7 a1b1 a8a7"])
def test_a_pushed_off_capture_is_unsure_while_a_rival_remains(later):
    board = ScriptedBoard("presence")
    board.play(TWO_VICTIMS)
    board.push_off("e4f5")
    board.play(later)
    game = board.game()
    capture = game.moves[4]
    assert moves_of(game) == f"{TWO_VICTIMS} {capture.move} {later}"
    assert sorted([capture.move, *capture.alternatives]) == ["e4d5", "e4f5"]
    assert [move for move in game.moves if not move.sure] == [capture]
    assert not game.sure


@pytest.mark.parametrize("between", ["", "g8f6 g1f3 h7h6 h2h3 a7a6 b2b3"], ids=["at once", "much later"])
@pytest.mark.parametrize(
    ("move", "proof", "survivor"), [("e4d5", "f5f4", "black:P6"), ("e4f5", "d5d4", "black:P4")]
)
def test_later_play_settles_a_pushed_off_capture(move, proof, survivor, between):
    board = ScriptedBoard("presence")
    board.play(TWO_VICTIMS)
    board.push_off(move)
    later = f"{between} {proof} g2g3".strip()
    board.play(later)
    game = board.game()
    assert_sure(game, f"{TWO_VICTIMS} {move} {later}")
    assert game.position[proof[2:]] == survivor


def test_a_listener_hears_that_a_doubt_is_over():
    """Of the two captures, one was the decoder's guess: it stays on the record, and becomes sure."""
    settled = []
    for move, proof in (("e4d5", "f5f4"), ("e4f5", "d5d4")):
        board = ScriptedBoard("presence")
        board.play(TWO_VICTIMS)
        board.push_off(move)
        board.play(f"g8f6 g1f3 {proof} g2g3")
        settled += [event for event in board.events(Doubted) if event.ply == 4][-1:]
    assert (True, ()) in [(event.sure, event.alternatives) for event in settled]


@every_sensor
@either_victim
@every_way
def test_the_slot_that_gains_a_piece_names_the_victim(sensor, way, move, victim):
    board = ScriptedBoard(sensor, storage="slots")
    board.play(TWO_VICTIMS)
    take(board, move, way, to=victim)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, f"{TWO_VICTIMS} {move} g8f6")
    assert game.off == (victim,)


@pytest.mark.parametrize(("move", "victim"), [("e4d5", "black:P3"), ("e4f5", "black:P6")])
def test_a_slot_finds_a_victim_that_has_left_its_file(move, victim):
    board = ScriptedBoard("presence", storage="slots")
    board.play("c2c4 c7c6 a2a3 d7d5")
    board.capture("c4d5", to="black:P4")
    board.capture("c6d5", to="white:P3")
    board.play("e2e4 f7f5")
    board.push_off(move, to=victim)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, f"c2c4 c7c6 a2a3 d7d5 c4d5 c6d5 e2e4 f7f5 {move} g8f6")
    assert game.moves[-2].captured == (victim,)


@every_sensor
@pytest.mark.parametrize("slot", [None, "black:P3", "white:P4", "black:Q"])
@pytest.mark.parametrize("way", ["victim", "pushed"])
def test_a_wrong_or_unused_slot_is_forgiven(sensor, way, slot):
    board = ScriptedBoard(sensor, storage="slots")
    board.play("e2e4 d7d5")
    take(board, "e4d5", way, to=slot)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, "e2e4 d7d5 e4d5 g8f6")
    assert game.off == ("black:P4",)


@every_sensor
def test_later_play_outweighs_the_slot_of_the_other_victim(sensor):
    board = ScriptedBoard(sensor, storage="slots")
    board.play(TWO_VICTIMS)
    board.push_off("e4f5", to="black:P4")
    board.play("d5d4 g1f3 g8f6")
    game = board.game()
    assert moves_of(game) == f"{TWO_VICTIMS} e4f5 d5d4 g1f3 g8f6"
    assert game.off == ("black:P6",)


@pytest.mark.parametrize(("storage", "to"), [("slots", None), ("slots", "white:R1"), ("offboard", "off")])
def test_storage_that_names_neither_victim_settles_nothing(storage, to):
    board = ScriptedBoard("presence", storage=storage)
    board.play(TWO_VICTIMS)
    board.push_off("e4f5", to)
    board.play("g8f6")
    capture = board.game().moves[4]
    assert not capture.sure
    assert sorted([capture.move, *capture.alternatives]) == ["e4d5", "e4f5"]


@every_sensor
@pytest.mark.parametrize("slot", ["black:N1", "black:N2"])
@pytest.mark.parametrize("first", ["victim", "capturer"])
def test_a_slot_reveals_a_piece_of_unknown_origin(sensor, first, slot):
    board = ScriptedBoard(sensor, storage="slots", start=LOST_KNIGHTS)
    board.capture("e4c6", first, to=slot)
    board.play("e8e7")
    game = board.game()
    assert_sure(game, "e4c6 e8e7")
    assert game.moves[0].captured == (slot,)
    assert slot in game.off


@every_sensor
@pytest.mark.parametrize("slot", [None, "white:N1", "black:K"])
def test_a_slot_that_cannot_be_its_own_reveals_nothing(sensor, slot):
    board = ScriptedBoard(sensor, storage="slots", start=LOST_KNIGHTS)
    board.capture("e4c6", to=slot)
    board.play("e8e7")
    (victim,) = board.game().moves[0].captured
    assert victim.startswith("black:?")


@every_sensor
@every_way
@pytest.mark.parametrize("to", ["off", None], ids=["used", "forgotten"])
def test_victims_may_leave_by_the_pad(sensor, way, to):
    board = ScriptedBoard(sensor, storage="offboard")
    board.play("e2e4 d7d5")
    take(board, "e4d5", way, to)
    take(board, "d8d5", way, to)
    board.play("b1c3")
    game = board.game()
    assert_sure(game, "e2e4 d7d5 e4d5 d8d5 b1c3")
    assert set(game.off) == {"black:P4", "white:P5"}


@every_sensor
def test_the_victim_may_reach_the_pad_while_the_capturer_is_in_hand(sensor):
    board = ScriptedBoard(sensor, storage="offboard")
    board.play(TWO_VICTIMS)
    board.wait()
    board.lift("e4")
    board.lift("f5")
    board.store("off")
    board.place("f5")
    board.play("g8f6")
    assert_sure(board.game(), f"{TWO_VICTIMS} e4f5 g8f6")


@every_sensor
@pytest.mark.parametrize(("storage", "cell"), [("offboard", "off"), ("slots", "black:P4")])
def test_storage_alone_captures_nothing(sensor, storage, cell):
    board = ScriptedBoard(sensor, storage=storage)
    board.play("e2e4 d7d5")
    board.blink(cell, board.now + 2000, 300)
    board.play("g1f3 g8f6")
    game = board.game()
    assert_sure(game, "e2e4 d7d5 g1f3 g8f6")
    assert game.off == ()
