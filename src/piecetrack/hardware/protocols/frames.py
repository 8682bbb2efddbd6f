"""Binary frames that have no checksum, and whose first bytes give their length.

Bluetooth does not split a notification that is too long for the link: it cuts off the end. The start of the
next frame would then pass for the rest of this one, so where packets begin is taken into account.
"""

from abc import abstractmethod

from piecetrack.hardware.protocols.base import Advice, Message, WireProtocol

SMALLEST_PACKET = 20
"""Every Bluetooth link carries this many bytes at once, so no frame is cut shorter."""
CUT_ADVICE = (
    "the positions from {port} come cut short, so they can't be used: the Bluetooth link's MTU is too small. "
    "Update the system's Bluetooth software, or try another adapter or a cable"
)
WRONG_MAKE_ADVICE = "{port} sends nothing that makes sense for this make of board: check --wire"
_CUTS_FOR_ADVICE = 2


class CutFrames:
    """Counts the frames that were cut short since the last whole one. One alone may be chance."""

    def __init__(self) -> None:
        self.count = 0

    def advice(self) -> list[Message]:
        if self.count < _CUTS_FOR_ADVICE:
            return []
        self.count = 0
        return [Advice(CUT_ADVICE)]


class FramedProtocol(WireProtocol):
    """A subclass says how long a frame is, and what it means."""

    noise_advice = WRONG_MAKE_ADVICE

    def __init__(self) -> None:
        self.is_aligned = True
        """Whether the bytes in hand follow a frame or a pause, and not bytes that were skipped."""
        self._buffer = b""
        self._may_be_cut = False
        self._cuts = CutFrames()

    @abstractmethod
    def frame_length(self, data: bytes) -> int:
        """The length of the frame that `data` begins, or 0 if no frame begins so.

        Any length beyond that of `data` asks for more bytes.
        """

    @abstractmethod
    def read_frame(self, frame: bytes) -> list[Message]: ...

    def is_usable(self, part: bytes) -> bool:
        """Whether `read_frame` can do without the rest of this frame."""
        return False

    def feed(self, data: bytes) -> list[Message]:
        messages: list[Message] = []
        if self._may_be_cut and self._begins_anew(data):
            if self.is_usable(self._buffer):
                messages += self.read_frame(self._buffer)
                self._buffer = b""
            self.pause()
        held, self._buffer = len(self._buffer), self._buffer + data
        while self._buffer and (length := self.frame_length(self._buffer)) <= len(self._buffer):
            if length:
                messages += self.read_frame(self._buffer[:length])
                self._cuts.count *= length <= SMALLEST_PACKET
            else:
                self.skipped += self.is_aligned
                self._cuts.count += held >= SMALLEST_PACKET
            held, self.is_aligned, self._buffer = 0, bool(length), self._buffer[length or 1 :]
        self._may_be_cut = self.has_packets and len(data) >= max(SMALLEST_PACKET, len(self._buffer))
        return messages + self._cuts.advice()

    def take_held(self) -> list[Message]:
        if not (self.is_aligned and self.is_usable(self._buffer)):
            return []
        frame, self._buffer = self._buffer, b""
        return self.read_frame(frame)

    def pause(self) -> None:
        self.skipped += bool(self._buffer)
        self._cuts.count += len(self._buffer) >= SMALLEST_PACKET
        self._buffer, self.is_aligned = b"", True

    def _begins_anew(self, packet: bytes) -> bool:
        if not self._buffer:
            return False
        is_the_rest = self.frame_length(self._buffer + packet) == len(self._buffer) + len(packet)
        return not is_the_rest and len(packet) > 1 and self.frame_length(packet) > 0


def rank_bytes(states: str, *, a_file: int) -> bytes:
    """One bit for each square that is not `0`, a byte to a rank. `a_file` is that file's bit: 1 or 128."""
    bits = "".join(["0" if state == "0" else "1" for state in states[:64]]).ljust(64, "0")
    step = -1 if a_file == 1 else 1
    return bytes(int(bits[start : start + 8][::step], 2) for start in range(0, 64, 8))


def rank_states(ranks: bytes) -> str:
    """The reverse of `rank_bytes`, with the a-file as the lowest bit."""
    return "".join([f"{rank:08b}"[::-1] for rank in ranks])


def are_piece_codes(data: bytes) -> bool:
    """Whether each half of each byte is one of the 13 codes for a square."""
    return all(byte >> 4 < 13 and byte & 15 < 13 for byte in data)
