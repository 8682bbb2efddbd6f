"""`piecetrack boards`: what is plugged in or in range, and the command for each."""

import asyncio
import shlex
import subprocess
import sys
from collections.abc import Awaitable

import click

from piecetrack.core.text import printable
from piecetrack.hardware.board import DEFAULT_WIRE
from piecetrack.hardware.discovery import FoundBoard, bluetooth_boards, hid_boards, serial_boards
from piecetrack.hardware.signals import PortError

_NONE_FOUND = (
    "No board was found. Use a cable that carries data, or switch the board on and close any app that is "
    "using it.\nTo try piecetrack with no board, run: piecetrack demo"
)


@click.command()
@click.option(
    "--seconds",
    type=click.IntRange(0, 120),
    default=5,
    show_default=True,
    metavar="N",
    help="How long to listen for Bluetooth boards. With 0, Bluetooth is not used.",
)
def boards(seconds: int) -> None:
    """List the boards on USB and Bluetooth, each with the command that follows it.

    Nothing is connected to, so no game is disturbed.
    """
    if not asyncio.run(_list_all(seconds)):
        print(f"\n{_NONE_FOUND}")


async def _list_all(seconds: int) -> int:
    count = await _list("USB serial ports", serial_boards()) + await _list("USB HID", hid_boards())
    return count + await _list("Bluetooth", bluetooth_boards(seconds)) if seconds else count


async def _list(title: str, search: Awaitable[list[FoundBoard]]) -> int:
    """Returns how many were found. A search that fails does not stop the others."""
    print(f"{title}:", flush=True)
    try:
        found = await search
    except PortError as error:
        print(f"  not searched: {printable(str(error))}")
        return 0
    for board in found:
        print(*map(printable, _lines(board)), sep="\n")
    if not found:
        print("  none")
    return len(found)


def _lines(board: FoundBoard) -> list[str]:
    lines = [f"  {board.name}" + ("" if board.is_certain else ", which may be any device")]
    for wire in board.wires:
        words = [
            "piecetrack",
            "run",
            *(("--wire", wire) if wire != DEFAULT_WIRE else ()),
            "--port",
            board.port,
        ]
        command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
        make = "a home-made board" if wire == DEFAULT_WIRE else f"a {wire.capitalize()}"
        lines.append(f"    {command}" if board.is_certain else f"    if it is {make}: {command}")
    return lines
