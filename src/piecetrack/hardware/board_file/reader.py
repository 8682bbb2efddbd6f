"""Reading a board file."""

import os
from dataclasses import replace

from piecetrack.core.layout import Layout
from piecetrack.core.text import listed
from piecetrack.formats.toml_file import Mistake, MistakesError, TomlFormat
from piecetrack.hardware.board import Board, GpioMatrix, TouchChip, TouchChips
from piecetrack.hardware.board_file.checks import canonical_name, check_board, named_cells_in
from piecetrack.hardware.board_file.schema import BoardKeys, validate_keys
from piecetrack.hardware.board_file.writer import VERSION
from piecetrack.planner.settings import GantrySettings

_FORMAT = TomlFormat(
    "board file",
    VERSION,
    names="slots",
    if_absent="`piecetrack calibrate` writes one",
    if_colon='a slot\'s name needs quotes, as in "white:K" = [-2, 7]',
)


class BoardFileError(MistakesError):
    """Everything that is wrong with a board file."""


def read_board(path: str | os.PathLike[str], layout: Layout | None = None) -> Board:
    """Raises `FileError`: a `BoardFileError`, if the file is TOML at all.

    A file that wires named cells needs the `layout` of their game.
    """
    name = os.fspath(path)
    return parse_board(_FORMAT.read(name), name, layout)


def parse_board(text: str, path: str, layout: Layout | None = None) -> Board:
    """`path` is what messages call the text."""
    mistakes: list[Mistake] = []
    document = _FORMAT.parse(text, path, mistakes)
    slots = document.get("slots")
    misplaced = [key for key in slots if key.lower() in BoardKeys.model_fields] if type(slots) is dict else []
    for key in misplaced:
        mistakes.append(Mistake(f"slots.{key}", "this key belongs at the top of the file, above [slots]"))
        document.setdefault(key.lower(), document["slots"].pop(key))
    keys, malformed, unknown = validate_keys(document)
    mistakes += malformed
    if layout and not layout.is_rectangle:
        if "size" in keys.model_fields_set:
            mistakes.append(Mistake("size", "the game names its cells, so its board has no size"))
        for names in keys.channels, keys.leds, keys.unwired:
            cells = (layout.find(name or "") for name in names)
            names[:] = [name if n is None else layout.names[n] for name, n in zip(names, cells, strict=True)]
    else:
        layout = None
        if "size" not in document and (named := named_cells_in([*keys.channels, *keys.leds])):
            cause = (
                f"{listed(named)} are not squares such as e4: for named cells, give their game with --game"
            )
            raise BoardFileError(path, [*mistakes, Mistake("channels" if keys.channels else "leds", cause)])
    board = _board(keys, layout)
    if len(board.slots) < len(keys.slots):
        mistakes.append(Mistake("slots", "a slot is there twice; letter case does not count"))
    mistakes += check_board(board, [cell for cell in keys.unwired if cell], unknown)
    if mistakes:
        raise BoardFileError(path, mistakes)
    return board


def _board(keys: BoardKeys, layout: Layout | None) -> Board:
    board = Board(
        sensor=keys.sensor,
        storage=keys.storage,
        size=keys.size,
        channels=tuple(keys.channels),
        inverted=frozenset(keys.inverted.channels),
        leds=tuple(keys.leds),
        slots={canonical_name(name): place for name, place in keys.slots.items()},
        lcd_columns=keys.lcd_columns,
        wire=keys.wire,
        baud=keys.baud,
        gpio=GpioMatrix(tuple(keys.gpio.rows), tuple(keys.gpio.columns)) if keys.gpio else None,
        gantry=GantrySettings(**keys.gantry.model_dump()) if keys.gantry else None,
    )
    if layout:
        board = board.fitted_to(layout)
    if keys.mpr121:
        chips = tuple(TouchChip(**chip.model_dump()) for chip in keys.mpr121.chips)
        board = replace(board, mpr121=TouchChips(chips, keys.mpr121.touch, keys.mpr121.release))
    if keys.inverted.every:
        wired = (channel for channel, cell in enumerate(board.wiring) if cell)
        board = replace(board, inverted=frozenset(wired))
    return board
