"""`piecetrack simulate` for the games other than chess."""

import pytest
from click.testing import CliRunner

from piecetrack import open_trace
from piecetrack.cli.simulate import simulate


def run(tmp_path, *arguments: str) -> tuple[str, tuple[int, int], set[str]]:
    """The trace's game and size, and the cells that change after its first scan."""
    path = str(tmp_path / "trace.csv")
    result = CliRunner().invoke(simulate, [*arguments, "--style", "tidy", "-o", path], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    with open_trace(path) as trace:
        layout = trace.setup.layout
        return trace.setup.game, (layout.columns, layout.rows), {cell for ms, cell, _ in trace if ms}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("game.pdn", '[GameType "20"]\n1. 32-28 *', ("draughts", (10, 10), {"d4", "e5"})),
        ("game.sgf", "(;GM[1]SZ[9];B[aa];W[ee])", ("go", (9, 9), {"a9", "e5"})),
    ],
)
def test_a_file_names_its_game(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert run(tmp_path, str(tmp_path / name)) == expected


def test_moves_are_given_or_random(tmp_path):
    free = run(tmp_path, "--pieces", "red:knight blue:orc", "--size", "4x5", "--moves", "a1 c3 a1b2")
    assert free == ("free", (4, 5), {"a1", "c3", "b2"})
    game, size, cells = run(tmp_path, "--game", "go", "--size", "13x13", "--plies", "3")
    assert (game, size, len(cells)) == ("go", (13, 13), 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give a PGN"),
        ("game.pgn --game go", "can't go with --game"),
        ("--moves e2e4 --plies 3", "can't go with --moves"),
        ("--game go --moves z9", "'z9', ply 1"),
        ("--game go --size nine", "--size"),
        ("--game go --storage slots", "no slots"),
    ],
)
def test_a_wrong_call_says_why(arguments, cause):
    result = CliRunner().invoke(simulate, arguments.split())
    assert result.exit_code == 2
    assert cause in result.output
