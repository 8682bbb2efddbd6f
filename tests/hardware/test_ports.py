"""Links over a real pty and a real socket."""

import errno
import grp
import os
import socket
import stat
import sys
import termios
import time

import pytest
import serial
from fake_boards import PATIENCE, START, PtyBoard, SocketBoard, wait_until
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from piecetrack.hardware.board import Board
from piecetrack.hardware.line_format import LineReader
from piecetrack.hardware.links import StreamLink
from piecetrack.hardware.ports import open_link
from piecetrack.hardware.serial_ports import WindowsStream, find_port
from piecetrack.hardware.signals import Change, PortError, Scan
from piecetrack.hardware.tcp import SocketStream

pytestmark = pytest.mark.slow


@pytest.fixture
def pty(tmp_path):
    with PtyBoard(tmp_path) as board:
        yield board


@pytest.fixture(params=["pty", "socket"])
def board(request, tmp_path):
    with PtyBoard(tmp_path) if request.param == "pty" else SocketBoard() as board:
        yield board


@pytest.fixture
def connect():
    links = []

    def connect(port, **settings):
        links.append(open_link(port, Board(**settings)))
        return links[-1]

    yield connect
    for link in links:
        link.close()


@pytest.fixture
def present(monkeypatch):
    def present(*devices):
        ports = [ListPortInfo(device, skip_link_detection=True) for device in devices]
        for port in ports:
            port.vid = 0x2341 if "ACM" in port.device else None
        monkeypatch.setattr(list_ports, "comports", lambda: ports)

    return present


def test_both_directions(board, connect):
    board.scan = START
    link = connect(board.port, lcd_columns=5)
    link.ask_for_scan()
    assert link.read(PATIENCE) == [Scan(START)]
    board.send("# hello\nwhat\ne4,1\n")
    assert (link.read(PATIENCE), link.skipped, link.read(0)) == ([Change("e4", "1")], 1, [])
    link.light("012")
    link.say("1. e4 e5")
    link.close()
    board.wait_for("T,1. e4")
    assert board.lines == ["?", "L,012", "T,1. e4"]
    with pytest.raises(PortError, match="closed"):
        link.read(0)


def test_what_came_before_opening_is_kept(pty, connect):
    pty.send(START + "\n")
    assert connect(pty.port).read(PATIENCE) == [Scan(START)]


def test_unplugging_is_an_error_for_the_reader_only(board, connect):
    link = connect(board.port)
    board.send("")
    board.unplug()
    for _ in range(3):
        link.say("anyone?")
    with pytest.raises(PortError, match=r"unplugged|closed the connection"):
        link.read(PATIENCE)


def test_a_board_that_does_not_read_gets_whole_lines_and_the_newest(board, connect):
    board.listening = False
    link = connect(board.port)
    count, dark = 2000, "0" * 5001  # more than any buffer on the way holds
    for number in range(count):
        link.light(f"{number:04}{dark}")
    board.send("e4,1\n")
    assert link.read(PATIENCE) == [Change("e4", "1")]
    board.listening = True
    wait_until(lambda: link.read(0.01) or board.lines[-1:] == [f"L,{count - 1}{dark}"])
    assert len(board.lines) < count
    assert {len(line) for line in board.lines} == {6 + len(dark)}


def test_waking_ends_a_wait(board, connect):
    link = connect(board.port)
    link.wake()
    assert not link.listen(3600)


def test_liboard_is_slow_one_way_and_recovers_from_a_lost_byte(pty, connect):
    link, frame = connect(pty.port, wire="liboard"), bytes.fromhex("FFFF00000000FFFF")
    assert termios.tcgetattr(pty.host_end)[4] == termios.B9600
    link.ask_for_scan()
    link.say("hello")
    pty.send(frame[1:])
    wait_until(lambda: link.read(0.01) or link.skipped)
    pty.send(frame[:3])
    wait_until(lambda: link.listen(0) or link.bytes_read == 10)
    pty.send(frame[3:])
    time.sleep(0.15)  # a busy reader is not a pause on the wire
    assert (link.read(PATIENCE), link.skipped, pty.lines) == ([Scan(START)], 1, [])


def test_the_stream_for_windows_on_pyserials_portable_calls(pty):
    pty.scan = START
    link = StreamLink(WindowsStream(serial.Serial(pty.port, timeout=0.05, write_timeout=0)), LineReader(), 16)
    link.ask_for_scan()
    assert link.read(PATIENCE) == [Scan(START)]
    pty.unplug()
    with pytest.raises(PortError, match="unplugged"):
        link.read(PATIENCE)
    link.close()


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's socket options")
def test_a_board_that_vanishes_from_the_network_is_noticed():
    class Unacknowledged(socket.socket):
        def getsockopt(self, level, option, *size):
            return bytes([1, 4, 6]) if size else super().getsockopt(level, option)

    with socket.create_server(("127.0.0.1", 0)) as server, Unacknowledged() as host:
        host.connect(server.getsockname())
        stream = SocketStream("board", host)
        assert host.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert host.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 5
        with pytest.raises(PortError, match="stopped answering"):
            stream.receive(0, until_writable=False)
        stream.close()


def test_a_missing_device_lists_those_present(tmp_path, connect, present):
    present("/dev/ttyACM1", "/dev/ttyS0")
    with pytest.raises(PortError, match=r"does not exist.*/dev/ttyACM1, /dev/ttyS0"):
        connect(str(tmp_path / "ttyACM0"))


def test_a_port_is_opened_exclusively(pty, connect):
    first = connect(pty.port)
    with pytest.raises(PortError, match="in use"):
        connect(pty.port)
    first.close()
    connect(pty.port)


@pytest.mark.parametrize(("mode", "advice"), [(0o660, "usermod -aG uucp"), (0o600, "udev rule")])
def test_refused_permission_names_the_devices_own_group(pty, connect, monkeypatch, mode, advice):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(PortError) as refusal:
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "stat", lambda _: os.stat_result([stat.S_IFCHR | mode, 0, 0, 1, 0, 14, 0, 0, 0, 0]))
        patch.setattr(grp, "getgrgid", lambda number: grp.struct_group([{14: "uucp"}[number], "", 14, []]))
        connect(pty.port)
    assert advice in str(refusal.value)


def test_what_is_not_a_serial_port(tmp_path, connect):
    (tmp_path / "game.csv").write_text("e4,1\n")
    for path in tmp_path, os.devnull:
        with pytest.raises(PortError, match=r"is not a serial port$"):
            connect(str(path))
    with pytest.raises(PortError, match="piecetrack decode"):
        connect(str(tmp_path / "game.csv"))


def test_a_refused_socket(connect):
    with SocketBoard() as board:
        pass
    with pytest.raises(PortError, match="refused the connection"):
        connect(board.port)


@pytest.mark.parametrize("port", ["socket://127.0.0.1", "socket://:23", "socket://[::1:x", "127.0.0.1:23"])
def test_a_malformed_address_shows_the_form(connect, port):
    with pytest.raises(PortError, match=r"(as in|written) socket://"):
        connect(port)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"baud": 1200}, "bootloader"),
        ({"baud": 0}, "not a baud"),
        ({"baud": 1 << 40}, "speed"),
        ({"wire": "x"}, "liboard"),
    ],
)
def test_impossible_settings(pty, connect, settings, advice):
    with pytest.raises(PortError, match=advice):
        connect(pty.port, **settings)


def test_finding_the_port(present):
    present("/dev/ttyS0", "/dev/ttyACM0")
    assert find_port() == "/dev/ttyACM0"
    present("/dev/ttyS0", "/dev/ttyACM0", "/dev/ttyACM1")
    with pytest.raises(PortError, match=r"--port: /dev/ttyACM0 .*/dev/ttyACM1"):
        find_port()
    present("/dev/ttyS0")
    with pytest.raises(PortError, match=r"no USB serial port.*/dev/ttyS0"):
        find_port()
