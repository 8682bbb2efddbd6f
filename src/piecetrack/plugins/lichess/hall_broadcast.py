"""Pushing the rounds of a hall to Lichess, each to a broadcast round of its own."""

import asyncio
import hashlib
import json
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from piecetrack.core.errors import FileError, PiecetrackError
from piecetrack.core.text import excerpt
from piecetrack.formats.files import replace_file
from piecetrack.games import CHESS
from piecetrack.plugins.lichess.client import LichessClient
from piecetrack.plugins.lichess.pusher import Push, Pusher
from piecetrack.plugins.lichess.round_games import MOST_GAMES, broadcast_pgn
from piecetrack.plugins.lichess.timing import Timing
from piecetrack.plugins.lichess.validation import checked_id, token_from_environment
from piecetrack.server.hall.listing import UNPAIRED, HallListing, Key, ListedGame
from piecetrack.server.hall.text_cache import TextCache

_log = logging.getLogger(__name__)

FILE_NAME = "broadcasts.json"
_VERSION = 1
_FORFEITS = {"1-0": "+--", "0-1": "--+", "0-0": "0-0"}


class HallBroadcast:
    """Each of `targets` is `ID` or `N=ID`. A plain id takes the next round to be current, and keeps it.

    Making one raises `PiecetrackError` if `LICHESS_TOKEN`, a target or the address is unfit.
    """

    def __init__(
        self, url: str, targets: Sequence[str], notify: Callable[[str], None], timing: Timing | None = None
    ) -> None:
        self.client = LichessClient(url, token_from_environment(), timing or Timing())
        self.notify = notify
        self.rounds: dict[str, int] = {}
        """The round that each id has taken, in this run or an earlier one."""
        self._given = dict(map(_target, targets))
        self._saved: dict[str, int] = {}
        self._saving = asyncio.Lock()
        self._unbroadcast: int | None = None

    @asynccontextmanager
    async def pushing(self, listing: HallListing, folder: Path) -> AsyncIterator[None]:
        """Push within the block, and once more at its end."""
        self._listing, self._path = listing, folder / FILE_NAME
        self._saved = await asyncio.to_thread(_read_rounds, self._path)
        self.rounds = self._saved | {each: round for each, round in self._given.items() if round is not None}
        self._take_current()
        listing.watchers.append(self._take_current)
        pushers = [_RoundPusher(self, listing, round_id) for round_id in self._given]
        await self.client.open()
        tasks = [asyncio.create_task(self._run(pusher)) for pusher in pushers]
        try:
            yield
        finally:
            await asyncio.gather(*(pusher.finish() for pusher in pushers))
            for task, pusher in zip(tasks, pushers, strict=True):
                task.cancel()
                pusher.report_if_behind()
            await self.client.close()

    async def _run(self, pusher: Pusher) -> None:
        try:
            await pusher.run()
        except Exception as error:
            _log.exception("a broadcast failed")
            self.notify(f"A broadcast has stopped ({type(error).__name__}): --log FILE says more")

    async def save(self) -> list[str]:
        """Returns the error, if there is one."""
        async with self._saving:
            if (rounds := dict(self.rounds)) != self._saved:
                data = json.dumps({"version": _VERSION, "rounds": rounds}).encode()
                try:
                    await asyncio.to_thread(replace_file, self._path, data)
                except OSError as error:
                    return [f"{self._path} can't be written ({error.strerror}), so a restart may mix rounds"]
                self._saved = rounds
        return []

    def _take_current(self, key: Key | None = None) -> None:
        """With no pairings it waits for a move, since pairings may yet come."""
        listing, current = self._listing, self._listing.current
        if current == self._unbroadcast or any(self.rounds.get(each) == current for each in self._given):
            return
        if current == UNPAIRED:
            changed = [listing.get(key)] if key else listing.in_order(UNPAIRED)
            if not any(entry and entry.stored_game.game.moves for entry in changed):
                return
        if free := next((each for each in self._given if each not in self.rounds), None):
            self.rounds[free] = current
        else:
            self._unbroadcast = current
            name = "Play with no pairings" if current == UNPAIRED else f"Round {current}"
            self.notify(f"{name} is not broadcast: start the hall again with another --broadcast for it")


class _RoundPusher(Pusher):
    def __init__(self, broadcast: HallBroadcast, listing: HallListing, round_id: str) -> None:
        super().__init__(broadcast.client, round_id, broadcast.notify)
        self._hall, self._listing = broadcast, listing
        self._texts = TextCache(self._pgn)
        self._is_full = False
        listing.watchers.append(self._on_change)

    def _on_change(self, key: Key | None) -> None:
        if key is None or key.round == self._hall.rounds.get(self._round_id, -1):
            self._changed.set()

    async def _next_push(self) -> Push:
        round = self._hall.rounds.get(self._round_id)
        entries = [
            entry
            for entry in ([] if round is None else self._listing.in_order(round))
            if entry.stored_game.game.game in CHESS and (round != UNPAIRED or entry.stored_game.is_played)
        ]
        if len(entries) > MOST_GAMES and not self._is_full:
            self._is_full = True
            self._notify(f"Broadcast {self._round_id}: Lichess takes only the first {MOST_GAMES} games")
        del entries[MOST_GAMES:]
        pgn = "".join([chunk async for chunk in self._texts.chunks(entries)])
        return Push(pgn, [f"board {each.number or each.board}" for each in entries], "the round is pushed")

    async def _before_push(self) -> list[str]:
        return await self._hall.save()

    def _pgn(self, entry: ListedGame) -> str:
        stored_game = entry.stored_game
        which = stored_game.number if entry.round == UNPAIRED else ""  # a board's next game is a new one
        game_id = hashlib.sha256(f"{self._round_id} {entry.key.name} {which}".encode()).hexdigest()[:8]
        # With the event's own site, Lichess could take one board's game for another's with that opening.
        tags = {name: value for name, value in stored_game.tags.items() if name != "Site"}
        if entry.number is not None:
            tags.setdefault("Board", str(entry.number))
        if entry.forfeit:
            tags["Result"] = _FORFEITS[entry.forfeit]
        return broadcast_pgn(replace(stored_game, tags=tags), game_id)


def _target(text: str) -> tuple[str, int | None]:
    number, equals, round_id = text.rpartition("=")
    if equals and not (number.isascii() and number.isdecimal() and len(number) < 4):
        raise PiecetrackError(f"{excerpt(text)} is neither a broadcast round's id, nor N=ID for round N")
    return checked_id(round_id, "round"), int(number) if equals else None


def _read_rounds(path: Path) -> dict[str, int]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == _VERSION:
            return {round_id: int(round) for round_id, round in stored["rounds"].items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    raise FileError(str(path), None, "can't be read: delete it, and give each broadcast as --broadcast N=ID")
