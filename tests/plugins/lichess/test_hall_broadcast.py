"""Pushing a hall's rounds to a fake Lichess."""

import asyncio
import json
import shutil

import pytest
from fake_lichess import ROUND, TOKEN
from listings import KING_LEAPS, put
from live_table import QUICK
from paths import SAMPLES

from piecetrack import PiecetrackError
from piecetrack.plugins.lichess.hall_broadcast import HallBroadcast
from piecetrack.server.hall.listing import HallListing

pytestmark = pytest.mark.slow


@pytest.fixture
def listing():
    listing = HallListing()
    listing.current = 1
    return listing


@pytest.fixture
def push(lichess, listing, tmp_path, monkeypatch):
    """Runs the broadcast until its last push, and gives its messages."""
    monkeypatch.setenv("LICHESS_TOKEN", TOKEN)

    def push(*targets):
        async def run():
            async with HallBroadcast(lichess.url, targets or [ROUND], said.append, QUICK).pushing(
                listing, tmp_path
            ):
                await asyncio.sleep(0)

        said = []
        listing.watchers.clear()
        asyncio.run(run())
        return said

    return push


def headers(lichess, name):
    return [game.headers[name] for game in lichess.round]


def test_games_keep_their_places_through_restarts_and_renumbering(lichess, listing, push):
    site = {"Site": "The club"}
    put(listing, "a", "e4 e5", number=1, tags=site)
    put(listing, "b", "e4", number=2, tags=site)
    put(listing, "c", number=3, result="0-1", forfeit="0-1")
    assert push() == []
    put(listing, "a", "e4 e5", number=2, tags=site, continuation=KING_LEAPS, result="1-0")
    put(listing, "b", "e4 c5", number=1, tags=site)
    assert push() == []
    assert lichess.round_moves() == ["e4 e5", "e4 c5", ""]
    assert headers(lichess, "Result") == ["1-0", "*", "--+"]
    assert headers(lichess, "Board") == ["2", "1", "3"]


def test_the_next_round_does_not_overwrite_the_last(lichess, listing, push, tmp_path):
    put(listing, "a", "e4")
    push()
    stored = json.loads((tmp_path / "broadcasts.json").read_text())
    assert stored == json.loads((SAMPLES / "broadcasts-version-1.json").read_text())
    shutil.copy(SAMPLES / "broadcasts-version-1.json", tmp_path / "broadcasts.json")
    put(listing, "a", "e4 e5")
    put(listing, "b", "d4", round=2)
    listing.current = 2
    assert push() == ["Round 2 is not broadcast: start the hall again with another --broadcast for it"]
    assert lichess.round_moves() == ["e4 e5"]


def test_a_round_of_more_than_a_hundred_games_is_cut_with_a_warning(lichess, listing, push):
    for number in range(1, 103):
        put(listing, f"b{number}", number=number, round=3)
    listing.current = 3
    assert push(f"3={ROUND}") == [f"Broadcast {ROUND}: Lichess takes only the first 100 games"]
    assert headers(lichess, "Board") == [str(number) for number in range(1, 101)]


@pytest.mark.parametrize("target", ["x=" + ROUND, "../x", "1="])
def test_a_bad_target_is_refused(push, target):
    with pytest.raises(PiecetrackError):
        push(target)
