"""Runs the parts of a game with no rules on one clock.

    readings -> contacts -> hands -> scoresheet -> events

Nothing is concluded when a reading arrives, only at a deadline that readings have set. So neither the order
of a scan's rows nor how often the caller waits can change the outcome.
"""

from math import inf

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, Storage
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
    """Follows a game with no rules. Its input has been checked, and its time never goes back."""

    def __init__(self, setup: Setup) -> None:
        touch = setup.sensor == Sensor.TOUCH
        self._sheet = sheet = FreeRecordBuilder(setup)
        self._contacts = Contacts(setup.layout, setup.sensor)
        self._hands = TouchHands(sheet, setup.storage == Storage.OFFBOARD) if touch else PresenceHands(sheet)
        self._heard_ms = 0
        size = len(setup.layout.names)
        self._start_detector = (
            StartDetector(set(sheet.start.values()), size) if sheet.start and not touch else None
        )

    @property
    def in_hand(self) -> str | None:
        return self._hands.in_hand

    @property
    def asked_for(self) -> str | None:
        """The piece that goes to the next empty cell to fire: one being set up, or brought back."""
        return self._sheet.asked_for()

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
        return self._sheet.due == NEVER

    def begin(self, ms: int, state: bytes, *, strict: bool = False, at_once: bool = True) -> None:
        """Pieces that stand already are nobody's, unless on a start cell."""
        self._assume(ms, state)
        if self._start_detector:
            self._start_detector.states = list(state.decode())
            if not self._start_detector.missing:
                self._end_start_detector(self._start_detector)
        else:
            self._take_start_as_read()

    def resume(self, game: Game, ms: int, state: bytes, *, over: bool = False, still: int = 0) -> None:
        self._start_detector = None
        layout, hands = self._sheet.layout, self._hands
        self._sheet.recall(game)
        if isinstance(hands, TouchHands):
            self._assume(ms, state)
            if game.moves and game.moves[-1].piece in game.position.values():
                hands.take(game.moves[-1].piece)
            return
        # Start from what the game expects. Whatever differs is then a scan like any other.
        sensed, grid = state.decode(), layout.names[: layout.grid_size]
        strays = (look for cell, look in zip(grid, sensed, strict=False) if cell not in game.position)
        guess = next((look for look in strays if look != "0"), "1")
        expected = [look if at >= len(grid) or still >> at & 1 else "0" for at, look in enumerate(sensed)]
        for cell, piece in game.position.items():
            at = layout.numbers[cell]
            hands.looks[piece] = expected[at] = sensed[at].replace("0", guess)
        self._assume(ms, "".join(expected).encode())
        for at, look in enumerate(sensed):
            self._contacts.feed(ms, at, look)

    def sitting(self) -> list[Game]:
        return self.games()

    def feed(self, ms: int, cell: int, state: str) -> list[Event]:
        events = self.wait(ms)
        (self._start_detector or self._contacts).feed(ms, cell, state)
        return events

    def wait(self, ms: int) -> list[Event]:
        self._heard_ms = ms
        self._take_start_as_read()
        return self._run(ms)

    def finish(self) -> list[Event]:
        return self._run(NEVER // 2)

    def games(self) -> list[Game]:
        return self._sheet.games()

    def bring_back(self, piece: str) -> list[Event]:
        """Ask for a piece that is off. Raises `IdentityError` for any other."""
        sheet = self._sheet
        if piece not in sheet.pieces:
            raise IdentityError(f"there is no piece {piece}")
        if self._start_detector:
            raise IdentityError("the game has not begun: fill its start cells first")
        self._take_start_as_read()
        cell = sheet.board.cell_of(piece)
        if cell != OFF and not self._hands.is_holding(piece):
            raise IdentityError(f"{piece} is not off the board: it stands on {sheet.layout.names[cell]}")
        sheet.now = self._heard_ms
        self._hands.let_go(piece)
        sheet.ask_for(piece)
        return sheet.take_events()

    def _assume(self, ms: int, state: bytes) -> None:
        self._heard_ms = self._sheet.now = ms
        if isinstance(self._hands, PresenceHands):
            self._contacts.assume(ms, state.decode())

    def _take_start_as_read(self) -> None:
        """Pads can't show that the pieces stand ready."""
        if self._sheet.start and not (self._start_detector or self._sheet.is_open):
            self._sheet.stand_ready()

    def _end_start_detector(self, start_detector: StartDetector) -> None:
        sheet, stood = self._sheet, "".join(start_detector.states)
        assert isinstance(self._hands, PresenceHands)
        self._start_detector = None
        self._hands.looks = {piece: stood[cell] for piece, cell in sheet.start.items()}
        self._contacts.assume(sheet.now, stood)
        sheet.stand_ready()

    def _deadlines(self) -> tuple[int, int, int]:
        contacts, hands = self._contacts, self._hands
        # The hands may not take silence for granted while an earlier change is still bouncing.
        return hands.due if hands.due <= contacts.horizon else NEVER, contacts.due, self._sheet.due

    def _run(self, until: int) -> list[Event]:
        sheet, hands = self._sheet, self._hands
        if self._start_detector and self._start_detector.due <= until:
            sheet.now = self._start_detector.due - 1
            self._end_start_detector(self._start_detector)
        while True:
            hands_due, contacts_due, _ = deadlines = self._deadlines()
            due = min(deadlines)
            if due > until:
                return sheet.take_events()
            sheet.now = max(sheet.now, due)
            if due == hands_due:
                hands.expire()
            elif due == contacts_due:
                self._settle()
            else:
                sheet.announce()

    def _settle(self) -> None:
        changes, news = self._contacts.expire(self._sheet.now)
        for item in news:
            self._sheet.fault(item.cell, cleared=isinstance(item, Recovered))
            if not isinstance(item, Recovered):
                self._hands.distrust(item)
        if changes:
            self._hands.see(changes)
