"""Millennium's ChessLink: ASCII with odd parity in bit 7, and a check of two hex digits after each message.

With the cable on the right, the squares and the LEDs both come in reverse. That is a board that lies turned,
which the decoder finds from the starting position, so nothing is reversed here.
"""

import re
from functools import reduce
from operator import xor

from piecetrack.core.readings import Sensor
from piecetrack.hardware.port_settings import BluetoothLink, PortSettings, UsbChip
from piecetrack.hardware.protocols.base import Advice, Message, Scan, WireProtocol
from piecetrack.hardware.protocols.corner_leds import lit_corners

_SEVEN_BITS = bytes(byte & 0x7F for byte in range(256))
_ODD_PARITY = bytes(byte if byte.bit_count() % 2 else byte ^ 0x80 for byte in range(256))
# No square is an `s`, so the pieces of two positions that were cut short can't pass for one.
_MESSAGE = re.compile(rb"(s[.PNBRQKpnbrqk]{64}|[vwr][0-9A-F]{4}|[lx])([0-9A-F]{2})")
_BEGINNING = re.compile(rb"(?:s(?:[.PNBRQKpnbrqk]{64}[0-9A-F]|[.PNBRQKpnbrqk]{0,64})|[vwrlx][0-9A-F]{0,5})\Z")
_CUT_FRAMES = 10
"""So many positions in a row, begun and not finished, are no chance."""
_BLINK_SLOT = b"20"  # unused, as every LED is steady


class MillenniumProtocol(WireProtocol):
    """It never writes the board's settings, which other programs rely on."""

    port_settings = PortSettings(
        baud=38400,
        dtr=False,
        usb_chip=UsbChip(0x0403, 0x6001),
        bluetooth=BluetoothLink(
            "^MILLENNIUM CHESS",
            notify=("49535343-1e4d-4bd9-ba61-23c647249616",),
            write="49535343-8841-43f4-a8d4-ecbe34729bb3",
        ),
    )
    sensor = Sensor.PIECE
    channel_count = 64
    has_leds = True
    write_gap_seconds = 0.1
    silence_advice = "{port} has sent no position: check that the board is on, and plugged into its ChessLink"
    noise_advice = "nothing that {port} sends is a ChessLink's position: check --port and --wire"

    def __init__(self) -> None:
        self._unread = b""
        self._is_in_noise = False
        self._cut_frames = 0

    def feed(self, data: bytes) -> list[Message]:
        data = self._unread + data.translate(_SEVEN_BITS)
        messages: list[Message] = []
        end = 0
        for match in _MESSAGE.finditer(data):
            messages += self._skip(data[end : match.start()])
            end = match.end()
            body, check = match.groups()
            if check != _check(body):
                messages += self._skip(match[0][1:])
                continue
            self._is_in_noise = False
            if body.startswith(b"s"):
                self._cut_frames = 0
                messages.append(Scan(body[1:].decode().replace(".", "0")))
        beginning = _BEGINNING.search(data, end)
        self._unread = beginning[0] if beginning else b""
        return messages + self._skip(data[end : len(data) - len(self._unread)])

    def pause(self) -> None:
        self._skip(self._unread)
        self._unread = b""

    def encode_scan_request(self) -> bytes:
        return _command(b"S")

    def encode_leds(self, leds: str) -> bytes:
        if not (corners := lit_corners(leds)):
            return _command(b"X")
        patterns = (b"FF" if (row, column) in corners else b"00" for column in range(9) for row in range(9))
        return _command(b"L" + _BLINK_SLOT + b"".join(patterns))

    def _skip(self, noise: bytes) -> list[Message]:
        """Count a run of noise once, however it is divided."""
        if not noise:
            return []
        self.skipped += not self._is_in_noise
        self._is_in_noise = True
        self._cut_frames += noise.count(b"s")
        if self.has_packets and self._cut_frames >= _CUT_FRAMES:
            self._cut_frames = 0
            return [Advice("positions from {port} come cut short: use another Bluetooth adapter, or USB")]
        return []


def _check(body: bytes) -> bytes:
    return b"%02X" % reduce(xor, body)


def _command(body: bytes) -> bytes:
    return (body + _check(body)).translate(_ODD_PARITY)
