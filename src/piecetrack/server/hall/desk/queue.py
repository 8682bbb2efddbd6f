"""The arbiter's queue. It is pure: time is an argument, in seconds on any steady scale.

Each board has a few *topics*, such as its connection or one of its games, and each topic is replaced as a
whole when it changes. An item may be due only later, as a flag is, so the queue needs no timer.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from piecetrack.table.commands.command import Command


class Kind(StrEnum):
    """What an item is about, most urgent first."""

    UNSTORED = "unstored"
    DOUBT = "doubt"
    ILLEGAL = "illegal"
    FLAG = "flag"
    DRAW = "draw"
    SET_UP = "set-up"
    SILENT = "silent"
    FAULT = "fault"
    RESULT = "result"


_URGENCY = {kind: place for place, kind in enumerate(Kind)}


@dataclass(frozen=True, slots=True)
class ItemChoice:
    """One way to settle an item. A tap names it by its label, so it means what was seen."""

    label: str
    command: Command | None = None
    """For the board's session, or a `ChooseGame`."""
    result: str | None = None
    """The result that it gives the game, or confirms."""
    is_suggested: bool = False
    termination: str | None = None
    """The `Termination` tag that goes with the result."""


DISMISS = ItemChoice("Dismiss")


@dataclass(frozen=True, slots=True)
class Item:
    """Something that needs the arbiter."""

    kind: Kind
    key: str
    """Tells this occurrence from any other in its topic, and is the same after a restart."""
    title: str
    detail: str = ""
    choices: tuple[ItemChoice, ...] = (DISMISS,)
    game: int | None = None
    """The game's number on its board."""
    offender: str | None = None
    """The side that made an illegal move."""
    wait: float = 0
    """For how many seconds it must last before the arbiter is told."""
    is_countdown: bool = False
    """Whether `wait` counts from each update, and not from when the item arose."""
    needs_moves: bool = False
    """Whether moves may be missing, which the arbiter enters on the board's own page."""


class Place(NamedTuple):
    """Where an item belongs."""

    board: str
    topic: str


class QueueEntry(NamedTuple):
    """An item in the queue."""

    place: Place
    item: Item
    due: float


class Queue:
    """The open items of all boards."""

    def __init__(self) -> None:
        self._entries: dict[Place, dict[str, QueueEntry]] = {}
        self._settled: dict[Place, set[str]] = {}

    def update(self, place: Place, items: Iterable[Item], now: float) -> None:
        """Replace a topic's items. One that changes before it is due starts its wait again."""
        before, entries = self._entries.pop(place, {}), {}
        for item in items:
            old, due = before.get(item.key), now + item.wait
            if old and item.is_countdown:
                due = old.due if old.due <= now and item.wait <= 0 else due
            elif old and (old.due <= now or replace(old.item, choices=item.choices) == item):
                due = old.due
            entries[item.key] = QueueEntry(place, item, due)
        if entries:
            self._entries[place] = entries

    def settle(self, place: Place, key: str) -> None:
        """The item stays out of the queue, whether it is in it yet or not."""
        self._settled.setdefault(place, set()).add(key)

    def is_settled(self, place: Place, key: str) -> bool:
        return key in self._settled.get(place, ())

    def release(self, place: Place) -> bool:
        """A topic's trouble is over, so the same again would be news. Returns whether any was settled."""
        return self._settled.pop(place, None) is not None

    def find(self, place: Place, key: str, now: float) -> Item | None:
        """The item, if it is open."""
        entry = self._entries.get(place, {}).get(key)
        return entry.item if entry and self._is_open(entry, now) else None

    def open_entries(self, now: float) -> list[QueueEntry]:
        """Most urgent first, and then oldest first."""
        entries = (entry for topic in self._entries.values() for entry in topic.values())
        found = (entry for entry in entries if self._is_open(entry, now))
        return sorted(found, key=lambda entry: (_URGENCY[entry.item.kind], entry.due))

    def _is_open(self, entry: QueueEntry, now: float) -> bool:
        return entry.due <= now and not self.is_settled(entry.place, entry.item.key)
