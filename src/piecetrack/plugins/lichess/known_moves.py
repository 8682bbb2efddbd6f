"""The moves that Lichess was last known to have, kept across a restart.

Without them, a move that was taken back while its game was not followed looks like one that was never sent.
"""

import asyncio
import json
import logging
import threading
from collections.abc import Callable
from pathlib import Path

from piecetrack.formats.files import replace_file

_log = logging.getLogger(__name__)

_VERSION = 1


class KnownMoves:
    """Those of one game: the last that was followed. `notify` tells the user if they can't be stored."""

    def __init__(self, folder: Path, notify: Callable[[str], None]) -> None:
        self._path, self._notify = folder / "lichess-moves.json", notify
        self._latest: tuple[str, tuple[str, ...]] = "", ()
        self._saved: tuple[str, tuple[str, ...]] = self._latest
        self._changed = asyncio.Event()
        self._write_lock = threading.Lock()
        """A write goes on after its task is cancelled."""
        self._has_failed = False

    def of(self, game_id: str) -> tuple[str, ...]:
        known_id, moves = self._latest
        return moves if known_id == game_id else ()

    def set(self, game_id: str, moves: tuple[str, ...]) -> None:
        self._latest = game_id, moves
        self._changed.set()

    async def load(self) -> None:
        """A file that is missing or damaged counts as having no moves."""
        try:
            stored = json.loads(await asyncio.to_thread(self._path.read_bytes))
            if stored["version"] == _VERSION:
                self._latest = self._saved = str(stored["game"]), tuple(map(str, stored["moves"]))
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            _log.info("%s is not used: %r", self._path, error)

    async def keep_saved(self) -> None:
        """Save after each change, so that no move waits for the disk."""
        while await self._changed.wait():
            self._changed.clear()
            await self.save()

    async def save(self) -> None:
        try:
            if self._latest != self._saved:
                await asyncio.to_thread(self._write)
        except OSError as error:
            if not self._has_failed:
                risk = "after a restart, a move that was taken back may be sent again"
                self._notify(f"{self._path} can't be written ({error.strerror}): {risk}")
            self._has_failed = True

    def _write(self) -> None:
        with self._write_lock:
            game_id, moves = self._latest
            stored = {"version": _VERSION, "game": game_id, "moves": moves}
            replace_file(self._path, json.dumps(stored).encode())
            self._saved = game_id, moves
