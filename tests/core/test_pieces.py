"""The map of which piece is on which cell."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF
from piecetrack.core.pieces import PieceMap, Shift

CELLS = {"a": 0, "b": 1, "c": OFF}


def test_two_pieces_can_not_start_on_one_cell():
    with pytest.raises(IdentityError):
        PieceMap({"a": 0, "b": 0})


def test_pieces_swap():
    pieces = PieceMap(CELLS)
    pieces.apply([Shift("a", 0, 1), Shift("b", 1, 0)])
    assert (pieces.piece_at(0), pieces.piece_at(1)) == ("b", "a")


def test_a_new_name_enters_from_off_and_stays_known():
    pieces = PieceMap({})
    pieces.apply([Shift("stone", OFF, 4)])
    assert pieces.piece_at(4) == "stone"
    pieces.undo([Shift("stone", OFF, 4)])
    assert pieces.cells == {"stone": OFF}


@pytest.mark.parametrize(
    "shifts",
    [
        [Shift("a", 0, 1)],
        [Shift("a", 1, 2)],
        [Shift("a", OFF, 2)],
        [Shift("a", 0, 2), Shift("b", 1, 2)],
        [Shift("a", 0, 2), Shift("a", 0, 3)],
        [Shift("a", 0, 2), Shift("c", OFF, 1)],
    ],
)
def test_a_refused_move_changes_nothing(shifts):
    pieces = PieceMap(CELLS)
    with pytest.raises(IdentityError):
        pieces.apply(shifts)
    assert pieces.cells == CELLS
    assert [pieces.piece_at(cell) for cell in range(4)] == ["a", "b", None, None]


def test_renaming():
    pieces = PieceMap(CELLS)
    for piece, name in [("a", "b"), ("nobody", "c")]:
        with pytest.raises(IdentityError):
            pieces.rename(piece, name)
    pieces.rename("a", "c")
    assert pieces.cells == {"b": 1, "c": 0}
    assert pieces.piece_at(0) == "c"


NAMES, GRID = "abcdefg", range(7)
names, cells = st.sampled_from(NAMES), st.sampled_from([OFF, *GRID])


class AnyOperations(RuleBasedStateMachine):
    """Moves, undos and renamings, allowed or not, beside a plain dictionary of where each piece should be."""

    def __init__(self):
        super().__init__()
        self.expected = {name: cell for cell, name in enumerate("abcde")}
        self.pieces = PieceMap(self.expected)
        self.history = []

    @rule(moves=st.lists(st.tuples(names, st.none() | st.none() | cells, cells), min_size=1, max_size=3))
    def apply(self, moves):
        shifts = [Shift(name, self.pieces.cell_of(name) if at is None else at, to) for name, at, to in moves]
        after = self.expected | {piece: target for piece, _, target in shifts}
        standing = [cell for cell in after.values() if cell != OFF]
        if (
            len(set(standing)) == len(standing)
            and len({shift.piece for shift in shifts}) == len(shifts)
            and all(self.expected.get(piece, OFF) == origin for piece, origin, _ in shifts)
        ):
            self.history.append((self.pieces.copy(), shifts))
            self.pieces.apply(shifts)
            self.expected = after
        else:
            with pytest.raises(IdentityError):
                self.pieces.apply(shifts)

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        before, shifts = self.history.pop()
        self.pieces.undo(shifts)
        self.expected = dict.fromkeys(self.expected, OFF) | before.cells

    @rule(piece=names, name=names)
    def rename(self, piece, name):
        if piece in self.expected and self.expected.get(name, OFF) == OFF:
            self.pieces.rename(piece, name)
            self.expected[name] = self.expected.pop(piece)
            self.history.clear()
        else:
            with pytest.raises(IdentityError):
                self.pieces.rename(piece, name)

    @invariant()
    def each_piece_is_in_exactly_one_place(self):
        assert self.pieces.cells == self.expected
        standing = sorted((cell, name) for name, cell in self.expected.items() if cell != OFF)
        assert standing == [(cell, self.pieces.piece_at(cell)) for cell in GRID if self.pieces.piece_at(cell)]


TestAnyOperations = AnyOperations.TestCase
TestAnyOperations.settings = settings(max_examples=30, stateful_step_count=40)
