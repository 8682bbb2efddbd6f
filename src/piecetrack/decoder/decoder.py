"""The public decoder. It checks the readings, and passes them to the follower for the kind of game."""

from array import array
from collections.abc import Iterable
from math import inf
from sys import intern

from piecetrack.core.errors import ReadingError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import FAINT, Reading, plain
from piecetrack.decoder.first_scan import FirstScan
from piecetrack.decoder.follower import Follower, request
from piecetrack.decoder.free_follower import FreeFollower
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.rules_follower import RulesFollower
from piecetrack.decoder.second_look import with_hindsight, with_live_times
from piecetrack.games import FREE
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup, checked_cell


class Decoder:
    """Follows one board. It does no I/O and reads no clock, so a recording replays exactly."""

    def __init__(self, setup: Setup | None = None) -> None:
        self.setup = setup = setup or Setup()
        self._now = 0
        self._finished = False
        self._first_scan: FirstScan | None = FirstScan(setup)
        self._follower = _follower(setup, Hints())

    def feed(self, ms: int, cell: str, state: str) -> list[Event]:
        """Take one reading, and return what has been concluded before its time."""
        number = checked_cell(self.setup, cell, state)
        self._advance(ms)
        scan = self._first_scan
        if scan and ms <= scan.due and FirstScan.is_expected(self.setup):
            is_news = state not in FAINT or bool(scan.rows)  # alone, it would pass for a lift
            if not is_news or scan.add(ms, number, plain(state)):
                return []
        events = self._end_first_scan() if scan else []
        return events + self._follower.feed(ms, number, state)

    def wait(self, ms: int) -> list[Event]:
        """Say that nothing else was read before `ms`. Silence is evidence too."""
        self._advance(ms)
        events = self._end_first_scan() if self._first_scan and ms > self._first_scan.due else []
        return events + self._follower.wait(ms)

    def finish(self) -> list[Event]:
        """Say that the readings have ended, which counts as lasting silence."""
        if self._finished:
            return []
        self._finished = True
        events = self._end_first_scan() if self._first_scan and self._first_scan.rows else []
        return events + self._follower.finish()

    def games(self) -> list[Game]:
        """Every game so far with a move or a variation (or, with no rules, a placed piece), oldest first."""
        return self._follower.games()

    def bring_back(self, piece: str) -> list[Event]:
        """In a game with no rules, name a piece that is off. It goes to the cell that fires next."""
        self._advance(self._now)
        events = self._end_first_scan() if self._first_scan and not FirstScan.is_expected(self.setup) else []
        self._follower.check_request(piece, comes_back=True)
        return events + self._follower.feed(self._now, OFF, request(piece, comes_back=True))

    def _end_first_scan(self) -> list[Event]:
        scan, self._first_scan = self._first_scan, None
        assert scan
        start = scan.assumed_start()
        # With no scan to give its time, a game with rules began with the readings' clock.
        ms = scan.rows[0][0] if scan.rows and (start is None or self.setup.game == FREE) else 0
        self._follower.begin(ms, start or scan.state, at_once=False)
        return [event for row in scan.rows if start for event in self._follower.feed(*row)]

    def _advance(self, ms: int) -> None:
        if self._finished:
            raise ReadingError("this decoder has finished")
        if ms < self._now:
            raise ReadingError(f"time goes back, from {self._now} ms to {ms} ms")
        self._now = ms


class _SecondLook(Decoder):
    def __init__(self, setup: Setup, hints: Hints) -> None:
        super().__init__(setup)
        self._follower = _follower(setup, hints)


def _follower(setup: Setup, hints: Hints) -> Follower:
    return FreeFollower(setup, hints) if setup.game == FREE else RulesFollower(setup.rules, setup, hints)


def decode(
    readings: Iterable[Reading | tuple[int, str, str]], setup: Setup | None = None, *, live_only: bool = False
) -> list[Game]:
    """The games in a whole recording. Unless `live_only`, they come from a second look, with hindsight."""
    decoder = Decoder(setup)
    layout = decoder.setup.layout
    times, cells, states = array("q"), array("H"), list[str]()  # a long recording must not fill the memory
    for ms, cell, state in readings:
        decoder.feed(ms, cell, state)
        if not live_only:
            times.append(ms)
            cells.append(layout.numbers[cell])
            states.append(intern(state))
    decoder.finish()
    if live_only:
        return decoder.games()
    worked = (cell for cell, state in zip(cells, states, strict=True) if plain(state) != "0")
    second = _SecondLook(decoder.setup, with_hindsight(Hints(), worked, inf))
    for ms, number, state in zip(times, cells, states, strict=True):
        second.feed(ms, layout.names[number], state)
    second.finish()
    return with_live_times(second.games(), decoder.games())
