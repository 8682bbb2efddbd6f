"""Blocking calls, such as opening and closing a device, made without blocking the loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")


async def run_in_thread(
    call: Callable[[], _Result], discard: Callable[[_Result], None] = lambda _: None
) -> _Result:
    """If the caller is cancelled, `call` still runs to its end, and `discard` is given its result to close.

    Unlike with `asyncio.to_thread`, the program can exit while a call waits for a host that never answers,
    and a gantry's port can still be opened, to switch its magnet off, while the program is exiting.
    """
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="piecetrack port", daemon=True).start()
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        future.add_done_callback(lambda _: None if future.exception() else discard(future.result()))
        raise
