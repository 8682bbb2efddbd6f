"""The stored games of a data folder."""

import threading
from collections.abc import Iterator
from math import inf
from pathlib import Path

from piecetrack.core.errors import CommandError
from piecetrack.core.readings import Reading
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.index import GameIndex, IndexEntry
from piecetrack.storage.journal_file import CUT_OFF, file_order
from piecetrack.storage.reader import JournalReader
from piecetrack.storage.summary import GameSummary, summary_of


class GameStore:
    """Looks up stored games. It is thread-safe, and may be slow, so call it on a worker thread.

    Each call first brings the index up to date with the files. A game itself is always read from the journal.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = GameIndex(folder)
        self._lock = threading.Lock()
        self._holders: dict[int, list[str]] = {}
        """The names of the files that hold each game, oldest first."""
        self._summaries: list[GameSummary] = []
        self._recovered: dict[int, tuple[list[IndexEntry], GameSummary | None, list[str]]] = {}
        """For each damaged game: the entries of its files, and the summary and warnings that they gave."""
        self._entries: dict[str, IndexEntry] = {}
        """The entries that the above were made from, oldest first."""

    @property
    def warnings(self) -> list[str]:
        """The damage that the last call came across."""
        with self._lock:
            last, warnings = next(reversed(self._entries), None), []
            for name, entry in self._entries.items():
                damage = [*entry.damage, *[(entry.cut_off, CUT_OFF)] * bool(entry.cut_off and name == last)]
                warnings += [f"{self.folder / name}, line {line}: {cause}" for line, cause in damage]
            return warnings + [each for _, _, own in self._recovered.values() for each in own]

    def summaries(
        self, find: str = "", *, deleted: bool = False, limit: int | None = None, before: int | None = None
    ) -> list[GameSummary]:
        """Oldest first. With `limit`, the newest so many of those with numbers below `before`.

        `find` is text that the value of some tag must contain, in any letter case.
        """
        below, text = inf if before is None else before, find.casefold()
        found = [each for each in self._refreshed()[0] if each.deleted == deleted and each.number < below]
        if text:
            found = [each for each in found if _has_text(each, text)]
        return found if limit is None else found[max(len(found) - limit, 0) :]

    def games(self, first: int = 1) -> list[StoredGame]:
        """The games from this number on, without the deleted ones. It reads the file of each."""
        numbers = [each.number for each in self.summaries() if each.number >= first]
        return list(self.each_game(numbers))

    def each_game(self, numbers: list[int]) -> Iterator[StoredGame]:
        """Read these games one by one. A number that no game has is passed over."""
        holders = self._refreshed()[1]
        for number in numbers:
            if stored_game := JournalReader(self.folder).game(number, holders.get(number, [])):
                yield stored_game

    def game(self, number: int) -> StoredGame:
        """It may be a deleted one, or a forfeit whose result was edited away and can be brought back."""
        for stored_game in self.each_game([number]):
            if stored_game.is_played or any(edit.result for edit in stored_game.undo):
                return stored_game
        raise CommandError(f"there is no stored game {number}")

    def last_begun(self) -> StoredGame | None:
        """The game with the highest number, whether or not it has a move."""
        return next(self.each_game(sorted(self._refreshed()[1])[-1:]), None)

    def readings_and_commands(self, stored_game: StoredGame) -> Iterator[Reading | str]:
        """A scan of the board as the game began, then its own readings, and its commands in words."""
        summaries, holders = self._refreshed()
        later = [each.number for each in summaries if each.number > stored_game.number and not each.follows]
        until = next((each.game.began_ms for each in self.each_game(later[:1])), inf)
        names = holders.get(stored_game.number, [])
        return JournalReader(self.folder).readings_and_commands(stored_game, until, names)

    def _refreshed(self) -> tuple[list[GameSummary], dict[int, list[str]]]:
        with self._lock:
            self._index.refresh()
            if self._index.entries != self._entries or any(map(_is_recent, self._recovered.values())):
                self._merge()
            return self._summaries, self._holders

    def _merge(self) -> None:
        """Work out each game's last version from the entries of all the files."""
        entries = self._index.entries
        entries = {name: entries[name] for name in sorted(entries, key=file_order)}
        holders: dict[int, list[str]] = {}
        latest: dict[int, GameSummary | None] = {}
        damaged: set[int] = set()
        for name, entry in entries.items():
            for number in entry.numbers:
                holders.setdefault(number, []).append(name)
                latest[number] = None
            for summary in entry.summaries:
                latest[summary.number] = summary
            if entry.damaged:
                damaged.update(entry.damaged)
        recovered = {}
        for number in sorted(each for each in damaged if each in entries[holders[each][-1]].damaged):
            own, known = [entries[name] for name in holders[number]], self._recovered.get(number)
            if not known or known[0] != own or _is_recent(known):
                reader = JournalReader(self.folder)
                game = reader.game(number, holders[number])
                known = own, summary_of(game) if game and game.is_played else None, reader.warnings
            recovered[number], latest[number] = known, known[1]
        self._summaries = [*filter(None, map(latest.get, sorted(latest)))]
        self._entries, self._holders, self._recovered = entries, holders, recovered


def _is_recent(recovered: tuple[list[IndexEntry], object, object]) -> bool:
    return any(entry.signature is None for entry in recovered[0])


def _has_text(summary: GameSummary, folded: str) -> bool:
    return any(folded in value.casefold() for value in summary.tags.values())
