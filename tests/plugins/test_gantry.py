"""The table moving its own pieces, on the virtual gantry."""

import signal
from math import dist
from random import Random

import chess
import pytest
from fake_boards import START, PtyBoard, wait_until
from fake_grbl import PtyGrbl
from programs import need_program
from room import Room
from running import Run, rows, stored_moves

from piecetrack import CommandError, Setup
from piecetrack.core.places import places
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_text import board_text
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.planner.gcode import EXAMPLE

pytestmark = pytest.mark.slow

PROMOTING = "a2a4 b7b5 a4b5 d7d5 e2e4 c8g4 h2h3 g4d1 b5b6 h7h6 b6c7 h6h5"


@pytest.fixture
def room(tmp_path):
    with Room(tmp_path) as room:
        room.home = room.physical()
        room.helper.magnet(speed=100)
        yield room


def review(room, ply):
    room.tell("review", ply)
    room.at_rest()


def test_a_whole_game_against_stockfish_and_back_to_the_start(room):
    need_program("stockfish", "stockfish")
    dice = Random(1)
    room.company.engine("black", 3)
    while room.update.stored_game.game.result == "*" and len(room.moves) < 300:
        plies = len(room.moves)
        legal = [move for move in room.position.legal_moves if move.promotion in (None, chess.QUEEN)]
        room.play(dice.choice(legal).uci())
        if room.view.questions:
            room.tell("answer")
        room.until(
            lambda plies=plies: len(room.moves) == plies + 2 or room.update.stored_game.game.result != "*"
        )
        room.at_rest()
        assert {cell for cell in room.physical() if ":" not in cell} == {
            chess.square_name(square) for square in room.position.piece_map()
        }
    played = room.moves
    assert room.position.is_game_over() and not room.said
    for ply in len(played) - 1, len(played) // 2, 0:
        review(room, ply)
    assert room.physical() == room.home and len(room.home) == 32
    assert room.moves == played, "readings caused by the magnet are not moves"


def test_a_victim_goes_first_to_its_own_slot_and_the_board_resets_itself(room):
    room.play("e2e4 d7d5 g1f3")
    room.tell("expect", 3, "d5e4", "Ana")
    room.until(lambda: len(room.moves) == 4)
    room.at_rest()
    assert (room.physical()["white:P5"], room.physical()["e4"]) == (room.home["e2"], room.home["d7"])
    room.play("f1e2 a7a6 e1g1")
    room.tell("set_up")
    room.at_rest()
    assert (room.physical(), room.view.mode, room.moves) == (room.home, "play", [])


def test_a_piece_comes_back_from_the_wrong_slot(room):
    room.play("e2e4 d7d5")
    room.carry("d5", "black:N1")
    room.carry("e4", "d5")
    room.until(lambda: len(room.moves) == 3)
    review(room, 0)
    assert room.physical() == room.home


@pytest.mark.parametrize("back", ["review", "reset"])
@pytest.mark.parametrize("fetches_the_queen", [False, True])
def test_a_promoted_pawn_goes_home_whichever_piece_stood_for_it(room, fetches_the_queen, back):
    room.play(f"{PROMOTING} c7b8q")
    if fetches_the_queen:
        room.carry("b8", "white:P1")
        room.carry("white:Q", "b8")
    room.at_rest()
    assert room.moves[-1] == "c7b8q"
    room.tell(*(("review", 0) if back == "review" else ("set_up",)))
    room.at_rest()
    assert room.physical() == room.home


def test_a_promoted_pawn_that_is_taken_goes_to_its_pawn_slot(room):
    room.play(f"{PROMOTING} c7b8q")
    room.tell("promote", "queen")
    room.tell("expect", 13, "a8b8", "Ana")
    room.until(lambda: len(room.moves) == 14)
    room.at_rest()
    assert room.physical()["white:P1"] is room.home["a2"]


def test_it_waits_for_a_doubt_to_be_settled(room):
    room.play(f"{PROMOTING} c7b8q")
    room.tell("expect", 13, "a8b8", "Ana")
    room.until(lambda: room.view.settled)
    assert len(room.moves) == 13 and room.view.questions


def test_a_piece_that_was_left_on_the_table_is_asked_for(room):
    room.play("e2e4 d7d5")
    room.carry("d5", None)
    room.carry("e4", "d5")
    room.until(lambda: len(room.moves) == 3)
    room.tell("review", 2)
    room.until(lambda: room.view.prompt == "Put the black pawn on d5" and not room.view.carrying)
    assert "e4" in room.physical()


def test_a_dropped_piece_is_noticed_and_help_is_asked_for(room, monkeypatch):
    room.play("e2e4")
    pull = room.board.pull
    monkeypatch.setattr(
        room.board, "pull", lambda here, there, places: there[1] < 4.9 or pull(here, there, places)
    )
    room.tell("expect", 1, "e7e5", "Ana")
    room.until(lambda: room.said)
    assert "needs help" in room.said[0] and "Move the black pawn from e6 to e5" in room.view.prompt
    room.carry("e6", "e5")
    room.at_rest()
    assert (room.moves, room.view.mode) == (["e2e4", "e7e5"], "play")


def test_a_hand_on_the_board_stops_it(room):
    room.helper.magnet(speed=0.25)
    room.play("e2e4")
    room.tell("expect", 1, "e7e5", "Ana")
    room.until(lambda: room.view.carrying and any(piece.point for piece in room.board.pieces.all))
    assert (room.view.display, room.view.lights) == ("Hands off", {})
    with pytest.raises(CommandError, match="the magnet is moving"):
        room.tell("new_game")
    room.board.lift(room.board.pieces.all.index(room.home["a2"]))
    room.until(lambda: room.said and not room.view.carrying)
    assert "a hand was at work on a2" in room.said[0] and "e5" not in room.physical()
    assert room.view.mode == "matching" and room.moves == ["e2e4", "e7e5"]


def test_it_sets_up_chess960_from_the_usual_start(room):
    start = chess.Board.from_chess960_pos(100)
    room.tell("set_up", game="chess960", start=start.fen())
    room.at_rest()
    kinds = {chess.square_name(square): piece.symbol() for square, piece in start.piece_map().items()}
    assert {cell: piece.make.kind for cell, piece in room.physical().items()} == kinds


@pytest.mark.parametrize("sensor", ["touch", "colour", "piece"])
def test_on_other_sensors(tmp_path, sensor):
    with Room(tmp_path, Setup(sensor=sensor, storage="slots")) as room:
        home = room.physical()
        room.helper.magnet(speed=100)
        room.play("e2e4 d7d5 e4d5")
        room.tell("expect", 3, "d8d5", "Ana")
        room.until(lambda: len(room.moves) == 4)
        room.at_rest()
        review(room, 0)
        assert room.physical() == home


def test_the_command_drives_a_controller_and_stops_with_the_magnet_off(tmp_path):
    need_program("stockfish", "stockfish")
    (tmp_path / "board.toml").write_text(board_text(Board(gantry=EXAMPLE)))
    cells = {EXAMPLE.to_machine(point): cell for cell, point in places(Setup().layout, {}).items()}

    def dragged(path):
        ends = [min(cells, key=lambda point: dist(point, end)) for end in (path[0], path[-1])]
        board.send(f"{cells[ends[0]]},0\n{cells[ends[1]]},1\n")

    with PtyBoard(tmp_path, START) as board, PtyGrbl(tmp_path, on_drag=dragged) as grbl:
        flags = "--board", str(tmp_path / "board.toml"), "--gantry", grbl.port, "--engine", "black"
        with Run(board.port, tmp_path / "data", *flags, typing=True) as run:
            run.wait_for("stand ready")
            board.send(rows("e2e4"))
            wait_until(lambda: grbl.drags)
            wait_until(lambda: board.lines[-1].startswith("T,1..."))
            assert len(stored_moves(run.folder)[0].split()) == 2 and grbl.homings == 1

            grbl.on_line = lambda line: setattr(grbl, "speed", 0) if grbl.magnet else None
            run.type("back")
            wait_until(lambda: grbl.magnet and not grbl.speed)
            run.process.send_signal(signal.SIGINT)
            assert run.end() == 0
        assert not grbl.magnet and stored_moves(run.folder) == []

        grbl.on_line, grbl.speed, drags = lambda line: None, 1000, len(grbl.drags)
        with Run(board.port, run.folder, *flags, typing=True) as run:
            run.wait_for("it was cut off at work")
            run.wait_for("prompt")
            assert run.stop() == 0
        assert len(grbl.drags) == drags


def test_it_refuses_to_move_without_its_settings(tmp_path):
    with PtyBoard(tmp_path, START) as board, PtyGrbl(tmp_path) as grbl:
        with Run(board.port, tmp_path / "data", "--gantry", grbl.port) as run:
            assert run.end() == 2 and "[gantry] table" in run.lines[-1]
        assert not grbl.lines


def test_it_stays_stopped_until_it_is_told_to_try_again(room):
    room.play("e2e4 e7e5")
    room.company.magnet("stop")
    for ply in 1, 0:
        room.tell("review", ply)
        room.until(lambda: room.view.settled)
    assert "e5" in room.physical() and room.company.status()["magnet"]["stopped"]
    room.company.magnet("again")
    room.at_rest()
    assert room.physical() == room.home


def test_it_waits_while_the_sensors_are_disconnected(room):
    room.play("e2e4")
    room.session.deliver([ConnectionStatus(False, "unplugged")])
    room.tell("review", 0)
    room.until(lambda: room.view.settled)
    assert "e4" in room.physical() and not room.view.carrying
    room.session.deliver([ConnectionStatus(True, "connected")])
    room.at_rest()
    assert room.physical() == room.home


def test_a_slot_that_was_filled_before_its_owner_was_taken_holds_another_piece(room):
    room.play("e2e4 d7d5")
    room.carry("d5", "black:N1")
    room.carry("e4", "d5")
    room.until(lambda: len(room.moves) == 3)
    room.play("b8c6")
    room.carry("c6", "black:B2")
    room.carry("d5", "c6")
    room.until(lambda: len(room.moves) == 5)
    room.tell("set_up")
    room.at_rest()
    assert room.physical() == room.home
