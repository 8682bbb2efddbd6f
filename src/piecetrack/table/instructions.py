"""Puts a guide's transfers into words, with the slots that the pieces come from and go to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, Storage
from piecetrack.table.guidance import Guidance
from piecetrack.table.hands import Transfer
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.slot_choice import free_slot, slot_pieces, sources
from piecetrack.table.slot_memory import UNKNOWN, PhysicalPiece
from piecetrack.table.view import Fix, Instruction

_MOST_TO_CENTRE = 3


def centring_request(unseated: Sequence[Fix]) -> str:
    return "Centre " + " and ".join(each.text for each in unseated[:_MOST_TO_CENTRE])


def carry_instruction(piece: str | None, label: str, origin: str | None, target: str) -> Instruction:
    """Bring a piece to a square, from a square, a slot, or beside the board."""
    if origin is None:
        return Instruction(piece, None, target, f"Put the {label} on {target}")
    source = f"slot {origin}" if ":" in origin else origin
    return Instruction(piece, origin, target, f"Move the {label} from {source} to {target}")


class GuideInstructions:
    """The `instructions` that are left, and the `slots` of the pieces that are off the board."""

    def __init__(self, guidance: Guidance, sensor_state: SensorState) -> None:
        self._guidance, self._sensor_state = guidance, sensor_state
        self._hands, self._history = guidance.guide.hands, guidance.history
        self._has_slots = self._history.setup.storage == Storage.SLOTS
        self._in_slots = slot_pieces(sensor_state, self._history.setup) if self._has_slots else {}
        self._promised: list[str] = []
        self.slots = sources(guidance, sensor_state, self._in_slots, self._provided())
        self.instructions = [
            replace(each, text=f"{each.text}, then confirm with done", unseen=True)
            if transfer.unseen
            else each
            for transfer in guidance.guide.transfers
            for each in self._for(transfer)
        ]

    def _provided(self) -> set[str]:
        """The pieces that need no slot, because they are on the board, in hand, or were set aside."""
        hands, memory = self._hands, self._sensor_state.slot_memory
        kinds = hands.wanted_kinds
        provided = {
            piece
            for piece, cell in hands.cells.items()
            if not self._needs_swap(piece, memory.on_board.get(cell, UNKNOWN))
        }
        absent = [each.piece for each in self._guidance.guide.transfers if each.piece and each.origin == OFF]
        for piece, role, shown_kind, _ in memory.loose:
            name = role or piece.name
            if name in absent and kinds.get(name, 0) in (piece.kind, shown_kind):
                provided.add(name)
            elif not role and piece.kind and piece.name not in provided:
                alike = [
                    each
                    for each in absent
                    if each not in provided and (kinds.get(each) == piece.kind or each == piece.name)
                ]
                provided.update(alike[:1])
        return provided

    def _needs_swap(self, name: str, piece: PhysicalPiece) -> bool:
        """Whether a piece is to be replaced by one of another kind, in steps that pads can't follow."""
        hands = self._hands
        wanted = hands.wanted_kinds.get(name)
        stays = hands.wanted.get(name, OFF) != OFF
        return (
            stays and wanted not in (hands.kinds.get(name), piece.kind) and hands.sensor is not Sensor.TOUCH
        )

    def _for(self, transfer: Transfer) -> Iterator[Instruction]:
        hands, piece = self._hands, transfer.piece
        if transfer.target == OFF:
            if piece and hands.wanted.get(piece, OFF) != OFF:
                origin = self._square(transfer.origin)
                text = f"Lift the {self._label_now(transfer)} off {origin}, and keep it aside"
                yield Instruction(piece, origin, None, text)
            else:
                yield self._take_off(transfer)
            return
        assert piece
        target, kind = self._square(transfer.target), hands.wanted_kinds.get(piece)
        label, slot = self._history.label(piece, kind), self.slots.get(piece)
        if transfer.origin != OFF and (now := self._label_now(transfer)) != label:
            if slot is None:
                origin = self._square(transfer.origin)
                text = f"Take the {now} off {origin}, and put the {label} on {target}"
                yield Instruction(piece, origin, target, text)
                return
            yield self._take_off(transfer)
        elif transfer.origin != OFF:
            slot = None
        source = slot or (None if transfer.origin == OFF else self._square(transfer.origin))
        ending = ""
        if slot and kind and self._in_slots[slot].kind != kind:
            label, ending = self._history.label(piece, self._in_slots[slot].kind), f", as the {label}"
        if None in hands.on(transfer.target) and not transfer.unseen and hands.may_be_unknown(piece):
            ending += self._lifting(transfer.target)
        yield Instruction(
            piece, source, target, carry_instruction(piece, label, source, target).text + ending
        )

    def _lifting(self, cell: int) -> str:
        """What to do about the unknown pieces on a target."""
        if self._hands.holds[cell] == 1:
            return ", lifting the piece that is there"
        if self._hands.sensor is Sensor.TAG:
            return ", lifting it first if it is there already"
        return ", lifting every piece that is there first"

    def _take_off(self, transfer: Transfer) -> Instruction:
        origin, name = self._square(transfer.origin), self._physical(transfer).name or transfer.piece
        slot = free_slot(self._sensor_state, self._history.setup, name, self._promised) if name else None
        self._promised += [slot] if slot else []
        where = f", and put it in slot {slot}" if slot else ""
        what = f"the {self._label_now(transfer)}"
        if not transfer.piece and self._hands.sensor is Sensor.TAG:
            what = "the piece with an unknown tag"
        elif not transfer.piece and self._hands.holds[transfer.origin] > 1:
            what = "every piece"
        return Instruction(transfer.piece, origin, slot, f"Take {what} off {origin}{where}")

    def _physical(self, transfer: Transfer) -> PhysicalPiece:
        """The piece to be lifted, under its name in this game if it has one."""
        if transfer.piece and not self._history.rules:
            return PhysicalPiece(transfer.piece, 0)
        piece = self._sensor_state.slot_memory.on_board.get(transfer.origin, UNKNOWN)
        renamed = transfer.piece and self._hands.wanted_kinds.get(transfer.piece) == piece.kind
        is_leaving = self._hands.wanted.get(transfer.piece or "") == OFF
        return piece._replace(name=transfer.piece or "") if renamed and is_leaving else piece

    def _label_now(self, transfer: Transfer) -> str:
        if transfer.piece:
            return self._history.label(transfer.piece, self._hands.kinds.get(transfer.piece))
        rules = self._history.rules
        return (
            rules.kinds.get(self._physical(transfer).kind, "piece") if rules and self._has_slots else "piece"
        )

    def _square(self, cell: int) -> str:
        return self._sensor_state.layout.names[self._guidance.rotation.into_game[cell]]
