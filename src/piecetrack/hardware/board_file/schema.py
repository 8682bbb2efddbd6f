"""The keys of a board file, and the form of each value. A new table is one more field of `BoardKeys`."""

from collections.abc import Callable, Collection, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from piecetrack.core.readings import Sensor, Storage
from piecetrack.core.text import excerpt
from piecetrack.formats.toml_file import Mistake, did_you_mean, grid_size, unknown_key, whole_number
from piecetrack.hardware.board import DEFAULT_WIRE
from piecetrack.hardware.board_file.checks import canonical_name
from piecetrack.hardware.grbl.magnet_codes import off_code, on_code
from piecetrack.hardware.protocols.registry import PROTOCOLS

UNWIRED = "-"
_MAX_CELLS = 8192
_MAX_SLOTS = 512


def _one_of(choices: Iterable[str]) -> BeforeValidator:
    def check(value: object) -> str:
        word = str(value).strip().lower()
        if word not in choices:
            raise ValueError(
                f"{excerpt(word)} is not one of {', '.join(choices)}{did_you_mean(word, choices)}"
            )
        return word

    return BeforeValidator(check)


def _integer(low: int, high: int, what: str, spell: Callable[[int], str] = str) -> BeforeValidator:
    return BeforeValidator(lambda value: whole_number(value, low, high, what, spell))


def _address(number: int) -> str:
    return f"0x{number:02X}"


def _cells(value: object) -> list[str | None]:
    rows = value if isinstance(value, list) else [value]
    if not all(isinstance(row, str) for row in rows):
        raise ValueError('expected rows of names in quotes, such as ["a8 b8 - c8", "a7 b7 - c7"]')
    names = " ".join(map(str, rows)).replace(",", " ").split()
    if len(names) > _MAX_CELLS:
        raise ValueError(f"there are more than {_MAX_CELLS} names")
    return [None if name == UNWIRED else canonical_name(name) for name in names]


def _inverted(value: object) -> object:
    if isinstance(value, list):
        return {"channels": value}
    if isinstance(value, str) and value.strip().lower() == "all":
        return {"every": True}
    raise ValueError('expected "all", or channel numbers such as [3, 17]')


def _number(low: float, high: float, what: str) -> BeforeValidator:
    def check(value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise ValueError(f"expected {what}, from {low:g} to {high:g}")
        return value

    return BeforeValidator(check)


def _pair(form: str) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list) or len(value) != 2:
            raise ValueError(f"expected {form}")
        return value

    return BeforeValidator(check)


def _pitch(value: object) -> object:
    pair: list[Any] = value if isinstance(value, list) else [value, value]
    if len(pair) != 2 or not all(type(side) in (int, float) and 5 <= abs(side) <= 1000 for side in pair):
        raise ValueError("expected a square's size in mm, from 5 to 1000, or [X, Y]; either may be negative")
    return pair


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("the lower limit comes first, as in [-400, -5]")
    return limits


def _port(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ValueError('expected a port in quotes, such as "/dev/ttyUSB0" or "socket://HOST:PORT"')
    return value.strip()


_Item = TypeVar("_Item")
_ShortList = Annotated[list[_Item], Field(min_length=1, max_length=64)]
_Cells = Annotated[list[str | None], BeforeValidator(_cells)]
_Pin = Annotated[int, _integer(0, 27, "a BCM pin number")]
_Threshold = Annotated[int, _integer(0, 255, "a threshold")]
_Distance = Annotated[float, Field(allow_inf_nan=False, ge=-1000, le=1000, strict=True)]
_SlotPosition = Annotated[tuple[_Distance, _Distance], _pair("[x, y], in squares from the centre of a1")]
_Coordinate = Annotated[float, _number(-10_000, 10_000, "a machine coordinate in mm")]
_Limits = Annotated[
    tuple[_Coordinate, _Coordinate], _pair("[lowest, highest], in mm"), AfterValidator(_ascending)
]
_Feed = Annotated[float, _number(60, 100_000, "a speed in mm a minute")]


class _Keys(BaseModel):
    """A TOML table that allows no unknown keys."""

    model_config = ConfigDict(extra="forbid")


class _InvertedKeys(_Keys):
    """Which channels read the opposite of the others."""

    every: bool = False
    channels: list[Annotated[int, _integer(0, _MAX_CELLS - 1, "a channel number")]] = Field(default=[])


class _GpioKeys(_Keys):
    """The pins of a matrix that is wired to a Raspberry Pi."""

    rows: _ShortList[_Pin]
    columns: _ShortList[_Pin]


class _ChipKeys(_Keys):
    """Where one MPR121 is on the I2C bus."""

    address: Annotated[int, _integer(0x5A, 0x5D, "an MPR121's address", _address)]
    bus: Annotated[int, _integer(0, 255, "an I2C bus number")] = 1
    multiplexer: Annotated[int | None, _integer(0x70, 0x77, "a TCA9548A's address", _address)] = None
    branch: Annotated[int, _integer(0, 7, "a branch number")] = 0


class _Mpr121Keys(_Keys):
    """The touch chips and their thresholds."""

    chips: _ShortList[_ChipKeys]
    touch: _Threshold = 12
    release: _Threshold = 6


class _GantryKeys(_Keys):
    """The `[gantry]` table."""

    port: Annotated[str | None, BeforeValidator(_port)] = None
    baud: Annotated[int, _integer(50, 12_000_000, "a speed")] = 115200
    origin: Annotated[tuple[_Coordinate, _Coordinate], _pair("[X, Y] of the centre of a1, in mm")]
    pitch: Annotated[tuple[float, float], BeforeValidator(_pitch)]
    swap_axes: Annotated[bool, Field(strict=True)] = False
    x_limits: _Limits
    y_limits: _Limits
    travel_feed: _Feed
    drag_feed: _Feed
    magnet_on: Annotated[str, BeforeValidator(on_code)]
    magnet_off: Annotated[str, BeforeValidator(off_code)]
    base_diameter: Annotated[float, _number(1, 1000, "a length in mm")]
    dwell: Annotated[float, _number(0, 10, "a time in seconds")] = 0
    overshoot: Annotated[float, _number(0, 500, "a length in mm")] = 0


class BoardKeys(_Keys):
    """The top level of a board file."""

    sensor: Annotated[Sensor, _one_of(tuple(Sensor))] = Sensor.PRESENCE
    storage: Annotated[Storage, _one_of(tuple(Storage))] = Storage.NONE
    size: Annotated[tuple[int, int], BeforeValidator(grid_size)] = (8, 8)
    wire: Annotated[str, _one_of(PROTOCOLS)] = DEFAULT_WIRE
    baud: Annotated[int | None, _integer(50, 12_000_000, "a speed")] = None
    lcd_columns: Annotated[int, _integer(1, 255, "a width")] = 16
    channels: _Cells = Field(default=[])
    unwired: _Cells = Field(default=[])
    inverted: Annotated[_InvertedKeys, BeforeValidator(_inverted)] = _InvertedKeys()
    leds: _Cells = Field(default=[])
    slots: dict[str, _SlotPosition] = Field(default={}, max_length=_MAX_SLOTS)
    gpio: _GpioKeys | None = None
    mpr121: _Mpr121Keys | None = None
    gantry: _GantryKeys | None = None


_KEYS_BY_TABLE: dict[object, Collection[str]] = {
    None: BoardKeys.model_fields,
    "gpio": _GpioKeys.model_fields,
    "mpr121": _Mpr121Keys.model_fields,
    "chips": _ChipKeys.model_fields,
    "gantry": _GantryKeys.model_fields,
}
_MESSAGES_BY_ERROR_TYPE = {
    "missing": "this key is missing",
    "list_type": "expected a list in square brackets",
    "model_type": "expected a table of keys",
    "dict_type": "expected a table of keys",
    "too_short": "the list is empty",
    "too_long": "there are far too many",
    "float_type": "expected a number",
    "bool_type": "expected true or false",
}


def validate_keys(document: dict[str, Any]) -> tuple[BoardKeys, list[Mistake], set[str]]:
    """Returns the valid keys, a mistake for each of the others, and the names of keys with no known value."""
    try:
        return BoardKeys.model_validate(document), [], set()
    except ValidationError as error:
        faults = error.errors()
    mistakes, unknown = [], set()
    for fault in faults:
        path = fault["loc"][:1] if fault["loc"][0] == "inverted" else fault["loc"]
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
        if fault["type"] == "extra_forbidden":
            mistakes.append(Mistake(key, _unknown_key(path)))
            table: Any = document
            for part in path[:-1]:
                table = table[part]
            del table[path[-1]]
            # A misspelt key has a value that we do not know, so its default must not be checked.
            unknown |= {meant for meant in BoardKeys.model_fields if did_you_mean(str(path[-1]), [meant])}
            unknown -= set(document)
        else:
            cause = _MESSAGES_BY_ERROR_TYPE.get(fault["type"], fault["msg"].removeprefix("Value error, "))
            mistakes.append(Mistake(key, cause[:1].lower() + cause[1:]))
    invalid = {str(fault["loc"][0]) for fault in faults if fault["type"] != "extra_forbidden"}
    keys = BoardKeys.model_validate({key: value for key, value in document.items() if key not in invalid})
    return keys, mistakes, unknown | invalid


def _unknown_key(path: tuple[int | str, ...]) -> str:
    *tables, key = [part for part in path if isinstance(part, str)]
    if tables and key in BoardKeys.model_fields:
        return f"this key belongs at the top of the file, above [{tables[0]}]"
    return unknown_key(key, _KEYS_BY_TABLE[tables[-1] if tables else None])
