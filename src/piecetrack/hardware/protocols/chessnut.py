"""Chessnut Air, Air+, Pro and Go. A frame is its kind, the length of the rest, and the rest."""

from piecetrack.core.readings import Sensor
from piecetrack.hardware.port_settings import BluetoothLink, HidLink, PortSettings
from piecetrack.hardware.protocols.base import Battery, Message, Scan
from piecetrack.hardware.protocols.frames import FramedProtocol, are_piece_codes, rank_bytes

_UUID = "1b7e82{}-2877-41c3-b46e-cf057c562023".format
_PIECES = "0qkbpnRPrBNQK"
_POSITIONS = b"\x01\x24", b"\x01\x3d"  # over Bluetooth, and over USB
_BATTERY = b"\x2a\x02"
_HEADERS = (*_POSITIONS, _BATTERY, b"\x23\x01")  # the last acknowledges a command
_SQUARES = slice(2, 34)
_SHORT_FRAME = 36  # the maker's length for Bluetooth, where captures have 38
_REPORT_BYTES = range(63, 66)


class ChessnutProtocol(FramedProtocol):
    """Once started, the board sends its whole position about five times a second."""

    port_settings = PortSettings(
        bluetooth=BluetoothLink("^(chessnut|smart chess)", (_UUID(62), _UUID(73)), _UUID(72)),
        hid=HidLink(0x2D80, range(0x8000, 0x8700), 0xFF00),
    )
    default_port = "ble"
    sensor = Sensor.PIECE
    channel_count = 64
    has_leds = True
    write_gap_seconds = 0.2
    silence_advice = "{port} has sent no position: switch the board off and on"

    _has_frame = False

    def feed(self, data: bytes) -> list[Message]:
        is_report = self.has_packets and len(data) in _REPORT_BYTES  # padded, perhaps with old bytes
        return super().feed(data[: 2 + data[1]] if is_report else data)

    def frame_length(self, data: bytes) -> int:
        if data[0] == 0:  # a report's padding
            return int(self.is_aligned and self._has_frame)
        if len(data) == 1:
            return 2 * any(header[0] == data[0] for header in _HEADERS)
        header, length = data[:2], 2 + data[1]
        if header not in _POSITIONS:
            return length * (header in _HEADERS)
        if not are_piece_codes(data[_SQUARES]):
            return 0
        if self.has_packets:
            return length
        if data[_SHORT_FRAME : _SHORT_FRAME + 2] == header:
            length = _SHORT_FRAME
        if header not in data[2:length]:
            return length
        # A header is also four squares of a possible position. Only what comes next tells it from a cut.
        if len(data) < length + 2:
            return length + 2
        return length * (self.is_aligned and data[length : length + 2] in _HEADERS)

    def is_usable(self, part: bytes) -> bool:
        return len(part) >= _SQUARES.stop

    def read_frame(self, frame: bytes) -> list[Message]:
        self._has_frame = True
        if frame[:2] in _POSITIONS:
            from_h8 = "".join([_PIECES[byte & 15] + _PIECES[byte >> 4] for byte in frame[_SQUARES]])
            return [Scan("".join([from_h8[start : start + 8][::-1] for start in range(0, 64, 8)]))]
        if frame[:2] == _BATTERY and 0 < (percent := frame[2] & 0x7F) <= 100:  # 0 means not yet measured
            return [Battery(percent, frame[2] > 0x7F or frame[3] == 1)]  # sources differ on where it is
        return []

    def encode_scan_request(self) -> bytes:
        return b"\x21\x01\x00"

    def encode_battery_request(self) -> bytes:
        return b"\x29\x01\x00"

    def encode_leds(self, leds: str) -> bytes:
        return b"\x0a\x08" + rank_bytes(leds, a_file=128)
