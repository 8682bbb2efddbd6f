"""Works out what hands did from touch pads, which fire while a piece is held over them.

A touch acts as soon as it begins. If it turns out to be one step of a slide, the move is made again from
where the slide started, usually before it has been announced.
"""

from dataclasses import dataclass

from piecetrack.core.layout import OFF
from piecetrack.decoder.debounce import BOUNCE_MS
from piecetrack.decoder.flicker import FlickerReport
from piecetrack.decoder.free.contacts import CellChange
from piecetrack.decoder.free.record_builder import FreeRecordBuilder, are_opposed
from piecetrack.decoder.free.timing import ANNOUNCE_MS, NEVER, SLIDE_GAP_MS

_GRAZE_MS = 100
"""A shorter touch in the middle of a slide only grazed the piece that stands there."""

_DWELL_MS = 3_000
"""A pad held for longer is not being crossed."""

_REACH_MS = 4_000
"""The longest from letting go of a capturer to touching its victim."""

_AGAIN_MS = 2_200
"""The longest from letting go of a victim to touching its cell again."""

_STORE_MS = 10_000
"""The longest that a piece takes to reach the pad or a slot."""


@dataclass(slots=True)
class _Touch:
    """One contact with a pad."""

    cell: int
    ms: int
    until: int
    """NEVER while it lasts."""
    piece: str | None = None
    """The piece that stood on the cell."""
    slid: bool = False
    """A slide led here."""

    def is_within(self, gap: int, ms: int) -> bool:
        return ms - self.until <= gap


@dataclass(slots=True)
class _TouchLanding:
    """The latest move or placing."""

    piece: str
    origin: int
    touch: _Touch
    picked_up: bool
    """The piece was touched for this move, rather than left in hand from an earlier one."""
    bumped: _Touch | None = None
    """The occupied cell that it slid into."""


@dataclass(slots=True)
class _Attack:
    """A piece was touched, and then an opposing one."""

    piece: str
    victim: str
    touch: _Touch
    again: _Touch | None = None


class TouchHands:
    """Moves the piece that was touched last to the empty cell that is touched next."""

    due = NEVER

    def __init__(self, builder: FreeRecordBuilder, has_pad: bool) -> None:
        self._builder = builder
        self._has_pad = has_pad
        self._hand: dict[str, None] = {}
        """Pieces on the board, in the order in which they were last in hand."""
        self._held: dict[int, _Touch] = {}
        self._last: _Touch | None = None
        self._trail: _Touch | None = None
        """The head of the slide that may still go on."""
        self._landing: _TouchLanding | None = None
        self._attack: _Attack | None = None
        self._landed_ms: dict[int, int] = {}

    @property
    def in_hand(self) -> str | None:
        return next(reversed(self._hand), None)

    def is_holding(self, piece: str) -> bool:
        """Pads never show that a piece has left the board."""
        return False

    def let_go(self, piece: str) -> None:
        self._hand.pop(piece, None)

    def expire(self) -> None:
        """Nothing is ever due: a silence is no evidence on pads."""

    def feed(self, changes: list[CellChange]) -> None:
        builder = self._builder
        placed: list[int] = []
        reached: list[int] = []
        for change in sorted(changes, key=self._order):
            cell = change.cell
            if change.before != "0":
                if change.after == "0":
                    self._release(cell, change.until)
                continue
            touch = _Touch(cell, change.ms, NEVER, builder.board.piece_at(cell))
            if change.after == "0" and change.until - change.ms < BOUNCE_MS:
                # Too short to mean anything alone, but it bridges a quick slide.
                between_pads = self._trail and self._trail.until != NEVER
                if between_pads and cell < builder.layout.grid_size and self._slides_to(touch):
                    self._trail = _Touch(cell, change.ms, change.until)
                continue
            self._held[cell] = touch
            if cell >= builder.layout.grid_size:
                self._store(touch)
            elif touch.piece:
                self._pick_up(touch, touch.piece)
            elif piece := builder.asked_for(change.ms):
                builder.place(piece, cell)
                self._land(_TouchLanding(piece, OFF, touch, picked_up=False))
                self._trail = None
                placed.append(cell)
            else:
                self._move(touch, reached)
                reached.append(cell)
            self._last = touch
            if change.after == "0":
                self._release(cell, change.until)
        builder.placed_together(changes[0].ms, placed)

    def handle_flicker(self, flicker: FlickerReport) -> None:
        """Undo what a cell did before it was known to flicker, or else record it as unexplained."""
        builder, cell, landing = self._builder, flicker.cell, self._landing
        self._attack = None
        if self._landed_ms.get(cell, -1) < flicker.since_ms:
            return
        is_last = landing is not None and landing.touch.cell == cell
        if landing and is_last and landing.picked_up:
            return
        if landing and is_last and not flicker.could_be_hand and builder.board.cell_of(landing.piece) == cell:
            if landing.origin == OFF:
                builder.unplace(landing.piece)
                self.let_go(landing.piece)
            else:
                builder.retract()
                builder.put(landing.piece, landing.origin)
            builder.note(f"{landing.piece} never went there: the cell flickers", cell)
            self._landing = self._trail = None
        else:
            builder.add_unexplained(
                flicker.since_ms, "flicker", "a flicker may have been taken for a hand", cell
            )

    def _order(self, change: CellChange) -> tuple[int, int, int]:
        """One scan in a hand's order: let go, pick up, store, then put down from near to far."""
        builder, cell = self._builder, change.cell
        if change.before != "0":
            return 0, 0, cell
        if cell >= builder.layout.grid_size:
            return 2, 0, cell
        if builder.board.piece_at(cell):
            return 1, 0, cell
        if self.in_hand is None or builder.asked_for(change.ms):
            return 3, 0, cell
        return 3, builder.distance(builder.board.cell_of(self.in_hand), cell), cell

    def take(self, piece: str) -> None:
        """Make this the piece in hand."""
        self.let_go(piece)
        self._hand[piece] = None

    def _land(self, landing: _TouchLanding) -> None:
        self.take(landing.piece)
        self._landing, self._trail, self._attack = landing, landing.touch, None
        self._landed_ms[landing.touch.cell] = landing.touch.ms

    def _release(self, cell: int, ms: int) -> None:
        if touch := self._held.pop(cell, None):
            touch.until = ms
            if self._landing and self._landing.touch is touch and not self._landing.bumped:
                # Twice the gap of a slide, in case the next cell is crossed too quickly to count.
                self._builder.reschedule(min(touch.ms + ANNOUNCE_MS, ms + 2 * SLIDE_GAP_MS + BOUNCE_MS))

    def _slides_to(self, touch: _Touch) -> bool:
        trail = self._trail
        return (
            trail is not None
            # Between two pads a piece fires neither, for longer as it slows towards the end of a slide.
            and trail.is_within(2 * SLIDE_GAP_MS if trail.slid else SLIDE_GAP_MS, touch.ms)
            and touch.ms - trail.ms <= _DWELL_MS
            and self._builder.distance(trail.cell, touch.cell) <= 2  # or its own pad, which may fire twice
        )

    def _pick_up(self, touch: _Touch, piece: str) -> None:
        builder, last, attack, landing = self._builder, self._last, self._attack, self._landing
        slid = self._slides_to(touch)
        self._trail = touch if slid else None
        if landing and slid and not landing.bumped and landing.piece != piece:
            landing.bumped = touch
            builder.reschedule(landing.touch.ms + ANNOUNCE_MS)
        if (
            attack
            and attack.victim == piece
            and (attack.again or attack.touch.is_within(_AGAIN_MS, touch.ms))
        ):
            attack.again = touch
            if not self._has_pad:
                self._capture(
                    attack, touch, "no pad confirms it: the second piece may only have been adjusted"
                )
            return
        # A piece that has only just landed is in hand too, but the opponent's next touch is no attack by it.
        rival = self.in_hand
        reached = slid or (last is not None and last.piece == rival and last.is_within(_REACH_MS, touch.ms))
        is_attack = rival and reached and are_opposed(rival, piece) and not builder.asked_for(touch.ms)
        self._attack = _Attack(rival, piece, touch) if rival and is_attack else None
        self.take(piece)
        builder.note(f"{piece} is in hand", touch.cell)

    def _move(self, touch: _Touch, rivals: list[int]) -> None:
        builder, landing = self._builder, self._landing
        slid = self._slides_to(touch) or bool(rivals)
        if (
            landing
            and slid
            and landing.bumped
            and min(landing.bumped.until, touch.ms) - landing.bumped.ms < _GRAZE_MS
        ):
            self.take(landing.piece)
        piece = self.in_hand
        if piece is None:
            builder.add_unexplained(
                touch.ms, "stray-piece", "an empty cell was touched with no piece in hand", touch.cell
            )
            return
        picked_up = self._last is not None and self._last.piece == piece
        origin = builder.board.cell_of(piece)
        touch.slid = slid or bool(picked_up and self._last and self._last.is_within(SLIDE_GAP_MS, touch.ms))
        if landing and self._continues_move(landing, piece, touch.cell, slid):
            origin, picked_up = landing.origin, landing.picked_up
            builder.retract()
        if origin == touch.cell:
            builder.put(piece, origin)
            builder.note(f"{piece} slid back to where it stood", origin)
            self.take(piece)
            self._landing = self._trail = self._attack = None
            return
        builder.move(
            piece,
            origin,
            touch.cell,
            done_ms=touch.ms,
            due=touch.ms + ANNOUNCE_MS,
            doubt="several empty cells fired in one scan" if rivals else None,
            alternatives=tuple(builder.move_name(origin, cell) for cell in rivals if cell != origin),
        )
        self._land(_TouchLanding(piece, origin, touch, picked_up))

    def _continues_move(self, landing: _TouchLanding, piece: str, cell: int, slid: bool) -> bool:
        """Is this the rest of the last move: a slide, or the way into a cell that was occupied at first?"""
        into_victim = landing.bumped is not None and landing.bumped.cell == cell
        return landing.piece == piece and landing.origin != OFF and (slid or into_victim)

    def _capture(self, attack: _Attack, touch: _Touch, doubt: str | None) -> None:
        builder, landing = self._builder, self._landing
        origin = builder.board.cell_of(attack.piece)
        if landing and self._continues_move(landing, attack.piece, touch.cell, slid=False):
            origin = landing.origin
            builder.retract()
        builder.mark_vacated(attack.victim)
        builder.move(attack.piece, origin, touch.cell, done_ms=touch.ms, due=builder.now, doubt=doubt)
        self.let_go(attack.victim)
        self.take(attack.piece)
        touch.piece = None  # This touch put a piece down, so it starts no attack.
        self._landing = self._trail = self._attack = None

    def _store(self, touch: _Touch) -> None:
        """A slot or the off-board pad has been touched."""
        builder, last, attack = self._builder, self._last, self._attack
        owner, piece = builder.slot_owner(touch.cell), self.in_hand
        self._trail = self._attack = None
        if owner and builder.board.cell_of(owner) == OFF:
            move = builder.last_move
            if move and owner in move.captured and not move.sure and not move.alternatives:
                builder.set_doubt(None)
            return
        carried = last is not None and last.piece == piece and last.is_within(_STORE_MS, touch.ms)
        # A piece of the same side that was just picked up has gone to the wrong slot.
        if owner and not (piece and carried and not are_opposed(owner, piece)):
            piece = owner
        if piece is None:
            builder.note("the pad was touched with no piece in hand", touch.cell)
        elif attack and attack.again and attack.victim == piece and carried:
            self._capture(attack, attack.again, None)
        else:
            builder.take_off(piece, f"it went to {builder.layout.names[touch.cell] if owner else 'the pad'}")
            self.let_go(piece)
            if self._landing and self._landing.piece == piece:
                self._landing = None
