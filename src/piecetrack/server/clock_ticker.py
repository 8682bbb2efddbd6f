"""Calls back whenever the seconds that a running clock shows have changed."""

import asyncio
from collections.abc import Callable

from piecetrack.record.clock import Clock
from piecetrack.server.update import Update


class ClockTicker:
    """Gives `show` the clock at each update and at each change of its seconds. A stopped one has no timer."""

    def __init__(self, now: Callable[[], int], show: Callable[[Clock | None], None]) -> None:
        self._now = now
        self._show = show
        self._timer: asyncio.TimerHandle | None = None

    def follow(self, update: Update) -> None:
        self.stop()
        self._tick(update.view.clock)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _tick(self, clock: Clock | None) -> None:
        clock = clock and clock.at(self._now())
        self._show(clock)
        if clock and clock.running is not None and (left := clock.left[clock.running]):
            ms = clock.delay_left + (left - 1) % 1000 + 1
            self._timer = asyncio.get_running_loop().call_later(ms / 1000, self._tick, clock)
