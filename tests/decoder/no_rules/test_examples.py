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
