"""How benchmarks/any_board.py judges a decoded game."""

from dataclasses import replace
from importlib import import_module

import pytest
from paths import ROOT

from piecetrack.simulator import Script, simulate

MOVES = (
    "start-straight-1 start-straight-1 start-harbour-1 harbour-1-off start-straight-2 straight-1-straight-2"
)


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module("any_board")


def with_move(game, ply, **changes):
    return replace(
        game, moves=(*game.moves[:ply], replace(game.moves[ply], **changes), *game.moves[ply + 1 :])
    )


def test_each_kind_of_mistake_is_found_at_its_ply(benchmark_module):
    (game,) = simulate([Script(MOVES.split())], benchmark_module.example("race", "tags")).games

    def verdict(*decoded):
        mistake, silent, doubted, questions = benchmark_module.judge(game, decoded)
        return mistake and mistake.ply, silent, doubted, questions

    wrong = with_move(game, 1, piece="green:car")
    set_up_again = replace(game, moves=(), asides=(), position=game.placed, stacks=game.placed_stacks)
    assert verdict(game) == verdict(game, set_up_again) == (None, False, False, 0)
    assert verdict(with_move(game, 0, sure=False)) == (None, False, True, 1)
    assert verdict(wrong) == (1, True, False, 0)
    assert verdict(with_move(wrong, 2, sure=False)) == (1, False, False, 1)
    assert verdict(with_move(wrong, 3, sure=False)) == (1, True, False, 1)
    assert verdict(with_move(game, 1, captured=("red:car",)))[0] == 1
    assert verdict(replace(game, asides=()))[0] == 3
    assert verdict(replace(game, stacks={}))[0] == verdict(game, game)[0] == 5
    assert verdict() == (0, True, False, 0)
