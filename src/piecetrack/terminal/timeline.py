"""Readings and conclusions, merged into one account that is short enough to read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from piecetrack.core.readings import Reading, Sensor
from piecetrack.decoder.decoder import Decoder
from piecetrack.formats.narration import Entry
from piecetrack.formats.phrases import clock
from piecetrack.record.events import Event, Noted
from piecetrack.terminal.narrator import Narrator

_CHANGES_SHOWN = 6  # of one cell between two conclusions; a capture with contact bounce makes as many
_CELLS_SHOWN = 8  # of one scan
_KINDS = {"p": "pawn", "n": "knight", "b": "bishop", "r": "rook", "q": "queen", "k": "king"}
_STATES = {
    Sensor.PRESENCE: {"0": "empty", "1": "occupied"},
    Sensor.TOUCH: {"0": "off", "1": "touched"},
    Sensor.COLOUR: {"0": "empty", "1": "occupied", "w": "white", "b": "black"},
    Sensor.PIECE: {
        "0": "empty",
        "1": "occupied",
        **{letter.upper(): f"white {kind}" for letter, kind in _KINDS.items()},
        **{letter: f"black {kind}" for letter, kind in _KINDS.items()},
    },
}


def timeline(decoder: Decoder, readings: Iterable[Reading]) -> Iterator[Entry]:
    """Feed the decoder to the end. Memory stays constant however long a sensor flickers."""
    narrator = Narrator(decoder.setup)
    backlog = _Backlog(Sensor(decoder.setup.sensor))

    def told(events: list[Event]) -> Iterator[Entry]:
        for event in events:
            if not backlog.absorbs(event):
                if not backlog.is_after(event.at_ms):
                    yield from backlog.flush()
                yield narrator.tell(event)

    for reading in readings:
        yield from told(decoder.feed(*reading))
        backlog.add(reading)
    yield from told(decoder.finish())
    yield from backlog.flush()


class _Backlog:
    """What was read since the last conclusion."""

    def __init__(self, sensor: Sensor) -> None:
        self._states = _STATES[sensor]
        self._readings: list[Reading] = []
        self._changes: Counter[str] = Counter()
        self._latest: dict[str, Reading] = {}
        self._note: tuple[tuple[str, ...], str] | None = None
        self._first_scan = True

    def add(self, reading: Reading) -> None:
        self._changes[reading.cell] += 1
        self._latest[reading.cell] = reading
        if self._changes[reading.cell] <= _CHANGES_SHOWN:
            self._readings.append(reading)

    def is_after(self, ms: int) -> bool:
        """An event may be dated back, as is the start of a game on pads that were silent until now."""
        return bool(self._readings) and self._readings[0].ms > ms

    def absorbs(self, event: Event) -> bool:
        """Whether the event only repeats the last one, as it does for each blink of a bad sensor."""
        previous, self._note = self._note, (event.cells, event.reason) if isinstance(event, Noted) else None
        return previous is not None and previous == self._note

    def flush(self) -> Iterator[Entry]:
        began: dict[str, int] = {}
        plain = []
        for reading in self._readings:
            if self._changes[reading.cell] > _CHANGES_SHOWN:
                began.setdefault(reading.cell, reading.ms)
            else:
                plain.append(reading)
        entries = [Entry(ms, "read", self._scan(list(scan))) for ms, scan in groupby(plain, lambda r: r.ms)]
        for cell, ms in began.items():
            last = self._latest[cell]
            text = f"{cell} changed {self._changes[cell]} times until {clock(last.ms)}"
            entries.append(Entry(ms, "read", f"{text}, ending {self._state(last)}"))
        self._readings.clear()
        self._changes.clear()
        yield from sorted(entries, key=lambda entry: entry.ms)

    def _scan(self, scan: list[Reading]) -> str:
        first, self._first_scan = self._first_scan, False
        if first and len(scan) > _CELLS_SHOWN:
            return f"first scan: {sum(reading.state != '0' for reading in scan)} cells are occupied"
        cells: dict[str, list[str]] = {}
        for reading in sorted(scan):
            cells.setdefault(self._state(reading), []).append(reading.cell)
        return ", ".join(f"{' '.join(names)} {state}" for state, names in cells.items())

    def _state(self, reading: Reading) -> str:
        return self._states[reading.state]
