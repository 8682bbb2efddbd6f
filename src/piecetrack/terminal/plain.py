"""A live table as lines of text, for a pipe or a service's log."""

import sys
from collections.abc import Iterator

from piecetrack.core.text import printable
from piecetrack.formats.narration import Entry, describe
from piecetrack.record.events import Disagreed, Noted
from piecetrack.server.session import Update
from piecetrack.table.mode import Mode
from piecetrack.terminal.output import Output, write


class PlainFace:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._prompt = ""
        self._trouble: str | None = None

    def __call__(self, update: Update) -> None:
        if text := "".join(f"{entry}\n" for entry in self._entries(update)):
            self._output.do(lambda: write(sys.stdout, text))
        if update.trouble != self._trouble:
            self._trouble = update.trouble
            self.reply([update.trouble or "the journal can be written again"], refused=bool(update.trouble))

    def introduce(self, line: str) -> None:
        self.reply([line])

    def reply(self, lines: list[str], *, refused: bool = False) -> None:
        text = "".join(f"{'error: ' * refused}{printable(line)}\n" for line in lines)
        self._output.do(lambda: write(sys.stderr if refused else sys.stdout, text))

    def close(self) -> None:
        self._output.close()

    def _entries(self, update: Update) -> Iterator[Entry]:
        view = update.view
        yield from (Entry(update.now, "port", notice.message) for notice in update.notices)
        yield from told(update)
        asks = view.fixes or view.instructions or view.mode is Mode.REVIEW
        prompt = "Set up the pieces" if view.mode is Mode.WAITING else view.prompt if asks else ""
        if prompt != self._prompt and prompt:
            yield Entry(update.now, "prompt", prompt)
        self._prompt = prompt


def told(update: Update) -> Iterator[Entry]:
    """The events worth a line. The prompt says better what disagrees."""
    view = update.view
    for event in update.events:
        if not isinstance(event, Noted | Disagreed):
            yield describe(event, view.history.move_number, view.stored_game.game.moves)
