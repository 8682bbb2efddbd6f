"""What sensors report, and what LEDs show."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from piecetrack.core.layout import PAD


class Sensor(StrEnum):
    """What a board's cells sense: that a piece is there, that it is held, its colour, its kind or its tag."""

    PRESENCE = "presence"
    TOUCH = "touch"
    COLOUR = "colour"
    PIECE = "piece"
    TAG = "tag"


class Storage(StrEnum):
    """What senses the pieces that are off the board: nothing, one pad for all, or a slot for each."""

    NONE = "none"
    OFFBOARD = "offboard"
    SLOTS = "slots"


class Reading(NamedTuple):
    """What one cell reports from `ms` on, such as `Reading(11400, "e4", "1")`."""

    ms: int
    cell: str
    state: str


STATES = {
    Sensor.PRESENCE: "01",
    Sensor.TOUCH: "01",
    Sensor.COLOUR: "0wb",
    Sensor.PIECE: "0PNBRQKpnbrqk",
    Sensor.TAG: "0",
}
"""The states that a square can report, apart from tags. Storage, often simpler, may also report `1`."""

FAINT = {f"0.{tenths}": tenths for tenths in range(10)}
"""States of an analogue sensor that reads no piece: how near it comes to reading one, in tenths.

They are evidence for the decoder alone. To everything else, and in a `Scan`, such a cell reads `0`.
"""
NOT_FAINT = "0.0"
SENSORS_WITH_FAINT = (Sensor.PRESENCE, Sensor.COLOUR)

Scan = tuple[str, ...]
"""The state of every cell."""

TAG_ID = re.compile(r"(?!0$)[0-9A-Z_]{1,32}")
"""A tag's id, as `tag_id` spells it."""


def plain(state: str) -> str:
    """The state, with `0` for a faint one."""
    return "0" if state in FAINT else state


def tag_id(text: str) -> str:
    """One spelling of an id that readers print in many: `04:a2:24` is `04A224`."""
    return re.sub(r"[\s:-]", "", text).upper()


def tags_in(state: str) -> list[str]:
    """The ids that a tag sensor reads."""
    return [] if state == "0" else state.split("+")


def tag_state(tags: Iterable[str]) -> str:
    """What a tag sensor reports for these ids."""
    return "+".join(tags) or "0"


def as_bytes(scan: Sequence[str]) -> bytes:
    """One byte for each cell. A cell that reads tags is `1`."""
    return "".join([state if len(state) == 1 else "1" for state in scan]).encode()


def state_for_piece(sensor: Sensor, colour: str, letter: str, cell: str | None = None) -> str:
    """What a sensor reads while it senses a piece. A touch sensor does so only while the piece is held.

    `colour` is `w` or `b`, and `letter` is the piece's kind as in a FEN. The `cell` matters only if it is
    the off-board pad, which tells no pieces apart.
    """
    if cell == PAD or sensor in (Sensor.PRESENCE, Sensor.TOUCH):
        return "1"
    return colour if sensor == Sensor.COLOUR else letter


class Light(StrEnum):
    """Why a cell's LED is lit. Each value is its character on the wire, where `0` is dark."""

    DESTINATION = "1"
    """The piece in hand may go here."""
    FIX = "2"
    """The cell differs from the game."""
    FROM = "3"
    """The origin of a move that the player is to make on the board."""
    TO = "4"
    """The target of that move."""
