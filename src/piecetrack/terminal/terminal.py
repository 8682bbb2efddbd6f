"""What the two ways of showing a live table in a terminal have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from piecetrack.formats.descriptions import describe_result
from piecetrack.formats.narration import TimelineEntry, describe
from piecetrack.record.events import Disagreed, Ended, Lifted, Noted, Unseated
from piecetrack.server.update import Listener, Update


class Terminal(Listener, ABC):
    """Shows a session's updates, and replies to what is typed."""

    @abstractmethod
    def reply(self, lines: list[str], *, refused: bool = False) -> None: ...

    @abstractmethod
    def show_address(self, line: str) -> None:
        """Show the page's address."""

    @abstractmethod
    def close(self) -> None: ...

    def on_message(self, text: str, topic: str) -> None:
        if topic == "news":
            self.reply([text])


def event_entries(update: Update) -> Iterator[TimelineEntry]:
    """The events to print. Disagreements and unread pieces are left out, since the prompt describes them."""
    view = update.view
    for event in update.events:
        if isinstance(event, Ended) and event.result != "*":
            yield TimelineEntry(event.at_ms, "result", _describe_ending(event.result, update))
        elif not isinstance(event, Noted | Lifted | Disagreed | Unseated):
            yield describe(event, view.history.move_number, view.stored_game.game.moves)


def _describe_ending(result: str, update: Update) -> str:
    """Such as `1-0, Ana wins`. The result comes first, where programs that read the lines look for it."""
    ended = update.last_played or update.stored_game  # after a forfeit, the next game has begun already
    words = describe_result(result, ended.tags)
    return f"{result}, {words.removesuffix(f', {result}')}"
