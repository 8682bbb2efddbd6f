"""Follows each physical piece between the board, the hand and the slots while a player is guided."""

from collections.abc import Mapping

from piecetrack.core.layout import OFF
from piecetrack.record.setup import Setup
from piecetrack.table.hands import GuidedHands
from piecetrack.table.slot_memory import (
    IN_HAND_MS,
    UNKNOWN,
    LoosePiece,
    PhysicalPiece,
    SlotMemory,
    as_sensed,
    could_read,
    senses_slots,
    usual_kinds,
)

_TOGETHER_MS = 5000
"""Two pieces that were lifted within this time may both be in the air."""


def follow_board(memory: SlotMemory, setup: Setup, first_kinds: Mapping[str, int], ms: int) -> None:
    """Take in the lifts and landings that the hands have seen since the last call."""
    hands = memory.hands
    assert hands
    for cell, name, kind, landed in hands.take_square_changes():
        if landed:
            there = memory.on_board.get(cell) if hands.holds[cell] == 1 else None
            piece = there or _landed(memory, name, kind, first_kinds, ms)
            piece = memory.on_board[cell] = as_sensed(setup, piece, chr(hands.state[cell])) or UNKNOWN
        else:
            piece = memory.on_board.pop(cell, UNKNOWN)
            if name and piece.kind == first_kinds.get(name, 0):  # like pieces may have changed names
                piece = PhysicalPiece(name, piece.kind)
            memory.loose.append(LoosePiece(piece, name, kind, ms))
        if name:
            note_stand_in(memory, name, piece, first_kinds)


def note_stand_in(
    memory: SlotMemory, name: str, piece: PhysicalPiece, first_kinds: Mapping[str, int]
) -> None:
    """Note that this piece goes by this name on the board."""
    if piece.kind in (0, first_kinds.get(name, piece.kind)):
        memory.stand_ins.pop(name, None)
    else:
        memory.stand_ins[name] = piece


def arrival(
    memory: SlotMemory, setup: Setup, first_kinds: Mapping[str, int], slot: str, reading: str, ms: int
) -> PhysicalPiece | None:
    """The piece that has just been put in a slot. None: nothing is known of it."""
    hands = memory.hands
    assert hands
    held = [
        each for each in memory.loose if ms - each.ms <= IN_HAND_MS and could_read(setup, each.piece, reading)
    ]
    if not held:  # it comes from the table or the box
        owner = PhysicalPiece(slot, usual_kinds(setup).get(slot, 0))
        is_free = slot not in hands.cells and could_read(setup, owner, reading)
        return as_sensed(setup, owner if is_free and senses_slots(setup) else None, reading)
    together = [each for each in held if held[-1].ms - each.ms <= _TOGETHER_MS]
    loose = min(reversed(together), key=lambda each: _is_on_its_way(hands, each))
    memory.loose.remove(loose)
    piece, role = loose.piece, loose.role
    if role and hands.wanted.get(role, OFF) != OFF and piece.kind == first_kinds.get(role):
        wanted = hands.wanted_kinds[role]
        if wanted != piece.kind:  # a pawn makes way for what it becomes
            memory.stand_ins.setdefault(role, PhysicalPiece("", wanted))
            if (cell := hands.wanted[role]) in memory.on_board and memory.on_board[cell] == piece:
                memory.on_board[cell] = memory.stand_ins[role]
        elif loose.shown_kind != piece.kind:  # it was taken for the pawn, but the pawn is needed
            piece = UNKNOWN
    return as_sensed(setup, piece, reading)


def _is_on_its_way(hands: GuidedHands, loose: LoosePiece) -> bool:
    """Whether the piece is wanted on an empty square."""
    target = hands.wanted.get(loose.role or "", OFF)
    right_kind = hands.wanted_kinds.get(loose.role or "", 0) == loose.piece.kind
    return target != OFF and len(hands.on(target)) < hands.holds[target] and right_kind


def _landed(
    memory: SlotMemory, name: str | None, kind: int, first_kinds: Mapping[str, int], ms: int
) -> PhysicalPiece:
    """The piece that has landed, and that the guide takes for this name and kind."""
    if name is None:
        return UNKNOWN
    original = PhysicalPiece(name, first_kinds.get(name, kind))
    alike = [each for each in reversed(memory.loose) if each.piece.kind == kind]
    fetched = (each for each in alike if kind and not each.role and ms - each.ms <= IN_HAND_MS)
    own = (each for each in alike if name in (each.role, each.piece.name))
    if loose := next(own, None) or next(fetched, None):
        memory.loose.remove(loose)
        return original if kind == original.kind else loose.piece
    pawn = next((each for each in memory.loose if each.piece == original), None)
    if pawn is None:
        return PhysicalPiece(name if kind == original.kind else "", kind)
    if pawn.shown_kind == kind or not pawn.role:
        memory.loose.remove(pawn)
    # Otherwise it has only now promoted, and may yet turn up in a slot because a spare piece was used.
    return original
