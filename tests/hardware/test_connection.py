"""The connection, over a real pty and a real socket."""

import asyncio
import logging
import threading
import time

import pytest
from connections import CELLS, BackgroundConnection
from fake_boards import START, TIMEOUT_SECONDS, PtyBoard, SocketBoard, wait_until

from piecetrack.cli.flags.port import PortFlags, board_from
from piecetrack.core.readings import Light, Sensor
from piecetrack.hardware import connection
from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.board_file.reader import parse_board
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.protocols.base import ChannelState, Scan, WireProtocol
from piecetrack.hardware.protocols.lines import LineProtocol
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.signals import ConnectionStatus, PortError

GRID = reading_order((8, 8))
EMPTY = dict.fromkeys(GRID, "0")
SET_UP = dict(zip(GRID, START, strict=True))


THREE = [(EMPTY | {"a1": "1", "b1": "1", "c1": "1"}, True)]
FRAME = bytes.fromhex("FFFF00000000FFFF")


@pytest.fixture(params=["pty", "socket"])
def board(request, tmp_path):
    with PtyBoard(tmp_path, START) if request.param == "pty" else SocketBoard(START) as board:
        yield board


def test_readings_arrive_wired(board):
    with BackgroundConnection(board.port) as live:
        (scan,) = live.readings(1)
        board.send("what\n11400,36,1\n")
        wait_until(lambda: not any(thread.name.startswith("piecetrack") for thread in threading.enumerate()))
        row = live.readings(2)[1]
    assert live.updates[0] == ConnectionStatus(True, f"connected to {board.port}")
    assert (scan.states, scan.whole, live.skipped) == (SET_UP, True, 1)
    assert (row.states, row.board_ms, row.whole) == ({"e4": "1"}, 11400, False)


def test_a_trace_at_full_speed(board):
    board.scan = None
    first = "".join(f"0,{cell},1\n" for cell in GRID if SET_UP[cell] == "1")
    later = [(ms, GRID[ms % 64], str(ms % 2)) for ms in range(1, 5000)]
    with BackgroundConnection(board.port) as live:
        board.send(
            "# sensor: presence\nms,cell,state\n" + first + "".join(f"{m},{c},{s}\n" for m, c, s in later)
        )
        scan, *rest = live.readings(5000)
    assert (scan.states, scan.whole, live.skipped) == (SET_UP, True, 0)
    assert [(row.board_ms, *row.states.items()) for row in rest] == [(m, (c, s)) for m, c, s in later]


@pytest.mark.slow
def test_a_burst_is_delivered_when_the_board_falls_silent(board):
    board.scan = None
    with BackgroundConnection(board.port) as live:
        board.send("a1,1\nb1,1\nc1,1\n")
        assert [(item.states, item.whole) for item in live.readings(1)] == THREE


@pytest.mark.slow
def test_lights_are_sent_on_change_and_after_a_reset_and_put_out_at_the_end(board):
    with BackgroundConnection(board.port, Board(leds=("e4", None, "e2"), lcd_columns=5)) as live:
        live.readings(1)
        live.show({"e2": Light.FROM, "e4": Light.TO, "h8": Light.FIX}, "1. e4")
        board.wait_for("T,1. e4")
        live.show({"e2": Light.FROM, "e4": Light.TO}, "1. e4 is too long")
        live.show({"e2": Light.FIX}, "1. e4")
        board.wait_for("L,002")
        assert board.lines == ["?", "L,403", "T,1. e4", "L,002"]
        board.send("# hello\n")
        board.wait_for("T,1. e4", times=2)
    board.wait_for("L,000")
    assert board.lines[4:] == ["?", "L,002", "T,1. e4", "L,000"]


@pytest.mark.slow
def test_an_unplugged_board_is_picked_up_again(board):
    with BackgroundConnection(board.port) as live:
        board.send("what\n")
        live.readings(1)
        wait_until(lambda: live.skipped)
        board.send("1")  # cut off, and not to be joined to the next line
        board.unplug()
        live.wait_for_loss()
        live.show({}, "meanwhile")
        board.plug_in()
        assert [scan.states for scan in live.readings(2)] == [SET_UP, SET_UP]
        board.wait_for("T,meanwhile")
    assert live.skipped == 1


@pytest.mark.slow
def test_a_missing_board_is_waited_for_only_on_request(board):
    board.unplug()
    with pytest.raises(PortError), BackgroundConnection(board.port):
        pass
    with BackgroundConnection(board.port, wait=True) as live:
        live.wait_for_loss()
        board.plug_in()
        live.readings(1)
    assert [item.connected for item in live.updates if isinstance(item, ConnectionStatus)] == [False, True]


@pytest.mark.slow
def test_an_unnamed_port_is_looked_for_again(tmp_path, monkeypatch):
    with PtyBoard(tmp_path, START) as first, SocketBoard("0" * 64) as second:
        monkeypatch.setattr(connection, "find_port", iter([first.port, second.port]).__next__)
        with BackgroundConnection(None) as live:
            live.readings(1)
            assert live.connection.port == first.port
            first.unplug()
            assert (live.readings(2)[1].states, live.connection.port) == (EMPTY, second.port)


START_IN_EACH_PROTOCOL = {"lines": f"{START}\n".encode(), "liboard": FRAME}


@pytest.mark.parametrize("wire", START_IN_EACH_PROTOCOL)
def test_each_protocol_runs_over_each_transport(board, wire):
    board.scan = None
    with BackgroundConnection(board.port, Board(wire=wire)) as live:
        board.send(START_IN_EACH_PROTOCOL[wire])
        (scan,) = live.readings(1)
    assert (scan.states, scan.whole, live.skipped) == (SET_UP, True, 0)


def test_a_new_make_of_board_is_one_class_and_one_entry(board, monkeypatch):
    class Make(WireProtocol):
        sensor = Sensor.PIECE

        def feed(self, data):
            return [ChannelState(byte, "Q") for byte in data]

        def encode_scan_request(self):
            return b"report\n"

    monkeypatch.setitem(PROTOCOLS, "make", Make)
    flags = dict.fromkeys(PortFlags.__annotations__) | {"wire": "make"}
    assert parse_board('wire = "make"', "b.toml").wire == "make"
    with BackgroundConnection(board.port, board_from(flags)) as live:
        live.show({"e4": Light.FIX}, "it has no lights or display")
        board.wait_for("report")
        board.send(bytes([36]))
        assert live.readings(1)[0].states == {"e4": "Q"}
    assert set(board.lines) == {"report"}


@pytest.mark.slow
def test_a_busy_loop_is_not_a_pause_on_the_wire(board):
    def send_the_rest_while_busy():
        board.send(FRAME[3:])
        time.sleep(0.3)

    with BackgroundConnection(board.port, Board(wire="liboard")) as live:
        board.send(FRAME + FRAME[:3])
        live.wait_for_messages(1)
        live.call(send_the_rest_while_busy)
        assert (live.wait_for_messages(2), live.skipped) == ([Scan(START)] * 2, 0)


def test_an_error_in_deliver_is_logged_and_reading_goes_on(board, caplog):
    async def read_two():
        delivered = asyncio.Queue()

        def deliver(updates):
            delivered.put_nowait(updates[-1])
            raise ZeroDivisionError

        async with asyncio.timeout(TIMEOUT_SECONDS), Connection(board.port, Board(), CELLS, deliver):
            return [await delivered.get() for _ in range(2)]

    assert asyncio.run(read_two())[1].states == SET_UP
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [ZeroDivisionError] * 2


@pytest.mark.slow
def test_a_bug_in_a_protocol_is_logged_and_costs_a_reconnection(board, monkeypatch, caplog):
    def fail_once(*_):
        monkeypatch.undo()
        raise ZeroDivisionError

    monkeypatch.setattr(LineProtocol, "feed", fail_once)
    with BackgroundConnection(board.port) as live:
        assert "ZeroDivisionError" in live.wait_for_loss()
        assert live.readings(1)[0].states == SET_UP
    assert "Traceback" in caplog.text


@pytest.mark.slow
def test_the_log_shows_connections_losses_and_retries(board, caplog):
    caplog.set_level(logging.DEBUG, "piecetrack.hardware")
    with BackgroundConnection(board.port) as live:
        live.readings(1)
        board.unplug()
        cause = live.wait_for_loss()
        wait_until(lambda: "could not connect" in caplog.text)
    events = "\n".join(record.getMessage() for record in caplog.records if record.levelno == logging.INFO)
    assert f"connected to {board.port}" in events and cause in events
    assert "trying again" in caplog.text


def test_leaving_at_once_frees_the_port(board):
    async def enter_twice():
        for _ in range(2):
            async with Connection(board.port, Board(), CELLS, lambda updates: None):
                pass
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert asyncio.run(enter_twice()) == set()
