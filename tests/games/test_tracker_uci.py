"""`PieceTracker` with moves in UCI, its copies and its equality."""

import copy
import random

import chess
import pytest

from piecetrack import SLOT_NONE, IdentityError, PieceTracker, StartingSlot


def tracker_at(fen=chess.STARTING_FEN, moves=""):
    tracker = PieceTracker()
    tracker.init_from_fen(fen)
    for move in moves.split():
        tracker.apply_uci(move)
    return tracker


@pytest.mark.parametrize("seed", range(30))
def test_uci_moves_do_what_their_parts_do(seed):
    dice = random.Random(seed)
    board = chess.Board.from_chess960_pos(dice.randrange(960)) if seed % 2 else chess.Board()
    tracker, twin = tracker_at(board.fen()), tracker_at(board.fen())
    while board.ply() < 150 and (legal := list(board.legal_moves)):
        special = [move for move in legal if board.is_castling(move) or board.is_en_passant(move)]
        move, white = dice.choice(special or legal), board.turn
        origin, target = move.from_square ^ 56, move.to_square ^ 56
        if board.is_castling(move):
            a_file, short = origin - origin % 8, board.is_kingside_castling(move)
            rook = target if board.chess960 else a_file + 7 * short
            twin.apply_castle(origin, a_file + (6 if short else 2), rook, a_file + (5 if short else 3), white)
        else:
            victim = target + (8 if white else -8) if board.is_en_passant(move) else -1
            twin.apply_move(origin, target, white, board.is_capture(move), victim)
        tracker.apply_uci(move)
        board.push(move)
        assert tracker == twin
    assert {at ^ 56 for at in range(64) if tracker.get_slot_at(at) != SLOT_NONE} == set(board.piece_map())


@pytest.mark.parametrize(
    ("fen", "moves", "taken"),
    [
        ("7k/8/8/3pP3/8/8/8/K7", "e5d6", True),
        ("7k/8/8/3pB3/8/8/8/K7", "e5d6", False),
        ("7k/4P3/8/3p4/8/8/8/K7", "e7e8q e8e5 e5d6", False),
    ],
)
def test_only_a_pawn_takes_en_passant(fen, moves, taken):
    assert (tracker_at(fen, moves).get_slot_at(chess.D5 ^ 56) == SLOT_NONE) == taken


def test_a_pawn_whose_promotion_is_undone_takes_en_passant():
    tracker = tracker_at(moves="d7d5 e2e5 e5e8q")
    tracker.undo_move(chess.E5 ^ 56, chess.E8 ^ 56, True, True, captured_slot=StartingSlot.K)
    tracker.apply_uci("e5d6")
    assert not tracker.is_piece_alive(False, StartingSlot.P4)


@pytest.mark.parametrize("move", ["", "e4", "e2e9", "e2e2", "e2e4k", "e4e5", "e1g1", "e1h1", "d1d2", None])
def test_a_refused_move_changes_nothing(move):
    tracker = tracker_at()
    with pytest.raises(IdentityError):
        tracker.apply_uci(move)
    assert tracker == tracker_at(moves="0000")


@pytest.mark.parametrize("duplicate", [PieceTracker.copy, copy.copy, copy.deepcopy])
def test_a_copy_is_equal_and_independent(duplicate):
    tracker = tracker_at(moves="e2e4 d7d5 e4d5")
    twin, keyed = duplicate(tracker), {tracker: "kept"}
    assert twin == tracker
    for each in twin, tracker:
        each.undo_move(36, 27, True, True, captured_slot=StartingSlot.P4)
        assert (twin == tracker) == (each is tracker)
    assert keyed[tracker] == "kept"


def test_like_pieces_that_changed_places_differ():
    assert tracker_at(moves="g1f3 f3g1") == tracker_at() != "a tracker"
    assert tracker_at(moves="g1f3 b1g1 f3b1") != tracker_at()
