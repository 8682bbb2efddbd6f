"""The transport for `--port gpio`: a matrix of switches on a Raspberry Pi's pins."""

import os
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from piecetrack.hardware.board import GpioMatrix
from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.signals import PortError
from piecetrack.hardware.transports.scanning import ScanningTransport, missing_package_error

_SETTLE_SECONDS = 0.0002
_DEVICES = Path("/dev")
_PI_5_HEADER = "pinctrl-rp1"


class GpioTransport(ScanningTransport):
    """Scans the pins that the board file's [gpio] table lists."""

    @staticmethod
    def open_scanner(settings: PortSettings) -> "SwitchMatrix":
        if not settings.gpio:
            raise PortError("--port gpio needs a board file with a [gpio] table that lists the pins")
        return SwitchMatrix(settings.gpio)


class SwitchMatrix:
    """A `Scanner` for switches that each have a diode, with its cathode towards the row."""

    def __init__(self, matrix: GpioMatrix) -> None:
        self.channel_count = matrix.channel_count
        self._pins: list[Any] = []
        self._previous = self._steady = ""
        factory = _pin_factory()
        try:
            self._rows = [self._claim(factory, number, "floating") for number in matrix.rows]
            self._columns = [self._claim(factory, number, "up") for number in matrix.columns]
        except PortError:
            self.close()
            raise

    def scan(self) -> str:
        """A switch changes only when two scans in a row agree, which filters out contact bounce."""
        try:
            states = "".join(map(self._read_row, self._rows))
        except Exception as error:  # each pin library has errors of its own
            raise PortError(
                f"the GPIO pins can't be read ({error}): is another program using them?"
            ) from None
        if not self._steady:
            self._steady = states
        elif states != self._steady:
            readings = zip(states, self._previous, self._steady, strict=True)
            self._steady = "".join(new if new == previous else steady for new, previous, steady in readings)
        self._previous = states
        return self._steady

    def close(self) -> None:
        while self._pins:
            with suppress(Exception):
                self._pins.pop().close()

    def _claim(self, factory: Any, number: int, pull: str) -> Any:
        try:
            pin = factory.pin(number)
            self._pins.append(pin)
            pin.input_with_pull(pin.info.pull or pull)  # GPIO 2 and 3 have pull-ups soldered on
        except Exception as error:
            fix = (
                "check that it is a BCM number, that nothing else has the pin, and on a Pi 5 that lgpio works"
            )
            raise PortError(f"GPIO {number} can't be used ({error}): {fix}") from None
        return pin

    def _read_row(self, row: Any) -> str:
        # Idle rows float. Driven high, they would be shorted to this one if a diode were missing.
        row.output_with_state(False)
        try:
            time.sleep(_SETTLE_SECONDS)
            return "".join(["0" if column.state else "1" for column in self._columns])
        finally:
            row.function = "input"


def _pin_factory() -> Any:
    try:
        from gpiozero import Device
    except ImportError:
        raise missing_package_error("gpiozero") from None
    try:
        with warnings.catch_warnings(action="ignore"):  # one for each pin library that it tries in vain
            if Device.pin_factory is None and "GPIOZERO_PIN_FACTORY" not in os.environ:
                Device.pin_factory = _pi_5_factory()
            Device.ensure_pin_factory()
    except Exception:
        raise PortError(
            "no GPIO pins were found: this needs a Raspberry Pi, a pin library such as lgpio, "
            "membership of the group gpio, and a working folder that lgpio may write in"
        ) from None
    return Device.pin_factory


def _pi_5_factory() -> Any:
    """None on any other machine. gpiozero guesses the number of the header's chip, which kernels change."""
    with suppress(Exception):  # lgpio has errors of its own, and may be missing
        from gpiozero.pins.lgpio import LGPIOFactory, lgpio  # type: ignore[import-untyped]

        for device in sorted(_DEVICES.glob("gpiochip*")):
            with suppress(lgpio.error):
                handle = lgpio.gpiochip_open(chip := int(device.name.removeprefix("gpiochip")))
                label = lgpio.gpio_get_chip_info(handle)[3]
                lgpio.gpiochip_close(handle)
                if label == _PI_5_HEADER:
                    return LGPIOFactory(chip)
    return None
