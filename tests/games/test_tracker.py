import doctest
import random

import chess
import pytest
from paths import ROOT

from piecetrack.core.errors import IdentityError
from piecetrack.games.chess.tracker import SLOT_NONE, SLOT_UNKNOWN, PieceTracker, StartingSlot

WHITE, BLACK = True, False


def at(name):
    return chess.parse_square(name) ^ 56


def from_fen(fen):
    tracker = PieceTracker()
    tracker.init_from_fen(fen)
    return tracker


def reverse_map(tracker):
    return [[tracker.get_square_for_slot(side, slot) for slot in StartingSlot] for side in (WHITE, BLACK)]


def state(tracker):
    return str(tracker), reverse_map(tracker)


@pytest.fixture
def tracker():
    tracker = PieceTracker()
    tracker.init_starting_position()
    return tracker


def test_the_numbers_are_fixed(tracker):
    assert (SLOT_NONE, SLOT_UNKNOWN, StartingSlot.R1, StartingSlot.K, StartingSlot.P8) == (-1, -2, 0, 7, 15)
    assert [tracker.get_slot_at(square) for square in range(8)] == [0, 4, 2, 6, 7, 3, 5, 1]
    assert tracker.get_square_for_slot(WHITE, StartingSlot.R2) == 63
    assert tracker.get_slot_at(at("e4")) == SLOT_NONE


def test_the_start_is_the_same_however_it_is_given(tracker):
    twin = PieceTracker()
    twin.init_from_reverse_map(reverse_map(tracker))
    assert state(tracker) == state(twin) == state(from_fen(chess.STARTING_FEN))
    assert state(tracker) == state(from_fen(chess.STARTING_BOARD_FEN))


def test_clearing(tracker):
    tracker.clear()
    assert state(tracker) == state(PieceTracker())
    assert not tracker.is_piece_alive(WHITE, StartingSlot.K)


def test_a_capture_by_black_needs_no_more_than_the_defaults(tracker):
    before = state(tracker)
    tracker.apply_move(at("d8"), at("d2"), BLACK, True)
    assert tracker.get_slot_at(at("d2")) == StartingSlot.Q
    assert tracker.get_square_for_slot(WHITE, StartingSlot.P4) == -1
    assert tracker.is_piece_alive(BLACK, StartingSlot.P4)
    tracker.undo_move(at("d8"), at("d2"), BLACK, True, -1, False, StartingSlot.P4)
    assert state(tracker) == before


def test_en_passant(tracker):
    tracker.apply_move(at("e2"), at("e5"), WHITE, False)
    tracker.apply_move(at("d7"), at("d5"), BLACK, False)
    before = state(tracker)
    tracker.apply_move(at("e5"), at("d6"), WHITE, True, at("d5"), BLACK)
    assert (tracker.get_slot_at(at("d5")), tracker.get_slot_at(at("d6"))) == (SLOT_NONE, StartingSlot.P5)
    tracker.undo_move(at("e5"), at("d6"), WHITE, True, at("d5"), BLACK, StartingSlot.P4)
    assert state(tracker) == before


@pytest.mark.parametrize(
    ("rank", "king", "rook"), [("4K2R", "e1", "h1"), ("6KR", "g1", "h1"), ("4KR2", "e1", "f1")]
)
def test_castling_in_two_halves(rank, king, rook):
    tracker = from_fen(f"k7/8/8/8/8/8/8/{rank} w K - 0 1")
    before = state(tracker)
    tracker.apply_move(at(king), at("g1"), WHITE, False)
    tracker.apply_rook_castle(at(rook), at("f1"), WHITE)
    assert tracker.get_slot_at(at("f1")) == StartingSlot.R2
    tracker.undo_rook_castle(at(rook), at("f1"), WHITE)
    tracker.undo_move(at(king), at("g1"), WHITE, False, -1, False, SLOT_NONE)
    assert state(tracker) == before


@pytest.mark.parametrize(
    ("rank", "king", "rook"),
    [("5KR1", "f1", "g1"), ("6KR", "g1", "h1"), ("4KR2", "e1", "f1"), ("4K1R1", "e1", "g1")],
)
def test_chess960_castling_at_once(rank, king, rook):
    tracker = from_fen(f"k7/8/8/8/8/8/8/{rank} w {rook[0].upper()} - 0 1")
    before = state(tracker)
    squares = at(king), at("g1"), at(rook), at("f1")
    tracker.apply_castle(*squares, WHITE)
    assert (tracker.get_slot_at(at("f1")), tracker.get_slot_at(at("g1"))) == (StartingSlot.R2, StartingSlot.K)
    tracker.undo_castle(*squares, WHITE)
    assert state(tracker) == before


def test_chess960_is_told_from_the_fen_or_by_the_caller():
    assert from_fen("bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR").get_slot_at(at("a8")) == StartingSlot.B1
    assert from_fen("k7/8/8/8/3B4/8/8/5KR1 w G - 0 1").get_slot_at(at("d4")) == SLOT_UNKNOWN
    tracker = from_fen("k7/8/8/8/3B4/8/8/5KR1")
    assert tracker.get_slot_at(at("d4")) == StartingSlot.B1
    tracker.init_from_fen("k7/8/8/8/3B4/8/8/5KR1", chess960=True)
    assert tracker.get_slot_at(at("d4")) == SLOT_UNKNOWN


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("apply_move", (at("e4"), at("e5"), WHITE, False)),
        ("apply_move", (at("e2"), at("e4"), BLACK, False)),
        ("apply_move", (at("e2"), at("e7"), WHITE, False)),
        ("apply_move", (at("e2"), at("e4"), WHITE, True)),
        ("apply_move", (at("e2"), at("d2"), WHITE, True)),
        ("apply_move", (at("e2"), at("e7"), WHITE, True, at("e7"), WHITE)),
        ("apply_move", (at("e2"), at("e7"), WHITE, True, at("d7"))),
        ("apply_move", (at("e2"), at("e7"), WHITE, True, -2)),
        *(("apply_move", (at("e2"), square, WHITE, False)) for square in (-1, 64, "e4", 36.0, None)),
        ("apply_rook_castle", (at("h1"), at("f1"), WHITE)),
        ("apply_castle", (at("e1"), at("e4"), at("h1"), at("f1"), WHITE)),
        ("apply_castle", (at("e1"), at("e4"), at("e1"), at("f4"), WHITE)),
        ("undo_move", (at("e2"), at("e4"), WHITE, False, -1, False, SLOT_NONE)),
        *(
            ("undo_move", (at("e4"), at("e2"), WHITE, True, -1, False, slot))
            for slot in (StartingSlot.P1, SLOT_NONE, SLOT_UNKNOWN, 16)
        ),
        ("reveal", (at("e4"), StartingSlot.Q)),
        ("reveal", (at("e2"), StartingSlot.Q)),
        ("get_slot_at", (-1,)),
        ("get_square_for_slot", (WHITE, -1)),
        ("init_from_fen", ("8/8",)),
        ("init_from_reverse_map", ([[0] * 16, [-1] * 16],)),
        ("init_from_reverse_map", ([[-2] * 16, [-1] * 16],)),
        ("init_from_reverse_map", ([[-1] * 16],)),
        ("init_from_reverse_map", ([-1] * 32,)),
    ],
)
def test_a_refusal_changes_nothing(tracker, method, arguments):
    before = state(tracker)
    with pytest.raises(IdentityError):
        getattr(tracker, method)(*arguments)
    assert state(tracker) == before


def test_an_undo_can_not_bring_back_another_victim(tracker):
    tracker.apply_move(at("a1"), at("a7"), WHITE, True)
    tracker.apply_move(at("a7"), at("b7"), WHITE, True)
    with pytest.raises(IdentityError, match="captured on a7"):
        tracker.undo_move(at("a7"), at("b7"), WHITE, True, -1, False, StartingSlot.P1)


def test_an_unknown_piece_is_captured_restored_and_revealed():
    tracker = from_fen("4k3/8/2n2n2/8/8/8/8/3QK3")
    tracker.apply_move(at("d1"), at("c6"), WHITE, True)
    tracker.undo_move(at("d1"), at("c6"), WHITE, True, at("c6"), BLACK, SLOT_UNKNOWN)
    assert tracker.get_slot_at(at("c6")) == SLOT_UNKNOWN
    assert not tracker.is_piece_alive(BLACK, StartingSlot.N1)
    tracker.reveal(at("c6"), StartingSlot.N1)
    assert tracker.get_square_for_slot(BLACK, StartingSlot.N1) == at("c6")
    with pytest.raises(IdentityError, match="already on the board"):
        tracker.reveal(at("f6"), StartingSlot.N1)
    tracker.apply_move(at("d1"), at("c6"), WHITE, True)
    with pytest.raises(IdentityError, match="was captured"):
        tracker.reveal(at("f6"), StartingSlot.N1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("fen", [chess.STARTING_FEN, "r4rk1/pp3ppp/2n2n2/3p4/3P4/2N2N2/PP3PPP/R4RK1"])
def test_undo_inverts_apply_and_no_piece_is_lost_or_doubled(fen, seed):
    rng = random.Random(seed)
    tracker = from_fen(fen)
    count = chess.Board(fen).occupied.bit_count()
    history = []
    for _ in range(300):
        origin, target, victim = (rng.randrange(64) for _ in range(3))
        victim = rng.choice([target, victim])
        is_white, is_capture = rng.random() < 0.5, rng.random() < 0.5
        move = origin, target, is_white, is_capture, victim, not is_white
        before, slot = state(tracker), tracker.get_slot_at(victim)
        try:
            tracker.apply_move(*move)
        except IdentityError:
            assert state(tracker) == before
            continue
        history.append((before, move, slot))
        count -= is_capture
        slots = [tracker.get_slot_at(square) for square in range(64)]
        assert 64 - slots.count(SLOT_NONE) == count
        named = [
            (square, slot) for row in reverse_map(tracker) for slot, square in enumerate(row) if square >= 0
        ]
        assert sorted(named) == [(square, slot) for square, slot in enumerate(slots) if slot >= 0]
    assert len(history) > 5
    for before, move, slot in reversed(history):
        tracker.undo_move(*move, slot)
        assert state(tracker) == before


def test_the_example_in_the_manual():
    text = (ROOT / "docs" / "identity.md").read_text()
    example = text.split("```pycon\n")[1].split("```")[0]
    test = doctest.DocTestParser().get_doctest(example, {}, "identity.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed
