"""Hands that work the virtual board by themselves: to play the demo's game, or to do as the table asks."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.core.readings import Storage
from piecetrack.planner.drags import Point
from piecetrack.planner.game_points import suits_a_magnet
from piecetrack.plugins.virtual.board import VirtualBoard
from piecetrack.plugins.virtual.gantry import VirtualGantry
from piecetrack.record.events import Event
from piecetrack.record.setup import Setup
from piecetrack.server.plugins import Company
from piecetrack.server.session import Order, Session, Update
from piecetrack.simulator.gestures import Caption, Gesture
from piecetrack.table.table import Table
from piecetrack.table.view import View

_LONGEST_PAUSE_MS = 1500
_STORING_MS = 1000
_ERRAND_SECONDS = 0.08
_ERRAND_MS = 1200
"""Long enough for the table to have taken in a landing."""


class Helper:
    def __init__(self, session: Session, view: View, company: Company, slots: Mapping[str, Point]) -> None:
        self.board = VirtualBoard(view, session.deliver)
        self.say: Callable[[str], None] = lambda _: None
        self.busy = False
        self._session = session
        self._company = company
        self._slots = slots
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._turn = threading.Lock()

    def __call__(self, update: Update) -> None:
        self.board.follow(update.view)

    def stop(self) -> None:
        with self._turn:
            self._halt()

    def refit(self, sensor: str, storage: str, game: str | None = None) -> None:
        """Change the sensors or the game, and begin a new game with every piece at the start."""
        with self._turn:
            self._halt()
            if storage != Storage.SLOTS and self.board.stores_victims:
                self.magnet(False)
            name, _, lines = (game or "").partition(" ")
            size = (int(lines),) * 2 if lines.isdecimal() and len(lines) < 3 else None

            def refit(table: Table) -> list[Event]:
                home = Setup(game=name, size=size) if name else table.state.home
                return table.refit(replace(home, sensor=sensor, storage=storage))

            self.board.lay_out(self._view_after(refit))

    def magnet(self, on: bool = True, speed: float = 1) -> None:
        """Fit the virtual gantry, or take it out. It needs slots to put pieces in."""
        setup = self.board.pieces.setup
        if not 0.25 <= speed <= 100:
            raise CommandError("the speed is from 0.25 to 100")
        if on and setup.storage != Storage.SLOTS:
            if not suits_a_magnet(setup):
                raise CommandError(
                    "the magnet needs a game with a slot for each piece, such as chess or draughts"
                )
            self.refit(setup.sensor, Storage.SLOTS)
        self.board.stores_victims = on
        self._company.fit_magnet(VirtualGantry(self.board, self._slots, speed) if on else None, self._slots)

    def play(self, speed: float = 1) -> None:
        self._start(lambda: self._play(speed))

    def tidy(self) -> None:
        self._start(self._tidy)

    def _start(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                with suppress(PiecetrackError):  # the table has said why on the page
                    work()
            finally:
                self.busy = False
                self.board.let_go()

        with self._turn:
            self._halt()
            self.busy = True
            self._thread = threading.Thread(target=run, name="piecetrack hands", daemon=True)
            self._thread.start()

    def _halt(self) -> None:
        if self._thread:
            self._stop.set()
            self._thread.join()
            self._thread, self._stop = None, threading.Event()

    def _view_after(self, order: Order) -> View:
        views = []

        def and_look(table: Table) -> list[Event]:
            events = order(table)
            views.append(table.state.view)
            return events

        self._session.order(and_look).result()
        return views[0]

    def _play(self, speed: float) -> None:
        from piecetrack.plugins.virtual.demo_game import TAGS, opera_game

        def begin(table: Table) -> list[Event]:
            events = table.refit(Setup(sensor=table.setup.sensor, storage=table.setup.storage))
            return events + table.set_tags({side: TAGS[side] for side in ("White", "Black")})

        self._company.engine("off")
        view = self._view_after(begin)
        self.board.lay_out(view)
        game, now = opera_game(view.stored_game.setup), 0
        cues: list[Caption | Gesture] = [*game.captions, *game.gestures]
        cues.sort(key=lambda cue: cue.ms)
        ends = game.games[0].moves[-1].done_ms + 6 * _STORING_MS  # the pieces are left standing
        heard = 0
        for cue in cues:
            if cue.ms - now > _STORING_MS:
                self.board.let_go()
            if cue.ms > ends or self._stop.wait(min(cue.ms - now, _LONGEST_PAUSE_MS) / 1000 / speed):
                return
            now = cue.ms
            if isinstance(cue, Caption):
                self.board.pass_time(cue.ms - heard)
                self._view_after(lambda _: [])  # so that what was concluded before is told first
                self.say(cue.text)
            else:
                self.board.perform(cue, cue.ms - heard)
            heard = cue.ms

    def _tidy(self) -> None:
        asked = set()
        while True:
            view = self._view_after(lambda table: table.wait(table.now + _ERRAND_MS))
            plan = (*view.instructions, view.progress)
            if (
                not view.instructions or plan in asked or self._stop.wait(_ERRAND_SECONDS)
            ):  # a dead sensor may loop it
                return
            asked.add(plan)
            self.board.run_instruction(view.instructions[0], view)
