"""`piecetrack analyse`, with real engines and with one that can be held."""

import json
import signal
import subprocess

import pytest
from browser_page import fetch
from click.testing import CliRunner
from hall_process import HallProcess
from journals import games, make_game, write_file
from programs import need_program
from run_process import COMMAND
from scripted_analyst import BLUNDER, ScriptedAnalyst, is_running

from piecetrack import Setup
from piecetrack.cli import main
from piecetrack.plugins.engine import analyst
from piecetrack.record.edits import from_moves
from piecetrack.record.stored_game import StoredGame

pytestmark = pytest.mark.slow

MATE = make_game(1, "e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7#", "1-0")


def analyse(folder, *arguments):
    return CliRunner().invoke(main, ["analyse", "--data", str(folder), "--depth", "4", *map(str, arguments)])


def from_start(game, start, moves):
    setup = Setup(game=game, start=start)
    return StoredGame(1, setup, from_moves(setup, moves.split()).game, begun=True)


def report(folder, stored_game):
    need_program("stockfish", "stockfish")
    write_file(folder, 1, stored_game)
    return json.loads(analyse(folder, "--format", "jsonl").stdout)


@pytest.mark.parametrize(
    ("program", "package", "flags"),
    [
        ("stockfish", "stockfish", []),
        ("fairy-stockfish", "fairy-stockfish", []),
        ("ethereal-chess", "ethereal-chess", []),
        ("glaurung", "glaurung", []),
        ("toga2", "toga2", []),
        ("gnuchess", "gnuchess", ["--engine-arg=--uci"]),
    ],
)
def test_a_real_engine_finds_the_move_that_allowed_mate(tmp_path, program, package, flags):
    write_file(tmp_path, 1, MATE)
    text = analyse(tmp_path, "--engine-path", need_program(program, package), *flags).stdout
    assert "3... Nf6?? blunder" in text and "to White mates in 1. Better was 3... " in text
    pgn = games(tmp_path, "--format", "pgn").stdout
    assert "3... Nf6 $4 {[%eval #1]" in pgn and pgn.count("%eval") == 6
    assert analyse(tmp_path, "--format", "pgn", "--engine-path", "none-is-needed").stdout == pgn


def test_a_mate_by_black(tmp_path):
    positions = report(tmp_path, make_game(1, "f3 e5 g4 Qh4#", "0-1"))["positions"]
    assert [(each["eval"], each["words"], each["chances"]) for each in positions[3:]] == [
        ("#-1", "Black mates in 1", 0),
        (None, "Black has mated", 0),
    ]


def test_a_stalemate_that_throws_away_a_mate(tmp_path):
    found = report(tmp_path, from_start("chess", "7k/8/6K1/8/8/8/8/5Q2 w - - 0 50", "Qf7"))
    assert [each["eval"] for each in found["positions"]] == ["#1", "0.00"]
    assert [(each["played"], each["better"]) for each in found["turning_points"]] == [
        ("50. Qf7??", "50. Qf8#")
    ]


def test_castling_in_chess960_is_the_same_move_to_the_engine(tmp_path):
    stored_game = from_start("chess960", "8/8/8/8/6p1/2N1pkp1/8/4K2R w H - 0 1", "O-O#")
    before = report(tmp_path, stored_game)["positions"][0]
    assert (before["best"], before["line"]) == (stored_game.game.moves[0].move, "1. O-O#")


def test_searches_that_ran_out_of_time_are_counted(tmp_path, monkeypatch):
    engine = ScriptedAnalyst(tmp_path)  # it never gets past depth 1
    write_file(tmp_path, 1, MATE)
    assert "ran out" not in analyse(tmp_path, "--engine-path", engine.path).stdout
    monkeypatch.setattr(analyst, "LONGEST_SEARCH_SECONDS", 0)
    analyse(tmp_path, "--engine-path", engine.path, "--again")
    assert "ran out before that depth in 7 of 8 positions" in analyse(tmp_path).stdout


def test_again_replaces_what_is_stored(tmp_path):
    engine = ScriptedAnalyst(tmp_path)
    write_file(tmp_path, 1, MATE, make_game(2, "d4"))
    for flags in [], [], ["--again"]:
        assert analyse(tmp_path, "--engine-path", engine.path, *flags).stdout.startswith("Game 2, Counter")
    assert engine.searched == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("stored", "numbers", "refusal"),
    [
        ([], [], "no game is stored"),
        ([MATE], [1, 2], "there is no stored game 2"),
        ([from_start("draughts", None, "32-28")], [], "only chess and Chess960"),
        ([MATE, make_game(2, "e4", GameId="abcd1234")], [1], "off during a Lichess game"),
        ([from_start("chess960", "5k2/8/8/8/8/8/8/4K1R1 w G - 0 1", "Rh1")], [], "can't play Chess960"),
    ],
)
def test_refusals(tmp_path, stored, numbers, refusal):
    engine = ScriptedAnalyst(tmp_path)
    write_file(tmp_path, 1, *stored)
    result = analyse(tmp_path, *numbers, "--engine-path", engine.path)
    assert (result.exit_code, result.stdout, engine.searched) == (1, "", [])
    assert refusal in result.stderr


def test_a_hall_has_no_analysis_while_it_runs(tmp_path):
    engine, folder = ScriptedAnalyst(tmp_path), tmp_path / "hall" / "boards" / "one"
    folder.parent.mkdir(parents=True)
    write_file(folder, 1, MATE)
    assert analyse(folder, "--engine-path", engine.path).exit_code == 0
    with HallProcess(tmp_path / "hall") as hall, hall.dial("one"):
        hall.wait_for_connection("one")
        assert "off in a hall" in analyse(folder).stderr
        pgn = hall.get("/boards/one/games/1.pgn")
        assert "Qxf7#" in pgn and "%eval" not in pgn
        assert fetch(f"{hall.url}/boards/one/api/games/1/analysis")[0] == 403
        status, text = fetch(f"{hall.url}/boards/one/api/command", {"command": "analyse", "game": 1})
        assert status == 400 and "no command" in text
    assert analyse(folder).stdout.startswith("Game 1, Counter")


@pytest.fixture
def held(tmp_path):
    engine = ScriptedAnalyst(tmp_path)
    engine.set("hold-4")
    write_file(tmp_path, 1, make_game(1, BLUNDER))
    command = [*COMMAND, "analyse", "--data", tmp_path, "--engine-path", engine.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, engine.wait_until_held(4)
        finally:
            process.kill()


def test_an_interruption_keeps_what_is_done(held, tmp_path):
    process, engine_pid = held
    process.send_signal(signal.SIGINT)
    assert (process.wait(20), process.stderr.read(), is_running(engine_pid)) == (130, "", False)
    assert games(tmp_path, "--format", "pgn").stdout.count("%eval") == 3


def test_a_lichess_game_that_begins_meanwhile_ends_it(held, tmp_path):
    process, engine_pid = held
    write_file(tmp_path, 2, make_game(2, "", GameId="abcd1234"))
    assert (process.wait(20), is_running(engine_pid)) == (1, False)
    assert "off during a Lichess game" in process.stderr.read()
