"""Deducing which starting piece each piece of a chess position is."""

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piecetrack.core.layout import OFF
from piecetrack.games.chess.origins import SLOTS, could_be, name_pieces


def names(board):
    return {chess.square_name(square): name for name, square in name_pieces(board).items() if square != OFF}


def test_the_usual_start():
    found = names(chess.Board())
    assert [found[f"{file}1"] for file in "abcdefgh"] == [
        f"white:{slot}" for slot in ("R1", "N1", "B1", "Q", "K", "B2", "N2", "R2")
    ]
    assert (found["b8"], found["d7"]) == ("black:N1", "black:P4")
    assert found == names(chess.Board(chess960=True))


@pytest.mark.parametrize("number", range(0, 960, 53))
def test_a_chess960_start_is_numbered_from_the_a_file(number):
    board = chess.Board.from_chess960_pos(number)
    pieces = name_pieces(board)
    assert tuple(pieces) == SLOTS
    assert all(str(board.piece_at(square)).upper() == name[6] for name, square in pieces.items())
    assert all(pieces[name] < pieces[name[:-1] + "2"] for name in SLOTS if name.endswith("1"))


@pytest.mark.parametrize(
    ("fen", "expected"),
    [
        ("4k3/8/8/8/3Q4/8/1P6/4K3 w - -", "e1:K e8:K d4:Q b2:P2"),
        ("2b1k3/8/8/8/3B4/8/8/4K3 w - -", "d4:B1 c8:B1"),
        ("4k3/8/8/8/R7/8/8/4K2R w K -", "h1:R2 a4:R1"),
        ("4k3/8/8/8/8/8/8/RN2K2R w - -", "a1:? b1:? h1:?"),
        ("4k3/8/8/8/3QQ3/B7/8/4K3 w - -", "d4:? e4:? a3:B1"),
        ("4k3/8/8/8/3B4/B7/8/4KB2 w - -", "d4:? a3:? f1:B2"),
        ("4k3/8/8/8/4P3/8/8/4K3 w - -", "e4:?"),
        ("4k3/8/8/8/8/1P6/PP6/4K3 w - -", "b3:P3"),
        ("4k3/8/8/8/R7/8/1PPPPPPP/R3K2R w KQ -", "a4:P1"),
        ("rnbqkbnr/pppppppp/8/8/4P3/8/8/4K3 w kq -", "e4:P5 b8:N1"),
        ("rnbqkbnr/ppp1pppp/8/3P4/8/8/PPPP1PPP/RNBQKBNR b KQkq -", "d5:P5 g1:N2"),
        ("4k3/8/8/8/3QQ3/8/PPPPPPPP/4K3 w - -", "d4:? e4:? a2:P1"),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - -", "a3:? a2:P1"),
    ],
)
def test_deductions(fen, expected):
    found = names(chess.Board(fen))
    for square, slot in (item.split(":") for item in expected.split()):
        assert found[square].partition(":")[2].startswith(slot), square


def test_unknown_pieces_are_numbered_for_each_side():
    board = chess.Board("1n2k3/8/8/8/8/8/8/RN2K3 w - -")
    assert [names(board)[square] for square in ("a1", "b1", "b8")] == ["white:?1", "white:?2", "black:?1"]
    assert name_pieces(board)["white:N1"] == OFF


@pytest.mark.parametrize(
    ("fen", "chess960", "slots"),
    [
        ("4k3/8/8/8/8/N7/8/4K3 w - -", False, "N1 N2"),
        ("4k3/8/8/8/8/P7/8/4K3 w - -", False, "P1 P2"),
        ("4k3/8/8/8/8/B7/8/4K3 w - -", True, "B1 B2"),
        ("4k3/8/8/8/8/B1B5/PPPPPP2/4K3 w - -", False, "B1 P7 P8"),
        ("4k3/8/8/8/8/B1B5/PPPPPP2/4K3 w - -", True, "B1 B2 P7 P8"),
        ("4k3/8/8/8/8/QQ6/PPPPPPP1/4K3 w - -", False, "Q P8"),
    ],
)
def test_what_the_piece_on_a3_could_be(fen, chess960, slots):
    board = chess.Board(fen, chess960=chess960)
    assert [slot for slot in SLOTS if could_be(board, chess.A3, slot)] == [
        f"white:{slot}" for slot in slots.split()
    ]


@settings(max_examples=8)
@given(st.none() | st.integers(0, 959), st.data())
def test_deductions_agree_with_the_game_that_was_played(number, data):
    board = chess.Board() if number is None else chess.Board.from_chess960_pos(number)
    truth = {square: name for name, square in name_pieces(board).items()}
    for _ in range(70):
        moves = [
            move
            for move in board.legal_moves
            if not (move.promotion or board.is_castling(move) or board.is_en_passant(move))
        ]
        if not moves:
            break
        move = data.draw(st.sampled_from(moves))
        board.push(move)
        truth[move.to_square] = truth.pop(move.from_square)
        pieces = {name: square for name, square in name_pieces(board).items() if square != OFF}
        assert sorted(pieces.values()) == sorted(truth)
        for name, square in pieces.items():
            assert could_be(board, square, truth[square]) if "?" in name else name == truth[square]
