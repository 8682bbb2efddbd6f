"""What a terminal shows of boards with named cells, shared cells, tags and sides of their own."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from piecetrack.core.layout import Cell, Layout
from piecetrack.formats.game_file import read_game_file
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.record.edits import from_moves
from piecetrack.record.events import Ended
from piecetrack.record.free_edits import extended
from piecetrack.record.game import Aside
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.mode import Mode
from piecetrack.table.profile import CellProfile
from piecetrack.table.view import Figure, View
from piecetrack.terminal.heat_map import heat_map_lines
from piecetrack.terminal.narrator import Narrator
from piecetrack.terminal.places import arranged, plain_lines
from piecetrack.terminal.screen import ScreenTerminal

EXAMPLES = Path(__file__).parents[2] / "examples"
RACE = replace(read_game_file(EXAMPLES / "race.toml"), sensor="tag")
HEXES = read_game_file(EXAMPLES / "hex-skirmish.toml")
TRIANGLE = Layout(0, 0, named=[Cell("a", 0, 0), Cell("b", 10, 0), Cell("c", 5, 8.66)])


def screen(history, size, monkeypatch, capfd, **facts):
    """The lines on a terminal of this size."""
    setup, game = history.setup, history.game
    cells = history.placement(len(game.moves)).cells
    figures = [
        Figure(piece, piece, "", setup.layout.names[at] if at >= 0 else None) for piece, at in cells.items()
    ]
    stored = StoredGame(number=1, setup=setup, game=game)
    view = View(Mode.PLAY, stored, len(game.moves), history, figures, (), (), {}, {})
    update = SimpleNamespace(
        view=replace(view, **facts),
        events=(),
        connection_reports=(),
        connection=ConnectionStatus(True, ""),
        storage_error=None,
    )
    monkeypatch.setattr("piecetrack.terminal.screen.get_terminal_size", lambda: size)
    ScreenTerminal(SimpleNamespace(submit=lambda job: job())).on_update(update)
    lines = re.split(r"\x1b\[\d+;1H", capfd.readouterr().out)
    return [re.sub(r"\x1b\[[\d;?]*\w", "", line).rstrip() for line in lines[1:]]


def test_cells_are_arranged_by_their_places():
    assert list(plain_lines(arranged(TRIANGLE, 3, 80), lambda name: f"[{name}]")) == ["  [c]", "[a] [b]"]
    assert arranged(TRIANGLE, 3, 6) is arranged(TRIANGLE, 3, 80, 1) is None


@pytest.mark.parametrize("seed", range(10))
def test_an_arrangement_has_every_cell_once_and_fits(seed):
    dice = Random(seed)
    layout = Layout(0, 0, named=[Cell(f"c{n}", dice.uniform(-9, 9), dice.gauss(0, 3)) for n in range(40)])
    lines = list(plain_lines(arranged(layout, 3, 50), "{:3}".format))
    assert sorted(" ".join(lines).split()) == sorted(layout.names) and max(map(len, lines)) <= 50


def test_the_screen_shows_a_race(monkeypatch, capfd):
    history = from_moves(RACE, ["start-hill-1:red:car"])
    history = extended(history, 1, (), [Aside(1, "red:car", None), Aside(1, "red:car", "summit")])
    history = history.branch(replace(history.game, result="0-1", winner="green"))
    lines = screen(history, (80, 24), monkeypatch, capfd, sensed={"summit": "04A224"})
    assert lines[0].startswith("Game 1  red v blue v green v yellow  green wins")
    shown = "\n".join(lines)
    assert shown.index(" Rc ") < shown.index("BGY")
    assert "start: blue:car green:car yellow:car" in lines and "Tags: summit 04A224" in lines
    entries = [
        "red:car placed on start",
        "1. start-hill-1 (red:car)",
        "red:car off",
        "red:car back on summit",
    ]
    assert sorted(entries, key=shown.index) == entries


def test_hexes_are_named_if_there_is_room_and_listed_if_there_is_none(monkeypatch, capfd):
    history = from_moves(HEXES, [])
    large, usual, small = (
        screen(history, size, monkeypatch, capfd) for size in [(90, 30), (80, 24), (50, 16)]
    )
    assert large[1].split()[:9] == [f"{letter}7" for letter in "abcdefghi"]
    assert usual[1].split()[:9] == [".", ".", ".", "Gr", "Gd", "Gb", ".", ".", "."]
    assert [line.index(".") for line in usual[1:4]] == [1, 3, 1]
    assert small[1].startswith("b1: red:captain") and small[5].startswith("and 11 more cells")


def test_a_heat_map_of_named_cells():
    top, bottom, _, remark = heat_map_lines(TRIANGLE, {"b": CellProfile(dead_since=1)})
    assert (top.split(), bottom.split(), remark) == (["."], [".", "X"], "b: seems dead.")


def test_a_result_is_narrated_with_the_sides_own_name():
    narrator = Narrator(RACE)
    assert [narrator.describe(each).text for each in (Ended(0, "1-0"), Ended(0, "0-1", "green"))] == [
        "red wins",
        "green wins",
    ]
