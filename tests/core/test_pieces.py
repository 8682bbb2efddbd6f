import random

import pytest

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


@pytest.mark.parametrize("seed", range(5))
def test_undo_inverts_apply_and_no_piece_is_lost_or_doubled(seed):
    rng = random.Random(seed)
    names, cells = "abcde", range(OFF, 7)
    pieces = PieceMap({name: cell for cell, name in enumerate(names)})
    history = []
    for _ in range(300):
        shifts = [
            Shift(name, pieces.cell_of(name) if rng.random() < 0.9 else rng.choice(cells), rng.choice(cells))
            for name in rng.choices(names, k=rng.randint(1, 3))
        ]
        before = pieces.copy()
        try:
            pieces.apply(shifts)
        except IdentityError:
            assert pieces == before
        else:
            history.append((before, shifts))
        assert sorted(pieces.cells) == list(names)
        standing = sorted((cell, name) for name, cell in pieces.cells.items() if cell != OFF)
        assert standing == [(cell, pieces.piece_at(cell)) for cell in cells if pieces.piece_at(cell)]
    assert len(history) > 30
    for before, shifts in reversed(history):
        pieces.undo(shifts)
        assert pieces == before
