"""The boards of `hall`: checking their flags, connecting them, and printing what becomes of them."""

import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from piecetrack.cli.flags.capture import capture_file
from piecetrack.cli.flags.hall_boards import HallBoardFlags, local_ports, name_patterns, usual_board
from piecetrack.cli.logs import hide_in_logs
from piecetrack.core.errors import PiecetrackError
from piecetrack.core.extras import missing_extra
from piecetrack.core.text import printable
from piecetrack.plugins.port.broker import Broker, parse_broker
from piecetrack.plugins.port.dial_in import MOST_UNNAMED, DialIn
from piecetrack.plugins.port.hall_ports import HallPorts
from piecetrack.server.hall.hall import Hall, HallBoard, HallListener
from piecetrack.server.hall.keys import HallKeys
from piecetrack.server.update import Update
from piecetrack.terminal.output import Output, write
from piecetrack.web.address import ListenError, is_shared, open_listener, page_url, parse_address
from piecetrack.web.connections import affordable_connections

_USUAL_PORT = 8065
_FILES_PER_BOARD = 4
"""Its lock, its journal, its connection, and one that is replacing it."""
_FILES_FOR_SPECTATORS = 2000


class HallOutput(HallListener):
    """Prints lines without ever waiting for their reader, and warns of boards that are not being stored."""

    def __init__(self) -> None:
        self._output = Output()
        self._storage_errors: dict[str, str | None] = {}
        self._warnings_given: dict[HallBoard, int] = {}

    def say(self, text: str) -> None:
        self._output.submit(partial(write, sys.stdout, f"{printable(text)}\n"))

    def warn(self, text: str) -> None:
        self._output.submit(partial(write, sys.stderr, f"warning: {printable(text)}\n"))

    def close(self) -> None:
        self._output.close()

    def on_board_update(self, board: HallBoard, update: Update) -> None:
        for warning in board.warnings[self._warnings_given.get(board, 0) :]:
            self.warn(f"board {board.name}: {warning}")
            self._warnings_given[board] = len(board.warnings)
        if update.storage_error != self._storage_errors.get(board.name):
            self._storage_errors[board.name] = update.storage_error
            self.warn(f"board {board.name}: {update.storage_error or 'its games can be stored again'}")

    def on_board_failure(self, name: str, cause: str) -> None:
        self.warn(f"board {name} is not being recorded: {cause}")


class HallBoards:
    """What the flags say about the boards. Making one checks them, and touches no folder or port."""

    def __init__(self, flags: HallBoardFlags, output: HallOutput) -> None:
        self._flags = flags
        self._output = output
        self._board, self._setup = usual_board(flags)
        self._local, self._setups = local_ports(flags)
        self._only = name_patterns(flags)
        self.dial_in_port = 0
        """Where boards dial in, once they can."""
        try:
            self._address = None if flags["boards"] is None else parse_address(flags["boards"])
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--boards") from None
        self._broker = None if flags["mqtt"] is None else _broker(flags["mqtt"])

    def hall(self, folder: Path) -> Hall:
        """The hall, still to be entered. This raises the limit on open files to suit it."""
        most = self._flags["max_boards"]
        others = MOST_UNNAMED + _FILES_FOR_SPECTATORS
        files = affordable_connections(most * _FILES_PER_BOARD + others)
        affordable = max(files - others, files // 2) // _FILES_PER_BOARD
        if affordable < most:
            self._output.warn(f"the limit on open files allows {affordable} boards: raise it with ulimit -n")
        hall = Hall(folder, self._setup, setups=self._setups, most_boards=min(most, affordable), wait=False)
        hall.add_listener(self._output)
        return hall

    @asynccontextmanager
    async def connected(self, hall: Hall) -> AsyncIterator[None]:
        """Read the boards within the block."""
        say = self._output.say
        async with AsyncExitStack() as stack:
            listener = self._listen()
            keys = HallKeys(hall.folder) if listener and is_shared(stack.enter_context(listener)) else None
            ports = HallPorts(
                hall,
                self._board,
                self._output.warn,
                local=self._local,
                only=self._only,
                capture=capture_file(),
            )
            await stack.enter_async_context(ports)
            if listener:
                await stack.enter_async_context(DialIn(ports, listener, keys))
                self.dial_in_port = listener.getsockname()[1]
                address = page_url(listener).removeprefix("http://").rstrip("/")
                say(
                    f"Boards dial in at {address}"
                    + (" (each with its key: see `piecetrack keys`)" if keys else "")
                )
            if self._broker:
                from piecetrack.plugins.port.mqtt import MqttBoards

                await stack.enter_async_context(MqttBoards(ports, self._broker, self._report_broker))
            yield

    def _report_broker(self, is_connected: bool, text: str) -> None:
        (self._output.say if is_connected else self._output.warn)(text)

    def _listen(self) -> socket.socket | None:
        if self._address:
            return open_listener(self._address, "boards can't dial in", "--boards")
        if self._broker or self._local:
            return None
        with suppress(ListenError):
            return open_listener(("127.0.0.1", _USUAL_PORT))
        return open_listener(("127.0.0.1", 0))


def _broker(url: str) -> Broker:
    try:
        broker = parse_broker(url, os.environ)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--mqtt") from None
    hide_in_logs(broker.password)
    if not find_spec("aiomqtt"):
        raise PiecetrackError(missing_extra("aiomqtt", "mqtt"))
    if sys.platform == "win32":  # aiomqtt needs a loop that can watch a socket
        raise PiecetrackError("--mqtt does not work on Windows: have the boards dial in with --boards")
    return broker
