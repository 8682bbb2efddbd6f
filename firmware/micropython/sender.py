"""What is said on one connection to the hall. There is no I/O here. docs/wire-format.md has the rules."""

# After so many unconfirmed readings it waits for a receipt. A Pico W's socket can block for seconds, even
# though it has been told not to, if more is written than its network stack has memory for.
MOST_UNCONFIRMED = 128
READINGS_PER_STEP = 16
# With nothing to confirm, a receipt is still asked for this often, to learn whether the hall is there.
QUIET_MS = 10_000


class Sender:
    """Sends the whole backlog, and then each reading as it is added. Only a receipt takes any out of it."""

    def __init__(self, hello, run, backlog, now):
        self._run, self._backlog = run, backlog
        self._next = backlog.first
        self._sent_ms = backlog.start_ms
        self._states = bytearray(backlog.start)
        """What the channels read at `_sent_ms`."""
        self._opening = f"{hello}\n{now},backlog={run}\n" + self._scan()
        self._is_scan_wanted = False
        self._asked_ms = None
        self._ask_at = now
        self.has_receipt = False

    @property
    def awaits_receipt(self):
        return self._asked_ms is not None

    def take(self, line):
        """Take a line from the hall."""
        if line == b"?":
            self._is_scan_wanted = True
        elif self.awaits_receipt and line == f"A,{self._run},{self._asked_ms}".encode():
            self._backlog.forget_until(self._asked_ms)
            self._asked_ms, self.has_receipt = None, True

    def lines(self, now):
        """The next text to send, which may be empty."""
        backlog = self._backlog
        text, self._opening = self._opening + self._readings(), ""
        is_up_to_date = self._next == backlog.stop
        if is_up_to_date:
            self._sent_ms = backlog.end_ms
            if self._is_scan_wanted:
                self._is_scan_wanted = False
                text += self._scan()
        is_due = self._next > backlog.first or backlog.has_overflowed or now >= self._ask_at
        if is_due and not self.awaits_receipt and (is_up_to_date or self._must_wait()):
            self._asked_ms, self._ask_at = self._sent_ms, now + QUIET_MS
            text += f"{self._sent_ms},sent\n"
        return text

    def _must_wait(self):
        return self._next - self._backlog.first >= MOST_UNCONFIRMED

    def _readings(self):
        """It stops only between scans, so all readings up to `_sent_ms` have then been sent."""
        text, enough = "", self._next + READINGS_PER_STEP
        while self._next < self._backlog.stop:
            ms, channel, state = self._backlog.reading(self._next)
            if ms > self._sent_ms and (self._next >= enough or self._must_wait()):
                break
            text += f"{ms},{channel},{state}\n"
            self._states[channel], self._sent_ms = state, ms
            self._next += 1
        return text

    def _scan(self):
        states = "".join("1" if state else "0" for state in self._states)
        return f"{self._sent_ms},{states}\n"
