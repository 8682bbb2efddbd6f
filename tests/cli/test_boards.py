"""`piecetrack boards`. Every kind of port is simulated."""

import shlex
import sys
from types import SimpleNamespace

import pytest
from bleak.exc import BleakBluetoothNotAvailableError, BleakBluetoothNotAvailableReason
from click.testing import CliRunner
from fake_radio import FakeRadio
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo
from wired_makes import Millennium
from wireless_makes import Chessnut

from piecetrack.cli import main
from piecetrack.hardware.transports import radio as radio_module


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    machine = SimpleNamespace(serial=[], hid=[], radio=FakeRadio(monkeypatch))
    monkeypatch.setattr(list_ports, "comports", lambda: machine.serial)
    for name in "hid", "hidraw":
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(enumerate=lambda *_: machine.hid))
    return machine


def serial_port(device, vendor=None, product=None):
    port = ListPortInfo(device, skip_link_detection=True)
    port.vid, port.pid = vendor, product
    return port


def hid_entry(serial):
    entry = {"path": serial.encode(), "serial_number": serial, "product_string": "Chessnut \x1b[2JAir"}
    return entry | {"product_id": 0x8102, "usage_page": 0xFF00}


def listing(seconds=0):
    result = CliRunner().invoke(main, ["boards", "--seconds", str(seconds)])
    assert result.exit_code == 0, result.output
    return result.stdout


def commands(text):
    lines = (line.partition("piecetrack run ")[2] for line in text.splitlines())
    return [shlex.split(line) for line in lines if line]


def test_a_serial_ports_ids_are_only_a_guess(machine):
    machine.serial += [
        serial_port("ttyS0"),
        serial_port("A", 0x0403, 0x6001),
        serial_port("B", 0x10C4, 0xEA60),
    ]
    machine.serial += [serial_port("C", 0x2341, 0x43)]
    text = listing()
    assert list(map(" ".join, commands(text))) == [
        "--wire millennium --port A",
        "--port A",
        "--wire certabo --port B",
        "--wire sentio --port B",
        "--port B",
        "--port C",
    ]
    assert text.count("if it is") == 6
    assert "No board" not in text


def test_hid_boards_are_told_apart_and_their_text_stays_text(machine):
    machine.hid.append(hid_entry("A1"))
    assert commands(listing()) == [["--wire", "chessnut", "--port", "hid"]]
    machine.hid.append(hid_entry("B 2; exit"))
    assert [words[3:] for words in commands(listing())] == [["hid://A1"], ["hid://B 2; exit"]]
    assert "\x1b" not in listing()


@pytest.mark.slow
def test_bluetooth_boards_are_known_by_name_and_not_connected_to(machine, monkeypatch):
    near, listen = [], radio_module.nearby_devices

    async def switch_on_and_listen(seconds):
        for make, name in (Chessnut(), None), (Millennium(), None), (Chessnut(), "Headphones"):
            near.append(await machine.radio.add(make, name))
        return await listen(seconds)

    monkeypatch.setattr(radio_module, "nearby_devices", switch_on_and_listen)
    assert commands(listing(2)) == [
        ["--wire", "chessnut", "--port", f"ble://{near[0].address}"],
        ["--wire", "millennium", "--port", f"ble://{near[1].address}"],
    ]
    assert [board.connections for board in near] == [0, 0, 0]


def test_bluetooth_that_is_off_is_named(machine):
    machine.radio.error = BleakBluetoothNotAvailableError("off", BleakBluetoothNotAvailableReason.POWERED_OFF)
    text = listing(1)
    assert "not searched: Bluetooth is off" in text
    assert "No board was found" in text


def test_serial_ports_are_listed_with_no_extra_installed(machine, monkeypatch):
    machine.serial.append(serial_port("C", 0x2341, 0x43))
    monkeypatch.delitem(sys.modules, radio_module.__name__)
    for name in "bleak", "hid", "hidraw":
        monkeypatch.setitem(sys.modules, name, None)
    text = listing(1)
    assert commands(text) == [["--port", "C"]]
    assert "hidapi is not installed: run" in text
    assert "bleak is not installed: run" in text
