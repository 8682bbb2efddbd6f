"""The control socket, through which `edit` reaches the `run` that holds a data folder.

`run` listens on 127.0.0.1, and keeps the port and a random key in a file that only its owner can read. It
greets each connection with a digest of the key, so that nothing is sent to another program that has taken
the port of a `run` that was killed. `edit` then sends the key and one request, and gets one reply, each as a
line of JSON.
"""

import asyncio
import hashlib
import hmac
import json
import logging
import os
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from piecetrack.cli.edit_requests import EditReply, reply_to
from piecetrack.core.errors import CommandError, JournalError, PiecetrackError
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.terminal.messages import warn
from piecetrack.web.connections import Connections

_log = logging.getLogger(__name__)

CONTROL_FILE = "control"
LARGEST_REQUEST = 1 << 17
_LARGEST_REPLY = 1 << 24
_MOST_CONNECTIONS = 32
_HOST = "127.0.0.1"
_REQUEST_SECONDS = 5.0
_REPLY_SECONDS = 30.0
_TURN_SECONDS = 60.0


@contextmanager
def turn_to_open(folder: Path) -> Iterator[None]:
    """Wait until no `edit` holds the folder and no `run` is opening it, and keep both out within the block.

    So whoever else holds the folder is a `run` whose control socket listens, or a program of the user's.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "edit-lock", timeout=_TURN_SECONDS))
        except Timeout:
            raise JournalError(f"another piecetrack is still editing or opening {folder}") from None
        except OSError:
            pass  # opening the journal fails too, and says why
        yield


class ControlSocket(Listener):
    """`run`'s end. Connections wait from when it is entered, which needs the folder held, until `serve`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / CONTROL_FILE
        self._key = secrets.token_hex(16)
        self._listener: socket.socket | None = None
        self._conversations: set[asyncio.Task[None]] = set()
        self._storage_failed = False

    def __enter__(self) -> Self:
        self._listen()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            if self._key.encode() in self._path.read_bytes():  # the folder may be another run's by now
                self._path.unlink()
        if self._listener:
            self._listener.close()

    def on_update(self, update: Update) -> None:
        """Write the file again when storing has recovered, since the folder may be a new one."""
        if self._storage_failed and not update.storage_error:
            self._listen()
        self._storage_failed = bool(update.storage_error)

    def _listen(self) -> None:
        try:
            self._path.unlink(missing_ok=True)
            self._listener = self._listener or socket.create_server((_HOST, 0))
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with open(descriptor, "w", encoding="ascii") as file:
                file.write(f"{self._listener.getsockname()[1]} {self._key}\n")
        except OSError as error:
            warn(f"`piecetrack edit` won't work until this run has stopped: {error.strerror}")

    @asynccontextmanager
    async def serve(self, session: Session) -> AsyncIterator[None]:
        """Take edits for the session within the block."""
        if self._listener is None:
            yield
            return
        session.add_listener(self)
        on_full = partial(_log.warning, "the control socket has %d connections", _MOST_CONNECTIONS)
        self._connections = Connections(self._listener, _MOST_CONNECTIONS, 2 * _REQUEST_SECONDS, on_full)

        def make_protocol() -> asyncio.Protocol:
            reader = asyncio.StreamReader(LARGEST_REQUEST)
            return asyncio.StreamReaderProtocol(reader, partial(self._accept, session))

        try:  # the socket stays open afterwards, so that an `edit` still waits while `run` is stopping
            async with self._connections.accepting(make_protocol):
                yield
        finally:
            if self._conversations:  # an edit that has been made should still be acknowledged
                await asyncio.wait(self._conversations, timeout=1)

    def _accept(self, session: Session, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._converse(session, reader, writer))
        self._conversations.add(task)
        task.add_done_callback(self._conversations.discard)

    async def _converse(
        self, session: Session, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with closing(writer), suppress(OSError):
            if session.is_stopping:
                return
            writer.write(_greeting(self._key))
            reply: object
            try:
                request = await self._read_request(reader)
                with self._connections.in_use(writer.get_extra_info("peername"), "request"):
                    reply = await reply_to(session, request)
            except PiecetrackError as error:
                _log.info("a request to the control socket was refused: %r", str(error))
                reply = {"error": str(error)}
            writer.write(_json_line(reply))
            await asyncio.wait_for(writer.drain(), _REQUEST_SECONDS)

    async def _read_request(self, reader: asyncio.StreamReader) -> dict[str, object]:
        try:
            request = json.loads(await asyncio.wait_for(reader.readline(), _REQUEST_SECONDS))
        except TimeoutError:
            raise CommandError("the request did not arrive in time") from None
        except (ValueError, RecursionError):
            raise CommandError("the request is too long, or is not JSON") from None
        key = request.pop("key", None) if isinstance(request, dict) else None
        if not (isinstance(key, str) and key.isascii() and hmac.compare_digest(key, self._key)):
            raise CommandError("the request does not have the key")
        return dict(request)


def send_to_run(folder: Path, request: dict[str, object]) -> EditReply | None:
    """`edit`'s end. None means that no `run` is listening, and nothing was sent."""
    with ExitStack() as stack:
        try:
            port, key = (folder / CONTROL_FILE).read_text(encoding="ascii").split()
            connection = stack.enter_context(socket.create_connection((_HOST, int(port)), _REPLY_SECONDS))
            lines = stack.enter_context(connection.makefile("rb"))
            if lines.readline(len(_greeting(key))) != _greeting(key):
                return None
        except PermissionError:
            raise JournalError(f"another user is recording in {folder}: only they can edit now") from None
        except TimeoutError:
            raise JournalError(f"the piecetrack that is recording in {folder} does not answer") from None
        except (OSError, ValueError, OverflowError):
            return None
        line = _json_line({**request, "key": key})
        if len(line) > LARGEST_REQUEST:
            raise CommandError("the edit is too long")
        try:
            connection.sendall(line)
            reply = json.loads(lines.readline(_LARGEST_REPLY))
        except (OSError, ValueError):
            raise JournalError(
                f"the piecetrack that is recording in {folder} gave no reply, so the edit may not be stored"
            ) from None
    if "error" in reply:
        raise PiecetrackError(reply["error"])
    accepted: EditReply = reply
    return accepted


def _greeting(key: str) -> bytes:
    return _json_line(hashlib.sha256(key.encode()).hexdigest())


def _json_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
