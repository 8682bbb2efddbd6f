"""Each subcommand, flag and exit status that release 0.1 documented. `run` has a file of its own as well."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from piecetrack import __version__, open_trace

SENSORS = "presence touch colour piece"
STORAGES = "none offboard slots"
FAULTS = "dead stuck flickering unseen dropout lost next-square jolt"
GAME = {"--game": "", "--start": "", "--pieces": ""}
BOARD = {"--sensor": SENSORS, "--storage": STORAGES, "--size": ""}
PORT = {"--port": "", "--board": "", "--wire": "lines liboard", "--baud": "", **BOARD}
# Each flag, with its choices.
FLAGS = {
    "decode": {**GAME, **BOARD, "--format": "pgn pdn sgf jsonl"},
    "explain": {**GAME, **BOARD},
    "simulate": {
        **GAME,
        **BOARD,
        "--style": "tidy club blitz",
        "--fault": FAULTS,
        "--rotation": "0 90 180 270",
    }
    | dict.fromkeys(["-o", "--output", "--moves", "--plies", "--scan-ms", "--from-empty", "--seed"], ""),
    "games": {"--data": "", "--format": "list pgn pdn sgf jsonl trace"},
    "route": {"--format": "json gcode svg"}
    | dict.fromkeys(["--moves", "--reset", "--piece-size", "--board", "--game", "--start"], ""),
    "calibrate": PORT | dict.fromkeys(["-o", "--output", "--every-cell", "--leds"], ""),
    "doctor": {**PORT, "--seconds": ""},
    "demo": {"--terminal": "", "--listen": ""},
    "run": {**PORT, **GAME, "--engine": "white black both"}
    | dict.fromkeys(["--data", "--wait", "--plain", "--listen", "--allow-host", "--open", "--level"], "")
    | dict.fromkeys(["--engine-path", "--gantry", "--lichess", "--broadcast", "--lichess-url"], ""),
}
FEN = "7k/P6p/8/8/8/8/8/K7 w - - 0 1"
FILES = {
    "game.csv": "1000,e2,0\n1500,e4,1\n",
    "empty.csv": "ms,cell,state\n",
    "game.pgn": "1. e4 e5 *",
    "game.pdn": '[GameType "20"]\n\n1. 32-28 19-23 *',
    "game.sgf": "(;FF[4]GM[1]SZ[9];B[cg];W[gc])",
    "fox.toml": 'size = "5x5"\n[sides.red]\nfox = { label = "Old Fox", start = "c1" }\n',
    "wrong.toml": 'sensor = "tuch"',
    "gantry.toml": "[gantry]\norigin = [-580, -405]\npitch = 50\n"
    "x_limits = [-805, -5]\ny_limits = [-455, -5]\n"
    'travel_feed = 4000\ndrag_feed = 2345\nmagnet_on = "M8"\nmagnet_off = "M9"\nbase_diameter = 22.5\n',
}


@pytest.fixture(autouse=True)
def files(home):
    for name, text in FILES.items():
        (home / name).write_text(text)


def decoded(cli, *arguments):
    return [json.loads(line) for line in cli("decode", "--format", "jsonl", *arguments).splitlines()]


def moves_of(game):
    return " ".join(move["move"] for move in game["moves"])


def test_help_and_version(cli):
    assert FLAGS.keys() <= set(cli("--help").split())
    assert __version__ in cli("--version")


@pytest.mark.parametrize("command", FLAGS)
def test_help_has_each_flag_with_its_choices(command, cli):
    text = cli(command, "--help")
    for flag, choices in FLAGS[command].items():
        found = re.search(rf"^  (?:-\w, )?{flag}[ ,](?:\[(\S+)\])?", text, re.MULTILINE)
        assert found and set(choices.split()) <= set((found[1] or "").split("|")), flag


@pytest.mark.parametrize(
    ("status", "line"),
    [
        (0, "decode empty.csv"),
        (0, "games --data ."),
        (1, "decode absent.csv"),
        (1, "explain absent.csv"),
        (1, "simulate absent.pgn"),
        (1, "simulate game.pgn -o absent/game.csv"),
        (1, "games --data . 3"),
        (1, "route --moves e4 --board absent.toml"),
        (1, "doctor --port ./absent"),
        (1, "doctor --port ./absent --board wrong.toml"),
        (1, "calibrate --port ./absent --wire lines --baud 9600 --storage slots --output b.toml"),
        (2, "dance"),
        (2, "decode"),
        (2, "decode game.csv --format csv"),
        (2, "decode game.csv --size big"),
        (2, "explain game.csv --sensor sonar"),
        (2, "simulate game.pgn --scan-ms 1001"),
        (2, "simulate game.pgn --rotation 45"),
        (2, "games --data . --format trace 1 2"),
        (2, "route --piece-size 0.7"),
        (2, "doctor --port ./absent --seconds 0"),
        (2, "calibrate --port ./absent --leds --wire liboard"),
        (2, "run --port ./absent --listen off --level 9"),
    ],
)
def test_an_exit_status(status, line, cli):
    assert bool(cli(*line.split(), status=status)) == bool(status), "only a failure has something to say"


@pytest.mark.slow
def test_the_exit_status_when_the_reader_goes_away():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "piecetrack", "decode", "game.csv"], stdout=writer)
    os.close(writer)
    assert done.returncode == 141


def test_decode_goes_on_after_a_trace_that_cannot_be_read(cli):
    assert cli("decode", "game.csv", "absent.csv", "game.csv", status=1).count('[Trace "game.csv"]') == 2


def test_the_formats_of_decode(cli):
    assert "1. e4" in cli("decode", "game.csv")
    for name in "pgn", "pdn", "sgf":
        assert cli("decode", "game.csv", "--format", name) == cli("decode", "game.csv")
    assert [(game["trace"], moves_of(game)) for game in decoded(cli, "game.csv")] == [("game.csv", "e2e4")]


@pytest.mark.parametrize(
    ("flags", "moves"),
    [
        *[(["--sensor", sensor], "e2e4") for sensor in SENSORS.split()],
        *[(["--storage", storage], "e2e4 d7d5 e4d5") for storage in STORAGES.split()],
        (["--start", FEN], "a1b1"),
        (
            ["--game", "chess960", "--start", "nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN w GBgb - 0 1"],
            "a1b3",
        ),
        (["--game", "draughts"], "d4e5"),
        (["--game", "english-draughts"], "c3d4"),
        (["--game", "go", "--size", "9x9", "--start", "2"], "e5"),
        (["--game", "free", "--size", "3x9", "--pieces", "red:fox blue:hen"], "a1 c9 a1b2"),
        (["--game", "fox.toml"], "c1c2"),
        (["--game", "three_in_a_row:ThreeInARow"], "b2 a1"),
    ],
    ids=str,
)
@pytest.mark.usefixtures("own_rules")
def test_simulate_decode_and_explain_share_the_header_flags(flags, moves, cli):
    trace = cli("simulate", *flags, "--moves", moves, "--style", "tidy")
    Path("bare.csv").write_text(re.sub(r"#.*\n", "", trace))
    (game,) = decoded(cli, "bare.csv", *flags)
    assert moves_of(game) == moves.removeprefix("a1 c9 ")  # those two only set the pieces up
    assert re.search(
        rf"^\S+ +move .*{re.escape(game['moves'][0]['text'])}", cli("explain", "bare.csv", *flags), re.M
    )


@pytest.mark.parametrize(
    ("line", "moves", "rotation"),
    [
        ("game.pdn -o", "d4e5 g7f6", 0),
        ("game.sgf --output", "c3 g7", 0),
        *[
            (f"game.pgn --rotation {degrees} --sensor piece -o", "e2e4 e7e5", degrees)
            for degrees in (0, 90, 180, 270)
        ],
    ],
)
def test_simulate_plays_a_file(line, moves, rotation, cli):
    assert cli("simulate", "--style", "tidy", *line.split(), "out.csv") == ""
    assert [(moves_of(game), game["rotation"]) for game in decoded(cli, "out.csv")] == [(moves, rotation)]


def test_each_flag_of_simulate_changes_the_readings(cli):
    def rows(flags):
        return re.sub(r"#.*\n", "", cli("simulate", "--game", "chess", "--plies", 6, *flags.split()))

    variants = [
        "",
        "--plies 7",
        "--seed 7",
        "--style tidy",
        "--style blitz",
        "--from-empty",
        "--scan-ms 1000",
    ]
    variants += [*(f"--fault {fault}" for fault in FAULTS.split()), "--fault dead --fault jolt"]
    assert len({rows(flags) for flags in variants}) == len(variants)
    assert rows("") == rows("--style club --seed 0 --rotation 0 --sensor presence --storage none")


def test_games(cli):
    shutil.copytree(Path(__file__).parent.parent / "samples/release-0.1/promoted-and-branched", "data")

    def games(*arguments):
        return cli("games", "--data", "data", *arguments)

    assert [line.split()[0] for line in games().splitlines()[1:]] == ["1", "2"]
    assert games() == games("--format", "list")
    for name in "pgn", "pdn", "sgf":
        assert games("--format", name, 2, 1) == games("--format", "pgn", 2) + games("--format", "pgn", 1)
    game = json.loads(games("--format", "jsonl", 2))
    assert (game["trace"], game["number"], game["follows"]) == ("data", 2, 1)
    Path("report.csv").write_text(games("--format", "trace", 1))
    with open_trace("report.csv") as trace:
        assert trace.setup.start == FEN and ("a8", "1") in [reading[1:] for reading in trace]


def test_route(cli):
    def route(*arguments):
        plan = json.loads(cli("route", "--piece-size", 0.7, *arguments))
        return len(plan["before"]), [
            (drag["piece"], drag["path"][0], drag["path"][-1]) for drag in plan["drags"]
        ]

    capture = [("black:P4", [3, 4], [10.5, 3]), ("white:P5", [4, 3], [3, 4])]
    assert route("--moves", "e2e4 d7d5 e4d5") == (32, capture)
    assert route("--moves", "e4", "--reset", "--format", "json") == (32, [("white:P5", [4, 3], [4, 1])])
    assert route("--moves", "32-28", "--game", "draughts") == (40, [("white:2", [3, 3], [4, 4])])
    assert route("--moves", "Kb1", "--start", FEN)[1] == [("white:K", [0, 0], [1, 0])]
    assert "<svg" in cli("route", "--moves", "e4", "--piece-size", 0.7, "--format", "svg")
    gcode = cli("route", "--moves", "e4", "--board", "gantry.toml", "--format", "gcode")
    assert "M8" in gcode and "F2345" in gcode


@pytest.mark.slow
def test_the_demo_in_the_terminal(start):
    demo = start("demo", "--terminal")
    assert demo.exit_status() == 0
    demo.printed("Rd8#")


@pytest.mark.slow
def test_the_demo_serves_a_virtual_board(start):
    demo = start("demo", "--listen", "127.0.0.1:0")
    demo.shows({"game": "chess", "connected": True})
    demo.process.terminate()
    assert demo.exit_status() == 0 and not Path(".local").exists()


@pytest.mark.slow
def test_calibrate(start):
    Path("old.toml").write_text("lcd_columns = 20")
    Path("new.toml").write_text("# earlier")
    channels, leds = ["b1", "a1"], ["a1", "b1"]
    flags = "--sensor", "touch", "--size", "2x1", "--every-cell", "--leds"
    command = start("calibrate", "--board", "old.toml", "-o", "new.toml", *flags, scan="00")
    since = 0
    while not (asked := command.printed(r"[Tt]ouch ([ab]\d)(?:\.| again)|LED (\d) is lit|(Wrote)", since))[3]:
        since = command.lines.index(asked.string, since) + 1
        command.board.send("00")
        time.sleep(0.3)  # or the next touch would pass for contact bounce
        cell = asked[1] or leds[int(asked[2])]
        command.board.send("".join(str(int(each == cell)) for each in channels))
    assert command.exit_status() == 0
    written = tomllib.loads(Path("new.toml").read_text())
    assert (written["sensor"], written["size"], written["lcd_columns"]) == ("touch", "2x1", 20)
    assert [" ".join(written[key]).split() for key in ("channels", "leds")] == [channels, leds]
    assert Path("new.toml.bak").read_text() == "# earlier"


@pytest.mark.slow
def test_the_exit_status_after_ctrl_c(start):
    command = start("calibrate", scan="0" * 64)
    command.printed("piece")
    command.process.send_signal(signal.SIGINT)
    assert command.exit_status() == 130


@pytest.mark.slow
def test_doctor_stops_by_itself(start):
    doctor = start("doctor", "--seconds", 1, scan="0" * 64)
    assert doctor.exit_status() == 0
    doctor.printed("64 cells")


@pytest.mark.slow
def test_doctor_finds_a_fault(start):
    doctor = start("doctor", "--sensor", "presence", "--size", "8x2", scan="0" * 16)
    sweep = [f"{column}1" for column in "abcdefgh"] + [f"{column}2" for column in "hgfedcb"]
    doctor.board.send(*(f"{cell},{state}" for cell in sweep for state in "10"))
    doctor.printed("press Enter")
    doctor.type("")
    doctor.printed("a2 is dead")
    doctor.process.send_signal(signal.SIGINT)
    assert doctor.exit_status() == 1
