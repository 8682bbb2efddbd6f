"""Writing a board file."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path

from piecetrack.core.errors import FileError
from piecetrack.core.readings import Sensor
from piecetrack.formats.files import replace_file
from piecetrack.hardware.board import Board, TouchChip

VERSION = 2
"""Version 2 added named cells and tags. A board with neither is written as version 1."""

_NAMES_IN_A_ROW = 8


def board_text(board: Board) -> str:
    """TOML that reads back as the same board."""
    return "".join(f"{line}\n" for line in _lines(board))


def write_board(path: str | os.PathLike[str], board: Board) -> Path | None:
    """Write the file whole or not at all. Returns the backup made of a different file that was there."""
    data = board_text(board).encode()
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise FileError(os.fspath(path), None, "can't be written: it is not an ordinary file")
        backup = _back_up(target) if target.exists() and target.read_bytes() != data else None
        replace_file(target, data)
    except OSError as error:
        raise FileError(os.fspath(path), None, f"can't be written: {error.strerror}") from None
    return backup


def _back_up(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    shutil.copy2(path, backup)
    return backup


def _lines(board: Board) -> Iterator[str]:
    yield "# A board, for `piecetrack run --board`."
    yield f"version = {VERSION if board.has_named_cells or board.sensor == Sensor.TAG else 1}"
    yield f'sensor = "{board.sensor}"'
    yield f'storage = "{board.storage}"'
    width = _NAMES_IN_A_ROW if board.has_named_cells else board.size[0]
    if not board.has_named_cells:
        yield 'size = "{}x{}"'.format(*board.size)
    yield f'wire = "{board.wire}"'
    if board.baud is not None:
        yield f"baud = {board.baud}"
    yield f"lcd_columns = {board.lcd_columns}"
    if board.channels:
        yield "\n# The cell on each channel. A dash is a channel with no cell."
        yield from _rows("channels", board.channels, 12 if board.mpr121 else width)
        wired = set(board.channels)
        if unwired := [cell for cell in board.squares if cell not in wired]:
            yield f"\n# Squares with no channel.\nunwired = {json.dumps(unwired, ensure_ascii=False)}"
    if board.inverted:
        every = board.inverted == {channel for channel, cell in enumerate(board.wiring) if cell}
        yield "\n# Channels that send 1 for an empty cell."
        yield f"inverted = {json.dumps('all' if every else sorted(board.inverted))}"
    if board.leds:
        yield "\n# The cell under each LED."
        yield from _rows("leds", board.leds, width)
    if board.slots:
        yield "\n# Where storage lies: [x, y] in squares from the centre of a1.\n[slots]"
        yield from (f"{_quoted(name)} = [{x!r}, {y!r}]" for name, (x, y) in board.slots.items())
    if board.gpio:
        yield f"\n# BCM pin numbers.\n[gpio]\nrows = {list(board.gpio.rows)}"
        yield f"columns = {list(board.gpio.columns)}"
    if board.mpr121:
        yield f"\n[mpr121]\ntouch = {board.mpr121.touch}\nrelease = {board.mpr121.release}\nchips = ["
        yield from map(_chip, board.mpr121.chips)
        yield "]"
    if board.gantry:
        yield "\n# Machine coordinates and lengths in mm, feeds in mm a minute, dwell in seconds.\n[gantry]"
        for key, value in asdict(board.gantry).items():
            if value is not None:
                yield f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _rows(key: str, cells: Sequence[str | None], width: int) -> Iterator[str]:
    yield f"{key} = ["
    for first in range(0, len(cells), width):
        row = cells[first : first + width]
        names = " ".join(f"{cell or '-':2}" for cell in row)
        yield f"    {_quoted(names)},  # {first}-{first + len(row) - 1}"
    yield "]"


def _chip(chip: TouchChip) -> str:
    behind = f", multiplexer = 0x{chip.multiplexer:02X}, branch = {chip.branch}" if chip.multiplexer else ""
    return f"    {{ address = 0x{chip.address:02X}, bus = {chip.bus}{behind} }},"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
