"""Has the magnet do whatever the table would ask of a player, and stops it when a hand reaches in."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from math import dist
from pathlib import Path
from queue import SimpleQueue

from piecetrack.core.errors import PiecetrackError
from piecetrack.planner.drags import Drag, Gantry, GantryError, MagnetError, Point
from piecetrack.planner.plan import plan
from piecetrack.plugins.gantry.rearrangement import Rearrangement, job_for
from piecetrack.record.events import Event
from piecetrack.server.session import Session, Update
from piecetrack.table.table import Table
from piecetrack.table.view import View

_REACH = 1.0
"""How far from its path the magnet, or the piece that it drags, may trip a sensor."""
_LAG_SECONDS = 0.15
"""For the sensors to report the last landing."""


class Operator:
    """Once stopped it stays so, until it is told to try again or the pieces that it left are in place."""

    def __init__(
        self,
        gantry: Gantry,
        slots: Mapping[str, Point],
        session: Session,
        say: Callable[[str], None],
        marker: Path | None = None,
    ) -> None:
        """`marker` is a file that exists while a piece may be lying between cells, even across a restart."""
        self.stopped: str | None = None
        self._gantry = gantry
        self._slots = slots
        self._session = session
        self._say = say
        self._marker = marker
        self._stranded: set[str] | None = None
        """The pieces to be put right by hand. None if only the player's word will do."""
        self._put_away: dict[str, str] = {}
        self._tried: object = None
        self._sensed: dict[str, str] = {}
        self._job: Rearrangement | None = None
        self._drags: Sequence[Drag] = ()
        self._begun = 0
        self._blind = False
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        if marker and marker.exists():
            self.stop("it was cut off at work. Centre any piece that lies between cells")
            self._report()
        self._thread = threading.Thread(target=self._work, name="piecetrack magnet", daemon=True)
        self._thread.start()

    def __call__(self, update: Update) -> None:
        view = update.view
        before, self._sensed = self._sensed, {view.sensors[cell]: look for cell, look in view.sensed.items()}
        self._blind = bool(update.trouble) or not update.link.connected
        if self._job and self._blind:
            self._halt("the table can't see the board, so a hand would go unseen")
        elif view.carrying:
            flickering = {fault.cell for fault in update.stored_game.game.faults}
            for cell in {cell for cell, _ in before.items() ^ self._sensed.items()} - flickering:
                if not self._could_trip(cell):
                    self._halt(f"a hand was at work on {cell}")
        elif not self._blind:
            placed = {figure.name for figure in view.figures if figure.cell}
            if (
                self.stopped
                and self._stranded is not None
                and not view.instructions
                and self._stranded <= placed
            ):
                self._clear()
            if view.progress is None:
                self._tried = None
            elif (goal := _goal(view)) != self._tried and (view.settled or not view.instructions):
                # Once for each position wanted, so that it never fights a player.
                self._tried = goal
                self._tasks.put(self._do_job)

    def stop(self, why: str) -> None:
        self._halt(why)
        self._stranded = None
        self._tasks.put(self._release)

    def try_again(self) -> None:
        self._tasks.put(self._clear)
        self._tasks.put(self._do_job)

    def close(self) -> None:
        self._halt("the table was stopped")
        self._tasks.put(None)
        self._gantry.close()
        self._thread.join(_LAG_SECONDS * 4)  # so that it can still say if the magnet is not known to be off

    def _halt(self, why: str) -> None:
        self.stopped = self.stopped or why
        self._gantry.halt()

    def _clear(self) -> None:
        self.stopped = self._stranded = None
        self._mark(at_work=False)

    def _mark(self, *, at_work: bool) -> None:
        with suppress(OSError):
            if self._marker and at_work:
                self._marker.touch()
            elif self._marker:
                self._marker.unlink()

    def _report(self) -> None:
        self._say(f"The magnet has stopped: {self.stopped}. Move the pieces by hand, or have it try again")

    def _release(self) -> None:
        try:
            self._gantry.release()
        except MagnetError as error:
            self.stopped = str(error)
            self._report()

    def _could_trip(self, cell: str) -> bool:
        job = self._job
        if job is None or cell not in job.places:
            return True
        # Readings lag, and the next drag may begin before this hears of it.
        recent = self._drags[max(self._begun - 2, 0) : self._begun + 2]
        return any(_gap(job.places[cell], *leg) <= _REACH for drag in recent for leg in pairwise(drag.path))

    def _work(self) -> None:
        while task := self._tasks.get():
            with suppress(PiecetrackError):  # the table has stopped
                task()

    def _do_job(self) -> None:
        self._session.order(self._begin).result()
        if self._job:
            self._carry(self._job)

    def _begin(self, table: Table) -> list[Event]:
        self._drags, self._begun = (), 0
        if not (self.stopped or self._blind):
            self._job = job_for(table.state, self._slots, self._put_away)
            # Unless the player stops it, a failure lasts only until the board is right.
            self._stranded = set() if self._job else None
        table.state.carrying = self._job is not None
        return table.state.take_events(changed=True)

    def _carry(self, job: Rearrangement) -> None:
        gantry = self._gantry
        points = {piece: job.places[cell] for piece, cell in job.before.items()}
        try:
            targets = {piece: job.places[cell] for piece, cell in job.after.items()}
            self._drags = plan(points, targets, gantry.piece_size, gantry.bounds)
            self._beginning(0)
            self._mark(at_work=True)
            gantry.carry(self._drags, self._beginning)
            self._begun = len(self._drags)
        except PiecetrackError as error:
            self.stopped = str(error) if isinstance(error, MagnetError) else self.stopped or str(error)
            self._report()
        finally:
            points |= {drag.piece: drag.path[-1] for drag in self._drags[: self._begun]}
            threading.Event().wait(_LAG_SECONDS)
            self._session.order(lambda table: self._end(table, job, points), urgent=True).result()

    def _beginning(self, drag: int) -> None:
        self._begun = drag
        if self.stopped:  # it came before there was a motion to halt
            raise GantryError(self.stopped)

    def _end(self, table: Table, job: Rearrangement, points: Mapping[str, Point]) -> list[Event]:
        state, layout = table.state, table.state.sensor_state.layout
        known = state.guidance.guide.hands.kinds if state.guidance else {}
        cells = {
            piece: cell
            for piece, point in points.items()
            for cell, place in job.places.items()
            if piece in known and dist(point, place) < 0.1
        }
        squares = {
            piece: at
            for piece, cell in cells.items()
            if (at := layout.numbers.get(cell, layout.grid_size)) < layout.grid_size
        }
        self._put_away = {piece: cell for piece, cell in cells.items() if piece not in squares}
        self._job = None
        state.end_carry({at: piece for piece, at in squares.items()})
        left = [
            transfer
            for transfer in (state.guidance.guide.transfers if state.guidance else ())
            if transfer.piece in job.after
        ]
        if left and not self.stopped and _goal(state.view) == self._tried:
            self.stopped = "the sensors show that a piece did not arrive"
            self._say(f"The magnet needs help: {self.stopped}")
        if not self.stopped:
            self._clear()
        elif self._stranded is not None:
            begun = (drag.piece for drag in self._drags[: self._begun + 1] if drag.piece in known)
            unfinished = {drag.piece for drag in self._drags[self._begun :]}
            self._stranded = {piece for piece in begun if piece in unfinished} | {
                c.piece for c in left if c.piece
            }
        return state.take_events(changed=True)


def _goal(view: View) -> object:
    return (
        view.stored_game.number,
        view.plies,
        [(figure.name, figure.cell) for figure in view.figures if figure.cell and ":" not in figure.cell],
    )


def _gap(point: Point, start: Point, end: Point) -> float:
    (x, y), (dx, dy) = (point[0] - start[0], point[1] - start[1]), (end[0] - start[0], end[1] - start[1])
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy or 1), 0), 1)
    return dist((x, y), (along * dx, along * dy))
