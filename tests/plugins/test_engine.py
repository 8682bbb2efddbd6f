"""An engine at the table: Stockfish, and scripted ones that misbehave."""

import sys

import pytest
from programs import need_program
from room import Room

from piecetrack import CommandError, Light
from piecetrack.plugins.engine import uci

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
def room(tmp_path, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", "secret")
    path = tmp_path / "engine"
    path.write_text(SCRIPTED.format(python=sys.executable, replies=REPLIES))
    path.chmod(0o755)
    with Room(tmp_path / "data", engine_path=str(path)) as room:
        room.company.engine("black", 2)
        yield room


def shows(room, text):
    room.until(lambda: room.view.prompt.startswith(text))


def test_its_move_is_shown_until_it_is_copied(room, tmp_path):
    room.play("e2e4")
    shows(room, "Script plays d5. Move the black pawn from d7 to d5")
    assert (room.moves, room.view.lights) == (["e2e4"], {"d7": Light.FROM, "d5": Light.TO})
    room.play("d7d5")
    room.at_rest()
    assert (room.view.prompt, room.view.lights) == ("White to move", {})
    assert (tmp_path / "heard").read_text() == "setoption name Skill Level value 2\n", "and no token"


def test_another_move_is_named_and_put_right(room):
    room.play("e2e4")
    shows(room, "Script plays d5")
    room.play("d7d6")
    shows(room, "Script plays d5, not d6. Move the black pawn from d6 to d5")
    room.carry("d6", "d5")
    room.at_rest()
    room.play("e4e5")
    shows(room, "Script plays e6")
    assert room.moves == ["e2e4", "d7d5", "e4e5"]


def test_the_reply_goes_with_a_move_that_is_taken_back(room):
    room.play("e2e4")
    shows(room, "Script plays d5")
    room.carry("e4", "e2")
    shows(room, "White to move")
    room.play("d2d4")
    shows(room, "Script plays Nf6")
    room.play("g8f6")
    room.at_rest()
    assert room.company.plies_to_take_back() == 2


def test_the_reply_is_revised_with_the_move_before_it(room):
    room.play("e2e4")
    shows(room, "Script plays d5")
    room.play("d7d5")
    room.at_rest()
    room.carry("e4", "d4")
    room.tell("correct", 0, "d4")
    shows(room, "Script plays Nf6")
    assert room.moves == ["d2d4", "g8f6"]


def test_its_move_settles_a_doubt_about_the_copy(tmp_path):
    with Room(tmp_path) as room:
        room.play("e2e4 d7d5 a2a3 f7f5")
        room.tell("expect", 4, "e4d5", "Ana")
        room.carry("e4", "d5")
        room.until(lambda: room.moves[4:] == ["e4d5"] and room.update.stored_game.game.sure)


def test_an_engine_that_dies_is_started_again(room, tmp_path):
    (tmp_path / "die").touch()
    room.play("e2e4")
    shows(room, "Script plays d5")
    assert "is being started again" in room.said[0]


def test_switching_it_off_puts_its_move_out(room):
    room.play("e2e4")
    shows(room, "Script plays d5")
    room.company.engine("off")
    shows(room, "Black to move")


def test_a_missing_engine_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(uci.shutil, "which", lambda *_, **__: None)
    with pytest.raises(CommandError, match="apt install stockfish"):
        uci.find_engine(None)


def test_a_program_that_is_no_engine_is_refused():
    with pytest.raises(CommandError, match="does not answer as a UCI engine"):
        uci.Uci("/bin/true", 1)


def test_stockfish_opens_as_white_in_chess960(tmp_path):
    need_program("stockfish", "stockfish")
    with Room(tmp_path) as room:
        room.tell(
            "new_game", game="chess960", start="rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w HAha - 0 1"
        )
        room.company.engine("white", 1)
        shows(room, "Stockfish")
        assert sorted(room.view.lights.values()) == [Light.FROM, Light.TO]


def test_no_engine_plays_in_a_lichess_game_that_is_out_of_reach(room):
    room.tell("take_up", "chess", None, ["e2e4"], {"GameId": "abcd1234"})
    room.until(lambda: room.said)
    assert room.company.status()["engine"] is None
    with pytest.raises(CommandError, match="Lichess allows no engine"):
        room.company.engine("black")
