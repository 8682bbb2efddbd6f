"""`piecetrack doctor`: the raw sensors, live, and what is wrong with them."""

import math
import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Protocol, Unpack

import click

from piecetrack.cli.flags.port import PortFlags, board_from, port_flags
from piecetrack.core.readings import Light
from piecetrack.core.text import printable
from piecetrack.formats.phrases import clock
from piecetrack.hardware.board_checks import listed
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.diagnosis.diagnosis import Diagnosis, Health
from piecetrack.hardware.signals import CellStates, ConnectionStatus, PortError
from piecetrack.terminal.enter_key import EnterKey

_TICK_SECONDS = 0.1


@click.command()
@port_flags
@click.option("--seconds", type=click.FloatRange(0, min_open=True), metavar="N", help="Stop after this long.")
def doctor(seconds: float | None, **flags: Unpack[PortFlags]) -> None:
    """Show a board's sensors live, and name the faulty ones.

    Ctrl-C stops it and prints a summary. The exit status is 1 if a fault was found.
    """
    board = board_from(flags)
    diagnosis = Diagnosis(board)
    inbox: SimpleQueue[Sequence[CellStates | ConnectionStatus]] = SimpleQueue()
    with Connection(flags["port"], board, tuple(diagnosis.states), inbox.put) as connection:
        view: _View = _Log(diagnosis)
        if sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
            from piecetrack.terminal.sensor_screen import SensorScreen

            view = SensorScreen(diagnosis, board.size)
        try:
            with suppress(KeyboardInterrupt):
                _watch(diagnosis, connection, inbox, view, seconds or math.inf)
        finally:
            view.close()
    if not diagnosis.heard:
        raise PortError(f"{connection.port} sent no reading that fits the board, so nothing was tested")
    print("", *map(printable, _summary(diagnosis, connection.skipped)), sep="\n")
    if diagnosis.findings():
        sys.exit(1)


class _View(Protocol):
    def status(self, ms: int, message: str) -> None: ...

    def draw(self, ms: int, changed: Sequence[str]) -> None: ...

    def close(self) -> None: ...


def _watch(
    diagnosis: Diagnosis,
    connection: Connection,
    inbox: SimpleQueue[Sequence[CellStates | ConnectionStatus]],
    view: _View,
    seconds: float,
) -> None:
    began, enter = time.monotonic(), EnterKey()
    ms = 0
    while time.monotonic() - began < seconds:
        try:
            heard = inbox.get(timeout=_TICK_SECONDS)
        except Empty:
            heard = ()
            ms = round(1000 * (time.monotonic() - began))
            diagnosis.wait(ms)
        changed = []
        for item in heard:
            if isinstance(item, ConnectionStatus):
                view.status(ms, item.message)
                continue
            ms = max(ms, round(1000 * (item.arrived - began)))
            for cell, state in item.states.items():
                if state != diagnosis.states[cell]:
                    changed.append(cell)
                diagnosis.feed(ms, cell, state)
        if enter.pressed():
            diagnosis.declare_all_tried()
        # Each LED follows its own sensor, which tests the LEDs and their order too.
        connection.show(
            {cell: Light.FIX for cell, state in diagnosis.states.items() if state != "0"}, "Doctor"
        )
        view.draw(ms, changed)


class _Log:
    """Plain lines, for a pipe or a file."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self._diagnosis = diagnosis
        self._told: list[tuple[str, str]] = []

    def status(self, ms: int, message: str) -> None:
        self._print(ms, "board", message)

    def draw(self, ms: int, changed: Sequence[str]) -> None:
        diagnosis = self._diagnosis
        health = diagnosis.health()
        cells: dict[str, list[str]] = {}
        for cell in dict.fromkeys(changed):
            if health[cell] != Health.FLICKERING:
                cells.setdefault(diagnosis.states[cell], []).append(cell)
        for state, names in cells.items():
            self._print(ms, "read", f"{state} on {' '.join(names)}")
        lines = [("fault", str(finding)) for finding in diagnosis.findings()]
        lines.append(("next", diagnosis.instruction()))
        for line in lines:
            if line not in self._told:
                self._print(ms, *line)
        self._told = lines

    def close(self) -> None:
        sys.stdout.flush()

    def _print(self, ms: int, topic: str, text: str) -> None:
        print(f"{clock(ms)}  {topic:5}  {printable(text)}", flush=True)


def _summary(diagnosis: Diagnosis, skipped: int) -> list[str]:
    health = diagnosis.health()
    counts = Counter(health.values())
    lines = [
        f"{len(health)} cells: "
        + ", ".join(f"{counts[kind]} {kind}" for kind in Health if counts[kind])
        + "."
    ]
    lines += [str(finding) for finding in diagnosis.findings()] or ["No fault found."]
    if untested := [cell for cell in health if health[cell] == Health.UNTESTED]:
        lines.append(f"Untested: {listed(untested, 16)}.")
    if diagnosis.diode_trial():
        lines.append("Not tested for diodes.")
    if skipped:
        lines.append(f"Lines or frames that made no sense: {skipped}. A few are usual as a board starts.")
    return lines
