"""Detects where a piece was put, from raw channels that may bounce, flicker or be inverted."""

from collections import Counter, defaultdict, deque

from piecetrack.core.readings import Sensor

_HOLD_MS = 400  # longer than a sliding piece stays on a square
_TOUCH_HOLD_MS = 150
_UNSTABLE_HOLD_MS = 2500
_BOUNCE_MS = 100
_WINDOW_MS = 10_000
_UNSTABLE_CHANGES = (
    9  # changes within the window. Putting a piece down twice, and once more in doubt, makes 6
)
_FLICKERING_CHANGES = 14
_QUIET_MS = 1000
_ODD_QUIET_MS = 5000


class PlacementDetector:
    """Learns what each channel sends when its cell is empty, and reports those that then change and stay."""

    def __init__(self, sensor: Sensor) -> None:
        self.empty_states: dict[int, bool] = {}
        """Whether each channel sends 1 while its cell is empty."""
        self.usual_empty_state = False
        """The same, for most channels."""
        self.flickering: set[int] = set()
        self.steady: dict[int, bool] = {}
        """The last state of each channel that lasted."""
        self._hold_ms = _TOUCH_HOLD_MS if sensor == Sensor.TOUCH else _HOLD_MS
        self._raw: dict[int, tuple[bool, int]] = {}
        self._first_seen_ms: dict[int, int] = {}
        self._changes: defaultdict[int, deque[int]] = defaultdict(lambda: deque(maxlen=_FLICKERING_CHANGES))
        self._settled: deque[int] = deque(maxlen=2)
        self._settled_ms = 0
        self._newly_settled: set[int] = set()

    def feed(self, ms: int, channel: int, high: bool) -> None:
        self._first_seen_ms.setdefault(channel, ms)
        if channel in self._raw and self._raw[channel][0] == high:
            return
        self._raw[channel] = high, ms
        changes = self._changes[channel]
        if not changes or ms - changes[-1] >= _BOUNCE_MS:
            changes.append(ms)
        if self._recent_changes(channel, ms) >= _FLICKERING_CHANGES:
            self.flickering.add(channel)
            self.empty_states[channel] = self.usual_empty_state  # what it read on the empty board was chance

    def settle(self, ms: int) -> None:
        """Accept the states that have lasted."""
        for channel, (high, since) in self._raw.items():
            if self.steady.get(channel) == high:
                continue
            unstable = channel in self.flickering or self._recent_changes(channel, ms) >= _UNSTABLE_CHANGES
            if ms - since >= (_UNSTABLE_HOLD_MS if unstable else self._hold_ms):
                self.steady[channel] = high
                self._settled.append(channel)
                self._settled_ms = ms
                self._newly_settled.add(channel)

    def looks_empty(self, ms: int, squares: int) -> bool:
        """Whether all channels read alike, or the user has said so by putting a piece down and lifting it."""
        if not self._settled or ms - self._settled_ms < _QUIET_MS:
            return False
        states = Counter(high for channel, high in self.steady.items() if channel not in self.flickering)
        if len(self._raw) >= squares and len(states) == 1:
            return True
        channel = self._settled[-1]
        if self._settled.count(channel) < 2:
            return False
        # If it ended up unlike most, the piece may only be lingering there.
        return 2 * states[self.steady[channel]] > states.total() or ms - self._settled_ms >= _ODD_QUIET_MS

    def take_as_empty(self) -> None:
        """Record the present states as those of the empty board."""
        self.usual_empty_state = 2 * sum(self.steady.values()) > len(self.steady)
        self.empty_states = {
            channel: self.steady.get(channel, self.usual_empty_state) for channel in self._raw
        }
        self.empty_states |= dict.fromkeys(self.flickering, self.usual_empty_state)
        self._newly_settled.clear()

    def placed(self) -> list[int]:
        """The channels that a piece has come to since `accept_placement`, and where it still is."""
        for channel in self._newly_settled - set(self.empty_states):
            # A board that sends only changes first reports a channel when a piece comes, or with all others.
            first_seen = self._first_seen_ms[channel]
            alone = sum(abs(ms - first_seen) < self._hold_ms for ms in self._first_seen_ms.values()) == 1
            lasted = len(self._changes[channel]) == 1
            self.empty_states[channel] = (
                not self.steady[channel] if alone and lasted else self.usual_empty_state
            )
        self._newly_settled = {
            channel for channel in self._newly_settled if self.steady[channel] != self.empty_states[channel]
        }
        return sorted(self._newly_settled)

    def accept_placement(self) -> None:
        """Stop reporting the channels that `placed` gives now."""
        self._newly_settled.clear()

    def _recent_changes(self, channel: int, ms: int) -> int:
        return sum(ms - change < _WINDOW_MS for change in self._changes[channel])
