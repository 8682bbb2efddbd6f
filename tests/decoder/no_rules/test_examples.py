"""Simulated untidy play of the two examples. `benchmarks/any_board.py` gives the figures."""

from dataclasses import replace

import pytest
from free_play import moves_and_pieces
from paths import ROOT

from piecetrack import decode, read_game_file
from piecetrack.simulator import random_script, simulate


@pytest.mark.parametrize("sensor", ["tag", pytest.param("touch", marks=pytest.mark.slow)])
@pytest.mark.parametrize("example", ["race", "hex-skirmish"])
def test_nearly_every_game_is_exact_and_none_is_wrong_and_sure(example, sensor):
    setup = replace(read_game_file(ROOT / "examples" / f"{example}.toml"), sensor=sensor)
    wrong = []
    for seed in range(8):
        simulation = simulate([random_script(setup, seed, 30)], setup, style="club", seed=seed)
        game, true = decode(simulation.readings, setup)[0], simulation.games[0]
        if (moves_and_pieces(game), game.asides) != (moves_and_pieces(true), true.asides):
            wrong.append(game)
    assert len(wrong) <= (2 if sensor == "touch" else 0) and not any(game.sure for game in wrong)


HEXES = replace(read_game_file(ROOT / "examples" / "hex-skirmish.toml"), sensor="tag")


@pytest.mark.parametrize("stood_ms", [1000, 2100])
def test_a_piece_that_is_tried_and_then_captures_far_away_makes_one_move(stood_ms):
    readings = [(10_000, "b2", "0"), (10_700, "a4", "04A5EE"), (10_700 + stood_ms, "a4", "0")]
    readings += [(11_200 + stood_ms, "g2", "04A5EE"), (40_000, "h2", "0"), (40_600, "h5", "04B482")]
    (game,) = decode(readings, HEXES)
    assert moves_and_pieces(game) == [("b2-g2", "red:scout", "blue:hound"), ("h2-h5", "blue:guard")]


def test_a_last_capture_on_a_start_cell_is_not_lost_in_clearing_without_a_warning():
    simulation = simulate([random_script(HEXES, 70, 40)], HEXES, style="club", seed=70)
    game, true = decode(simulation.readings, HEXES)[0], simulation.games[0]
    assert true.moves[-1].move == "e1-h2"
    assert moves_and_pieces(game) == moves_and_pieces(true) or not game.sure
