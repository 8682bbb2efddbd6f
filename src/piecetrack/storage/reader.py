"""Reading a folder of journal files. It changes nothing, so it is safe while a table is writing there."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from piecetrack.core.readings import Reading, plain
from piecetrack.formats.backlog_lines import BacklogPlace
from piecetrack.formats.presses import Press
from piecetrack.record.stored_game import StoredGame
from piecetrack.storage.journal_file import CUT_OFF, JournalFile, file_names
from piecetrack.storage.records import Record
from piecetrack.storage.recovery import recovered_game
from piecetrack.storage.resume_point import to_resume_point
from piecetrack.storage.revisions import revised_mark
from piecetrack.table.reading_log import ReadingLog
from piecetrack.table.resume_point import ResumePoint

_FILES_SEARCHED = 20
"""How far back resuming looks for an earlier version of a damaged game."""


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("piecetrack", appauthor=False)


class SavedState(NamedTuple):
    """The last state of a table that the journal holds, from which it resumes."""

    stored_game: StoredGame
    resume_point: ResumePoint
    ms: int
    cells: dict[str, str]
    written: float
    """When the file was last written, by `time.time`."""
    slot_contents: dict[str, str]
    next_number: int
    """The number that another game would get."""
    backlog_place: BacklogPlace | None


class JournalReader:
    """Reads games, readings and the saved state straight from the journal files of a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.warnings: list[str] = []

    def files(self) -> list[Path]:
        """Oldest first."""
        return [self.folder / name for name in file_names(self.folder)]

    def stored_games(self) -> list[StoredGame]:
        """Every game that was begun, oldest first, with or without a move. It reads every file."""
        names = file_names(self.folder)
        holders: dict[int, list[str]] = {}
        for name in names:
            for number in self._read(name, is_last=name == names[-1]).revisions:
                holders.setdefault(number, []).append(name)
        return list(filter(None, (self.game(number, holders[number]) for number in sorted(holders))))

    def games(self) -> list[StoredGame]:
        return [stored_game for stored_game in self.stored_games() if stored_game.is_played]

    def game(self, number: int, names: Sequence[str]) -> StoredGame | None:
        """The last version of a game in these files, which are given oldest first."""
        for index in reversed(range(len(names))):
            file = JournalFile(self.folder / names[index], games_only=True)
            if number not in file.revisions:
                continue
            if stored_game := file.intact_game(number):
                return stored_game
            stored_game = recovered_game(JournalFile(file.path), number, self.game(number, names[:index]))
            fate = "was pieced together: check its moves" if stored_game.is_played else "can't be shown"
            self._warn(f"{file.path}: game {number} has lost a record, and {fate}")
            return stored_game
        return None

    def newest_games(self) -> list[StoredGame]:
        """The played games of the last file that has any."""
        for name in reversed(file_names(self.folder)):
            numbers = JournalFile(self.folder / name, games_only=True).revisions
            games = [each for number in numbers if (each := self.game(number, [name])) and each.is_played]
            if games:
                return games
        return []

    def last_saved_state(self) -> SavedState | None:
        """It reads back to the last file with a mark. Any later files hold edits, or have lost theirs."""
        names = file_names(self.folder)
        files: list[JournalFile] = []
        for name in reversed(names):
            files.insert(0, self._read(name, is_last=True, games_only=False))
            if any("mark" in record for record in files[0].records):
                break
        records = [record for file in files for record in file.records]
        mark, since = _last_mark(records)
        holders = {number: file for file in files for number in file.revisions}
        for number in sorted(holders, reverse=True):
            intact = holders[number].intact_game(number)
            stored_game = intact or self.game(number, names[-len(files) - _FILES_SEARCHED :])
            is_marked = mark and mark["number"] == number
            is_used = not intact or intact.is_played
            if stored_game and (is_marked or is_used):
                break
        else:
            return None
        cells: dict[str, str] = {}
        slot_contents: dict[str, str] = {}
        for record in records:
            cells = record.get("cells", cells) | {
                cell: plain(state) for _, cell, state in record.get("read", ())
            }
            slot_contents = record.get("slots", slot_contents)
        ms, layout = records[-1]["ms"], stored_game.setup.layout
        if mark and is_marked:
            point, numbers = to_resume_point(mark), layout.numbers
            # These may have been edited since the mark was written.
            point.earlier = tuple(_latest(each, holders) for each in point.earlier)
            point.previous = point.previous and _latest(point.previous, holders)
            point.catch_up([(at, numbers[cell], state) for at, cell, state in since if cell in numbers])
        else:  # nothing is known of the board, so it is compared with the game once it has been scanned
            reading_log = ReadingLog(ms, ("0",) * len(layout.names))
            point = ResumePoint(number, stored_game.setup, reading_log, None)
        written = next(file.written for file in reversed(files) if file.records)
        place = next(
            (BacklogPlace(*each["backlog"]) for each in reversed(records) if "backlog" in each), None
        )
        return SavedState(stored_game, point, ms, cells, written, slot_contents, number + is_used, place)

    def readings_and_commands(
        self, stored_game: StoredGame, until: float, names: Sequence[str]
    ) -> Iterator[Reading | Press | str]:
        """A scan of the board as the game began, then its readings, and its commands in words.

        `names` are the files that hold the game, oldest first.
        """
        since = stored_game.game.began_ms if stored_game.begun else 0
        cells: dict[str, str] | None = None
        scanned = False
        for record in self._records_of_play(stored_game.number, names):
            if cells is None:
                cells, since = dict(record.get("cells", {})), max(since, record.get("since", 0))
            commands: list[tuple[int, Reading | Press | str]] = [
                (ms, Press(given["side"], ms) if name == "press" else f"{ms} {name} {json.dumps(given)}")
                for ms, name, given in record.get("told", ())
            ]
            read = [(row[0], Reading(*row)) for row in record.get("read", ())]
            for ms, item in sorted([*read, *commands], key=lambda pair: pair[0]):
                if ms <= since and isinstance(item, Reading):
                    cells[item.cell] = plain(item.state)
                elif since < ms <= until:
                    if not scanned:
                        yield from _scan(since, cells)
                    scanned = True
                    yield item
        if not scanned:
            yield from _scan(since, cells or {})

    def _records_of_play(self, number: int, names: Sequence[str]) -> Iterator[Record]:
        """The records of the files in which a game was on the board, and not only edited."""
        for name in names:
            file = JournalFile(self.folder / name)
            marked = [record["mark"]["number"] for record in file.records if "mark" in record]
            if name == names[0] or number in (marked or sorted(file.revisions)[-1:]):
                yield from file.records

    def _read(self, name: str, *, is_last: bool, games_only: bool = True) -> JournalFile:
        file = JournalFile(self.folder / name, games_only=games_only)
        for line, cause in file.damage + [(file.cut_off, CUT_OFF)] * bool(file.cut_off and is_last):
            self._warn(f"{file.path}, line {line}: {cause}")
        return file

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def _latest(stored_game: StoredGame, holders: Mapping[int, JournalFile]) -> StoredGame:
    file = holders.get(stored_game.number)
    return (file and file.intact_game(stored_game.number)) or stored_game


def _last_mark(records: Iterable[Record]) -> tuple[Record | None, list[Reading]]:
    """The last mark that is whole, and the readings since."""
    mark = None
    since: list[Reading] = []
    for record in records:
        if "mark" in record and (whole := revised_mark(mark, record["mark"])):
            mark, since = whole, []
        else:
            since += [Reading(*row) for row in record.get("read", ())]
    return mark, since


def _scan(ms: int, cells: dict[str, str]) -> list[Reading]:
    return [Reading(ms, cell, state) for cell, state in cells.items() if state != "0"]
