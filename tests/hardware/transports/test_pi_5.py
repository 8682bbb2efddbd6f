"""gpiozero's real lgpio factory, on a fake of lgpio with a Raspberry Pi 5's chips."""

import sys
from contextlib import closing

import pytest
from gpiozero import Device
from gpiozero.pins.local import LocalPiFactory

from piecetrack.hardware.board import GpioMatrix
from piecetrack.hardware.transports import gpio

PI_5_REVISION = 0xD04170


class FakeLgpio:
    """As in lgGpio.c, a claim changes nothing on a line that is claimed for that direction already."""

    error = LookupError
    RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
    SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
    OUTPUT = 2

    def __init__(self, labels, switches):
        self.labels, self.switches = labels, switches
        self.modes, self.levels, self.open_chips = {}, {}, []

    def gpiochip_open(self, chip):
        self.labels[chip]
        self.open_chips.append(chip)
        return chip

    def gpiochip_close(self, handle):
        self.open_chips.remove(handle)

    def gpio_get_chip_info(self, handle):
        return [0, 54, f"gpiochip{handle}", self.labels[handle]]

    def gpio_get_mode(self, handle, line):
        return self.modes[line]

    def gpio_free(self, handle, line):
        del self.modes[line]

    def gpio_claim_input(self, handle, line, flags=0):
        assert self.labels[handle] == "pinctrl-rp1"
        if self.modes.get(line, self.OUTPUT) == self.OUTPUT:
            self.modes[line] = flags

    def gpio_claim_output(self, handle, line, level=0):
        if self.modes.get(line) != self.OUTPUT:
            self.modes[line], self.levels[line] = self.OUTPUT, level

    def gpio_write(self, handle, line, level):
        self.levels[line] = level

    def gpio_read(self, handle, line):
        assert self.modes[line] == self.SET_PULL_UP
        rows = (row for row, column in self.switches if column == line)
        return not any(self.modes[row] == self.OUTPUT and not self.levels[row] for row in rows)


@pytest.mark.parametrize(("header", "others"), [(4, [0, 1, 2, 3]), (0, [10, 11]), (15, [11, 12])])
def test_the_header_is_found_whatever_the_kernel_numbers_it(tmp_path, monkeypatch, header, others):
    lgpio = FakeLgpio({header: "pinctrl-rp1"} | dict.fromkeys(others, "gpio-brcmstb"), {(5, 3), (6, 17)})
    for chip in lgpio.labels:
        (tmp_path / f"gpiochip{chip}").touch()
    monkeypatch.setattr(gpio, "_DEVICES", tmp_path)
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setattr("gpiozero.pins.lgpio.lgpio", lgpio)
    monkeypatch.setattr(LocalPiFactory, "_get_revision", lambda _: PI_5_REVISION)
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    matrix = gpio.SwitchMatrix(GpioMatrix(rows=(5, 6), columns=(3, 17, 27)))
    with closing(Device.pin_factory), closing(matrix):
        assert matrix.scan() == matrix.scan() == "100010"
        assert lgpio.open_chips == [header] and lgpio.OUTPUT not in lgpio.modes.values()
