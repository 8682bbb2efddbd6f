"""The Raspberry Pi's transports, against mock pins and a fake I2C bus."""

import errno
import sys
import threading
from contextlib import closing

import pytest
import smbus2
from connections import BackgroundConnection
from fake_boards import TIMEOUT_SECONDS
from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin

from piecetrack.core.readings import Sensor
from piecetrack.hardware.board import Board, GpioMatrix, TouchChip, TouchChips
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.blocking import BlockingPort
from piecetrack.hardware.transports.gpio import SwitchMatrix
from piecetrack.hardware.transports.mpr121 import TouchPads

MATRIX = GpioMatrix(rows=(2, 5, 6), columns=(3, 17, 27, 22))


class DiodeMatrix(MockFactory):
    """A closed switch lets its row pull its column down, and never the other way."""

    def __init__(self, wiring):
        super().__init__(pin_class=MatrixPin)
        self.closed = set()
        self.rows = [self.pin(number) for number in wiring.rows]
        self.columns = [self.pin(number) for number in wiring.columns]


class MatrixPin(MockPin):
    def _get_state(self):
        matrix = self.factory
        if self not in matrix.columns:
            return super()._get_state()
        assert (self.function, self.pull) == ("input", "up")
        (row,) = (row for row in matrix.rows if row.function == "output")
        channel = matrix.rows.index(row) * len(matrix.columns) + matrix.columns.index(self)
        return row.state or channel not in matrix.closed


@pytest.fixture
def matrix(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", DiodeMatrix(MATRIX))
    return Device.pin_factory


def open_port(port, **settings):
    return BlockingPort(port, PortSettings(**settings))


def touched(states):
    return {channel for channel, state in enumerate(states) if state == "1"}


@pytest.mark.slow
def test_a_matrix_is_scanned_on_change_and_on_request(matrix):
    matrix.closed = {0, 1, 4}
    with closing(open_port("gpio", gpio=MATRIX)) as port:
        assert port.read(TIMEOUT_SECONDS) == b"110010000000\n"
        assert not port.read(0.05)
        matrix.closed = {1, 4, 11}
        assert port.read(TIMEOUT_SECONDS) == b"010010000001\n"
        port.write(b"?\n")
        assert port.read(TIMEOUT_SECONDS) == b"010010000001\n"
    assert {row.function for row in matrix.rows} == {"input"}


def test_a_bouncing_switch_is_ignored_and_holds_up_no_other(matrix):
    switches, seen = SwitchMatrix(MATRIX), []
    for matrix.closed in set(), {0, 5}, {5}, {0, 5}, {0}, {0}:
        seen.append(touched(switches.scan()))
    assert seen == [set(), set(), {5}, {5}, {0, 5}, {0}]


def test_a_pin_that_does_not_exist(matrix):
    with pytest.raises(PortError, match=r"GPIO 99 .*BCM"):
        open_port("gpio", gpio=GpioMatrix((5,), (99,)))


def test_no_pins_at_all(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "none")
    with pytest.raises(PortError, match="needs a Raspberry Pi"):
        open_port("gpio", gpio=MATRIX)


class Chip:
    def __init__(self):
        self.pads = 0
        self.reset()

    def reset(self):
        self.registers = {0x5D: 0x24, 0x5E: 0}

    def write(self, register, value):
        if (register, value) == (0x80, 0x63):
            self.reset()
        elif register == 0x5E or not self.registers[0x5E]:
            self.registers[register] = value

    def status(self):
        return self.pads | 0x1000 if self.registers[0x5E] == 0x8C else 0  # bit 12 is not a pad


class Bus:
    def __init__(self):
        self.chips = {}
        self.multiplexers = {}
        self.is_open = False

    def chip(self, address):
        found = [
            chip
            for place, chip in self.chips.items()
            if place.address == address
            and (place.multiplexer is None or self.multiplexers[place.multiplexer] >> place.branch & 1)
        ]
        if not found:
            raise OSError(errno.EIO, "no acknowledgement")
        (chip,) = found
        return chip

    def write_byte(self, address, value):
        if address not in self.multiplexers:
            raise OSError(errno.EIO, "no acknowledgement")
        self.multiplexers[address] = value

    def write_byte_data(self, address, register, value):
        self.chip(address).write(register, value)

    def read_byte_data(self, address, register):
        return self.chip(address).registers[register]

    def read_word_data(self, address, register):
        return {0: self.chip(address).status()}[register]

    def close(self):
        self.is_open = False


class Buses(dict):
    def __call__(self, number):
        if number not in self:
            raise FileNotFoundError
        self[number].is_open = True
        return self[number]

    def solder(self, places):
        for place in places:
            bus = self.setdefault(place.bus, Bus())
            bus.chips[place] = Chip()
            if place.multiplexer:
                bus.multiplexers[place.multiplexer] = 0xFF  # as another program may have left it
        return [self[place.bus].chips[place] for place in places]


@pytest.fixture
def buses(monkeypatch):
    monkeypatch.setattr(smbus2, "SMBus", Buses())
    return smbus2.SMBus


TWO_BUSES = tuple(TouchChip(0x5A + number % 4, bus=1 + 2 * (number // 4)) for number in range(6))
MULTIPLEXED = (*(TouchChip(0x5A, 1, 0x70 + number // 3, number % 3) for number in range(5)), TouchChip(0x5B))


@pytest.mark.parametrize("places", [TWO_BUSES, MULTIPLEXED])
def test_six_chips(buses, places):
    chips = buses.solder(places)
    with closing(TouchPads(TouchChips(places, touch=20, release=9))) as pads:
        for number, chip in enumerate(chips):
            chip.pads = 1 << 2 * number + 1
        states = pads.scan()
    assert (len(states), touched(states)) == (72, {1, 15, 29, 43, 57, 71})
    assert all([chip.registers[0x41 + offset] for offset in range(24)] == [20, 9] * 12 for chip in chips)
    assert not any(bus.is_open for bus in buses.values())


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (TouchChip(0x5C), "MPR121 at 0x5c on bus 1 does not answer"),
        (TouchChip(0x5A, 1, 0x70, 7), "0x5a on bus 1, branch 7 of the multiplexer at 0x70, does not answer"),
        (TouchChip(0x5A, 1, 0x77), "TCA9548A at 0x77 on bus 1"),
        (TouchChip(0x5A, 4), "bus 4 can't be opened: turn I2C on"),
    ],
)
def test_a_missing_chip_is_named(buses, place, message):
    buses.solder(MULTIPLEXED)
    with pytest.raises(PortError, match=message):
        open_port("mpr121", mpr121=TouchChips((*MULTIPLEXED, place)))
    assert not buses[1].is_open


def test_another_kind_of_chip(buses):
    (chip,) = buses.solder(TWO_BUSES[:1])
    chip.reset = lambda: chip.registers.update({0x5D: 0})
    with pytest.raises(PortError, match="not an MPR121"):
        TouchPads(TouchChips(TWO_BUSES[:1]))


def test_a_chip_that_lost_power_is_noticed(buses):
    chips = buses.solder(TWO_BUSES)
    pads = TouchPads(TouchChips(TWO_BUSES))
    chips[4].reset()
    with pytest.raises(PortError, match="0x5a on bus 3 has stopped"):
        for _ in range(50):
            pads.scan()


def test_72_pads_serve_64_squares(buses):
    chips = buses.solder(TWO_BUSES)
    chips[3].pads, chips[5].pads = 1, 0xF00
    with BackgroundConnection("mpr121", Board(Sensor.TOUCH, mpr121=TouchChips(TWO_BUSES))) as live:
        (scan,) = live.readings(1)
    assert [cell for cell, state in scan.states.items() if state == "1"] == ["e4"]


@pytest.mark.parametrize(("port", "package"), [("gpio", "gpiozero"), ("mpr121", "smbus2")])
def test_what_a_pi_port_needs(monkeypatch, port, package):
    with pytest.raises(PortError, match="board file"):
        open_port(port)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(PortError, match=r"pip install '\.\[pi\]'"):
        open_port(port, gpio=MATRIX, mpr121=TouchChips(TWO_BUSES))


@pytest.mark.slow
def test_a_touch_while_the_loop_is_busy_is_not_lost(buses):
    (chip,) = buses.solder(TWO_BUSES[:1])
    board = Board(Sensor.TOUCH, channels=("e4",), wire="liboard", mpr121=TouchChips(TWO_BUSES[:1]))

    def touch_and_let_go():
        for pads in 1, 0:
            scanned = threading.Event()
            chip.status = lambda pads=pads, scanned=scanned: scanned.set() or pads
            assert scanned.wait(TIMEOUT_SECONDS)

    with BackgroundConnection("mpr121", board) as live:
        live.readings(1)
        live.call(touch_and_let_go)
        assert [scan.states["e4"] for scan in live.readings(3)] == ["0", "1", "0"]


@pytest.mark.slow
def test_a_chip_that_lost_power_is_started_again(buses):
    chips = buses.solder(TWO_BUSES)
    with BackgroundConnection("mpr121", Board(Sensor.TOUCH, mpr121=TouchChips(TWO_BUSES))) as live:
        live.readings(1)
        chips[3].reset()
        chips[3].pads = 1
        assert "has stopped" in live.wait_for_loss()
        assert live.readings(2)[1].states["e4"] == "1"


def test_a_matrix_of_one_switch(monkeypatch):
    wiring = GpioMatrix((5,), (17,))
    monkeypatch.setattr(Device, "pin_factory", DiodeMatrix(wiring))
    Device.pin_factory.closed = {0}
    with BackgroundConnection("gpio", Board(size=(1, 1), gpio=wiring)) as live:
        assert live.readings(1)[0].states == {"a1": "1"}
