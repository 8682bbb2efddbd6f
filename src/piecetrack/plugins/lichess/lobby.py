"""The account's running games and the challenges to it, from the event stream."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.client import (
    CLOSED,
    NO_ANSWER,
    JsonObject,
    LichessClient,
    LichessError,
    RefusedError,
    as_object,
)
from piecetrack.plugins.lichess.remote import SIDES, VARIANTS, player_name
from piecetrack.plugins.lichess.stream import ReconnectingStream
from piecetrack.plugins.lichess.tasks import BackgroundTasks, wait_for_event
from piecetrack.plugins.lichess.validation import is_id
from piecetrack.server.session import Session

MOST_LISTINGS = 100
"""Of games, and of challenges."""
_BLITZ_SOURCES = ("friend", "ai", "api")
"""The origins of the blitz games that Lichess lets a board play."""


class Listing(NamedTuple):
    """A running game or a challenge."""

    description: str
    is_playable: bool
    """Whether its variant and its speed allow it on a board."""
    side: str | None = None
    """The account's, if Lichess has given it."""
    is_correspondence: bool = False
    """Whether it has days for each move, or no clock."""


class Lobby:
    """Keeps `games` and `challenges` by their ids, and announces each new challenge."""

    def __init__(self, session: Session, client: LichessClient, tasks: BackgroundTasks) -> None:
        self.games: dict[str, Listing] = {}
        self.challenges: dict[str, Listing] = {}
        self.error: str | None = None
        """Why the event stream is not open."""
        self.attempted = asyncio.Event()
        """Set once the first attempt to connect has succeeded or failed."""
        self.changed = asyncio.Event()
        """Set at each change. Whoever waits for it clears it."""
        self._session, self._client = session, client
        self._announced: deque[str] = deque(maxlen=2 * MOST_LISTINGS)
        self._overflowed: set[str] = set()
        """The kinds of listing whose limit the user has been told of."""
        self._game_listed = asyncio.Event()
        self._stream = ReconnectingStream(
            client,
            tasks,
            "/api/stream/event",
            on_open=self._on_open,
            on_message=self._on_message,
            on_error=self._on_error,
        )

    def start(self) -> None:
        self._stream.start()

    def close(self) -> None:
        self._stream.close()
        self.error = CLOSED
        self.attempted.set()

    async def require_connection(self) -> None:
        """Raises `CommandError` unless the event stream is open. Without it, a new game goes unnoticed."""
        if not await wait_for_event(self.attempted, self._client.timing.request_timeout) or self.error:
            raise CommandError(self.error or NO_ANSWER)

    async def wait_for_game(self, game_id: str) -> None:
        """Wait until it is listed, but no longer than the grace period."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._client.timing.grace_period):
                while game_id not in self.games:
                    self._game_listed.clear()
                    await self._game_listed.wait()

    async def only_game(self) -> str:
        """Its id. Raises `CommandError` if there is none, or more than one."""
        return await self._only(self.games, "running game")

    async def only_challenge(self) -> str:
        """Its id. Raises `CommandError` if there is none, or more than one."""
        return await self._only(self.challenges, "challenge")

    async def _only(self, listings: dict[str, Listing], kind: str) -> str:
        await self.require_connection()
        await asyncio.sleep(self._stream.requested_at + self._client.timing.event_replay - time.monotonic())
        if len(listings) != 1:
            choices = "; ".join(f"{key}: {listing.description}" for key, listing in listings.items())
            raise CommandError(
                f"say which {kind}, by its id: {choices}" if listings else f"there is no {kind}"
            )
        return next(iter(listings))

    def _on_open(self) -> None:
        # A new stream begins by listing every game and challenge that still exists.
        self.games.clear()
        self.challenges.clear()
        earlier_error, self.error = self.error, None
        if earlier_error:
            self._session.notify("Lichess is connected again")
        self.attempted.set()
        self._on_change()

    async def _on_message(self, message: JsonObject) -> None:
        kind, sanitize = message.get("type"), self._client.sanitize
        game, challenge = as_object(message.get("game")), as_object(message.get("challenge"))
        game_id = sanitize(game.get("gameId") or challenge.get("id"))  # a challenge's game keeps its id
        if not is_id(game_id):
            return
        if kind == "gameStart":
            opponent = player_name(as_object(game["opponent"]), sanitize) if "opponent" in game else None
            description = f"Game against {opponent}" if opponent else f"Game {game_id}"
            side = game["color"] if game.get("color") in SIDES else None
            is_playable = _is_playable(game, as_object(game.get("compat")))
            listing = Listing(description, is_playable, side, game.get("speed") == "correspondence")
            self._add(self.games, game_id, listing, "running games")
            self._game_listed.set()
            self.challenges.pop(game_id, None)
        elif kind == "gameFinish":
            self.games.pop(game_id, None)
        elif kind == "challenge" and not await self._is_outgoing(challenge):
            is_playable = _is_playable(challenge, as_object(message.get("compat")))
            self._on_challenge(game_id, Listing(self._describe(challenge), is_playable))
        elif kind in ("challengeCanceled", "challengeDeclined"):
            self.challenges.pop(game_id, None)
        self._on_change()

    def _on_challenge(self, challenge_id: str, listing: Listing) -> None:
        self._add(self.challenges, challenge_id, listing, "challenges")
        if challenge_id not in self._announced:
            self._announced.append(challenge_id)
            accept = (
                f"`lichess accept {challenge_id}` or"
                if listing.is_playable
                else "it can't be played here, so"
            )
            self._session.notify(f"{listing.description}: {accept} `lichess decline {challenge_id}`")

    def _add(self, listings: dict[str, Listing], key: str, listing: Listing, kind: str) -> None:
        """Past the limit, the last correspondence game to be listed goes, or else the oldest listing."""
        listings[key] = listing
        if len(listings) > MOST_LISTINGS:
            unhurried = (each for each in reversed(listings) if listings[each].is_correspondence)
            del listings[next(unhurried, next(iter(listings)))]
            if kind not in self._overflowed:
                self._overflowed.add(kind)
                self._session.notify(f"Only {MOST_LISTINGS} of your {kind} on Lichess are listed here")

    def _on_error(self, error: LichessError) -> None:
        earlier_error, self.error, is_final = self.error, str(error), isinstance(error, RefusedError)
        if is_final or not earlier_error:
            outlook = "" if is_final else ". Reconnecting"
            self._session.notify(f"No news of Lichess games and challenges: {error}{outlook}")
        self.attempted.set()
        self._on_change()

    def _on_change(self) -> None:
        self.changed.set()
        self._session.plugin_status_changed()

    async def _is_outgoing(self, challenge: JsonObject) -> bool:
        if "direction" not in challenge:
            with suppress(LichessError):
                return as_object(challenge.get("challenger")).get("id") == await self._client.account_id()
        return challenge.get("direction") == "out"

    def _describe(self, challenge: JsonObject) -> str:
        sanitize, time_control = self._client.sanitize, as_object(challenge.get("timeControl"))
        terms = (
            sanitize(time_control.get("show") or time_control.get("type")),
            "rated" if challenge.get("rated") else "casual",
            sanitize(as_object(challenge.get("variant")).get("key")),
        )
        challenger = player_name(as_object(challenge.get("challenger")), sanitize)
        return f"{challenger} challenges you ({', '.join(filter(None, terms))})"


def _is_playable(game_or_challenge: JsonObject, compat: JsonObject) -> bool:
    """Lichess leaves `compat` out of the challenges with which a stream begins."""
    if str(as_object(game_or_challenge.get("variant")).get("key", "standard")) not in VARIANTS:
        return False
    if "board" in compat:
        return bool(compat["board"])
    speed = game_or_challenge.get("speed")
    if speed == "blitz":  # a challenge has no source
        return game_or_challenge.get("source", "friend") in _BLITZ_SOURCES
    return speed not in ("ultraBullet", "bullet")
