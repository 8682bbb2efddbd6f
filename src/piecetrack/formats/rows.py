"""The rows of a trace: finding their columns, and turning one row into a reading."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from piecetrack.core.errors import ReadingError
from piecetrack.core.layout import PAD, Layout
from piecetrack.core.readings import FAINT, NOT_FAINT, SENSORS_WITH_FAINT, STATES, Reading, Sensor, Storage
from piecetrack.core.text import excerpt, listed
from piecetrack.formats.headers import GIVE_GAME_FILE
from piecetrack.formats.tag_states import TagStateParser
from piecetrack.record.setup import CELL_NAME, Setup

MAX_DIGITS = 15
"""The most digits in a time. Unix milliseconds fit, and a spreadsheet keeps this many exactly."""

_DELIMITERS = (",", ";", "\t", "|", " ")
_TIME_WITHOUT_UNIT = r"time[ _-]?stamp|time|ts|t"
# For each column, the patterns of its title. The first that any title fits is taken.
_TITLES = {
    "ms": ("ms", r"(\w+[ _(\[]+)?(ms|millis|milliseconds)[)\]]?", _TIME_WITHOUT_UNIT),
    "cell": ("cell", "square"),
    "state": ("state", "value"),
}
_UNIX_SECONDS = range(1_000_000_000, 4_000_000_000)
_CELL = r"[a-z][0-9]{1,3}|off|[^\W\d][^\s:]*:\S+"
_NUMBER = r"[-+]?[0-9][0-9.,e+' \xa0\u202f]*"


class Columns(NamedTuple):
    """How a trace's rows are divided: the index of each of the three columns, and the number of columns."""

    delimiter: str
    ms: int
    cell: int
    state: int
    width: int
    unit_stated: bool = True
    """False if the title of the time column, such as `timestamp`, doesn't say that it holds milliseconds."""

    def split(self, line: str) -> list[str]:
        return _split(line, self.delimiter)


USUAL_COLUMNS = Columns(",", ms=0, cell=1, state=2, width=3)


def named_columns(line: str) -> Columns | None:
    """The columns, if this is a header row."""
    if line == "ms,cell,state":
        return USUAL_COLUMNS
    for delimiter in _DELIMITERS:
        titles = _split(line.lower(), delimiter)
        found = {name: _places(titles, patterns) for name, patterns in _TITLES.items()}
        if all(len(places) == 1 for places in found.values()):
            (ms,), (cell,), (state,) = found.values()
            unit_stated = not re.fullmatch(_TIME_WITHOUT_UNIT, titles[ms])
            return Columns(delimiter, ms, cell, state, len(titles), unit_stated)
        if delimiter != " " and sum(map(bool, found.values())) >= 2:
            name, places = next(item for item in found.items() if len(item[1]) != 1)
            count = "more than one" if places else "no"
            raise ReadingError(f"the header row has {count} column {name!r}; it needs ms, cell and state")
    return None


def _places(titles: list[str], patterns: tuple[str, ...]) -> list[int]:
    for pattern in patterns:
        if places := [index for index, title in enumerate(titles) if re.fullmatch(pattern, title)]:
            return places
    return []


def check_time_unit(columns: Columns, first_row: str) -> None:
    """Raises `ReadingError` if a time column with no unit seems to begin at a Unix time in seconds."""
    time = _whole("".join(columns.split(first_row)[columns.ms : columns.ms + 1]))
    if not columns.unit_stated and re.fullmatch("[0-9]{10}", time) and int(time) in _UNIX_SECONDS:
        raise ReadingError(f"the time {time} looks like seconds; if it is milliseconds, call its column ms")


def plain_columns(line: str, layout: Layout | None) -> Columns | None:
    """The columns, if this is a reading in the usual order. The `layout` is a game file's, if any."""
    names = _cells_by_folded_name(layout) if layout else {}
    for delimiter in _DELIMITERS:
        fields = _split(line.lower(), delimiter)
        first = next((index for index, field in enumerate(fields) if field), 0)
        match fields[first:]:
            case [ms, cell, state, *_] if (
                re.fullmatch(_NUMBER, ms)
                and (re.fullmatch(_CELL, cell) or _folded(cell) in names)
                and (delimiter != " " or len(state) == 1 or (names and re.search("[0-9]", state)))
            ):
                return Columns(delimiter, first, first + 1, first + 2, first + 3)
    return None


def resembles_row(line: str) -> bool:
    """Whether a line could be a damaged reading, and so must not pass for a title."""
    fields = [field.strip() for field in re.split(r'[,;\t|"]', line.lower()) if field.strip()]
    if len(fields) > 1 and (
        re.fullmatch(_NUMBER, fields[0]) or any(re.fullmatch(_CELL, field) for field in fields)
    ):
        return True
    words = " ".join(fields).split()
    return sum(bool(re.fullmatch(rf"[0-9]+|\w|{_CELL}", word)) for word in words) >= min(len(words), 3) or (
        len(words) == 3 and bool(re.fullmatch(_CELL, words[1])) and len(words[2]) == 1
    )


class RowParser:
    """Turns the rows of one board's trace into readings. Raises `ReadingError` with the cause."""

    def __init__(self, setup: Setup, columns: Columns) -> None:
        self._setup = setup
        self._columns = columns
        self._last = max(columns.ms, columns.cell, columns.state)
        self._cells = _cells_by_folded_name(setup.layout)
        self._states = {state: state for state in STATES[Sensor(setup.sensor)]}
        if setup.sensor != Sensor.PIECE:
            self._states |= {state.upper(): state for state in self._states}
        if setup.sensor in SENSORS_WITH_FAINT:
            faint = [state for state in FAINT if state != NOT_FAINT]
            self._states |= {
                spelling: state for state in faint for spelling in (state, state.replace(".", ","))
            }
        self._tags = TagStateParser(setup.tag_ids) if setup.sensor == Sensor.TAG else None

    def plain_spellings(self) -> dict[str, tuple[str, str]]:
        """What follows the time in each possible row as `write_trace` spells it, and its cell and state."""
        if self._columns[1:4] != (0, 1, 2):
            return {}
        return dict(_spellings(self._setup.layout, Sensor(self._setup.sensor), self._columns.delimiter))

    def parse(self, line: str) -> Reading:
        columns = self._columns
        fields = columns.split(line)
        if len(fields) <= self._last:
            raise ReadingError(f"expected ms, cell and state, but found {excerpt(line.strip())}")
        if any(fields[columns.width :]):
            raise ReadingError(f"the row has more values than columns: {excerpt(line.strip())}")
        ms = _time(fields[columns.ms], columns.delimiter)
        cell = self._cell(fields[columns.cell])
        return Reading(ms, cell, self._state(fields[columns.state], cell))

    def is_cut(self, line: str, now: int) -> bool:
        """Whether a last line that has no line ending may be only the beginning of a row."""
        columns = self._columns
        fields = columns.split(line)
        while fields and not fields[-1]:
            fields.pop()
        end = len(fields) - 1
        if end < self._last:
            return end < columns.ms or bool(re.fullmatch(_NUMBER, fields[columns.ms]))
        if end == columns.cell:
            start = _folded(fields[end])
            return any(name != start and name.startswith(start) for name in self._cells)
        if end == columns.state:
            return self._tags is not None and self._tags.is_cut(fields[end])
        digits = fields[end]
        return end == columns.ms and digits.isdecimal() and len(digits) < len(str(now))

    def _cell(self, text: str) -> str:
        name = _folded(text)
        cell = self._cells.get(name) or self._cells.get("".join(name.split())) or self._numbered(name)
        if cell:
            return cell
        setup = self._setup
        if name == PAD:
            hint = "the off-board pad needs the header '# storage: offboard'"
        elif ":" not in name and setup.cells:
            hint = f"the game file has {listed([cell.name for cell in setup.cells], 4)}"
        elif ":" not in name:
            hint = f"its squares run from a1 to {setup.layout.names[setup.layout.grid_size - 1]}"
            if not re.fullmatch(_CELL, name) and CELL_NAME.fullmatch(name):
                hint += f"; if it has named cells, {GIVE_GAME_FILE}"
        elif setup.storage != Storage.SLOTS:
            hint = "slots need the header '# storage: slots'"
        else:
            hint = f"a slot is named like its piece, such as {setup.layout.names[-1]}"
        raise ReadingError(f"this board has no cell {excerpt(text)}: {hint}")

    def _numbered(self, name: str) -> str | None:
        """The one cell whose name is this number, which a spreadsheet may have made `7.0` of `07`."""
        digits = _whole(name)
        cells = [cell for cell in self._cells if cell.isdigit() and cell.lstrip("0") == digits.lstrip("0")]
        return cells[0] if digits.isdigit() and len(cells) == 1 else None

    def _state(self, text: str, cell: str) -> str:
        if text in self._states:
            return self._states[text]
        plain = _whole(text)
        plain = {"true": "1", "false": "0"}.get(plain.lower(), plain)
        layout, sensor = self._setup.layout, Sensor(self._setup.sensor)
        if plain in self._states or (plain == "1" and layout.numbers[cell] >= layout.grid_size):
            return plain
        if self._tags:
            return self._tags.parse(text)
        cause = f"a {sensor} sensor reads one of {' '.join(STATES[sensor])}, not {excerpt(text)}"
        if any(plain in tuple(states) for states in STATES.values()) or re.fullmatch(
            "[0-9A-Fa-f+:]{4,}", text
        ):
            cause += ": is the '# sensor:' header right?"
        raise ReadingError(cause)


def _folded(name: str) -> str:
    """One spelling for any letter case, and for an accent that is stored apart from its letter."""
    return unicodedata.normalize("NFC", name.casefold())


@lru_cache(maxsize=4)
def _cells_by_folded_name(layout: Layout) -> Mapping[str, str]:
    return {_folded(name): name for name in layout.names}


@lru_cache(maxsize=4)
def _spellings(layout: Layout, sensor: Sensor, delimiter: str) -> dict[str, tuple[str, str]]:
    return {f"{cell}{delimiter}{state}": (cell, state) for cell in layout.names for state in STATES[sensor]}


def _split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\ufeff", "")
    if delimiter == " ":
        return line.replace('"', " ").split()
    if '"' not in line:
        fields = line.split(delimiter)
    else:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if not any(fields[1:]):  # a spreadsheet took the whole row for one cell
            fields = fields[0].split(delimiter)
    # Such a spreadsheet also pads with a delimiter of its own.
    return [field.strip().rstrip(",;").strip("'\"") for field in fields]


def _whole(text: str) -> str:
    """A number without the zero decimals of a spreadsheet. Three zeros could be a thousand, and stay."""
    return re.sub(r"(?<=[0-9])([.,](00?|0{4,})|([.,]0+)?[eE]\+?00?)$", "", text)


def _time(text: str, delimiter: str) -> int:
    digits = text
    if not digits.isdigit():
        digits = _whole(text).removeprefix("+")
        # Where commas divide the columns, a comma in a number can't be a decimal mark.
        marks = "' \xa0\u202f," if delimiter == "," else "' \xa0\u202f"
        if re.fullmatch(rf"[0-9]{{1,3}}([{marks}][0-9]{{3}})+", digits):
            digits = re.sub(r"\D", "", digits)
        elif match := re.fullmatch(r"([0-9])[.,]([0-9]+)[eE]\+?([0-9]{1,2})", text):
            # Only if every digit is still there: 1.14E+04 may have been rounded from 11437.
            unit, decimals, places = match[1], match[2], int(match[3])
            if len(decimals.rstrip("0")) <= places <= len(decimals):
                digits = unit + decimals[:places]
    if not (digits.isascii() and digits.isdigit()):
        raise ReadingError(f"the time {excerpt(text)} is not whole milliseconds in plain digits, like 11400")
    if len(digits) > MAX_DIGITS:
        raise ReadingError(f"the time {excerpt(text)} has more than {MAX_DIGITS} digits")
    return int(digits)
