"""Castling, en passant and promotion."""

import pytest
from scripted_board import OPEN_GAME, SENSORS, ScriptedBoard, assert_sure, every_sensor

from piecetrack.record.events import Moved

ITALIAN = f"{OPEN_GAME} f1c4 f8c5"
BARE_BACK_RANKS = "r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1"
EN_PASSANT = "e2e4 a7a6 e4e5 d7d5"
ABOUT_TO_PROMOTE = "8/P6k/7p/8/8/8/6P1/1K6 w - - 0 1"

blind_to_kind = pytest.mark.parametrize("sensor", [sensor for sensor in SENSORS if sensor != "piece"])


def handle(board, steps):
    """Steps such as `-e1` to lift a piece, and `Kg1` to put down a king."""
    board.wait()
    for step in steps.split():
        if step[0] == "-":
            board.lift(step[1:])
        else:
            board.place(step[1:], step[0])


@every_sensor
@pytest.mark.parametrize(
    "steps",
    [
        "-e1 Kg1 -h1 Rf1",
        "-h1 Rf1 -e1 Kg1",
        "-e1 -h1 Kg1 Rf1",
        "-e1 -h1 Rf1 Kg1",
        "-h1 -e1 Kg1 Rf1",
        "-h1 -e1 Rf1 Kg1",
    ],
)
def test_castling_in_any_order(sensor, steps):
    board = ScriptedBoard(sensor)
    board.play(ITALIAN)
    handle(board, steps)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, f"{ITALIAN} e1g1 g8f6")
    assert (game.moves[6].text, game.moves[6].piece, game.moves[6].captured) == ("O-O", "white:K", ())
    assert (game.position["g1"], game.position["f1"]) == ("white:K", "white:R2")


@every_sensor
@pytest.mark.parametrize("order", [1, -1], ids=["king first", "rook first"])
def test_both_sides_castle_long(sensor, order):
    board = ScriptedBoard(sensor, start=BARE_BACK_RANKS)
    board.play("e2e4 e7e5")
    for halves in (["e1c1", "a1d1"], ["e8c8", "a8d8"]):
        board.wait()
        board.carry(*halves[::order])
    game = board.game()
    assert_sure(game, "e2e4 e7e5 e1c1 e8c8")
    assert (game.position["d1"], game.position["d8"]) == ("white:R1", "black:R1")


@every_sensor
def test_no_rook_move_is_announced_when_the_king_follows_at_once(sensor):
    board = ScriptedBoard(sensor)
    board.play(ITALIAN)
    handle(board, "-h1 Rf1 -e1 Kg1")
    assert [event.move.move for event in board.events(Moved)] == [*ITALIAN.split(), "e1g1"]


@every_sensor
@pytest.mark.parametrize("halves", ["e1g1 h1f1", "h1f1 e1g1"])
def test_castling_may_pause_half_way(sensor, halves):
    board = ScriptedBoard(sensor)
    board.play(f"{ITALIAN} {halves} g8f6")
    assert_sure(board.game(), f"{ITALIAN} e1g1 g8f6")


@every_sensor
def test_the_king_may_slide_slowly_to_castle(sensor):
    board = ScriptedBoard(sensor)
    board.play(ITALIAN)
    board.slide("e1 f1 g1", rest_ms=900)
    board.carry("h1f1")
    board.play("g8f6")
    assert_sure(board.game(), f"{ITALIAN} e1g1 g8f6")


@every_sensor
@pytest.mark.parametrize("later", ["", " g8f6"])
def test_a_rook_that_the_king_does_not_follow_has_just_moved(sensor, later):
    board = ScriptedBoard(sensor)
    board.play(f"{ITALIAN} h1f1{later}")
    assert_sure(board.game(), f"{ITALIAN} h1f1{later}")


@every_sensor
@pytest.mark.parametrize(
    ("rank", "rights", "steps", "move", "king", "rook"),
    [
        pytest.param("1R3KR1", "GB", "-f1 -g1 Kg1 Rf1", "f1g1", "g1", "f1", id="swap"),
        pytest.param("1R3KR1", "GB", "-g1 -f1 Kg1 Rf1", "f1g1", "g1", "f1", id="swap, rook lifted first"),
        pytest.param("1R3KR1", "GB", "-f1 Kc1 -b1 Rd1", "f1b1", "c1", "d1", id="both move"),
        pytest.param("1R4KR", "HB", "-h1 Rf1", "g1h1", "g1", "f1", id="only the rook moves"),
        pytest.param("1R2KR2", "FB", "-e1 Kg1", "e1f1", "g1", "f1", id="only the king moves"),
        pytest.param("1R2K1R1", "GB", "-g1 Rf1 -e1 Kg1", "e1g1", "g1", "f1", id="king to the rook's square"),
    ],
)
def test_chess960_castling(sensor, rank, rights, steps, move, king, rook):
    start = f"{rank.lower()}/pppppppp/8/8/8/8/PPPPPPPP/{rank} w {rights}{rights.lower()} - 0 1"
    board = ScriptedBoard(sensor, game="chess960", start=start)
    board.play("e2e4 e7e5")
    handle(board, steps)
    board.play("a7a6 a2a3")
    game = board.game()
    assert_sure(game, f"e2e4 e7e5 {move} a7a6 a2a3")
    assert game.position[king] == "white:K"
    assert game.position[rook] == ("white:R2" if king == "g1" else "white:R1")
    assert game.moves[2].captured == ()


@every_sensor
def test_chess960_numbers_like_pieces_from_the_a_file(sensor):
    start = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w HFhf - 0 1"
    board = ScriptedBoard(sensor, game="chess960", start=start)
    board.play("e1f3 d8c6 b2b3 e7e5 a1e5")
    game = board.game()
    assert_sure(game, "e1f3 d8c6 b2b3 e7e5 a1e5")
    assert [move.piece for move in game.moves] == ["white:N2", "black:N1", "white:P2", "black:P5", "white:B1"]
    assert game.game == "chess960"


@every_sensor
@pytest.mark.parametrize("steps", ["-e5 Pd6 -d5", "-d5 -e5 Pd6", "-e5 -d5 Pd6"])
def test_en_passant_in_any_order(sensor, steps):
    board = ScriptedBoard(sensor)
    board.play(EN_PASSANT)
    handle(board, steps)
    board.play("b8c6")
    game = board.game()
    assert_sure(game, f"{EN_PASSANT} e5d6 b8c6")
    assert (game.moves[4].captured, game.position["d6"]) == (("black:P4",), "white:P5")
    assert "d5" not in game.position


@every_sensor
def test_an_en_passant_victim_may_be_removed_after_the_reply(sensor):
    board = ScriptedBoard(sensor)
    board.play(f"{EN_PASSANT} e5d6 b8c6")
    handle(board, "-d5")
    board.play("g1f3 g8f6")
    assert_sure(board.game(), f"{EN_PASSANT} e5d6 b8c6 g1f3 g8f6")


@every_sensor
def test_a_pawn_left_on_the_last_rank_is_assumed_to_be_a_queen(sensor):
    board = ScriptedBoard(sensor, start=ABOUT_TO_PROMOTE)
    board.play("a7a8 h6h5")
    game = board.game()
    assert_sure(game, "a7a8q h6h5")
    assert game.moves[0].promotion_assumed


@blind_to_kind
@pytest.mark.parametrize("steps", ["-a7 Pa8 -a8 Na8", "-a7 Na8", "Na8 -a7"])
def test_a_swap_that_the_sensor_cannot_read_is_assumed_to_bring_a_queen(sensor, steps):
    board = ScriptedBoard(sensor, start=ABOUT_TO_PROMOTE)
    handle(board, steps)
    board.play("h6h5")
    game = board.game()
    assert_sure(game, "a7a8q h6h5")
    assert game.moves[0].promotion_assumed


@pytest.mark.parametrize("piece", "QRBN")
@pytest.mark.parametrize("steps", ["-a7 Pa8 -a8 {}a8", "-a7 {}a8", "{}a8 -a7"])
def test_a_piece_sensor_reads_the_promotion(steps, piece):
    board = ScriptedBoard("piece", start=ABOUT_TO_PROMOTE)
    handle(board, steps.format(piece))
    board.play("h6h5")
    game = board.game()
    assert_sure(game, f"a7a8{piece.lower()} h6h5")
    assert not game.moves[0].promotion_assumed


@every_sensor
@pytest.mark.parametrize(
    ("later", "piece", "assumed"),
    [
        pytest.param("h6h5 a8b6", "n", False, id="a knight's move"),
        pytest.param("h6h5 g2g3 h7h6 b1b2 h6g5 a8b6", "n", False, id="a knight's move much later"),
        pytest.param("h6h5 a8a2", "q", True, id="a rook could have done that"),
        pytest.param("h6h5 a8a2 h5h4 a2d5", "q", False, id="only a queen moves both ways"),
    ],
)
def test_later_moves_show_what_a_pawn_became(sensor, later, piece, assumed):
    board = ScriptedBoard(sensor, start=ABOUT_TO_PROMOTE)
    board.play(f"a7a8 {later}")
    game = board.game()
    assert_sure(game, f"a7a8{piece} {later}")
    assert game.moves[0].promotion_assumed == assumed


@blind_to_kind
def test_a_reply_that_a_queen_would_forbid_shows_an_underpromotion(sensor):
    board = ScriptedBoard(sensor, start="8/P5k1/7p/8/8/8/6P1/1K6 w - - 0 1")
    handle(board, "-a7 Na8")
    board.play("g7g8 a8b6")
    assert_sure(board.game(), "a7a8n g7g8 a8b6")


@every_sensor
@pytest.mark.parametrize(("steps", "move"), [("-b7 Qb8", "b7b8q"), ("-a8 -b7 Qa8", "b7a8q")])
def test_a_promoted_pawn_keeps_its_name(sensor, steps, move):
    opening = "a2a4 b7b5 a4b5 a7a6 b5a6 c8b7 a6b7 b8c6"
    board = ScriptedBoard(sensor)
    board.play(opening)
    handle(board, steps)
    board.play("g8f6")
    game = board.game()
    assert_sure(game, f"{opening} {move} g8f6")
    assert (game.moves[8].piece, game.position[move[2:4]]) == ("white:P1", "white:P1")


@every_sensor
def test_a_queen_fetched_from_her_slot_only_stands_in_for_the_pawn(sensor):
    board = ScriptedBoard(sensor, storage="slots", start=ABOUT_TO_PROMOTE)
    board.place("white:Q", "Q")
    board.wait()
    board.lift("a7")
    board.store("white:P1")
    board.lift("white:Q")
    board.place("a8")
    board.play("h6h5")
    game = board.game()
    assert_sure(game, "a7a8q h6h5")
    assert game.position["a8"] == game.moves[0].piece != "white:Q"
