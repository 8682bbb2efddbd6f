"""Long responses of JSON lines: one that another thread can cut, and one that is opened again and again."""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from piecetrack.plugins.lichess.client import (
    LONGEST_MESSAGE,
    Client,
    Json,
    LichessError,
    RefusedError,
    parsed,
)

OPENED: Json = {"type": "opened"}
"""Comes before a connection's first line."""


class Call:
    def __init__(self, client: Client) -> None:
        self.is_cut = False
        self._client = client
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def messages(
        self, method: str, path: str, silence: float, form: Mapping[str, str] | None = None
    ) -> Iterator[Json]:
        with self._client.opened(method, path, silence, form) as response:
            with self._lock:
                if self.is_cut:
                    return
                self._socket = response.extensions["network_stream"].get_extra_info("socket")
            try:
                yield OPENED
                rest = b""
                for chunk in response.iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    if len(rest) > LONGEST_MESSAGE:
                        raise LichessError("a line from Lichess does not end")
                    yield from filter(None, map(parsed, lines))
                yield from filter(None, [parsed(rest)])
            finally:
                with self._lock:
                    self._socket = None

    def cut(self) -> None:
        with self._lock, suppress(OSError):
            self.is_cut = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)  # closing it would not wake its reader


class Stream:
    """`hear` and `lost` are called on its own thread. After a refusal it stops; otherwise it tries again."""

    def __init__(
        self, client: Client, path: str, hear: Callable[[Json], None], lost: Callable[[LichessError], None]
    ) -> None:
        self.opened_at = 0.0
        """When the present connection was asked for, by `time.monotonic`."""
        self._client, self._path, self._hear, self._lost = client, path, hear, lost
        self._call = Call(client)
        self._closed = threading.Event()
        self.thread = threading.Thread(target=self._run, name="lichess stream", daemon=True)

    def refresh(self) -> None:
        """Connect anew, which makes the server tell everything again."""
        self._call.cut()

    def close(self) -> None:
        self._closed.set()
        self._call.cut()

    def _run(self) -> None:
        pace, failures = self._client.pace, 0
        while True:
            call = self._call = Call(self._client)
            if self._closed.is_set():
                return
            self.opened_at = time.monotonic()
            error = self._listen(call)
            if call.is_cut:
                continue
            self._lost(error)
            if isinstance(error, RefusedError):
                return
            # Two programs on one token close each other's streams, so only one that lasted counts as sound.
            failures = 0 if time.monotonic() - self.opened_at > pace.silence else failures
            self._closed.wait(max(pace.retry(failures), self._client.embargo))
            failures += 1

    def _listen(self, call: Call) -> LichessError:
        try:
            for message in call.messages("GET", self._path, self._client.pace.silence):
                if not call.is_cut:
                    self._hear(message)
        except LichessError as error:
            return error
        return LichessError("Lichess closed the stream")
