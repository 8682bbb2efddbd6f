"""The readings that the hall has not yet confirmed, in memory that is set aside at the start."""

from array import array


class Backlog:
    """What every channel read at `start_ms`, and each change from then until `end_ms`.

    Readings are numbered from 0 as they are added. Those from `first` up to `stop` are held.

    Once it is full it takes no more, since moves are read from the position before them: the oldest readings
    are of use without the newest, but not the other way round.
    """

    def __init__(self, size, states):
        self._size = size
        self._times = array("q", range(size))  # a range has a length, so nothing is allocated twice
        self._changes = array("H", range(size))
        self.first = self.stop = 0
        self.start = bytearray(states)
        self.start_ms = self.end_ms = 0
        self.has_overflowed = False
        self.gaps = 0
        """How often it has begun again, after readings were lost."""

    def add(self, ms, changed, states):
        """Take one scan: all of its changes, or none."""
        if self.has_overflowed:
            if self.start_ms == self.end_ms:
                self.start[:] = states
                self.start_ms = self.end_ms = ms
                self.has_overflowed = False
                self.gaps += 1
        elif self.stop - self.first + len(changed) > self._size:
            self.has_overflowed = True
        else:
            for channel in changed:
                place = self.stop % self._size
                self._times[place], self._changes[place] = ms, channel << 1 | states[channel]
                self.stop += 1
            self.end_ms = ms

    def reading(self, number):
        """Its time, channel and state."""
        place = number % self._size
        return self._times[place], self._changes[place] >> 1, self._changes[place] & 1

    def forget_until(self, ms):
        """The hall has stored every reading up to and including this time."""
        while self.first < self.stop:
            at, channel, state = self.reading(self.first)
            if at > ms:
                break
            self.start[channel] = state
            self.first += 1
        self.start_ms = ms
