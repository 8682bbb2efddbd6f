"""Lines that are typed at a live table."""

import asyncio
from concurrent.futures import CancelledError
from contextlib import suppress

from piecetrack.core.errors import PiecetrackError
from piecetrack.server.session import Session
from piecetrack.table.commands.registry import CommandRegistry
from piecetrack.terminal.output import read_lines
from piecetrack.terminal.terminal import Terminal


def help_lines(commands: CommandRegistry) -> list[str]:
    usages = commands.help() | {"quit": "stop; the next run goes on with this game"}
    return [f"{usage:30}{text}" for usage, text in usages.items()]


class Console:
    """Executes each typed line as a command, and shows the reply."""

    def __init__(self, session: Session, terminal: Terminal) -> None:
        self._session = session
        self._terminal = terminal

    def read_standard_input(self) -> None:
        """From now on. A line is read only once the one before it is done."""
        loop = asyncio.get_running_loop()

        def on_line(line: str) -> None:
            with suppress(CancelledError):  # the program is ending
                if not loop.is_closed():
                    asyncio.run_coroutine_threadsafe(self.execute(line), loop).result()

        read_lines(on_line)

    async def execute(self, line: str) -> None:
        session, word = self._session, line.strip().lower()
        if word in ("quit", "exit", "q"):
            session.stop()
        elif word in ("help", "?"):
            self._terminal.reply(help_lines(session.commands))
        else:
            try:
                if word:
                    await session.execute(session.parse_line(line))
            except PiecetrackError as error:
                self._terminal.reply([str(error)], refused=True)
            else:
                self._terminal.reply([])
