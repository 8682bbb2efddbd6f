"""A gantry with a GRBL 1.1 controller."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from piecetrack.core.errors import PiecetrackError
from piecetrack.hardware.grbl.client import GrblClient, GrblTimeouts
from piecetrack.hardware.grbl.machine import MachineSettings
from piecetrack.hardware.signals import PortError
from piecetrack.planner.drags import Bounds, Drag, GantryError, MagnetError, Point
from piecetrack.planner.gcode import drag_lines, preamble, track
from piecetrack.planner.geometry import distance_to_segment
from piecetrack.planner.settings import GantrySettings

_log = logging.getLogger(__name__)

_DEFAULT_TIMEOUTS = GrblTimeouts()
_OFF_TRACK_MM = 2


class Grbl:
    """A `Gantry`. It opens the port at once, or raises `PortError`, and homes at the first `carry`.

    Every method but `halt` blocks, so call them from a worker thread and not on an asyncio loop.
    """

    def __init__(
        self, port: str, settings: GantrySettings, timeouts: GrblTimeouts = _DEFAULT_TIMEOUTS
    ) -> None:
        self._port, self._settings, self._timeouts = port, settings, timeouts
        self._client: GrblClient | None = None
        self._machine: MachineSettings | None = None  # None whenever the gantry must be homed again
        self._position: Point | None = None
        self._magnet_may_be_on = False
        self._dragging: Sequence[Point] | None = None  # the track, while the magnet has hold of a piece
        self._busy = threading.RLock()
        self._halted = threading.Event()
        self._closed = False
        self._connect()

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
            self._raise_if_stopped()
            tracks = [track(drag, self._settings) for drag in drags]
            try:
                if tracks:
                    self._carry(tracks, beginning)
            except BaseException as error:
                machine, dragging, self._dragging = self._machine, self._dragging, None
                self._stop()
                _log.info("a carry was stopped by %r", error)
                if not isinstance(error, Exception | KeyboardInterrupt):
                    raise
                failure = GantryError(_explain(error))
                if self._magnet_may_be_on:
                    failure = MagnetError(f"{failure}. The magnet may still be on: cut its power")
                if machine and dragging:
                    failure.had_piece, failure.left_at = True, self._point_on(dragging, machine)
                raise failure from error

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
            self._disconnect()

    def _raise_if_stopped(self) -> None:
        if self._closed:
            raise GantryError("the gantry has been closed")
        if self._halted.is_set():
            raise GantryError("the gantry was halted: check where the pieces stand")

    def _carry(self, tracks: Sequence[Sequence[Point]], beginning: Callable[[int], None]) -> None:
        client, machine = self._home_if_needed()
        for number, points in enumerate(tracks):
            self._raise_if_stopped()
            beginning(number)
            seconds = machine.drag_seconds(self._position, points)
            for line in drag_lines(points, self._settings):
                self._magnet_may_be_on |= line == self._settings.magnet_on
                client.execute(line, self._raise_if_stopped, motion=seconds)
                if line == self._settings.magnet_on:  # which is answered only once the piece is reached
                    self._dragging = points
            self._magnet_may_be_on, self._dragging, self._position = False, None, points[-1]

    def _point_on(self, points: Sequence[Point], machine: MachineSettings) -> Point | None:
        """Where the magnet has stopped, in squares. None if the controller has lost its position."""
        with suppress(GantryError, PortError):
            if self._client and (reported := self._client.position()):
                at = reported[0] * machine.report_unit, reported[1] * machine.report_unit
                if any(distance_to_segment(at, *leg) <= _OFF_TRACK_MM for leg in pairwise(points)):
                    return self._settings.to_squares(at)
        return None

    def _home_if_needed(self) -> tuple[GrblClient, MachineSettings]:
        try:
            if self._client and self._client.has_unexpected_reply():
                self._machine = None
        except PortError as error:
            _log.info("the gantry was lost: %r", str(error))
            self._disconnect()
        client = self._connect()
        if not self._machine:
            client.reset(self._raise_if_stopped)
            self._magnet_may_be_on = False
            machine = MachineSettings(client.execute("$$", self._raise_if_stopped), self._settings)
            client.home(self._raise_if_stopped, machine.homing_seconds())
            # After homing, because that runs the controller's start-up lines, which may set other modes.
            for line in preamble(self._settings):
                client.execute(line, self._raise_if_stopped)
            self._machine, self._position = machine, None
        return client, self._machine

    def _stop(self) -> None:
        """The emergency stop. Afterwards `_magnet_may_be_on` says whether it failed to release the magnet."""
        self._machine = None
        stopped = self._client is not None and self._brake_and_reset(self._client)
        if not stopped:
            self._disconnect()
        if not stopped and self._magnet_may_be_on:
            # Opening the port restarts an Arduino that has hung, and gets round a broken connection.
            with suppress(PortError):
                if not self._brake_and_reset(self._connect()):
                    self._disconnect()

    def _brake_and_reset(self, client: GrblClient) -> bool:
        """Whether the controller confirmed its reset."""
        try:
            try:
                with suppress(GantryError):
                    client.brake()
            finally:  # even on a second Ctrl-C, since a hold leaves the magnet on
                client.reset()
        except (GantryError, PortError):
            return False
        self._magnet_may_be_on = False
        # A start-up line could switch it on again. In alarm this is refused, but then none has run.
        with suppress(GantryError, PortError):
            client.execute(self._settings.magnet_off, lambda: None)
        return True

    def _connect(self) -> GrblClient:
        if not self._client:
            self._client = GrblClient(self._port, self._settings.baud, self._timeouts)
            _log.info("connected to the gantry on %r", self._port)
        return self._client

    def _disconnect(self) -> None:
        client, self._client, self._machine = self._client, None, None
        if client:
            client.close()
            _log.info("disconnected from the gantry on %r", self._port)


def _explain(error: BaseException) -> str:
    if isinstance(error, PortError):
        return f"the gantry is out of reach: {error}"
    if isinstance(error, PiecetrackError):
        return str(error)
    what = "Ctrl-C" if isinstance(error, KeyboardInterrupt) else repr(error)
    return f"the gantry was stopped by {what}: check where the pieces stand"
