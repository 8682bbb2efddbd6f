"""Reading a game file: the board, sides and pieces of a game with no rules. See docs/game-file.md."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from piecetrack.core.layout import Layout
from piecetrack.core.readings import TAG_ID, tag_id
from piecetrack.core.text import excerpt, printable
from piecetrack.formats.game_file_board import BOARD_KEYS, read_board, read_picture
from piecetrack.formats.toml_file import (
    Checker,
    MistakesError,
    TomlFormat,
    did_you_mean,
    lowercase_keys,
    whole_number,
)
from piecetrack.games import FREE
from piecetrack.record.setup import Setup

_FORMAT = TomlFormat(
    "game file",
    2,
    names="sides cells",
    if_absent="a game file gives a size or [cells], and a table such as [sides.red] for each side",
    if_colon="leave out the side, and put the piece under a heading such as [sides.red]",
)
_TOP_KEYS = ("version", *BOARD_KEYS, "turns", "sides")
_PIECE_KEYS = ("label", "count", "start", "tag")
_SINCE_VERSION_2 = ("hex", "cells", "holds", "shape", "picture", "turns", "tag")
_MAX_PIECES = 512
_MAX_NAME = 24
_MAX_LABEL = 60
"""With the limits above, this keeps each of a trace's headers within one line."""
_MAX_SUGGESTIONS = 20
"""Each one compares a name with that of every cell, which is slow on a large board."""
_OFF = "-"


class _PieceEntry(NamedTuple):
    """One piece of a game file. `key_path` is where the file defines it, such as `sides.red.fox`."""

    key_path: str
    name: str
    label: str
    start: str
    tag: str


def read_game_file(path: str | os.PathLike[str]) -> Setup:
    """The sensor and storage are the defaults. Raises `FileError`, with a line for each mistake."""
    name, check = os.fspath(path), Checker()
    version, document = _FORMAT.parse_versioned(_FORMAT.read(name), name, check.mistakes)
    check.keys("", document, _TOP_KEYS)
    board = read_board(document, check, _TOP_KEYS)
    picture = None
    if "picture" in document:
        picture = read_picture(document["picture"], os.path.dirname(name), board, check)
    turns = check.value("turns", _boolean, document.get("turns", False))
    reader = _PieceReader(check, board, version)
    pieces = reader.pieces(document.get("sides"))
    if version == 1 and (newer := [key for key in _SINCE_VERSION_2 if key in {*document, *reader.keys_used}]):
        check.add("version", f"version 1 has no {', '.join(newer)}; put version = 2 at the top of the file")
    if check.mistakes or board is None:
        raise MistakesError(name, list(dict.fromkeys(check.mistakes)))
    _, names, labels, cells, tags = zip(*pieces, strict=True)
    return Setup(
        game=FREE,
        size=(board.columns, board.rows) if board.is_rectangle else None,
        cells=() if board.is_rectangle else board.cells,
        pieces=names,
        labels=labels if any(labels) else (),
        start=" ".join(cells) if set(cells) != {_OFF} else None,
        turns=bool(turns),
        tag_ids=tags if any(tags) else (),
        picture=picture,
    )


class _PieceReader:
    """Reads on after a mistake, so as to report them all. A value that it can't read causes no others."""

    def __init__(self, check: Checker, board: Layout | None, version: int) -> None:
        self._check = check
        self._board = board
        self._version = version
        self.keys_used: set[str] = set()

    def pieces(self, sides: object) -> list[_PieceEntry]:
        pieces = []
        for piece in self._sides(sides):
            pieces.append(piece)
            if len(pieces) > _MAX_PIECES:
                self._check.add("sides", f"there are more than {_MAX_PIECES} pieces")
                break
        board = self._board
        if board and len(pieces) > (room := sum(cell.holds for cell in board.cells)):
            where = (
                f"a {board.columns}x{board.rows} board" if board.is_rectangle else f"cells that hold {room}"
            )
            self._check.add("sides", f"{len(pieces)} pieces don't fit on {where}")
        self._check_names_and_tags(pieces)
        if board:
            self._check_starts(pieces, board)
        return pieces

    def _sides(self, sides: object) -> Iterator[_PieceEntry]:
        check = self._check
        if not sides or not isinstance(sides, dict):
            check.add("sides", "expected a table for each side, such as [sides.red]")
            return
        spellings = Counter(side.casefold() for side in sides)
        for side, entries in sides.items():
            key_path = f"sides.{side}"
            check.value(key_path, _name, side)
            if spellings.pop(side.casefold(), 1) > 1:
                check.add(key_path, "this side is there twice; letter case does not count")
            if not entries or not isinstance(entries, dict):
                check.add(key_path, 'expected pieces, such as fox = { label = "Fox" }')
                continue
            for name, entry in entries.items():
                yield from self._entry(f"{key_path}.{name}", side, name, entry)

    def _entry(self, key_path: str, side: str, name: str, entry: object) -> Iterator[_PieceEntry]:
        check = self._check
        if not isinstance(entry, dict):
            misplaced = f"this key belongs at the top of the file, above [sides.{side}]"
            malformed = 'expected keys in braces, such as { label = "Fox", start = "a1" }, or just {}'
            check.add(key_path, misplaced if name.lower() in _TOP_KEYS else malformed)
            return
        check.value(key_path, _name, name)
        keys = lowercase_keys(entry, check.mistakes, f"{key_path}.")
        check.keys(f"{key_path}.", keys, _PIECE_KEYS)
        self.keys_used.update(set(keys) & set(_PIECE_KEYS))
        label = check.value(f"{key_path}.label", _label, keys.get("label", ""))
        cells = check.value(f"{key_path}.start", self._cells, keys["start"]) if "start" in keys else None
        count = check.value(f"{key_path}.count", _count, keys["count"]) if "count" in keys else None
        tags = check.value(f"{key_path}.tag", _tags, keys["tag"]) if "tag" in keys else None
        if cells is None or (len(cells) == 1 and self._version > 1):
            cells = (cells or [_OFF]) * (count or min(len(tags or [""]), _MAX_PIECES + 1))
        if count and len(cells) != count:
            cause = f"count is {count}, so give as many cells, not {len(cells)}; - is a piece that begins off"
            check.add(f"{key_path}.start", cause)
        elif tags and len(tags) != len(cells):
            cause = f'give a tag for each of {len(cells)} pieces, not {len(tags)}, as in ["04A1", "04B2"]'
            check.add(f"{key_path}.tag", f'{cause}; "" is a tag that is not known')
        for number, cell in enumerate(cells, 1):
            mark = str(number) if len(cells) > 1 else ""
            tag = tags[number - 1] if tags and number <= len(tags) else ""
            numbered_label = f"{label} {mark}".strip() if label else ""
            yield _PieceEntry(key_path, f"{side}:{name}{mark}", numbered_label, cell, tag)

    def _cells(self, value: object) -> list[str]:
        parts = value if isinstance(value, list) else [value]
        cells = unicodedata.normalize("NFC", " ".join(map(str, parts))).replace(",", " ").split()
        # A named cell may be called 7.
        types = (str,) if self._board and self._board.is_rectangle else (str, int)
        if not cells or not all(type(part) in types for part in parts):
            raise ValueError('expected cells in quotes, such as "a1" or "a2 b2 c2"')
        return cells

    def _check_names_and_tags(self, pieces: list[_PieceEntry]) -> None:
        named: dict[str, _PieceEntry] = {}
        tagged: dict[str, _PieceEntry] = {}
        for piece in pieces:
            if (first := named.setdefault(piece.name.casefold(), piece)) is not piece:
                self._check.add(piece.key_path, f"{first.key_path} has a piece called {first.name} already")
            if piece.tag and (first := tagged.setdefault(piece.tag, piece)) is not piece:
                self._check.add(f"{piece.key_path}.tag", f"{first.name} has the tag {piece.tag} already")

    def _check_starts(self, pieces: list[_PieceEntry], board: Layout) -> None:
        standing: dict[int, list[str]] = {}
        for piece in pieces:
            if piece.start == _OFF:
                continue
            key_path, cell = f"{piece.key_path}.start", board.find(piece.start)
            if cell is None:
                self._check.add(key_path, self._no_such_cell(piece.start, board))
                continue
            name, _, _, holds, _ = board.cells[cell]
            there = standing.setdefault(cell, [])
            if len(there) < holds:
                there.append(piece.name)
            elif board.is_rectangle:
                self._check.add(key_path, f"{there[0]} starts on {name} already")
            else:
                self._check.add(key_path, f"{name} holds {holds}, and is full once {there[-1]} starts on it")

    def _no_such_cell(self, name: str, board: Layout) -> str:
        if not board.is_rectangle:
            choices = board.names if len(self._check.mistakes) < _MAX_SUGGESTIONS else ()
            return f"the board has no cell {excerpt(name)}{did_you_mean(name[: 2 * _MAX_NAME], choices)}"
        if not re.fullmatch("[a-z][0-9]{1,3}", name.lower()):
            return f"{excerpt(name)} is not a cell such as e4, or {_OFF}"
        return f"a board of size {board.columns}x{board.rows} has no {name.lower()}"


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


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes")
    return value


def _tags(value: object) -> list[str]:
    """Spaces may be part of one id, as in `04 A2 24`, so only a list or commas divide several."""
    parts = value if isinstance(value, list) else [value]
    if not parts or not all(isinstance(part, str) for part in parts):
        raise ValueError('put the id in quotes, as in "04A224"; as a number it would lose its spelling')
    tags = [tag_id(text) for part in parts for text in str(part).split(",")]
    for tag in tags:
        if tag and not TAG_ID.fullmatch(tag):
            raise ValueError(f"{excerpt(tag)} is not an id of up to 32 letters and digits, other than 0")
    return tags
