"""What the table asks of the player, as messages for the chess program to show."""

from collections.abc import Callable

from piecetrack.server.update import Listener, Update
from piecetrack.table.mode import Mode


class ProgramMessages(Listener):
    """Tells of each new prompt, of the board's connection, and of a disk that fails."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._standing: list[str] = []
        """What still holds, of all that has been told."""

    def on_update(self, update: Update) -> None:
        view, connection = update.view, update.connection
        is_wrong = view.fixes or view.unseated or view.unfinished
        asks = is_wrong or view.instructions or view.mode in (Mode.WAITING, Mode.REVIEW)
        reports = [each.message for each in update.connection_reports]
        trouble = [] if connection.connected else [connection.message]
        standing = [*trouble, *filter(None, (update.storage_error, view.prompt if asks else None))]
        for text in dict.fromkeys((*reports, *standing)):
            if text not in self._standing:
                self._tell(text)
        self._standing = standing

    def on_message(self, text: str, topic: str) -> None:
        if topic == "news":
            self._tell(text)

    def repeat(self) -> None:
        """With the next update, say again what holds. Programs show only what is said during a search."""
        self._standing = []
