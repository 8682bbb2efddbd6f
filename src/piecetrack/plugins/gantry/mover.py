"""Has the magnet do whatever the table would ask of a player, and stops it when a hand reaches in."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from piecetrack.core.errors import PiecetrackError
from piecetrack.planner.drags import Drag, Gantry, GantryError, MagnetError, Point
from piecetrack.planner.geometry import distance_to_segment
from piecetrack.planner.plan import plan
from piecetrack.plugins.gantry.interruption import StoppedRearrangement, cells_of, whereabouts
from piecetrack.plugins.gantry.rearrangement import Rearrangement, rearrangement_for
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table import slots
from piecetrack.table.state import TableState
from piecetrack.table.view import View

_log = logging.getLogger(__name__)

_REACH = 1.0
"""How far from its path the magnet, or the piece that it drags, may trip a sensor."""
_SENSOR_LAG_SECONDS = 0.15
"""For the sensors to report the last landing."""
_CLOSE_SECONDS = 0.6


class PieceMover:
    """Once stopped it stays so, until it is told to try again or the pieces that it left are in place.

    A `Gantry` blocks, so its work is done on a worker thread. Everything else happens on the session's loop.
    """

    def __init__(
        self, gantry: Gantry, placed: Mapping[str, Point], session: Session, marker: Path | None
    ) -> None:
        """`marker` is a file that exists while a piece may be lying between cells, even across a restart."""
        self.stopped: str | None = None
        """Why, if it is."""
        self._gantry = gantry
        self._placed = placed
        self._session = session
        self._marker = marker
        self._stranded: set[str] | None = None
        """The pieces to be put right by hand, after which it goes on. None: only a command restarts it."""
        self._goal_tried: object = None
        self._sensed: dict[str, str] = {}
        self._rearrangement: Rearrangement | None = None
        self._drags: Sequence[Drag] = ()
        self._drags_done = 0
        self._drags_seen = 0, 0
        """How many drags were done at each of the last two changes seen. The next can be no older."""
        self._is_moving = False
        self._is_blind = False
        self._interruption: StoppedRearrangement | None = None
        self._before_hand: dict[str, str | None] = {}
        """What each cell read before a hand changed it, during the last carry."""
        self._tasks: dict[Callable[[], Awaitable[None]] | None, None] = {}
        """What is left to do, in order. Each task is there at most once, and None ends the work."""
        self._has_tasks = asyncio.Event()
        self._finished = asyncio.Event()
        if marker and marker.exists():
            self.stop("it was cut off at work. Centre any piece that lies between cells")
            self._report_stop()

    def on_update(self, update: Update) -> None:
        view, before = update.view, self._sensed
        self._sensed = {view.sensors[cell]: state for cell, state in view.sensed.items()}
        self._is_blind = bool(update.storage_error) or not update.connection.connected
        if self._is_moving and self._is_blind:
            self._halt("the table can't see the board, so a hand would go unseen")
        elif view.carrying:
            faulty = {fault.cell for fault in update.stored_game.game.faults}
            for cell in {cell for cell, _ in before.items() ^ self._sensed.items()} - faulty:
                if not self._could_trip(cell):
                    self._before_hand.setdefault(cell, before.get(cell))
                    self._halt(f"a hand was at work on {cell}")
            if before != self._sensed:
                self._drags_seen = self._drags_seen[1], self._drags_done
        elif not self._is_blind:
            placed = {figure.name for figure in view.figures if figure.cell}
            if (
                self.stopped
                and self._stranded is not None
                and not view.instructions
                and self._stranded <= placed
            ):
                self._clear_stop()
            if view.progress is None:
                self._goal_tried = None
            elif (goal := _goal(view)) != self._goal_tried and (view.settled or not view.instructions):
                # Once for each position wanted, so that it never fights a player.
                self._goal_tried = goal
                self._add_task(self._rearrange)

    async def run(self) -> None:
        """Until it is closed."""
        try:
            while task := await self._next_task():
                with suppress(PiecetrackError):  # the table has stopped
                    await task()
        finally:
            self._finished.set()

    def stop(self, why: str) -> None:
        self._halt(why)
        self._stranded = None
        self._add_task(self._release)

    def try_again(self) -> None:
        if self.stopped or not self._is_moving:
            self._add_task(self._restart)

    async def close(self) -> None:
        self._halt("the table was stopped")
        self._add_task(None)
        await asyncio.to_thread(self._gantry.close)
        with suppress(TimeoutError):  # wait, so that it can still say if the magnet is not known to be off
            await asyncio.wait_for(self._finished.wait(), _CLOSE_SECONDS)

    def _add_task(self, task: Callable[[], Awaitable[None]] | None) -> None:
        self._tasks[task] = None
        self._has_tasks.set()

    async def _next_task(self) -> Callable[[], Awaitable[None]] | None:
        while not self._tasks:
            self._has_tasks.clear()
            await self._has_tasks.wait()
        task = next(iter(self._tasks))
        del self._tasks[task]
        return task

    def _halt(self, why: str) -> None:
        self.stopped = self.stopped or why
        self._tasks.pop(self._restart, None)  # an earlier "again" must not undo this stop
        self._gantry.halt()

    def _clear_stop(self) -> None:
        self.stopped = self._stranded = self._interruption = None
        self._remove_marker()

    def _remove_marker(self) -> None:
        with suppress(OSError):
            if self._marker:
                self._marker.unlink()

    def _report_stop(self) -> None:
        self._session.notify(
            f"The magnet has stopped: {self.stopped}. Move the pieces by hand, or have it try again"
        )

    async def _release(self) -> None:
        try:
            await asyncio.to_thread(self._gantry.release)
        except MagnetError as error:
            self.stopped = str(error)
            self._report_stop()

    async def _restart(self) -> None:
        self.stopped = self._stranded = None
        await self._rearrange()

    def _could_trip(self, cell: str) -> bool:
        """Whether the magnet's own work may have changed what this cell reads."""
        if self._rearrangement is None or cell not in self._rearrangement.places:
            return True
        # Readings lag, and the next drag may begin before its readings arrive.
        recent = self._drags[max(self._drags_seen[0] - 2, 0) : self._drags_done + 2]
        point = self._rearrangement.places[cell]
        return any(
            distance_to_segment(point, *leg) <= _REACH for drag in recent for leg in pairwise(drag.path)
        )

    async def _rearrange(self) -> None:
        try:
            wanted = await self._session.change(self._begin)
        except PiecetrackError:  # it may have been marked as carrying all the same
            await self._give_up()
            raise
        if wanted is None:
            return
        if self._is_blind:  # as when the disk has just refused the change
            await self._give_up()
            return
        self._is_moving, goal = True, self._goal_tried
        points, targets = wanted.points, wanted.targets
        if self._interruption:
            points, targets = self._interruption.points, self._interruption.targets
        self._interruption = None
        _log.info("moving %s", wanted.after)
        failure = None
        try:
            await asyncio.to_thread(self._plan_and_carry, points, targets)
        except PiecetrackError as error:
            _log.warning("the magnet has stopped", exc_info=True)
            self.stopped = str(error) if isinstance(error, MagnetError) else self.stopped or str(error)
            failure = error
        points = points | {drag.piece: drag.path[-1] for drag in self._drags[: self._drags_done]}
        lost, had_piece = None, False
        if isinstance(failure, GantryError) and (had_piece := failure.had_piece):
            drag = self._drags[self._drags_done]
            points[drag.piece] = failure.left_at or points[drag.piece]
            lost = None if failure.left_at else drag
        if failure:
            if not (had_piece or wanted.strays(points)):
                self._remove_marker()
            sentences = whereabouts(wanted, points, lost, self._session.update.view)
            self.stopped = ". ".join([self.stopped or "", *sentences])
            self._report_stop()
        await asyncio.sleep(_SENSOR_LAG_SECONDS)

        def end(state: TableState) -> None:
            self._end(state, wanted, points)
            if self.stopped and not lost and wanted.strays(points):
                self._interruption = StoppedRearrangement(wanted, points, goal, state, self._before_hand)

        await self._session.change(end, urgent=True)

    async def _give_up(self) -> None:
        """Leave the pieces as they are, and try again once the table can store and see."""

        def unmark(state: TableState) -> None:
            standing = state.guidance.guide.hands.standing if state.guidance else {}
            state.end_carry({cell: piece for cell, piece in standing.items() if piece})

        self._goal_tried = None
        if self._rearrangement:
            self._rearrangement = None
            await self._session.change(unmark, urgent=True)

    def _begin(self, state: TableState) -> Rearrangement | None:
        self._drags, self._drags_done, self._drags_seen = (), 0, (0, 0)
        if not (self.stopped or self._is_blind):
            self._before_hand = {}
            if self._interruption and self._interruption.still_holds(state):
                self._rearrangement, self._goal_tried = self._interruption.wanted, self._interruption.goal
            else:
                self._clear_stop()
                self._rearrangement = rearrangement_for(state, self._placed)
            # Unless the player stops it, a failure lasts only until the board is right.
            self._stranded = set() if self._rearrangement else None
        state.carrying = self._rearrangement is not None
        return self._rearrangement

    def _plan_and_carry(self, points: Mapping[str, Point], targets: Mapping[str, Point]) -> None:
        """On a worker thread."""
        self._drags = plan(points, targets, self._gantry.piece_size, self._gantry.bounds)
        with suppress(OSError):
            if self._marker:
                self._marker.touch()
        self._before_drag(0)
        self._gantry.carry(self._drags, self._before_drag)
        self._drags_done = len(self._drags)

    def _before_drag(self, done: int) -> None:
        self._drags_done = done
        if self.stopped:  # the stop came before there was a motion to halt
            raise GantryError(self.stopped)

    def _end(self, state: TableState, wanted: Rearrangement, points: Mapping[str, Point]) -> None:
        layout = state.sensor_state.layout
        known = state.guidance.guide.hands.kinds if state.guidance else {}
        cells = cells_of(wanted, points)
        squares = {
            piece: at
            for piece, cell in cells.items()
            if piece in known and (at := layout.numbers.get(cell, layout.grid_size)) < layout.grid_size
        }
        physical = {cell: wanted.physical[piece] for piece, cell in cells.items()}
        slots.after_magnet(state.sensor_state, state.recorder.stored_game.setup, physical)
        self._rearrangement, self._is_moving = None, False
        state.end_carry({at: piece for piece, at in squares.items()})
        transfers = state.guidance.guide.transfers if state.guidance else ()
        missing = {each.piece for each in transfers if each.piece and each.piece in wanted.after}
        if missing and not self.stopped and _goal(state.view) == self._goal_tried:
            self.stopped = "the sensors show that a piece did not arrive"
            self._session.notify(f"The magnet needs help: {self.stopped}")
        if not self.stopped:
            self._clear_stop()
        elif self._stranded is not None:
            begun = {drag.piece for drag in self._drags[: self._drags_done + 1] if drag.piece in known}
            self._stranded = missing | (begun & {drag.piece for drag in self._drags[self._drags_done :]})


def _goal(view: View) -> object:
    """The position that the table wants, in a form that can be compared."""
    standing = [(each.name, each.cell) for each in view.figures if each.cell and ":" not in each.cell]
    return view.stored_game.number, view.plies, standing
