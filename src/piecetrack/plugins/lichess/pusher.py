"""Pushing a round to a Lichess broadcast whenever it changes, and again until Lichess has it."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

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
from piecetrack.plugins.lichess.tasks import BackgroundTasks, wait_for_event
from piecetrack.plugins.lichess.validation import checked_id

_log = logging.getLogger(__name__)

_SCOPE = "study:write"
_FINAL_PUSH_SECONDS = 3
_LONGEST_INTERVAL_SECONDS = 8
"""Each 429 doubles the time between pushes, up to this."""


class Push(NamedTuple):
    """A round's PGN, what messages call each of its games, and what to report once Lichess has it."""

    pgn: str
    names: Sequence[str]
    progress: str


class Pusher(ABC):
    """A subclass gives the games, and sets `_changed` when they may have changed."""

    def __init__(self, client: LichessClient, round_id: str, notify: Callable[[str], None]) -> None:
        self._client, self._notify = client, notify
        self._round_id = checked_id(round_id, "round")
        self._tasks = BackgroundTasks()
        self._changed, self._stopping, self._finished = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._pushed_pgn = self._refused_pgn = ""
        self._is_behind = False
        """Whether a push has been begun, and has not succeeded."""
        self._progress = "checking the token"
        self._errors: list[str] = []

    async def run(self) -> None:
        self._tasks.start(self._broadcast()).add_done_callback(lambda _: self._finished.set())
        await self._tasks.raise_first_error()

    async def finish(self) -> bool:
        """Make the last push, and stop. Returns whether there was time for it."""
        self._stopping.set()
        self._changed.set()
        has_finished = await wait_for_event(self._finished, _FINAL_PUSH_SECONDS)
        await self._tasks.cancel_all()
        return has_finished

    def report_if_behind(self) -> None:
        if self._is_behind:
            self._notify(f"Broadcast {self._round_id} is behind: run with it again to push the rest")

    @abstractmethod
    async def _next_push(self) -> Push: ...

    @abstractmethod
    async def _before_push(self) -> list[str]:
        """Store what a restart needs. Returns the error, if there is one: the push goes ahead regardless."""

    async def _on_token_refused(self) -> None:
        await self._stopping.wait()

    def _on_progress(self) -> None:
        _log.debug("round %s: %s", self._round_id, self._progress)

    async def _broadcast(self) -> None:
        try:
            await self._check_token()
            await self._push_until_stopped()
        except TokenError as error:
            self._set_errors([f"{error}. Nothing more is pushed: start again with another token"])
            await self._on_token_refused()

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
        self._on_progress()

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
        pgn, names, progress = await self._next_push()
        if pgn in ("", self._refused_pgn) or (pgn == self._pushed_pgn and not self._is_behind):
            return False
        self._is_behind, self._refused_pgn = True, ""
        errors = await self._before_push()
        try:
            answer = await self._client.request(
                "POST", f"/api/broadcast/round/{self._round_id}/push", text=pgn
            )
        except RefusedError:
            self._refused_pgn = pgn
            raise
        self._pushed_pgn, self._is_behind = pgn, False
        self._progress = progress
        _log.info("round %s: %s (games in the push: %d)", self._round_id, self._progress, len(names))
        self._set_errors(errors + self._errors_in(answer, names))
        self._on_progress()
        return True

    def _errors_in(self, answer: JsonObject, names: Sequence[str]) -> list[str]:
        """Lichess answers a push with 200 even if it rejects some of the games."""
        results = answer.get("games")
        if not isinstance(results, list):
            return []
        is_complete = len(results) == len(names)
        errors = [] if is_complete else [f"Lichess lists {len(results)} of the {len(names)} games pushed"]
        for name, result in zip(names, results, strict=False):
            if error := self._client.sanitize(as_object(result).get("error")):
                which = name if is_complete else "one"
                errors.append(f"Lichess rejected {which}: {error}")
        return errors

    def _set_errors(self, errors: list[str]) -> None:
        """The user is shown each error once, and is told when all have gone."""
        earlier, self._errors = self._errors, errors
        for error in errors:
            if error not in earlier:
                self._notify(f"Broadcast {self._round_id}: {error}")
        if earlier and not errors:
            self._notify(f"Broadcast {self._round_id} is up to date again")
