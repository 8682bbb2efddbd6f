"""The HID transport. No HID device can be made here, so hidapi's module is a fake in all but one test."""

import os
import queue
import re
import sys

import pytest
from bought_boards import SQUARES, states_of
from connections import BackgroundConnection
from fake_boards import wait_until
from wireless_makes import ChessnutOnUsb

from piecetrack.core.readings import Light, Sensor
from piecetrack.hardware.board import Board
from piecetrack.hardware.port_settings import HidLink
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.hid import plugged_devices

BOARD = Board(Sensor.PIECE, wire="chessnut")


class UsbBoard(ChessnutOnUsb):
    def __init__(self, path, serial="", **entry):
        super().__init__()
        self.reports, self.is_open, self.may_open = queue.Queue(), False, True
        self.entry = {"path": os.fsencode(path), "serial_number": serial, "product_string": "Chessnut Air"}
        self.entry |= {"product_id": 0x8102, "usage_page": 0xFF00} | entry


class FakeHidapi:
    def __init__(self):
        self.plugged = []

    def enumerate(self, vendor, product):
        return [board.entry for board in self.plugged if (vendor, product) == (0x2D80, 0)]

    def device(self):
        return FakeHandle(self.plugged)


class FakeHandle:
    def __init__(self, plugged):
        self.plugged = plugged

    def open_path(self, path):
        (self.board,) = (board for board in self.plugged if board.entry["path"] == path)
        if not self.board.may_open:
            raise OSError("open failed")
        self.board.is_open = True

    def read(self, length, timeout_ms):
        if self.board not in self.plugged:
            raise OSError("read error")
        try:
            return list(self.board.reports.get(timeout=timeout_ms / 1000)[:length])
        except queue.Empty:
            return []

    def write(self, data):
        self.board.received.append(data)
        for report in self.board.answer(data) + self.board.report():
            self.board.reports.put(report)
        return len(data)

    def close(self):
        self.board.is_open = False


@pytest.fixture
def plugged(monkeypatch):
    module = FakeHidapi()
    for name in ("hid", "hidraw"):
        monkeypatch.setitem(sys.modules, name, module)
    return module.plugged


def position(reading):
    return "".join(map(reading.states.get, SQUARES))


def test_a_board_is_read_lit_and_found_again_on_another_path(plugged):
    first, again, neighbour = UsbBoard("one", "A1"), UsbBoard("two", "A1"), UsbBoard("three", "B2")
    again.states = states_of("k7/8/8/8/8/8/8/K7")
    plugged += [UsbBoard("keyboard", usage_page=1), UsbBoard("other", product_id=0x9000), first]
    with BackgroundConnection("hid", BOARD) as live:
        assert position(live.readings(1)[0]) == states_of()
        live.show({"a8": Light.FIX}, "")
        plugged[2:] = [neighbour]
        assert "unplugged" in live.wait_for_loss()
        plugged.append(again)
        assert position(live.readings(2)[1]) == again.states
        wait_until(lambda: b"\x0a\x08\x80" + bytes(7) in again.received)
        assert live.skipped == 0
    assert (again.received[0], again.received[-1]) == (b"\x21\x01\x00", b"\x0a\x08" + bytes(8))
    assert not (first.is_open or again.is_open or neighbour.received)


@pytest.mark.parametrize(("serials", "names"), [("AB", "AB"), ("AA", ("one", "two"))])
def test_one_of_several_boards_must_be_chosen(plugged, serials, names):
    plugged += map(UsbBoard, ("one", "two"), serials)
    with pytest.raises(PortError, match="several boards.*hid://{} .*hid://{} ".format(*names)):
        BackgroundConnection("hid", BOARD).__enter__()
    with BackgroundConnection(f"hid://{names[1]}", BOARD) as live:
        live.readings(1)
    assert not plugged[0].received


def test_a_missing_permission_gives_the_udev_rule(plugged, tmp_path, monkeypatch):
    (path := tmp_path / "hidraw0").touch()
    plugged.append(UsbBoard(path))
    plugged[0].may_open = False
    with pytest.raises(PortError, match="close any program"):
        BackgroundConnection("hid", BOARD).__enter__()
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may open anything
    with pytest.raises(PortError, match=re.escape('KERNEL=="hidraw*", ATTRS{idVendor}=="2d80"')):
        BackgroundConnection("hid", BOARD).__enter__()


@pytest.mark.parametrize(
    ("board", "advice"), [(BOARD, "no board of this make"), (Board(), "--wire chessnut")]
)
def test_no_board_or_no_make(plugged, board, advice):
    with pytest.raises(PortError, match=advice):
        BackgroundConnection("hid", board).__enter__()


def test_the_real_hidapi_takes_the_call():
    assert plugged_devices(HidLink(0x2D80, (), 0xFF00)) == []
