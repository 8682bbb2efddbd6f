"""The public tracker of which chess piece stands on which square."""

import doctest

import chess
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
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


squares = st.integers(0, 63)


class AnyOperations(RuleBasedStateMachine):
    """Moves, captures, castling, undos and reveals. Some are refused, and then change nothing."""

    @initialize(fen=st.sampled_from([chess.STARTING_FEN, "r4rk1/pp3ppp/2n2n2/3p4/3P4/2N2N2/PP3PPP/R4RK1"]))
    def set_up(self, fen):
        self.tracker = from_fen(fen)
        self.is_white = {at ^ 56: piece.color for at, piece in chess.Board(fen).piece_map().items()}
        self.history = []

    def pick(self, number):
        """One of the occupied squares."""
        return sorted(self.is_white)[number % len(self.is_white)]

    def attempt(self, method, *arguments):
        before = state(self.tracker)
        try:
            method(*arguments)
        except IdentityError:
            assert state(self.tracker) == before
            return None
        return before

    @rule(mover=squares, to=squares, victim=st.none() | squares, lands_on_victim=st.booleans())
    def move(self, mover, to, victim, lands_on_victim):
        origin, is_capture = self.pick(mover), victim is not None
        side, victim = self.is_white[origin], self.pick(victim or 0)
        target = victim if lands_on_victim else to
        move, slot = (origin, target, side, is_capture, victim, not side), self.tracker.get_slot_at(victim)
        if before := self.attempt(self.tracker.apply_move, *move):
            self.history.append((before, self.is_white.copy(), self.tracker.undo_move, (*move, slot)))
            for square in (origin, victim)[: 1 + is_capture]:
                del self.is_white[square]
            self.is_white[target] = side

    @rule(king=squares, king_to=squares, rook=squares, rook_to=squares)
    def castle(self, king, king_to, rook, rook_to):
        king, rook = self.pick(king), self.pick(rook)
        side = self.is_white[king]
        move = king, king_to, rook, rook_to, side
        if before := self.attempt(self.tracker.apply_castle, *move):
            self.history.append((before, self.is_white.copy(), self.tracker.undo_castle, move))
            del self.is_white[king], self.is_white[rook]
            self.is_white |= {king_to: side, rook_to: side}

    @rule(piece=squares, slot=st.sampled_from(StartingSlot))
    def reveal(self, piece, slot):
        if self.attempt(self.tracker.reveal, self.pick(piece), slot):
            assert self.tracker.get_slot_at(self.pick(piece)) == slot
            self.history.clear()

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        before, self.is_white, method, arguments = self.history.pop()
        method(*arguments)
        assert state(self.tracker) == before

    @invariant()
    def each_piece_is_in_exactly_one_place(self):
        slots = [self.tracker.get_slot_at(square) for square in range(64)]
        assert {square for square, slot in enumerate(slots) if slot != SLOT_NONE} == self.is_white.keys()
        rows = zip((WHITE, BLACK), reverse_map(self.tracker), strict=True)
        named = [(at, side, slot) for side, row in rows for slot, at in enumerate(row) if at >= 0]
        assert sorted(named) == [(at, self.is_white[at], slot) for at, slot in enumerate(slots) if slot >= 0]


TestAnyOperations = AnyOperations.TestCase
TestAnyOperations.settings = settings(max_examples=25, stateful_step_count=40)


def test_the_example_in_the_manual():
    text = (ROOT / "docs" / "identity.md").read_text()
    example = text.split("```pycon\n")[1].split("```")[0]
    test = doctest.DocTestParser().get_doctest(example, {}, "identity.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed
