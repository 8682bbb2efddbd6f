"""Does the second looks of tables in the background."""

import asyncio
import logging
import time
from collections.abc import Callable

from piecetrack.table.second_looks import SecondLookJob, SecondLooks
from piecetrack.table.state import TableState

_log = logging.getLogger(__name__)

_TURN_SECONDS = 2.0
_SLICE_SECONDS = 0.003
_BUSY_SHARE = 0.4
_MOST_RESTS = 12


class SharedLookWorker:
    """Lets the looks of many tables take turns on the loop, in the time that live play leaves.

    On a thread, they would make the loop wait for the interpreter's lock after sending to each spectator.
    A turn is long enough for most looks, since each one that is begun holds a second copy of its game.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def take_turn(self, look: SecondLookJob, is_wanted: Callable[[SecondLookJob], bool]) -> bool:
        """Wait for the looks that came first, and work on this one for a while. Returns whether it's done."""
        now = asyncio.get_running_loop().time
        async with self._turn:
            is_done, end = False, now() + _TURN_SECONDS
            while not is_done and is_wanted(look) and (began := now()) < end:
                while not is_done and now() < began + _SLICE_SECONDS:
                    is_done = look.work(rows=1)
                await _rest(now() - began)
            return is_done


async def _rest(worked_seconds: float) -> None:
    """Leave the loop to live play, and for longer while that keeps it busy."""
    for _ in range(_MOST_RESTS):
        used, began = time.thread_time(), time.monotonic()
        await asyncio.sleep(worked_seconds)
        if time.thread_time() - used < _BUSY_SHARE * (time.monotonic() - began):
            return


class SecondLookRunner:
    """At most one look runs at a time. `wake` is called when it is done, and `poll` should then be."""

    def __init__(
        self,
        state: TableState,
        wake: Callable[[], None],
        notify: Callable[[str], None],
        worker: SharedLookWorker | None = None,
    ) -> None:
        self._worker = worker
        self._looks = SecondLooks(state)
        self._wake, self._notify = wake, notify
        self._task: asyncio.Task[SecondLookJob | None] | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def poll(self) -> bool:
        """Take a look that is done, and begin one that is due. Returns whether the table may have changed."""
        done = self._task if self._task and self._task.done() else None
        if done:
            self._task = None
            try:
                if finished := done.result():
                    self._looks.take(finished)
            except Exception as error:
                _log.exception("a second look failed")
                cause = type(error).__name__
                self._notify(f"A second look failed ({cause}). Play is still recorded; --log FILE says more")
        if self._task is None and (look := self._looks.next()):
            self._task = asyncio.create_task(self._work(look), name="second look")
            self._task.add_done_callback(lambda _: self._wake())
        return done is not None

    async def wait(self, seconds: float) -> None:
        """Until the look in progress is done, but no longer than this."""
        if self._task:
            await asyncio.wait([self._task], timeout=seconds)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def _work(self, look: SecondLookJob) -> SecondLookJob | None:
        _log.debug("a second look at %d readings", len(look.following.reading_log.rows))
        worker, is_wanted = self._worker, self._looks.is_wanted
        while is_wanted(look):
            if await (worker.take_turn(look, is_wanted) if worker else asyncio.to_thread(look.work)):
                return look
        return None
