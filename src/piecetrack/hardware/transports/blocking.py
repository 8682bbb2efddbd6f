"""Any transport, for code that blocks instead of running on a loop."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from piecetrack.hardware.port_settings import PortSettings
from piecetrack.hardware.transports.registry import transport_class

_Result = TypeVar("_Result")


class BlockingPort:
    """A transport with blocking methods, for one thread at a time. It opens at once, or raises `PortError`.

    It has a loop and a thread of its own, so that a gantry can be stopped while the program's main loop is
    busy or has ended.
    """

    def __init__(self, port: str, settings: PortSettings) -> None:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._thread = threading.Thread(target=self._run_loop, name=f"piecetrack {port}", daemon=True)
        self._thread.start()
        try:
            self._transport = self._run(transport_class(port).open(port, settings))
        except BaseException:
            self._stop_loop()
            raise

    @property
    def resets_device(self) -> bool:
        return self._transport.resets_device

    def read(self, timeout: float) -> bytes:
        """What has arrived, waiting up to `timeout` seconds for it. It may raise `PortError`."""
        return self._run(self._read(timeout))

    def write(self, data: bytes) -> int:
        """Send as much as fits now, and return how many bytes that was."""
        # Never cancelled, even by Ctrl-C: it may be an emergency stop.
        return asyncio.run_coroutine_threadsafe(self._write(data), self._loop).result()

    def close(self) -> None:
        try:
            self._run(self._transport.close())
        finally:
            self._stop_loop()

    async def _read(self, timeout: float) -> bytes:
        if (data := self._transport.read()) or not timeout:
            return data
        ready = asyncio.Event()
        self._transport.watch(ready.set)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await ready.wait()
        finally:
            self._transport.watch(None)
        return self._transport.read()

    async def _write(self, data: bytes) -> int:
        return self._transport.write(data)

    def _run(self, coroutine: Coroutine[Any, Any, _Result]) -> _Result:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C, a read that went on would take the next caller's bytes

    def _run_loop(self) -> None:
        with self._runner:
            self._loop.run_forever()

    def _stop_loop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
