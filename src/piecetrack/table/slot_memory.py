"""Pieces as objects, which keep their kind from game to game, and what is remembered of them."""

from collections import Counter, deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, Storage, state_for_piece
from piecetrack.games import CHESS, FREE
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.table.hands import GuidedHands

IN_HAND_MS = 30_000
"""A piece that was lifted longer ago than this has been put down on the table."""
_MOST_LOOSE = 64
"""Twice a chess set. Beyond it, the piece that was lifted first is forgotten."""


class PhysicalPiece(NamedTuple):
    """A piece as an object. A pawn that promotes is still a pawn, and another piece may stand in for it."""

    name: str
    """What the last game that used it called it. Empty if that is not known."""
    kind: int
    """0 if that is not known, and in a game with no rules."""


UNKNOWN = PhysicalPiece("", 0)


class SlotChange(NamedTuple):
    """A slot was filled or emptied during play. Which piece that was depends on how the moves are read."""

    ms: int
    slot: str
    reading: str
    lifted: tuple[str, ...] = ()
    """The pieces that had just left the board, latest first."""
    plies: int = -1
    """How many moves the game had then."""
    follows_slot: bool = False
    """Whether no square had changed since the slot change before it."""


class LoosePiece(NamedTuple):
    """A piece that was lifted during guidance, and is now in hand or on the table."""

    piece: PhysicalPiece
    role: str | None
    """The name that it had on the board, or None if it had none or came from a slot."""
    shown_kind: int
    """The kind that the guide took it for."""
    ms: int


@dataclass
class SlotMemory:
    """What `slots.remember` keeps between its calls. Only `SensorState.slot_contents` outlasts a restart."""

    readings: dict[str, str] | None = None
    """What each slot read at the last call. None before the first."""
    stand_ins: dict[str, PhysicalPiece] = field(default_factory=dict)
    """For each promoted piece that was swapped, the piece that took its place."""
    swapped: dict[str, PhysicalPiece] = field(default_factory=dict)
    """In play: the stand-ins that only the handling of their squares shows. `stand_ins` overrules it."""
    swapped_in: int | None = None
    """The number of the game that `swapped` belongs to."""

    number: int | None = None
    """In play: the game's number."""
    history: History | None = None
    """In play: the game as it was at the last call."""
    since_ms: int = 0
    before: dict[str, PhysicalPiece | None] = field(default_factory=dict)
    """In play: what the filled slots held at `since_ms`. None: it was not seen to arrive."""
    stand_ins_before: dict[str, PhysicalPiece] = field(default_factory=dict)
    changes: list[SlotChange] = field(default_factory=list)
    """In play: the changes since then."""
    off_since: dict[str, int] = field(default_factory=dict)
    """In a game with no rules: when each piece that is off the board was first seen to be so."""

    hands: GuidedHands | None = None
    """During guidance: the hands that are followed."""
    on_board: dict[int, PhysicalPiece] = field(default_factory=dict)
    """During guidance: the piece on each sensor."""
    loose: deque[LoosePiece] = field(default_factory=lambda: deque(maxlen=_MOST_LOOSE))


def senses_slots(setup: Setup) -> bool:
    """Whether a slot reads as filled for as long as a piece lies in it."""
    return setup.storage == Storage.SLOTS and setup.sensor != Sensor.TOUCH


@lru_cache(maxsize=16)
def usual_kinds(setup: Setup) -> Mapping[str, int]:
    """The kind of the piece that each slot is named after."""
    if setup.game == FREE:
        return dict.fromkeys(setup.pieces, 0)
    rules = replace(setup, game="chess" if setup.game in CHESS else setup.game, start=None).rules
    return {piece: rules.board[cell] for piece, cell in rules.pieces.items() if cell != OFF}


def could_read(setup: Setup, piece: PhysicalPiece, reading: str) -> bool:
    """Whether a slot that reads so could hold this piece."""
    colour = setup.rules.colours.get(piece.kind) if piece.kind and reading != "1" else None
    return not colour or state_for_piece(Sensor(setup.sensor), colour, chr(piece.kind)) == reading


def as_sensed(setup: Setup, piece: PhysicalPiece | None, reading: str) -> PhysicalPiece | None:
    """This piece, unless a sensor that tells kinds apart reads another."""
    if setup.sensor != Sensor.PIECE or setup.game == FREE or reading in "01":
        return piece
    return piece if piece and piece.kind == ord(reading) else PhysicalPiece("", ord(reading))


def not_on_board(
    setup: Setup, contents: Mapping[str, PhysicalPiece], on_board: Collection[PhysicalPiece]
) -> dict[str, PhysicalPiece]:
    """For slots that can't show that they are empty: the contents, less the pieces that must have come back.

    A name may be left over from another game, so it counts only if a set has too few pieces of its kind.
    """
    spare = Counter(usual_kinds(setup).values())
    spare.subtract(piece.kind for piece in (*contents.values(), *on_board))
    return {
        slot: piece
        for slot, piece in contents.items()
        if piece not in on_board or (piece.kind and spare[piece.kind] >= 0)
    }


def written(setup: Setup, contents: Mapping[str, PhysicalPiece]) -> dict[str, str]:
    """As in `slot_contents`: `black:P4`, with `=` and the kind if the name doesn't imply it, or else `?`."""
    usual = usual_kinds(setup)
    return {
        slot: f"{name}={chr(kind)}" if kind and usual.get(name) != kind else name or "?"
        for slot, (name, kind) in contents.items()
    }


def parsed(setup: Setup, slot_contents: Mapping[str, str]) -> dict[str, PhysicalPiece]:
    """The inverse of `written`."""
    usual = usual_kinds(setup)

    def piece(text: str) -> PhysicalPiece:
        if text in usual:
            return PhysicalPiece(text, usual[text])
        return PhysicalPiece(text[:-2], ord(text[-1])) if text[-2:-1] == "=" else UNKNOWN

    return {slot: piece(text) for slot, text in slot_contents.items()}
