"""`piecetrack hall` as a service."""

import subprocess

import pytest
from fake_boards import START, PtyBoard
from fake_lichess import ROUND, TOKEN, FakeLichess
from hall_process import HallProcess
from run_process import COMMAND, stored_moves

pytestmark = pytest.mark.slow


def test_each_board_has_its_own_game_and_a_signal_stops_the_hall_cleanly(tmp_path):
    with HallProcess(tmp_path) as hall, hall.dial("a1") as first, hall.dial("a2") as second:
        first.play("e4 d5 exd5")
        second.play("Nf3")
        first.wait_for("exd5")
        second.wait_for("Nf3")
        assert hall.stop() == 0
    assert stored_moves(tmp_path / "boards/a1") == ["e2e4 d7d5 e4d5"]
    assert stored_moves(tmp_path / "boards/a2") == ["g1f3"]


def test_a_killed_hall_loses_no_announced_move_and_catches_up(tmp_path):
    with HallProcess(tmp_path) as hall, hall.dial("b1") as first, hall.dial("b2") as second:
        first.play("e4 e5 Nf3")
        second.play("d4 d5")
        first.wait_for("Nf3")
        second.wait_for("d5")
        hall.kill()
    first.play("Nc6 Bb5")
    (tmp_path / "boards/b3").write_text("a file in place of a folder")
    with HallProcess(tmp_path) as hall, first, second:
        games = {name: len(board["game"]["moves"]) for name, board in hall.boards().items()}
        assert games == {"b1": 3, "b2": 2}
        hall.wait_for("board b3 is not being recorded")
        first.dial(hall.boards_address)
        second.dial(hall.boards_address)
        second.play("c4")
        hall.wait_for_moves("b1", "e4 e5 Nf3 Nc6 Bb5")
        hall.wait_for_moves("b2", "d4 d5 c4")


def test_a_local_port_has_its_own_board_file_and_a_second_hall_is_kept_out(tmp_path):
    (wiring := tmp_path / "board.toml").write_text("version = 1\n")
    folder = tmp_path / "hall"
    with PtyBoard(tmp_path, scan=START) as board:
        ports = (
            "--port",
            f"usb1={board.port},board={wiring},baud=9600",
            "--port",
            f"usb2={tmp_path / 'absent'}",
        )
        with HallProcess(folder, *ports) as hall, hall.dial("USB1") as impostor:
            board.wait_for("?")
            hall.wait_for_connection("usb1")
            board.send("e2,0\ne4,1\n")
            hall.wait_for_moves("usb1", "e4")
            hall.wait_for_connection("usb2", False)
            impostor.wait_for("refused: usb1 is on a port")
            flags = "--data", folder, "--listen", "127.0.0.1:0", "--boards", "127.0.0.1:0"
            second = subprocess.run([*COMMAND, "hall", *flags], capture_output=True, text=True, timeout=60)
            assert second.returncode == 1
            assert "another piecetrack is recording" in second.stderr


def test_off_loopback_a_board_needs_the_key_that_was_printed(tmp_path):
    printed = subprocess.run([*COMMAND, "keys", "--data", tmp_path, "b1"], capture_output=True, text=True)
    key = printed.stdout.split()[1]
    with HallProcess(tmp_path, "--boards", "0.0.0.0:0", "--verbose", "--verbose") as hall:
        with hall.dial("b1") as keyless, hall.dial("b1", key=key) as board:
            keyless.wait_for("refused: b1 has no key")
            board.play("e4")
            board.wait_for("e4")
        assert hall.stop() == 0
    assert key not in "".join(hall.lines)


def test_a_bad_pairings_file_is_refused_before_any_board_is_opened(tmp_path):
    (stored := tmp_path / "boards/b1").mkdir(parents=True)
    (pairings := tmp_path / "pairings.txt").write_text("nonsense")
    flags = "--data", tmp_path, "--listen", "127.0.0.1:0", "--boards", "127.0.0.1:0", "--pairings", pairings
    done = subprocess.run([*COMMAND, "hall", *flags], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, list(stored.iterdir())) == (1, "", [])
    assert "not a pairing" in done.stderr


def test_the_rounds_clock_runs_through_a_kill_and_reaches_lichess_in_minutes(tmp_path, monkeypatch):
    monkeypatch.setenv("LICHESS_TOKEN", TOKEN)
    (pairings := tmp_path / "pairings.txt").write_text("Time control: 3+2\n1 Ana - Ben\n2 Cy - Di\n")
    with FakeLichess() as lichess:
        flags = "--pairings", pairings, "--broadcast", ROUND, "--lichess-url", lichess.url
        with HallProcess(tmp_path / "hall", *flags) as hall, hall.dial("b1") as board:
            board.play("e4 e5")
            lichess.wait_for_round("e4 e5", "")
            before = hall.boards()["b1"]["game"]["clock"]
            hall.kill()
        assert [game.headers["TimeControl"] for game in lichess.round] == ["3+2", "3+2"]
        pairings.write_text("nonsense")
        with HallProcess(tmp_path / "hall", *flags) as hall:
            after = hall.boards()["b1"]["game"]["clock"]
    assert (after["control"], after["running"]) == ("180+2", "white")
    assert after["left_ms"]["black"] == before["left_ms"]["black"] < 182_000
