"""`piecetrack calibrate`: a piece put on a few cells in, a board file out."""

import os
import shlex
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Unpack

import click

from piecetrack.cli.flags.port import PortFlags, board_from, port_flags
from piecetrack.core.errors import FileError
from piecetrack.core.readings import Light
from piecetrack.core.text import printable
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file import read_board
from piecetrack.hardware.board_text import write_board
from piecetrack.hardware.calibration.dialogue import Calibration
from piecetrack.hardware.calibration.progress import load_progress, save_progress
from piecetrack.hardware.conversation import ASK_SECONDS, ASKS, PATIENCE_SECONDS
from piecetrack.hardware.ports import open_link
from piecetrack.hardware.serial_ports import find_port
from piecetrack.hardware.signals import Link, PortError, Scan
from piecetrack.terminal.enter_key import EnterKey
from piecetrack.terminal.messages import warn

_TICK_SECONDS = 0.05
_WORTH_KEEPING = 12  # answers. Fewer are soon given again, and the board may be rewired meanwhile


@click.command()
@port_flags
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
def calibrate(output: str, every_cell: bool, leds: bool, **flags: Unpack[PortFlags]) -> None:
    """Find out how a board is wired, and write its board file.

    It asks you to put a piece on a few cells. All but the wiring of a --board file is kept.
    """
    board = board_from(flags)
    if leds and (board.wire == "liboard" or flags["port"] in ("gpio", "mpr121")):
        raise click.BadParameter("only a board that speaks the line format has LEDs", param_hint="--leds")
    _check_writable(output)
    kept = Path(f"{output}.unfinished")
    earlier = load_progress(kept)
    port = flags["port"] or find_port()
    calibration = Calibration(board, every_cell=every_cell, leds=leds, earlier=earlier)
    with closing(open_link(port, board)) as link:
        if earlier:
            _tell(f"Going on from the {len(earlier)} answers in {kept}. To start afresh, delete it.")
        try:
            board = _converse(calibration, link, board, kept)
        except (KeyboardInterrupt, PortError):
            if kept.exists():
                print(
                    f"\nThe answers are kept in {printable(str(kept))}: run this again to go on.",
                    file=sys.stderr,
                )
            raise
    backup = write_board(output, board)
    kept.unlink(missing_ok=True)
    _tell(f"Wrote {output}." + (f" The file that was there is now {backup.name}." if backup else ""))
    read_board(output)  # settings that were kept or given as flags may not fit together
    _tell(f"Next: {shlex.join(['piecetrack', 'run', '--port', port, '--board', output])}")


def _check_writable(output: str) -> None:
    """Now, rather than when the user has done the work."""
    path = Path(os.path.realpath(output))
    if path.exists() and not path.is_file():
        raise FileError(output, None, "can't be written: it is not an ordinary file")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FileError(output, None, "can't be written: its folder is missing or read-only")


class _Panel:
    """The board's own LEDs and display."""

    def __init__(self, link: Link, leds: int) -> None:
        self._link = link
        self._leds = leds
        self._lit: int | None = None

    def show(self, led: int | None, text: str) -> None:
        if led != self._lit:
            self._lit = led
            self._leds = max(self._leds, (led or 0) + 1)
            self._link.light("".join(Light.FIX if n == led else "0" for n in range(self._leds)))
        self._link.say(text)


def _converse(calibration: Calibration, link: Link, board: Board, kept: Path) -> Board:
    panel, squares = _Panel(link, len(board.led_order)), board.size[0] * board.size[1]
    began, enter = time.monotonic(), EnterKey()
    asks = 0
    heard = scanned = complained = False
    saved = calibration.progress
    try:
        while True:
            if news := calibration.news():
                if len(progress := calibration.progress) >= _WORTH_KEEPING and progress != saved:
                    save_progress(kept, saved := progress)
                panel.show(calibration.question and calibration.question.led, calibration.caption)
                for line in news:
                    _tell(line)
            if calibration.result is not None:
                return calibration.result
            seconds = time.monotonic() - began
            if not scanned and asks < ASKS and seconds >= asks * ASK_SECONDS:  # opening resets many boards
                asks += 1
                link.ask_for_scan()
            if seconds > PATIENCE_SECONDS and not heard and not complained:
                complained = True
                cause = "nothing that the board sends is a reading" if link.skipped else "the board is silent"
                warn(f"{cause}: if moving a piece doesn't help, check --port, --baud and --wire")
            signals = link.read(_TICK_SECONDS)
            ms = round(1000 * (time.monotonic() - began))
            heard |= bool(signals)
            # A short one may be the tail of a scan that began before the port was open.
            scanned |= any(isinstance(signal, Scan) and len(signal.states) >= squares for signal in signals)
            for signal in signals:
                calibration.hear(ms, signal)
            calibration.wait(ms)
            if enter.pressed():
                calibration.press_enter()
    finally:
        with suppress(PortError):
            panel.show(None, "")


def _tell(line: str) -> None:
    print(printable(line), flush=True)
