"""What a transport needs to know besides the name of its port."""

from dataclasses import dataclass

from piecetrack.hardware.board import GpioMatrix, TouchChips


@dataclass(frozen=True)
class PortSettings:
    """Each transport uses its own fields and ignores the rest.

    A protocol gives the values that suit its make of board, and the board file overrides them.
    """

    baud: int = 115200
    gpio: GpioMatrix | None = None
    mpr121: TouchChips | None = None
