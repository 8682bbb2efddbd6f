"""Chooses the slot to fetch a piece from, or to put one in, by what the slots are remembered to hold."""

from collections.abc import Callable, Collection, Mapping

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, Storage
from piecetrack.record.setup import Setup
from piecetrack.table.guidance import Guidance
from piecetrack.table.known_tags import tags_of
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.slot_memory import PhysicalPiece, parsed, senses_slots


def slot_pieces(sensor_state: SensorState, setup: Setup) -> dict[str, PhysicalPiece]:
    """The piece in each slot, as far as is known. A slot that reads empty has none."""
    contents = parsed(setup, sensor_state.slot_contents)
    if not senses_slots(setup):
        return contents
    readings = sensor_state.stored
    if setup.sensor == Sensor.TAG:
        pieces = {tag: PhysicalPiece(name, 0) for name, tag in tags_of(setup).items()}
        read = {slot: pieces[tag] for slot, tag in readings.items() if tag in pieces}
        contents = {slot: piece for slot, piece in contents.items() if piece not in read.values()} | read
    return {slot: piece for slot, piece in contents.items() if readings.get(slot, "0") != "0"}


def places_of(pieces: Mapping[str, int], available: Mapping[str, PhysicalPiece]) -> dict[str, str]:
    """For pieces with these names and kinds: the place of the very piece, or else of one of its kind."""
    choice = _Choice(available)
    choice.take_same(pieces)
    choice.take_alike(pieces)
    return choice.places


def sources(
    guidance: Guidance,
    sensor_state: SensorState,
    available: Mapping[str, PhysicalPiece],
    provided: Collection[str],
    *,
    for_magnet: bool = False,
) -> dict[str, str]:
    """The place of each piece of the wanted position, other than those `provided`, among the `available`."""
    hands, stand_ins = guidance.guide.hands, sensor_state.slot_memory.stand_ins
    first_kinds = guidance.history.placement(0).kinds if guidance.history.rules else {}
    kinds = {piece: hands.wanted_kinds.get(piece, 0) for piece in hands.wanted if piece not in provided}
    needed = {piece: kind for piece, kind in kinds.items() if hands.wanted[piece] != OFF}
    promoted = {piece: kind for piece, kind in needed.items() if kind != first_kinds.get(piece, kind)}
    # Sensors that tell kinds apart would refuse a pawn in place of a queen.
    pawns = {} if hands.sensor is Sensor.PIECE else {piece: first_kinds[piece] for piece in promoted}
    choice = _Choice(available)
    choice.take_same(needed)
    choice.take_same({piece: kind for piece, kind in pawns.items() if piece not in stand_ins})
    choice.take(promoted, lambda name, piece: piece == stand_ins.get(name) and piece.kind == promoted[name])
    choice.take_alike(needed if guidance.guide.any_will_do else promoted)
    if for_magnet:
        choice.take_same(pawns)
    choice.take_same(kinds)
    choice.take_alike(needed)
    choice.take_alike(kinds)
    return choice.places


def free_slot(sensor_state: SensorState, setup: Setup, piece: str, promised: Collection[str]) -> str | None:
    """An empty slot for a piece: its own, or else one on its side, or else any."""
    if setup.storage != Storage.SLOTS:
        return None
    readings = sensor_state.stored
    taken = {*promised, *sensor_state.slot_contents}
    free = [slot for slot, reading in readings.items() if reading == "0" and slot not in taken]
    side = piece.partition(":")[0] + ":"
    return min(free, key=lambda slot: (slot != piece, not slot.startswith(side)), default=None)


class _Choice:
    """Gives each piece at most one place, and each place to at most one piece."""

    def __init__(self, available: Mapping[str, PhysicalPiece]) -> None:
        self.places: dict[str, str] = {}
        # A name may be left over from another game, so the piece that was stored last has the best claim.
        self._left = dict(reversed(list(available.items())))

    def take(self, names: Collection[str], fits: Callable[[str, PhysicalPiece], bool]) -> None:
        for name in names if self._left else ():
            if name not in self.places:
                place = next((place for place, piece in self._left.items() if fits(name, piece)), None)
                if place:
                    self.places[name] = place
                    del self._left[place]

    def take_same(self, kinds: Mapping[str, int]) -> None:
        self.take(kinds, lambda name, piece: piece == (name, kinds[name]))

    def take_alike(self, kinds: Mapping[str, int]) -> None:
        self.take(kinds, lambda name, piece: piece.kind == kinds[name] != 0)
