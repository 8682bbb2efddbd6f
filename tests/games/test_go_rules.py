"""The rules of Go, checked against `sgfmill`."""

import random
from collections import Counter

import pytest
from sgfmill.boards import Board

from piecetrack import SetupError
from piecetrack.core.layout import cells_in
from piecetrack.games import rules_for
from piecetrack.games.protocol import PASS


def compare_with_sgfmill(seed, side, plies):
    """Try random points on both boards, and count what came of them."""
    rng, seen = random.Random(seed), Counter()
    position, board, ko = rules_for("go", None, (side, side)).start, Board(side), None
    while position.ply < plies:
        point = rng.choice([at for at in range(side**2) if board.get(*divmod(at, side)) is None])
        if ko and rng.random() < 0.5:  # chance alone would seldom try to retake
            point = ko[0] * side + ko[1]
        place, trial = divmod(point, side), board.copy()
        next_ko = trial.play(*place, "bw"[position.turn])
        refusal = "ko" if place == ko else "suicide" if trial.get(*place) is None else None
        actions = position.entries(1 << point)
        assert bool(actions) != bool(refusal)
        seen[refusal or ("capture" if actions[0].taken else "plain")] += 1
        if actions:
            position, board, ko = position.after(actions[0]), trial, next_ko
        elif rng.random() < 0.2:
            position, ko = position.after(PASS), None
        stones = zip("bw", position.stones, strict=True)
        ours = {(colour, divmod(at, side)) for colour, own in stones for at in cells_in(own)}
        assert ours == set(board.list_occupied_points())
    return seen


def test_random_games_agree_with_sgfmill():
    seen = sum((compare_with_sgfmill(seed, 9, 250) for seed in range(6)), Counter())
    assert min(seen[kind] for kind in ("ko", "suicide", "capture")) > 0


@pytest.mark.parametrize(
    ("side", "handicap", "stones"),
    [
        (19, "2", "d4,p16"),
        (19, "3", "d4,p4,p16"),
        (19, "6", "d4,p4,d10,p10,d16,p16"),
        (19, "8", "d4,j4,p4,d10,p10,d16,j16,p16"),
        (13, "5", "d4,j4,g7,d10,j10"),
        (9, "9", "c3,e3,g3,c5,e5,g5,c7,e7,g7"),
    ],
)
def test_handicap_points(side, handicap, stones):
    assert rules_for("go", handicap, (side, side)).fen == f"W:B{stones}:W"


@pytest.mark.parametrize("start", ["10", "W:Bd4", "W:Bd4:Wd4", "W:Bt1:W", "B:Ba1:Wa2,b1"])
def test_wrong_starts(start):
    with pytest.raises(SetupError):
        rules_for("go", start)
