"""`--game FILE.toml`, as a user gives it."""

import json

import pytest
from click.testing import CliRunner
from paths import ROOT, SAMPLES

from piecetrack.cli import main
from piecetrack.cli.flags.game import setup_from

GAME = str(SAMPLES / "game-version-2.toml")
TRACE = str(SAMPLES / "version-1-tags.csv")


def run(*words):
    return CliRunner().invoke(main, words)


def setup_of(game, size=None):
    flags = {"game": str(game), "start": None, "pieces": None}
    return setup_from(flags, sensor="tag", storage="none", size=size)


def test_a_trace_that_needs_its_game_file_fails_without_it():
    result = run("decode", TRACE)
    assert (result.exit_code, "--game FILE.toml" in result.stderr) == (1, True)


@pytest.mark.parametrize("flag", [("--size", "3x3"), ("--pieces", "red:fox"), ("--start", "nowhere")])
def test_a_flag_that_contradicts_the_file_is_a_wrong_call(flag):
    result = run("decode", "--game", GAME, *flag, TRACE)
    assert (result.exit_code, flag[0] in result.stderr) == (2, True)


def test_a_missing_picture_is_only_a_warning(capsys):
    assert setup_of(GAME).picture is None
    assert "there is no picture" in capsys.readouterr().err


def test_hexes_may_be_wired_as_a_rectangle():
    assert len(setup_of(ROOT / "examples" / "hex-skirmish.toml", size=(9, 7)).cells) == 63


def test_decode_and_explain_follow_the_tags():
    game = json.loads(run("decode", "--game", GAME, "--format", "jsonl", TRACE).stdout)
    assert [(move["piece"], move["move"]) for move in game["moves"]] == [
        ("Red:car", "Go-Café"),
        ("blue:bike1", "Go-pit-lane"),
        ("green:van", "07-Go"),
    ]
    assert "Game 1: 3 plies, 0 unsure, 0 withdrawn, no result" in run("explain", "--game", GAME, TRACE).stdout
