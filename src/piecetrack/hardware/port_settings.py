"""What a transport needs to know besides the name of its port."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from piecetrack.hardware.board import GpioMatrix, TouchChips

# The characteristics of Nordic's UART service, which several makes use, and the standard battery level.
UART_WRITE = "6e400002-b5a3-f393-e0a9-e50e24dcca9e"
UART_NOTIFY = "6e400003-b5a3-f393-e0a9-e50e24dcca9e"
BATTERY_LEVEL = "00002a19-0000-1000-8000-00805f9b34fb"


@dataclass(frozen=True)
class BluetoothLink:
    """How a make appears over Bluetooth LE. Characteristics are given by their UUIDs, in lower case."""

    name: str
    """A regular expression that is found in the advertised name, in any letter case."""
    notify: tuple[str, ...] = (UART_NOTIFY,)
    """The characteristics that carry its bytes. A board must have all of them."""
    write: str = UART_WRITE
    """The only characteristic that is ever written to."""
    optional: Mapping[str, Callable[[bytes], bytes]] = field(default_factory=dict)
    """Characteristics that only some models have. Each function turns a value into the protocol's bytes."""

    def fits(self, name: str | None) -> bool:
        return bool(name and re.search(self.name, name, re.IGNORECASE))


@dataclass(frozen=True)
class HidLink:
    """How a make appears as a USB HID device."""

    vendor: int
    products: Container[int]
    usage_page: int


@dataclass(frozen=True)
class UsbChip:
    """The ids of a make's USB serial chip. Many other devices have the same one."""

    vendor: int
    product: int


@dataclass(frozen=True)
class PortSettings:
    """Each transport uses its own fields and ignores the rest.

    A protocol gives the values that suit its make of board, and the board file overrides them.
    """

    baud: int = 115200
    gpio: GpioMatrix | None = None
    mpr121: TouchChips | None = None
    bluetooth: BluetoothLink | None = None
    hid: HidLink | None = None
    usb_chip: UsbChip | None = None
    dtr: bool = True
