"""The board of a game file: its `size`, `hex` or `[cells]`, and the picture behind it."""

import os
import unicodedata
from collections.abc import Iterator
from math import sqrt
from pathlib import PureWindowsPath
from typing import Any, Literal

from piecetrack.core.layout import MAX_CELLS, MAX_HELD, PAD, Cell, Layout
from piecetrack.formats.toml_file import Checker, grid_size, lowercase_keys, whole_number
from piecetrack.record.setup import CELL_NAME, Picture

_Shape = Literal["round", "square", "hex"]

_KINDS = ("size", "hex", "cells")
BOARD_KEYS = (*_KINDS, "holds", "shape", "picture")
_CELL_KEYS = ("at", "holds", "shape")
_SHAPES: tuple[_Shape, ...] = ("round", "square", "hex")
_EDGES = ("left", "bottom", "right", "top")
_IMAGE_SUFFIXES = (".svg", ".png", ".jpg", ".jpeg", ".webp", ".gif")
_FARTHEST = 1_000_000_000
_HEX_ROW_HEIGHT = sqrt(3) / 2


def read_board(document: dict[str, Any], check: Checker, top_keys: tuple[str, ...]) -> Layout | None:
    """The board, or None if too little of it can be read to check the pieces against it."""
    kinds = [kind for kind in _KINDS if kind in document]
    if not kinds:
        check.add("size", 'this key is missing; give columns x rows, as in size = "15x26", or hex or [cells]')
        return None
    holds = check.value("holds", _holds, document.get("holds", 1)) or MAX_HELD
    shape = check.value("shape", _shape, document["shape"]) if "shape" in document else None
    if len(kinds) > 1:
        check.add(kinds[1], f"the file has {kinds[0]} too; give only one of size, hex and [cells]")
        return None
    (kind,) = kinds
    if kind == "cells":
        cells = _named_cells(document[kind], Cell("", 0, 0, holds, shape or "round"), check, top_keys)
        return Layout(0, 0, (), cells) if cells else None
    size = check.value(kind, grid_size, document[kind])
    if size is None:
        return None
    grid = Layout(*size)
    if kind == "hex":
        cells = [
            Cell(name, x + y % 2 / 2, round(y * _HEX_ROW_HEIGHT, 4), holds, shape or "hex")
            for name, x, y, _, _ in grid.cells
        ]
    elif holds > 1 or shape not in (None, "square"):
        cells = [cell._replace(holds=holds, shape=shape or "square") for cell in grid.cells]
    else:
        return grid
    return Layout(0, 0, (), cells)


def _named_cells(table: object, default: Cell, check: Checker, top_keys: tuple[str, ...]) -> list[Cell]:
    if not table or not isinstance(table, dict):
        check.add("cells", "expected a table [cells], with lines such as go = { at = [0, 0] }")
        return []
    if len(table) > MAX_CELLS:
        check.add("cells", f"there are more than {MAX_CELLS} cells")
        return []
    cells: dict[str, Cell] = {}
    places: dict[tuple[float, float], str] = {}
    for spelling, entry in table.items():
        key_path, name = f"cells.{spelling}", unicodedata.normalize("NFC", spelling)
        if not isinstance(entry, dict) and name.lower() in top_keys:
            check.add(key_path, "this key belongs at the top of the file, above [cells]")
            continue
        check.value(key_path, _cell_name, name)
        place, holds, shape = _cell_entry(key_path, entry, default, check)
        if name.casefold() in cells:
            check.add(key_path, "this cell is there twice; letter case does not count")
        elif place and (first := places.setdefault(place, name)) != name:
            check.add(f"{key_path}.at", f"{first} lies there already; to share a cell, give it holds")
        x, y = place or (0, 0)
        cells.setdefault(name.casefold(), Cell(name, x, y, holds, shape))
    for origin, long_origin, long_target, target in _ambiguous_moves(cells):
        meanings = f"{origin} to {long_target}, or {long_origin} to {target}"
        check.add(f"cells.{long_origin}", f"the move {origin}-{long_target} could be {meanings}; rename one")
    return list(cells.values())


def _cell_entry(
    key_path: str, entry: object, default: Cell, check: Checker
) -> tuple[tuple[float, float] | None, int, _Shape]:
    """A cell's place, room and shape. Room that can't be read is ample, so as to cause no other mistake."""
    if not isinstance(entry, dict):
        check.add(key_path, "expected keys in braces, such as { at = [0, 0], holds = 4 }")
        return None, MAX_HELD, default.shape
    keys = lowercase_keys(entry, check.mistakes, f"{key_path}.")
    check.keys(f"{key_path}.", keys, _CELL_KEYS)
    return (
        check.value(f"{key_path}.at", _place, keys.get("at")),
        check.value(f"{key_path}.holds", _holds, keys.get("holds", default.holds)) or MAX_HELD,
        check.value(f"{key_path}.shape", _shape, keys.get("shape", default.shape)) or default.shape,
    )


def _ambiguous_moves(cells: dict[str, Cell]) -> Iterator[tuple[str, str, str, str]]:
    """Cells such as a, a-b, b-c and c, among which `a-b-c` is two moves. `cells` is keyed by folded name."""
    splits = [(name[:at], name[at + 1 :]) for name in cells for at, mark in enumerate(name) if mark == "-"]
    targets = {middle: target for middle, target in splits if target in cells}
    for origin, middle in splits:
        if origin in cells and (target := targets.get(middle)):
            long_origin, long_target = cells[f"{origin}-{middle}"], cells[f"{middle}-{target}"]
            yield cells[origin].name, long_origin.name, long_target.name, cells[target].name


def read_picture(entry: object, folder: str, board: Layout | None, check: Checker) -> Picture | None:
    """An edge that is not given lies half a cell beyond the outermost cells. The file is not opened."""
    keys = lowercase_keys(entry, check.mistakes, "picture.") if isinstance(entry, dict) else {"file": entry}
    check.keys("picture.", keys, ("file", *_EDGES))
    file = check.value("picture.file" if isinstance(entry, dict) else "picture", _image, keys.get("file"))
    given = {edge: check.value(f"picture.{edge}", _number, keys[edge]) for edge in _EDGES if edge in keys}
    if file is None or board is None:
        return None
    xs, ys, margin = [cell.x for cell in board.cells], [cell.y for cell in board.cells], board.spacing / 2
    usual = min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin
    left, bottom, right, top = (
        default if (value := given.get(edge)) is None else value
        for edge, default in zip(_EDGES, usual, strict=True)
    )
    if left >= right or bottom >= top:
        check.add("picture", "left must be less than right, and bottom less than top, since y runs upwards")
    return Picture(os.path.abspath(os.path.join(folder, file)), left, bottom, right, top)


def _image(value: object) -> str:
    if not (isinstance(value, str) and value.isprintable() and value.lower().endswith(_IMAGE_SUFFIXES)):
        raise ValueError(f"expected a file's name in quotes, ending in one of {' '.join(_IMAGE_SUFFIXES)}")
    # The page shows the picture to everyone, so a game file may not name just any image on this computer.
    path = PureWindowsPath(value)  # which takes either kind of slash
    if path.anchor or ".." in path.parts:
        raise ValueError('keep the picture in the game file\'s folder or below it, as in "art/board.png"')
    return path.as_posix()


def _cell_name(name: str) -> None:
    if name.casefold() == PAD:
        raise ValueError(f"{PAD} is the name of the off-board pad; choose another")
    if not CELL_NAME.fullmatch(name):
        raise ValueError("a cell's name is up to 24 letters, digits and _, with single hyphens only inside")


def _place(value: object) -> tuple[float, float]:
    if not (isinstance(value, list) and len(value) == 2):
        raise ValueError("expected the cell's place as two numbers, such as at = [0, 1.5]")
    return _number(value[0]), _number(value[1])


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= _FARTHEST:
        raise ValueError(f"expected a number from -{_FARTHEST} to {_FARTHEST}, without quotes")
    return value


def _holds(value: object) -> int:
    return whole_number(value, 1, MAX_HELD, "a number of pieces")


def _shape(value: object) -> _Shape:
    for shape in _SHAPES:
        if isinstance(value, str) and value.strip().lower() == shape:
            return shape
    raise ValueError(f"expected one of {', '.join(_SHAPES)}")
