"""Writing a capture."""

import json
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Self

from piecetrack.core.errors import FileError
from piecetrack.games import FREE, GAMES
from piecetrack.hardware.board import Board
from piecetrack.hardware.board_file.writer import board_text
from piecetrack.hardware.protocols.base import BoardMemory
from piecetrack.record.setup import Setup

VERSION = 1
MOST_BYTES = 500_000_000
_BEGINNING = b'{"capture":'
_TEXT_WIRES = ("lines", "analogue")
_HELLO = re.compile(rb"(@[\w-]+[ \t]+)(\S+)")
_LONGEST_HELLO = 256


class CaptureFile:
    """Adds to a capture while in a `with` block. It writes on a thread, so that a slow disk delays no move.

    If writing fails, or has reached `MOST_BYTES`, the capture ends, and that thread calls `warn`.
    """

    def __init__(self, path: str, warn: Callable[[str], None]) -> None:
        self._path = path
        self._warn = warn
        self._began = time.monotonic()
        self._room = MOST_BYTES
        self._has_ended = False
        self._thread = ThreadPoolExecutor(1, "capture")

    def __enter__(self) -> Self:
        try:
            earlier = b""
            if os.path.isfile(self._path):
                with open(self._path, "rb") as stream:
                    earlier = stream.read(len(_BEGINNING))
            if earlier not in (b"", _BEGINNING):
                raise FileError(self._path, None, "it exists and is no capture: give --capture another name")
            self._stream = open(self._path, "a", encoding="ascii", newline="\n")
        except OSError as error:
            raise FileError(self._path, None, f"can't be written: {error.strerror}") from None
        if earlier:
            self._thread.submit(self._write, "")  # a crash may have left its last line unended
        self.add(capture=VERSION, piecetrack=version("piecetrack"))
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()
        with suppress(OSError):  # only what `_write` has already warned of
            self._stream.close()

    def ms(self, seconds: float) -> float:
        return round(1000 * (seconds - self._began), 1)

    def add(self, **fields: object) -> None:
        if self._room > 0:
            line = json.dumps(fields, separators=(",", ":"))
            self._room -= len(line) + 1
            self._thread.submit(self._write, line)
            if self._room <= 0:
                self._thread.submit(self._end, f"it has reached {MOST_BYTES // 10**6} MB")

    def _write(self, line: str) -> None:
        try:
            if not self._has_ended:
                print(line, file=self._stream, flush=True)
        except OSError as error:
            self._end(f"it can't be written: {error.strerror}")

    def _end(self, cause: str) -> None:
        self._has_ended = True
        self._warn(f"the capture {self._path} has ended, since {cause}. Games are still recorded")


class ConnectionCapture:
    """One connection's part of a capture. Times are in `time.monotonic` seconds."""

    def __init__(self, file: CaptureFile, name: str, *, may_send_key: bool) -> None:
        self._file = file
        self._name = {"name": name} if name else {}
        self._may_send_key = may_send_key
        self._tail = b""

    def note(self, now: float, **fields: object) -> None:
        self._file.add(ms=self._file.ms(now), **self._name, **fields)

    def received(self, data: bytes, now: float) -> None:
        self.note(now, received=(self._without_key(data) if self._may_send_key else data).hex())

    def sent(self, data: bytes, now: float) -> None:
        if data:
            self.note(now, sent=data.hex())

    def _without_key(self, data: bytes) -> bytes:
        """A hall takes a board's first hello itself. Any other comes here, perhaps over several reads."""
        text, start = self._tail + data, len(self._tail)
        self._tail = text[-_LONGEST_HELLO:]
        return _HELLO.sub(lambda hello: hello[1] + b"*" * len(hello[2]), text)[start:]


@dataclass(frozen=True)
class BoardCapture:
    """One board's part of a capture. It has a `name` only in a hall."""

    file: CaptureFile
    name: str = ""
    setup: Setup | None = None

    def opened(
        self, port: str, board: Board, memory: BoardMemory, now: float, *, has_packets: bool
    ) -> ConnectionCapture:
        """Note all that the meaning of a new connection's bytes depends on."""
        capture = ConnectionCapture(self.file, self.name, may_send_key=board.wire in _TEXT_WIRES)
        setup = self.setup
        is_built_in = setup and setup.game in GAMES and setup.game != FREE
        game = {"game": setup.game, "start": setup.start} if setup and is_built_in else {}
        opening = {
            "port": port,
            "board": board_text(replace(board, gantry=None)),
            "has_packets": has_packets,
            "is_reconnecting": memory.is_reconnecting,
            "is_resuming": memory.is_resuming,
            "noted": sorted(memory.noted),
            "learned": memory.learned,
        }
        capture.note(now, opened=opening | game)
        return capture
