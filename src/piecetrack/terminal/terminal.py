"""What the two ways of showing a live table in a terminal have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from piecetrack.formats.descriptions import describe_result, describe_win
from piecetrack.formats.narration import TimelineEntry, describe
from piecetrack.record.events import Disagreed, Ended, Lifted, Noted, Unseated
from piecetrack.record.results import own_sides, winning_side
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
            yield TimelineEntry(event.at_ms, "result", _describe_ending(event, update))
        elif not isinstance(event, Noted | Lifted | Disagreed | Unseated):
            yield describe(event, view.history.move_number, view.stored_game.game.moves)


def _describe_ending(event: Ended, update: Update) -> str:
    """Such as `green wins`, or with rules `1-0, Ana wins`, where programs look for the result first."""
    ended = update.last_played or update.stored_game  # after a forfeit, the next game has begun already
    result = event.result
    if sides := own_sides(ended.setup):
        return describe_win(result, event.winner or winning_side(result, sides), ended.tags)
    words = describe_result(result, ended.tags)
    return f"{result}, {words.removesuffix(f', {result}')}"
