"""The physical pieces of a game with no rules."""

from random import Random

from piecetrack.core.readings import Sensor, state_for_piece
from piecetrack.record.setup import Setup, side_of
from piecetrack.simulator.hands import SimulatedPiece


class FreePieceSet:
    """The pieces as sensors see them. Each is a `kind` of its own, so that hands never mix two up.

    The sides are light and dark alternately, and each name of a piece gets the next FEN letter.
    """

    def __init__(self, setup: Setup) -> None:
        sensor = Sensor(setup.sensor)
        sides = sorted(map(side_of, setup.sides), key=lambda side: (side != "white", side == "black"))
        names = [piece.partition(":")[2].rstrip("0123456789") for piece in setup.pieces]
        distinct = list(dict.fromkeys(names))
        self.pieces = {piece: SimulatedPiece(kind, piece) for kind, piece in enumerate(setup.pieces)}
        self.colours = {
            kind: "wb"[sides.index(side_of(piece)) % 2] for kind, piece in enumerate(setup.pieces)
        }
        self.states: dict[int, str] = {}
        """What a sensor reads for each kind."""
        for kind, colour in self.colours.items():
            letter = ("PNBRQK" if colour == "w" else "pnbrqk")[distinct.index(names[kind]) % 6]
            self.states[kind] = state_for_piece(sensor, colour, letter)
        if sensor is Sensor.TAG:
            self.states = dict(enumerate(_tags(setup)))
        self.start = [(setup.layout.numbers[at], self.pieces[name]) for name, at in setup.start_cells.items()]

    def state_of(self, piece: str) -> str:
        return self.states[self.pieces[piece].kind]


def _tags(setup: Setup) -> list[str]:
    """The id of each piece. A made-up one is like an NFC tag's, and depends only on the piece's name."""
    given = setup.tag_ids or ("",) * len(setup.pieces)
    return [
        tag or f"04{Random(piece).getrandbits(48):012X}"
        for piece, tag in zip(setup.pieces, given, strict=True)
    ]
