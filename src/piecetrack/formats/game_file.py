"""Reading a game file: the grid, sides and pieces of a game with no rules."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from piecetrack.core.layout import MAX_COLUMNS, MAX_ROWS, Layout
from piecetrack.core.text import excerpt, printable
from piecetrack.formats.toml_file import (
    Mistake,
    MistakesError,
    TomlFormat,
    grid_size,
    lowercase_keys,
    unknown_key,
    whole_number,
)
from piecetrack.games import FREE
from piecetrack.record.setup import Setup

_FORMAT = TomlFormat(
    "game file",
    1,
    names="sides",
    if_absent="a game file gives a size, and a table such as [sides.red] for each side",
    if_colon="leave out the side, and put the piece under a heading such as [sides.red]",
)
_TOP_KEYS = ("version", "size", "sides")
_PIECE_KEYS = ("label", "count", "start")
_MAX_PIECES = 512
_MAX_NAME = 24
_MAX_LABEL = 60
"""With the limits above, this keeps each of a trace's headers within one line."""
_OFF = "-"

_Value = TypeVar("_Value")


class _PieceEntry(NamedTuple):
    """One piece of a game file. `key_path` is where the file defines it, such as `sides.red.fox`."""

    key_path: str
    name: str
    label: str
    start: str


def read_game_file(path: str | os.PathLike[str]) -> Setup:
    """The sensor and storage are the defaults. Raises `FileError`, with a line for each mistake."""
    name = os.fspath(path)
    mistakes: list[Mistake] = []
    document = _FORMAT.parse(_FORMAT.read(name), name, mistakes)
    size, pieces = _GameFileReader(mistakes).game(document)
    if mistakes:
        raise MistakesError(name, mistakes)
    _, names, labels, cells = zip(*pieces, strict=True)
    return Setup(
        game=FREE,
        size=size,
        pieces=names,
        labels=labels if any(labels) else (),
        start=" ".join(cells) if set(cells) != {_OFF} else None,
    )


class _GameFileReader:
    """Reads on after a mistake, so as to report them all. A value that it can't read causes no others."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        self._mistakes = mistakes

    def game(self, document: dict[str, Any]) -> tuple[tuple[int, int] | None, list[_PieceEntry]]:
        self._check_keys("", document, _TOP_KEYS)
        size = self._value("size", grid_size, document["size"]) if "size" in document else None
        if "size" not in document:
            self._add_mistake("size", 'this key is missing; give columns x rows, as in size = "15x26"')
        pieces = []
        for piece in self._sides(document.get("sides")):
            pieces.append(piece)
            if len(pieces) > _MAX_PIECES:
                self._add_mistake("sides", f"there are more than {_MAX_PIECES} pieces")
                break
        if size and len(pieces) > size[0] * size[1]:
            self._add_mistake("sides", "{} pieces don't fit on a {}x{} board".format(len(pieces), *size))
        self._check_names_and_cells(pieces, size or (MAX_COLUMNS, MAX_ROWS))
        return size, pieces

    def _sides(self, sides: object) -> Iterator[_PieceEntry]:
        if not sides or not isinstance(sides, dict):
            self._add_mistake("sides", "expected a table for each side, such as [sides.red]")
            return
        spellings = Counter(side.casefold() for side in sides)
        for side, entries in sides.items():
            key_path = f"sides.{side}"
            self._value(key_path, _name, side)
            if spellings.pop(side.casefold(), 1) > 1:
                self._add_mistake(key_path, "this side is there twice; letter case does not count")
            if not entries or not isinstance(entries, dict):
                self._add_mistake(key_path, 'expected pieces, such as fox = { label = "Fox" }')
                continue
            for name, entry in entries.items():
                yield from self._pieces(f"{key_path}.{name}", side, name, entry)

    def _pieces(self, key_path: str, side: str, name: str, entry: object) -> Iterator[_PieceEntry]:
        if not isinstance(entry, dict):
            misplaced = f"this key belongs at the top of the file, above [sides.{side}]"
            malformed = 'expected keys in braces, such as { label = "Fox", start = "a1" }, or just {}'
            self._add_mistake(key_path, misplaced if name.lower() in _TOP_KEYS else malformed)
            return
        self._value(key_path, _name, name)
        keys = lowercase_keys(entry, self._mistakes, f"{key_path}.")
        self._check_keys(f"{key_path}.", keys, _PIECE_KEYS)
        label = self._value(f"{key_path}.label", _label, keys.get("label", ""))
        cells = self._value(f"{key_path}.start", _cells, keys["start"]) if "start" in keys else None
        count = self._value(f"{key_path}.count", _count, keys["count"]) if "count" in keys else None
        if count and cells and len(cells) != count:
            cause = f"count is {count}, so give as many cells, not {len(cells)}; - is a piece that begins off"
            self._add_mistake(f"{key_path}.start", cause)
        cells = cells or [_OFF] * (count or 1)
        for number, cell in enumerate(cells, 1):
            mark = str(number) if len(cells) > 1 else ""
            yield _PieceEntry(
                key_path, f"{side}:{name}{mark}", f"{label} {mark}".strip() if label else "", cell
            )

    def _check_names_and_cells(self, pieces: list[_PieceEntry], size: tuple[int, int]) -> None:
        squares = Layout(*size, ()).numbers
        named: dict[str, _PieceEntry] = {}
        standing: dict[str, _PieceEntry] = {}
        for piece in pieces:
            cell, key_path = piece.start, f"{piece.key_path}.start"
            if (namesake := named.setdefault(piece.name.casefold(), piece)) is not piece:
                self._add_mistake(
                    piece.key_path, f"{namesake.key_path} has a piece called {namesake.name} already"
                )
            if cell == _OFF:
                continue
            if not re.fullmatch("[a-z][0-9]{1,3}", cell):
                self._add_mistake(key_path, f"{excerpt(cell)} is not a cell such as e4, or {_OFF}")
            elif cell not in squares:
                self._add_mistake(key_path, "a board of size {}x{} has no {}".format(*size, cell))
            elif (first := standing.setdefault(cell, piece)) is not piece:
                self._add_mistake(key_path, f"{first.name} starts on {cell} already")

    def _check_keys(self, key_path: str, table: dict[str, Any], known: tuple[str, ...]) -> None:
        for key in table:
            if key not in known:
                self._add_mistake(key_path + key, unknown_key(key, known))

    def _value(self, key_path: str, read: Callable[[Any], _Value], value: object) -> _Value | None:
        try:
            return read(value)
        except ValueError as error:
            self._add_mistake(key_path, str(error))
            return None

    def _add_mistake(self, key_path: str, cause: str) -> None:
        self._mistakes.append(Mistake(key_path, cause))


def _name(name: str) -> None:
    if not (re.fullmatch(r'[^\s:,;"]+', name) and name.isprintable()):
        raise ValueError('a name is one word, free of : , ; and "')
    if len(name) > _MAX_NAME:
        raise ValueError(f"a name has at most {_MAX_NAME} characters")


def _label(value: object) -> str:
    if not isinstance(value, str) or printable(label := " ".join(value.split())) != label:
        raise ValueError("expected plain text in quotes")
    if len(label) > _MAX_LABEL:
        raise ValueError(f"a label has at most {_MAX_LABEL} characters")
    return label


def _count(value: object) -> int:
    return whole_number(value, 1, _MAX_PIECES, "a count")


def _cells(value: object) -> list[str]:
    parts = value if isinstance(value, list) else [value]
    cells = " ".join(map(str, parts)).lower().replace(",", " ").split()
    if not cells or not all(isinstance(part, str) for part in parts):
        raise ValueError('expected cells in quotes, such as "a1" or "a2 b2 c2"')
    return cells
