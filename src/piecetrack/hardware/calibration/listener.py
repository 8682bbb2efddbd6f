"""Placements, from raw channels that bounce, flicker, and read either way round."""

from collections import Counter, defaultdict, deque

from piecetrack.core.readings import Sensor

_HOLD_MS = 400  # longer than a sliding piece stays on a square
_TOUCH_HOLD_MS = 150
_RESTLESS_HOLD_MS = 2500
_BOUNCE_MS = 100
_WINDOW_MS = 10_000
_RESTLESS = 9  # changes within the window. Putting a piece down twice, and once more in doubt, makes 6
_FLICKERING = 14
_CALM_MS = 1000
_ODD_CALM_MS = 5000


class PlacementDetector:
    def __init__(self, sensor: Sensor) -> None:
        self.rests: dict[int, bool] = {}
        """Whether each channel sends 1 while its cell is empty."""
        self.usual_rest = False
        self.flickering: set[int] = set()
        self.steady: dict[int, bool] = {}
        self._hold_ms = _TOUCH_HOLD_MS if sensor == Sensor.TOUCH else _HOLD_MS
        self._raw: dict[int, tuple[bool, int]] = {}
        self._first_heard: dict[int, int] = {}
        self._changes: defaultdict[int, deque[int]] = defaultdict(lambda: deque(maxlen=_FLICKERING))
        self._settled: deque[int] = deque(maxlen=2)
        self._settled_ms = 0
        self._fresh: set[int] = set()

    def hear(self, ms: int, channel: int, high: bool) -> None:
        self._first_heard.setdefault(channel, ms)
        if channel in self._raw and self._raw[channel][0] == high:
            return
        self._raw[channel] = high, ms
        changes = self._changes[channel]
        if not changes or ms - changes[-1] >= _BOUNCE_MS:
            changes.append(ms)
        if self._recent_changes(channel, ms) >= _FLICKERING:
            self.flickering.add(channel)
            self.rests[channel] = self.usual_rest  # what it read on the empty board was chance

    def settle(self, ms: int) -> None:
        """Accept the states that have lasted."""
        for channel, (high, since) in self._raw.items():
            if self.steady.get(channel) == high:
                continue
            restless = channel in self.flickering or self._recent_changes(channel, ms) >= _RESTLESS
            if ms - since >= (_RESTLESS_HOLD_MS if restless else self._hold_ms):
                self.steady[channel] = high
                self._settled.append(channel)
                self._settled_ms = ms
                self._fresh.add(channel)

    def looks_empty(self, ms: int, squares: int) -> bool:
        """Whether all channels read alike, or the user has said so by putting a piece down and lifting it."""
        if not self._settled or ms - self._settled_ms < _CALM_MS:
            return False
        states = Counter(high for channel, high in self.steady.items() if channel not in self.flickering)
        if len(self._raw) >= squares and len(states) == 1:
            return True
        channel = self._settled[-1]
        if self._settled.count(channel) < 2:
            return False
        # If it ended up unlike most, the piece may only be lingering there.
        return 2 * states[self.steady[channel]] > states.total() or ms - self._settled_ms >= _ODD_CALM_MS

    def take_as_empty(self) -> None:
        self.usual_rest = 2 * sum(self.steady.values()) > len(self.steady)
        self.rests = {channel: self.steady.get(channel, self.usual_rest) for channel in self._raw}
        self.rests |= dict.fromkeys(self.flickering, self.usual_rest)
        self._fresh.clear()

    def placed(self) -> list[int]:
        """The channels that a piece has come to since one was last `taken`, and where it still is."""
        for channel in self._fresh - set(self.rests):
            # A board that sends only changes first speaks of a channel when a piece comes, or in a roll call.
            heard = self._first_heard[channel]
            alone = sum(abs(ms - heard) < self._hold_ms for ms in self._first_heard.values()) == 1
            lasted = len(self._changes[channel]) == 1
            self.rests[channel] = not self.steady[channel] if alone and lasted else self.usual_rest
        self._fresh = {channel for channel in self._fresh if self.steady[channel] != self.rests[channel]}
        return sorted(self._fresh)

    def taken(self) -> None:
        self._fresh.clear()

    def _recent_changes(self, channel: int, ms: int) -> int:
        return sum(ms - change < _WINDOW_MS for change in self._changes[channel])
