"""Recover every move, and which piece made it, from a cheap sensor game board.

The names in `__all__` are the public library, as docs/library.md describes it. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from piecetrack.core.errors import (
    CommandError,
    FileError,
    IdentityError,
    JournalError,
    PiecetrackError,
    ReadingError,
    SetupError,
)
from piecetrack.core.layout import Cell
from piecetrack.core.readings import Light, Reading
from piecetrack.decoder.decoder import Decoder, decode
from piecetrack.formats.jsonl import event_to_json, game_to_json
from piecetrack.formats.trace import open_trace
from piecetrack.games.chess.tracker import SLOT_NONE, SLOT_UNKNOWN, PieceTracker, StartingSlot
from piecetrack.games.rulebook import Play, Rulebook, Turn
from piecetrack.planner.drags import Drag, GantryError
from piecetrack.record.events import (
    Began,
    Disagreed,
    Doubted,
    Dropped,
    Ended,
    Event,
    FalseStart,
    Faulted,
    Flagged,
    Lifted,
    Moved,
    Noted,
    Placed,
    Removed,
    Unseated,
    Withdrawn,
)
from piecetrack.record.game import Aside, Fault, Game, Move, Unexplained, Variation
from piecetrack.record.setup import Picture, Setup

__all__ = [
    "SLOT_NONE",
    "SLOT_UNKNOWN",
    "Aside",
    "Began",
    "Cell",
    "CommandError",
    "Decoder",
    "Disagreed",
    "Doubted",
    "Drag",
    "Dropped",
    "Ended",
    "Event",
    "FalseStart",
    "Fault",
    "Faulted",
    "FileError",
    "Flagged",
    "Game",
    "GantryError",
    "IdentityError",
    "Journal",
    "JournalError",
    "Lifted",
    "Light",
    "Move",
    "Moved",
    "Noted",
    "Picture",
    "PieceTracker",
    "PiecetrackError",
    "Placed",
    "Planner",
    "Play",
    "PortError",
    "Question",
    "Reading",
    "ReadingError",
    "Removed",
    "Rulebook",
    "Session",
    "Setup",
    "SetupError",
    "StartingSlot",
    "Table",
    "Turn",
    "Unexplained",
    "Unseated",
    "Variation",
    "Withdrawn",
    "__version__",
    "decode",
    "event_to_json",
    "game_to_json",
    "game_to_pgn",
    "game_to_text",
    "open_trace",
    "read_game_file",
]

if TYPE_CHECKING:
    from piecetrack.formats.game_file import read_game_file
    from piecetrack.formats.game_records import game_to_pgn, game_to_text
    from piecetrack.hardware.signals import PortError
    from piecetrack.plugins.gantry.planner import Planner
    from piecetrack.plugins.port.session import PortSession as Session
    from piecetrack.storage.journal import Journal
    from piecetrack.table.questions import Question
    from piecetrack.table.table import Table

    __version__: str
else:
    # These need slow imports. Type checkers must not see `__getattr__`, or any name would pass.
    _HOMES = {
        "game_to_pgn": "formats.game_records",
        "game_to_text": "formats.game_records",
        "Journal": "storage.journal",
        "Planner": "plugins.gantry.planner",
        "PortError": "hardware.signals",
        "Question": "table.questions",
        "read_game_file": "formats.game_file",
        "Session": "plugins.port.session:PortSession",
        "Table": "table.table",
    }

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            module, _, own_name = _HOMES[name].partition(":")
            return getattr(import_module(f"{__name__}.{module}"), own_name or name)
        if name == "__version__":
            from importlib.metadata import version

            return version("piecetrack")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
