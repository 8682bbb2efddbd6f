"""`piecetrack edit`: by itself, and through the control socket of a session that holds the folder."""

import asyncio
import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from run_process import COMMAND, RunProcess
from sessions import play, run_session, start

from piecetrack import Journal, JournalError
from piecetrack.cli import control
from piecetrack.cli.group import main
from piecetrack.server.session import Session
from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.editing import EditGame
from piecetrack.table.commands.setting_up import NewGame

SPANISH = "e2e4 e7e5 g1f3 b8c6 f1b5 g8f6"


@pytest.fixture
def folder(tmp_path):
    """Game 1 is put away, and game 2 is in progress."""

    async def record(session):
        await play(session, SPANISH)
        await session.execute(NewGame())
        await start(session)
        await play(session, SPANISH)

    run_session(tmp_path / "games", record)
    return tmp_path / "games"


def edit(folder, *words, typed=None):
    return CliRunner().invoke(main, ["edit", "--data", str(folder), *map(str, words)], input=typed)


def moves(folder, number):
    return " ".join(move.text for move in GameStore(folder).game(number).game.moves)


def while_held(folder, check):
    """Call `check` on a thread, while a session holds the folder as `run` does."""

    async def hold():
        with Journal(folder) as journal, control.ControlSocket(folder) as listening:
            async with Session(journal, lambda: 0) as session, listening.serve(session):
                await asyncio.to_thread(check)

    asyncio.run(hold())


@pytest.fixture(params=["by itself", "through the socket"])
def either_way(request, folder):
    return (
        (lambda check: check()) if request.param == "by itself" else lambda check: while_held(folder, check)
    )


@pytest.mark.parametrize("number", [1, 2])
def test_every_kind_of_edit_is_stored_and_can_be_undone(folder, either_way, number):
    def check():
        done = edit(folder, number, "--tag", "white=Ana", "--tag", "Event=A=B", "--result", "1-0")
        assert (done.exit_code, done.stdout) == (0, f"Game {number}: Ana v Black, 6 plies, Ana wins, 1-0\n")
        assert GameStore(folder).game(number).tags["Event"] == "A=B"

        done = edit(folder, number, "--correct", "2... Nf6")
        assert done.stdout.startswith("The correction drops 3... Nf6 from the main line.")
        assert "Variation 1 (correction): 2... Nc6 3. Bb5 Nf6" in done.stdout
        assert moves(folder, number) == "e4 e5 Nf3 Nf6 Bb5"
        assert edit(folder, number, "--main-line", 1).exit_code == 0
        assert moves(folder, number) == "e4 e5 Nf3 Nc6 Bb5 Nf6"
        assert edit(folder, number, "--undo").exit_code == 0
        assert moves(folder, number) == "e4 e5 Nf3 Nf6 Bb5"

        assert "(deleted)" in edit(folder, number, "--delete").stdout
        assert [each.number for each in GameStore(folder).games()] == [3 - number]
        assert edit(folder, number, "--restore").exit_code == 0
        assert [each.number for each in GameStore(folder).games()] == [1, 2]
        assert GameStore(folder).game(number).game.result == "1-0"

    either_way(check)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ((9, "--result", "1-0"), 1, "no stored game 9"),
        ((10**30, "--delete"), 1, "no stored game"),
        ((1, "--tag", "White=Ana", "--correct", "2... Ke5"), 1, "not a legal move"),
        ((2, "--tag", "Result=1-0", "--correct", "1... e6"), 1, "no tag that can be set"),
        ((1, "--correct", "Nf6"), 1, "move number"),
        ((1, "--main-line", 1), 1, "no variations"),
        ((1, "--undo"), 1, "no edit to undo"),
        ((1, "--tag", "White"), 2, "NAME=VALUE"),
        ((1, "--result", "2-0"), 2, "1-0"),
        ((1, "--delete", "--restore"), 2, "not both"),
        ((1,), 2, "say what to change"),
    ],
)
def test_a_wrong_edit_changes_nothing(folder, either_way, words, status, cause):
    def check():
        before = GameStore(folder).games()
        done = edit(folder, *words)
        assert done.exit_code == status and cause in done.stderr
        assert GameStore(folder).games() == before

    either_way(check)


def test_the_game_in_progress_goes_on_after_an_edit(folder):
    assert edit(folder, 2, "--tag", "White=Ana").exit_code == edit(folder, 1, "--delete").exit_code == 0
    with Journal(folder) as journal:
        table = journal.table
        assert (table.mode, len(table.game.moves), table.tags["White"]) == ("play", 6, "Ana")


@pytest.mark.parametrize(("typed", "status", "plies"), [("y\n", 0, 5), ("\n", 1, 6)])
def test_on_a_terminal_it_asks_before_it_drops_moves(folder, monkeypatch, typed, status, plies):
    monkeypatch.setattr("piecetrack.cli.edit._has_terminal", lambda: True)
    assert "Go on?" not in edit(folder, 1, "--correct", "1... e6").stdout
    done = edit(folder, 1, "--correct", "2... Nf6", typed=typed)
    assert "Go on?" in done.stdout and (done.exit_code, len(moves(folder, 1).split())) == (status, plies)


def test_a_folder_that_does_not_exist_is_not_created(tmp_path):
    done = edit(tmp_path / "none", 1, "--delete")
    assert done.exit_code == 1 and "no folder of games" in done.stderr and not any(tmp_path.iterdir())


def test_an_empty_folder_has_no_game_to_edit(tmp_path):
    done = edit(tmp_path, 1, "--result", "1-0")
    assert done.exit_code == 1 and "no stored game 1" in done.stderr and not list(tmp_path.glob("*.journal"))


def test_on_a_full_disk_it_fails(folder, either_way, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    def check():
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            done = edit(folder, 1, "--tag", "White=Ana")
        assert done.exit_code == 1 and "is full" in done.stderr and "stored" in done.stderr

    either_way(check)


@pytest.mark.parametrize("stale", [None, "nonsense", "a port that is closed", "another program's port"])
def test_a_folder_that_a_library_program_holds_is_refused(folder, monkeypatch, stale):
    monkeypatch.setattr("piecetrack.cli.folder_requests._STOPPING_SECONDS", 0)
    received = []

    def other_program():
        with listener.accept()[0] as connection:
            connection.sendall(b"hello\n")
            received.append(connection.recv(100))

    with Journal(folder), socket.socket() as listener, ThreadPoolExecutor() as pool:
        listener.bind(("127.0.0.1", 0))
        if stale:
            port = "x" if stale == "nonsense" else listener.getsockname()[1]
            (folder / "control").write_text(f"{port} key\n")
        if stale == "another program's port":
            listener.listen()
            listener.settimeout(20)
            pool.submit(other_program)
        done = edit(folder, 1, "--delete")
    assert done.exit_code == 1 and "a program that takes no edits" in done.stderr and not any(received)


@pytest.mark.parametrize("number", [1, 2])
def test_undoing_a_wrong_correction_makes_the_game_sure_again(folder, either_way, number):
    def check():
        for words in ["--correct", "1... e6"], ["--undo"]:
            assert edit(folder, number, *words).exit_code == 0
        assert GameStore(folder).game(number).game.sure

    either_way(check)


@pytest.mark.slow
def test_a_run_takes_edits_again_once_it_has_written_its_deleted_folder_again(folder):
    async def hold():
        with Journal(folder) as journal, control.ControlSocket(folder) as listening:
            async with Session(journal, lambda: 0) as session, listening.serve(session), asyncio.timeout(20):
                await session.execute(EditGame(game=2, tags={"White": "Ana"}))
                shutil.rmtree(folder)
                with pytest.raises(JournalError, match="deleted or replaced"):
                    await session.execute(EditGame(game=2, tags={"Black": "Ben"}))
                while session.update.storage_error:
                    await asyncio.sleep(0.05)
                return await asyncio.to_thread(edit, folder, 2, "--tag", "Event=Cup")

    assert asyncio.run(hold()).exit_code == 0
    assert {"White", "Black", "Event"} <= GameStore(folder).game(2).tags.keys()


def test_a_run_that_stops_leaves_the_control_file_of_another(tmp_path):
    with control.ControlSocket(tmp_path):
        (tmp_path / "control").write_text("1 another\n")
    assert (tmp_path / "control").exists()


def test_the_socket_takes_only_edits_that_have_the_key(folder, monkeypatch):
    monkeypatch.setattr(control, "_REQUEST_SECONDS", 0.2)

    def error_for(data):
        port = int((folder / "control").read_text().split()[0])
        with socket.create_connection(("127.0.0.1", port), 20) as connection, connection.makefile() as lines:
            lines.readline()
            connection.sendall(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")
            return json.loads(lines.readline())["error"]

    def check():
        key, delete = (folder / "control").read_text().split()[1], {"command": "edit_game", "deleted": True}
        assert sys.platform == "win32" or stat.S_IMODE((folder / "control").stat().st_mode) == 0o600
        for request in [], delete | {"game": 1}, delete | {"game": 1, "key": "é"}:
            assert "the key" in error_for(request)
        assert "only edits" in error_for({"command": "new_game", "key": key})
        assert "wrong type" in error_for(delete | {"game": "1", "key": key})
        assert "not JSON" in error_for(b"hello\n")
        assert "too long" in error_for(b" " * (control.LARGEST_REQUEST + 1))
        assert "in time" in error_for(b"{")
        assert len(GameStore(folder).games()) == 2

    while_held(folder, check)
    assert not (folder / "control").exists()


def edit_at_once(folder, *tags):
    edits = [
        subprocess.Popen(
            [*COMMAND, "edit", "1", "--data", str(folder), "--tag", f"{tag}=x"], stdout=subprocess.DEVNULL
        )
        for tag in tags
    ]
    assert [each.wait(60) for each in edits] == [0] * len(tags)
    assert {*tags} <= GameStore(folder).game(1).tags.keys()


@pytest.mark.slow
def test_edits_at_once_all_last_with_a_run_and_after_it_is_killed(folder):
    with RunProcess("virtual", folder) as run:
        run.wait_for("Games are kept in")
        edit_at_once(folder, "A", "B", "C")
    assert (folder / "control").exists()
    edit_at_once(folder, "D", "E", "F")
    assert {*"ABCDEF"} <= GameStore(folder).game(1).tags.keys()


@pytest.mark.slow
def test_a_run_that_starts_during_an_edit_waits_for_it(folder):
    with control.turn_to_open(folder), Journal.for_editing(folder):
        run = RunProcess("virtual", folder)
        time.sleep(3)
    with run:
        run.wait_for("Games are kept in")
        assert run.stop() == 0
    assert not (folder / "control").exists()
