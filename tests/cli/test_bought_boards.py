"""Bought boards at the command line: their extras, their ports in a hall, and a real `run`."""

import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
from bought_boards import states_of
from browser_page import address_of, chromium
from fake_boards import SocketBoard
from hall_process import HallProcess
from playwright.sync_api import expect
from run_process import RunProcess, stored_moves
from wireless_makes import IChessOne

from piecetrack.cli.flags.hall_boards import HallBoardFlags, local_ports
from piecetrack.core.extras import EXTRAS


def test_the_extras_are_those_of_the_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    stated = project["optional-dependencies"]
    assert {extra: tuple(packages) for extra, packages in stated.items() if extra != "dev"} == EXTRAS


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "extra"), [([], "ble"), (["--port", "hid"], "hid")])
def test_a_missing_extra_names_the_command_that_installs_it(tmp_path, flags, extra):
    program = "import sys; sys.modules.update(bleak=None, hid=None, hidraw=None); "
    program += "import piecetrack.cli; piecetrack.cli.main()"
    arguments = ["run", "--wire", "chessnut", "--listen", "off", "--data", str(tmp_path), *flags]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    assert done.returncode and b"Traceback" not in done.stderr
    command = shlex.split(done.stderr.decode().split("`")[1])
    assert command == [sys.executable, "-m", "pip", "install", *EXTRAS[extra]]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reaches Bluetooth through D-Bus")
def test_a_linux_with_no_bluetooth_service_is_told_what_to_start(tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    with RunProcess("ble", tmp_path / "data", "--wire", "chessnut") as run:
        run.wait_for("systemctl start bluetooth")


def hall_ports(*ports):
    return local_ports(dict.fromkeys(HallBoardFlags.__annotations__) | {"ports": ports})[0]


def test_a_hall_takes_boards_by_address_or_as_the_only_one_of_their_make():
    ports = hall_ports(
        "a=ble://F0:00:00:00:00:01,wire=chessnut",
        "b=ble://Chessnut Air,wire=chessnut",
        "c=hid,wire=chessnut",
        "d=ble,wire=squareoff",
        "e=ble,wire=chessup",
    )
    assert [each.board.sensor for each in ports.values()] == ["piece"] * 3 + ["presence"] * 2


@pytest.mark.parametrize("other", ["ble", "BLE://", "ble://F0:00:00:00:00:01"])
def test_a_hall_refuses_a_port_that_could_take_another_tables_board(other):
    with pytest.raises(click.BadParameter, match="could be any chessnut board"):
        hall_ports(f"a={other},wire=chessnut", "b=ble,wire=chessnut")


@pytest.mark.slow
def test_run_follows_a_make_over_a_socket(tmp_path):
    make = IChessOne()
    with SocketBoard() as board, RunProcess(board.port, tmp_path, "--wire", "ichessone") as run:
        board.send(b"=b\x00\x0c" + make.report()[0])
        run.wait_for("battery is at 12%: charge it soon")
        make.states = states_of("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR")
        board.send(make.report()[0])
        run.wait_for("1. e4")
        run.stop()
    assert stored_moves(tmp_path) == ["e2e4"]


@pytest.mark.slow
def test_the_page_shows_the_battery_while_the_board_is_connected(tmp_path):
    flags = "--wire", "ichessone", "--listen", "127.0.0.1:0"
    with chromium() as browser, SocketBoard() as board, RunProcess(board.port, tmp_path, *flags) as run:
        page = browser.new_page(viewport={"width": 360, "height": 640})
        page.goto(address_of(run)[0])
        board.send(b"=b\x00\x64" + IChessOne().report()[0])
        expect(page.locator("#link")).to_contain_text("battery 100%", timeout=20_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        board.send(b"=b\x00\x0c")
        expect(page.locator("#alarm")).to_have_text("The board's battery is at 12%.", timeout=20_000)
        board.unplug()
        expect(page.locator("#link")).not_to_contain_text("battery", timeout=20_000)


@pytest.mark.slow
def test_a_hall_follows_two_makes_and_its_desk_shows_a_battery(tmp_path):
    start = bytes.fromhex(f"0124 58233185 44444444 {'00' * 16} 77777777 A6C99B6A 00000000")
    e4 = bytes.fromhex(f"0124 58233185 44444444 {'00' * 8} 00700000 00000000 77077777 A6C99B6A 00000000")
    (tmp_path / "round.txt").write_text("Ana - Ben\nCleo - Dev\n")
    with chromium() as browser, SocketBoard() as chessnut, SocketBoard() as chessup:
        flags = (
            "--wire",
            "chessnut",
            "--pairings",
            tmp_path / "round.txt",
            "--port",
            f"board1={chessnut.port}",
        )
        with HallProcess(tmp_path / "hall", *flags, "--port", f"board2={chessup.port},wire=chessup") as hall:
            chessnut.send(start + bytes.fromhex("2A 02 40 00") + e4)
            chessup.send(bytes.fromhex("A3 35 03 01 03 03"))
            hall.wait_for_moves("board1", "e4")
            hall.wait_for_moves("board2", "d4")
            page = browser.new_page(viewport={"width": 360, "height": 640})
            page.goto(f"{hall.url}/desk")
            chessnut.send(bytes.fromhex("2A 02 0C 00"))
            expect(page.locator("#queue")).to_contain_text("battery is at 12%", timeout=20_000)
            page.locator("[data-tab=boards]").click()
            expect(page.locator("#games .row", has_text="Ana")).to_contain_text("battery 12%", timeout=20_000)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
