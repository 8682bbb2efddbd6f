"""The timeline of `piecetrack explain`: readings and events, merged and folded to a readable length."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from piecetrack.core.readings import FAINT, Reading, Sensor, plain
from piecetrack.decoder.decoder import Decoder
from piecetrack.formats.descriptions import format_time
from piecetrack.formats.narration import TimelineEntry
from piecetrack.record.events import Event, Noted
from piecetrack.terminal.narrator import Narrator

_MAX_CHANGES = 6  # shown for one cell between two events; a capture with contact bounce makes as many
_MAX_CELLS = 8  # named for the first scan
_KINDS = {"p": "pawn", "n": "knight", "b": "bishop", "r": "rook", "q": "queen", "k": "king"}
_STATES = {
    Sensor.PRESENCE: {"0": "empty", "1": "occupied"},
    Sensor.TOUCH: {"0": "off", "1": "touched"},
    Sensor.COLOUR: {"0": "empty", "1": "occupied", "w": "white", "b": "black"},
    Sensor.TAG: {"0": "empty", "1": "occupied"},
    Sensor.PIECE: {
        "0": "empty",
        "1": "occupied",
        **{letter.upper(): f"white {kind}" for letter, kind in _KINDS.items()},
        **{letter: f"black {kind}" for letter, kind in _KINDS.items()},
    },
}


def timeline(decoder: Decoder, readings: Iterable[Reading]) -> Iterator[TimelineEntry]:
    """Feed the decoder all the readings, and yield the lines. A flickering sensor takes no more memory."""
    narrator = Narrator(decoder.setup)
    pending = _PendingReadings(Sensor(decoder.setup.sensor))

    def entries_for(events: list[Event]) -> Iterator[TimelineEntry]:
        for event in events:
            if not pending.is_repeat(event):
                if not pending.is_after(event.at_ms):
                    yield from pending.flush()
                yield narrator.describe(event)

    for reading in readings:
        yield from entries_for(decoder.feed(*reading))
        pending.add(reading)
    yield from entries_for(decoder.finish())
    yield from pending.flush()


class _PendingReadings:
    """The readings since the last event, which have not been shown yet."""

    def __init__(self, sensor: Sensor) -> None:
        self._states = _STATES[sensor]
        self._readings: list[Reading] = []
        self._changes: Counter[str] = Counter()
        self._latest: dict[str, Reading] = {}
        self._last_note: tuple[tuple[str, ...], str] | None = None
        self._first_scan = True

    def add(self, reading: Reading) -> None:
        self._changes[reading.cell] += 1
        self._latest[reading.cell] = reading
        if self._changes[reading.cell] <= _MAX_CHANGES:
            self._readings.append(reading)

    def is_after(self, ms: int) -> bool:
        """Whether they all come after `ms`. An event may be dated back, as the start is on touch pads."""
        return bool(self._readings) and self._readings[0].ms > ms

    def is_repeat(self, event: Event) -> bool:
        """Whether the event only repeats the last one, as it does for each blink of a bad sensor."""
        previous, self._last_note = (
            self._last_note,
            (event.cells, event.reason) if isinstance(event, Noted) else None,
        )
        return previous is not None and previous == self._last_note

    def flush(self) -> Iterator[TimelineEntry]:
        began: dict[str, int] = {}
        plain = []
        for reading in self._readings:
            if self._changes[reading.cell] > _MAX_CHANGES:
                began.setdefault(reading.cell, reading.ms)
            else:
                plain.append(reading)
        entries = [
            TimelineEntry(ms, "read", self._scan(list(scan))) for ms, scan in groupby(plain, lambda r: r.ms)
        ]
        for cell, ms in began.items():
            last = self._latest[cell]
            text = f"{cell} changed {self._changes[cell]} times until {format_time(last.ms)}"
            entries.append(TimelineEntry(ms, "read", f"{text}, ending {self._state(last)}"))
        self._readings.clear()
        self._changes.clear()
        yield from sorted(entries, key=lambda entry: entry.ms)

    def _scan(self, scan: list[Reading]) -> str:
        first, self._first_scan = self._first_scan, False
        if first and len(scan) > _MAX_CELLS:
            return f"first scan: {sum(plain(reading.state) != '0' for reading in scan)} cells are occupied"
        cells: dict[str, list[str]] = {}
        for reading in sorted(scan):
            cells.setdefault(self._state(reading), []).append(reading.cell)
        return ", ".join(f"{' '.join(names)} {state}" for state, names in cells.items())

    def _state(self, reading: Reading) -> str:
        if reading.state in FAINT:
            return f"faint ({reading.state})" if FAINT[reading.state] else "empty"
        return self._states.get(reading.state) or f"with {reading.state}"
