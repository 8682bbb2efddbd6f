"""Data folders that release 0.1 wrote still open and resume. The samples' README says how they were made."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from piecetrack import Journal, Setup, game_to_json

SAMPLES = Path(__file__).parent.parent / "samples" / "release-0.1"
NAMES = sorted(path.stem for path in SAMPLES.glob("*.json"))
every_sample = pytest.mark.parametrize("name", NAMES)


@pytest.fixture
def sample(name, home):
    """What is expected of the sample, which has been copied to the current folder as if written long ago."""
    for path in shutil.copytree(SAMPLES / name, home / name).iterdir():
        os.utime(path, (0, 0))
    return json.loads((SAMPLES / f"{name}.json").read_text())


# The game in progress is decoded again. Later releases no longer blame sensors for what the players did.
READ_BETTER = {
    "no-game-fits": {"unexplained": [["a1", "a5", "an illegal move stands"]]},
    "piece-left-astray": {"faults": [], "lights": {"a1": "FIX", "a5": "FIX"}},
}


def stored(cli, folder):
    return [json.loads(line) for line in cli("games", "--data", folder, "--format", "jsonl").splitlines()]


def test_every_folder_has_its_expected_values():
    assert NAMES and sorted(path.name for path in SAMPLES.iterdir() if path.is_dir()) == NAMES


@every_sample
def test_games_prints_what_the_release_printed(name, sample, cli, known):
    assert known(stored(cli, name), sample["jsonl"]) == sample["jsonl"]
    # PDN no longer numbers a reply, which other programs misread.
    record = sample["pgn"].replace(" 1... ", " ") if name == "draughts" else sample["pgn"]
    # A move list now has a line for each aside too.
    printed, asides = re.subn(
        r"(?m)^; \S+:\S+ (off|back on \w+)\n", "", cli("games", "--data", name, "--format", "pgn")
    )
    assert printed == record and asides == sum(len(game["asides"]) for game in stored(cli, name))


@every_sample
@pytest.mark.usefixtures("own_rules")
def test_a_folder_resumes_and_takes_further_moves(name, sample, cli, known, steps, summary):
    keywords = {key: tuple(each) if isinstance(each, list) else each for key, each in sample["setup"].items()}
    with Journal(name, Setup(**keywords)) as journal:
        assert journal.warnings == []
        table = journal.table
        table.wait(table.now + 4000)
        assert summary(table) in (sample["resumed"], sample["resumed"] | READ_BETTER.get(name, {}))
        steps(table, sample["steps"])
        assert summary(table) in (sample["continued"], sample["continued"] | READ_BETTER.get(name, {}))

    *earlier, last = stored(cli, name)
    played = game_to_json(table.game)
    assert known(last, played) == played
    untouched = [game for game in sample["jsonl"] if game["number"] != last["number"]]
    if name in READ_BETTER:
        untouched = [{"moves": game["moves"]} for game in untouched]
    assert known(earlier, untouched) == untouched
    for path in (SAMPLES / name).glob("*.journal"):
        assert Path(name, path.name).read_bytes().startswith(path.read_bytes()), "files are only added to"


@pytest.mark.parametrize("name", ["slots", "go", "free-with-asides", "killed-run"])
def test_the_stored_readings_decode_to_the_stored_moves(name, sample, cli):
    Path("report.csv").write_text(cli("games", "--data", name, "--format", "trace", 1))
    decoded = json.loads(cli("decode", "report.csv", "--format", "jsonl"))
    sensed = [move["move"] for move in sample["jsonl"][0]["moves"] if move["move"] != "pass"]
    assert [move["move"] for move in decoded["moves"]] == sensed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["killed-run"])
def test_run_resumes_and_infers_the_move_made_meanwhile(name, sample, run, known):
    os.rename(name, "data")
    ranks = "11111111", "11110111", "00000000", "00001000", "00001000", "00000100", "11110111", "11111101"
    table = run(scan="".join(ranks))
    table.shows({"number": 1, "moves": "e4 e5 Nf3", "White": "Ana"})
    table.board.play("b8c6")
    table.shows({"number": 1, "moves": "e4 e5 Nf3 Nc6", "mode": "play"})
    before = sample["jsonl"][0]["moves"]
    assert known(table.request("/api/games/1")[1]["moves"][:2], before) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own-rules"])
def test_a_game_is_exported_without_its_rules(name, sample, start):
    games = start("games", "--data", name, "--format", "pgn")
    assert games.exit_status() == 0 and games.lines == sample["pgn"].splitlines()
