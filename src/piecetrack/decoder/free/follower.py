"""Follows a game with no rules, by running its parts on one clock.

    readings -> Contacts -> PresenceHands or TouchHands -> FreeRecordBuilder -> events

Nothing is concluded when a reading arrives, only at a deadline that readings have set. So neither the order
of a scan's rows nor how often the caller waits can change the outcome.
"""

from math import inf

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import Scan, Sensor, Storage, as_bytes
from piecetrack.decoder.free.contacts import Contacts, Recovered
from piecetrack.decoder.free.presence import PresenceHands
from piecetrack.decoder.free.record_builder import FreeRecordBuilder
from piecetrack.decoder.free.start_detector import StartDetector
from piecetrack.decoder.free.timing import NEVER
from piecetrack.decoder.free.touch import TouchHands
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup


class FreeFollower:
    """The `Follower` for games with no rules."""

    def __init__(self, setup: Setup) -> None:
        touch = setup.sensor == Sensor.TOUCH
        self._builder = builder = FreeRecordBuilder(setup)
        self._contacts = Contacts(setup.layout, setup.sensor)
        self._hands = (
            TouchHands(builder, setup.storage == Storage.OFFBOARD) if touch else PresenceHands(builder)
        )
        self._now = 0
        size = len(setup.layout.names)
        self._start_detector = (
            StartDetector(set(builder.start.values()), size) if builder.start and not touch else None
        )

    @property
    def in_hand(self) -> str | None:
        return self._hands.in_hand

    @property
    def asked_for(self) -> str | None:
        """The piece that goes to the next empty cell to fire: one being set up, or brought back."""
        return self._builder.asked_for()

    @property
    def missing(self) -> list[int]:
        """The empty start cells that the game is waiting for."""
        return sorted(self._start_detector.missing) if self._start_detector else []

    @property
    def due(self) -> float:
        due = self._start_detector.due if self._start_detector else min(self._deadlines())
        return inf if due >= NEVER else due - 1

    @property
    def is_settled(self) -> bool:
        """Whether every move has been announced."""
        return self._builder.due == NEVER

    def begin(self, ms: int, scan: Scan, *, strict: bool = False, at_once: bool = True) -> None:
        """Pieces that already stand on the board are ignored, unless they are on a start cell."""
        state = as_bytes(scan)
        self._assume(ms, state)
        if self._start_detector:
            self._start_detector.states = list(state.decode())
            if not self._start_detector.missing:
                self._end_start_detector(self._start_detector)
        else:
            self._assume_start_on_pads()

    def resume(self, game: Game, ms: int, scan: Scan, *, over: bool = False, still: int = 0) -> None:
        state = as_bytes(scan)
        self._start_detector = None
        layout, hands = self._builder.layout, self._hands
        self._builder.restore(game)
        if isinstance(hands, TouchHands):
            self._assume(ms, state)
            if game.moves and game.moves[-1].piece in game.position.values():
                hands.take(game.moves[-1].piece)
            return
        # Start from what the game expects. Whatever differs is then a scan like any other.
        sensed, grid = state.decode(), layout.names[: layout.grid_size]
        strays = (
            piece_state for cell, piece_state in zip(grid, sensed, strict=False) if cell not in game.position
        )
        guess = next((piece_state for piece_state in strays if piece_state != "0"), "1")
        expected = [
            piece_state if at >= len(grid) or still >> at & 1 else "0"
            for at, piece_state in enumerate(sensed)
        ]
        for cell, piece in game.position.items():
            at = layout.numbers[cell]
            hands.piece_states[piece] = expected[at] = sensed[at].replace("0", guess)
        self._assume(ms, "".join(expected).encode())
        for at, piece_state in enumerate(sensed):
            self._contacts.feed(ms, at, piece_state)

    def begun_games(self) -> list[Game]:
        return self.games()

    def feed(self, ms: int, cell: int, state: str) -> list[Event]:
        events = self.wait(ms)
        (self._start_detector or self._contacts).feed(ms, cell, state)
        return events

    def wait(self, ms: int) -> list[Event]:
        self._now = ms
        self._assume_start_on_pads()
        return self._run(ms)

    def finish(self) -> list[Event]:
        return self._run(NEVER // 2)

    def games(self) -> list[Game]:
        return self._builder.games()

    def bring_back(self, piece: str) -> list[Event]:
        """Ask for a piece that is off. Raises `IdentityError` for any other."""
        builder = self._builder
        if piece not in builder.pieces:
            raise IdentityError(f"there is no piece {piece}")
        if self._start_detector:
            raise IdentityError("the game has not begun: fill its start cells first")
        self._assume_start_on_pads()
        cell = builder.board.cell_of(piece)
        if cell != OFF and not self._hands.is_holding(piece):
            raise IdentityError(f"{piece} is not off the board: it stands on {builder.layout.names[cell]}")
        builder.now = self._now
        self._hands.let_go(piece)
        builder.ask_for(piece)
        return builder.take_events()

    def _assume(self, ms: int, state: bytes) -> None:
        self._now = self._builder.now = ms
        if isinstance(self._hands, PresenceHands):
            self._contacts.assume(ms, state.decode())

    def _assume_start_on_pads(self) -> None:
        """Pads can't show that the pieces stand ready."""
        if self._builder.start and not (self._start_detector or self._builder.has_begun):
            self._builder.begin_at_start()

    def _end_start_detector(self, start_detector: StartDetector) -> None:
        builder, stood = self._builder, "".join(start_detector.states)
        assert isinstance(self._hands, PresenceHands)
        self._start_detector = None
        self._hands.piece_states = {piece: stood[cell] for piece, cell in builder.start.items()}
        self._contacts.assume(builder.now, stood)
        builder.begin_at_start()

    def _deadlines(self) -> tuple[int, int, int]:
        contacts, hands = self._contacts, self._hands
        # The hands must not assume silence while an earlier change is still bouncing.
        return hands.due if hands.due <= contacts.horizon else NEVER, contacts.due, self._builder.due

    def _run(self, until: int) -> list[Event]:
        builder, hands = self._builder, self._hands
        if self._start_detector and self._start_detector.due <= until:
            builder.now = self._start_detector.due - 1
            self._end_start_detector(self._start_detector)
        while True:
            hands_due, contacts_due, _ = deadlines = self._deadlines()
            due = min(deadlines)
            if due > until:
                return builder.take_events()
            builder.now = max(builder.now, due)
            if due == hands_due:
                hands.expire()
            elif due == contacts_due:
                self._settle()
            else:
                builder.announce()

    def _settle(self) -> None:
        changes, notices = self._contacts.expire(self._builder.now)
        for item in notices:
            self._builder.fault(item.cell, cleared=isinstance(item, Recovered))
            if not isinstance(item, Recovered):
                self._hands.handle_flicker(item)
                self._builder.add_flicker_doubt(item.since_ms, item.cell)
        if changes:
            self._hands.feed(changes)
