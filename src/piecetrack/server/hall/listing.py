"""All that spectators may learn of a hall. Every public route and export is made from a `Listing` alone.

A hall has one listing of the present. With a delay it has a second, which follows that one.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from piecetrack.core.layout import OFF
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A board with its game, or a game of a round, at one moment."""

    name: str
    """The board's name, or an id that the game keeps throughout its round."""
    number: int | None
    stored_game: StoredGame
    round: str | None = None
    """None for a board."""
    connected: bool = False
    diagram: str = ""
    """For a board: what `diagram_of` gives."""


Key = tuple[str | None, str]
"""An entry's `round` and `name`."""


class Listing:
    """The boards and the rounds. Each watcher is told the key of an entry that has changed or gone."""

    def __init__(self) -> None:
        self.watchers: list[Callable[[Key], None]] = []
        self._entries: dict[str | None, dict[str, Entry]] = {}

    def get(self, key: Key) -> Entry | None:
        return self._entries.get(key[0], {}).get(key[1])

    def in_order(self, round_name: str | None) -> list[Entry]:
        """A round's games, or with None the boards. Those with no number come last."""
        entries = self._entries.get(round_name, {}).values()
        return sorted(entries, key=lambda each: (each.number is None, each.number, each.name))

    def put(self, key: Key, entry: Entry | None) -> None:
        entries = self._entries.setdefault(key[0], {})
        if entry:
            entries[key[1]] = entry
        else:
            entries.pop(key[1], None)
        for watcher in self.watchers:
            watcher(key)


def diagram_of(history: History) -> str:
    """A JSON object with the `pieces` by their labels, and the `last` move's `cells`.

    It is text because a delay keeps thousands.
    """
    names, moves = history.setup.layout.names, history.game.moves
    cells, kinds = history.last
    pieces: dict[str, list[str]] = {}
    for piece, cell in cells.items():
        if cell != OFF:
            pieces.setdefault(history.label(piece, kinds.get(piece)), []).append(names[cell])
    ply = len(moves) - 1
    carries = history.carries(ply, moves[ply].move) if moves else ()
    diagram = {
        "pieces": pieces,
        "last": f"{history.move_number(ply)} {moves[ply].text}" if moves else None,
        "cells": [names[cell] for carry in carries for cell in carry if cell != OFF],
    }
    return json.dumps(diagram, separators=(",", ":"))
