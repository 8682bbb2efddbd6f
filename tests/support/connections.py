"""A `Connection` on a loop in the background, for tests that block.

with BackgroundConnection(board.port) as live:
    live.show({}, "hello")
    (scan,) = live.readings(1)
"""

import asyncio
import threading

from fake_boards import TIMEOUT_SECONDS, wait_until

from piecetrack.hardware.board import Board, reading_order
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.signals import CellStates, ConnectionStatus

CELLS = (*reading_order((8, 8)), "black:P4", "off")


class BackgroundConnection:
    """`updates` is all that was delivered, and `messages` is all that the protocol gave."""

    def __init__(self, port, board=None, cells=CELLS, **options):
        self.updates, self.messages = [], []
        self.connection = Connection(
            port, board or Board(), cells, self._deliver, on_message=self.messages.append, **options
        )

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._run(self.connection.__aenter__())
        except BaseException:
            self._stop_loop()
            raise
        return self

    def __exit__(self, *error):
        try:
            self._run(self.connection.__aexit__(*error))
        finally:
            self._stop_loop()

    @property
    def skipped(self):
        return self.connection.skipped

    def call(self, function, *arguments):
        """Call it on the loop, which can do nothing else meanwhile."""

        async def call():
            return function(*arguments)

        return self._run(call())

    def show(self, lights, text):
        self.call(self.connection.show, lights, text)

    def readings(self, count):
        """Every `CellStates`, once there are at least `count`."""

        def arrived():
            return [update for update in self.updates if isinstance(update, CellStates)]

        wait_until(lambda: len(arrived()) >= count, lambda: self.updates[-5:])
        return arrived()

    def wait_for_messages(self, count):
        wait_until(lambda: len(self.messages) >= count, lambda: self.messages[-5:])
        return self.messages

    def wait_for_loss(self):
        """Returns the message of the first loss."""
        return wait_until(
            lambda: [u.message for u in self.updates if isinstance(u, ConnectionStatus) and not u.connected]
        )[0]

    def _deliver(self, updates):
        if threading.current_thread() is self._thread:  # so any test fails if `deliver` leaves the loop
            self.updates += updates

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(TIMEOUT_SECONDS)

    def _stop_loop(self):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
