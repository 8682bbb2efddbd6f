"""`piecetrack calibrate`: finds out how a board is wired, and writes its board file."""

import asyncio
import os
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, Unpack

import click

from piecetrack.cli.flags.port import PortFlags, board_for_game, board_game_flag, port_flags
from piecetrack.core.errors import FileError
from piecetrack.core.readings import Light
from piecetrack.core.text import printable
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.reader import read_board
from piecetrack.hardware.board_file.writer import write_board
from piecetrack.hardware.calibration.saved_answers import load_answers, save_answers
from piecetrack.hardware.calibration.wizard import Calibration
from piecetrack.hardware.connection import Connection
from piecetrack.hardware.driver import FIRST_READING_SECONDS
from piecetrack.hardware.protocols.base import ChannelState, Message, Scan
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.hardware.signals import CellStates, ConnectionStatus, PortError
from piecetrack.hardware.transports.registry import transport_class
from piecetrack.terminal.enter_key import EnterKey
from piecetrack.terminal.messages import warn

_TICK_SECONDS = 0.05
_FEWEST_ANSWERS_TO_SAVE = 12  # fewer are soon given again, and the board may be rewired meanwhile

_Inbox: TypeAlias = asyncio.Queue[ChannelState | Scan | PortError]


@click.command()
@port_flags
@board_game_flag
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="board.toml",
    show_default=True,
    help="The board file to write. One that is there is kept as FILE.bak.",
)
@click.option("--every-cell", is_flag=True, help="Infer nothing: ask for each cell.")
@click.option("--leds", is_flag=True, help="Also find the order of the LEDs.")
def calibrate(
    game: str | None, output: str, every_cell: bool, leds: bool, **flags: Unpack[PortFlags]
) -> None:
    """Find out how a board is wired, and write its board file.

    It asks you to put a piece on a few cells. All but the wiring of a --board file is kept.
    """
    board = board_for_game(flags, game)
    if leds and not (PROTOCOLS[board.wire].has_leds and transport_class(flags["port"] or "").has_leds):
        raise click.BadParameter("only a board that speaks the line format has LEDs", param_hint="--leds")
    _check_writable(output)
    answers_path = Path(f"{output}.unfinished")
    earlier = load_answers(answers_path)
    calibration = Calibration(board, every_cell=every_cell, leds=leds, earlier=earlier)
    board, port = asyncio.run(_calibrate(calibration, flags["port"], board, answers_path))
    backup = write_board(output, board)
    answers_path.unlink(missing_ok=True)
    _print(f"Wrote {output}." + (f" The file that was there is now {backup.name}." if backup else ""))
    read_board(output, board.layout)  # settings that were kept or given as flags may not fit together
    command = ["piecetrack", "run", "--port", port, "--board", output, *(["--game", game] if game else [])]
    _print(f"Next: {shlex.join(command)}")


def _check_writable(output: str) -> None:
    """Fail now, rather than when the user has done the work."""
    path = Path(os.path.realpath(output))
    if path.exists() and not path.is_file():
        raise FileError(output, None, "can't be written: it is not an ordinary file")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FileError(output, None, "can't be written: its folder is missing or read-only")


async def _calibrate(
    calibration: Calibration, port: str | None, board: Board, answers_path: Path
) -> tuple[Board, str]:
    """Returns the calibrated board, and the port that it was found on."""
    inbox: _Inbox = asyncio.Queue()

    def on_message(message: Message) -> None:
        if isinstance(message, ChannelState | Scan):
            inbox.put_nowait(message)

    def on_updates(updates: Sequence[CellStates | ConnectionStatus]) -> None:
        """The wiring is not known yet, so of these only the loss of the board means anything."""
        for update in updates:
            if isinstance(update, ConnectionStatus) and not update.connected:
                inbox.put_nowait(PortError(update.message))

    # With its channels listed, digits in a row are taken for a channel, even if a cell is named so.
    numbered = replace(board, channels=board.wiring)
    async with Connection(port, numbered, (), on_updates, on_message=on_message) as connection:
        if count := len(calibration.answers):
            _print(f"Going on from the {count} answers in {answers_path}. To start afresh, delete it.")
        display = _PromptDisplay(connection, len(board.led_order))
        try:
            return await _run_prompts(calibration, connection, inbox, display, answers_path), connection.port
        except (asyncio.CancelledError, KeyboardInterrupt, PortError):  # Ctrl-C cancels the task
            if answers_path.exists():
                path = printable(str(answers_path))
                print(f"\nThe answers are kept in {path}: run this again to go on.", file=sys.stderr)
            raise
        finally:
            display.show(None, "")


class _PromptDisplay:
    """Shows prompts on the board's own LEDs and display. The LEDs are left alone until one is to be lit."""

    def __init__(self, connection: Connection, led_count: int) -> None:
        self._connection = connection
        self._led_count = led_count
        self._leds: str | None = None

    def show(self, led: int | None, text: str) -> None:
        if led is not None or self._leds is not None:
            self._led_count = max(self._led_count, (led or 0) + 1)
            self._leds = "".join(Light.FIX if n == led else "0" for n in range(self._led_count))
        self._connection.show_leds(self._leds, text)


async def _run_prompts(
    calibration: Calibration,
    connection: Connection,
    inbox: _Inbox,
    display: _PromptDisplay,
    answers_path: Path,
) -> Board:
    began, enter = time.monotonic(), EnterKey()
    has_reading = has_warned = False
    saved = calibration.answers
    while True:
        if lines := calibration.take_messages():
            if len(answers := calibration.answers) >= _FEWEST_ANSWERS_TO_SAVE and answers != saved:
                save_answers(answers_path, saved := answers)
            display.show(calibration.prompt and calibration.prompt.led, calibration.caption)
            for line in lines:
                _print(line)
        if calibration.result is not None:
            return calibration.result
        if time.monotonic() - began > FIRST_READING_SECONDS and not has_reading and not has_warned:
            has_warned = True
            cause = (
                "nothing that the board sends is a reading" if connection.skipped else "the board is silent"
            )
            warn(f"{cause}: if moving a piece doesn't help, check --port, --baud and --wire")
        received = []
        with suppress(TimeoutError):
            async with asyncio.timeout(_TICK_SECONDS):
                received.append(await inbox.get())
        received += [inbox.get_nowait() for _ in range(inbox.qsize())]
        ms = round(1000 * (time.monotonic() - began))
        for item in received:
            if isinstance(item, PortError):
                raise item
            has_reading = True
            calibration.feed(ms, item)
        calibration.wait(ms)
        if enter.pressed():
            calibration.press_enter()


def _print(line: str) -> None:
    print(printable(line), flush=True)
