"""Finds what is wrong with a board's sensors, from their readings alone. It does no I/O.

A cell that never changes may be broken, or may just not have been tried. So it stays untested until a sweep
shows that a piece went over it, or the user says so. Flicker and ghosting show in any readings.
"""

from collections.abc import Iterator
from enum import StrEnum

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor, as_bytes
from piecetrack.decoder.flicker import FlickerDetector
from piecetrack.hardware.board import Board, storage_cells
from piecetrack.hardware.diagnosis.findings import Defect, Finding, findings_of
from piecetrack.hardware.diagnosis.ghosts import GhostDetector
from piecetrack.hardware.diagnosis.sweep import Sweep

_FIRST_SCAN_MS = 250
"""A cell that comes on this soon after the first reading was on already."""
_ALL_ON_MS = 2000
"""A board that reads full for this long from the start is probably inverted."""
_LONGEST_TOUCH_MS = 10_000
_MOST_SQUARES = 0.7


class Health(StrEnum):
    """What is known about one cell's sensor."""

    UNTESTED = "untested"
    GOOD = "good"
    DEAD = "dead"
    STUCK = "stuck"
    FLICKERING = "flickering"


class Diagnosis:
    """Takes a board's readings, and gives each cell's health, the findings, and the next test to do."""

    def __init__(self, board: Board) -> None:
        self.grid, wired = board.grid, set(board.wiring)
        self.squares = tuple(cell for cell in board.squares if cell in wired)
        storage = storage_cells(board)
        self.storage = tuple(cell for cell in storage if cell in wired) or storage
        self.states = dict.fromkeys((*self.squares, *self.storage), "0")
        self._board = board
        self._touch = board.sensor == Sensor.TOUCH
        # Among named cells no path is sure to cross a given one, so a sweep proves nothing.
        swept = self.grid.cells if self.grid.is_rectangle else ()
        places = {cell.name: (int(cell.x), int(cell.y)) for cell in swept if cell.name in wired}
        self._sweep = Sweep(places, board.size)
        self._layout = Layout(*board.size, self.storage, () if swept else self.grid.cells)
        self._flicker = FlickerDetector(self._layout, board.sensor)
        self._ghosts = GhostDetector(board)
        self._is_no_matrix = board.sensor in (Sensor.TOUCH, Sensor.TAG)
        self._began: int | None = None
        self._ms = 0
        self._changed: set[str] = set()
        """The cells that have changed since the first scan."""
        self._worked: set[str] = set()
        """The cells that have been on and gone off again."""
        self._tried_all = False

    def feed(self, ms: int, cell: str, state: str) -> None:
        """Every cell reads `0` until it is fed. A cell that the board lacks is ignored."""
        self.wait(ms)
        if self._began is None:
            self._began = ms
        if cell not in self.states:
            return
        on, was_on = state != "0", self.states[cell] != "0"
        self.states[cell] = state
        first_scan = on and ms - self._began < _FIRST_SCAN_MS
        if first_scan and cell not in self._changed and not self._touch:
            self._flicker.assume(ms, as_bytes([state]), self._layout.numbers[cell])
        self._flicker.feed(ms, self._layout.numbers[cell], as_bytes([state])[0])
        if on == was_on:
            return
        if not first_scan:
            self._changed.add(cell)
        if not on:
            self._worked.add(cell)
        if cell not in self._flickering:
            self._ghosts.change(ms, cell, on, counts=not (first_scan or self._is_no_matrix))
            if not first_scan:
                had_swept = self._sweep.seen
                self._sweep.change(ms, cell, on)
                if self._sweep.seen and not had_swept:  # a cell that came on before the sweep may be stuck
                    self._changed &= self._sweep.visited

    def wait(self, ms: int) -> None:
        self._ms = ms
        self._flicker.wait(ms)
        self._ghosts.wait(ms, self._worked)

    def declare_all_tried(self) -> None:
        """The user says that a piece has been on and off every cell. It counts only near the end."""
        self._tried_all |= self._nearly_done

    @property
    def has_readings(self) -> bool:
        """Whether any reading has come."""
        return self._began is not None

    def health(self) -> dict[str, Health]:
        passed = self._sweep.passed_over()
        held = self._touch and self._age > _LONGEST_TOUCH_MS and not self._inverted
        health, flickering = {}, self._flickering
        for cell, state in self.states.items():
            on = state != "0"
            if cell in flickering:
                health[cell] = Health.FLICKERING
            elif cell in self._worked:
                health[cell] = Health.GOOD
            elif cell not in self._changed and (self._tried_all or cell in passed or (held and on)):
                health[cell] = Health.STUCK if on else Health.DEAD
            else:
                health[cell] = Health.STUCK if cell in self._sweep.latched else Health.UNTESTED
        return health

    def findings(self) -> list[Finding]:
        return list(self._findings())

    def instruction(self) -> str:
        """What the user should do next, for more to be known."""
        if not self.has_readings:
            return "Waiting for the board to send a reading."
        untested = [cell for cell, health in self.health().items() if health == Health.UNTESTED]
        piece = "a finger" if self._touch else "one piece"
        if untested and not self._nearly_done and not self.grid.is_rectangle:
            return f"Empty the board. Put {piece} on every cell in turn, and lift it again."
        if untested and not self._nearly_done:
            return f"Empty the board. Slide {piece} over every square: along a row, and back along the next."
        if untested:
            again = " or sweep again" if self.grid.is_rectangle and set(untested) & set(self.squares) else ""
            return (
                f"Try {piece} on each cell that is still untested. If some stay silent, press Enter{again}."
            )
        if corners := self.diode_trial():
            return "To test for diodes, put pieces on {} and {}. Put a third on {}, twice.".format(*corners)
        return "Every test is done."

    def diode_trial(self) -> tuple[str, ...]:
        """Three cells on which pieces would show ghosting, or none if there is nothing more to learn."""
        return () if self._is_no_matrix else self._ghosts.trial(self._worked - self._flickering)

    def _findings(self) -> Iterator[Finding]:
        if self._inverted:
            yield from findings_of(Defect.INVERTED, self.squares, self._board)
        health = self.health()
        for defect in (Defect.DEAD, Defect.STUCK, Defect.FLICKERING):
            yield from findings_of(
                defect, [cell for cell in health if health[cell] == defect.value], self._board
            )
        yield from findings_of(Defect.GHOSTING, sorted(self._ghosts.ghosting), self._board)

    @property
    def _flickering(self) -> set[str]:
        return set(self._layout.names_in(self._flicker.flickering))

    @property
    def _age(self) -> int:
        return 0 if self._began is None else self._ms - self._began

    @property
    def _inverted(self) -> bool:
        if self._board.sensor == Sensor.TAG:
            return False
        on = sum(self.states[cell] != "0" for cell in self.squares)
        # Two ranks that ghost can make the whole board read full, but not from the first scan on.
        unchanged = sum(self.states[cell] != "0" and cell not in self._changed for cell in self.squares)
        return self._age >= _ALL_ON_MS and on > 0.9 * len(self.squares) and unchanged > on / 2

    @property
    def _nearly_done(self) -> bool:
        worked = len(self._worked.intersection(self.squares))
        return worked >= (_MOST_SQUARES if not self._sweep.seen else 0.4) * len(self.squares)
