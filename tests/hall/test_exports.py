"""The folder of rounds, and the wall's stream."""

import asyncio
import json
import re

from listings import KING_LEAPS, put

from piecetrack.server.hall.exports import ExportFolder, game_text
from piecetrack.server.hall.listing import HallListing
from piecetrack.web.hall.wall import Wall


def test_each_round_has_one_file_and_a_failed_write_is_made_again(tmp_path):
    listing, warnings = HallListing(), []
    folder = ExportFolder(listing, tmp_path, "chess", warnings.append)
    put(listing, "a", "d4", number=10)
    put(listing, "b", "e4 e5", number=9, continuation=KING_LEAPS, result="0-1")
    put(listing, "c", "c4", round=2)
    (tmp_path / "round-2").touch()

    async def write():
        await folder.write()
        await folder.write()
        (tmp_path / "round-2").unlink()
        await folder.write()

    asyncio.run(write())
    assert len(warnings) == 1
    first, second = sorted(tmp_path.glob("*/*"))
    assert (first, second) == (tmp_path / "round-1/games.pgn", tmp_path / "round-2/games.pgn")
    text = first.read_text()
    assert text.index('Board "9"') < text.index('Board "10"')
    assert ("Ke3" in text, '[Result "0-1"]' in text, "c4" in second.read_text()) == (True, True, True)


def test_spectators_share_messages_and_a_slow_one_gets_only_the_latest():
    async def check():
        listing = HallListing()
        for name in "abc":
            put(listing, name, is_board=True)
        wall = Wall(listing)
        streams = one, other, slow = [wall.messages() for _ in range(3)]
        for stream in streams:
            assert len(json.loads(await anext(stream))["boards"]) == 3
        for moves, later in ("e4", ()), ("e4 e5", KING_LEAPS):
            put(listing, "b", moves, is_board=True, continuation=later)
            assert await anext(one) is await anext(other)
        (tile,) = json.loads(await anext(slow))["boards"]
        assert (tile["illegal"], tile["last"], tile["cells"]) == (True, "2... Nf6", ["g8", "f6"])
        assert tile["pieces"]["white king"] == ["e3"]
        for stream in streams:
            await stream.aclose()
        assert wall.spectators == 0

    asyncio.run(check())


def test_the_folder_gives_a_short_time_control_in_minutes_even_before_the_first_move(tmp_path):
    listing = HallListing()
    for number, control in enumerate(("180+2", "5400+30", "3+2", "ask"), 1):
        put(listing, control, number=number, tags={"TimeControl": control})
    asyncio.run(ExportFolder(listing, tmp_path, "chess", print).write())
    written = re.findall(r'TimeControl "(.*)"', (tmp_path / "round-1/games.pgn").read_text())
    assert written == ["3+2", "5400+30", "3+2", "ask"]
    assert 'TimeControl "180+2"' in game_text(listing.in_order(1)[0])
