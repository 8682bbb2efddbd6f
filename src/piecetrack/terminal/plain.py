"""A live table as lines of text, for a pipe or a service's log."""

import sys
from collections.abc import Iterator

from piecetrack.core.text import printable
from piecetrack.formats.narration import TimelineEntry
from piecetrack.server.update import Update
from piecetrack.table.mode import Mode
from piecetrack.terminal.output import Output, write
from piecetrack.terminal.terminal import Terminal, event_entries


class PlainTerminal(Terminal):
    """Prints a line for each event, prompt and message.

    `beside_events` leaves standard output and the events to `--events`, and uses standard error.
    """

    def __init__(self, output: Output, *, beside_events: bool = False) -> None:
        self._output = output
        self._beside_events = beside_events
        self._prompt = ""
        self._notices: list[str] = []
        self._storage_error: str | None = None

    def on_update(self, update: Update) -> None:
        if text := "".join(f"{entry}\n" for entry in self._entries(update)):
            self._print(text)
        if update.storage_error != self._storage_error:
            self._storage_error = update.storage_error
            self.reply(
                [update.storage_error or "the journal can be written again"],
                refused=bool(update.storage_error),
            )

    def show_address(self, line: str) -> None:
        self.reply([line])

    def reply(self, lines: list[str], *, refused: bool = False) -> None:
        text = "".join(f"{'error: ' * refused}{printable(line)}\n" for line in lines)
        self._print(text, refused=refused)

    def close(self) -> None:
        self._output.close()

    def _print(self, text: str, *, refused: bool = False) -> None:
        self._output.submit(lambda: write(sys.stderr if refused or self._beside_events else sys.stdout, text))

    def _entries(self, update: Update) -> Iterator[TimelineEntry]:
        view = update.view
        yield from (TimelineEntry(update.now, "port", notice.message) for notice in update.connection_reports)
        yield from () if self._beside_events else event_entries(update)
        fresh = (notice for notice in view.notices if notice.text not in self._notices)
        yield from (TimelineEntry(update.now, "notice", notice.text) for notice in fresh)
        self._notices = [notice.text for notice in view.notices]
        asks = view.fixes or view.unseated or view.instructions or view.mode is Mode.REVIEW
        prompt = "Set up the pieces" if view.mode is Mode.WAITING else view.prompt if asks else ""
        if prompt != self._prompt and prompt:
            yield TimelineEntry(update.now, "prompt", prompt)
        self._prompt = prompt
