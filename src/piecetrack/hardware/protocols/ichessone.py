"""iChessOne. Its commands are text, and its frames are binary and begin with `=`."""

from collections.abc import Sequence

from piecetrack.core.readings import Sensor
from piecetrack.hardware.port_settings import BluetoothLink, PortSettings
from piecetrack.hardware.protocols.base import Battery, Message, Scan
from piecetrack.hardware.protocols.frames import FramedProtocol, are_piece_codes, rank_bytes

_PIECES = "0PNBRQKpnbrqk"
_LENGTHS = {b"=": 2, b"=p": 34, b"=b": 4}


class IChessOneProtocol(FramedProtocol):
    """The board sends its whole position on each change. `=` is no pair of pieces, so it marks a frame."""

    port_settings = PortSettings(bluetooth=BluetoothLink("ichessone"))
    default_port = "ble"
    sensor = Sensor.PIECE
    channel_count = 64
    has_leds = True
    write_gap_seconds = 0.1  # nothing else marks the end of a command

    def frame_length(self, data: bytes) -> int:
        if data[:2] == b"=p" and not are_piece_codes(data[2:34]):
            return 0
        return _LENGTHS.get(data[:2], 0)

    def read_frame(self, frame: bytes) -> list[Message]:
        if frame[:2] == b"=p":
            return [Scan("".join([_PIECES[byte >> 4] + _PIECES[byte & 15] for byte in frame[2:]]))]
        return [Battery(frame[3], bool(frame[2]))] if frame[3] <= 100 else []

    def encode_start(self) -> Sequence[bytes]:
        return [b"CPIRQ"]

    def encode_scan_request(self) -> bytes:
        return b"RP"

    def encode_battery_request(self) -> bytes:
        return b"RB"

    def encode_leds(self, leds: str) -> bytes:
        return b"EL\x80\x0f\x00" + rank_bytes(leds, a_file=1) + b"\x00\x01\xff"
