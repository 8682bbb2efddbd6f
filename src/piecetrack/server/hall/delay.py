"""Holding a listing back from spectators."""

import asyncio
import json
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from piecetrack.formats.files import replace_file
from piecetrack.record.setup import Setup
from piecetrack.server.hall.delay_marks import (
    HistoryOf,
    Mark,
    before_play,
    cut_back,
    marks_from_bytes,
    marks_to_bytes,
    players_of,
    progress_of,
)
from piecetrack.server.hall.listing import UNPAIRED, HallListing, Key, ListedGame
from piecetrack.server.hall.present import Present

_log = logging.getLogger(__name__)

FILE_NAME = "delay.json"
_TICK_SECONDS = 0.1
_SAVE_SECONDS = 3
_RELEASES_PER_TURN = 10


class _Change(NamedTuple):
    seconds: float
    key: Key | None
    line: str
    """Its mark, as JSON."""
    apply: Callable[[], None]


class Delay:
    """Its `listing` repeats each change of `present` after `seconds`. `marks` are those of an earlier run.

    `clock` never jumps, and `epoch` is the calendar's time at its zero. A change that has no mark counts as
    made now, so a lost mark can only make spectators wait longer. Till then, a game stands as in `setup`.
    """

    def __init__(
        self,
        present: HallListing,
        seconds: float,
        setup: Setup,
        history_of: HistoryOf,
        marks: Sequence[Mark],
        clock: Callable[[], float],
        epoch: float,
    ) -> None:
        self.listing = HallListing(seconds)
        self.is_saved = True
        self._setup = setup
        self._present, self._history_of, self._clock, self._epoch = present, history_of, clock, epoch
        self._waiting: deque[_Change] = deque()
        self._shown: dict[Key | None, str] = {}
        """The last mark that was released for each key."""
        self._resume(marks)
        present.watchers.append(self._on_change)

    def release(self, most: int) -> bool:
        """Show changes that are due. Returns whether `most` were, so that more may be."""
        due = self._clock() - self.listing.delay
        for _ in range(most):
            if not self._waiting or self._waiting[0].seconds > due:
                return False
            change = self._waiting.popleft()
            self._shown[change.key] = change.line
            change.apply()
        return True

    def marks(self) -> bytes:
        self.is_saved = True
        return marks_to_bytes([*self._shown.values(), *(change.line for change in self._waiting)])

    def _resume(self, marks: Sequence[Mark]) -> None:
        now, entries = self._clock(), self._present.all()
        by_players = {players_of(entry): entry for entry in entries if entry.key.round is not None}
        timed = sorted(((min(each.epoch_seconds - self._epoch, now), each) for each in marks), key=_first)
        overdue = {mark.key: mark for seconds, mark in timed if seconds <= now - self.listing.delay}
        for seconds, mark in timed:
            if seconds <= now - self.listing.delay and overdue[mark.key] is not mark:
                continue
            if (key := mark.key) is None:
                apply = partial(self.listing.set_current, mark.round or UNPAIRED)
            else:
                entry = self._present.get(key)
                played = by_players.get(mark.progress.players) if mark.progress else None
                apply = partial(self._restore, key, mark, seconds, entry, played)
            self._waiting.append(_Change(seconds, key, json.dumps(mark), apply))
        if not any(mark.key is None for mark in marks):
            self.listing.current = self._present.current
            self._shown[None] = json.dumps(Mark(0, self._present.current, None, None))
        self.release(len(self._waiting))
        for key in [*{mark.key: None for mark in marks} | {entry.key: None for entry in entries}, None]:
            self._on_change(key)

    def _restore(
        self, key: Key, mark: Mark, seconds: float, entry: ListedGame | None, played: ListedGame | None
    ) -> None:
        """`entry` is the key's at the restart. `played` has the mark's players, if a board has moved on."""
        if entry is None or mark.progress is None:
            self.listing.put(key, None)
            return
        is_same_game = players_of(entry) == mark.progress.players
        if not is_same_game and played and key.round is None:
            entry = replace(entry, round=played.round, stored_game=played.stored_game, forfeit=played.forfeit)
            is_same_game = True
        if is_same_game and (cut := cut_back(entry, mark.progress, self._history_of)):
            self.listing.put(key, replace(cut, seconds=seconds))
        elif self.listing.get(key) is None:
            with_tags = is_same_game or key.round is not None
            self.listing.put(key, before_play(entry, self._setup, with_tags=with_tags))

    def _on_change(self, key: Key | None) -> None:
        now, current = self._clock(), self._present.current
        epoch_seconds = round(now + self._epoch + 0.005, 2)
        if key is None:
            mark, apply = Mark(epoch_seconds, current, None, None), partial(self.listing.set_current, current)
        else:
            entry = self._present.get(key)
            mark = Mark(epoch_seconds, *key, progress_of(entry) if entry else None)
            apply = partial(self.listing.put, key, entry)
            if entry and self.listing.get(key) is None:
                self._hold_place(entry)
        self._waiting.append(_Change(now, key, json.dumps(mark), apply))
        self.is_saved = False

    def _hold_place(self, entry: ListedGame) -> None:
        """A new board or game is listed at once, with no play. A later round's names would tell results."""
        is_known = entry.round <= self.listing.current
        if is_known or entry.key.round is None:
            self.listing.put(entry.key, before_play(entry, self._setup, with_tags=is_known))


def _first(pair: tuple[float, Mark]) -> float:
    return pair[0]


@asynccontextmanager
async def delayed(present: Present, seconds: float, folder: Path) -> AsyncIterator[HallListing]:
    """The listing as it was so many seconds ago, within the block. Its marks are kept in `folder`."""
    path, marks = folder / FILE_NAME, []
    try:
        marks = marks_from_bytes(await asyncio.to_thread(path.read_bytes))
    except FileNotFoundError:
        pass
    except (OSError, ValueError, RecursionError):
        _log.warning("%s can't be read, so the delay begins again", path)
    epoch = time.time() - time.monotonic()
    delay = Delay(present.listing, seconds, present.setup, present.history, marks, time.monotonic, epoch)
    stopped = asyncio.Event()

    async def release() -> None:
        while True:
            try:
                await asyncio.sleep(0 if delay.release(_RELEASES_PER_TURN) else _TICK_SECONDS)
            except Exception:
                _log.exception("a delayed change could not be shown")

    async def save() -> None:
        is_last = False
        while not is_last:
            is_last = stopped.is_set()
            try:
                if not delay.is_saved:
                    await asyncio.to_thread(replace_file, path, delay.marks())
            except OSError as error:
                delay.is_saved = False
                _log.info("%s can't be written: %s", path, error.strerror)
            await asyncio.wait([stopping], timeout=_SAVE_SECONDS)

    stopping = asyncio.create_task(stopped.wait())
    releasing, saving = asyncio.create_task(release()), asyncio.create_task(save())
    try:
        yield delay.listing
    finally:
        releasing.cancel()
        stopped.set()
        await saving
