"""Builds the sketches, and runs them on a simulated Uno whose serial port is a pty."""

import os
import subprocess
import tty
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from programs import need_file, need_program

FIRMWARE = Path(__file__).parents[3] / "firmware"


class Sketch(NamedTuple):
    elf: Path
    log: str


def build_sketch(name: str, folder: Path) -> Sketch:
    need_file("/usr/share/arduino/hardware/arduino/avr", "arduino-core-avr")
    need_program("avr-g++", "gcc-avr")
    log = _build(
        need_program("arduino-builder", "arduino-builder"),
        *("-compile", "-warnings", "all", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        # Debian's core uses this macro, and Debian's avr-gcc doesn't define it for C++.
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        *("-libraries", FIRMWARE / "libraries"),
        *("-build-path", folder, FIRMWARE / name / f"{name}.ino"),
    )
    return Sketch(folder / f"{name}.ino.elf", log)


def build_bench(folder: Path) -> Path:
    _build(
        need_program("cc", "gcc"),
        *("-O2", "-Wall", "-Werror", "-isystem", need_file("/usr/include/simavr", "libsimavr-dev")),
        *sorted(Path(__file__).parent.glob("*.c")),
        *("-lsimavr", "-o", folder / "bench"),
    )
    return folder / "bench"


def _build(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Uno:
    """Its time stands still between calls of `run`."""

    def __init__(self, bench: subprocess.Popen[str], host_end: int) -> None:
        self.port = os.ttyname(host_end)
        self.ms = 0.0
        self.lit: set[int] = set()
        self.lcd = ""
        self._bench = bench
        self._host_end = host_end

    def set(self, channels: Iterable[int], closed: bool) -> None:
        self._bench.stdin.writelines(f"set {channel} {closed:d}\n" for channel in channels)

    def plug(self, parts: Iterable[str], plugged: bool = True) -> None:
        self._bench.stdin.writelines(f"plug {part} {plugged:d}\n" for part in parts)

    def run(self, ms: float) -> None:
        self.ms += ms
        print(f"until {round(self.ms * 1000)}\nlook", file=self._bench.stdin, flush=True)
        # simavr has things of its own to say.
        seen = next((line[1:] for line in self._bench.stdout if line.startswith("=")), None)
        assert seen is not None, "the bench has stopped"
        self.lit = {led for led in range(64) if seen[led] == "1"}
        self.lcd = seen[64:].rstrip()

    def send(self, sent: bytes) -> None:
        os.write(self._host_end, sent)

    def talk(self, sent: bytes = b"", ms: float = 100) -> list[str]:
        """Stand in for the host: send, let time pass, and return the lines not yet read."""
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
