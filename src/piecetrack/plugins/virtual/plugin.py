"""The virtual board's plug-in: the page's gestures, and simulated hands that work the board by themselves."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.core.readings import Sensor, Storage
from piecetrack.planner.drags import Gantry, Point
from piecetrack.planner.game_points import suits_a_magnet
from piecetrack.plugins.virtual.board import VirtualBoard
from piecetrack.plugins.virtual.commands import (
    ChangeSensors,
    ClearBoard,
    DropPiece,
    FitMagnet,
    FollowInstructions,
    LiftPiece,
    PlaceSpare,
    PlayDemo,
    SlidePiece,
    StopHands,
    ToggleSensor,
)
from piecetrack.plugins.virtual.gantry import VirtualGantry
from piecetrack.record.setup import Setup
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.simulator.gestures import Caption, Gesture
from piecetrack.table.commands.for_plugins import ChangeBoard, SetAutomaticTags
from piecetrack.table.commands.setting_up import Skip
from piecetrack.table.state import TableState
from piecetrack.table.view import Instruction

_log = logging.getLogger(__name__)

_SLOWEST, _FASTEST = 0.25, 100
_LONGEST_PAUSE_MS = 1500
_STORING_MS = 1000
"""A piece that is in the air for longer has been put beside the board."""
_INSTRUCTION_SECONDS = 0.08
_LANDING_MS = 1200
"""Long enough for the table to have taken in a landing."""


class VirtualBoardPlugin(Plugin):
    """Runs the virtual board and its simulated hands.

    `fit_gantry` gives the table a magnet, or takes it away. `before_demo` switches opponents off.
    """

    name = "virtual board"

    def __init__(
        self,
        session: Session,
        slots: Mapping[str, Point],
        fit_gantry: Callable[[Gantry | None], Awaitable[None]],
        before_demo: Callable[[], Awaitable[None]],
    ) -> None:
        self.board = VirtualBoard(session.update.view, session.receive)
        self._session = session
        self._slots = slots
        self._fit_gantry = fit_gantry
        self._before_demo = before_demo
        self._hands: asyncio.Task[None] | None = None
        self._has_hands = asyncio.Lock()
        """Held while simulated hands are stopped and something else takes their place."""

    def commands(self) -> Handlers:
        board, by_hand = self.board, self._by_hand
        return {
            LiftPiece: by_hand(lambda command: board.lift(command.number)),
            SlidePiece: by_hand(lambda command: board.slide(command.cell)),
            DropPiece: by_hand(lambda command: board.drop(command.cell)),
            PlaceSpare: by_hand(lambda command: board.place_spare(command.cell, command.label)),
            ToggleSensor: by_hand(lambda command: board.toggle_sensor(command.cell)),
            ClearBoard: by_hand(lambda _: board.clear()),
            StopHands: by_hand(lambda _: None),
            ChangeSensors: self._change_sensors,
            FitMagnet: self._fit_magnet,
            PlayDemo: self._start_demo,
            FollowInstructions: lambda _: self._start_hands(self._follow_instructions),
        }

    def on_update(self, update: Update) -> None:
        self.board.follow(update.view)

    def status(self) -> Mapping[str, object]:
        pieces = [
            {
                "side": piece.type.side,
                "label": piece.type.label,
                "cell": piece.cell,
                "held": piece.held,
                "left": piece.lifted_from,
                "point": piece.point,
            }
            for piece in self.board.pieces.all
        ]
        busy = bool(self._hands and not self._hands.done())
        return {"virtual": {"pieces": pieces, "dead": sorted(self.board.pieces.dead), "busy": busy}}

    async def stop(self) -> None:
        await self._stop_hands()

    def _by_hand(self, gesture: Callable[[Any], None]) -> Callable[[Any], Awaitable[None]]:
        async def take_over(command: object) -> None:
            async with self._has_hands:
                await self._stop_hands()
                gesture(command)
            self._session.plugin_status_changed()

        return take_over

    async def _change_sensors(self, command: ChangeSensors) -> None:
        name, _, lines = (command.game or "").partition(" ")
        size = (int(lines),) * 2 if lines.isdecimal() and len(lines) < 3 else None

        def change(state: TableState) -> None:
            setup = Setup(game=name, size=size) if name else state.default_setup
            ChangeBoard(setup=replace(setup, sensor=command.sensor, storage=command.storage)).execute(state)

        async with self._has_hands:
            await self._stop_hands()
            if command.storage != Storage.SLOTS and self.board.stores_victims:
                await self._fit_magnet(FitMagnet(on=False))
            await self._begin_afresh(change)

    async def _begin_afresh(self, change: Callable[[TableState], None]) -> None:
        """Change the table's board, and lay the pieces out to match, even if the caller is cancelled."""

        async def change_and_lay_out() -> None:
            await self._session.change(change)
            self.board.lay_out(self._session.update.view)
            await self._session.current_view()  # so that the page has the pieces when the command is answered

        await asyncio.shield(change_and_lay_out())

    async def _fit_magnet(self, command: FitMagnet) -> None:
        setup = self.board.pieces.setup
        _check_speed(command.speed)
        if command.on and setup.storage != Storage.SLOTS:
            if not suits_a_magnet(setup):
                raise CommandError(
                    "the magnet needs a game with a slot for each piece, such as chess or draughts"
                )
            await self._change_sensors(ChangeSensors(sensor=setup.sensor, storage=Storage.SLOTS))
        self.board.stores_victims = command.on
        changed = self._session.plugin_status_changed
        await self._fit_gantry(
            VirtualGantry(self.board, self._slots, command.speed, changed) if command.on else None
        )

    async def _start_demo(self, command: PlayDemo) -> None:
        _check_speed(command.speed)
        await self._start_hands(lambda: self._play_demo(command.speed))

    async def _start_hands(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except PiecetrackError as error:  # the page shows why, as when the magnet is moving
                _log.info("the simulated hands gave up: %s", error)
            except Exception:
                _log.exception("the simulated hands failed")
            finally:
                self.board.let_go()

        async with self._has_hands:
            await self._stop_hands()
            self._hands = asyncio.create_task(run(), name="simulated hands")
            self._hands.add_done_callback(lambda _: self._session.plugin_status_changed())
        self._session.plugin_status_changed()

    async def _stop_hands(self) -> None:
        if self._hands and self._hands.cancel():
            await asyncio.wait([self._hands])

    async def _play_demo(self, speed: float) -> None:
        from piecetrack.plugins.virtual.demo_game import TAGS, opera_game

        def begin(state: TableState) -> None:
            setup = state.recorder.stored_game.setup
            sensor = Sensor.PIECE if setup.sensor == Sensor.TAG else setup.sensor  # chess has no tags
            ChangeBoard(setup=Setup(sensor=sensor, storage=setup.storage)).execute(state)
            SetAutomaticTags(tags={side: TAGS[side] for side in ("White", "Black")}).execute(state)

        await self._before_demo()
        await self._begin_afresh(begin)
        simulation, now = opera_game(self.board.pieces.setup), 0
        cues: list[Caption | Gesture] = [*simulation.captions, *simulation.gestures]
        end = simulation.games[0].moves[-1].done_ms + 6 * _STORING_MS  # the pieces are left standing
        for cue in sorted((cue for cue in cues if cue.ms <= end), key=lambda cue: cue.ms):
            pause, now = cue.ms - now, cue.ms
            if pause > _STORING_MS:
                self.board.let_go()
            await asyncio.sleep(min(pause, _LONGEST_PAUSE_MS) / 1000 / speed)
            if isinstance(cue, Caption):
                self.board.pass_time(pause)
                await self._session.current_view()  # so that what was concluded before is shown first
                self._session.notify(cue.text, "hand")
            else:
                self.board.apply_gesture(cue, pause)
                self._session.plugin_status_changed()

    async def _follow_instructions(self) -> None:
        tried = set()
        while True:
            self.board.pass_time(_LANDING_MS)
            view = await self._session.current_view()
            asked = (*view.instructions, view.progress)
            if not view.instructions or asked in tried:  # a dead sensor would have it asked for ever
                return
            tried.add(asked)
            await asyncio.sleep(_INSTRUCTION_SECONDS)
            self.board.follow_instruction(first := view.instructions[0], view)
            if first.unseen:
                await self._confirm(first)
            self._session.plugin_status_changed()

    async def _confirm(self, instruction: Instruction) -> None:
        """Say that it is done, unless the sensors have shown that after all."""
        self.board.pass_time(_LANDING_MS)
        if instruction in (await self._session.current_view()).instructions[:1]:
            await self._session.execute(Skip(piece=instruction.piece))


def _check_speed(speed: float) -> None:
    if not _SLOWEST <= speed <= _FASTEST:
        raise CommandError(f"the speed is from {_SLOWEST} to {_FASTEST}")
