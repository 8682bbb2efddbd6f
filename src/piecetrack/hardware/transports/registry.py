"""The transports, by URL scheme. Each is imported only when chosen, so it may need an optional package."""

from pkgutil import resolve_name

from piecetrack.hardware.transports.base import Transport

TRANSPORTS = {
    "": "serial_port:SerialTransport",  # a port with no known scheme, such as /dev/ttyACM0 or COM3
    "socket": "tcp:TcpTransport",
    "ble": "bluetooth:BluetoothTransport",
    "hid": "hid:HidTransport",
    "gpio": "gpio:GpioTransport",
    "mpr121": "mpr121:Mpr121Transport",
}
"""Each value is `module:class`, within this package."""


def transport_class(port: str) -> type[Transport]:
    """The transport for a port that is written `SCHEME://ADDRESS`, `SCHEME`, or as a serial device."""
    scheme = port.partition("://")[0].lower()
    found: type[Transport] = resolve_name(f"{__package__}.{TRANSPORTS.get(scheme, TRANSPORTS[''])}")
    return found


def find_port() -> str:
    """The port to use when the user names none. It blocks, and raises `PortError` if it can't tell."""
    from piecetrack.hardware.transports.serial_port import find_usb_port

    return find_usb_port()
