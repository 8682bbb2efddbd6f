"""The plug-in that pushes a table's games to a round of a Lichess broadcast as they are played."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from piecetrack.core.errors import PiecetrackError
from piecetrack.plugins.lichess.client import (
    JsonObject,
    LichessClient,
    LichessError,
    RateLimitError,
    RefusedError,
    TokenError,
    as_object,
)
from piecetrack.plugins.lichess.round_games import MOST_GAMES, RoundGames
from piecetrack.plugins.lichess.round_ids import RoundIdFile
from piecetrack.plugins.lichess.tasks import BackgroundTasks, wait_for_event
from piecetrack.plugins.lichess.timing import Timing
from piecetrack.plugins.lichess.validation import checked_id, token_from_environment
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.plugin import Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update

_log = logging.getLogger(__name__)

_SCOPE = "study:write"
_FINAL_PUSH_SECONDS = 3
_LONGEST_INTERVAL_SECONDS = 8
"""Each 429 doubles the time between pushes, up to this."""


class BroadcastPlugin(Plugin):
    """Pushes the round's games whenever they change, and once more as it stops.

    Making one raises `PiecetrackError` if `LICHESS_TOKEN`, the round's id or the address is unfit.
    """

    name = "broadcast"

    def __init__(
        self, session: Session, url: str, round_id: str, folder: Path, timing: Timing | None = None
    ) -> None:
        token = token_from_environment()
        self._session = session
        self._round_id = checked_id(round_id, "round")
        self._client = LichessClient(url, token, timing or Timing())
        self._id_file = RoundIdFile(folder, round_id)
        self._games = RoundGames(session.store, self._id_file, self._client.timing.grace_period)
        self._tasks = BackgroundTasks()
        self._changed, self._stopping, self._finished = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._pushed_pgn = self._refused_pgn = ""
        self._is_behind = False
        """Whether a push has been begun, and has not succeeded."""
        self._progress = "checking the token"
        self._errors: list[str] = []
        self._room_notice = ""
        """What the user was last told of the round being full."""

    async def start(self) -> None:
        try:
            await asyncio.to_thread(self._id_file.load)
        except OSError as error:
            raise PiecetrackError(f"{self._id_file.path} can't be read: {error.strerror}") from None
        await self._client.open()

    async def run(self) -> None:
        self._tasks.start(self._broadcast()).add_done_callback(lambda _: self._finished.set())
        await self._tasks.raise_first_error()

    def on_update(self, update: Update) -> None:
        self._games.on_update(update)
        self._changed.set()

    def status(self) -> Mapping[str, object]:
        parts = filter(None, [*(self._errors or [self._progress]), self._room_notice])
        return {"broadcast": f"Broadcast {self._round_id}: {'; '.join(parts)}"}

    async def stop(self) -> None:
        self._stopping.set()
        self._changed.set()
        has_finished = await wait_for_event(self._finished, _FINAL_PUSH_SECONDS)
        await self._tasks.cancel_all()
        await self._client.close()
        if not has_finished:
            await self._list_games()
        if self._is_behind:
            self._session.notify(f"Broadcast {self._round_id} is behind: run with it again to push the rest")

    async def _broadcast(self) -> None:
        try:
            await self._check_token()
            await self._push_until_stopped()
        except TokenError as error:
            self._set_errors([f"{error}. Nothing more is pushed: start again with another token"])
            await self._list_games_until_stopped()

    async def _check_token(self) -> None:
        """Before the first move, while there is time to make another. Other failures are left to the push."""
        try:
            scopes = await self._client.token_scopes()
        except TokenError:
            raise
        except LichessError:
            scopes = None
        if scopes is not None and _SCOPE not in scopes:
            self._set_errors([f"the token in LICHESS_TOKEN lacks the scope {_SCOPE}"])
        self._progress = "waiting for a move"
        self._session.plugin_status_changed()

    async def _list_games_until_stopped(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopping.is_set()
            self._changed.clear()
            await self._list_games()
            if not self._stopping.is_set():
                await wait_for_event(self._changed, self._client.timing.grace_period)

    async def _list_games(self) -> None:
        """Add games that can't be pushed now to the round's file, so that a later run pushes them."""
        with suppress(PiecetrackError):
            self._is_behind |= bool(await self._collect())
        await self._save_ids()

    async def _push_until_stopped(self) -> None:
        timing = self._client.timing
        interval, failures, is_last = timing.push_interval, 0, False
        while not is_last:
            is_last = self._stopping.is_set()
            self._changed.clear()
            try:
                has_pushed, failures = await self._push_if_changed(), 0
            except TokenError:
                raise
            except PiecetrackError as error:
                _log.info("a push to round %s failed: %r", self._round_id, str(error))
                if isinstance(error, RateLimitError):
                    interval = min(2 * interval, _LONGEST_INTERVAL_SECONDS)
                if isinstance(error, RefusedError):
                    self._set_errors([f"{error}. It is tried again when a game changes"])
                elif not is_last:
                    self._set_errors([f"{error}. The games are kept, and the push is tried again"])
                await wait_for_event(self._stopping, self._client.retry_delay(failures))
                failures += 1
            else:
                if has_pushed:
                    await wait_for_event(self._stopping, interval)
                if not self._stopping.is_set():
                    # A resumed game joins the round once some time has passed, even with no update.
                    await wait_for_event(self._changed, timing.grace_period)

    async def _push_if_changed(self) -> bool:
        """Whether it pushed. All the games go each time, since Lichess also matches them by their order."""
        games = await self._collect()
        pgn = await self._games.to_pgn(games)
        if pgn in ("", self._refused_pgn) or (pgn == self._pushed_pgn and not self._is_behind):
            return False
        self._is_behind, self._refused_pgn = True, ""
        errors = await self._save_ids()
        try:
            answer = await self._client.request(
                "POST", f"/api/broadcast/round/{self._round_id}/push", text=pgn
            )
        except RefusedError:
            self._refused_pgn = pgn
            raise
        self._pushed_pgn, self._is_behind = pgn, False
        self._progress = f"game {games[-1].number} is pushed up to ply {len(games[-1].game.moves)}"
        _log.info("round %s: %s (games in the push: %d)", self._round_id, self._progress, len(games))
        self._set_errors(errors + self._errors_in(answer, games))
        self._session.plugin_status_changed()
        return True

    async def _collect(self) -> list[StoredGame]:
        """The round's games. The user is told when it fills up, and of each game that is then left out."""
        games = await self._games.collect()
        if self._games.is_full:
            left_out = self._games.left_out
            effect = f"game {left_out} is not broadcast" if left_out else "later games need another round"
            notice = f"the round is full with {MOST_GAMES} games, so {effect}"
            if notice != self._room_notice:
                self._room_notice = notice
                self._session.notify(f"Broadcast {self._round_id}: {notice}")
        return games

    async def _save_ids(self) -> list[str]:
        """Returns the error, if there is one: the push goes ahead all the same."""
        id_file = self._id_file
        try:
            if not id_file.is_saved:
                await asyncio.to_thread(id_file.save)
        except OSError as error:
            return [f"{id_file.path} can't be written ({error.strerror}), so a restart may double games"]
        return []

    def _errors_in(self, answer: JsonObject, games: Sequence[StoredGame]) -> list[str]:
        """Lichess answers a push with 200 even if it rejects some of the games."""
        results = answer.get("games")
        if not isinstance(results, list):
            return []
        is_complete = len(results) == len(games)
        errors = [] if is_complete else [f"Lichess lists {len(results)} of the {len(games)} games pushed"]
        for stored_game, result in zip(games, results, strict=False):
            if error := self._client.sanitize(as_object(result).get("error")):
                which = f"game {stored_game.number}" if is_complete else "one"
                errors.append(f"Lichess rejected {which}: {error}")
        return errors

    def _set_errors(self, errors: list[str]) -> None:
        """The user is shown each error once, and is told when all have gone."""
        earlier, self._errors = self._errors, errors
        for error in errors:
            if error not in earlier:
                self._session.notify(f"Broadcast {self._round_id}: {error}")
        if earlier and not errors:
            self._session.notify(f"Broadcast {self._round_id} is up to date again")
