"""LiBoard's protocol: eight bytes for each position, with nothing to mark where they begin."""

from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.protocols.base import Message, Scan, WireProtocol

_FRAME_BYTES = 8
# The bytes run from rank 8 to rank 1, as reading order does, but the a-file is the lowest bit.
_RANKS = [f"{byte:08b}"[::-1] for byte in range(256)]


class LiBoardProtocol(WireProtocol):
    """A LiBoard sends a frame on each change, and takes no input."""

    port_settings = PortSettings(baud=9600)
    is_binary = True
    only_on_change = True
    channel_count = 64
    pause_seconds = 0.1  # a frame takes 8 ms, and a USB adapter may hold part of it back for 16

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Message]:
        data = self._partial + data
        end = len(data) - len(data) % _FRAME_BYTES
        self._partial = data[end:]
        frames = (data[start : start + _FRAME_BYTES] for start in range(0, end, _FRAME_BYTES))
        return [Scan("".join(_RANKS[byte] for byte in frame)) for frame in frames]

    def pause(self) -> None:
        """Drop an unfinished frame, or one lost byte would shift every frame after it."""
        self.skipped += bool(self._partial)
        self._partial = b""
