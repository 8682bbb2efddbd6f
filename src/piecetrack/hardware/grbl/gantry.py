"""A gantry with a GRBL 1.1 controller."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from piecetrack.core.errors import PiecetrackError
from piecetrack.hardware.grbl.link import GrblLink, Patience
from piecetrack.hardware.grbl.machine import Machine
from piecetrack.hardware.signals import PortError
from piecetrack.planner.drags import Bounds, Drag, GantryError, MagnetError, Point
from piecetrack.planner.gcode import drag_lines, preamble, track
from piecetrack.planner.settings import GantrySettings

_USUAL = Patience()


class Grbl:
    """A `Gantry`. It opens the port at once, or raises `PortError`, and homes at the first `carry`."""

    def __init__(self, port: str, settings: GantrySettings, patience: Patience = _USUAL) -> None:
        self._port, self._settings, self._patience = port, settings, patience
        self._link: GrblLink | None = None
        self._machine: Machine | None = None  # known only for as long as the homing holds
        self._position: Point | None = None
        self._magnet_may_be_on = False
        self._busy = threading.RLock()
        self._halted = threading.Event()
        self._closed = False
        self._open()

    @property
    def piece_size(self) -> float:
        return self._settings.piece_size

    @property
    def bounds(self) -> Bounds:
        return self._settings.bounds

    def carry(self, drags: Sequence[Drag], beginning: Callable[[int], None]) -> None:
        """Any failure, Ctrl-C included, comes out as a `GantryError` with the original as its `__cause__`."""
        with self._busy:
            self._halted.clear()
            self._check()
            tracks = [track(drag, self._settings) for drag in drags]
            try:
                if tracks:
                    self._carry(tracks, beginning)
            except BaseException as error:
                self._stop()
                if not isinstance(error, Exception | KeyboardInterrupt):
                    raise
                if self._magnet_may_be_on:
                    raise MagnetError(
                        f"{_cause(error)}. The magnet may still be on: cut its power"
                    ) from error
                raise GantryError(_cause(error)) from error

    def halt(self) -> None:
        self._halted.set()

    def release(self) -> None:
        with self._busy:
            if not self._closed:
                self._magnet_may_be_on = True
                self._stop()
                if self._magnet_may_be_on:
                    raise MagnetError("the controller does not answer. The magnet may be on: cut its power")

    def close(self) -> None:
        """From any thread. It waits for a `carry` in progress to stop, and no other can follow."""
        self._closed = True
        with self._busy:
            if self._magnet_may_be_on:
                self._stop()
            self._drop()

    def _check(self) -> None:
        if self._closed:
            raise GantryError("the gantry has been closed")
        if self._halted.is_set():
            raise GantryError("the gantry was halted: check where the pieces stand")

    def _carry(self, tracks: Sequence[Sequence[Point]], beginning: Callable[[int], None]) -> None:
        link, machine = self._ready()
        for number, points in enumerate(tracks):
            self._check()
            beginning(number)
            seconds = machine.drag_seconds(self._position, points)
            for line in drag_lines(points, self._settings):
                self._magnet_may_be_on |= line == self._settings.magnet_on
                link.ask(line, self._check, motion=seconds, polling=True)
            self._magnet_may_be_on = False
            self._position = points[-1]

    def _ready(self) -> tuple[GrblLink, Machine]:
        try:
            if self._link and self._link.was_disturbed():
                self._machine = None
        except PortError:
            self._drop()
        link = self._open()
        if not self._machine:
            link.reset(self._check)
            self._magnet_may_be_on = False
            machine = Machine(link.ask("$$", self._check), self._settings)
            link.ask("$H", self._check, motion=machine.homing_seconds())
            # After homing, because that runs the controller's start-up lines, which may set other modes.
            for line in preamble(self._settings):
                link.ask(line, self._check)
            self._machine, self._position = machine, None
        return link, self._machine

    def _stop(self) -> None:
        self._machine = None
        stopped = self._link is not None and self._stop_over(self._link)
        if not stopped:
            self._drop()
        if not stopped and self._magnet_may_be_on:
            # Opening the port restarts an Arduino that has hung, and gets round a broken connection.
            with suppress(PortError):
                if not self._stop_over(self._open()):
                    self._drop()

    def _stop_over(self, link: GrblLink) -> bool:
        """Whether the controller confirmed its reset."""
        try:
            try:
                with suppress(GantryError):
                    link.brake()
            finally:  # even on a second Ctrl-C, since a hold leaves the magnet on
                link.reset()
        except (GantryError, PortError):
            return False
        self._magnet_may_be_on = False
        # A start-up line could switch it on again. In alarm this is refused, but then none has run.
        with suppress(GantryError, PortError):
            link.ask(self._settings.magnet_off, lambda: None)
        return True

    def _open(self) -> GrblLink:
        self._link = self._link or GrblLink(self._port, self._settings.baud, self._patience)
        return self._link

    def _drop(self) -> None:
        link, self._link, self._machine = self._link, None, None
        if link:
            link.close()


def _cause(error: BaseException) -> str:
    if isinstance(error, PortError):
        return f"the gantry is out of reach: {error}"
    if isinstance(error, PiecetrackError):
        return str(error)
    what = "Ctrl-C" if isinstance(error, KeyboardInterrupt) else repr(error)
    return f"the gantry was stopped by {what}: check where the pieces stand"
