"""Listing and choosing the games of a file, and naming its encoding."""

import json

import pytest
from click.testing import CliRunner

from piecetrack.cli import main
from piecetrack.core.errors import CommandError
from piecetrack.server.file_requests import ImportGame, ListFile

CLUB = """[White "Radosław"] [Black "Ann"] [Date "2024.03.01"] 1. e4 e5 1-0
[White "Bo"] [Result "+/-"] +/-
[White "Cy"] 1. e4 e5 2. Ke3 0-1
[White "Di"] [FEN "k7/8/8/8/8/8/P7/K7 w - - 0 1"] 1. a4 *
[White "Ed"] 1. d4 *
"""


@pytest.fixture(autouse=True)
def club(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "club.pgn").write_text(CLUB, "cp1250")


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def first_moves(trace):
    lines = run(f"decode --format jsonl {trace}").stdout.splitlines()
    return [json.loads(line)["moves"][0]["text"] for line in lines]


def test_a_files_games_are_listed():
    assert run("games --file club.pgn --encoding windows-1250").stdout.splitlines() == [
        "Game  Date        White     Black  Result  Plies",
        "1     2024.03.01  Radosław  Ann    1-0     2",
        "-     ?           Bo        ?      +/-     -      no moves",
        "2     ?           Cy        ?      0-1     -      line 3: White's move 2, 'Ke3', is not legal",
        "3     ?           Di        ?      *       1",
        "4     ?           Ed        ?      *       1",
    ]
    for choice in "4", "--find ED":
        assert [row[0] for row in run(f"games --file club.pgn {choice}").stdout.splitlines()] == ["G", "4"]


def test_simulate_plays_the_games_that_it_can():
    result = run("simulate club.pgn --style tidy -o all.csv")
    assert result.exit_code == 1
    assert "line 3: game 2: White's move 2" in result.stderr and "give --which 3" in result.stderr
    assert first_moves("all.csv") == ["e4", "d4"]
    assert run("simulate club.pgn --which 3 --style tidy -o one.csv").exit_code == 0
    assert first_moves("one.csv") == ["a4"]


def test_a_traces_encoding_is_named(tmp_path):
    (tmp_path / "free.csv").write_text("# game: free\n# pieces: red:koń\n0,a1,1\n", "cp1250")
    assert "red:koń" in run("decode free.csv --encoding cp1250").stdout


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("games --file club.pgn 5", 1, "no game 5: the last is 4"),
        ("games --file absent.pgn", 1, "can't be opened"),
        ("games --file club.pgn --find Zed", 0, "no game with 'Zed'"),
        ("games --file club.pgn --format pgn", 2, "only lists"),
        ("games --encoding cp1250", 2, "needs --file"),
        ("simulate club.pgn --which 5", 1, "no game 5"),
        ("simulate club.pgn --which 2", 1, "'Ke3', is not legal"),
        ("simulate --game go --which 2", 2, "needs a FILE"),
        ("explain a.csv --encoding klingon", 2, "not an encoding"),
    ],
)
def test_a_refusal_says_why(line, status, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr


def test_opening_a_game_at_the_table():
    def opened(words):
        return ImportGame.syntax[0].parse(words, None).read().tags["White"]

    assert [opened("club.pgn 4"), opened("club.pgn 1 cp1250")] == ["Ed", "Radosław"]
    with pytest.raises(CommandError, match="not an encoding"):
        opened("club.pgn 1 klingon")


def test_the_page_gets_a_long_list_in_parts():
    first, second = (ListFile(text=CLUB * 40, find="ed", skip=skip).listing() for skip in (0, 30))
    assert [game["number"] for game in first["games"] + second["games"]] == list(range(4, 161, 4))
    assert (first["more"], second["more"]) == (True, False)
