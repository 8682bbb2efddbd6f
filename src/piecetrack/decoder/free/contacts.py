"""Raw readings in; changes that a hand could have made out, in the order in which they began."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from piecetrack.core.layout import Layout
from piecetrack.decoder.free.flicker import Flicker, FlickerWatch
from piecetrack.decoder.free.timing import BOUNCE, NEVER, STEADY

_CHATTER = 400
"""No contact bounces for this long."""

_CALM = 5_000
_LONGEST_CALM = 300_000


class Change(NamedTuple):
    """One cell's readings from `ms` to `until`, less their bounce. A blip ends as it began."""

    ms: int
    until: int
    cell: int
    before: str
    after: str
    late: bool = False
    """From a flickering cell, so it really happened at least `STEADY` ago."""


class Recovered(NamedTuple):
    cell: int


@dataclass(slots=True)
class _Burst:
    ms: int
    until: int
    before: str
    after: str


@dataclass(slots=True)
class _Scan:
    """The bursts that began together. They are handed on together, once the last is over."""

    ms: int
    due: int
    bursts: dict[int, _Burst] = field(default_factory=dict)


@dataclass(slots=True)
class _Suspect:
    believed: str
    changed_ms: int
    calm: int
    """The silence that will clear it."""
    restless: bool = True
    """Its last state but one was too brief to believe."""


class Contacts:
    def __init__(self, layout: Layout, touch: bool) -> None:
        self._touch = touch
        self._watch = FlickerWatch(layout, touch)
        self._raw = ["0"] * len(layout.names)
        self._scans: deque[_Scan] = deque()
        self._bursts: dict[int, _Burst] = {}
        self._suspects: dict[int, _Suspect] = {}
        self._calms: dict[int, int] = {}
        self._healthy_ms = -NEVER

    @property
    def horizon(self) -> int:
        """Every change that began before this has been handed on."""
        return self._scans[0].ms if self._scans else NEVER

    @property
    def due(self) -> int:
        due = self._scans[0].due if self._scans else NEVER
        for cell in self._suspects:
            due = min(due, self._suspect_due(cell))
        return due

    def assume(self, states: str) -> None:
        """Take the cells to have read so all along."""
        self._raw = list(states)

    def feed(self, ms: int, cell: int, state: str) -> None:
        before = self._raw[cell]
        if state == before:
            return
        self._raw[cell] = state
        if suspect := self._suspects.get(cell):
            suspect.restless = ms - suspect.changed_ms < STEADY
            suspect.changed_ms = ms
            return
        self._healthy_ms = ms
        burst = self._bursts.get(cell)
        if burst and ms - burst.until <= BOUNCE:
            burst.until, burst.after = ms, state
            scan = next(scan for scan in reversed(self._scans) if scan.ms == burst.ms)
        else:
            if not self._scans or self._scans[-1].ms != ms:
                self._scans.append(_Scan(ms, ms))
            scan = self._scans[-1]
            scan.bursts[cell] = self._bursts[cell] = _Burst(ms, ms, before, state)
        scan.due = max(scan.due, min(ms, scan.ms + _CHATTER) + BOUNCE + 1)

    def expire(self, now: int) -> tuple[list[Change], list[Flicker | Recovered]]:
        """What is settled at `now`, which is not before `due`: one scan's changes, and news of sensors."""
        changes: list[Change] = []
        news: list[Flicker | Recovered] = []
        if self._scans and self._scans[0].due <= now:
            for cell, burst in sorted(self._scans.popleft().bursts.items()):
                if self._bursts[cell] is burst:
                    del self._bursts[cell]
                change = Change(burst.ms, burst.until, cell, burst.before, burst.after)
                if burst.until - burst.ms > _CHATTER:
                    flicker: Flicker | None = Flicker(cell, burst.ms, burst.before, handlike=False)
                else:
                    flicker = self._watch.see(burst.ms, burst.until, cell, burst.before, burst.after)
                if flicker:
                    change = change._replace(after=self._suspect(flicker, now))
                    news.append(flicker)
                if not flicker or change.after != change.before:
                    changes.append(change)
            return changes, news
        for cell in sorted(self._suspects):
            if self._suspect_due(cell) > now:
                continue
            suspect, state = self._suspects[cell], self._raw[cell]
            if state != suspect.believed:
                changes.append(Change(now, now, cell, suspect.believed, state, late=True))
                suspect.believed = state
            else:
                del self._suspects[cell]
                news.append(Recovered(cell))
        return changes, news

    def _suspect(self, flicker: Flicker, now: int) -> str:
        """Stop believing a cell at once, and return the state that it is taken to be in."""
        cell = flicker.cell
        self._bursts.pop(cell, None)
        for scan in self._scans:
            scan.bursts.pop(cell, None)
        self._watch.forget(cell)
        # A slow flicker needs a long silence to clear it, and each relapse a longer one.
        calm = min(_LONGEST_CALM, max(_CALM, now - flicker.since_ms, 4 * self._calms.get(cell, 0)))
        self._calms[cell] = calm
        believed = "0" if self._touch else flicker.usual
        self._suspects[cell] = _Suspect(believed, now, calm)
        return believed

    def _suspect_due(self, cell: int) -> int:
        suspect = self._suspects[cell]
        if self._raw[cell] == suspect.believed:
            return suspect.changed_ms + suspect.calm
        # A trace may be cut off in mid-flicker, so a restless cell needs a hand at work to be believed.
        if self._touch or (suspect.restless and self._healthy_ms < suspect.changed_ms - STEADY):
            return NEVER
        return max(suspect.changed_ms + STEADY, self._healthy_ms + 1)
