"""Works out what hands did from occupancy sensors (presence, colour and piece), with no rules to help.

A lift acts at once. A landing waits a moment, which shows whether the piece was only crossing the cell, and
whether the lift that belongs to it was read second.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from piecetrack.core.layout import OFF
from piecetrack.decoder.debounce import BOUNCE_MS
from piecetrack.decoder.flicker import FlickerReport
from piecetrack.decoder.free.contacts import CellChange
from piecetrack.decoder.free.record_builder import FreeRecordBuilder, are_opposed
from piecetrack.decoder.free.timing import ANNOUNCE_MS, CROSSING_MS, NEVER, SLIDE_GAP_MS, STEADY_MS
from piecetrack.record.game import Move, Unexplained

_OVERLAP_MS = 100
"""A neighbour that empties this soon after a landing is where the piece came from."""

_SLIDE_REST_MS = 900
"""The longest pause in a slide."""

_GONE_MS = 10_000
"""A piece in hand for this long is shown as off, though it may still land."""

_TWO_IN_HAND = "two pieces were in hand, and either could have landed first"


@dataclass(slots=True)
class _Lift:
    """A piece that has been picked up, and has not landed."""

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
class _PresenceLanding:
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
    """Pairs each landing with a lift, and records the moves."""

    def __init__(self, builder: FreeRecordBuilder) -> None:
        self._builder = builder
        self._queue: deque[CellChange] = deque()
        self._lifts: dict[str, _Lift] = {}
        self.piece_states: dict[str, str] = {}
        """What each piece last read as. Only colour and piece sensors tell any apart."""
        self._strays: dict[int, _Stray] = {}
        self._landing: _PresenceLanding | None = None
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
            self._take_off(lift)

    def feed(self, changes: list[CellChange]) -> None:
        grid_size = self._builder.layout.grid_size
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
        self._update_due()

    def handle_flicker(self, flicker: FlickerReport) -> None:
        """Brief flickers have passed for crossings and adjustments. Only a slow one can have misled."""
        landing = self._landing
        if (
            landing
            and landing.cell == flicker.cell
            and landing.ms >= flicker.since_ms
            and flicker.usual == "0"
        ):
            self._builder.add_unexplained(
                landing.ms, "flicker", "a flicker may have been taken for a piece", landing.cell
            )

    def expire(self) -> None:
        """Do what is `due`. The queue goes first, since a landing in it may end any other wait."""
        builder = self._builder
        if self._queue:
            self._act(self._queue.popleft())
        else:
            for lift in self._lifts.values():
                if lift.ms + _GONE_MS <= self.due:
                    self._take_off(lift)
            for cell, stray in self._strays.items():
                if not stray.doubt and stray.change.ms + 2 * STEADY_MS <= self.due:
                    stray.doubt = builder.add_unexplained(
                        stray.change.ms, "stray-piece", "a piece landed, but none was in hand", cell
                    )
        if self._placed and not (self._queue and self._queue[0].ms == self._placed[0].ms):
            builder.placed_together(self._placed[0].ms, [change.cell for change in self._placed])
            self._placed.clear()
        self._update_due()

    def _update_due(self) -> None:
        if self._queue:
            head = self._queue[0]
            is_landing = head.after != "0" and head.cell < self._builder.layout.grid_size
            self.due = head.ms + (CROSSING_MS + 1 if is_landing else 0)
        else:
            gone = [lift.ms + _GONE_MS for lift in self._lifts.values() if not lift.is_gone]
            lost = [stray.change.ms + 2 * STEADY_MS for stray in self._strays.values() if not stray.doubt]
            self.due = min(gone + lost, default=NEVER)

    def _act(self, change: CellChange) -> None:
        if change.cell >= self._builder.layout.grid_size:
            if change.before == "0":
                self._store(change)
        elif change.after == "0":
            self._lift(change)
        else:
            self._arrive(change)

    def _standing_on(self, cell: int) -> str | None:
        piece = self._builder.board.piece_at(cell)
        return None if piece in self._lifts else piece

    def _next_on(self, cell: int, until: int) -> CellChange | None:
        return next((change for change in self._queue if change.cell == cell and change.ms <= until), None)

    def _last_lift(self, piece_state: str | None = None) -> _Lift | None:
        """The piece lifted last, of those that read as `piece_state` if there are any."""
        lifts = list(reversed(self._lifts.values()))
        alike = (lift for lift in lifts if self.piece_states[lift.piece] == piece_state)
        return next(alike, None) or next(
            (lift for lift in lifts if piece_state is None or not lift.is_gone), None
        )

    def _pass_over(self, lift: _Lift | None, change: CellChange) -> None:
        """A cell was covered only in passing. It is remembered, as its lift may be read later."""
        self._crossing = change
        self._cross(lift, change)

    def _cross(self, lift: _Lift | None, change: CellChange) -> None:
        if (
            lift
            and change.ms - lift.ms <= SLIDE_GAP_MS
            and self._builder.distance(lift.origin, change.cell) == 1
        ):
            lift.sliding = True

    def _lift(self, change: CellChange) -> None:
        builder, cell = self._builder, change.cell
        piece = self._standing_on(cell)
        if piece is None:
            if stray := self._strays.pop(cell, None):
                builder.remove_unexplained(stray.doubt)
            return
        lift = self._lifts[piece] = _Lift(piece, cell, change.ms)
        builder.mark_vacated(piece)
        # The next cell may be read first.
        if self._crossing and change.ms - self._crossing.ms <= SLIDE_GAP_MS:
            self._cross(lift, self._crossing)
        if self._landing and self._landing.piece == piece and change.ms - self._landing.ms <= _SLIDE_REST_MS:
            builder.reschedule(self._landing.ms + ANNOUNCE_MS)
        # A slow slide covers the next cell long before it leaves this one. A flickering cell reports late.
        for target, stray in reversed(self._strays.items()):
            near = change.late or builder.distance(cell, target) == 1
            if near and not (stray.doubt or stray.change.late) and stray.change.after == change.before:
                del self._strays[target]
                self._land(lift, stray.change)
                return

    def _arrive(self, change: CellChange) -> None:
        builder, cell = self._builder, change.cell
        lift = self._last_lift(change.after)
        is_back = lift is not None and lift.origin == cell
        if (leaving := self._next_on(cell, change.ms + CROSSING_MS)) and not is_back:
            self._queue.remove(leaving)
            if leaving.after != change.before:
                self._queue.appendleft(leaving._replace(before=change.before))
            self._pass_over(lift, change)
            return
        # A piece that is back on its own cell at once was jogged, and is not the one that lands here.
        if lift and not is_back:
            back = self._next_on(lift.origin, lift.ms + CROSSING_MS)
            if back and back.after == self.piece_states[lift.piece] and not self._standing_on(lift.origin):
                self._queue.remove(back)
                self._land(lift, back)
        sources = [] if change.late else self._sources(change)
        if sources:
            self._queue.remove(sources[0])
            self._lift(sources[0])
        if stray := self._strays.pop(cell, None):
            builder.remove_unexplained(stray.doubt)

        lift, asked = self._last_lift(change.after), builder.asked_for(change.ms)
        named_ms = builder.named_at(asked) if asked else None
        if lift and named_ms is not None and lift.ms <= named_ms:
            lift = None
        if occupant := self._standing_on(cell):
            self._replace(occupant, lift, change)
        elif lift:
            rivals = [source.cell for source in sources[1:] if source.ms == sources[0].ms]
            self._land(lift, change, rivals)
        elif asked:
            builder.place(asked, cell)
            self.piece_states[asked] = change.after
            self._landing = _PresenceLanding(asked, OFF, cell, change.ms)
            self._placed.append(change)
        else:
            self._strays[cell] = _Stray(change)

    def _sources(self, landing: CellChange) -> list[CellChange]:
        """Lifts read with or just after a landing that could be its own, the likeliest first."""
        builder = self._builder
        lift = self._last_lift(landing.after)
        if lift and not lift.is_gone and lift.overtaken_at is None:
            near, far = _OVERLAP_MS, -1
        elif builder.asked_for(landing.ms):
            near, far = SLIDE_GAP_MS, 0
        else:
            near, far = CROSSING_MS, _OVERLAP_MS if lift else CROSSING_MS
        found, seen = [], {landing.cell}
        for change in self._queue:
            if change.cell in seen:
                continue
            seen.add(change.cell)
            if change.after == "0" and change.before == landing.after and self._standing_on(change.cell):
                distance = builder.distance(landing.cell, change.cell)
                if change.ms - landing.ms <= (near if distance == 1 else far):
                    found.append((distance, change))
        return [change for _, change in sorted(found)]

    def _replace(self, occupant: str, lift: _Lift | None, change: CellChange) -> None:
        """The cell's colour or letter changed without its ever being empty."""
        if lift:
            self._builder.mark_vacated(occupant)
            self._land(lift, change)
        else:
            self.piece_states[occupant] = change.after
            self._builder.add_unexplained(
                change.ms,
                "stray-piece",
                f"{occupant} reads differently, but no piece was in hand",
                change.cell,
            )

    def _land(self, lift: _Lift, change: CellChange, rivals: Sequence[int] = ()) -> None:
        builder, piece, cell, last = self._builder, lift.piece, change.cell, self._landing
        del self._lifts[piece]
        builder.remove_unexplained(lift.doubt)
        builder.undo_capture(piece)
        self.piece_states[piece] = change.after
        others = [other for other in self._lifts.values() if self.piece_states[other.piece] == change.after]
        self._cross(lift, change)
        origin = lift.origin
        # A slide may end with a hop, as when it waits for a victim to be taken out of its way.
        sliding = lift.sliding or bool(last and last.slid and cell != origin)
        continues = (
            sliding and last and last.piece == piece and min(lift.ms, change.ms) - last.ms <= _SLIDE_REST_MS
        )
        if last and continues and last.origin != OFF:
            origin = last.origin
            builder.retract()
            self._landing = None
        elif cell != origin:
            self._release_victims(builder.last_move)

        if cell == origin:
            builder.put(piece, cell)
            builder.note(f"{piece} was lifted and put back", cell)
            if others and not others[-1].is_gone and are_opposed(piece, others[-1].piece):
                others[-1].victim = piece, change
            return
        if builder.is_setting_up or (last and continues and last.origin == OFF):
            builder.place(piece, cell)
            self._landing = _PresenceLanding(piece, OFF, cell, change.ms)
            return

        alternatives = [builder.move_name(rival, cell) for rival in rivals if rival != cell]
        crossed = last if last and last.origin != OFF and lift.overtaken_at == builder.plies else None
        if crossed:
            builder.set_doubt(
                _TWO_IN_HAND, (builder.move_name(origin, crossed.cell),) if origin != crossed.cell else ()
            )
            if crossed.origin != cell:
                alternatives.append(builder.move_name(crossed.origin, cell))
        doubt = _TWO_IN_HAND if crossed or alternatives else None
        due = change.ms + _SLIDE_REST_MS + _OVERLAP_MS
        builder.move(
            piece, origin, cell, done_ms=change.ms, due=due, doubt=doubt, alternatives=tuple(alternatives)
        )
        self._landing = _PresenceLanding(piece, origin, cell, change.ms, lift.sliding)
        for other in others:
            if not other.is_gone:
                other.overtaken_at = builder.plies

    def _release_victims(self, move: Move | None) -> None:
        """Once play has gone on, a captured piece comes back only by name."""
        for victim in move.captured if move else ():
            if self._builder.board.cell_of(victim) == OFF:
                self._lifts.pop(victim, None)

    def _take_off(self, lift: _Lift) -> None:
        builder = self._builder
        if lift.is_gone:
            return
        lift.is_gone = True
        builder.take_off(lift.piece, "it was lifted and has not landed")
        if lift.victim:
            victim, landing = lift.victim
            reason = f"{lift.piece} is taken to have left the board, but it may have captured {victim}"
            lift.doubt = builder.add_unexplained(landing.ms, "ambiguous", reason, lift.origin, landing.cell)

    def _store(self, change: CellChange) -> None:
        """A slot or the off-board pad has gained a piece."""
        builder = self._builder
        owner = builder.slot_owner(change.cell)
        place = builder.layout.names[change.cell] if owner else "the pad"
        lift = self._lifts.get(owner or "") or self._last_lift()
        if owner and owner not in self._lifts and (builder.board.cell_of(owner) == OFF or not self.in_hand):
            return
        if lift is None:
            builder.note("the pad fired with no piece in hand", change.cell)
            return
        # What reaches storage may be the victim, whose cell the piece in hand has taken unseen.
        victim, ms = owner, change.ms
        if lift.victim and owner in (None, lift.victim[0]):
            victim, ms = lift.victim[0], lift.victim[1].ms
        cell = builder.board.cell_of(victim) if victim and victim not in self._lifts else OFF
        if victim and cell != OFF and are_opposed(victim, lift.piece):
            builder.mark_vacated(victim)
            self._land(lift, CellChange(ms, ms, cell, "0", self.piece_states[lift.piece]))
        else:
            del self._lifts[lift.piece]
            builder.remove_unexplained(lift.doubt)
            builder.take_off(lift.piece, f"it went to {place}")
