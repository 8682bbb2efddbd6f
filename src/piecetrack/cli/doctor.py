"""`piecetrack doctor`: shows the raw sensors live, and says what is wrong with them."""

import asyncio
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeAlias, Unpack

import click

from piecetrack.cli.flags.capture import capture_file, capture_flag
from piecetrack.cli.flags.port import PortFlags, board_for_game, board_game_flag, port_flags
from piecetrack.cli.profile import profile_lines, show_profile
from piecetrack.core.readings import Light
from piecetrack.core.text import listed, printable
from piecetrack.formats.descriptions import format_time
from piecetrack.hardware.capture.writer import BoardCapture
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.diagnosis.diagnosis import Diagnosis, Health
from piecetrack.hardware.signals import CellStates, ConnectionStatus, PortError
from piecetrack.storage.reader import default_folder
from piecetrack.terminal.enter_key import EnterKey

_TICK_SECONDS = 0.1

_Inbox: TypeAlias = asyncio.Queue[Sequence[CellStates | ConnectionStatus]]


@click.command()
@port_flags
@capture_flag
@board_game_flag
@click.option("--seconds", type=click.FloatRange(0, min_open=True), metavar="N", help="Stop after this long.")
@click.option(
    "--data", metavar="DIR", help="Where the board's profile is kept. By default, your data folder."
)
@click.option(
    "--profile", "only_profile", is_flag=True, help="Show only what its games have shown of the sensors."
)
@click.option(
    "--forget", metavar="CELL", multiple=True, help="Forget the profile of a cell that is repaired."
)
def doctor(
    game: str | None,
    seconds: float | None,
    data: str | None,
    only_profile: bool,
    forget: tuple[str, ...],
    **flags: Unpack[PortFlags],
) -> None:
    """Show a board's sensors live, and name the faulty ones.

    Ctrl-C stops it and prints a summary. The exit status is 1 if a fault was found.
    With --profile or --forget, no board is needed.
    """
    folder = default_folder() if data is None else Path(data)
    if only_profile or forget:
        show_profile(folder, forget)
        return
    board = board_for_game(flags, game)
    diagnosis = Diagnosis(board)
    inbox: _Inbox = asyncio.Queue()
    capture = BoardCapture(file) if (file := capture_file()) else None
    connection = Connection(flags["port"], board, tuple(diagnosis.states), inbox.put_nowait, capture=capture)
    output: _DoctorOutput | None = None

    async def connect_and_watch() -> None:
        nonlocal output
        async with connection:
            output = _choose_output(diagnosis)
            await _watch(diagnosis, connection, inbox, output, seconds or math.inf)

    try:
        asyncio.run(connect_and_watch())
    except KeyboardInterrupt:
        if output is None:  # still connecting, so there is nothing to sum up
            raise
    finally:
        if output:
            output.close()
    if not diagnosis.has_readings:
        raise PortError(f"{connection.port} sent no reading that fits the board, so nothing was tested")
    print("", *map(printable, _summary(diagnosis, connection.skipped)), sep="\n")
    if lines := profile_lines(folder):
        print("", *lines, sep="\n")
    if diagnosis.findings():
        sys.exit(1)


class _DoctorOutput(Protocol):
    """Where the diagnosis is shown while it runs."""

    def status(self, ms: int, message: str) -> None: ...

    def draw(self, ms: int, changed: Sequence[str]) -> None: ...

    def close(self) -> None: ...


def _choose_output(diagnosis: Diagnosis) -> _DoctorOutput:
    if sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        from piecetrack.terminal.sensor_screen import SensorScreen

        return SensorScreen(diagnosis)
    return _SensorLines(diagnosis)


async def _watch(
    diagnosis: Diagnosis, connection: Connection, inbox: _Inbox, output: _DoctorOutput, seconds: float
) -> None:
    began, enter = time.monotonic(), EnterKey()
    ms = 0
    while time.monotonic() - began < seconds:
        updates: Sequence[CellStates | ConnectionStatus] = ()
        with suppress(TimeoutError):
            async with asyncio.timeout(_TICK_SECONDS):
                updates = await inbox.get()
        if not updates and inbox.empty():
            ms = round(1000 * (time.monotonic() - began))
            diagnosis.wait(ms)
        changed = []
        for item in updates:
            if isinstance(item, ConnectionStatus):
                output.status(ms, item.message)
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
        # Drawing is slow. On the loop it would delay readings, and the diagnosis depends on their timing.
        await asyncio.to_thread(output.draw, ms, changed)


class _SensorLines:
    """Plain lines, for a pipe or a file."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self._diagnosis = diagnosis
        self._printed: list[tuple[str, str]] = []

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
            if line not in self._printed:
                self._print(ms, *line)
        self._printed = lines

    def close(self) -> None:
        sys.stdout.flush()

    def _print(self, ms: int, topic: str, text: str) -> None:
        print(f"{format_time(ms)}  {topic:5}  {printable(text)}", flush=True)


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
