"""What is known of a board before its readings are followed."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hints:
    """It comes from earlier games, or from hindsight. Sets of cells are bit masks."""

    miss_rates: Mapping[int, float] = field(default_factory=dict)
    """For cells that have often missed a landing in earlier games: the share that they miss."""
    dead: int = 0
    """Cells that were dead when they were last used."""
    worked: int = 0
    """In a second look: the cells that read something, at any time."""
    left_standing: int = 0
    """On pads, with no rules: the cells where the last game's pieces still stand."""
    wide_until: float = -1
    """In a second look: the search is wide until this time."""
