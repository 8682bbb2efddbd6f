"""Traces: files of readings. docs/traces.md describes the format and the forms that are tolerated."""

import io
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Self, TextIO

from piecetrack.core.errors import FileError, ReadingError
from piecetrack.core.readings import Reading, plain, tags_in
from piecetrack.core.text import excerpt
from piecetrack.formats.headers import (
    GIVE_GAME_FILE,
    Headers,
    header_lines,
    is_blank,
    is_comment,
    is_game_file,
)
from piecetrack.formats.presses import Press, parse_press
from piecetrack.formats.rows import (
    MAX_DIGITS,
    USUAL_COLUMNS,
    Columns,
    RowParser,
    check_time_unit,
    named_columns,
    plain_columns,
    resembles_row,
)
from piecetrack.formats.text import LineReader, checked_encoding
from piecetrack.record.setup import Setup

_FEW_TIMES, _QUICKEST_MS = 6, 50  # on average, no hands change a board as often as this
_MAX_TITLES = 50  # lines of other text that may come before the first reading
_MAX_SPELLINGS = 50_000  # bounds the memory of the table in `_read_rows`


def open_trace(
    path: str | os.PathLike[str],
    *,
    sensor: str | None = None,
    storage: str | None = None,
    game: str | os.PathLike[str] | None = None,
    start: str | None = None,
    size: str | None = None,
    pieces: str | None = None,
    encoding: str | None = None,
) -> "Trace":
    """Open a file or pipe and read its headers. A keyword, spelled as in a header, overrides that header.

    The `game` may also be the path of a game file. The `encoding` is guessed unless it is given.
    Every failure, here or while iterating, is a `FileError`.
    """
    name, from_file = os.fspath(path), None
    game = None if game is None else os.fspath(game)
    if game and is_game_file(game):
        from piecetrack.formats.game_file import read_game_file

        from_file = read_game_file(game)
    try:
        encoding = checked_encoding(encoding) if encoding else None
        stream = open(name, "rb")  # noqa: SIM115 - the trace closes it
    except OSError as error:
        raise FileError(name, None, f"can't be opened: {error.strerror}") from None
    except ValueError as error:
        raise FileError(name, None, f"can't be opened: {error}") from None
    overrides = {
        "sensor": sensor,
        "storage": storage,
        "game": game,
        "start": start,
        "size": size,
        "pieces": pieces,
    }
    try:
        return Trace(name, stream, overrides, encoding, from_file)
    except BaseException:
        stream.close()
        raise


def write_trace(stream: TextIO, setup: Setup, readings: Iterable[Reading]) -> None:
    """Write the headers, the header row and a row for each reading."""
    stream.writelines(header_lines(setup))
    stream.write("ms,cell,state\n")
    stream.writelines(f"{ms},{cell},{state}\n" for ms, cell, state in readings)


class Trace:
    """An open trace, from `open_trace`. Iterating it streams its readings, once."""

    def __init__(
        self,
        path: str,
        stream: io.BufferedReader,
        overrides: Mapping[str, str | None],
        encoding: str | None = None,
        from_file: Setup | None = None,
    ) -> None:
        self.path = path
        self.warnings: list[str] = []
        """What was skipped or may be missing. The list is complete once all readings have been read."""
        self.presses: list[Press] = []
        """The presses of a clock's buttons, likewise."""
        status = os.fstat(stream.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        """In bytes; None for a pipe."""
        self._stream = stream
        self._lines = LineReader(path, stream, encoding)
        self._headers = Headers(path, overrides, self.warnings, from_file)
        self._file_layout = from_file.layout if from_file else None
        columns, rows = self._read_top(iter(self._lines))
        self.setup = self._headers.setup()
        self._readings = self._read_rows(columns, rows)

    @property
    def bytes_read(self) -> int:
        return self._lines.bytes_read

    def __iter__(self) -> Iterator[Reading]:
        return self._readings

    def close(self) -> None:
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_top(self, lines: Iterator[tuple[int, str]]) -> tuple[Columns, Iterator[tuple[int, str]]]:
        """Read all that comes before the first reading. Return the columns, and the lines from there on."""
        columns: Columns | None = None
        damaged_row: tuple[int, str] | None = None
        titles: list[int] = []
        has_headers = False
        for number, line in lines:
            if is_blank(line):
                continue
            if re.search(r"[\x01-\x08\x0e-\x1a]", line):
                raise FileError(self.path, number, "control characters: the file is damaged, or is not text")
            if self._headers.read(number, line):
                has_headers = True
            elif is_comment(line):
                self._note_press(line)
            elif columns:
                try:
                    check_time_unit(columns, line)
                except ReadingError as error:
                    raise FileError(self.path, number, str(error)) from None
                return columns, chain([(number, line)], lines)
            elif columns := self._named_columns(number, line):
                if damaged_row:
                    self._warn(
                        damaged_row[0], f"skipped {excerpt(damaged_row[1])}, as it is above the header row"
                    )
            elif plain := plain_columns(line, self._file_layout):
                if damaged_row:
                    raise self._not_a_reading(*damaged_row)
                return plain, chain([(number, line)], lines)
            elif has_headers and self._lines.unterminated and not damaged_row:
                return USUAL_COLUMNS, iter([(number, line)])
            else:
                titles.append(number)
                if not damaged_row and resembles_row(line):
                    damaged_row = number, line
                if len(titles) > _MAX_TITLES:
                    break
        if columns or (has_headers and not titles):
            return columns or USUAL_COLUMNS, lines
        if damaged_row:
            raise self._not_a_reading(*damaged_row)
        if titles:
            raise FileError(self.path, titles[0], "not a trace: expected rows of ms,cell,state")
        raise FileError(self.path, None, "the file is empty: expected rows of ms,cell,state")

    def _note_press(self, comment: str) -> None:
        if press := parse_press(comment):
            self.presses.append(press)

    def _read_rows(self, columns: Columns, lines: Iterator[tuple[int, str]]) -> Iterator[Reading]:
        parser = RowParser(self.setup, columns)
        delimiter = columns.delimiter
        # A file has few spellings of what follows the time, so nearly every row is one look-up. An odd
        # spelling is parsed in full once, and joins the table.
        spellings = parser.plain_spellings()
        latest = dict.fromkeys(self.setup.layout.names, Reading(-1, "", "0"))
        before_scan = latest.copy()
        new = tuple.__new__  # skips the constructor of the named tuple, which is written in Python
        source = self._lines
        now = first = times = 0
        for number, line in lines:
            time, _, rest = line.partition(delimiter)
            known = spellings.get(rest)
            if known and time.isdigit() and time.isascii() and len(time) <= MAX_DIGITS:
                ms = int(time)
                cell, state = known
                reading = new(Reading, (ms, cell, state))
            elif is_blank(line):
                continue
            elif is_comment(line):
                self._headers.read(number, line)
                self._note_press(line)
                continue
            elif source.unterminated and parser.is_cut(line, now):
                self._warn(number, f"the last row is cut off, and was dropped: {excerpt(line)}")
                return
            else:
                try:
                    reading = parser.parse(line)
                except ReadingError as error:
                    if self._named_columns(number, line) == columns:  # a logger started again
                        continue
                    raise FileError(self.path, number, str(error)) from None
                ms, cell, state = reading
                if columns.ms == 0 and time.isdigit() and len(rest) < 64 and len(spellings) < _MAX_SPELLINGS:
                    spellings[rest] = cell, state

            if ms < now:
                raise FileError(self.path, number, f"time goes back, from {now} ms to {ms} ms")
            if ms != now:
                now, first, times = ms, first or ms, times + 1
            previous = latest[cell]
            if previous[0] != ms:
                before_scan[cell] = previous
                latest[cell] = reading
            elif not _is_same_state(state, previous.state):
                # Rows of one time have no order, except that a bounce must leave before it comes back.
                if not _is_same_state(state, before_scan[cell].state):
                    cause = f"{cell} reads both {previous.state} and {state} at {ms} ms, in no known order"
                    raise FileError(self.path, number, cause)
                latest[cell] = before_scan[cell]
            yield reading
        if not columns.unit_stated and times >= _FEW_TIMES and now - first < _QUICKEST_MS * times:
            self._warn(None, "the times were read as milliseconds, but come so fast that they may be seconds")
        if source.truncated:
            self._warn(None, "the end of the file is cut off, so readings may be missing")

    def _named_columns(self, number: int, line: str) -> Columns | None:
        try:
            return named_columns(line)
        except ReadingError as error:
            raise FileError(self.path, number, str(error)) from None

    def _not_a_reading(self, number: int, line: str) -> FileError:
        cause = f"expected ms,cell,state, but found {excerpt(line.strip())}"
        cause += "; if that is a title, begin it with #"
        if not self._file_layout and re.fullmatch(r"[0-9]+([,;\t])[\w-]+\1[\w+]+", line):
            cause += f"; if the board has named cells, {GIVE_GAME_FILE}"
        return FileError(self.path, number, cause)

    def _warn(self, number: int | None, cause: str) -> None:
        self.warnings.append(str(FileError(self.path, number, cause)))


def _is_same_state(one: str, other: str) -> bool:
    """The order of a cell's tags means nothing."""
    return set(tags_in(plain(one))) == set(tags_in(plain(other)))
