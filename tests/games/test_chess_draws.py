"""Draws that have to be claimed, or that players may overlook."""

import chess
import pytest

from piecetrack.games.chess.draws import Draw, can_mate, find_draw

SHUFFLE = "Nf3 Nf6 Ng1 Ng8 "
WALL = "4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - - 0 1"


def draw_after(moves, fen=chess.STARTING_FEN):
    boards = [chess.Board(fen)]
    for move in moves.split():
        boards.append(boards[-1].copy(stack=False))
        boards[-1].push_san(move)
    return find_draw(boards)


def test_a_repetition_can_be_claimed_only_while_it_is_on_the_board():
    assert draw_after(SHUFFLE) is None
    assert draw_after(SHUFFLE * 2) == Draw("threefold repetition", 8, False)
    assert draw_after(SHUFFLE * 2 + "e4") is None


def test_a_fivefold_repetition_stays_though_play_goes_on():
    assert draw_after(SHUFFLE * 4 + "e4 e5") == Draw("fivefold repetition", 16, True)


def test_castling_and_en_passant_rights_tell_positions_apart():
    assert draw_after("e4 e5 " + "Ke2 Ke7 Ke1 Ke8 " * 2) is None
    assert draw_after("e4 a6 e5 d5 " + SHUFFLE * 2) is None
    assert draw_after("e4 e5 " + SHUFFLE * 2).rule == "threefold repetition"


def test_fifty_and_seventy_five_moves():
    fen = "7k/8/6K1/8/8/8/8/R7 w - - {} 90".format
    assert draw_after("Ra2", fen(98)) is None
    assert draw_after("Ra2", fen(99)) == draw_after("Ra2 Kg8", fen(99))
    assert draw_after("Ra2", fen(99))[1:] == (1, False)
    assert draw_after("Ra2", fen(149))[1:] == (1, True)
    assert not draw_after("Ra8#", fen(149)).is_automatic


@pytest.mark.parametrize(
    ("fen", "is_dead"),
    [
        (WALL, True),
        (WALL.replace("8/8/4K3", "8/7P/4K3"), False),
        ("4k3/8/8/p1p1p3/P1P1P3/8/8/4K3 w - - 0 1", False),
        ("4k3/8/8/ppp1p1p1/PPP1P1P1/8/8/4K3 w - - 0 1", False),
        ("4k2K/8/8/p1p1p1p1/P1P1P1P1/8/8/8 w - - 0 1", False),
    ],
)
def test_a_wall_of_pawns_is_dead_only_if_nothing_can_change_it(fen, is_dead):
    assert bool(draw_after("", fen)) == is_dead
    assert can_mate(chess.Board(fen), chess.WHITE) != is_dead


def test_a_knight_can_mate_only_if_the_king_can_be_hemmed_in():
    assert not can_mate(chess.Board("4k3/8/8/8/8/8/8/1N2K3 w - - 0 1"), chess.WHITE)
    assert can_mate(chess.Board("4k3/p7/8/8/8/8/8/1N2K3 w - - 0 1"), chess.WHITE)
