"""The protocols, by the name that `--wire` and a board file's `wire` key give them."""

from piecetrack.hardware.protocols.analogue import AnalogueProtocol
from piecetrack.hardware.protocols.base import WireProtocol
from piecetrack.hardware.protocols.certabo import CertaboProtocol, SentioProtocol
from piecetrack.hardware.protocols.chessnut import ChessnutProtocol
from piecetrack.hardware.protocols.chessup import ChessUpProtocol
from piecetrack.hardware.protocols.ichessone import IChessOneProtocol
from piecetrack.hardware.protocols.liboard import LiBoardProtocol
from piecetrack.hardware.protocols.lines import LineProtocol
from piecetrack.hardware.protocols.millennium import MillenniumProtocol
from piecetrack.hardware.protocols.square_off import SquareOffProtocol
from piecetrack.hardware.signals import PortError

PROTOCOLS: dict[str, type[WireProtocol]] = {
    "lines": LineProtocol,
    "analogue": AnalogueProtocol,
    "liboard": LiBoardProtocol,
    "millennium": MillenniumProtocol,
    "certabo": CertaboProtocol,
    "sentio": SentioProtocol,
    "chessnut": ChessnutProtocol,
    "chessup": ChessUpProtocol,
    "ichessone": IChessOneProtocol,
    "squareoff": SquareOffProtocol,
}


def protocol_class(wire: str) -> type[WireProtocol]:
    """Raises `PortError` for an unknown name."""
    if wire not in PROTOCOLS:
        raise PortError(f"there is no wire format {wire!r}: choose {' or '.join(PROTOCOLS)}")
    return PROTOCOLS[wire]
