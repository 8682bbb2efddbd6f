"""Guided set-up and review: the table asks for one piece at a time, and follows the sensors."""

from random import Random

import chess
import pytest
from scripted_board import OPEN_GAME, PROMOTING, every_sensor, random_game, replay, scanning_sensors
from scripted_table import ScriptedTable

from piecetrack import CommandError, Light, decode

SHUFFLED = chess.Board.from_chess960_pos(100).fen()
ENDING = "8/5k2/8/3r4/8/2N5/8/4K3 w - - 0 1"


def pieces_of(fen):
    return {chess.square_name(at): piece.symbol() for at, piece in chess.Board(fen).piece_map().items()}


def play_by_the_rules(board, moves):
    """With castling, en passant and promotion made as a tidy player would."""
    rules = chess.Board()
    for name in moves:
        before = pieces_of(rules.fen())
        rules.push_uci(name)
        after = pieces_of(rules.fen())
        board.wait()
        if name[2:4] in before:
            board.lift(name[2:4])
            board.store()
        board.lift(name[:2])
        board.place(name[2:4], after[name[2:4]])
        for cell in before.keys() - after.keys() - {name[:2]}:
            board.lift(cell)
        for cell in after.keys() - before.keys() - {name[2:4]}:
            board.place(cell, after[cell])


@every_sensor
def test_set_up_from_an_empty_board_names_each_piece(sensor):
    board = ScriptedTable(sensor, empty=True)
    board.table.scan(0, {})
    board.execute("set_up")
    table = board.table
    prompt, display = "Put the white rook on a1", "W rook on a1"
    if sensor == "touch":
        prompt, display = f"Clear the board first. {prompt}", f"Clear, then {display}"
    assert (table.mode, table.prompt, table.display) == ("set-up", prompt, display)
    assert (table.lights, board.view.progress) == ({"a1": Light.TO}, (0, 32))
    board.place("a1", "R")
    assert board.settled().prompt == "Put the white knight on b1"
    assert len(board.follow_instructions()) == 31
    assert board.standing() == pieces_of(chess.STARTING_FEN)
    board.play(OPEN_GAME)
    assert board.moves == OPEN_GAME and board.table.game.sure


@scanning_sensors
def test_pieces_may_be_set_up_in_any_order(sensor):
    board = ScriptedTable(sensor, empty=True)
    board.table.scan(0, {})
    board.execute("set_up")
    board.set_up()
    assert board.settled().mode == "play"


@scanning_sensors
@pytest.mark.parametrize("fen", [chess.STARTING_FEN, ENDING])
def test_set_up_from_a_jumble(sensor, fen):
    board = ScriptedTable(sensor, empty=True)
    dice = Random(1)
    for cell, piece in zip(dice.sample(chess.SQUARE_NAMES, 20), "KQRBNPkqrbnp" * 2, strict=False):
        board._set(cell, piece)
    board.execute("set_up", start=fen)
    board.follow_instructions()
    assert (board.standing(), board.table.mode) == (pieces_of(fen), "play")


@scanning_sensors
def test_set_up_moves_only_the_pieces_that_are_known_to_be_out_of_place(sensor):
    board = ScriptedTable(sensor)
    board.play("e2e4 d7d5 e4d5")
    board.execute("set_up")
    assert board.follow_instructions() == ["Move the white pawn from d5 to e2", "Put the black pawn on d7"]
    board.play("g1f3")
    assert board.moves == "g1f3" and replay(board.announced) == ["e2e4 d7d5 e4d5", "g1f3"]


@scanning_sensors
def test_chess960_is_reached_from_the_usual_start(sensor):
    board = ScriptedTable(sensor)
    board.execute("set_up", game="chess960", start=SHUFFLED)
    asked = board.follow_instructions()
    assert board.standing() == pieces_of(SHUFFLED)
    assert any("keep it aside" in text for text in asked) and len(asked) <= 24
    board.play("d1c3")
    assert board.settled().game.moves[0].piece == "white:N1"


@pytest.mark.parametrize("sensor", ["colour", "piece"])
def test_a_sensor_that_can_tell_refuses_the_wrong_piece(sensor):
    board = ScriptedTable(sensor, empty=True)
    board.table.scan(0, {})
    board.execute("set_up")
    board.place("a1", "q")
    assert board.settled().state.view.progress[0] == 0
    assert board.table.prompt == "Put the white rook on a1, lifting the piece that is there"


def test_a_dead_square_can_be_skipped():
    board = ScriptedTable("presence", empty=True)
    board.kill("a1")
    board.table.scan(0, {})
    board.execute("set_up")
    board.set_up()
    assert board.settled().prompt == "Put the white rook on a1"
    board.execute("skip")
    board.play(OPEN_GAME)
    assert board.moves == OPEN_GAME


def test_a_piece_put_in_the_wrong_place_is_followed():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.execute("take_back")
    board.move("c6a5")
    assert board.settled().prompt == "Move the black knight from a5 to b8"
    board.slide("a5 a6 b6")
    assert board.follow_instructions() == ["Move the black knight from b6 to b8"]


@every_sensor
def test_review_is_never_recorded_as_play(sensor):
    board = ScriptedTable(sensor)
    board.play(OPEN_GAME)
    board.execute("review", 1)
    assert len(board.follow_instructions()) == 3
    assert (board.table.mode, board.table.prompt) == ("review", "The board shows 1. e4")
    board.play("c7c5")
    with pytest.raises(CommandError, match="end the review first"):
        board.execute("correct", 0, "d4")
    board.execute("end_review")
    board.follow_instructions()
    board.play("f1b5")
    assert board.moves == f"{OPEN_GAME} f1b5" and board.table.game.withdrawn == 0


def test_castling_and_en_passant_reverse_exactly():
    board = ScriptedTable("presence")
    moves = "e2e4 a7a6 g1f3 a6a5 f1e2 h7h6 e4e5 d7d5 e5d6 h6h5 e1g1"
    play_by_the_rules(board, moves.split())
    board.execute("review", 10)
    assert sorted(board.follow_instructions()) == [
        "Move the white king from g1 to e1",
        "Move the white rook from f1 to h1",
    ]
    board.execute("review", 9)
    board.follow_instructions()
    board.execute("review", 8)
    assert board.follow_instructions() == ["Move the white pawn from d6 to e5", "Put the black pawn on d5"]


@every_sensor
def test_a_promoted_piece_becomes_its_pawn_again(sensor):
    board = ScriptedTable(sensor, start=PROMOTING)
    board.wait()
    board.lift("a7")
    board.place("a8", "Q")
    board.execute("review", 0)
    assert board.follow_instructions() == ["Take the white queen off a8, and put the white pawn on a7"]


def test_a_captured_piece_comes_back_from_the_slot_that_it_really_went_to():
    board = ScriptedTable("presence", storage="slots")
    board.play("e2e4 d7d5")
    board.capture("e4d5", to="black:P1")
    board.execute("review", 2)
    assert board.follow_instructions()[1] == "Move the black pawn from slot black:P1 to d5"
    board.execute("review", 3)
    assert board.table.prompt == "Take the black pawn off d5, and put it in slot black:P4"
    assert board.table.lights == {"d5": Light.FROM, "black:P4": Light.TO}


def test_like_pieces_that_have_changed_places_change_back():
    board = ScriptedTable("presence")
    board.play("g1f3 a7a6 b1c3 a6a5 f3d4 h7h6 c3e4 h6h5 d4b5 g7g6 e4g5 b7b6 b5c3 a5a4 g5f3")
    board.execute("review", 3)
    assert [text for text in board.follow_instructions() if "knight" in text] == [
        "Lift the white knight off c3, and keep it aside",
        "Move the white knight from f3 to c3",
        "Put the white knight on f3",
    ]


@every_sensor
@pytest.mark.parametrize("seed", range(3))
def test_review_to_any_ply_and_back_restores_every_identity(sensor, seed):
    board = ScriptedTable(sensor)
    moves = random_game(seed, 60)
    play_by_the_rules(board, moves)
    game = board.settled().game
    assert [move.move[:4] for move in game.moves] == [move[:4] for move in moves]
    physical = dict(game.position)
    for ply in (*Random(seed).sample(range(len(moves)), 4), len(moves)):
        board.execute("review", ply)
        instructions = board.view.instructions
        for instruction in instructions:  # the individuals, followed apart from the table
            assert instruction.target not in physical or instruction.target == instruction.origin
            assert physical.pop(instruction.origin, instruction.piece) == instruction.piece
            physical |= {instruction.target: instruction.piece} if instruction.target else {}
        assert board.follow_instructions() == [instruction.text for instruction in instructions]
        assert physical == board.table.state.guidance.history.game_until(ply).position
        rules = chess.Board()
        for move in game.moves[:ply]:
            rules.push_uci(move.move)
        assert board.standing().keys() == pieces_of(rules.fen()).keys()
    assert physical == game.position
    board.execute("end_review")
    assert board.table.game == game and board.table.mode in ("play", "over")


@every_sensor
def test_play_from_here_keeps_the_original_and_every_identity(sensor):
    board = ScriptedTable(sensor)
    board.play(f"{OPEN_GAME} f3e5 c6e5")
    board.execute("review", 4)
    board.execute("play_from_here")
    assert board.table.mode == "matching"
    board.follow_instructions()
    board.play("f3d4 e5d4")
    assert board.settled().game.moves[-1].captured == ("white:N2",)
    assert replay(board.announced) == [f"{OPEN_GAME} f3e5 c6e5", f"{OPEN_GAME} f3d4 e5d4"]
    assert board.view.stored_game.follows == 1


def test_another_game_can_be_reviewed_and_this_one_resumed():
    other = ScriptedTable("presence")
    other.play("d2d4 d7d5")
    board = ScriptedTable("presence")
    board.play("e2e4")
    board.execute("review", 2, decode(other.readings)[0])
    board.follow_instructions()
    assert board.standing() == other.standing()
    board.execute("end_review")
    board.follow_instructions()
    board.play("e7e5")
    assert board.moves == "e2e4 e7e5"


@scanning_sensors
def test_the_board_may_be_swept_and_set_up_without_heeding_the_prompts(sensor):
    board = ScriptedTable(sensor)
    board.play(OPEN_GAME)
    board.execute("set_up")
    board.clear()
    board.set_up()
    assert board.settled().mode == "play"


@scanning_sensors
def test_either_knight_will_do_in_set_up(sensor):
    board = ScriptedTable(sensor)
    board.play("g1f3 a7a6 b1c3")
    board.execute("set_up")
    board.carry("f3b1", "c3g1", "a6a7")
    assert board.settled().mode == "play"


def test_moves_may_be_undone_one_by_one():
    board = ScriptedTable("presence")
    board.play(f"{OPEN_GAME} f1b5 a7a6 b5c6 d7c6")
    board.execute("take_back", 2)
    board.take_back(2)
    assert (board.settled().mode, len(board.table.game.moves)) == ("play", 6)


def test_leaving_a_review_at_the_start_does_not_abandon_the_game():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.execute("review", 0)
    board.follow_instructions()
    board.execute("end_review")
    board.adjust("a2", 600)
    assert (board.moves, board.table.mode) == (OPEN_GAME, "matching")


def test_review_of_a_finished_game_leads_back_too():
    board = ScriptedTable("presence")
    board.play(OPEN_GAME)
    board.execute("set_result", "1-0")
    board.execute("review", 1)
    board.follow_instructions()
    board.execute("end_review")
    assert len(board.follow_instructions()) == 3 and (board.table.mode, board.table.game.result) == (
        "over",
        "1-0",
    )


def test_a_piece_can_be_guided_off_a_dead_square():
    board = ScriptedTable("presence")
    board.kill("e4")
    board.play("e2e4 d7d5 e4e5 a7a6")
    board.execute("review", 2)
    board.carry("a6a7", "e5e4")
    board.execute("skip")
    board.execute("review", 0)
    assert len(board.follow_instructions()) == 2


@scanning_sensors
def test_a_free_set_up_first_clears_the_board(sensor):
    board = ScriptedTable(sensor, start=ENDING)
    board.execute("set_up", pieces=["red:fox"])
    assert board.table.prompt == "Take the piece off e1"
    board.clear()
    assert board.settled().prompt == "Put the red fox on the board"
