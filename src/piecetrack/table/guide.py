"""Leads a player, one named piece at a time, from whatever stands on the board to a wanted position.

Set-up, a takeback and a step in review are all this. The plan is made afresh after every change, so the
player may do things in another order, or make a mistake.
"""

from collections.abc import Iterator, Mapping

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.table.hands import GuidedHands, Transfer


class Guide:
    """Plans the transfers that take the pieces to a target position, and follows their progress."""

    def __init__(self, hands: GuidedHands) -> None:
        self.hands = hands
        self.transfers: list[Transfer] = []
        self.total = 0
        """The most transfers that the plan has had. Progress is measured against it."""
        self.any_will_do = False
        """Whether a piece may take the place of another of its kind."""
        hands.held = []
        hands.take_square_changes()

    def set_target(self, cells: Mapping[str, int], kinds: Mapping[str, int], *, same_game: bool) -> None:
        """Within one game each individual piece has its place. Otherwise any piece of its kind will do."""
        hands = self.hands
        hands.wanted, hands.wanted_kinds = cells, kinds
        self.any_will_do = not same_game and bool(kinds)
        if not same_game:
            self._reassign_names()
        if hands.sensor is Sensor.PIECE:
            self._recognise()
        self.total = 0
        self.plan()

    def feed(self, ms: int, cell: int, state: str) -> None:
        self.hands.feed(ms, cell, state)
        if self.hands.sensor is Sensor.TOUCH:
            self.plan()

    def wait(self, ms: int) -> None:
        while self.hands.due < ms:
            self.hands.settle()
            self.plan()

    def skip(self) -> None:
        """Take the first transfer as done, though the sensors did not see it."""
        self.hands.apply_transfer(self.transfers[0])
        self.plan()

    def name_unknown(self, kinds: Mapping[int, int]) -> None:
        """Give the unknown pieces on these cells, which are of these kinds, the names of missing ones."""
        hands = self.hands
        for cell, kind in kinds.items():
            named = {*hands.standing.values(), *(held.piece for held in hands.held)}
            alike = [
                piece
                for piece, target in hands.wanted.items()
                if target != OFF and piece not in named and hands.wanted_kinds.get(piece) == kind
            ]
            piece = min(alike, key=lambda piece: hands.wanted[piece] != cell, default=None)
            # Only a player's handling ends the guidance, so the last transfer is left to do.
            if piece and (hands.wanted[piece] != cell or len(self.transfers) > 1):
                hands.standing[cell], hands.kinds[piece] = piece, kind
                self.plan()

    def plan(self) -> None:
        if self.any_will_do:
            self._accept_alike()
        self.transfers = list(_transfers(self.hands))
        self.total = max(self.total, len(self.transfers))
        self.hands.asked = self.transfers[0] if self.transfers else None

    def _reassign_names(self) -> None:
        """Give the standing pieces the names that leave the least to do."""
        hands = self.hands
        if not hands.wanted_kinds:  # with no rules, no two pieces are alike
            return
        free = {piece: cell for piece, cell in hands.wanted.items() if cell != OFF}
        known = {cell: hands.kinds.get(piece) for cell, piece in hands.standing.items() if piece}
        names: dict[int, str | None] = {}
        for in_place in (True, False):
            for cell, kind in known.items():
                alike = [piece for piece in free if hands.wanted_kinds[piece] == kind]
                alike.sort(key=lambda piece: piece != hands.standing[cell])
                name = next((piece for piece in alike if not in_place or free[piece] == cell), None)
                if name and cell not in names:
                    names[cell] = name
                    del free[name]
        # A piece that is left over keeps its name if the other game has no use for it either.
        for cell, piece in hands.standing.items():
            spare = hands.wanted.get(piece or "") == OFF
            names.setdefault(cell, piece if spare else None)
        hands.standing, hands.kinds, hands.held = names, dict(hands.wanted_kinds), []

    def _accept_alike(self) -> None:
        """A piece on the square of another of its kind changes names with it."""
        hands = self.hands
        for owner, cell in hands.wanted.items():
            piece = hands.standing.get(cell)
            if piece and piece != owner and hands.kinds.get(piece) == hands.wanted_kinds[owner]:
                swap: dict[str | None, str] = {piece: owner, owner: piece}
                hands.standing = {at: swap.get(each, each) for at, each in hands.standing.items()}
                hands.held = [held._replace(piece=swap.get(held.piece, held.piece)) for held in hands.held]

    def _recognise(self) -> None:
        """Name each unknown piece that reads as the kind that is wanted on its cell."""
        hands = self.hands
        for piece, cell in hands.wanted.items():
            unknown = cell in hands.standing and hands.standing[cell] is None
            absent = piece not in hands.standing.values()
            if unknown and absent and hands.wanted_kinds.get(piece) == hands.state[cell]:
                hands.put(piece, cell)


def _transfers(hands: GuidedHands) -> Iterator[Transfer]:
    """One transfer for each piece out of place, and one more for each ring of mutually blocked pieces."""
    standing, wanted, cells = {cell: hands.on(cell) for cell in hands.standing}, hands.wanted, hands.cells
    in_hand = [held.piece for held in hands.held[-1:]]
    todo = [
        piece
        for piece, target in sorted(wanted.items(), key=lambda item: (item[0] not in in_hand, item[1]))
        if target != OFF
        and (cells.get(piece) != target or hands.kinds.get(piece) != hands.wanted_kinds.get(piece))
    ]
    leaving = [piece for piece in cells if wanted.get(piece, OFF) == OFF]
    counts_pieces = hands.sensor is Sensor.TAG
    shows_all = counts_pieces or hands.sensor is Sensor.TOUCH

    def replaces_unknown(piece: str) -> bool:
        # An unknown piece may well be the one that is asked for, so it is lifted and put back, or replaced.
        return None in standing.get(wanted[piece], ()) and piece not in cells and hands.may_be_unknown(piece)

    def can_go(piece: str) -> bool:
        there = standing.get(wanted[piece], [])
        has_room = len(there) < hands.holds[wanted[piece]] and (counts_pieces or None not in there)
        return has_room or piece in there or replaces_unknown(piece)

    while todo or leaving:
        ready = [piece for piece in todo if can_go(piece)]
        moved: str | None
        if ready and (ready[0] in in_hand or not leaving):
            # Pieces on the board go first: each frees a cell, and a captured piece comes back last.
            moved = min(ready, key=lambda piece: (piece not in in_hand, piece not in cells))
            todo.remove(moved)
            target = wanted[moved]
            if replaces_unknown(moved):
                standing[target].remove(None)
            origin = cells.pop(moved, OFF)
        else:
            origin, moved = (
                (cells[leaving[0]], leaving.pop(0)) if leaving else _in_the_way(todo, wanted, standing)
            )
            target = OFF
            cells.pop(moved or "", None)
        if origin != OFF:
            standing[origin].remove(moved)
        others = standing.get(origin if target == OFF else target)
        yield Transfer(moved, origin, target, unseen=bool(others) and not shows_all)
        if target != OFF:
            standing.setdefault(target, []).append(moved)
    for cell, pieces in sorted(standing.items()):
        yield from [Transfer(None, cell, OFF)] * pieces.count(None)


def _in_the_way(
    todo: list[str], wanted: Mapping[str, int], standing: Mapping[int, list[str | None]]
) -> tuple[int, str | None]:
    """The cell and the piece to lift so that a chain can move: at the chain's far end, or any in a ring."""
    cell, seen = wanted[todo[0]], set()
    while True:
        piece = next(each for each in reversed(standing[cell]) if each is None or wanted[each] != cell)
        if piece is None or cell in seen:
            return cell, piece
        seen.add(cell)
        cell = wanted[piece]
