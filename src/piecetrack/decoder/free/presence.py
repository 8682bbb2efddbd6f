"""Hands over sensors that feel a piece for as long as it stands there: presence, colour and piece.

A lift acts at once. A landing waits a moment, which shows whether the piece was only crossing the cell,
and whether the lift that belongs to it was read second.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from piecetrack.core.layout import OFF
from piecetrack.decoder.debounce import BOUNCE_MS
from piecetrack.decoder.flicker import FlickerReport
from piecetrack.decoder.free.contacts import CellChange
from piecetrack.decoder.free.record_builder import FreeRecordBuilder, are_opposed
from piecetrack.decoder.free.timing import ANNOUNCE, CROSSING, NEVER, STEADY, STEP
from piecetrack.record.game import Move, Unexplained

_OVERLAP = 100
"""A neighbour that empties this soon after a landing is where the piece came from."""

_REST = 900
"""The longest pause in a slide."""

_GONE = 10_000
"""A piece in hand for this long is shown as off, though it may still land."""

_TWO_IN_HAND = "two pieces were in hand, and either could have landed first"


@dataclass(slots=True)
class _Lift:
    piece: str
    origin: int
    ms: int
    sliding: bool = False
    is_gone: bool = False
    overtaken_at: int | None = None
    """How many moves there were once another piece had landed ahead of this one."""
    victim: tuple[str, CellChange] | None = None
    """An opposing piece that was lifted and put back meanwhile, and its landing."""
    doubt: Unexplained | None = None


@dataclass(slots=True)
class _Landing:
    """The latest move or placing."""

    piece: str
    origin: int
    cell: int
    ms: int
    slid: bool = False


@dataclass(slots=True)
class _Stray:
    """A landing with no piece to account for it."""

    change: CellChange
    doubt: Unexplained | None = None


class PresenceHands:
    def __init__(self, sheet: FreeRecordBuilder) -> None:
        self._sheet = sheet
        self._queue: deque[CellChange] = deque()
        self._lifts: dict[str, _Lift] = {}
        self.looks: dict[str, str] = {}
        """What each piece last read as. Only colour and piece sensors tell any apart."""
        self._strays: dict[int, _Stray] = {}
        self._landing: _Landing | None = None
        self._crossing: CellChange | None = None
        self._placed: list[CellChange] = []
        self.due = NEVER

    @property
    def in_hand(self) -> str | None:
        lift = next(reversed(self._lifts.values()), None)
        return lift.piece if lift and not lift.is_gone else None

    def is_holding(self, piece: str) -> bool:
        return piece in self._lifts

    def let_go(self, piece: str) -> None:
        if lift := self._lifts.pop(piece, None):
            self._give_up(lift)

    def see(self, changes: list[CellChange]) -> None:
        grid_size = self._sheet.layout.grid_size
        real = []
        for change in changes:
            if change.before != change.after:
                real.append(change)
            elif change.before == "0" and change.cell >= grid_size and change.until - change.ms >= BOUNCE_MS:
                real.append(change._replace(after="1"))  # A quick tap on the pad.
            elif change.before == "0" and change.cell < grid_size:
                self._pass_over(self._last_lift(), change)
        # Landings go first, since each looks ahead for its lift.
        self._queue.extend(sorted(real, key=lambda c: (c.cell >= grid_size, c.after == "0", c.cell)))
        self._plan()

    def distrust(self, flicker: FlickerReport) -> None:
        """Brief flickers have passed for crossings and adjustments. Only a slow one can have misled."""
        landing = self._landing
        if (
            landing
            and landing.cell == flicker.cell
            and landing.ms >= flicker.since_ms
            and flicker.usual == "0"
        ):
            self._sheet.puzzle(
                landing.ms, "flicker", "a flicker may have been taken for a piece", landing.cell
            )

    def expire(self) -> None:
        """Do what is `due`. The queue goes first, since a landing in it may end any other wait."""
        sheet = self._sheet
        if self._queue:
            self._act(self._queue.popleft())
        else:
            for lift in self._lifts.values():
                if lift.ms + _GONE <= self.due:
                    self._give_up(lift)
            for cell, stray in self._strays.items():
                if not stray.doubt and stray.change.ms + 2 * STEADY <= self.due:
                    stray.doubt = sheet.puzzle(
                        stray.change.ms, "stray-piece", "a piece landed, but none was in hand", cell
                    )
        if self._placed and not (self._queue and self._queue[0].ms == self._placed[0].ms):
            sheet.placed_together(self._placed[0].ms, [change.cell for change in self._placed])
            self._placed.clear()
        self._plan()

    def _plan(self) -> None:
        if self._queue:
            head = self._queue[0]
            is_landing = head.after != "0" and head.cell < self._sheet.layout.grid_size
            self.due = head.ms + (CROSSING + 1 if is_landing else 0)
        else:
            gone = [lift.ms + _GONE for lift in self._lifts.values() if not lift.is_gone]
            lost = [stray.change.ms + 2 * STEADY for stray in self._strays.values() if not stray.doubt]
            self.due = min(gone + lost, default=NEVER)

    def _act(self, change: CellChange) -> None:
        if change.cell >= self._sheet.layout.grid_size:
            if change.before == "0":
                self._store(change)
        elif change.after == "0":
            self._lift(change)
        else:
            self._arrive(change)

    def _standing_on(self, cell: int) -> str | None:
        piece = self._sheet.board.piece_at(cell)
        return None if piece in self._lifts else piece

    def _next_on(self, cell: int, until: int) -> CellChange | None:
        return next((change for change in self._queue if change.cell == cell and change.ms <= until), None)

    def _last_lift(self, look: str | None = None) -> _Lift | None:
        """The piece lifted last, of those that read as `look` if there are any."""
        lifts = list(reversed(self._lifts.values()))
        alike = (lift for lift in lifts if self.looks[lift.piece] == look)
        return next(alike, None) or next((lift for lift in lifts if look is None or not lift.is_gone), None)

    def _pass_over(self, lift: _Lift | None, change: CellChange) -> None:
        """A cell was covered only in passing. It is remembered, as its lift may be read later."""
        self._crossing = change
        self._cross(lift, change)

    def _cross(self, lift: _Lift | None, change: CellChange) -> None:
        if lift and change.ms - lift.ms <= STEP and self._sheet.distance(lift.origin, change.cell) == 1:
            lift.sliding = True

    def _lift(self, change: CellChange) -> None:
        sheet, cell = self._sheet, change.cell
        piece = self._standing_on(cell)
        if piece is None:
            if stray := self._strays.pop(cell, None):
                sheet.solve(stray.doubt)
            return
        lift = self._lifts[piece] = _Lift(piece, cell, change.ms)
        sheet.expose(piece)
        if self._crossing and change.ms - self._crossing.ms <= STEP:  # the next cell may be read first
            self._cross(lift, self._crossing)
        if self._landing and self._landing.piece == piece and change.ms - self._landing.ms <= _REST:
            sheet.reschedule(self._landing.ms + ANNOUNCE)
        # A slow slide covers the next cell long before it leaves this one. A flickering cell reports late.
        for target, stray in reversed(self._strays.items()):
            near = change.late or sheet.distance(cell, target) == 1
            if near and not (stray.doubt or stray.change.late) and stray.change.after == change.before:
                del self._strays[target]
                self._land(lift, stray.change)
                return

    def _arrive(self, change: CellChange) -> None:
        sheet, cell = self._sheet, change.cell
        lift = self._last_lift(change.after)
        is_back = lift is not None and lift.origin == cell
        if (leaving := self._next_on(cell, change.ms + CROSSING)) and not is_back:
            self._queue.remove(leaving)
            if leaving.after != change.before:
                self._queue.appendleft(leaving._replace(before=change.before))
            self._pass_over(lift, change)
            return
        # A piece that is back on its own cell at once was jogged, and is not the one that lands here.
        if lift and not is_back:
            back = self._next_on(lift.origin, lift.ms + CROSSING)
            if back and back.after == self.looks[lift.piece] and not self._standing_on(lift.origin):
                self._queue.remove(back)
                self._land(lift, back)
        sources = [] if change.late else self._sources(change)
        if sources:
            self._queue.remove(sources[0])
            self._lift(sources[0])
        if stray := self._strays.pop(cell, None):
            sheet.solve(stray.doubt)

        lift, asked = self._last_lift(change.after), sheet.asked_for(change.ms)
        named_ms = sheet.named_at(asked) if asked else None
        if lift and named_ms is not None and lift.ms <= named_ms:
            lift = None
        if occupant := self._standing_on(cell):
            self._replace(occupant, lift, change)
        elif lift:
            rivals = [source.cell for source in sources[1:] if source.ms == sources[0].ms]
            self._land(lift, change, rivals)
        elif asked:
            sheet.place(asked, cell)
            self.looks[asked] = change.after
            self._landing = _Landing(asked, OFF, cell, change.ms)
            self._placed.append(change)
        else:
            self._strays[cell] = _Stray(change)

    def _sources(self, landing: CellChange) -> list[CellChange]:
        """Lifts read with or just after a landing that could be its own, the likeliest first."""
        sheet = self._sheet
        lift = self._last_lift(landing.after)
        if lift and not lift.is_gone and lift.overtaken_at is None:
            near, far = _OVERLAP, -1
        elif sheet.asked_for(landing.ms):
            near, far = STEP, 0
        else:
            near, far = CROSSING, _OVERLAP if lift else CROSSING
        found, seen = [], {landing.cell}
        for change in self._queue:
            if change.cell in seen:
                continue
            seen.add(change.cell)
            if change.after == "0" and change.before == landing.after and self._standing_on(change.cell):
                distance = sheet.distance(landing.cell, change.cell)
                if change.ms - landing.ms <= (near if distance == 1 else far):
                    found.append((distance, change))
        return [change for _, change in sorted(found)]

    def _replace(self, occupant: str, lift: _Lift | None, change: CellChange) -> None:
        """The cell's colour or letter changed without its ever being empty."""
        if lift:
            self._sheet.expose(occupant)
            self._land(lift, change)
        else:
            self.looks[occupant] = change.after
            self._sheet.puzzle(
                change.ms,
                "stray-piece",
                f"{occupant} reads differently, but no piece was in hand",
                change.cell,
            )

    def _land(self, lift: _Lift, change: CellChange, rivals: Sequence[int] = ()) -> None:
        sheet, piece, cell, last = self._sheet, lift.piece, change.cell, self._landing
        del self._lifts[piece]
        sheet.solve(lift.doubt)
        sheet.spare(piece)
        self.looks[piece] = change.after
        others = [other for other in self._lifts.values() if self.looks[other.piece] == change.after]
        self._cross(lift, change)
        origin = lift.origin
        # A slide may end with a hop, as when it waits for a victim to be taken out of its way.
        sliding = lift.sliding or bool(last and last.slid and cell != origin)
        goes_on = sliding and last and last.piece == piece and min(lift.ms, change.ms) - last.ms <= _REST
        if last and goes_on and last.origin != OFF:
            origin = last.origin
            sheet.retract()
            self._landing = None
        elif cell != origin:
            self._go_on_from(sheet.last_move)

        if cell == origin:
            sheet.put(piece, cell)
            sheet.note(f"{piece} was lifted and put back", cell)
            if others and not others[-1].is_gone and are_opposed(piece, others[-1].piece):
                others[-1].victim = piece, change
            return
        if sheet.is_setting_up or (last and goes_on and last.origin == OFF):
            sheet.place(piece, cell)
            self._landing = _Landing(piece, OFF, cell, change.ms)
            return

        alternatives = [sheet.spell(rival, cell) for rival in rivals if rival != cell]
        crossed = last if last and last.origin != OFF and lift.overtaken_at == sheet.plies else None
        if crossed:
            sheet.judge(_TWO_IN_HAND, (sheet.spell(origin, crossed.cell),) if origin != crossed.cell else ())
            if crossed.origin != cell:
                alternatives.append(sheet.spell(crossed.origin, cell))
        doubt = _TWO_IN_HAND if crossed or alternatives else None
        due = change.ms + _REST + _OVERLAP
        sheet.move(
            piece, origin, cell, done_ms=change.ms, due=due, doubt=doubt, alternatives=tuple(alternatives)
        )
        self._landing = _Landing(piece, origin, cell, change.ms, lift.sliding)
        for other in others:
            if not other.is_gone:
                other.overtaken_at = sheet.plies

    def _go_on_from(self, move: Move | None) -> None:
        """Once play has gone on, a captured piece comes back only by name."""
        for victim in move.captured if move else ():
            if self._sheet.board.cell_of(victim) == OFF:
                self._lifts.pop(victim, None)

    def _give_up(self, lift: _Lift) -> None:
        sheet = self._sheet
        if lift.is_gone:
            return
        lift.is_gone = True
        sheet.take_off(lift.piece, "it was lifted and has not landed")
        if lift.victim:
            victim, landing = lift.victim
            reason = f"{lift.piece} is taken to have left the board, but it may have captured {victim}"
            lift.doubt = sheet.puzzle(landing.ms, "ambiguous", reason, lift.origin, landing.cell)

    def _store(self, change: CellChange) -> None:
        sheet = self._sheet
        owner = sheet.slot_owner(change.cell)
        place = sheet.layout.names[change.cell] if owner else "the pad"
        lift = self._lifts.get(owner or "") or self._last_lift()
        if owner and owner not in self._lifts and (sheet.board.cell_of(owner) == OFF or not self.in_hand):
            return
        if lift is None:
            sheet.note("the pad fired with no piece in hand", change.cell)
            return
        # What reaches storage may be the victim, whose cell the piece in hand has taken unseen.
        victim, ms = owner, change.ms
        if lift.victim and owner in (None, lift.victim[0]):
            victim, ms = lift.victim[0], lift.victim[1].ms
        cell = sheet.board.cell_of(victim) if victim and victim not in self._lifts else OFF
        if victim and cell != OFF and are_opposed(victim, lift.piece):
            sheet.expose(victim)
            self._land(lift, CellChange(ms, ms, cell, "0", self.looks[lift.piece]))
        else:
            del self._lifts[lift.piece]
            sheet.solve(lift.doubt)
            sheet.take_off(lift.piece, f"it went to {place}")
