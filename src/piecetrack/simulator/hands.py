"""Hands that move pieces about. They know geometry and timing, and no rules."""

from collections.abc import Mapping
from itertools import pairwise
from random import Random
from typing import NamedTuple

from piecetrack.core.layout import PAD, Layout, cells_in
from piecetrack.simulator.gestures import Caption, Gesture, HandContacts, Motion
from piecetrack.simulator.habits import Habits

_SHORTEST_HOLD_MS = 70  # not even a blitz player closes or opens a hand faster
_AIR_SPREAD = 0.45  # of the logarithm of the time in the air
_PUSH_SLOWER = 1.65  # how much longer a piece is in the air when it will push a victim off


class SimulatedPiece(NamedTuple):
    """A physical piece. `kind` is a byte, as in `games.protocol`, or with no rules the piece's number."""

    kind: int
    slot: str | None
    """Where it belongs when it is off the board."""


class SimulatedHands:
    """The players' hands, and the pieces that they move.

    Each method acts at the time `now`, appends to `gestures`, and moves `now` on.
    """

    def __init__(
        self, layout: Layout, standing: Mapping[int, SimulatedPiece], habits: Habits, rng: Random
    ) -> None:
        self.layout = layout
        self.standing = dict(standing)
        """The piece on each cell, slots included."""
        self.habits = habits
        self.rng = rng
        self.now = 0
        self.gestures: list[Gesture] = []
        self.captions: list[Caption] = []
        self.contacts = HandContacts()
        self.late_lifts: list[tuple[int, int, int]] = []
        """Each lift that the board reports late: its cell, when it happened, and when it is reported."""
        self._stored: list[tuple[SimulatedPiece, int | None]] = []
        self._last_used: dict[int, int] = {}
        self._no_landing_before = 0

    def chance(self, probability: float) -> bool:
        """True, with this probability."""
        return self.rng.random() < probability

    def has_habit(self, probability: float) -> bool:
        """Like `chance`, but a habit that the players lack draws no number, and so changes nothing else."""
        return probability > 0 and self.chance(probability)

    def pause(self, shortest_ms: float, longest_ms: float) -> None:
        self.now += round(self.rng.uniform(shortest_ms, longest_ms) * self.habits.duration_factor)

    def think(self) -> None:
        self.now += 100 + round(self.habits.think_ms * self.rng.lognormvariate(0, 0.9))

    def last_used(self, cell: int) -> int:
        """The time of the last gesture on a cell."""
        return self._last_used.get(cell, 0)

    def caption(self, text: str, *cells: int) -> None:
        """Describe what is happening now. The names of `cells` fill the `{}` in `text`."""
        self.captions.append(Caption(self.now, text.format(*(self.layout.names[cell] for cell in cells))))

    def start_early(self, ms: int) -> None:
        """The other player's hand sets off at `ms`, but lands nothing until this one has finished."""
        self._no_landing_before, self.now = self.now, ms

    def on_board(self) -> dict[int, SimulatedPiece]:
        return {cell: piece for cell, piece in self.standing.items() if cell < self.layout.grid_size}

    def pick_up(self, cell: int) -> SimulatedPiece:
        self._add_gesture(Motion.GRIP, cell, self.standing[cell])
        self._hold(100, 450)
        return self.remove_from(cell)

    def remove_from(self, cell: int) -> SimulatedPiece:
        """The piece leaves its cell at once, whether or not a hand has gripped it."""
        piece = self.standing.pop(cell)
        self._add_gesture(Motion.LEAVE, cell, piece)
        return piece

    def put_down(self, piece: SimulatedPiece, cell: int) -> int:
        """Put a piece in hand on a cell, and let go. Returns when it landed."""
        landed = self._arrive(piece, cell)
        self._let_go(piece, cell)
        return landed

    def push_off(self, piece: SimulatedPiece, origin: int, cell: int) -> tuple[SimulatedPiece, int]:
        """Shove another piece off its cell with this one. Returns the other, and when this one landed."""
        first = len(self.gestures)
        if self.chance(self.habits.bare_push):  # a scan may or may not catch it
            self.contacts.pushes[first + 1] = first
            victim = self.remove_from(cell)
            self.pause(5, 60)
            return victim, self.put_down(piece, cell)
        self.contacts.pushes[first] = first + 1
        landed = self._arrive(piece, cell)
        self.pause(5, 90)
        victim = self.remove_from(cell)
        pushed = self.now
        self._let_go(piece, cell)
        if self.has_habit(self.habits.victim_beside):
            self._rest_beside(victim, origin, cell, pushed)
        return victim, landed

    def touch_down(self, piece: SimulatedPiece, cell: int, shortest_ms: float, longest_ms: float) -> None:
        """Bring a piece to a cell and take it away again, never letting go."""
        self._arrive(piece, cell)
        self.pause(shortest_ms, longest_ms)
        self._add_gesture(Motion.LEAVE, cell, piece)

    def touch(self, cell: int) -> None:
        self._add_gesture(Motion.GRIP, cell, self.standing[cell])
        self._let_go(self.standing[cell], cell)

    def turn_over(self, cell: int, kind: int) -> int:
        """Lift a piece, and put it back as another kind. Returns when it landed."""
        self.pause(150, 500)
        piece = self.pick_up(cell)
        self.pause(200, 800)
        return self.put_down(piece._replace(kind=kind), cell)

    def stack(self, piece: SimulatedPiece, cell: int) -> None:
        """What stands on the cell becomes `piece`, without leaving it."""
        self._arrive(piece, cell)
        self.remove_from(cell)
        self._let_go(piece, cell)

    def sweep(self) -> None:
        """Push everything off the board with the side of a hand, a few columns at a time."""
        columns, width = self.layout.columns, self.rng.randint(3, 6)
        for first in range(0, columns, width):
            for cell in sorted(c for c in self.on_board() if first <= c % columns < first + width):
                self._add_gesture(Motion.GRIP, cell, self.standing[cell])
                self.pause(5, 60)
                self.remove_from(cell)
            self.pause(400, 1500)

    def travel(self, piece: SimulatedPiece, origin: int, target: int, *, to_push: bool = False) -> None:
        """Bring a piece in hand to just short of its target, through the air or along the board."""
        route = self._route(origin, target)
        if not self.chance(self.habits.slide) or any(cell in self.standing for cell in route[1:-1]):
            self._fly(piece, route, _PUSH_SLOWER if to_push else 1)
            return
        if len(route) > 2:
            self.caption("slides from {} to {}", origin, target)
        first = len(self.gestures)
        for here, there in pairwise(route):
            self.pause(10, 70)
            corners = self._corners(here, there)
            if corners and self.chance(0.15):
                self.touch_down(piece, self.rng.choice(corners), 15, 70)
            if there != target:
                self.touch_down(piece, there, 40, 220)
        self.contacts.passing.update(range(first, len(self.gestures)))
        self.contacts.slid.add(len(self.gestures))

    def carry(self, origin: int, target: int) -> int:
        """Move a piece from one cell to another. Returns when it landed."""
        piece = self.pick_up(origin)
        self.travel(piece, origin, target)
        return self.put_down(piece, target)

    def store(self, piece: SimulatedPiece) -> None:
        """Put away a piece in hand: by way of the pad, in a slot, or just on the table."""
        self.pause(250, 900)
        storage = range(self.layout.grid_size, len(self.layout.names))
        slot = None
        if storage and self.chance(self.habits.skip_storage):
            self.caption("leaves the piece on the table")
        elif PAD in self.layout.numbers:
            self.touch_down(piece, self.layout.numbers[PAD], 180, 500)
        elif storage:
            slot = self._slot_for(piece, [cell for cell in storage if cell not in self.standing])
            if slot is not None:
                self.put_down(piece, slot)
        self._stored.append((piece, slot))

    def fetch(self, kind: int) -> SimulatedPiece:
        """Take in hand the last piece of this kind to be put away, or else a spare."""
        self.pause(250, 900)
        entry = next((entry for entry in reversed(self._stored) if entry[0].kind == kind), None)
        if entry is None:
            return SimulatedPiece(kind, None)
        self._stored.remove(entry)
        piece, slot = entry
        if slot is not None:
            self.pick_up(slot)
            self.pause(250, 700)
        return piece

    def arrange(self, wanted: Mapping[int, SimulatedPiece]) -> None:
        """Make the board look like `wanted`, a piece at a time. Any piece of the right kind will do."""
        while True:
            board = self.on_board()
            misplaced = [c for c, piece in board.items() if c not in wanted or wanted[c].kind != piece.kind]
            vacant = [cell for cell in wanted if cell not in board]
            if not misplaced and not vacant:
                break
            ways = [
                (c, target) for c in misplaced for target in vacant if wanted[target].kind == board[c].kind
            ]
            if ways:
                self.carry(*self.rng.choice(ways))
            elif vacant:
                target = self.rng.choice(vacant)
                self.put_down(self.fetch(wanted[target].kind), target)
            else:
                self.store(self.pick_up(self.rng.choice(misplaced)))
            self.pause(100, 600)
        self.standing.update(wanted)

    def empty_slots(self) -> None:
        for _, slot in self._stored:
            if slot is not None:
                self.pick_up(slot)
        self._stored.clear()

    def _fly(self, piece: SimulatedPiece, route: list[int], slower: float) -> None:
        if self.habits.air_ms is None:
            self.pause(180 + 30 * len(route), 450 + 90 * len(route))
            return
        air_ms = round(self.habits.air_ms * slower * self.rng.lognormvariate(0, _AIR_SPREAD))
        origin, target = route[0], route[-1]
        lifted, landing = self.last_used(origin), self.now + air_ms
        near = self.layout.neighbours
        on_the_way = near[target] & (near[route[-2]] | 1 << route[-2]) & ~(1 << origin)
        empty = [cell for cell in cells_in(on_the_way) if cell not in self.standing]
        if empty and self.has_habit(self.habits.brush):
            cell = route[-2] if route[-2] in empty else self.rng.choice(empty)
            self.caption("touches {} on the way to {}", cell, target)
            self.now += air_ms * 2 // 3
            self.touch_down(piece, cell, 40, 200)
            landing = max(landing, self.now + 60)
        if self.has_habit(self.habits.late_lift):
            self.caption("the lift from {} is reported after the landing", origin)
            self.late_lifts.append((origin, lifted, landing + self.rng.randint(70, 200)))
        self.now = landing

    def _rest_beside(self, victim: SimulatedPiece, origin: int, cell: int, pushed_ms: int) -> None:
        """The victim that was pushed off `cell` stands on an empty cell beyond it for up to a second."""
        around = cells_in(self.layout.neighbours[cell])
        far = {c: self.layout.distance(c, origin) for c in (cell, *around)}
        empty = [c for c in far if c not in self.standing and far[c] > far[cell]]
        if empty:
            beside, free_ms = self.rng.choice(empty), self.now
            self.now = pushed_ms + self.rng.randint(40, 150)
            self.caption("pushes the victim on to {}", beside)
            self.contacts.slid.add(len(self.gestures))
            self._arrive(victim, beside)
            self.now += self.rng.randint(100, 850)
            self._add_gesture(Motion.LEAVE, beside, victim)
            self.now = max(self.now, free_ms)

    def _slot_for(self, piece: SimulatedPiece, free: list[int]) -> int | None:
        own = self.layout.numbers.get(piece.slot or "")
        if free and self.chance(self.habits.wrong_slot):
            # Mostly a slot close to the right one.
            slot = min(free, key=lambda cell: (cell == own, abs(cell - (own or 0)) * self.rng.random()))
            self.caption("puts the piece in the wrong slot, {}", slot)
            return slot
        return own if own in free else None

    def _route(self, origin: int, target: int) -> list[int]:
        """The cells under the straightest line, ends included."""
        columns = self.layout.columns
        (row, column), (to_row, to_column) = divmod(origin, columns), divmod(target, columns)
        steps = max(abs(to_row - row), abs(to_column - column), 1)
        lean = self.rng.choice((-0.01, 0.01))  # decides a line that runs between two cells
        return [
            round(row + (to_row - row) * step / steps + lean) * columns
            + round(column + (to_column - column) * step / steps + lean)
            for step in range(steps + 1)
        ]

    def _corners(self, here: int, there: int) -> list[int]:
        """The empty cells that a diagonal step may graze."""
        (row, column), (to_row, to_column) = (divmod(cell, self.layout.columns) for cell in (here, there))
        if row == to_row or column == to_column:
            return []
        corners = (here + to_column - column, there + column - to_column)
        return [cell for cell in corners if cell not in self.standing]

    def _arrive(self, piece: SimulatedPiece, cell: int) -> int:
        self.now = max(self.now, self._no_landing_before)
        self._add_gesture(Motion.ARRIVE, cell, piece)
        return self.now

    def _let_go(self, piece: SimulatedPiece, cell: int) -> None:
        self._hold(90, 400)
        self._add_gesture(Motion.RELEASE, cell, piece)
        self._stand(piece, cell)

    def _stand(self, piece: SimulatedPiece, cell: int) -> None:
        self.standing[cell] = piece

    def _hold(self, shortest_ms: float, longest_ms: float) -> None:
        earliest = self.now + _SHORTEST_HOLD_MS
        self.pause(shortest_ms, longest_ms)
        self.now = max(self.now, earliest)

    def _add_gesture(self, motion: Motion, cell: int, piece: SimulatedPiece) -> None:
        # Two hands may be at work, but never on the same cell.
        self.now = self._last_used[cell] = max(self.now, self.last_used(cell) + 1)
        self.gestures.append(Gesture(self.now, motion, cell, piece.kind))
