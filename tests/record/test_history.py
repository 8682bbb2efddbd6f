"""The position at any ply, in every game: each piece is in exactly one place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piecetrack import CommandError, Setup
from piecetrack.core.layout import OFF
from piecetrack.record.edits import from_moves, parse_move, with_moves
from piecetrack.record.history import History

FREE = Setup(
    game="free", size=(3, 3), pieces=("red:fox", "red:cub", "blue:hen", "blue:hen"), start="a1 b1 b3 c3"
)
SETUPS = [
    Setup(),
    Setup(start="r3k2r/1P3pp1/8/4P3/2p5/8/1P4p1/R3K2R w KQkq - 0 1"),
    Setup(game="chess960", start="rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w HAha - 0 1"),
    Setup(game="draughts"),
    Setup(game="english-draughts"),
    Setup(game="go", size=(9, 9)),
    FREE,
]


def playable(history, plies):
    if history.rules:
        return sorted(history.legal_moves(plies))
    names, cells = history.setup.layout.names, history.placement(plies).cells.values()
    return [names[cell] + name for cell in cells if cell != OFF for name in names if name != names[cell]]


@st.composite
def histories(draw, setup):
    """Random moves, now and then played in place of the last few."""
    history = from_moves(setup, ())
    for _ in range(draw(st.integers(0, 24))):
        plies = max(len(history.game.moves) - draw(st.sampled_from([0, 0, 0, 0, 0, 2])), 0)
        if moves := playable(history, plies):
            history = with_moves(history, plies, [draw(st.sampled_from(moves))], 0)
    return history


@pytest.mark.parametrize("setup", SETUPS, ids=lambda setup: setup.game)
@settings(max_examples=12)
@given(data=st.data())
def test_each_piece_is_in_exactly_one_place_at_every_ply(setup, data):
    history = data.draw(histories(setup))
    afresh, cells = History(setup, history.game), dict(history.placement(0).cells)
    for plies in range(len(history.game.moves) + 1):
        game = history.game_until(plies)
        assert sorted([*game.position.values(), *game.off]) == sorted(cells)
        assert history.placement(plies) == afresh.placement(plies)
        assert history.placement(plies).cells == cells
        assert set(game.off) == {piece for move in game.moves for piece in move.captured}
        if plies < len(history.game.moves):
            cells |= history.changed_by(plies).cells
    assert game == history.game


def test_a_game_with_no_rules_has_empty_answers_to_questions_of_rules():
    history = from_moves(FREE, ["a1b3"])
    assert (history.side_to_move(1), history.legal_moves(1), history.promotions(0)) == (None, {}, {})
    assert (history.move_number(0), history.game.moves[0].text, history.game.off) == (
        "1.",
        "a1xb3",
        ("blue:hen1",),
    )


@pytest.mark.parametrize(
    ("setup", "spelled", "cause"),
    [
        (Setup(), "Nf6", r"not a legal move for white at 1\."),
        (FREE, "b2c2", "no piece stood on b2"),
        (FREE, "a1", "such as a1b2"),
    ],
)
def test_a_move_that_cannot_be_played_is_refused(setup, spelled, cause):
    with pytest.raises(CommandError, match=cause):
        parse_move(from_moves(setup, ()), 0, spelled, 0, 0)
