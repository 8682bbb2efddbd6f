"""Finds the boards that are plugged in or in range. It opens no port, since that restarts many boards."""

from typing import NamedTuple

from serial.tools import list_ports

from piecetrack.hardware.board import DEFAULT_WIRE
from piecetrack.hardware.port_settings import UsbChip
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.transports.hid import plugged_devices
from piecetrack.hardware.transports.threads import run_in_thread


class FoundBoard(NamedTuple):
    """A device, and the wire formats that it may speak. Unless `is_certain`, it may be no board at all."""

    name: str
    port: str
    wires: tuple[str, ...]
    is_certain: bool


async def serial_boards() -> list[FoundBoard]:
    """Every USB serial port. Its ids are those of a common chip, so they only suggest a make."""
    found = []
    for port in sorted(await run_in_thread(list_ports.comports)):
        if port.vid is not None and port.pid is not None:
            chip = UsbChip(port.vid, port.pid)
            makes = [wire for wire, kind in PROTOCOLS.items() if kind.port_settings.usb_chip == chip]
            name = f"{port.description} ({port.vid:04x}:{port.pid:04x})"
            found.append(FoundBoard(name, port.device, (*makes, DEFAULT_WIRE), is_certain=False))
    return found


async def hid_boards() -> list[FoundBoard]:
    """Raises `PortError` if hidapi is missing."""
    links = {wire: kind.port_settings.hid for wire, kind in PROTOCOLS.items() if kind.port_settings.hid}
    plugged = await run_in_thread(lambda: {wire: plugged_devices(link) for wire, link in links.items()})
    return [
        FoundBoard(each.name, each.port if len(devices) > 1 else "hid", (wire,), is_certain=True)
        for wire, devices in plugged.items()
        for each in devices
    ]


async def bluetooth_boards(seconds: float) -> list[FoundBoard]:
    """Those whose name is a make's. Raises `PortError` if bleak is missing, or Bluetooth can't be used."""
    from piecetrack.hardware.transports.radio import nearby_devices

    nearby = await nearby_devices(seconds)
    links = {wire: link for wire, kind in PROTOCOLS.items() if (link := kind.port_settings.bluetooth)}
    found = []
    for each in nearby:
        if wires := tuple(wire for wire, link in links.items() if link.fits(each.name)):
            found.append(FoundBoard(each.name, f"ble://{each.address}", wires, is_certain=True))
    return found
