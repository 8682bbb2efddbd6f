"""All that spectators may learn of a hall. Every public route and export is made from a `HallListing` alone.

A hall has one listing of the present. With a delay it has a second, which follows that one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from piecetrack.formats.pairings import Forfeit
from piecetrack.record.clock import Clock
from piecetrack.record.stored_game import StoredGame

UNPAIRED = 0
"""The round of a hall that has no pairings."""


class Key(NamedTuple):
    """A game of a round by its `RoundGame.key`, or with no round a board by its name."""

    round: int | None
    name: str


@dataclass(frozen=True, slots=True)
class ListedGame:
    """A board with its game, or a game of a round, at one moment."""

    key: Key
    number: int | None
    round: int
    board: str | None
    stored_game: StoredGame
    forfeit: Forfeit | None = None
    connected: bool = False
    """This and what follows are given only for a board."""
    diagram: str = ""
    clock: Clock | None = None
    seconds: float = 0
    """When the clock stood so, by `time.monotonic`."""


class HallListing:
    """Each watcher is given the key of an entry that has changed or gone, or None for a new current round."""

    def __init__(self, delay: float = 0) -> None:
        self.delay = delay
        self.current = UNPAIRED
        self.watchers: list[Callable[[Key | None], None]] = []
        self._entries: dict[int | None, dict[str, ListedGame]] = {}

    @property
    def rounds(self) -> list[int]:
        return sorted(each for each, entries in self._entries.items() if each is not None and entries)

    def all(self) -> list[ListedGame]:
        return [entry for entries in self._entries.values() for entry in entries.values()]

    def get(self, key: Key) -> ListedGame | None:
        return self._entries.get(key.round, {}).get(key.name)

    def in_order(self, round: int | None) -> list[ListedGame]:
        """A round's games, or with None the boards. Those with no number come last."""
        entries = self._entries.get(round, {}).values()
        return sorted(entries, key=lambda each: (each.number is None, each.number, each.key.name))

    def put(self, key: Key, entry: ListedGame | None) -> None:
        entries = self._entries.setdefault(key.round, {})
        if entry:
            entries[key.name] = entry
        else:
            entries.pop(key.name, None)
        self._tell(key)

    def set_current(self, round: int) -> None:
        if round != self.current:
            self.current = round
            self._tell(None)

    def _tell(self, key: Key | None) -> None:
        for watcher in self.watchers:
            watcher(key)


class Listings(NamedTuple):
    """What the arbiter sees, and what everybody else does. With no delay they are the same."""

    present: HallListing
    public: HallListing
