"""The state of a table, and how readings and time change it. The commands in `commands/` work on it too."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import NamedTuple

from piecetrack.core.readings import FAINT, NOT_FAINT, STATES, Reading, Sensor, plain
from piecetrack.decoder.first_scan import FirstScan
from piecetrack.record.events import Began, Event
from piecetrack.record.game import Fault, Game
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import START, StoredGame, unplayed_game
from piecetrack.table import physical_position, slots, view_builder
from piecetrack.table.expected import CopyStatus, Expected
from piecetrack.table.guidance import Guidance
from piecetrack.table.hands import GuidedHands
from piecetrack.table.known_tags import KnownTags, tags_of, with_tags
from piecetrack.table.mode import Mode
from piecetrack.table.new_game import next_setup
from piecetrack.table.profile import BoardProfile
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.recorder import Recorder
from piecetrack.table.sensor_state import SensorState
from piecetrack.table.shown_game import show_latest_version
from piecetrack.table.tagged_hands import TaggedHands
from piecetrack.table.timekeeping import FlagWatch, after_downtime, going_on_from, with_flags_noted
from piecetrack.table.view import Notice, View

_SCAN_MS = 100
"""A live board's first rows belong to one scan if they are this close together."""
_READY_MS = 3000
"""Pieces that have stood at the start for this long are ready for the next game."""


class LoggedCommand(NamedTuple):
    """A command that succeeded, as the journal stores it."""

    ms: int
    name: str
    arguments: dict[str, object]


class TableState:
    """Sends readings to the recorder during play, and to the guidance while pieces are being arranged."""

    def __init__(
        self,
        default_setup: Setup,
        number: int = 1,
        ms: int = 0,
        profile: BoardProfile | None = None,
        known_tags: KnownTags | None = None,
    ) -> None:
        self.default_setup = default_setup
        """The setup of a new game, unless the players ask for another."""
        self.known_tags = known_tags or KnownTags()
        self.now = ms
        self.sensor_state = SensorState(default_setup.layout)
        self.guidance: Guidance | None = None
        self.expected: Expected | None = None
        self.has_magnet = False
        self.is_unattended = False
        """Whether the players may never see a request to match the game, as in a hall, and so play on."""
        self.carrying = False
        """Whether the magnet is moving pieces, so that the readings are not caused by hands."""
        self.may_have_missed_readings = False
        """Whether readings may have been missed since the last whole scan."""
        self.unseen_since: int | None = None
        """When the board was lost, until its next reading."""
        self.log: list[Reading | LoggedCommand] | None = None
        """What has come in since a journal last emptied it."""
        self.first_scan = None if default_setup.sensor == Sensor.TOUCH else FirstScan(default_setup, _SCAN_MS)
        """None once the board's first scan is over."""
        self.notices: list[Notice] = []
        """What the latest second looks have found, oldest first."""
        self.flag_watch = FlagWatch()
        self._settled_ms: float = inf
        self._view: View | None = None
        self.ready_ms: float = inf
        """When the next game begins, if the pieces stay at its start."""
        stored_game = StoredGame(
            number, self.known_tags.added_to(default_setup), unplayed_game(default_setup, ms)
        )
        self.recorder = Recorder(
            stored_game, ReadingLog(ms, self.sensor_state.scan), profile or BoardProfile()
        )
        self.recorder.restore(stored_game, ms)

    @property
    def due(self) -> float:
        """`advance` has nothing to do until after this time."""
        guide = self.guidance.guide.hands.due if self.guidance else inf
        scan = self.first_scan.due if self.first_scan else inf
        return min(self.recorder.due, guide, scan, self._settled_ms, self.ready_ms, self.flag_watch.due)

    @property
    def view(self) -> View:
        if self._view is None:
            if self.guidance:
                self._view = view_builder.in_guidance(self.guidance, self.sensor_state)
            else:
                stored_game, expected = self.recorder.stored_game, self.expected
                awaited = (
                    expected
                    and expected.status_in(stored_game.number, stored_game.game) is CopyStatus.AWAITED
                )
                self._view = view_builder.in_play(
                    self.recorder, self.sensor_state, self.now, expected if awaited else None
                )
            self._check_flags()
            self._view.clock = self.flag_watch.clock and self.flag_watch.clock.at(self.now)
            self._view.settled = self.is_settled
            notices = (each.as_of(self.recorder.held_game(each.game)) for each in self.notices)
            self._view.notices = [*filter(None, notices)]
            if self.carrying:
                view_builder.show_magnet_warning(self._view)
        return self._view

    @property
    def is_still(self) -> bool:
        return self._settled_ms == inf

    @property
    def is_settled(self) -> bool:
        """Whether the hands are still and, in play, the board agrees with the game."""
        if self.guidance or not self.is_still:
            return self.is_still
        view = self._view or view_builder.in_play(self.recorder, self.sensor_state, self.now, None)
        lifted = view.in_hand and self.recorder.stored_game.setup.sensor != Sensor.TOUCH
        return not (view.fixes or lifted or view.mode is Mode.WAITING)

    @property
    def is_in_doubt(self) -> bool:
        return any(
            not move.sure or move.promotion_assumed for move in self.recorder.stored_game.game.moves[-1:]
        )

    def end_carry(self, standing: Mapping[int, str]) -> None:
        """The magnet has stopped, and should have left the pieces so. The sensors overrule that."""
        self.carrying = False
        if guidance := self.guidance:
            hands = guidance.guide.hands
            hands.restart(self.sensor_state.grid)
            hands.kinds |= {
                piece: hands.wanted_kinds[piece]
                for cell, piece in standing.items()
                if hands.wanted.get(piece) == cell and hands.wanted_kinds
            }
            hands.assume_position({piece: cell for cell, piece in standing.items()}, hands.blind, self.now)
            guidance.guide.plan()
            self.end_guidance_if_done()

    def take_events(self, *, changed: bool) -> list[Event]:
        self._check_flags()
        if changed and self.guidance:
            show_latest_version(self.guidance, self.recorder)
        if changed and any(isinstance(event, Began) for event in self.recorder.events):
            self._keep_tags_of_placed_pieces()
        if self.log is None:
            self.recorder.unsaved.clear()
        if changed:
            slots.remember(self.sensor_state, self.recorder, self.guidance)
            self._view = None
        events, self.recorder.events = self.recorder.events, []
        return events

    def advance(self, ms: int) -> bool:
        """Do what fell due before `ms`. Returns whether there was anything."""
        busy = ms > self.due
        if busy and self.first_scan and ms > self.first_scan.due:
            self.now = max(self.now, int(self.first_scan.due))
            self._end_first_scan(self.now, self.first_scan)
        self.now = ms
        if busy:
            self._view = None
            self._settled_ms = inf if ms > self._settled_ms else self._settled_ms
            if self.guidance:
                self.guidance.guide.wait(ms)
                self.end_guidance_if_done()
            if self.guidance and self.guidance.catch_up(self.recorder, ms):
                self.guidance = None
            self.recorder.wait(ms)
        if ms > self.ready_ms:
            self.ready_ms = inf
            if setup := self._next_game():
                self.begin(setup)
        return busy

    def read(self, cell: int, state: str) -> None:
        """Take one reading, at the time `now`."""
        if state not in FAINT or self.sensor_state.readings[cell] != "0":
            self._read_plain(cell, plain(state))
        self._read_faint(cell, state)

    def _read_faint(self, cell: int, state: str) -> None:
        """It concerns only the recorder and the journal: the hands may well be still."""
        state = state if state in FAINT else NOT_FAINT
        if self.first_scan is None and self.sensor_state.read_faint(cell, state):
            self.recorder.feed(self.now, cell, state)
            if self.log is not None:
                self.log.append(Reading(self.now, self.sensor_state.layout.names[cell], state))

    def _read_plain(self, cell: int, state: str) -> None:
        sensor_state, ms = self.sensor_state, self.now
        self.unseen_since = None
        if self.first_scan and self._joins_first_scan(self.first_scan, cell, state):
            return
        if sensor_state.readings[cell] == state:
            return
        if self.is_unattended and self.guidance and self.guidance.mode is Mode.MATCHING:
            self.guidance.note_reading((ms, cell, state), sensor_state)
        self._store_reading(cell, state)
        if not self._flickers(cell):
            self._settled_ms = ms + view_builder.SETTLED_MS
        self.recorder.feed(ms, cell, state)
        if self.guidance and cell < sensor_state.layout.grid_size and not self.carrying:
            self.guidance.guide.feed(ms, cell, state)
            self.end_guidance_if_done()
        slots.remember(sensor_state, self.recorder, self.guidance)
        self.ready_ms = min(self.ready_ms, ms + _READY_MS) if self._next_game() else inf

    def scan(self, states: dict[int, str]) -> None:
        """Take a reading of every cell. Those left out read `0`."""
        faint = {cell: state for cell, state in states.items() if state in FAINT}
        self._scan_plain({cell: state for cell, state in states.items() if cell not in faint})
        for cell in sorted({*faint, *self.sensor_state.faint}):
            self._read_faint(cell, faint.get(cell, NOT_FAINT))

    def _scan_plain(self, states: dict[int, str]) -> None:
        cells = [(cell, states.get(cell, "0")) for cell in range(len(self.sensor_state.state))]
        changed = [(cell, state) for cell, state in cells if self.sensor_state.readings[cell] != state]
        first, missed, self.may_have_missed_readings = (
            self.first_scan is not None,
            self.may_have_missed_readings,
            False,
        )
        since, self.unseen_since = self.unseen_since, None
        if since is not None and changed and not first:  # nothing says whose time that was
            self.charge_nobody(since, self.now)
        if missed and changed and not first:
            before, self.sensor_state = self.sensor_state, self.sensor_state.on(self.sensor_state.layout)
            for cell, state in changed:
                self.sensor_state.read(self.now, cell, state)
            setup, self.sensor_state = self._next_game(after_missed_readings=True), before
            if setup:
                for cell, state in changed:
                    self._store_reading(cell, state)
                self.begin(setup)
                return
        for cell, state in changed:
            (self._store_reading if first else self.read)(cell, state)
        if first:
            self._end_first_scan(self.now)

    def charge_nobody(self, since: int, until: int) -> None:
        """Leave this time out of the game's clock."""
        current = self.recorder.stored_game
        if (timed := after_downtime(current, since, until)) is not current:
            self.recorder.amend(timed, self.now)

    def begin(self, setup: Setup, *, asked_for: bool = False) -> None:
        """Keep the game in progress, and wait for the pieces of another."""
        self.recorder.finish_following(self.now)
        self.guidance = None
        self.open(setup, unplayed_game(setup, self.now))
        self.recorder.strict = asked_for
        self.recorder.restore(self.recorder.stored_game, self.now)

    def open(
        self, setup: Setup, game: Game, *, confirmed: bool = False, follows: StoredGame | None = None
    ) -> None:
        """Begin another game. The last one is kept, unless nothing has happened in it."""
        last = self.recorder.stored_game
        played = last.is_played
        tags = self.recorder.next_tags(last) if played else dict(last.tags)
        if follows:
            tags = {
                name: value for name, value in follows.tags.items() if name not in ("Date", "Time", "GameId")
            }
        stored_game = StoredGame(
            last.number + played, self.known_tags.added_to(setup), game, tags, begun=bool(game.moves)
        )
        if confirmed:
            stored_game = replace(stored_game, confirmed=frozenset({max(len(game.moves) - 1, START)}))
        if follows and follows.number and follows.number != stored_game.number:
            stored_game = replace(stored_game, follows=follows.number)
        stored_game = going_on_from(stored_game, last if follows is last else None, self.now)
        self.sensor_state, self.ready_ms = self.sensor_state.on(setup.layout), inf
        self.recorder.open(stored_game, self.now, self.sensor_state.scan)

    def change_board(self, default_setup: Setup) -> None:
        """Begin again on an empty board of another kind."""
        self.default_setup = default_setup
        self.first_scan = None if default_setup.sensor == Sensor.TOUCH else FirstScan(default_setup, _SCAN_MS)
        for cell, state in enumerate(self.sensor_state.scan):
            if state != "0":
                self._store_reading(cell, "0")
        self.begin(default_setup)

    def leave_play(self, hands: GuidedHands | None = None) -> Guidance:
        """Stop recording, and begin guiding. The caller says which position to guide to."""
        recorder = self.recorder
        if self.guidance is None or hands:
            hands = hands or physical_position.after_play(recorder, self.sensor_state, self.now)
            rotation = self.sensor_state.rotation(recorder.stored_game.game.rotation)
            self.guidance = Guidance(hands, rotation, recorder.stored_game, recorder.history)
            # The kings may have shown the result, and are about to be moved.
            shown = (
                recorder.stored_game.game.result
                != recorder.history.game_until(len(recorder.stored_game.game.moves)).result
            )
            recorder.stop_following(
                recorder.as_closed(recorder.stored_game, self.now) if shown else recorder.stored_game,
                self.now,
            )
        return self.guidance

    def guide_to_game(
        self, guidance: Guidance, mode: Mode = Mode.MATCHING, *, same_game: bool = True
    ) -> None:
        """Guide the pieces to the last position of the game in progress."""
        stored_game = self.recorder.stored_game
        guidance.guide_to(
            mode, stored_game, self.recorder.history, len(stored_game.game.moves), same_game=same_game
        )
        self.ready_ms = inf
        self.end_guidance_if_done()

    def end_guidance_if_done(self) -> None:
        guidance, recorder = self.guidance, self.recorder
        if guidance is None or guidance.mode is Mode.REVIEW or self.carrying:
            return
        if isinstance(hands := guidance.guide.hands, TaggedHands):
            self.keep_tags(hands.tags, hands.learned if guidance.mode is Mode.SET_UP else {})
        stored_game = recorder.stored_game
        if guidance.guide.transfers:
            return
        self.guidance = None
        if not stored_game.begun and stored_game.confirmed:
            recorder.amend(
                replace(stored_game, game=replace(stored_game.game, began_ms=self.now), begun=True), self.now
            )
        recorder.resume_following(self.now, self.sensor_state.scan)

    def keep_tags(self, tags: Mapping[str, str], learned: Mapping[str, str]) -> None:
        """Give the game in progress these pieces' tags. The `learned` ones hold for later games too."""
        stored_game = self.recorder.stored_game
        self.known_tags.learn(stored_game.setup, learned)
        if (setup := with_tags(stored_game.setup, tags)) is not stored_game.setup:
            # The recorder makes a new history only for a new game object.
            self.recorder.amend(replace(stored_game, setup=setup, game=replace(stored_game.game)), self.now)

    def guide_from(self, known: dict[str, int], mode: Mode) -> None:
        """Guide the pieces to the game in progress, knowing only where these stand."""
        hands = physical_position.hands_from(self.recorder, self.sensor_state, known, self.now)
        self.guide_to_game(self.leave_play(hands), mode)

    def _check_flags(self) -> None:
        recorder = self.recorder
        if events := self.flag_watch.check(recorder.stored_game, self.now):
            recorder.events += events
            recorder.amend(with_flags_noted(recorder.stored_game, events), self.now)

    def _keep_tags_of_placed_pieces(self) -> None:
        """With no start cells, the game itself has asked for each piece by name."""
        setup = self.recorder.stored_game.setup
        if setup.sensor == Sensor.TAG and not setup.start:
            tags = physical_position.tags_in_play(self.recorder)
            self.keep_tags(tags, dict(tags.items() - tags_of(setup).items()))

    def _flickers(self, cell: int) -> bool:
        return (
            Fault(self.sensor_state.layout.names[cell], "flickering") in self.recorder.stored_game.game.faults
        )

    def _store_reading(self, cell: int, state: str) -> None:
        name = self.sensor_state.layout.names[cell]
        self.sensor_state.read(self.now, cell, state)
        if state != "0":
            self.recorder.profile.note_reading(self.recorder.stored_game.setup, name)
        if self.log is not None:
            self.log.append(Reading(self.now, name, state))

    def _joins_first_scan(self, scan: FirstScan, cell: int, state: str) -> bool:
        setup = self.recorder.stored_game.setup
        if scan.setup != setup:  # another game has been asked for
            self.first_scan = scan = FirstScan(setup, _SCAN_MS)
        if not (FirstScan.is_expected(setup) and scan.add(self.now, cell, state)):
            self._end_first_scan(self.now - 1, scan)
            return False
        if self.sensor_state.readings[cell] != state:
            self._store_reading(cell, state)
        return True

    def _end_first_scan(self, ms: int, scan: FirstScan | None = None) -> None:
        """Begin to follow the board as it reads now, or from the start if the scan's rows were changes."""
        self.first_scan = None
        recorder, sensor_state = self.recorder, self.sensor_state
        setup = recorder.stored_game.setup
        start = scan.assumed_start() if scan and scan.setup == setup else None
        # A table shows and stores its readings, so it can't assume pieces whose colours are unknown.
        rows = scan.rows if scan and start and set(start) <= set(STATES[Sensor(setup.sensor)]) else []
        if start and rows:
            for cell, state in (*enumerate(start), *(row[1:] for row in rows)):
                if sensor_state.readings[cell] != state:
                    self._store_reading(cell, state)
            self._settled_ms = rows[-1][0] + view_builder.SETTLED_MS
            recorder.reading_log = ReadingLog(rows[0][0] - 1, start)
        else:
            recorder.reading_log = ReadingLog(ms, sensor_state.scan)
        if self.guidance and scan and len(scan.rows) == 1 and setup.sensor == Sensor.TAG:
            # A board that sends only changes begins with the piece that was asked for.
            if (row := scan.rows[0])[1] < setup.layout.grid_size:
                self.guidance.guide.feed(*row)
            return
        if self.guidance:
            self.guide_from({}, Mode.MATCHING if self.guidance.mode is Mode.REVIEW else self.guidance.mode)
            return
        recorder.restore(recorder.stored_game, rows[0][0] if rows else self.now)
        for row in rows:
            recorder.wait(row[0])
            recorder.feed(*row)
        recorder.wait(self.now)

    def _next_game(self, *, after_missed_readings: bool = False) -> Setup | None:
        stored_game = self.recorder.stored_game
        if self.carrying:
            return None
        # On the way back from a review, the pieces may well stand at the start.
        if self.guidance and (
            self.guidance.mode is not Mode.MATCHING or (self.guidance.reviewed and not stored_game.closed)
        ):
            return None
        if not (
            stored_game.game.moves or (stored_game.confirmed and stored_game.setup != self.default_setup)
        ):
            return None
        return next_setup(
            self.recorder,
            self.sensor_state,
            self.default_setup,
            after_missed_readings=after_missed_readings,
        )
