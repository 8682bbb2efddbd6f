"""Looking host names up without the loop's worker threads.

A lookup can't be cancelled, and hangs for many seconds while the network is down. asyncio runs lookups on
the same few threads that write the journal, and waits for those on exit. Retries would soon fill them all.
"""

import asyncio
import socket
import threading
from concurrent.futures import Future
from typing import Any

_MOST_LOOKUPS = 8
_free_threads = threading.BoundedSemaphore(_MOST_LOOKUPS)


def look_up_names_on_daemon_threads() -> None:
    """From now on, for the whole of the running loop: httpx has no setting of its own for lookups."""
    asyncio.get_running_loop().getaddrinfo = _getaddrinfo  # type: ignore[method-assign]


async def _getaddrinfo(*arguments: Any, **options: Any) -> list[Any]:
    if not _free_threads.acquire(blocking=False):
        raise socket.gaierror(socket.EAI_AGAIN, f"{_MOST_LOOKUPS} lookups of its name still have no answer")
    addresses: Future[list[Any]] = Future()
    addresses.set_running_or_notify_cancel()

    def look_up() -> None:
        try:
            addresses.set_result(socket.getaddrinfo(*arguments, **options))
        except Exception as error:
            addresses.set_exception(error)
        finally:
            _free_threads.release()

    threading.Thread(target=look_up, name="name lookup", daemon=True).start()
    return await asyncio.wrap_future(addresses)
