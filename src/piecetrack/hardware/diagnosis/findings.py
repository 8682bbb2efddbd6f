"""Describes defects. Cells that fail together are put down to the wire or chip that they share."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from piecetrack.core.readings import Sensor
from piecetrack.core.text import listed
from piecetrack.hardware.board import PADS_PER_CHIP, Board

_SHORTEST_LINE = 3
_MOST_LONE = 3  # cells that get a finding each
_MULTIPLEXER_INPUTS = 16


class Defect(StrEnum):
    """A kind of thing that can be wrong with sensors."""

    DEAD = "dead"
    STUCK = "stuck"
    FLICKERING = "flickering"
    GHOSTING = "ghosting"
    INVERTED = "inverted"


class Finding(NamedTuple):
    """One defect, the cells that have it, and what to do about it."""

    defect: Defect
    cells: tuple[str, ...]
    summary: str
    advice: str

    def __str__(self) -> str:
        return f"{self.summary}. {self.advice}"


_SWITCH_ADVICE = {
    Defect.DEAD: "Check its joints and its diode's direction, and try a stronger magnet or the other pole.",
    Defect.STUCK: "Unless a piece stands there, look for a solder bridge, a stuck reed or a stray magnet.",
    Defect.FLICKERING: "Look for a loose joint, a missing pull-up resistor or a piece far off centre.",
}
_PAD_ADVICE = {
    Defect.DEAD: "Check the pad's wire, or lower the touch threshold.",
    Defect.STUCK: "Look for a short from the pad's wire, and restart the board with no hand near it.",
    Defect.FLICKERING: "Shorten the pad's wire, keep it clear of the others, or raise the touch threshold.",
}
_READER_ADVICE = {
    Defect.DEAD: "Check its antenna and its reader's wires, and try another tag.",
    Defect.STUCK: "Unless a piece stands there, look for a stray tag, or a reader that keeps its last id.",
    Defect.FLICKERING: "Look for metal or another live antenna near its own, or a tag far off centre.",
}
_ADVICE = {Sensor.TOUCH: _PAD_ADVICE, Sensor.TAG: _READER_ADVICE}
_SHARED_ADVICE = {
    Defect.DEAD: "Check the wire, pin or chip that they share, and its number in the firmware.",
    Defect.STUCK: "Look for a short on the wire that they share, or its missing pull-up resistor.",
    Defect.FLICKERING: "Check the connector and the pull-up resistor that they share, or scan more slowly.",
}


def matrix_width(board: Board) -> int:
    """Channels in one row of the electrical matrix. Only a Raspberry Pi's is known; others are guessed."""
    if board.gpio:
        return len(board.gpio.columns)
    return PADS_PER_CHIP if board.sensor == Sensor.TOUCH else board.size[0]


def findings_of(defect: Defect, cells: Sequence[str], board: Board) -> Iterator[Finding]:
    """The findings for all the cells that have this defect."""
    if not cells:
        return
    if defect == Defect.INVERTED:
        advice = "If the board is empty, its channels are inverted: run `piecetrack calibrate`."
        yield Finding(defect, tuple(cells), "Nearly every square reads occupied", advice)
    elif defect == Defect.GHOSTING:
        advice = "Every switch of a matrix needs its own diode, and all must point the same way."
        yield Finding(defect, tuple(cells), f"Ghosting: one piece switches {listed(cells)} together", advice)
    else:
        failed, left = set(cells), set(cells)
        for name, line in _lines(board):
            if len(line) >= _SHORTEST_LINE and failed.issuperset(line) and len(left.intersection(line)) > 1:
                left -= set(line)
                yield Finding(defect, tuple(line), f"{name} is {defect}", _SHARED_ADVICE[defect])
        advice = _ADVICE.get(board.sensor, _SWITCH_ADVICE)[defect]
        lone = tuple(cell for cell in cells if cell in left)
        if len(lone) > _MOST_LONE:
            yield Finding(defect, lone, f"Each of {' '.join(lone)} is {defect}", advice)
            return
        for cell in lone:
            channel = f" (channel {board.channels.index(cell)})" if cell in board.channels else ""
            yield Finding(defect, (cell,), f"{cell}{channel} is {defect}", advice)


def _lines(board: Board) -> Iterator[tuple[str, list[str]]]:
    """Groups of cells with a wire or a chip in common, the most specific name first."""
    wiring, width = board.wiring, matrix_width(board)

    def electrical(name: str, channels: range) -> tuple[str, list[str]]:
        cells = [cell for channel in channels if channel < len(wiring) and (cell := wiring[channel])]
        numbers = f"{channels[0]}, {channels[0] + channels.step}, ..." if channels else ""
        return f"{name} (channels {numbers}: {listed(cells, _MULTIPLEXER_INPUTS)})", cells

    def runs(name: str, length: int) -> Iterator[tuple[str, list[str]]]:
        for number, first in enumerate(range(0, len(wiring), length)):
            yield electrical(f"{name} {number}", range(first, first + length))

    if board.gpio:
        for row, pin in enumerate(board.gpio.rows):
            yield electrical(f"The matrix row on pin {pin}", range(row * width, (row + 1) * width))
        for column, pin in enumerate(board.gpio.columns):
            yield electrical(f"The matrix column on pin {pin}", range(column, len(wiring), width))
    touch = board.sensor == Sensor.TOUCH
    yield from runs("Chip", PADS_PER_CHIP) if touch else runs("Multiplexer", _MULTIPLEXER_INPUTS)
    if board.has_named_cells:
        return
    squares = [cell for cell in board.squares if cell in wiring]
    for rank in range(1, board.size[1] + 1):
        yield f"Row {rank}", [cell for cell in squares if cell[1:] == str(rank)]
    for letter in sorted({cell[0] for cell in squares}):
        yield f"Column {letter}", [cell for cell in reversed(squares) if cell[0] == letter]
    if not touch:
        yield from runs("Matrix row", width)
        for step in (width, _MULTIPLEXER_INPUTS):
            for column in range(step):
                yield electrical(f"Matrix column {column}", range(column, len(wiring), step))
