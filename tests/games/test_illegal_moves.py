"""An illegal move says why it is illegal."""

import random

import chess
import pytest

from piecetrack import Setup
from piecetrack.games.positions import start_nodes


@pytest.mark.parametrize(
    ("fen", "move", "why"),
    [
        (None, "e7e5", "it was White's turn"),
        (None, "c1c4", "a bishop doesn't move like that"),
        (None, "g1g3", "a knight doesn't move like that"),
        (None, "a1a7", "the pawn on a2 is in the way"),
        (None, "e2e5", "a pawn doesn't move like that"),
        (None, "e2d3", "a pawn moves diagonally only to capture"),
        ("4k3/8/8/8/8/4n3/4P3/K7 w - - 0 1", "e2e4", "the knight on e3 is in the way"),
        ("4k3/8/8/8/8/4P3/8/K7 w - - 0 1", "e3e5", "a pawn moves two squares only from its starting square"),
        ("r3k3/p7/P7/8/8/8/8/7K b - - 0 1", "a8a1", "the pawn on a7 is in the way"),
        ("4r1k1/8/8/8/8/8/P7/4K3 w - - 0 1", "a2a3", "it leaves the king in check"),
        ("4r1k1/8/8/8/8/8/4N3/4K3 w - - 0 1", "e2c3", "it puts the king in check"),
        ("4r1k1/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1", "the king may not castle out of check"),
        ("5rk1/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1", "the king may not castle through check"),
        ("2r3k1/8/8/8/8/8/8/R3K3 w Q - 0 1", "e1c1", "the king may not castle into check"),
        ("6k1/8/8/8/8/8/8/R3K2R w Q - 0 1", "e1g1", "the king or that rook has already moved"),
    ],
)
def test_the_reason_names_the_games_squares_however_the_board_lies(fen, move, why):
    setup = Setup(start=fen)
    for node in start_nodes(setup.rules, setup.layout):
        origin, target = (node.rotation.onto_board[chess.parse_square(name)] for name in (move[:2], move[2:]))
        assert node.position.illegal_actions(origin, target)[-1].why_illegal == why


def test_every_illegal_move_has_a_reason_even_after_other_illegal_moves():
    chance, position = random.Random(1), Setup().rules.start
    for _ in range(40):
        pairs = ((origin, target) for origin in chess.SQUARES for target in chess.SQUARES)
        actions = [action for pair in pairs for action in position.illegal_actions(*pair)]
        assert all(action.why_illegal for action in actions)
        position = position.after(chance.choice(actions))


@pytest.mark.parametrize(
    ("start", "why"),
    [("W:W32,46:B27", "a capture was compulsory"), ("W:W32:B27,17", "a longer capture was compulsory")],
)
def test_draughts_names_the_capture_that_was_overlooked(start, why):
    position = Setup(game="draughts", start=start).rules.start
    actions = [
        each for origin in range(100) for to in range(100) for each in position.illegal_actions(origin, to)
    ]
    assert why in {action.why_illegal for action in actions}
