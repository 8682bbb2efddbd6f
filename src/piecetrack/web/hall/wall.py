"""The wall's stream. Each change is made into text once, and a slow spectator skips to the latest."""

import asyncio
import time
from collections.abc import AsyncGenerator

from piecetrack.formats.jsonl import clock_to_json
from piecetrack.record.history import History
from piecetrack.record.results import player_tag, winner_of
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import unplayed_game
from piecetrack.server.hall.listing import HallListing, Key, ListedGame
from piecetrack.web.board_layout import board_layout
from piecetrack.web.parts import encode

_GATHER_SECONDS = 0.01
_SECONDS_PER_SPECTATOR = 0.0002
"""Changes are gathered for longer when many watch, so that sending takes a bounded share of the loop."""


class Wall:
    """The boards of a listing, as messages. With no spectator it does no work."""

    def __init__(self, listing: HallListing) -> None:
        self.spectators = 0
        self._listing = listing
        self._stale = {entry.key.name for entry in listing.in_order(None)}
        self._tiles: dict[str, tuple[int, str]] = {}
        """Each board's text, and the version in which it last changed. The latest is last."""
        self._plans: dict[tuple[object, ...], tuple[int, int, str]] = {}
        """For each kind of board: its index, the version that brought it, and its drawing."""
        self._version = 0
        self._messages: dict[int, str] = {}
        """What brings a spectator from a version to the latest."""
        self._fresh = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._next_send = 0.0
        listing.watchers.append(self._on_change)

    async def messages(self) -> AsyncGenerator[str]:
        """Every board, and from then on those that have changed."""
        sent = -1
        if not self.spectators:
            self._render()
        self.spectators += 1
        try:
            while True:
                if sent == self._version:
                    await self._fresh.wait()
                if sent not in self._messages:
                    self._messages[sent] = self._message(sent)
                # Only the first message gives the time, as the others are shared.
                text = self._messages[sent] if sent >= 0 else self._greeting() + self._messages[sent][1:]
                sent = self._version
                yield text
        finally:
            self.spectators -= 1

    def _greeting(self) -> str:
        return f'{{"now_ms":{round(1000 * time.monotonic())},"delay":{self._listing.delay},'

    def _on_change(self, key: Key | None) -> None:
        if key and key.round is None:
            self._stale.add(key.name)
            if self.spectators and not self._timer:
                self._timer = asyncio.get_running_loop().call_at(self._next_send, self._render)

    def _render(self) -> None:
        stale, self._stale, self._timer = self._stale, set(), None
        tiles = {name: self._tile(entry) for name in stale if (entry := self._listing.get(Key(None, name)))}
        changed = {name: text for name, text in tiles.items() if text != self._tiles.get(name, (0, ""))[1]}
        if not changed:
            return
        self._version += 1
        for name, text in changed.items():
            self._tiles.pop(name, None)
            self._tiles[name] = self._version, text
        self._messages = {}
        self._fresh.set()
        self._fresh = asyncio.Event()
        pause = _GATHER_SECONDS + self.spectators * _SECONDS_PER_SPECTATOR
        self._next_send = asyncio.get_running_loop().time() + pause

    def _message(self, sent: int) -> str:
        texts = []
        for version, text in reversed(self._tiles.values()):
            if version <= sent:
                break
            texts.append(text)
        plans = (f'"{index}":{text}' for index, version, text in self._plans.values() if version > sent)
        return f'{{"plans":{{{",".join(plans)}}},"boards":[{",".join(texts)}]}}'

    def _plan(self, setup: Setup) -> int:
        kind = setup.game, setup.layout, setup.sides
        if kind not in self._plans:
            plan = board_layout(History(setup, unplayed_game(setup, 0)), {})
            text = encode({**plan, "game": setup.game, "sides": setup.sides})
            self._plans[kind] = len(self._plans), self._version + 1, text
        return self._plans[kind][0]

    def _tile(self, entry: ListedGame) -> str:
        setup, game, tags = entry.stored_game.setup, entry.stored_game.game, entry.stored_game.tags
        at_ms = round(1000 * (entry.seconds + self._listing.delay))
        values = {
            "name": entry.key.name,
            "number": entry.number,
            "round": entry.round or None,
            "connected": entry.connected,
            "plan": self._plan(setup),
            "players": [tags.get(player_tag(side), "") for side in setup.sides],
            "plies": len(game.moves) + len(game.continuation),
            "result": game.result,
            "winner": winner_of(game, setup.sides),
            "forfeit": entry.forfeit,
            "illegal": bool(game.continuation),
            "clock": entry.clock and clock_to_json(entry.clock) | {"at_ms": at_ms},
        }
        return f"{encode(values)[:-1]},{entry.diagram[1:]}"
