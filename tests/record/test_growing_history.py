"""A history that reuses an earlier one's work gives the same answers as one made afresh."""

from dataclasses import replace
from random import Random

import pytest
from scripted_board import random_game

from piecetrack import Setup
from piecetrack.record.edits import from_moves
from piecetrack.record.game import Aside
from piecetrack.record.history import History

FOX_AND_HEN = Setup(game="free", size=(3, 3), pieces=("red:fox", "blue:hen"), start="a1 c3")


@pytest.mark.parametrize(
    ("setup", "moves", "asides"),
    [
        (Setup(), random_game(1, 40), ()),
        (Setup(game="go", size=(9, 9)), ["a1", "a2", "c3", "b1", "pass", "e5"], ()),
        (
            FOX_AND_HEN,
            ["a1b1", "c3c2", "b1b2", "b2a2", "c2c1"],
            (Aside(3, "blue:hen", None), Aside(4, "blue:hen", "c2")),
        ),
    ],
)
def test_versions_of_a_game_in_any_order(setup, moves, asides):
    rng, game = Random(0), from_moves(setup, moves).game
    doubted = tuple(replace(move, sure=rng.random() < 0.7) for move in game.moves)
    wholes = [History(setup, replace(game, moves=each, asides=asides)) for each in (game.moves, doubted)]
    history = None
    for _ in range(60):
        version = rng.choice(wholes).game_until(rng.randint(0, len(moves)))
        history, fresh = History(setup, version, history), History(setup, version)
        assert history.plies_in_doubt == fresh.plies_in_doubt
        for plies in range(len(version.moves) + 1):
            assert history.placement(plies) == fresh.placement(plies)
