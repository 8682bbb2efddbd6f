"""The data folder of a live board, as `run` and `uci` hold it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from piecetrack.cli.control import ControlSocket, turn_to_open
from piecetrack.core.errors import JournalError
from piecetrack.record.setup import Setup
from piecetrack.storage.journal import Journal
from piecetrack.storage.reader import default_folder
from piecetrack.terminal.messages import warn
from piecetrack.terminal.output import write


@contextmanager
def live_folder(
    data: str | None, setup: Setup, unstored: TextIO, *, virtual: bool
) -> Iterator[tuple[Journal, ControlSocket]]:
    """Hold it within the block. Games that could not be stored are then printed on `unstored`."""
    # Trying things out must not go on with a real game.
    folder = Path(data) if data is not None else default_folder() / "virtual" if virtual else default_folder()
    with ExitStack() as stack:
        with turn_to_open(folder):
            journal = Journal(folder, setup)
            stack.callback(_close, journal, unstored)
            control = stack.enter_context(ControlSocket(folder))
        for warning in journal.warnings:
            warn(warning)
        yield journal, control


def _close(journal: Journal, stream: TextIO) -> None:
    try:
        journal.close()
    except JournalError as error:
        from piecetrack.formats.game_records import stored_game_to_text

        stored_games = [stored_game for stored_game in journal.unstored if stored_game.is_played]
        write(
            stream,
            "".join(map(stored_game_to_text, stored_games)),
        )
        printed = ". What could not be stored has been printed: keep it" if stored_games else ""
        raise JournalError(f"{error}{printed}") from None
