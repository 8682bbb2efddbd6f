"""The library's `Session`: what `run` does, with a program in place of the terminal and the page."""

import os
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from typing import Self

from piecetrack.core.errors import CommandError
from piecetrack.core.readings import Light, Sensor, Storage
from piecetrack.formats.game_file import read_game_file
from piecetrack.hardware.board import Board, sized_for
from piecetrack.hardware.board_file.reader import read_board
from piecetrack.hardware.protocols.registry import protocol_class
from piecetrack.plugins.port.connector import BoardConnector
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup
from piecetrack.server.session import Session
from piecetrack.storage.journal import Journal
from piecetrack.table.questions import Question

_Path = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class TableSnapshot:
    """The attributes of a `Table`, as they were last stored."""

    setup: Setup
    game: Game
    tags: dict[str, str]
    mode: str
    prompt: str
    display: str
    lights: dict[str, Light]
    in_hand: str | None
    questions: tuple[Question, ...]


class PortSession:
    """Follows the board on a port while in an `async with` block. Iterate over it to get its events.

    `game` is a game's name, a game file or a `Setup`, and `board` a board file. With no `data` folder, the
    games are not kept. With `wait`, a board that is not there yet is waited for.
    """

    def __init__(
        self,
        port: str | None = None,
        *,
        game: Setup | _Path = "chess",
        board: _Path | None = None,
        sensor: str | None = None,
        data: _Path | None = None,
        wait: bool = False,
    ) -> None:
        self._setup, self._board = _setup_and_board(game, board, sensor)
        self._port, self._data, self._wait = port, data, wait
        self._opened: Session | None = None
        self._stack: AsyncExitStack | None = None
        self.warnings: list[str] = []
        """What was found wrong with the data folder."""

    async def __aenter__(self) -> Self:
        if self._stack:
            raise RuntimeError("this Session is open already")
        async with AsyncExitStack() as stack:
            folder = self._data
            if folder is None:
                folder = stack.enter_context(TemporaryDirectory(prefix="piecetrack-"))
            journal = stack.enter_context(Journal(folder, self._setup))
            session = Session(journal)
            self._events = stack.enter_context(session.events.reading())
            connector = BoardConnector(session, self._port, self._board, wait=self._wait)
            await stack.enter_async_context(connector)
            await stack.enter_async_context(session)
            connector.release()
            self._opened, self.warnings, self._stack = session, journal.warnings, stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        stack, self._stack = self._stack, None
        if stack:
            await stack.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        self._session()
        return (await anext(self._events)).event

    @property
    def table(self) -> TableSnapshot:
        """The latest state, which may be ahead of the events that have been read."""
        update = self._session().update
        view, stored_game = update.view, update.stored_game
        return TableSnapshot(
            stored_game.setup,
            stored_game.game,
            dict(stored_game.tags),
            view.mode.value,
            view.prompt,
            view.display,
            view.lights,
            view.in_hand,
            tuple(view.questions),
        )

    @property
    def trouble(self) -> str | None:
        """Why the board is not being read, or why nothing can be stored. The session keeps trying."""
        update = self._session().update
        return update.storage_error or (None if update.connection.connected else update.connection.message)

    async def command(self, name: str, /, **arguments: object) -> None:
        """Give a command of the web API, such as `take_back`. Returns once its effects are on disk."""
        session = self._session()
        if "command" in arguments:
            raise CommandError(f"{name} takes no 'command'")
        await session.execute(session.commands.parse_json({"command": name, **arguments}))

    def stop(self) -> None:
        """Take no more readings or commands. Iteration ends after the last event."""
        self._session().stop()

    def _session(self) -> Session:
        if self._opened is None:
            raise RuntimeError("open the Session first: async with Session(...) as session")
        return self._opened


def _setup_and_board(
    game: Setup | _Path, board_file: _Path | None, sensor: str | None
) -> tuple[Setup, Board]:
    """`sensor` overrides the board file, which overrides the game's setup."""
    if isinstance(game, Setup):
        setup = game
    elif isinstance(game, str) and not game.lower().endswith(".toml"):
        setup = Setup(game=game)
    else:
        setup = read_game_file(game)
    if board_file is None:
        board = Board(Sensor(setup.sensor), Storage(setup.storage))
    else:
        board = read_board(board_file, setup.layout if setup.cells else None)
    sensor = sensor or protocol_class(board.wire).sensor or board.sensor
    setup = replace(sized_for(board, setup), sensor=sensor, storage=board.storage)
    return setup, replace(board, sensor=Sensor(setup.sensor)).fitted_to(setup.layout)
