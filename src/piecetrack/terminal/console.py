"""Lines that are typed at a live table."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.server.session import Session
from piecetrack.table.commands.command import Command
from piecetrack.table.commands.moves import Correct
from piecetrack.table.commands.registry import CommandRegistry
from piecetrack.table.mode import Mode
from piecetrack.terminal.game_lines import describe_dropped, variation_lines
from piecetrack.terminal.output import read_lines
from piecetrack.terminal.terminal import Terminal

_GUIDED_MODES = (Mode.REVIEW, Mode.SET_UP, Mode.MATCHING)
"""In these, a correction is refused."""


def help_lines(commands: CommandRegistry) -> list[str]:
    usages = commands.help() | {
        "variations": "list the variations of the game on show",
        "quit": "stop; the next run goes on with this game",
    }
    return [f"{usage:30}{text}" for usage, text in usages.items()]


class Console:
    """Executes each typed line as a command, and shows the reply. `speak` is given the reply too."""

    def __init__(
        self, session: Session, terminal: Terminal, speak: Callable[[list[str]], None] | None = None
    ) -> None:
        self._speak = speak
        self._session = session
        self._terminal = terminal
        self._unconfirmed: Correct | None = None
        """A correction that would drop moves. Only the very next line can confirm it."""

    def read_standard_input(self) -> None:
        """From now on. A line is read only once the one before it is done."""
        loop = asyncio.get_running_loop()

        def on_line(line: str) -> None:
            with suppress(CancelledError):  # the program is ending
                if not loop.is_closed():
                    asyncio.run_coroutine_threadsafe(self.execute(line), loop).result()

        read_lines(on_line)

    async def execute(self, line: str) -> None:
        try:
            lines, refused = await self._reply_to(line), False
        except PiecetrackError as error:
            lines, refused = [str(error)], True
        self._terminal.reply(lines, refused=refused)
        if self._speak:
            self._speak(lines)

    async def _reply_to(self, line: str) -> list[str]:
        session, word = self._session, line.strip().lower()
        unconfirmed, self._unconfirmed = self._unconfirmed, None
        if unconfirmed and word in ("yes", "y"):
            await session.execute(unconfirmed)
        elif unconfirmed and word in ("no", "n", ""):
            return ["The move was not corrected."]
        elif word in ("quit", "exit", "q"):
            session.stop()
        elif word in ("help", "?"):
            return help_lines(session.commands)
        elif word == "variations":
            return variation_lines(session.update.view.stored_game) or ["The game has no variations."]
        elif word:
            command = session.parse_line(line)
            if question := await self._ask_to_confirm(command):
                return [question]
            await session.execute(command)
        return []

    async def _ask_to_confirm(self, command: Command) -> str | None:
        """The question to show, if the command is a correction that would drop moves."""
        update = self._session.update
        stored_game, is_guiding = update.stored_game, update.view.mode in _GUIDED_MODES
        if not isinstance(command, Correct) or not command.replaces or is_guiding:
            return None
        try:
            dropped = await self._session.dropped_by_correction(stored_game.number, command.ply, command.move)
        except CommandError:  # the command itself is refused likewise, and that is logged
            return None
        if not dropped:
            return None
        # Another move would change what is dropped.
        self._unconfirmed = command.model_copy(update={"seen_plies": len(stored_game.game.moves)})
        return f"{describe_dropped(stored_game, dropped)} Type yes to go on, or no."
