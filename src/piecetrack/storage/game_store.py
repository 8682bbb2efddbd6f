"""The stored games of a data folder."""

import threading
from collections.abc import Iterator
from math import inf
from pathlib import Path

from piecetrack.core.errors import CommandError
from piecetrack.core.readings import Reading
from piecetrack.formats.presses import Press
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
        self._summaries: dict[int, GameSummary] = {}
        self._recovery_warnings: dict[int, list[str]] = {}
        self._entries: dict[str, IndexEntry] = {}
        """The entries that the above were made from."""
        self._outdated: set[int] = set()
        """The games whose summaries are still to be made again."""

    @property
    def warnings(self) -> list[str]:
        """The damage that the last call came across."""
        with self._lock:
            last, warnings = max(self._entries, key=file_order, default=None), []
            damaged = (name for name, entry in self._entries.items() if entry.damage or entry.cut_off)
            for name in sorted(damaged, key=file_order):
                entry = self._entries[name]
                damage = [*entry.damage, *[(entry.cut_off, CUT_OFF)] * bool(entry.cut_off and name == last)]
                warnings += [f"{self.folder / name}, line {line}: {cause}" for line, cause in damage]
            return warnings + [each for own in self._recovery_warnings.values() for each in own]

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

    def readings_and_commands(self, stored_game: StoredGame) -> Iterator[Reading | Press | str]:
        """A scan of the board as the game began, then its own readings, and its commands in words."""
        summaries, holders = self._refreshed()
        later = [each.number for each in summaries if each.number > stored_game.number and not each.follows]
        until = next((each.game.began_ms for each in self.each_game(later[:1])), inf)
        names = holders.get(stored_game.number, [])
        return JournalReader(self.folder).readings_and_commands(stored_game, until, names)

    def _refreshed(self) -> tuple[list[GameSummary], dict[int, list[str]]]:
        with self._lock:
            for name in self._index.refresh():
                self._take_entry(name)
            for number in sorted(self._outdated):
                self._summarise(number)
            self._outdated.clear()
            return [*map(self._summaries.__getitem__, sorted(self._summaries))], dict(self._holders)

    def _take_entry(self, name: str) -> None:
        """Note which games a file has lost or gained."""
        old, new = self._entries.pop(name, None), self._index.entries.get(name)
        for number in old.numbers if old else ():
            self._holders[number] = [each for each in self._holders[number] if each != name]
            self._outdated.add(number)
        if new:
            self._entries[name] = new
            for number in new.numbers:
                self._holders[number] = sorted([*self._holders.get(number, ()), name], key=file_order)
                self._outdated.add(number)

    def _summarise(self, number: int) -> None:
        self._summaries.pop(number, None)
        self._recovery_warnings.pop(number, None)
        names = self._holders.get(number)
        if not names:
            self._holders.pop(number, None)
        elif number in (entry := self._entries[names[-1]]).damaged:
            reader = JournalReader(self.folder)
            stored_game = reader.game(number, names)
            self._recovery_warnings[number] = reader.warnings
            if stored_game and stored_game.is_played:
                self._summaries[number] = summary_of(stored_game)
        else:
            self._summaries.update((number, each) for each in entry.summaries if each.number == number)


def _has_text(summary: GameSummary, folded: str) -> bool:
    values = summary.tags.values()
    # Looking in all the values at once is quicker, but the text may then run from one into the next.
    return folded in "".join(values).casefold() and any(folded in value.casefold() for value in values)
