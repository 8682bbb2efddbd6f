"""What physically happens on a board, whatever the game and whatever the sensors."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Motion(Enum):
    """What a hand does to a piece at a cell."""

    GRIP = auto()
    """A hand takes hold of the piece where it stands."""
    LEAVE = auto()
    """The piece leaves the cell: lifted, slid, pushed or fallen."""
    ARRIVE = auto()
    """The piece reaches the cell, in a hand."""
    RELEASE = auto()
    """The hand lets go of the piece."""


class Gesture(NamedTuple):
    """One motion, at one time and cell, of a piece of this `kind`."""

    ms: int
    motion: Motion
    cell: int
    kind: int


@dataclass
class HandContacts:
    """Which gestures were made along the board and not through the air, by their index in the list."""

    passing: set[int] = field(default_factory=set)
    """Gestures that only say that a sliding piece crosses a cell."""
    slid: set[int] = field(default_factory=set)
    """Arrivals at the end of a slide."""
    pushes: dict[int, int] = field(default_factory=dict)
    """For each arrival that pushes a victim off, the victim's leaving."""


class Caption(NamedTuple):
    """A description of something untidy that hands or sensors did, from `ms` on."""

    ms: int
    text: str
