"""A board's profile: what is learned, how it is kept, and how it is shown and forgotten."""

import asyncio
import shutil

import pytest
from click.testing import CliRunner
from paths import ROOT
from scripted_table import ScriptedTable
from sessions import RecordingListener, play, run_session

from piecetrack import Fault, Journal, Setup
from piecetrack.cli import control
from piecetrack.cli.group import main
from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.setting_up import NewGame
from piecetrack.table.profile import CellProfile

SAMPLE = ROOT / "tests" / "samples" / "profile-version-1.json"
CELL = Setup().layout.numbers


@pytest.fixture
def board(tmp_path):
    board = ScriptedTable("presence", folder=tmp_path)
    yield board
    board.journal.close()


def cells(board):
    recorder = board.settled().state.recorder
    return recorder.profile.with_games(recorder.stored_games).cells(board.setup)


def restart(board):
    board.switch_off()
    board.switch_on()


def next_game(board):
    board.clear()
    board.set_up()


def miss_f3(board):
    board.play("e2e4 e7e5")
    board.wait()
    board.lift("g1")
    board.rest_on("f3", 100)
    board.play("b8c6")
    board.place("f3", "N")


def find_d4_dead(board):
    board.kill("d4")
    board.play("e2e4 e7e5 d2d4 g8f6 g1f3 e5d4 f3d4 b8c6 d4b5")
    assert board.settled().game.faults == (Fault("d4", "dead"),)


def doctor(folder, *words):
    return CliRunner().invoke(main, ["doctor", "--data", str(folder), *words], catch_exceptions=False)


@pytest.mark.parametrize("rotation", [0, 180])
def test_a_game_counts_once_through_corrections_and_restarts(tmp_path, rotation):
    board = ScriptedTable("presence", folder=tmp_path, rotation=rotation)
    miss_f3(board)
    expected = {board.sensor_under(cell): CellProfile(1, cell == "f3") for cell in ("e4", "e5", "f3", "c6")}
    steps = restart, lambda _: board.execute("correct", 0, "e4"), restart, next_game, restart
    for step in (*steps, lambda _: board.execute("new_game"), restart):
        step(board)
        assert cells(board) == expected
    board.journal.close()


def test_a_game_that_is_not_resumed_is_counted(board):
    board.play("e2e4")
    board.settled()
    board.switch_off()
    with Journal(board.folder, Setup(sensor="colour")) as journal:
        profile = journal.table.state.recorder.profile
        assert profile.cells(Setup()) == {"e4": CellProfile(1)} and not profile.cells(journal.table.setup)


def test_a_weak_cell_is_hinted_to_later_games(board):
    for _ in range(3):
        assert not board.table.state.recorder.follower_start.hints.miss_rates
        miss_f3(board)
        board.execute("new_game")
        next_game(board)
    restart(board)
    assert board.table.state.recorder.follower_start.hints.miss_rates == {CELL["f3"]: 0.148}


@pytest.mark.parametrize(
    ("landings", "misses", "rate"), [(1, 1, None), (2, 2, None), (100, 5, None), (20, 6, 0.16), (90, 90, 0.5)]
)
def test_only_a_clearly_worse_cell_is_weak(landings, misses, rate):
    cell = CellProfile(landings, misses)
    assert (cell.miss_rate if cell.is_weak else None) == rate


@pytest.mark.parametrize("between", [restart, lambda board: board.execute("new_game"), lambda _: None])
def test_a_dead_sensor_is_known_in_the_next_game(board, between):
    find_d4_dead(board)
    between(board)
    next_game(board)
    board.play("e2e4 e7e5 d2d4 g8f6")
    table = board.settled()
    assert board.moves == "e2e4 e7e5 d2d4 g8f6" and table.game.faults == (Fault("d4", "dead"),)
    assert table.prompt == "White to move" and table.in_hand is None and cells(board)["d4"].is_dead


def test_a_dead_cell_that_reads_again_is_cleared(board):
    find_d4_dead(board)
    next_game(board)
    board.mend("d4")
    board.play("d2d4")
    restart(board)
    assert not cells(board)["d4"].is_dead and not board.table.game.faults


def test_the_sample_of_version_1_is_read(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "profile.json")
    with Journal(tmp_path, Setup(sensor="presence")) as journal:
        recorder = journal.table.state.recorder
        hints = recorder.follower_start.hints
        assert (hints.miss_rates, hints.dead) == ({CELL["d4"]: 0.152, CELL["f3"]: 0.16}, 1 << CELL["d4"])
        assert not journal.warnings and recorder.profile.last_game == 0  # its journal is not here
    lines = doctor(tmp_path, "--profile").stdout.splitlines()
    assert [line.split() for line in lines[5:7]] == [
        ["4", ".", ".", ".", "X", "3~", ".", ".", "."],
        ["3", ".", ".", ".", ".", ".", "30!", ".", "."],
    ]
    assert lines[-3:] == [
        "f3: missed 6 of 20 landings.",
        "d4: seems dead, missed 4 of 9 landings.",
        "e4: missed 1 of 31 landings, flickered in 2 games.",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is missing"),
        ("", "is damaged"),
        ("[" * 100_000, "is damaged"),
        ('{"version": "1"}', "is damaged"),
        (SAMPLE.read_text().replace('"d4"', '"z9"'), "is damaged"),
        (SAMPLE.read_text().replace('"misses": 6', '"misses": -6'), "is damaged"),
        ('{"version": 2}', "is from a later release"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_lost_profile_is_reported_and_loses_no_game(board, content, cause):
    for _ in range(2):
        board.execute("new_game")
        next_game(board)
        board.play("e2e4 e7e5")
    board.settled()
    board.switch_off()
    path = board.folder / "profile.json"
    path.unlink() if content is None else path.write_text(content)
    assert cause in doctor(board.folder, "--profile").stderr
    board.switch_on()
    (warning,) = board.journal.warnings
    assert warning.startswith(f"{path} {cause}") and board.moves == "e2e4 e7e5"
    board.execute("new_game")
    restart(board)
    assert len(GameStore(board.folder).games()) == 2
    if "later" in cause:
        assert path.read_text() == content
    else:
        assert not board.journal.warnings and cells(board)["e4"] == CellProfile(1)
        assert content is None or path.with_suffix(".damaged").read_text() == content


def test_a_profile_that_cannot_be_written_stops_nothing(tmp_path):
    async def check(session):
        session.add_listener(listener := RecordingListener())
        await play(session, "e2e4")
        (tmp_path / "profile.json").mkdir()
        await session.execute(NewGame())
        await session.execute(NewGame())
        (message,) = listener.messages
        assert "profile.json can't be written" in message and not session.update.storage_error

    run_session(tmp_path, check)
    assert len(GameStore(tmp_path).games()) == 1


def test_doctor_forgets_a_cell_and_the_game_still_resumes(board):
    find_d4_dead(board)
    moves = board.moves
    board.switch_off()
    assert "d4: seems dead, missed 3 of 3 landings." in doctor(board.folder, "--profile").stdout
    refused = doctor(board.folder, "--forget", "z9")
    assert (refused.exit_code, refused.stderr) == (1, "error: 'z9' is not a cell from a1 to h8\n")
    shown = doctor(board.folder, "--forget", "D4").stdout
    assert "d4 is forgotten." in shown and "d4:" not in shown
    board.switch_on()
    assert board.moves == moves and not board.journal.warnings
    next_game(board)
    board.play("e2e4")
    assert cells(board)["d4"] == CellProfile(forgotten_in=1) and cells(board)["e4"].landings == 2


def test_doctor_forgets_a_cell_while_a_session_holds_the_folder(tmp_path):
    async def check(session):
        await play(session, "e2e4 e7e5")
        with control.ControlSocket(tmp_path) as socket:
            async with socket.serve(session):
                assert (await asyncio.to_thread(doctor, tmp_path, "--forget", "e4")).exit_code == 0
        assert {name: cell.landings for name, cell in session.profile().cells(Setup()).items()} == {
            "e4": 0,
            "e5": 1,
        }

    run_session(tmp_path, check)
