"""Stopping cleanly on a signal."""

import asyncio
import signal
import sys
from collections.abc import Callable


def on_stop_signals(stop: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":

        def on_signal(*_: object) -> None:
            if not loop.is_closed():  # a second Ctrl-C may come while the journal is being closed
                loop.call_soon_threadsafe(stop)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(number, on_signal)
    else:
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        for number in (signal.SIGINT, signal.SIGTERM, *(() if under_nohup else (signal.SIGHUP,))):
            loop.add_signal_handler(number, stop)
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # in a shell's background, reading must not halt us
