"""What a session sends out, and the listeners that receive it."""

from collections.abc import Sequence
from dataclasses import dataclass

from piecetrack.formats.backlog_lines import BoardMoment
from piecetrack.hardware.signals import ConnectionStatus
from piecetrack.record.events import Event
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.view import View


@dataclass(frozen=True)
class Update:
    """A snapshot of a table. Every move and command in it is on disk."""

    view: View
    stored_game: StoredGame
    """The game in progress, even while another is on show."""
    last_played: StoredGame | None
    """The same once it has a move, and until then the game before."""
    now: int
    events: Sequence[Event]
    """Those since the last update."""
    connection_reports: Sequence[ConnectionStatus]
    """Those since the last update."""
    connection: ConnectionStatus
    storage_error: str | None
    """Why nothing can be stored. Until it can, the view stands still and events are held back."""
    earlier_games: Sequence[StoredGame] = ()
    """The games before the one in progress that have changed since the last update, as by an edit."""

    @property
    def board_remarks(self) -> list[str]:
        """What a board that is connected has to tell a player."""
        return [each.message for each in self.connection_reports if each.connected and not each.is_comment]

    @property
    def trouble(self) -> str | None:
        """Why moves can't be announced just now."""
        return self.storage_error or (None if self.connection.connected else "The board is not connected")


class Listener:
    """Receives what a session sends out. Its methods run on the session's loop, so they must not block."""

    def on_update(self, update: Update) -> None:
        """The table has changed."""

    def on_message(self, text: str, topic: str) -> None:
        """A plug-in tells the user something. The topic is `news`, or `hand` for a simulated gesture."""

    def on_stored(self, moment: BoardMoment) -> None:
        """All that a board with a backlog had read by then is on disk, and it has asked to be told."""

    def on_plugin_status(self) -> None:
        """What some plug-in's `status` returns has changed."""
