"""Runs a compiled sketch on a simulated Uno, whose serial port is a pseudo-terminal."""

import os
import subprocess
import tty
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from simavr.build import Sketch


class Uno:
    """A simulated Uno with its sensors and displays. Its time passes only during `run`.

    `port` is the serial port for a host to open, and `ms` is the time since power-on. `lit` and `lcd` are the
    LEDs that were on and the LCD's text at the end of the last `run`.
    """

    def __init__(self, bench: subprocess.Popen[str], host_end: int) -> None:
        self.port = os.ttyname(host_end)
        self.ms = 0.0
        self.lit: set[int] = set()
        self.lcd = self.second_line = ""
        self._bench = bench
        self._host_end = host_end

    def set(self, channels: Iterable[int], closed: bool) -> None:
        """Close or open switches, or touch or release pads."""
        self._bench.stdin.writelines(f"set {channel} {closed:d}\n" for channel in channels)

    def plug(self, parts: Iterable[str], plugged: bool = True) -> None:
        """Fit or remove the I2C parts that bench.c lists. Either way, a part loses its state."""
        self._bench.stdin.writelines(f"plug {part} {plugged:d}\n" for part in parts)

    def run(self, ms: float) -> None:
        """Run the sketch for this much simulated time."""
        self.ms += ms
        print(f"until {round(self.ms * 1000)}\ndisplays", file=self._bench.stdin, flush=True)
        # simavr prints messages too, so the bench starts its reply with "=".
        displays = next((line[1:] for line in self._bench.stdout if line.startswith("=")), None)
        assert displays is not None, "the bench has stopped"
        self.lit = {led for led in range(64) if displays[led] == "1"}
        self.lcd, self.second_line = displays[64:80].rstrip(), displays[80:].rstrip()

    def send(self, sent: bytes) -> None:
        os.write(self._host_end, sent)

    def exchange(self, sent: bytes = b"", ms: float = 100) -> list[str]:
        """Act as the host: send bytes, run for `ms`, and return the board's lines that were not yet read."""
        self.send(sent)
        self.run(ms)
        received = b""
        with suppress(BlockingIOError):
            while True:
                received += os.read(self._host_end, 4096)
        *lines, unfinished = received.decode("ascii").split("\n")
        assert not unfinished
        return lines


@contextmanager
def power_on(bench: Path, sketch: Sketch) -> Iterator[Uno]:
    """Start the sketch on a new Uno, and stop the bench on leaving the block."""
    board_end, host_end = os.openpty()
    tty.setraw(host_end)
    os.set_blocking(host_end, False)
    try:
        with subprocess.Popen(
            [bench, sketch.elf, str(board_end)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            pass_fds=[board_end],
        ) as process:
            try:
                yield Uno(process, host_end)
            finally:
                process.kill()
    finally:
        os.close(board_end)
        os.close(host_end)
