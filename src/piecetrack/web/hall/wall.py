"""The wall's stream. Each change is made into text once, and a slow spectator skips to the latest."""

import asyncio
from collections.abc import AsyncGenerator

from piecetrack.server.hall.listing import Entry, Key, Listing
from piecetrack.web.parts import encode

_GATHER_SECONDS = 0.02
_SECONDS_PER_SPECTATOR = 0.0003
"""Changes are gathered for longer when many watch, so that sending takes a bounded share of the loop."""


class Wall:
    """The boards of a listing, as messages. With no spectator it does no work."""

    def __init__(self, listing: Listing) -> None:
        self.spectators = 0
        self._listing = listing
        self._stale = {entry.name for entry in listing.in_order(None)}
        self._tiles: dict[str, tuple[int, str]] = {}
        """Each board's text, and the version in which it last changed. The latest is last."""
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
                text, sent = self._messages[sent], self._version
                yield text
        finally:
            self.spectators -= 1

    def _on_change(self, key: Key) -> None:
        if key[0] is None:
            self._stale.add(key[1])
            if self.spectators and not self._timer:
                self._timer = asyncio.get_running_loop().call_at(self._next_send, self._render)

    def _render(self) -> None:
        stale, self._stale, self._timer = self._stale, set(), None
        tiles = {name: _tile(entry) for name in stale if (entry := self._listing.get((None, name)))}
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
        return f'{{"boards":[{",".join(texts)}]}}'


def _tile(entry: Entry) -> str:
    game = entry.stored_game.game
    values = {
        "name": entry.name,
        "number": entry.number,
        "connected": entry.connected,
        "plies": len(game.moves) + len(game.continuation),
        "result": game.result,
    }
    return f"{encode(values)[:-1]},{entry.diagram[1:]}"
