"""The rules of international and English draughts."""

import pytest

from piecetrack import SetupError
from piecetrack.games import rules_for
from piecetrack.games.protocol import legal_actions


def perft(position, depth):
    actions = list(legal_actions(position))
    return len(actions) if depth == 1 else sum(perft(position.after(each), depth - 1) for each in actions)


def texts(game, fen):
    position = rules_for(game, fen).start
    return sorted(position.text(action, position) for action in legal_actions(position))


# The international counts are from the World Draughts Forum's perft thread, which counts a capture once
# however many routes it has.
@pytest.mark.parametrize(
    ("game", "fen", "depth", "count"),
    [
        ("draughts", None, 4, 4265),
        ("draughts", "B:W6,9,10,11,20,21,22,23,30,K31,33,37,41,42,43,44,46:BK17,K24", 4, 5432),
        ("draughts", "W:W25,27,28,30,32,33,34,35,37,38:B12,13,14,16,18,19,21,23,24,26", 7, 1944),
        ("draughts", "W:WK31-50:BK1-20", 4, 1399),
        ("draughts", "W:W6-10:B41-45", 4, 7578),
        ("english-draughts", None, 5, 7361),
    ],
)
def test_published_perft_counts(game, fen, depth, count):
    assert perft(rules_for(game, fen).start, depth) == count


@pytest.mark.parametrize(
    ("fen", "moves"),
    [
        ("B:W14,15,23:B10", ["10x17", "10x26"]),  # any capture will do, but it must be finished
        ("B:W10:B14", ["14-17", "14-18"]),  # a man takes only forwards
        ("B:W10:BK14", ["14x7"]),
        ("B:W32:BK4", ["4-8"]),  # a king doesn't fly
        ("B:W26,27:B22", ["22x31"]),  # crowning ends the move
        ("B:W6,7,14,15:BK2", ["2x2"]),  # either way round is one move
    ],
)
def test_english_moves(fen, moves):
    assert texts("english-draughts", fen) == moves


def test_a_man_that_only_passes_the_far_row_is_not_crowned():
    rules = rules_for("draughts", "W:W12:B8,9,40")
    (action,) = legal_actions(rules.start)
    assert rules.start.rearranged(rules.start.after(action).board, 1) == "B:W14:B40"


@pytest.mark.parametrize(
    ("game", "fen", "result"),
    [("draughts", "W:W46:B37,41", "0-1"), ("english-draughts", "B:W5:B", "1-0"), ("draughts", None, "*")],
)
def test_a_side_with_no_move_loses(game, fen, result):
    assert rules_for(game, fen).start.result() == result


@pytest.mark.parametrize("fen", ["W:W51:B1", "W:W1:B1", "W:W31", "W:W9-3:B1", "W:W1-21:B50"])
def test_wrong_starts(fen):
    with pytest.raises(SetupError):
        rules_for("draughts", fen)
