"""The `# name: value` lines of a trace, and the `Setup` that they describe."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from piecetrack.core.errors import FileError, SetupError
from piecetrack.core.layout import MAX_COLUMNS, MAX_ROWS
from piecetrack.core.readings import Sensor, Storage
from piecetrack.core.text import excerpt
from piecetrack.games import FREE, GAMES
from piecetrack.record.setup import Setup

VERSION = 1

_FILLER = " \t,;|\"'\xa0\ufeff"  # what spreadsheets put around and inside a line that they took for cells
# A spreadsheet puts #VALUE!, #N/A or #### in place of a time, which must not pass for a comment.
_NEXT_FIELD = r'"? *[,;\t|] *"?'
_SPREADSHEET_ERROR_ROW = (
    rf"(?i)#(n/a|[a-z/0]+[!?]|#{{2,}}){_NEXT_FIELD}"
    rf"([a-z][0-9]|off\b|\w+:\w|[\w-]+{_NEXT_FIELD}([a-z]\b|[a-f]*[0-9]))"
)
_NEEDS, _GAME_FILE = "needs", "game file"
GIVE_GAME_FILE = "give its game file with --game FILE.toml"
_SIZE = r"([0-9]{1,9}) ?[x\xd7] ?([0-9]{1,9})"
_OWN_RULES = r"[\w.]+:[A-Z]\w*"
# A line that lost its `#` or its colon is still a header if its value is unmistakable.
_UNMISTAKABLE = {
    "sensor": "|".join((*Sensor, "color")),
    "storage": "|".join(Storage),
    "game": "|".join((*GAMES, _OWN_RULES)),
    "start": r"(\w+/){7}\w+( .*)?|(?i:[wb]:[wb][\w,-]*:[wb].*)|[2-9]",
    "size": _SIZE,
    "pieces": r"[^ :]+:[^ ]+( [^ :]+:[^ ]+)*",
}


def parse_size(text: str) -> tuple[int, int]:
    """Columns and rows from text such as `15x26`. Raises `SetupError`."""
    match = re.fullmatch(_SIZE, " ".join(text.lower().split()))
    if not match:
        raise SetupError("size", f"size {excerpt(text)} is not columns x rows, such as 15x26")
    columns, rows = int(match[1]), int(match[2])
    if not (1 <= columns <= MAX_COLUMNS and 1 <= rows <= MAX_ROWS):
        raise SetupError("size", f"size {columns}x{rows} is outside 1x1 to {MAX_COLUMNS}x{MAX_ROWS}")
    return columns, rows


def is_game_file(game: str) -> bool:
    """Whether this is a file's path, and not the name of a game."""
    return game.lower().endswith(".toml")


def is_comment(line: str) -> bool:
    text = line.lstrip(_FILLER)
    return text.startswith("#") and not re.match(_SPREADSHEET_ERROR_ROW, text)


def is_blank(line: str) -> bool:
    return not line.strip(_FILLER).strip()


def header_lines(setup: Setup) -> Iterator[str]:
    """The headers that describe a set-up, as a trace is written with them."""
    yield f"# version: {VERSION}\n"
    yield f"# sensor: {setup.sensor}\n"
    yield f"# storage: {setup.storage}\n"
    yield f"# game: {setup.game}\n"
    if _needs_game_file(setup):
        yield f"# {_NEEDS}: {_GAME_FILE}\n"
    if setup.start:
        yield f"# start: {' '.join(setup.start.split())}\n"
    if setup.size:
        yield "# size: {}x{}\n".format(*setup.size)
    if setup.pieces:
        yield f"# pieces: {' '.join(setup.pieces)}\n"


def _needs_game_file(setup: Setup) -> bool:
    """Whether decoding depends on something that no header can say."""
    return bool(setup.cells or setup.turns or any(setup.tag_ids))


class Headers:
    """Gathers the headers of one file.

    An override hides every header of its name, and a game file hides those of the game, size and pieces.
    """

    def __init__(
        self, path: str, overrides: Mapping[str, str | None], warnings: list[str], from_file: Setup | None
    ) -> None:
        self._path = path
        self._from_file = from_file
        self._warnings = warnings
        self._values = {
            name: _normalised(name, value) for name, value in overrides.items() if value is not None
        }
        self._overridden = {*self._values, *(("game", "size", "pieces") if from_file else ())}
        self._keeps_start = "start" in self._values
        self._lines: dict[str, int] = {}
        self._warned: set[str] = set()
        self._setup: Setup | None = None

    def read(self, number: int, line: str) -> bool:
        """Store the line's value if it is a header, and return whether it was."""
        match = re.fullmatch(r"([a-zA-Z]+)\b[\s,;|\"]*([:=]?)(.*)", line.lstrip(_FILLER + "#"))
        if not match:
            return False
        name = match[1].lower()
        value = _normalised(name, match[3])
        marked = is_comment(line) and match[2] == ":"
        if name == "version":
            return marked and self._check_version(number, value)
        if (name, value) == (_NEEDS, _GAME_FILE):
            if self._from_file is None:
                raise FileError(self._path, number, f"headers can't describe this game: {GIVE_GAME_FILE}")
            self._keeps_start = True  # piecetrack wrote the trace, so its start is the one that was played
            return True
        if name not in _UNMISTAKABLE or not (marked or re.fullmatch(_UNMISTAKABLE[name], value)):
            if match[2]:
                self._warn_if_misspelt(number, name, value)
            return False
        if name not in self._overridden:
            self._store(number, name, value)
        return True

    def setup(self) -> Setup:
        """The set-up that the headers describe. After this call, a header may only agree with it."""
        try:
            self._setup = self._described()
        except SetupError as error:
            line = None if error.field in self._overridden else self._lines.get(error.field)
            cause = _shortened(str(error))
            if not self._from_file and error.field in ("pieces", "sensor") and self._lacks_pieces():
                cause += f"; or {GIVE_GAME_FILE}"
            raise FileError(self._path, line, cause) from None
        return self._setup

    def _lacks_pieces(self) -> bool:
        values = self._values
        return "pieces" not in values and (values.get("game") == FREE or values.get("sensor") == Sensor.TAG)

    def _described(self) -> Setup:
        if self._from_file is None:
            return _setup(self._values)
        hidden = self._from_file.start is not None and not self._keeps_start
        values = {name: value for name, value in self._values.items() if not (hidden and name == "start")}
        return setup_with_game_file(self._from_file, values)

    def _store(self, number: int, name: str, value: str) -> None:
        if name in self._lines:
            if value != self._values[name]:
                cause = f"{name} is {excerpt(value)} here but {excerpt(self._values[name])} on line"
                raise FileError(self._path, number, f"{cause} {self._lines[name]}")
            return
        self._lines[name] = number
        self._values[name] = value
        if self._setup is not None:
            try:
                same = self._described() == self._setup
            except SetupError:
                same = False
            if not same:
                raise FileError(self._path, number, f"the {name} header must come before the first reading")

    def _check_version(self, number: int, value: str) -> bool:
        if not re.fullmatch(r"[0-9]{1,9}", value):  # such as the version of a board's firmware
            return False
        if int(value) > VERSION:
            cause = f"the trace is in format version {value}, and this piecetrack reads up to {VERSION}"
            raise FileError(self._path, number, f"{cause}: upgrade piecetrack")
        return True

    def _warn_if_misspelt(self, number: int, name: str, value: str) -> None:
        """Warn, once for each header, of a line that was probably meant as one."""
        for meant, pattern in _UNMISTAKABLE.items():
            if meant in self._values or meant in self._warned:
                continue
            alike = len(set(name) ^ set(meant)) <= 2 and abs(len(name) - len(meant)) <= 1
            if alike and re.fullmatch(pattern, _normalised(meant, value)):
                self._warned.add(meant)
                cause = f"{name!r} is no header, so the line was ignored; did you mean {meant!r}?"
                self._warnings.append(f"{self._path}, line {number}: {cause}")


def _normalised(name: str, value: str) -> str:
    words = re.sub(r'[,;|"]', " ", value).split()
    if name == "start" and ":" in value:  # draughts or Go, whose lists a spreadsheet takes for cells
        return re.sub(",?:,?", ":", ",".join(words))
    if name == "start":  # only the placement and the castling rights have letter case
        return " ".join(word if index in (0, 2) else word.lower() for index, word in enumerate(words))
    if name == "pieces":
        return " ".join(piece_names(words))
    text = " ".join(words).lower()
    if name == "game" and text not in GAMES:  # a user's own rules have a Python name
        return " ".join(words)
    return "colour" if (name, text) == ("sensor", "color") else text


def piece_names(words: list[str]) -> Iterator[str]:
    """The names in one spelling each.

    A name whose side has a capital, such as `White:King`, is put in lower case. `white:K` stays as it is.
    """
    spellings: dict[str, str] = {}
    for word in words:
        side = word.partition(":")[0]
        yield spellings.setdefault(word.casefold(), word if side == side.lower() else word.lower())


def setup_with_game_file(from_file: Setup, values: Mapping[str, str]) -> Setup:
    """A game file's set-up, changed by these values of headers. Raises `SetupError`."""
    sensor, storage = values.get("sensor", Sensor.PRESENCE), values.get("storage", Storage.NONE)
    start = values.get("start") or from_file.start
    if _needs_game_file(from_file):
        for name in "size", "pieces":
            if name in values:
                raise SetupError(name, f"the game file gives its own {name}")
        return replace(from_file, sensor=sensor, storage=storage, start=start)
    # Headers can say all of such a game, so it is read as they would be: the same with or without the file.
    size, pieces = "{}x{}".format(*from_file.size or ()), " ".join(piece_names(list(from_file.pieces)))
    return _setup({"size": size, "pieces": pieces, **values, "game": FREE, "start": start or ""})


def _setup(values: Mapping[str, str]) -> Setup:
    if is_game_file(values.get("game", "")):
        raise SetupError("game", f"a file that a trace names is never opened: {GIVE_GAME_FILE}")
    size = values.get("size")
    return Setup(
        sensor=values.get("sensor", Sensor.PRESENCE),
        storage=values.get("storage", Storage.NONE),
        game=values.get("game", "chess"),
        start=values.get("start") or None,
        size=parse_size(size) if size else None,
        pieces=tuple(values.get("pieces", "").split()),
    )


def _shortened(cause: str) -> str:
    return cause if len(cause) <= 300 else f"{cause[:150]}...{cause[-150:]}"
