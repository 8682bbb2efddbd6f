"""A progress bar that appears only on a terminal, and only once the work has taken a second."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from piecetrack.core.readings import Reading
from piecetrack.core.text import printable
from piecetrack.formats.trace import Trace

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_S = 1.0
_REDRAW_S = 0.1


class ProgressBar:
    """Shows how far a number of traces have been read."""

    def __init__(self, traces: int) -> None:
        self._traces = traces
        self._due = time.monotonic() + _DELAY_S
        self._bar: Progress | None = None

    def watch(self, trace: Trace, path: str, done: int) -> Iterable[Reading]:
        """Pass on a trace's readings, updating the bar meanwhile. `done` traces came before this one."""
        return self._watched(trace, path, done) if sys.stderr.isatty() else trace

    def hide(self) -> None:
        """Clear the line for other output. The bar comes back with the next readings."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _watched(self, trace: Trace, path: str, done: int) -> Iterator[Reading]:
        for reading in trace:
            if time.monotonic() >= self._due:
                self._draw(path, done + (trace.bytes_read / trace.size if trace.size else 0))
                self._due = time.monotonic() + _REDRAW_S
            yield reading

    def _draw(self, path: str, done: float) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        if self._bar is None:
            self._bar = Progress(
                BarColumn(),
                TaskProgressColumn(),
                TextColumn("{task.description}", markup=False),
                console=Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(printable(path), total=self._traces, completed=int(done))
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, description=printable(path), refresh=True)
