"""What the user may give an engine besides its level."""

from collections.abc import Mapping
from dataclasses import dataclass, field

NO_CHESS960 = "{} can't play Chess960, as it has no option UCI_Chess960"


@dataclass(frozen=True)
class EngineSettings:
    """They come only from the command line, since they can name programs and files."""

    arguments: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    """UCI options, by name."""
    nodes: int | None = None
    """How many positions to search for each move, in place of the level's depth and time."""
