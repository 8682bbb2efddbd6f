"""`--wire analogue`: its lines, and whole games through the real command."""

import json
from itertools import islice

import pytest
from analogue_boards import CELLS, LevelBoard, as_lines
from fake_boards import SocketBoard, wait_until
from paths import SAMPLES
from run_process import RunProcess, stored_games, stored_moves

from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.driver import BoardDriver
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.hardware.signals import CellStates, ConnectionStatus
from piecetrack.simulator import Script, simulate
from piecetrack.simulator.levels import level_scans

START = {cell: "1" if cell[1] in "1278" else "0" for cell in CELLS}
ANALOGUE = "--wire", "analogue"


def driven(data, *, size=4096, learned=None, **board):
    """The states and the messages that a driver makes of these bytes."""
    data = data.encode() if isinstance(data, str) else data
    memory = BoardMemory(learned=learned or {})
    driver = BoardDriver("it", Board(wire="analogue", **board), CELLS, 0, memory=memory)
    signals = [each for at in range(0, len(data), size) for each in driver.feed(data[at : at + size], 0.1)]
    signals += driver.feed(b"", 6)
    return (
        [each.pressed or dict(each.states) for each in signals if isinstance(each, CellStates)],
        " ".join(each.message for each in signals if isinstance(each, ConnectionStatus)),
    )


def opening(board=None, **options):
    return as_lines((board or LevelBoard()).scans(200), **options)


@pytest.mark.parametrize("has_clock", [False, True])
@pytest.mark.parametrize(
    "spelt",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", " , ").replace("\n", ",\n\n"),
        lambda text: "".join(f"[{line.replace(',', ', ')}]\n" for line in text.splitlines()),
        lambda text: text[text.index(",", 100) :],
        lambda text: "\xff\x00boot\n# levels 1.0\n" + text,
        lambda text: "9" * 40_000 + "\n" + text,
    ],
)
@pytest.mark.parametrize("size", [1, 4096])
def test_lines_as_firmware_writes_them(spelt, has_clock, size):
    text = spelt(opening(has_clock=has_clock))
    assert driven(text, size=size if len(text) < 9000 else 5000)[0] == [START]


def test_levels_may_be_negative():
    board = LevelBoard()
    board.rests = dict.fromkeys(CELLS, 0)
    assert driven(opening(board))[0] == [START]


@pytest.mark.parametrize(
    "line", ["1,1", "5,0101", "12,x,1", "1" * 64, ",".join(["9" * 400] * 64), "-5," * 65]
)
def test_a_damaged_line_is_no_reading(line):
    assert driven(f"{opening()}{line}\n")[0] == [START]


def test_the_clocks_buttons_come_through():
    assert driven(opening() + "clock=white\n")[0] == [START, "white"]


def test_a_board_files_wiring_is_used_and_open_inputs_are_ignored():
    board = LevelBoard()
    scans = [(ms, [board.rng.randrange(4096), *levels[::-1]]) for ms, levels in board.scans(400)]
    assert driven(as_lines(scans), channels=(None, *CELLS[::-1]))[0] == [START]


@pytest.mark.parametrize(
    ("text", "board", "advice"),
    [
        (opening(LevelBoard("4k3/pp6/8/8/8/8/PPP5/4K3 w - - 0 1")), {}, "set up the starting position"),
        (opening(LevelBoard(one_way=True)), {"sensor": Sensor.COLOUR}, "use --sensor presence"),
        (as_lines((ms, levels[:48]) for ms, levels in LevelBoard().scans(400)), {}, "channels, not 64"),
        ("1.65,1.71,1.66\n" * 5, {}, "whole numbers"),
        (opening(), {"sensor": Sensor.PIECE}, "--sensor presence or colour"),
    ],
    ids=["mid-game", "one way", "too few", "volts", "piece"],
)
def test_what_cannot_be_read_gets_advice_and_no_reading(text, board, advice):
    states, said = driven(text, **board)
    assert states == []
    assert advice in said


def test_the_stored_sample_is_read_and_a_spoilt_one_is_learned_anew():
    learned = json.loads((SAMPLES / "board-memory-analogue.json").read_text())["wires"]["analogue"]
    board = LevelBoard("4k3/pp6/8/8/8/8/PPP5/4K3 w - - 0 1")
    expected = {cell: "1" if cell in board.fields else "0" for cell in CELLS}
    assert driven(opening(board), learned=dict(learned))[0] == [expected]
    for spoilt in {"rests": [1]}, {"strength": "x"}, {"noises": [float("nan")] * 64}, {"white": 7}:
        assert driven(opening(), learned=learned | spoilt)[0] == [START]


@pytest.mark.slow
@pytest.mark.parametrize("sensor", ["presence", "colour"])
def test_a_faint_piece_and_the_levels_survive_a_reconnection_and_a_kill(tmp_path, sensor):
    levels, flags = LevelBoard(), (*ANALOGUE, "--sensor", sensor)
    with SocketBoard() as board:
        with RunProcess(board.port, tmp_path, *flags) as run:
            board.send(opening(levels) + as_lines(levels.play("e2e4 e7e5")))
            run.wait_for("e5")
            board.unplug()
            board.plug_in()
            run.wait_for("connected to", 2)
            board.send(opening(levels) + as_lines(levels.play("g1h3*0.13 b8c6")))
            run.wait_for("Nc6")
            wait_until((tmp_path / "board-memory.json").exists)
        list(levels.play("d2d4"))
        levels.rests = {cell: rest + 90 for cell, rest in levels.rests.items()}
        with RunProcess(board.port, tmp_path, *flags) as run:
            run.wait_for("connected to")
            board.send(as_lines(levels.scans(3000)) + as_lines(levels.play("e5d4 a2a3")))
            run.wait_for("a3")
            run.stop()
    (game,) = stored_games(tmp_path)
    assert " ".join(move["move"] for move in game["moves"]) == "e2e4 e7e5 g1h3 b8c6 d2d4 e5d4 a2a3"
    assert game["moves"][2]["sure"]


@pytest.mark.slow
@pytest.mark.parametrize(("physics", "rotation"), [("hall", 90), ("two-pole", 180)])
def test_an_untidy_game_on_a_marginal_board_that_lies_turned(tmp_path, physics, rotation):
    moves = "e2e4 d7d5 e4d5 d8d5 b1c3 d5a5 d2d4 g8f6 g1f3 c8g4 f1e2 b8c6 e1g1 e8c8"
    simulation = simulate([Script(moves.split(), "*")], physics=physics, quality=0, rotation=rotation, seed=3)
    scans = level_scans([simulation.fields[cell] for cell in CELLS], quality=0, scan_ms=40, seed=3)
    end_ms = simulation.games[0].moves[-1].done_ms + 3000
    with SocketBoard() as board, RunProcess(board.port, tmp_path, *ANALOGUE) as run:
        board.send(as_lines(islice(scans, end_ms // 40)))
        run.wait_for("7... O-O-O")
        run.stop()
    assert stored_moves(tmp_path) == [moves]
