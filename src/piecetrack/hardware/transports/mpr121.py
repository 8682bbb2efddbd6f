"""The transport for `--port mpr121`: touch chips on a Raspberry Pi's I2C buses."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from piecetrack.hardware.board import PADS_PER_CHIP, TouchChip, TouchChips
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.scanning import ScanningTransport, missing_package_error

if TYPE_CHECKING:
    from smbus2 import SMBus

# Registers, and the values that are written to them or expected in them.
_TOUCHED = 0x00
_BASELINE_FILTER = 0x2B
_THRESHOLDS = 0x41
_SAMPLING, _SAMPLING_AFTER_RESET, _EVERY_MILLISECOND = 0x5D, 0x24, 0x20
_ELECTRODES, _STOP, _RUN = 0x5E, 0x00, 0x8C
_RESET, _RESET_KEY = 0x80, 0x63
# How the baseline follows a reading that rises, and one that falls. Under a touch it stands still.
_BASELINE_SETTINGS = (1, 1, 14, 0, 1, 5, 1, 0, 0, 0, 0)
_SCANS_BETWEEN_CHECKS = 50


class Mpr121Transport(ScanningTransport):
    """Scans the chips that the board file's [mpr121] table lists."""

    @staticmethod
    def open_scanner(settings: PortSettings) -> "TouchPads":
        if not settings.mpr121:
            raise PortError("--port mpr121 needs a board file with an [mpr121] table that lists the chips")
        return TouchPads(settings.mpr121)


class TouchPads:
    """A `Scanner` for MPR121 chips, which are on a bus directly or behind TCA9548A multiplexers."""

    def __init__(self, pads: TouchChips) -> None:
        self.channel_count = pads.channel_count
        self._chips = pads.chips
        self._buses: dict[int, SMBus] = {}
        self._open_branch: dict[int, tuple[int, int]] = {}  # for each bus, a multiplexer and its branch
        self._scans = 0
        try:
            for chip in pads.chips:
                if chip.bus not in self._buses:
                    self._buses[chip.bus] = _open_bus(chip.bus)
                if chip.multiplexer is not None:  # an earlier run may have left a branch open
                    self._set_branches(chip.bus, chip.multiplexer, 0)
            for chip in pads.chips:
                self._start(chip, pads.touch, pads.release)
        except PortError:
            self.close()
            raise

    def scan(self) -> str:
        self._scans += 1
        states = []
        for chip in self._chips:
            with self._select_chip(chip) as bus:
                touched = bus.read_word_data(chip.address, _TOUCHED)
                # After a dip in its supply a chip still answers, but reports no touch ever again.
                is_due = self._scans % _SCANS_BETWEEN_CHECKS == 0
                if is_due and bus.read_byte_data(chip.address, _ELECTRODES) != _RUN:
                    raise PortError(f"the MPR121 at {_describe_chip(chip)} has stopped: check its power")
            states.append(f"{touched:016b}"[::-1][:PADS_PER_CHIP])
        return "".join(states)

    def close(self) -> None:
        while self._buses:
            number, bus = self._buses.popitem()
            if number in self._open_branch:
                with suppress(OSError):
                    bus.write_byte(self._open_branch[number][0], 0)
            bus.close()

    def _start(self, chip: TouchChip, touch: int, release: int) -> None:
        with self._select_chip(chip) as bus:
            bus.write_byte_data(chip.address, _RESET, _RESET_KEY)
            time.sleep(0.001)
            if bus.read_byte_data(chip.address, _SAMPLING) != _SAMPLING_AFTER_RESET:
                raise PortError(f"the chip at {_describe_chip(chip)} is not an MPR121: check the address")
            settings = [
                (_ELECTRODES, _STOP),  # a running chip ignores the rest
                *enumerate(_BASELINE_SETTINGS, _BASELINE_FILTER),
                *enumerate((touch, release) * PADS_PER_CHIP, _THRESHOLDS),
                (_SAMPLING, _EVERY_MILLISECOND),
                (_ELECTRODES, _RUN),
            ]
            for register, value in settings:
                bus.write_byte_data(chip.address, register, value)

    @contextmanager
    def _select_chip(self, chip: TouchChip) -> Iterator["SMBus"]:
        current = self._open_branch.get(chip.bus)
        # Chips on different branches share addresses, so only one branch of a bus may be open.
        if current and current[0] != chip.multiplexer:
            self._set_branches(chip.bus, current[0], 0)
            del self._open_branch[chip.bus]
        if chip.multiplexer is not None and current != (chip.multiplexer, chip.branch):
            self._set_branches(chip.bus, chip.multiplexer, 1 << chip.branch)
            self._open_branch[chip.bus] = chip.multiplexer, chip.branch
        try:
            yield self._buses[chip.bus]
        except OSError:
            fix = f"check its wires and its ADDR pin; `i2cdetect -y {chip.bus}` lists what answers"
            raise PortError(f"the MPR121 at {_describe_chip(chip)} does not answer: {fix}") from None

    def _set_branches(self, bus: int, multiplexer: int, branches: int) -> None:
        try:
            self._buses[bus].write_byte(multiplexer, branches)
        except OSError:
            name = f"the TCA9548A at {multiplexer:#04x} on bus {bus}"
            raise PortError(f"{name} does not answer: check its wires and its address pins") from None


def _open_bus(number: int) -> "SMBus":
    try:
        from smbus2 import SMBus
    except ImportError:
        raise missing_package_error("smbus2") from None
    try:
        return SMBus(number)
    except PermissionError:
        fix = "join the group i2c with `sudo usermod -aG i2c $USER`, then log in again"
    except OSError:
        fix = "turn I2C on with `sudo raspi-config`; a further bus needs an overlay in config.txt"
    raise PortError(f"I2C bus {number} can't be opened: {fix}")


def _describe_chip(chip: TouchChip) -> str:
    place = f"{chip.address:#04x} on bus {chip.bus}"
    if chip.multiplexer is None:
        return place
    return f"{place}, branch {chip.branch} of the multiplexer at {chip.multiplexer:#04x},"
