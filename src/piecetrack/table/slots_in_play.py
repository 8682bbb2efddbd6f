"""Works out which piece each slot was given during play.

A slot may fill before its capture is announced, and a move may be read anew much later. So the slots' changes
are kept, and are matched with the game again whenever its captures change.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from math import inf
from operator import attrgetter
from typing import NamedTuple

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.record.history import History
from piecetrack.table.slot_memory import (
    IN_HAND_MS,
    UNKNOWN,
    PhysicalPiece,
    SlotChange,
    SlotMemory,
    as_sensed,
    could_read,
    not_on_board,
    senses_slots,
    usual_kinds,
)

RECENT_PLIES = 2
"""Players usually put a piece in its slot within this many plies."""
_FREE_GAME_MS = 5000
"""With no rules, a slot usually fills within this time of its piece being recorded as off."""


class Victim(NamedTuple):
    """A piece that has left the board, and the times between which it is expected in a slot."""

    name: str
    earliest_ms: float
    taken_ms: float
    latest_ms: float


def victims_of(history: History, memory: SlotMemory) -> list[Victim]:
    """In the order in which they were taken."""
    game, nodes = history.game, history.nodes
    if not history.rules:
        times = memory.off_since.items()
        return [Victim(name, ms - _FREE_GAME_MS, ms, ms + _FREE_GAME_MS) for name, ms in times]
    victims, moves = [], game.moves
    for name in game.off:
        ply = bisect_left(nodes, True, key=lambda node: node.pieces.cells.get(name) == OFF) - 1
        if 0 <= ply < len(moves):
            earliest = moves[ply - 1].done_ms if ply else game.began_ms
            latest = moves[ply + RECENT_PLIES].done_ms if ply + RECENT_PLIES < len(moves) else inf
            victims.append(Victim(name, earliest, moves[ply].done_ms, latest))
    return sorted(victims, key=attrgetter("taken_ms"))


def promoted_at(history: History, plies: int) -> dict[str, int]:
    """The pieces on the board that have changed their kind, and what each has become."""
    first = history.placement(0).kinds
    kinds = history.placement(min(max(plies, 0), len(history.game.moves))).kinds if first else {}
    return {name: kind for name, kind in kinds.items() if kind != first[name]}


class SlotMatching:
    """Matches the changes in a `SlotMemory` with a game. The results are `contents` and `stand_ins`."""

    def __init__(
        self, memory: SlotMemory, history: History, standing: Collection[str], readings: dict[str, str]
    ) -> None:
        """`standing` are the pieces that are known to be on the board."""
        self.stand_ins = dict(memory.stand_ins_before)
        self._swapped = memory.swapped
        self._history, self._setup = history, history.setup
        self._first_kinds = history.placement(0).kinds if history.rules else {}
        self._victims = victims_of(history, memory)
        self._slots = dict(memory.before)
        self._filled_ms = dict.fromkeys(self._slots, memory.since_ms)
        self._fetched: list[tuple[PhysicalPiece, str | None, int]] = []
        """Each piece that was taken out of a slot, with the name that it was stored under, and when."""
        earlier = {self._physical(v.name): v.name for v in self._victims if v.taken_ms <= memory.since_ms}
        self._stored = {slot: earlier[piece] for slot, piece in self._slots.items() if piece in earlier}
        """For each slot, the piece of this game that it accounts for."""

        at_once = Counter(change.ms for change in memory.changes if change.reading != "0")
        for change in memory.changes:
            self._empty(change)
            if change.reading != "0":
                # A scan that finds several slots filled doesn't show in which order.
                self._fill(change, in_order=at_once[change.ms] == 1 or change.plies < 0)
        if senses_slots(self._setup):
            self._infer_unseen(standing, readings)
        self.contents = {slot: piece for slot, piece in self._slots.items() if piece}
        if not senses_slots(self._setup):
            self.contents = not_on_board(self._setup, self.contents, [*map(self._physical, standing)])

    def _physical(self, name: str) -> PhysicalPiece:
        return self.stand_ins.get(name) or self._swapped.get(name) or self._original(name)

    def _original(self, name: str) -> PhysicalPiece:
        return PhysicalPiece(name, self._first_kinds.get(name, 0))

    def _promoted_near(self, ms: int) -> tuple[dict[str, int], set[str]]:
        """The pieces that are promoted by the end of the move in progress, and those only just promoted."""
        history = self._history
        if not history.rules:
            return {}, set()
        plies = bisect_right(history.game.moves, ms, key=attrgetter("done_ms"))
        promoted = promoted_at(history, plies) | promoted_at(history, plies + 1)
        return promoted, promoted.keys() - promoted_at(history, plies - RECENT_PLIES).keys()

    def _empty(self, change: SlotChange) -> None:
        if change.slot not in self._slots:
            return
        piece = self._slots.pop(change.slot)
        if piece is None and change.slot not in self._history.game.position.values():
            piece = PhysicalPiece(change.slot, usual_kinds(self._setup).get(change.slot, 0))
        piece = piece or UNKNOWN
        self._fetched.append((piece, self._stored.pop(change.slot, None), change.ms))
        promoted, fresh = self._promoted_near(change.ms)
        colours = self._setup.rules.colours if promoted else {}
        for name, kind in promoted.items():
            # The record may only have assumed what the pawn became.
            fits = piece.kind == kind or (name in fresh and piece.kind != self._first_kinds[name])
            same_side = colours.get(piece.kind) == colours[kind]
            if fits and same_side and not self.stand_ins.get(name, UNKNOWN).name:
                self.stand_ins[name] = piece
                return

    def _fill(self, change: SlotChange, *, in_order: bool) -> None:
        fitting = (
            (piece, name)
            for piece, name in (self._candidates(change) if in_order else ())
            if could_read(self._setup, piece, change.reading)
        )
        piece, name = next(fitting, (None, None))
        self._slots[change.slot], self._filled_ms[change.slot] = piece, change.ms
        if piece is None:
            if not senses_slots(self._setup):
                del self._slots[change.slot]
            return
        self._fetched = [each for each in self._fetched if each[0] != piece]
        if name:
            self._stored[change.slot] = name
        # A stand-in that is in a slot again stands in no more, unless it is there because it was captured.
        self.stand_ins = {key: each for key, each in self.stand_ins.items() if each != piece or key == name}
        if piece.name and not name and (kind := self._promoted_near(change.ms)[0].get(piece.name)):
            self.stand_ins.setdefault(piece.name, PhysicalPiece("", kind))

    def _candidates(self, change: SlotChange) -> Iterator[tuple[PhysicalPiece, str | None]]:
        """What may have filled a slot, likeliest first, each with the piece that it would account for."""
        ms, slot, moves = change.ms, change.slot, self._history.game.moves
        # A piece that was lifted to make the next move is in no slot, even if it is captured soon after.
        moved = moves[change.plies] if 0 <= change.plies < len(moves) else None
        lifted = [name for name in change.lifted if not (moved and name == moved.piece)]
        waiting = [victim for victim in self._waiting()[::-1] if victim.earliest_ms <= ms]
        waiting.sort(key=lambda victim: victim.name != slot)
        recent = [victim.name for victim in waiting if victim.taken_ms <= ms <= victim.latest_ms]
        promoted, fresh = self._promoted_near(ms)
        fetched = [(piece, name) for piece, name, at in self._fetched[::-1] if ms - at <= IN_HAND_MS]
        pawns = [
            name
            for name in promoted
            if self._original(name) not in self._slots.values()
            and (name in fresh or self.stand_ins.get(name) in (None, *(piece for piece, _ in fetched)))
        ]
        held_pawns = [name for name in pawns if name in change.lifted and (name in fresh or not recent)]

        def victims(names: Collection[str]) -> Iterator[tuple[PhysicalPiece, str | None]]:
            return ((self._physical(name), name) for name in names)

        def swapped(names: Collection[str]) -> Iterator[tuple[PhysicalPiece, str | None]]:
            return ((self._original(name), None) for name in names)

        is_swap = fetched and any(self.stand_ins.get(name) == fetched[0][0] for name in held_pawns)
        if change.follows_slot and not is_swap:
            yield from fetched[:1]
        yield from victims([victim.name for victim in waiting if victim.name in lifted])
        yield from swapped(held_pawns)
        if change.plies == len(moves) and self._setup.sensor != Sensor.TOUCH:
            # No move has followed, so the board is being cleared, or a capture is not over yet.
            yield from victims([name for name in lifted if name not in self._stored.values()])
        yield from swapped([name for name in pawns if name in fresh and name == slot])
        yield from victims(recent)
        if change.lifted or not self._history.rules:
            yield from victims([victim.name for victim in waiting if ms < victim.taken_ms])
        yield from swapped([name for name in pawns if name in fresh])
        yield from fetched
        older = [victim.name for victim in waiting if victim.taken_ms <= ms]
        if senses_slots(self._setup) and (slot in older or self._are_alike(older)):
            yield from victims(older[:1])

    def _are_alike(self, names: Collection[str]) -> bool:
        return len({self._physical(name).kind or name for name in names}) == 1

    def _waiting(self) -> list[Victim]:
        """The victims that are in no slot, and stand in for no other piece."""
        stored, standing_in = set(self._stored.values()), {piece.name for piece in self.stand_ins.values()}
        return [victim for victim in self._victims if victim.name not in stored | standing_in]

    def _infer_unseen(self, standing: Collection[str], readings: dict[str, str]) -> None:
        """Name the pieces that were not seen to arrive, as far as the sensors and the slots' names allow."""
        setup, usual = self._setup, usual_kinds(self._setup)
        unseen = [slot for slot, piece in self._slots.items() if piece is None]
        elsewhere = {*standing, *(piece.name for piece in self._slots.values() if piece)}
        owners = {slot: PhysicalPiece(slot, usual.get(slot, 0)) for slot in unseen if slot not in elsewhere}
        owners = {slot: piece for slot, piece in owners.items() if could_read(setup, piece, readings[slot])}
        if 2 * len(owners) >= len(unseen):  # or else these players don't heed the slots' names
            self._slots |= owners
            self._stored |= {slot: slot for slot in owners}
        for slot in unseen:
            if self._slots[slot]:
                continue
            possible = [
                victim.name
                for victim in self._waiting()
                if victim.taken_ms <= self._filled_ms[slot]
                and could_read(setup, self._physical(victim.name), readings[slot])
            ]
            if self._are_alike(possible):
                self._slots[slot], self._stored[slot] = self._physical(possible[0]), possible[0]
            self._slots[slot] = as_sensed(setup, self._slots[slot], readings[slot])
