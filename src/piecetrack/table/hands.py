"""Which piece stands where while the board is handled outside play, when no rules help to tell.

Cells are the sensors'. Where a landing could be any of several pieces, the player is taken to be doing as
asked; and where nothing is asked, the piece becomes unknown. A piece that joins or leaves others on a cell
may change no reading at all.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.core.stacks import stacks_of
from piecetrack.games.protocol import EMPTY

CAPTURE_TOUCH_MS = 1000
"""A capturer touches its victim's pad again within this time."""
_LIFT_MS = 60
LANDING_MS = 250
"""How long a change must last to count. A landing waits longer, since a sliding piece crosses cells."""
_RETOUCH_MS = 150
_PUT_BACK_MS = 1000
_CARRY_MS = 10_000
_PICKED_MS = 5000


class Transfer(NamedTuple):
    """One thing for a hand to do. Either end may be `OFF`."""

    piece: str | None
    """None: whichever stands there."""
    origin: int
    target: int
    unseen: bool = False
    """Whether no sensor need show that it is done."""


class _Held(NamedTuple):
    """A piece in hand, with where and when it was lifted."""

    piece: str | None
    origin: int
    ms: int


class SquareChange(NamedTuple):
    """A piece left a square or landed on it, with the name and the kind that it was then taken to have."""

    cell: int
    piece: str | None
    kind: int
    landed: bool


class GuidedHands:
    """Tracks which piece stands on each cell from lifts and landings, without using rules."""

    def __init__(self, sensor: Sensor, piece_states: bytes, state: bytes, holds: Sequence[int]) -> None:
        """`piece_states` is what each kind of piece reads as, and `state` what the grid reads now."""
        self.sensor = sensor
        self.holds = holds
        """How many pieces fit on each cell."""
        self.piece_states = piece_states
        self.state = bytearray(state)
        """What the grid reads, without the changes that have not yet lasted long enough to count."""
        self.standing: dict[int, str | None] = {}
        """The last piece to come to each cell. None: some piece, but not known which."""
        self.beneath: dict[int, list[str | None]] = {}
        """The pieces that came to a cell before that one, first come first."""
        self.kinds: dict[str, int] = {}
        self.wanted: Mapping[str, int] = {}
        self.wanted_kinds: Mapping[str, int] = {}
        self.asked: Transfer | None = None
        self.blind = 0
        self.only_as_asked = False
        """On pads among unknown pieces, any other touch may be a piece being fetched or cleared away."""
        self.left_over: Counter[int] = Counter()
        """On pads: how many of the last game's pieces each cell has. Touching one clears it away."""
        self.last_moved: str | None = None
        self.held: list[_Held] = []
        self._square_changes: list[SquareChange] = []
        self._pending: dict[int, tuple[int, int]] = {}
        self._released: dict[int, int] = {}

    def on(self, cell: int) -> list[str | None]:
        """The pieces on a cell, first come first."""
        return [*self.beneath.get(cell, ()), self.standing[cell]] if cell in self.standing else []

    @property
    def cells(self) -> dict[str, int]:
        """The cell of each known piece."""
        return {piece: cell for cell in self.standing for piece in self.on(cell) if piece}

    def may_be_unknown(self, piece: str) -> bool:
        """Whether an unknown piece on the board could be this one."""
        return True

    def assume_position(self, cells: Mapping[str, int], blind: int, ms: int) -> None:
        """Start from this position, as far as the sensors agree. `blind` cells are not checked."""
        stacks = stacks_of(cells)
        standing = {cell: pieces[-1] for cell, pieces in stacks.items()}
        self.standing, self.blind = dict(standing), blind
        self.beneath = {cell: [*pieces[:-1]] for cell, pieces in stacks.items() if len(pieces) > 1}
        if self.sensor is Sensor.TOUCH:
            return
        working = [(cell, reading) for cell, reading in enumerate(self.state) if not blind >> cell & 1]
        for cell, reading in working:
            if cell in standing and (reading == EMPTY or not self.fits(standing[cell], reading)):
                self._lift(cell, ms)
        for cell, reading in working:
            if reading != EMPTY and cell not in self.standing:
                self._land(cell, reading, ms)

    def restart(self, state: bytes) -> None:
        """Forget the handling in progress, since some readings were not fed to this tracker."""
        self.state, self.held, self._pending = bytearray(state), [], {}

    def take_square_changes(self) -> list[SquareChange]:
        """The lifts and landings since the last call."""
        changes, self._square_changes = self._square_changes, []
        return changes

    @property
    def due(self) -> float:
        return min((due for due, _ in self._pending.values()), default=inf)

    def feed(self, ms: int, cell: int, state: str) -> None:
        reading = ord(state)
        if self.sensor is Sensor.TOUCH:
            if reading == EMPTY:
                self._released[cell] = ms
            elif ms - self._released.get(cell, -inf) > _RETOUCH_MS:
                self._touch(cell, ms)
        elif reading == self.state[cell]:
            self._pending.pop(cell, None)
        else:
            self._pending[cell] = ms + (_LIFT_MS if reading == EMPTY else LANDING_MS), reading

    def settle(self) -> None:
        """Act on the change that is `due`."""
        cell = min(self._pending, key=self._pending.__getitem__)
        ms, reading = self._pending.pop(cell)
        self.state[cell] = reading
        if reading != EMPTY and self.holds[cell] > 1 and self.standing.get(cell):
            self._change_on_shared_cell(cell, ms)
            return
        if cell in self.standing:
            self._lift(cell, ms)
        if reading != EMPTY:
            self._land(cell, reading, ms)

    def wait(self, ms: float) -> None:
        while self.due < ms:
            self.settle()

    def fits(self, piece: str, reading: int) -> bool:
        kinds = {self.kinds.get(piece), self.wanted_kinds.get(piece)} - {None}
        return not kinds or any(self.piece_states[kind] == reading for kind in kinds if kind)

    def put(self, piece: str | None, cell: int) -> None:
        if piece and (origin := self.cells.get(piece)) is not None:
            self._remove(origin, piece)
        for other in self._displaced(cell):
            self._remove(cell, other)
        if piece:
            self.held = [held for held in self.held if held.piece != piece]
            self.last_moved = piece
            if piece in self.wanted_kinds and cell in (OFF, self.wanted.get(piece)):
                self.kinds[piece] = self.wanted_kinds[piece]
        if cell != OFF:
            if cell in self.standing:
                self.beneath[cell] = self.on(cell)
            self.standing[cell] = piece
            self._square_changes.append(
                SquareChange(cell, piece, self.kinds.get(piece or "", 0), landed=True)
            )

    def apply_transfer(self, transfer: Transfer) -> None:
        del self.left_over[transfer.target]
        if transfer.piece in self.on(transfer.origin):
            self._remove(transfer.origin, transfer.piece)
        self.put(transfer.piece, transfer.target)

    def _displaced(self, cell: int) -> list[str | None]:
        """What must have left a cell, if another piece has come there."""
        there = self.on(cell)
        return there[-1:] if there and (None in there or len(there) >= self.holds[cell]) else []

    def _remove(self, cell: int, piece: str | None) -> None:
        rest = self.on(cell)
        rest.remove(piece)
        self.beneath.pop(cell, None)
        if rest:
            self.standing[cell] = rest.pop()
        else:
            del self.standing[cell]
        if rest:
            self.beneath[cell] = rest
        self._square_changes.append(SquareChange(cell, piece, self.kinds.get(piece or "", 0), landed=False))

    def _lift(self, cell: int, ms: int, pieces: Sequence[str | None] = ()) -> None:
        """Lift these pieces, or else all that are there."""
        lifted = pieces or self.on(cell)
        for piece in lifted:
            self._remove(cell, piece)
        self.held = [*self.held[-7:], *(_Held(piece, cell, ms) for piece in lifted)]

    def _change_on_shared_cell(self, cell: int, ms: int) -> None:
        """It reads another colour or letter, without having been empty."""
        asked = self.asked
        if asked and asked.target == cell:
            self.apply_transfer(asked)
        elif asked and asked.origin == cell and asked.piece in self.on(cell):
            self._lift(cell, ms, [asked.piece])

    def _land(self, cell: int, reading: int, ms: int) -> None:
        held = [each for each in self.held if not each.piece or self.fits(each.piece, reading)]
        carried = [each for each in held if ms - each.ms <= _CARRY_MS]
        last = held[-1] if held else None
        owner, asked = self._absent_owner(cell), self.asked
        together = [each.piece for each in held if last and each[1:] == (cell, last.ms)]
        if last and len(together) > 1 and ms - last.ms <= _PUT_BACK_MS:
            for piece in together:
                self.put(piece, cell)
            return
        if not self.wanted:
            # With two in the air, the one that came from this very cell is the victim of the other.
            others = [each for each in carried if each.origin != cell] or carried
            last = others[0] if len(others) == 1 and len(carried) <= 2 else None
            self.held = [each for each in self.held if each not in carried]
            piece = last.piece if last else None
        elif last and last.piece and last.origin == cell and ms - last.ms <= _PUT_BACK_MS:
            piece = last.piece
        elif (
            asked
            and asked.target == cell
            and asked.origin != OFF
            and (asked.origin in self.beneath or (not held and self.blind >> asked.origin & 1))
        ):
            piece = asked.piece
        elif owner and self.fits(owner, reading):
            piece = owner
        else:
            piece = (
                last.piece
                if last and (last in carried or (self.asked and self.asked.piece == last.piece))
                else None
            )
        if last and not last.piece and last in self.held:
            self.held.remove(last)
        moved = self.last_moved
        self.put(piece, cell)
        if last and last.origin == cell:
            self.last_moved = moved
        if piece and self.sensor is Sensor.PIECE and piece in self.kinds:
            self.kinds[piece] = reading

    def _absent_owner(self, cell: int) -> str | None:
        """A piece that is wanted on a cell, and is not on the board. The one asked for comes first."""
        cells, asked = self.cells, self.asked and self.asked.piece
        absent = [piece for piece, target in self.wanted.items() if target == cell and piece not in cells]
        return min(absent, key=lambda piece: piece != asked, default=None)

    def _touch(self, cell: int, ms: int) -> None:
        if self.left_over[cell] > 0:
            self.left_over[cell] -= 1
            return
        asked = self.asked
        picked = self.held[-1] if self.held and ms - self.held[-1].ms <= _PICKED_MS else None
        piece = picked.piece if picked else None
        self.held = []
        is_as_asked = asked is not None and (
            piece in (None, asked.piece) or OFF in (asked.origin, asked.target)
        )
        if asked and is_as_asked and cell == (asked.origin if asked.target == OFF else asked.target):
            self.apply_transfer(asked)
        elif self.only_as_asked:
            pass
        elif there := self.on(cell):
            if piece and piece not in there and self.wanted.get(piece) == cell and not self._displaced(cell):
                self.put(piece, cell)
            else:
                self.held = [_Held(asked.piece if asked and asked.piece in there else there[-1], cell, ms)]
        elif piece := piece or self._absent_owner(cell):
            self.put(piece, cell)
            if self.wanted.get(piece) != cell:  # it may be sliding on
                self.held = [_Held(piece, cell, ms)]
