"""Choosing a round's games when there are more than Lichess keeps."""

import asyncio
import gc
import weakref
from dataclasses import replace
from types import SimpleNamespace

import pytest

from piecetrack import Setup
from piecetrack.plugins.lichess.round_games import RoundGames
from piecetrack.plugins.lichess.round_ids import RoundIdFile
from piecetrack.record.game import Move
from piecetrack.record.stored_game import StoredGame, unplayed_game

SETUP = Setup(game="chess")


def played(number):
    game = unplayed_game(SETUP, 0)
    return StoredGame(number, SETUP, replace(game, moves=(Move("e2e4", "e4", "", (), 0, 0, True),)))


def update(stored_game):
    connection = SimpleNamespace(connected=True)
    return SimpleNamespace(stored_game=stored_game, last_played=None, earlier_games=(), connection=connection)


@pytest.mark.parametrize(("collects_every", "listed_before"), [(1, 0), (1000, 0), (1, 120)])
def test_the_first_hundred_are_pushed_and_the_rest_are_not_held(tmp_path, collects_every, listed_before):
    async def run():
        id_file, held = RoundIdFile(tmp_path, "round"), []
        for number in range(1, listed_before + 1):
            id_file.add(number)
        games = RoundGames(SimpleNamespace(game=played), id_file, 60)
        games.on_update(update(StoredGame(1, SETUP, unplayed_game(SETUP, 0))))
        for number in range(1, 251):
            stored_game = played(number)
            held.append(weakref.ref(stored_game))
            games.on_update(update(stored_game))
            if number % collects_every == 0:
                await games.collect()
        gc.collect()
        assert sum(reference() is not None for reference in held) <= 101
        assert [each.number for each in await games.collect()] == list(range(1, 101))
        assert games.left_out == 250

    asyncio.run(run())
