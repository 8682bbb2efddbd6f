"""Standard output and input on threads of their own, so that no terminal or pipe can stall the table."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import RawIOBase
from typing import TextIO

_BACKLOG = 10_000
_LONGEST_LINE = 1 << 16


class Output:
    """Runs writes in order on a thread. If nobody reads the output, the oldest are dropped and counted."""

    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None] | None] = deque(maxlen=_BACKLOG)
        self._dropped = self._reported = 0
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._work, name="piecetrack output", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], None] | None) -> None:
        self._dropped += len(self._jobs) == _BACKLOG
        self._jobs.append(job)
        self._ready.set()

    def close(self) -> None:
        self.submit(None)
        self._thread.join(1.0)

    def _work(self) -> None:
        while self._ready.wait():
            self._ready.clear()
            while self._jobs:
                job = self._jobs.popleft()
                if (job is None or not self._jobs) and (count := self._dropped - self._reported):
                    self._reported += count
                    write(
                        sys.stderr,
                        f"warning: output was not being read, so {count:,} messages were left out\n",
                    )
                if job is None:
                    return
                job()


def write(stream: TextIO | None, text: str) -> None:
    """Bypasses the stream's buffer, whose lock a blocked thread would still hold when Python exits."""
    if stream is not None:
        data = text.encode(stream.encoding or "utf-8", "replace")
        with suppress(OSError, ValueError):
            console = _windows_console(stream)
            while data:
                data = data[console.write(data) if console else os.write(stream.fileno(), data) :]


def _windows_console(stream: TextIO) -> RawIOBase | None:
    """The layer that speaks Unicode to a Windows console, whose descriptor takes an old code page instead."""
    if sys.platform == "win32" and stream.isatty():
        return getattr(stream.buffer, "raw", None)
    return None


def read_lines(on_line: Callable[[str], None], on_end: Callable[[], None] = lambda: None) -> None:
    """Call `on_line` with each typed line, and then `on_end`. A service may have no standard input."""

    def work() -> None:
        for line in _lines():
            on_line(line)
        on_end()

    if sys.stdin is None:
        on_end()
    else:
        threading.Thread(target=work, name="piecetrack input", daemon=True).start()


def _lines() -> Iterator[str]:
    rest = b""
    with suppress(OSError, ValueError):
        console = _windows_console(sys.stdin)
        while data := console.read(4096) if console else os.read(sys.stdin.fileno(), 4096):
            *lines, rest = (rest[:_LONGEST_LINE] + data).split(b"\n")
            yield from (line.decode(sys.stdin.encoding, "replace") for line in lines)
    if rest:
        yield rest.decode(sys.stdin.encoding, "replace")
