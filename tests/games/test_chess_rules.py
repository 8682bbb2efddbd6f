"""The rules of chess, checked against the chess library's general code."""

import random
from functools import cache
from itertools import permutations
from math import exp, log
from statistics import fmean

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piecetrack.core.errors import SetupError
from piecetrack.games.chess import sense
from piecetrack.games.chess.notation import san
from piecetrack.games.chess.rules import ChessPosition, ChessRules
from piecetrack.games.protocol import EMPTY

# Random play from the first rank seldom castles, promotes or takes en passant, so some starts invite it.
STARTS = {
    "usual": (chess.STARTING_FEN, False),
    "castling": ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", False),
    "promotion": ("n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b - - 0 1", False),
    "en passant": ("4k3/6p1/8/1PpP3P/p3p3/8/1P1P1P2/4K3 w - c6 0 1", False),
    "pinned en passant": ("8/8/8/K1pP3r/8/8/8/7k w - c6 0 1", False),
    "like pieces": ("k7/pp2n1n1/8/4n1n1/5Q1Q/8/5Q1Q/1K6 w - - 0 1", False),
    **{f"960 number {n}": (chess.Board.from_chess960_pos(n).fen(), True) for n in (0, 314, 518, 959)},
    "960 king stays": ("1r4kr/pppppppp/8/8/8/8/PPPPPPPP/1R4KR w KQkq - 0 1", True),
    "960 rook stays": ("3rkr2/pppppppp/8/8/8/8/PPPPPPPP/3RKR2 w KQkq - 0 1", True),
    "960 swap": ("2rk3r/pppppppp/8/8/8/8/PPPPPPPP/R4KR1 w KQkq - 0 1", True),
}
CENTRE = (chess.D4, chess.E4, chess.D5, chess.E5)
every_start = pytest.mark.parametrize("start", STARTS)


@cache
def random_game(start):
    """Each position of a game, beside a board that the library has kept by itself."""
    fen, chess960 = STARTS[start]
    rng = random.Random(start)
    position, board = ChessRules(fen, chess960=chess960).start, chess.Board(fen, chess960=chess960)
    game = [(position, board)]
    while len(game) < 50 and (actions := actions_of(position)):
        action = actions[rng.choice(sorted(actions))]
        position, board = position.after(action), pushed(board, action.name)
        game.append((position, board))
    return game


def actions_of(position):
    origins = chess.SQUARES
    return {action.name: action for origin in origins for action in position.actions_from(origin)}


def pushed(board, name):
    board = board.copy(stack=False)
    board.push(chess.Move.from_uci(name))
    return board


def kinds(board):
    return {square: ord(piece.symbol()) for square, piece in board.piece_map().items()}


def changed(before, action):
    return {square: kind for square, kind in (before | dict(action.changes)).items() if kind != EMPTY}


def position_of(fen):
    return ChessRules(fen, chess960=False).start


def play(names, fen=None):
    position = position_of(fen)
    for name in names.split():
        position = position.after(actions_of(position)[name])
    return position


@every_start
def test_the_actions_are_the_legal_moves(start):
    for position, board in random_game(start):
        assert position.board.fen() == board.fen()
        assert sorted(actions_of(position)) == sorted(move.uci() for move in board.legal_moves)
        assert not position.entries(-1)
        for origin in chess.scan_forward(position.movers):
            actions = position.actions_from(origin)
            assert len({action.name for action in actions}) == len(actions)
            assert all(origin in [carry[0] for carry in action.carries] for action in actions)


@every_start
@settings(max_examples=3)
@given(data=st.data())
def test_the_quick_ways_agree_with_the_library(start, data):
    fen, chess960 = STARTS[start]
    position, board = ChessRules(fen, chess960=chess960).start, chess.Board(fen, chess960=chess960)
    for _ in range(60):
        assert position.board.fen(en_passant="fen", promoted=True) == board.fen(
            en_passant="fen", promoted=True
        )
        over = board.is_checkmate() or board.is_stalemate() or board.is_insufficient_material()
        assert position.result() == (board.result() if over else "*")
        for pawn in chess.scan_forward(board.pawns):  # their order breaks ties in the search
            moves = [move.uci() for move in board.generate_legal_moves(1 << pawn)]
            assert [action.name for action in position.actions_from(pawn)] == moves
        if not (actions := actions_of(position)):
            break
        name = data.draw(st.sampled_from(sorted(actions)))
        position, board = position.after(actions[name]), pushed(board, name)


@every_start
def test_the_changes_make_the_next_board(start):
    for position, board in random_game(start):
        before = kinds(board)
        for name, action in actions_of(position).items():
            assert changed(before, action) == kinds(pushed(board, name)), (board.fen(), name)


@every_start
def test_notation_agrees_with_the_library(start):
    for _, board in random_game(start):
        for move in list(board.legal_moves):
            assert san(board, move, pushed(board, move.uci())) == board.san(move), board.fen()


@pytest.mark.parametrize(
    ("fen", "name", "text"),
    [
        ("4k3/8/8/8/8/8/8/1N2KN2 w - - 0 1", "b1d2", "Nbd2"),
        ("4k3/8/8/8/8/8/8/1N2KN1r w - - 0 1", "b1d2", "Nd2"),
        ("4k3/8/8/R7/8/8/8/R3K3 w - - 0 1", "a1a3", "R1a3"),
        ("8/k7/8/8/4Q2Q/8/8/1K5Q w - - 0 1", "h4e1", "Qh4e1"),
        ("5k2/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1", "O-O+"),
        ("3r2k1/4Pppp/8/8/8/8/8/4K3 w - - 0 1", "e7d8r", "exd8=R#"),
    ],
)
def test_a_move_as_text(fen, name, text):
    position = position_of(fen)
    action = actions_of(position)[name]
    assert position.text(action, position.after(action)) == text


def test_castling_may_begin_with_the_rook():
    position = position_of("4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1")
    for rook, name in (chess.A1, "e1c1"), (chess.H1, "e1g1"):
        assert [action.name for action in position.actions_from(rook) if len(action.carries) == 2] == [name]


@pytest.mark.parametrize("squares", list(permutations(CENTRE, 2)))
def test_kings_in_the_centre_show_the_result(squares):
    wins = {frozenset({chess.E4, chess.D5}): "1-0", frozenset({chess.D4, chess.E5}): "0-1"}
    position = position_of("4k3/8/8/8/8/8/8/4K3 w - - 0 1")
    before, after = kinds(position.board), dict(zip(squares, b"Kk", strict=True))
    for target in squares:
        signals = position.result_gestures(position.board.kings, target)
        results = [action.result for action in signals if changed(before, action) == after]
        assert results == [wins.get(frozenset(squares), "1/2-1/2")]


def test_a_signal_needs_both_kings_and_the_centre():
    position = play("")
    assert not position.result_gestures(position.board.kings, chess.E3)
    assert not position.result_gestures(chess.BB_D1 | chess.BB_D8, chess.E4)


def test_a_king_already_in_the_centre_may_stay():
    position = position_of("8/8/8/3k4/8/8/8/4K3 w - - 0 1")
    signals = position.result_gestures(chess.BB_E1, chess.E4)
    assert [action.result for action in signals if action.origins == chess.BB_E1] == ["1-0"]


def test_a_signal_clears_the_pieces_in_its_way():
    position = play("e2e4 d7d5")
    signals = position.result_gestures(position.board.kings, chess.E4)
    assert {action.taken for action in signals if action.result == "1-0"} == {(chess.E4, chess.D5)}


def test_the_result():
    assert play("e2e4").result() == "*"
    assert play("f2f3 e7e5 g2g4 d8h4").result() == "0-1"
    assert position_of("R5k1/5ppp/8/8/8/8/8/4K3 b - - 0 1").result() == "1-0"
    assert position_of("k7/2K5/8/p7/P7/8/8/6B1 b - - 0 1").result() == "1/2-1/2"  # the pawn is blocked
    assert position_of("k7/1pK5/8/8/8/8/8/6BB b - - 0 1").result() == "1/2-1/2"  # the pawn is pinned
    assert position_of("7k/5Q2/8/8/8/8/8/4K3 b - - 0 1").result() == "1/2-1/2"


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "not a FEN"),
        ("e2e4", "not a FEN"),
        ("4k3/8/8/8/8/8/4K3 w - - 0 1", "not a FEN"),
        ("8/8/8/8/8/8/8/4K3 w - - 0 1", "no king"),
        ("4k3/8/8/8/8/8/8/K3K3 w - - 0 1", "more than one king"),
        ("4k3/8/8/8/8/8/8/P3K3 w - - 0 1", "first or last rank"),
        ("4k3/8/8/8/8/8/4R3/4K3 w - - 0 1", "in check"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6 0 1", "en passant"),
        (chess.Board.from_chess960_pos(0).fen(), "Chess960"),
    ],
)
def test_a_bad_start_is_refused(fen, cause):
    with pytest.raises(SetupError, match=cause) as raised:
        ChessRules(fen, chess960=False)
    assert raised.value.field == "start"


def surprise(position, name):
    return position.surprise(actions_of(position)[name])


@pytest.mark.parametrize(
    ("fen", "moves", "better", "worse"),
    [
        pytest.param("7k/8/2q1p3/8/3N4/8/8/K7 w - - 0 1", "", "d4c6", "d4e6", id="dearer victim"),
        pytest.param("7k/3p4/4p3/8/1p2Q3/8/8/K7 w - - 0 1", "", "e4b4", "e4e6", id="undefended victim"),
        pytest.param("7k/8/2p5/3p4/2P1P3/8/8/K7 b - - 0 1", "h8h7 e4d5", "c6d5", "c6c5", id="recapture"),
        pytest.param(None, "e2e4 e7e6", "f1e2", "f1a6", id="safe square"),
        pytest.param(None, "e2e4 g8f6 e4e5", "f6d5", "b8c6", id="escape"),
        pytest.param(None, "", "g1f3", "g1h3", id="centre"),
        pytest.param(None, "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5", "e1g1", "e1f1", id="castling"),
        pytest.param("7k/8/8/3pP3/8/8/8/K7 w - d6 0 1", "", "e5d6", "e5e6", id="en passant"),
        pytest.param("8/P6k/8/8/8/8/4P3/K7 w - - 0 1", "", "a7a8q", "e2e4", id="promotion"),
    ],
)
def test_sense_prefers_the_obvious(fen, moves, better, worse):
    position = play(moves, fen)
    assert surprise(position, better) < surprise(position, worse)


def test_passing_up_a_free_piece_is_surprising():
    offered, safe = play("e2e4 g8f6 d1h5"), play("e2e4 g8f6 d1e2")
    assert surprise(offered, "b8c6") > surprise(safe, "b8c6") + 0.3


def total_probability(position):
    actions = [action for action in actions_of(position).values() if not action.choice]
    return sum(exp(-position.surprise(action) - sense.USUAL) for action in actions)


@every_start
def test_surprise_is_bounded_and_the_same_for_both_colours(start):
    for position, board in random_game(start)[::5]:
        mirror = ChessPosition(board.mirror(), None if position.last is None else position.last ^ 56)
        for name, action in actions_of(position).items():
            assert -2.5 <= position.surprise(action) <= 5
            mirrored = name.translate(str.maketrans("12345678", "87654321"))
            assert surprise(mirror, mirrored) == pytest.approx(position.surprise(action))


@every_start
def test_probabilities_sum_to_about_one(start):
    errors = [log(total) for position, _ in random_game(start)[::3] if (total := total_probability(position))]
    assert fmean(map(abs, errors)) < 0.35


def test_the_only_reply_to_a_check_is_certain():
    assert surprise(play("e2e4 f7f5 d1h5"), "g7g6") == pytest.approx(-sense.USUAL)


def test_a_pinned_piece_is_not_expected_to_capture():
    assert total_probability(play("", "4r2k/8/8/3q4/8/4N3/PP6/4K3 w - - 0 1")) > 0.5


def test_a_promotion_is_judged_as_a_queens():
    position = play("", "8/P6k/8/8/8/8/4P3/K7 w - - 0 1")
    assert surprise(position, "a7a8n") == surprise(position, "a7a8q")


def test_an_illegal_action_is_not_judged():
    position = play("")
    assert [position.surprise(action) for action in position.illegal_actions(chess.E2, chess.E5)] == [0]


@every_start
def test_a_position_after_an_illegal_move_is_judged(start):
    rng = random.Random(start)
    for position, board in random_game(start)[::5]:
        origin = rng.choice(list(board.piece_map()))
        for illegal in position.illegal_actions(origin, rng.randrange(64)):
            after = position.after(illegal)
            assert all(-2.5 <= after.surprise(action) <= 5 for action in actions_of(after).values())
