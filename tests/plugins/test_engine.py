"""An engine at the table: Stockfish, and scripted ones that misbehave."""

import asyncio
import os
import sys
from contextlib import suppress

import pytest
from programs import need_program
from virtual_table import VirtualTable

from piecetrack import CommandError, JournalError, Light
from piecetrack.plugins.engine import uci
from piecetrack.table.commands.for_plugins import ExpectMove, JoinGame
from piecetrack.table.commands.games import SetTags

pytestmark = pytest.mark.slow

SCRIPTED = """#!{python}
import os, pathlib, sys
folder = pathlib.Path(__file__).parent
replies = {replies!r}
for line in sys.stdin:
    word, *rest = line.split()
    if word == "uci":
        print("id name Script\\noption name Skill Level type spin default 20 min 0 max 20\\nuciok")
    elif word == "isready":
        print("readyok")
    elif word == "setoption":
        (folder / "heard").write_text(line + os.environ.get("LICHESS_TOKEN", ""))
    elif word == "position":
        last = rest[-1]
    elif word == "go":
        if (folder / "die").exists():
            (folder / "die").unlink()
            os._exit(1)
        print("bestmove", replies[last])
    sys.stdout.flush()
"""
REPLIES = {"e2e4": "d7d5", "d2d4": "g8f6", "a2a3": "f7f5", "g1f3": "d5e4", "e4e5": "e7e6"}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", "secret")
    path = tmp_path / "engine"
    path.write_text(SCRIPTED.format(python=sys.executable, replies=REPLIES))
    path.chmod(0o755)
    with VirtualTable(tmp_path / "data", engine_path=str(path)) as table:
        table.execute("engine", side="black", level=2)
        yield table


def shows(table, text):
    table.until(lambda: table.view.prompt.startswith(text))


def test_its_move_is_shown_until_it_is_copied(table, tmp_path):
    table.play("e2e4")
    shows(table, "Script plays d5. Move the black pawn from d7 to d5")
    assert (table.moves, table.view.lights) == (["e2e4"], {"d7": Light.FROM, "d5": Light.TO})
    table.play("d7d5")
    table.at_rest()
    assert (table.view.prompt, table.view.lights) == ("White to move", {})
    assert (tmp_path / "heard").read_text() == "setoption name Skill Level value 2\n", "and no token"


def test_another_move_is_named_and_put_right(table):
    table.play("e2e4")
    shows(table, "Script plays d5")
    table.play("d7d6")
    shows(table, "Script plays d5, not d6. Move the black pawn from d6 to d5")
    table.carry("d6", "d5")
    table.at_rest()
    table.play("e4e5")
    shows(table, "Script plays e6")
    assert table.moves == ["e2e4", "d7d5", "e4e5"]


def test_the_reply_goes_with_a_move_that_is_taken_back(table):
    table.play("e2e4")
    shows(table, "Script plays d5")
    table.carry("e4", "e2")
    shows(table, "White to move")
    table.play("d2d4")
    shows(table, "Script plays Nf6")
    table.play("g8f6")
    table.at_rest()
    table.execute("take_back_turn")
    assert table.moves == []


def test_the_reply_is_revised_with_the_move_before_it(table):
    table.play("e2e4")
    shows(table, "Script plays d5")
    table.play("d7d5")
    table.at_rest()
    table.carry("e4", "d4")
    table.execute("correct", ply=0, move="d4")
    shows(table, "Script plays Nf6")
    assert table.moves == ["d2d4", "g8f6"]


def test_its_move_settles_a_doubt_about_the_copy(tmp_path):
    with VirtualTable(tmp_path) as table:
        table.play("e2e4 d7d5 a2a3 f7f5")
        table.execute(ExpectMove(ply=4, move="e4d5", player="Ana"))
        table.carry("e4", "d5")
        table.until(lambda: table.moves[4:] == ["e4d5"] and table.update.stored_game.game.sure)


def test_an_engine_that_dies_is_started_again(table, tmp_path):
    (tmp_path / "die").touch()
    table.play("e2e4")
    shows(table, "Script plays d5")
    assert "is being started again" in table.messages[0]


def test_switching_it_off_puts_its_move_out(table):
    table.play("e2e4")
    shows(table, "Script plays d5")
    table.execute("engine", side="off")
    shows(table, "Black to move")


def test_it_is_named_in_the_tags_of_each_game_once_it_has_moved(table):
    def names():
        return [table.update.stored_game.tags.get(side) for side in ("White", "Black")]

    for given, expected in ("", "Script level 2"), ("Deep Thought", "Deep Thought"), ("", "Script level 2"):
        table.execute("set_tags", tags={"White": "Ana", "Black": given})
        table.play("e2e4")
        shows(table, "Script plays d5")
        assert names() == ["Ana", given or None]
        table.play("d7d5")
        table.at_rest()
        table.until(lambda expected=expected: names() == ["Ana", expected])
        table.execute("set_up")
        table.carry("e4", "e2")
        table.carry("d5", "d7")
        table.at_rest()


def test_it_sits_out_the_games_that_it_cannot_play(table):
    table.execute("new_game", start="960 rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w HAha - 0 1")
    table.play("e2e4")
    table.at_rest()
    assert table.messages == ["Script can't play Chess960, as it has no option UCI_Chess960"]
    assert table.plugin_status()["engine"] is None
    with pytest.raises(CommandError, match="can't play Chess960"):
        table.execute("engine", side="black")
    table.execute("virtual_refit", sensor="presence", storage="none", game="draughts")
    assert table.plugin_status()["engine"] is None
    with pytest.raises(CommandError, match="only chess and Chess960"):
        table.execute("engine", side="black")
    table.execute("virtual_refit", sensor="presence", storage="none", game="chess")
    table.play("e2e4")
    shows(table, "Script plays d5")


def test_a_missing_engine_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(uci.shutil, "which", lambda *_, **__: None)
    with pytest.raises(CommandError, match="apt install stockfish"):
        uci.find_engine(None)


def test_a_program_that_is_no_engine_is_refused():
    with pytest.raises(CommandError, match="does not answer as a UCI engine"):
        asyncio.run(uci.UciEngine("/bin/true", 1).open())


def test_stockfish_opens_as_white_in_chess960(tmp_path):
    need_program("stockfish", "stockfish")
    with VirtualTable(tmp_path) as table:
        table.execute("new_game", start="960 rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w HAha - 0 1")
        table.execute("engine", side="white", level=1)
        shows(table, "Stockfish")
        assert sorted(table.view.lights.values()) == [Light.FROM, Light.TO]


def test_no_engine_plays_in_a_lichess_game_that_is_out_of_reach(table):
    table.execute(JoinGame(game="chess", start=None, moves=["e2e4"], tags={"GameId": "abcd1234"}))
    table.until(lambda: table.messages)
    assert table.plugin_status()["engine"] is None
    with pytest.raises(CommandError, match="Lichess allows no engine"):
        table.execute("engine", side="black")


def test_it_replies_once_a_full_disk_has_room_again(table, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    best_move = uci.UciEngine.best_move

    async def think_while_the_disk_fills(*arguments):
        patch.setattr(os, "fsync", full)
        with suppress(CommandError, JournalError):  # refused, or taken and not stored
            await table.session.execute(SetTags(tags={"White": "Ana"}))
        return await best_move(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(uci.UciEngine, "best_move", think_while_the_disk_fills)
        table.play("e2e4")
        table.until(lambda: table.update.storage_error)
    shows(table, "Script plays d5")
