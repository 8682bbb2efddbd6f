"""The timeouts and delays of the Lichess plug-ins."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """All are in seconds."""

    request_timeout: float = 10
    stream_timeout: float = 20
    """A stream that is silent for so long has missed about three keep-alive lines, and is opened again."""
    first_retry: float = 1
    longest_retry: float = 15
    rate_limit_wait: float = 60
    """The least time without a request after a 429."""
    push_interval: float = 0.5
    """The least time between two pushes to a broadcast."""
    grace_period: float = 3
    """How long to wait for what should come soon: a board's first scan, a sent move's echo, a seek's game."""
    event_replay: float = 0.3
    """How long the event stream is given to list the games and challenges that already exist."""

    def retry_delay(self, earlier_failures: int) -> float:
        return min(self.first_retry * (1 << min(earlier_failures, 20)), self.longest_retry)
