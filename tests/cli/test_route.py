"""`piecetrack route`."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from paths import ROOT
from route_checker import faults

from piecetrack.cli import main

SKIRMISH = ROOT / "examples" / "skirmish.toml"
BOARD = """
storage = "slots"

[slots]
"black:P4" = [12, 3]

[gantry]
origin = [200, 40]
pitch = [40, 40]
x_limits = [0, 700]
y_limits = [20, 340]
travel_feed = 3000
drag_feed = 1000
magnet_on = "M3 S1000"
magnet_off = "M5"
base_diameter = 28
"""


def route(moves: str, *flags: str) -> str:
    result = CliRunner().invoke(main, ["route", "--moves", moves, *flags], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def planned(moves: str, *flags: str) -> tuple[dict, list]:
    printed = json.loads(route(moves, "--piece-size", "0.7", "--format", "json", *flags))
    return printed["before"], [(drag["piece"], drag["path"]) for drag in printed["drags"]]


PROMOTION = "a2a4 b7b5 a4b5 a7a6 b5a6 c8b7 a6b7 b8c6 b7a8q"


@pytest.mark.parametrize(
    ("moves", "flags", "after"),
    [
        ("e2e4 d7d5 e4d5", [], {"black:P4": (10.5, 3), "white:P5": (3, 4)}),
        ("e4 a6 e5 d5 exd6", [], {"black:P4": (10.5, 3), "white:P5": (3, 5)}),
        ("e4 e5 Nf3 Nc6 Bc4 Bc5 0-0", [], {"white:K": (6, 0), "white:R2": (5, 0)}),
        (PROMOTION, [], {"black:R1": (9, 0), "white:P1": (0, 7)}),
        (f"{PROMOTION} Qxa8", [], {"white:P1": (-3.5, 0), "black:Q": (0, 7)}),
        ("32-28 19-23 28x19", ["--game", "draughts"], {"black:19": (12.5, 8), "white:2": (6, 6)}),
    ],
)
def test_the_last_move_is_planned(moves, flags, after):
    before, drags = planned(moves, *flags)
    assert len(before) == (40 if flags else 32)
    assert faults(before, after, drags, 0.7, first=next(iter(after))) == []


def test_captured_pieces_wait_in_their_slots_and_come_back_in_a_reset():
    start, _ = planned("e4")
    before, drags = planned(f"{PROMOTION} Qxa8", "--reset")
    assert [before[piece] for piece in ("white:P1", "black:B1", "white:Q")] == [[-3.5, 0], [9, 2], [3, 0]]
    assert faults(before, start, drags, 0.7) == []


def test_king_and_rook_swap_in_chess960():
    fen = "rnbbqkrn/pppppppp/8/8/8/8/PPPPPPPP/RNBBQKRN w KQ - 0 1"
    before, drags = planned("f1g1", "--game", "chess960", "--start", fen)
    assert faults(before, {"white:K": (6, 0), "white:R2": (5, 0)}, drags, 0.7) == []


def test_a_piece_of_unknown_origin_takes_a_spare_slot():
    before, drags = planned("Kxd2", "--start", "4k3/8/8/8/8/8/3r4/4K3 w - - 0 1")
    (victim, path), _ = drags
    assert (len(before), victim) == (32, "black:?1")
    assert path[-1] in ([9, 0], [9, 1])


def test_a_board_file_gives_the_slots_the_size_and_the_machine(tmp_path):
    (tmp_path / "board.toml").write_text(BOARD)
    flags = "--board", str(tmp_path / "board.toml")
    printed = json.loads(route("e4 d5 exd5", *flags))
    drags = [(drag["piece"], drag["path"]) for drag in printed["drags"]]
    after = {"black:P4": (12, 3), "white:P5": (3, 4)}
    assert faults(printed["before"], after, drags, 0.7, (-5, -0.5, 12.5, 7.5)) == []
    assert len(json.loads(route("Nf3", *flags))["drags"]) == 3
    program = route("e4", *flags, "--format", "gcode")
    assert "X360 Y80 F3000\nM3 S1000\n" in program
    assert "EXAMPLE" not in program


@pytest.mark.parametrize(("moves", "game"), [("e4 d5 exd5", "chess"), ("32-28 19-23 28x19", "draughts")])
def test_gcode_without_a_board_file_says_that_it_is_an_example(moves, game):
    program = route(moves, "--game", game, "--piece-size", "0.45", "--format", "gcode")
    assert program.startswith("; EXAMPLE SETTINGS")
    assert program.splitlines().count("M8") == 2
    # GRBL acts on these even in a comment.
    assert program.isascii() and not set(program) & set("?!~")


def test_the_drawing_shows_each_drag():
    svg = ElementTree.fromstring(route("e4 d5 exd5", "--piece-size", "0.7", "--format", "svg"))
    assert [line.get("points") for line in svg.findall("{*}polyline")] == [
        "180,-240 630,-180",
        "240,-180 180,-240",
    ]
    assert "black:P4 to (10.5, 3)" in svg.itertext()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--moves", "e2e4 e2e4", "--piece-size", "0.7"], "move 'e2e4', ply 2 of the game, is not legal"),
        (["--moves", PROMOTION[:-1], "--piece-size", "0.7"], "could be b7a8q or"),
        (["--moves", " ", "--piece-size", "0.7"], "at least one move"),
        (["--moves", "e4"], "give --piece-size"),
        (["--moves", "e4", "--piece-size", "35"], "35 is not between 0 and 1"),
        (["--moves", "e4", "--piece-size", "nan"], "nan is not between 0 and 1"),
        (["--moves", "e4", "--piece-size", "0.7", "--game", "go"], "a slot for each piece"),
        (["--moves", "e4", "--piece-size", "0.7", "--game", str(SKIRMISH)], "a game with rules"),
    ],
)
def test_a_wrong_call_is_explained(arguments, cause):
    result = CliRunner().invoke(main, ["route", *arguments], catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
