"""Turns raw readings into the changes that a hand could have made, in the order in which they began.

Contact bounce is merged away. A cell that flickers is quarantined: it is believed only once it holds a state.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.debounce import BOUNCE_MS
from piecetrack.decoder.flicker import FlickerDetector, FlickerReport
from piecetrack.decoder.free.timing import CROSSING_MS, NEVER, STEADY_MS

_LONGEST_BURST_MS = 1000
"""A burst that goes on for longer is passed on unfinished. By then its cell is usually found to flicker."""

_RECOVERY_MS = 5_000, 300_000
"""The least and the most silence that ends a quarantine."""


class CellChange(NamedTuple):
    """One cell's readings from `ms` to `until`, less their bounce. A blip ends as it began."""

    ms: int
    until: int
    cell: int
    before: str
    after: str
    late: bool = False
    """From a flickering cell, so it really happened at least `STEADY_MS` ago."""


class Recovered(NamedTuple):
    """A flickering cell has been quiet for long enough to be believed again."""

    cell: int


@dataclass(slots=True)
class _Burst:
    """Changes of one cell that follow each other as closely as bounce does."""

    ms: int
    until: int
    before: str
    after: str


@dataclass(slots=True)
class _ScanChanges:
    """The bursts that began together. They are passed on together, once the last is over."""

    ms: int
    due: int
    bursts: dict[int, _Burst] = field(default_factory=dict)


@dataclass(slots=True)
class _Quarantine:
    """A flickering cell, whose changes are ignored for now."""

    believed: str
    changed_ms: int
    recovery_ms: int
    """The silence that will end it."""
    unsteady: bool = True
    """The cell's last state but one was too brief to believe."""


class Contacts:
    """The filter between a board's raw readings and the model of the hands."""

    def __init__(self, layout: Layout, sensor: Sensor | str) -> None:
        self._touch = sensor == Sensor.TOUCH
        self._flicker = FlickerDetector(layout, sensor)
        self._raw = ["0"] * len(layout.names)
        self._scans: deque[_ScanChanges] = deque()
        self._bursts: dict[int, _Burst] = {}
        self._quarantines: dict[int, _Quarantine] = {}
        self._last_recovery_ms: dict[int, int] = {}
        self._healthy_change_ms = -NEVER

    @property
    def horizon(self) -> int:
        """Every change that began before this has been passed on."""
        return self._scans[0].ms if self._scans else NEVER

    @property
    def due(self) -> int:
        due = self._scans[0].due if self._scans else NEVER
        for cell in self._quarantines:
            due = min(due, self._quarantine_due(cell))
        return due

    def assume(self, ms: int, states: str) -> None:
        """Take the cells to have read so all along."""
        self._raw = list(states)
        self._flicker.assume(ms, states.encode())

    def feed(self, ms: int, cell: int, state: str) -> None:
        before = self._raw[cell]
        if state == before:
            return
        self._raw[cell] = state
        self._flicker.feed(ms, cell, ord(state))
        burst = self._bursts.get(cell)
        if burst and ms - burst.until <= BOUNCE_MS:
            self._healthy_change_ms, burst.until, burst.after = ms, ms, state
            scan = next(scan for scan in reversed(self._scans) if scan.ms == burst.ms)
            scan.due = max(scan.due, min(ms, scan.ms + _LONGEST_BURST_MS) + BOUNCE_MS + 1)
            return
        # A quarantined cell adds no burst, but the scan's deadline has the detector judge its change.
        if not self._scans or self._scans[-1].ms != ms:
            self._scans.append(_ScanChanges(ms, ms + BOUNCE_MS + 1))
        if quarantine := self._quarantines.get(cell):
            quarantine.unsteady = ms - quarantine.changed_ms < STEADY_MS
            quarantine.changed_ms = ms
        else:
            self._healthy_change_ms = ms
            self._scans[-1].bursts[cell] = self._bursts[cell] = _Burst(ms, ms, before, state)

    def expire(self, now: int) -> tuple[list[CellChange], list[FlickerReport | Recovered]]:
        """What is settled at `now`, which is not before `due`: one scan's changes, and sensors' notices."""
        changes: list[CellChange] = []
        notices: list[FlickerReport | Recovered] = []
        if self._scans and self._scans[0].due <= now:
            for report in self._flicker.wait(now):
                if report.cell not in self._quarantines:
                    changes += self._quarantine(report, now)
                    notices.append(report)
            for cell, burst in sorted(self._scans.popleft().bursts.items()):
                if self._bursts[cell] is burst:
                    del self._bursts[cell]
                changes.append(CellChange(burst.ms, burst.until, cell, burst.before, burst.after))
            return changes, notices
        for cell in sorted(self._quarantines):
            if self._quarantine_due(cell) > now:
                continue
            quarantine, state = self._quarantines[cell], self._raw[cell]
            if state != quarantine.believed:
                changes.append(CellChange(now, now, cell, quarantine.believed, state, late=True))
                quarantine.believed = state
            else:
                del self._quarantines[cell]
                self._flicker.rearm(cell)
                notices.append(Recovered(cell))
        return changes, notices

    def _quarantine(self, report: FlickerReport, now: int) -> list[CellChange]:
        """Stop believing a cell at once. Returns any change to the state that it is taken to be in."""
        cell, ms = report.cell, self.horizon
        self._bursts.pop(cell, None)
        dropped = [scan.bursts.pop(cell) for scan in self._scans if cell in scan.bursts]
        # A slow flicker needs a long silence to clear it, and each relapse a longer one. But a quarantine
        # hides quick captures, so it starts short if the pulses would only pass for crossings anyway.
        least, most = _RECOVERY_MS
        if self._touch or report.pulse_ms >= CROSSING_MS:
            least = max(least, now - report.since_ms)
        recovery_ms = min(most, max(least, 4 * self._last_recovery_ms.get(cell, 0)))
        self._last_recovery_ms[cell] = recovery_ms
        before = dropped[0].before if dropped else self._raw[cell]
        believed = "0" if self._touch else report.usual
        self._quarantines[cell] = _Quarantine(believed, now, recovery_ms)
        return [CellChange(ms, ms, cell, before, believed)] if before != believed else []

    def _quarantine_due(self, cell: int) -> int:
        quarantine = self._quarantines[cell]
        if self._raw[cell] == quarantine.believed:
            return quarantine.changed_ms + quarantine.recovery_ms
        # A trace may be cut off in mid-flicker, so an unsteady cell is believed only while a hand is at work.
        if self._touch or (
            quarantine.unsteady and self._healthy_change_ms < quarantine.changed_ms - STEADY_MS
        ):
            return NEVER
        return max(quarantine.changed_ms + STEADY_MS, self._healthy_change_ms + 1)
