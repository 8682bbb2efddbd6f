"""The library's `Planner`."""

import json

import pytest
from click.testing import CliRunner
from paths import ROOT

from piecetrack import Cell, GantryError, Planner, Setup, SetupError, Table
from piecetrack.cli import main

BOARD = ROOT / "examples" / "boards" / "gantry.toml"
START = Table().game.position


def route(*flags):
    return CliRunner().invoke(main, ["route", "--moves", "e4 d5 exd5", *flags]).stdout


def test_it_plans_as_route_does():
    drags = Planner(0.7).last_move(["e2e4", "d7d5", "e4d5"])
    planned = json.loads(route("--piece-size", "0.7"))["drags"]
    assert json.loads(json.dumps([drag._asdict() for drag in drags])) == planned
    planner = Planner(board=BOARD)
    lines = route("--board", str(BOARD), "--format", "gcode").splitlines()
    assert planner.gcode(planner.last_move("e4 d5 exd5")) == lines


def test_a_piece_that_a_position_lacks_is_in_its_slot():
    fewer = {cell: piece for cell, piece in START.items() if cell != "a2"}
    (away,), (back,) = Planner(0.4).between(START, fewer), Planner(0.4).between(fewer, START)
    assert (away.piece, away.path[-1], back.path[0], back.path[-1]) == (
        "white:P1",
        (-3.5, 0),
        (-3.5, 0),
        (0, 1),
    )


def test_pieces_change_places_on_named_cells():
    planner = Planner(
        0.5, setup=Setup(game="free", pieces=("a:x", "b:y"), cells=(Cell("l", 0, 0), Cell("r", 2, 0)))
    )
    drags = planner.between({"l": "a:x", "r": "b:y"}, {"r": "a:x", "l": "b:y"})
    assert {drag.piece: drag.path[-1] for drag in drags} == {"a:x": (2, 0), "b:y": (0, 0)}
    with pytest.raises(GantryError, match="has no slot"):
        planner.between({"l": "a:x"}, {})
    with pytest.raises(SetupError, match="use between"):
        planner.last_move("l-r")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: Planner(), GantryError, "give a piece_size"),
        (lambda: Planner(2).last_move("e4"), GantryError, "less than 1"),
        (lambda: Planner(0.5).last_move("e5"), SetupError, "not legal"),
        (lambda: Planner(0.5).last_move([]), SetupError, "at least one"),
        (lambda: Planner(0.5).between(START, {"z9": "white:K"}), GantryError, "no cell"),
        (lambda: Planner(0.5).between(START, START | {"e4": "white:K"}), GantryError, "two cells"),
        (lambda: Planner(0.5).gcode([]), GantryError, "needs a board file"),
    ],
)
def test_errors_say_what_is_wrong(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
