"""The events that a live table gets, and when."""

import subprocess
import sys

import pytest
from scripted_board import OPEN_GAME, TWO_VICTIMS, ScriptedBoard, every_sensor, follow, moves_of, replay

from piecetrack.core.errors import ReadingError
from piecetrack.decoder.decoder import Decoder, decode
from piecetrack.record.events import Began, Moved


@every_sensor
@pytest.mark.parametrize(
    "moves",
    [
        pytest.param("e2e4", id="the first move"),
        pytest.param("e2e4 e7e5 g1f3", id="a knight"),
        pytest.param("e2e4 e7e6", id="a pawn that could go further"),
        pytest.param("e2e4 e7e5 f1e2", id="a bishop that could go further"),
        pytest.param(f"{OPEN_GAME} f1c4 f8c5 h1f1", id="a rook that could be castling"),
        pytest.param(f"{OPEN_GAME} f1c4 f8c5 e1f1", id="a king that could be castling"),
    ],
)
def test_a_quiet_move_is_announced_within_a_second_and_a_half(sensor, moves):
    board = ScriptedBoard(sensor)
    board.play(moves)
    assert replay(board.events_until(board.readings[-1].ms + 1500)) == [moves]


@every_sensor
def test_a_flickering_square_does_not_hold_back_an_announcement(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    deadline = board.readings[-1].ms + 1500
    for at in range(1000, deadline - 100, 410):
        board.blink("h5", at, 90)
    assert replay(board.events_until(deadline)) == [OPEN_GAME]


@every_sensor
def test_nothing_is_announced_while_a_piece_with_no_capture_is_in_the_air(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5")
    board.wait()
    board.lift("g1")
    assert replay(board.events_until(board.now + 5000)) == ["e2e4 e7e5"]


@every_sensor
def test_an_announced_move_stays_open_to_revision(sensor):
    board = ScriptedBoard(sensor)
    board.play("e2e4 e7e5 f1e2")
    assert replay(board.events_until(board.now + 3000)) == ["e2e4 e7e5 f1e2"]
    board.play("e2c4")
    assert replay(board.events_until(board.now + 3000)) == ["e2e4 e7e5 f1c4"]
    assert board.game().withdrawn == 1


@every_sensor
def test_plain_play_is_one_beginning_and_then_its_moves(sensor):
    board = ScriptedBoard(sensor)
    board.play(OPEN_GAME)
    events, (game,) = follow(board.setup, board.readings)
    assert [type(event) for event in events] == [Began, Moved, Moved, Moved, Moved]
    assert [(event.at_ms, event.move) for event in events[1:]] == [(move.at_ms, move) for move in game.moves]


@every_sensor
def test_events_replay_to_the_record_through_revisions_takebacks_and_a_new_game(sensor):
    board = ScriptedBoard(sensor)
    board.play(TWO_VICTIMS)
    board.push_off("e4f5")
    board.play("g8f6 g1f3 d5d4 h2h4")
    board.take_back(2)
    board.play("d5d4 h2h3")
    board.clear()
    board.set_up()
    board.play(OPEN_GAME)
    events, games = follow(board.setup, board.readings)
    assert replay(events) == [moves_of(game) for game in games]
    assert replay(events) == [f"{TWO_VICTIMS} e4f5 g8f6 g1f3 d5d4 h2h3", OPEN_GAME]


def test_no_readings_make_no_game():
    assert decode([]) == []


@pytest.mark.parametrize(
    ("reading", "cause"),
    [((2000, "j9", "1"), "no cell"), ((2000, "e2", "w"), "not 'w'"), ((-1, "e2", "0"), "time goes back")],
)
def test_a_refused_reading_does_no_harm(reading, cause):
    board = ScriptedBoard("presence")
    board.play(OPEN_GAME)
    decoder = Decoder(board.setup)
    with pytest.raises(ReadingError, match=cause):
        decoder.feed(*reading)
    for row in board.readings:
        decoder.feed(*row)
    decoder.finish()
    assert decoder.games() == board.games()


def test_a_finished_decoder_takes_no_more_readings():
    decoder = Decoder()
    decoder.finish()
    with pytest.raises(ReadingError, match="finished"):
        decoder.feed(0, "e2", "0")


def test_two_decoders_in_one_process_share_nothing():
    boards = [ScriptedBoard("presence"), ScriptedBoard("presence")]
    boards[0].kill("f3")
    boards[0].play(f"{OPEN_GAME} f3h4 d7d6")
    boards[1].play(TWO_VICTIMS)
    alone = [board.games() for board in boards]
    decoders = [Decoder(board.setup) for board in boards]
    interleaved = sorted((row, number) for number in (0, 1) for row in boards[number].readings)
    for row, number in interleaved:
        decoders[number].feed(*row)
    for decoder in decoders:
        decoder.finish()
    assert [decoder.games() for decoder in decoders] == alone


@pytest.mark.slow
def test_the_decoder_imports_no_chess():
    program = """
import importlib, pkgutil, sys
import piecetrack.decoder as package
for module in pkgutil.walk_packages(package.__path__, "piecetrack.decoder."):
    importlib.import_module(module.name)
print(sorted(name for name in sys.modules if name.split(".")[0] == "chess"))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"
