"""Compiles the sketches, and the bench: the C program in this folder that runs a sketch in simavr."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from paths import ROOT
from programs import need_file, need_program

FIRMWARE = ROOT / "firmware"


class Sketch(NamedTuple):
    """A compiled sketch, and the compiler's output."""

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
