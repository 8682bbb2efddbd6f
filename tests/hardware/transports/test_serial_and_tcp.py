"""The serial and TCP transports, over a real pty and a real socket."""

import asyncio
import errno
import grp
import os
import resource
import socket
import stat
import subprocess
import sys
import termios
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
import serial
from connections import BackgroundConnection
from fake_boards import START, TIMEOUT_SECONDS, PtyBoard, SocketBoard, wait_until
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from piecetrack.hardware.board import Board
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.protocols.base import ChannelState, Scan
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports import serial_port, tcp
from piecetrack.hardware.transports.blocking import BlockingPort
from piecetrack.hardware.transports.registry import TRANSPORTS, find_port
from piecetrack.hardware.transports.tcp import TcpTransport
from piecetrack.hardware.transports.threads import run_in_thread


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
    with ExitStack() as stack:
        yield lambda port, **settings: stack.enter_context(BackgroundConnection(port, Board(**settings)))


@pytest.fixture
def present(monkeypatch):
    def present(*devices):
        ports = [ListPortInfo(device, skip_link_detection=True) for device in devices]
        for port in ports:
            port.vid = 0x2341 if "ACM" in port.device else None
        monkeypatch.setattr(list_ports, "comports", lambda: ports)

    return present


@pytest.fixture(params=["posix", "windows"])
def platform(request, monkeypatch):
    """Windows's way, which polls with portable calls, runs here too."""
    if request.param == "windows":
        windows = SimpleNamespace(platform="win32")
        monkeypatch.setattr(serial_port, "sys", windows)
        monkeypatch.setattr(tcp, "sys", windows)
        monkeypatch.setattr(serial.Serial, "set_buffer_size", lambda *_: None, raising=False)
        for name in "add_reader", "add_writer":
            monkeypatch.setattr(asyncio.SelectorEventLoop, name, None)


@pytest.mark.slow
def test_both_directions(board, platform):
    board.scan = START
    with BackgroundConnection(board.port, Board(lcd_columns=5)) as live:
        assert live.wait_for_messages(1) == [Scan(START)]
        board.send("e4,1\n")
        assert live.wait_for_messages(2)[1:] == [ChannelState("e4", "1")]
        live.call(live.connection.show_leds, "012", "1. e4 e5")
    board.wait_for("L,000")
    assert board.lines == ["?", "L,012", "T,1. e4", "L,000"]
    live.connection.show({}, "a closed connection ignores this")


def test_what_came_before_opening_is_kept(pty, connect):
    pty.send(START + "\n")
    assert connect(pty.port).wait_for_messages(1) == [Scan(START)]


@pytest.mark.slow
def test_unplugging_is_an_error_for_the_reader_only(board, platform):
    with closing(BlockingPort(board.port, PortSettings())) as port:
        board.send("e4,1\n")
        assert wait_until(lambda: port.read(TIMEOUT_SECONDS)) == b"e4,1\n"
        assert port.read(0) == port.read(0.01) == b""
        board.unplug()
        for _ in range(3):
            port.write(b"T,anyone?\n")
        with pytest.raises(PortError, match=r"unplugged|closed the connection"):
            wait_until(lambda: port.read(TIMEOUT_SECONDS))


@pytest.mark.slow
def test_a_board_that_does_not_read_gets_whole_lines_and_the_newest(board, connect):
    board.listening = False
    live = connect(board.port)
    count, dark = 2000, "0" * 5001  # more than any buffer on the way holds
    live.call(lambda: [live.connection.show_leds(f"{number:04}{dark}", "") for number in range(count)])
    board.send("e4,1\n")
    assert live.wait_for_messages(1) == [ChannelState("e4", "1")]
    board.listening = True
    board.wait_for(f"L,{count - 1}{dark}")
    assert len(board.lines) < count
    assert {len(line) for line in board.lines if line not in ("?", "T,")} == {6 + len(dark)}


@pytest.mark.slow
def test_liboard_is_slow_one_way_and_recovers_from_a_lost_byte(pty, connect):
    live, frame = connect(pty.port, wire="liboard"), bytes.fromhex("FFFF00000000FFFF")
    assert termios.tcgetattr(pty.host_end)[4] == termios.B9600
    live.show({}, "hello")
    pty.send(frame[1:])
    wait_until(lambda: live.skipped)
    pty.send(frame)
    assert (live.wait_for_messages(1), live.skipped, pty.lines) == ([Scan(START)], 1, [])


def test_what_opens_after_its_caller_was_cancelled_is_discarded():
    may_open, discarded = threading.Event(), []

    async def cancel_an_open():
        opening = asyncio.create_task(run_in_thread(lambda: may_open.wait() and "port", discarded.append))
        await asyncio.sleep(0)
        opening.cancel()
        await asyncio.wait([opening])

    asyncio.run(cancel_an_open())
    may_open.set()
    assert wait_until(lambda: discarded) == ["port"]


@pytest.mark.slow
def test_a_transport_is_imported_only_when_chosen():
    code = "import sys, piecetrack.hardware.connection, piecetrack.hardware.grbl.gantry; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    transports = {
        f"piecetrack.hardware.transports.{entry.partition(':')[0]}" for entry in TRANSPORTS.values()
    }
    assert not {"serial", *transports} & set(loaded.split())


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's socket options")
def test_a_board_that_vanishes_from_the_network_is_noticed():
    class Unacknowledged(socket.socket):
        def getsockopt(self, level, option, *size):
            return bytes([1, 4, 6]) if size else super().getsockopt(level, option)

    async def read(host):
        return TcpTransport("board", host).read()

    with socket.create_server(("127.0.0.1", 0)) as server, Unacknowledged() as host:
        host.connect(server.getsockname())
        with pytest.raises(PortError, match="stopped answering"):
            asyncio.run(read(host))
        assert host.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert host.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 5


def test_a_missing_device_lists_those_present(tmp_path, connect, present):
    present("/dev/ttyACM1", "/dev/ttyS0")
    with pytest.raises(PortError, match=r"does not exist.*/dev/ttyACM1, /dev/ttyS0"):
        connect(str(tmp_path / "ttyACM0"))


def test_a_port_is_opened_exclusively(pty, connect):
    with BackgroundConnection(pty.port), pytest.raises(PortError, match="in use"):
        connect(pty.port)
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


def test_a_silent_port_is_read_whatever_its_descriptor(pty):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 1200), limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1030):
            stack.callback(os.close, os.dup(pty.host_end))
        with closing(BlockingPort(pty.port, PortSettings())) as port:
            assert port.read(0) == b""
