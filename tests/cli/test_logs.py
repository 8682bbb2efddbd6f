"""`--verbose` and `--log FILE`."""

import pytest
from browser_page import address_of, fetch
from click.testing import CliRunner
from fake_boards import START, PtyBoard
from run_process import RunProcess, rows

from piecetrack.cli import main


@pytest.mark.slow
def test_a_log_shows_connections_commands_and_moves_and_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", "lip_token")
    path = tmp_path / "run.log"
    flags = "--listen", "0", "--allow-host", "club.example", "--log", str(path)
    with (
        PtyBoard(tmp_path, START) as board,
        RunProcess(board.port, tmp_path / "data", *flags, typing=True) as run,
    ):
        url, secret = address_of(run)
        run.wait_for("stand ready")
        board.send(rows("e2e4 e7e5"))
        run.wait_for("1... e5")
        tags = {"command": "set_tags", "tags": {"White": f"{secret}\n2030 INFO forged"}}
        assert fetch(f"{url}/api/command", tags, Authorization=f"Bearer {secret}")[0] == 200
        run.type("correct 1. lip_token")
        run.type("back 1")
        run.wait_for("withdrawn")
        assert run.stop() == 0
    log = path.read_text(encoding="utf-8")
    for expected in (
        board.port,
        "move: 1... e5",
        "command: take_back",
        "withdrawn: 1... e5",
        "correct was refused",
    ):
        assert expected in log
    assert secret and secret not in log and "lip_token" not in log and "\n2030" not in log
    assert not any("INFO" in line for line in run.lines)


@pytest.mark.slow
def test_verbose_logs_to_standard_error(tmp_path):
    with RunProcess("virtual", tmp_path, "--listen", "0", "--verbose") as run:
        run.wait_for("INFO piecetrack.server.plugin: the virtual board has started")
        assert run.stop() == 0


def test_a_log_is_added_to_and_has_the_error_that_ended_the_command(tmp_path):
    path = tmp_path / "games.log"
    for _ in range(2):
        assert CliRunner().invoke(main, ["games", "7", "--data", tmp_path, "--log", path]).exit_code == 1
    assert [" ERROR " in line and "has no game 7" in line for line in path.read_text().splitlines()] == [
        True
    ] * 2


def test_a_log_that_cannot_be_written_is_a_wrong_call(tmp_path):
    result = CliRunner().invoke(main, ["games", "--log", tmp_path / "missing" / "games.log"])
    assert result.exit_code == 2 and "can't be written" in result.stderr
