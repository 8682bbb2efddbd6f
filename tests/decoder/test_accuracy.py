"""Accuracy and calibration on seeded games. The bounds are a little below what the decoder reaches.

The games are random, and so harder than real ones: the decoder's sense of good moves is of no use.
"""

from functools import cache
from statistics import fmean

import pytest
from scripted_board import moves_of

from piecetrack import Setup, decode
from piecetrack.simulator import random_script, simulate

pytestmark = pytest.mark.slow

GAMES, PLIES = 12, 36
BOARDS = {
    "marginal Hall switches": ("presence", {"physics": "hall", "quality": 0, "real_habits": True}),
    "marginal reed switches": ("presence", {"physics": "reed", "quality": 0}),
    "marginal two-pole sensors": ("colour", {"physics": "two-pole", "quality": 0}),
    "blitz on pads": ("touch", {"style": "blitz"}),
    "a dead pad": ("touch", {"faults": ["dead"]}),
}


@cache
def played(board):
    """The true game and the decoded one, for each seed."""
    sensor, options = BOARDS[board]
    setup, pairs = Setup(sensor=sensor), []
    for seed in range(GAMES):
        simulation = simulate([random_script(setup, seed, PLIES)], setup, seed=seed, **options)
        pairs.append((simulation.games[0], decode(simulation.readings, setup)[0]))
    return pairs


def all_games():
    return [pair for board in BOARDS for pair in played(board)]


def is_exact(true, game):
    return moves_of(true) == moves_of(game)


@pytest.mark.parametrize(("board", "least"), list(zip(BOARDS, (8, 7, 8, 7, 10), strict=True)))
def test_most_games_are_exact(board, least):
    assert sum(is_exact(*pair) for pair in played(board)) >= least


def test_hardly_any_game_is_wrong_and_sure():
    assert sum(game.sure and not is_exact(true, game) for true, game in all_games()) <= 1


def test_the_games_are_as_often_right_as_they_say():
    claimed = fmean(game.confidence for _, game in all_games())
    assert claimed == pytest.approx(fmean(is_exact(*pair) for pair in all_games()), abs=0.15)


def test_doubt_is_kept_for_the_moves_that_deserve_it():
    verdicts = {True: [], False: []}
    for true, game in all_games():
        for played_move, move in zip(true.moves, game.moves, strict=False):
            verdicts[move.sure].append(played_move.move == move.move)
            if played_move.move != move.move:
                break
    assert len(verdicts[False]) < GAMES * len(BOARDS) / 2
    assert fmean(verdicts[True]) > 0.996
    assert 0.35 < fmean(verdicts[False]) < 0.95
