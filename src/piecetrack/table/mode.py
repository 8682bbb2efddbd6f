"""What a table is doing."""

from enum import StrEnum


class Mode(StrEnum):
    """What a table is doing. Each value is the name that the API gives."""

    WAITING = "waiting"
    """For the pieces to stand at the start."""
    SET_UP = "set-up"
    PLAY = "play"
    OVER = "over"
    MATCHING = "matching"
    """The game has changed, and the board is being made to match it."""
    REVIEW = "review"
