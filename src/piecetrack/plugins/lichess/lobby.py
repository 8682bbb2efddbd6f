"""The account's running games and the challenges to it, from the event stream."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.access import is_id
from piecetrack.plugins.lichess.client import Client, Json, LichessError, RefusedError, mapping
from piecetrack.plugins.lichess.remote import SIDES, VARIANTS, player_name
from piecetrack.plugins.lichess.stream import OPENED, Stream


class Entry(NamedTuple):
    text: str
    playable: bool
    side: str | None = None


class Lobby:
    """Its tables are replaced and never changed, so any thread may read them."""

    def __init__(self, client: Client, say: Callable[[str], None], changed: Callable[[], None]) -> None:
        self.games: dict[str, Entry] = {}
        self.challenges: dict[str, Entry] = {}
        self.trouble: str | None = None
        self.tried = threading.Event()
        self._client, self._say, self._changed = client, say, changed
        self._told: set[str] = set()
        self.stream = Stream(client, "/api/stream/event", self._hear, self._lost)

    def require(self) -> None:
        """A game that began with the stream shut would go unnoticed."""
        if not self.tried.wait(self._client.pace.request) or self.trouble:
            raise CommandError(self.trouble or "Lichess does not answer")

    def _hear(self, message: Json) -> None:
        kind, text = message.get("type"), self._client.text
        game, challenge = mapping(message.get("game")), mapping(message.get("challenge"))
        name = text(game.get("gameId") or challenge.get("id"))
        if message is OPENED:  # whatever still holds is told again
            if self.trouble:
                self._say("Lichess is connected again")
            self.games, self.challenges, self.trouble = {}, {}, None
            self.tried.set()
        elif not is_id(name):
            return
        elif kind == "gameStart":
            against = player_name(mapping(game["opponent"]), text) if "opponent" in game else None
            side = game["color"] if game.get("color") in SIDES else None
            entry = Entry(f"Game against {against}" if against else f"Game {name}", _playable(game), side)
            self.games, self.challenges = self.games | {name: entry}, _without(self.challenges, name)
        elif kind == "gameFinish":
            self.games = _without(self.games, name)
        elif kind == "challenge" and not self._is_own(challenge):
            entry = Entry(self._terms(challenge), _playable(challenge))
            self.challenges = self.challenges | {name: entry}
            if name not in self._told:
                self._told.add(name)
                self._say(f"{entry.text}: `lichess accept {name}` or `lichess decline {name}`")
        elif kind in ("challengeCanceled", "challengeDeclined"):
            self.challenges = _without(self.challenges, name)
        self._changed()

    def _is_own(self, challenge: Json) -> bool:
        if "direction" not in challenge:
            with suppress(LichessError):
                return mapping(challenge.get("challenger")).get("id") == self._client.account()
        return challenge.get("direction") == "out"

    def _terms(self, challenge: Json) -> str:
        text, control = self._client.text, mapping(challenge.get("timeControl"))
        terms = (
            text(control.get("show") or control.get("type")),
            "rated" if challenge.get("rated") else "casual",
            text(mapping(challenge.get("variant")).get("key")),
        )
        who = player_name(mapping(challenge.get("challenger")), text)
        return f"{who} challenges you ({', '.join(filter(None, terms))})"

    def _lost(self, error: LichessError) -> None:
        before, self.trouble, final = self.trouble, str(error), isinstance(error, RefusedError)
        if final or not before:
            self._say(f"No news of Lichess games and challenges: {error}{'' if final else '. Reconnecting'}")
        self.tried.set()
        self._changed()


def _playable(told: Json) -> bool:
    variant = str(mapping(told.get("variant")).get("key", "standard"))
    return variant in VARIANTS and mapping(told.get("compat")).get("board") is not False


def _without(entries: dict[str, Entry], name: str) -> dict[str, Entry]:
    return {each: entry for each, entry in entries.items() if each != name}
