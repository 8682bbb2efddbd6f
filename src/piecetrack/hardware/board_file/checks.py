"""Finds the mistakes of a board file whose values each have the right form, but don't fit together."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from piecetrack.core.layout import PAD
from piecetrack.core.readings import Sensor, Storage
from piecetrack.core.text import excerpt, listed
from piecetrack.formats.toml_file import Mistake, did_you_mean
from piecetrack.games.chess.origins import SLOTS
from piecetrack.hardware.board import Board, GpioMatrix, TouchChips
from piecetrack.hardware.grbl.magnet_codes import off_codes_for
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.planner.settings import GantrySettings

_CHESS_SLOTS = {slot.lower(): slot for slot in SLOTS}
_SQUARE = r"[a-z][0-9]+"
_SLOT = r'[^\s:,;"]+:[^\s,;"]+'
_MIN_SLOT_DISTANCE = 0.5  # in squares. No two bases fit closer


def canonical_name(name: str) -> str:
    """A cell's name in the letter case that the rest of the program uses."""
    return _CHESS_SLOTS.get(name.lower(), name if ":" in name else name.lower())


def named_cells_in(cells: Sequence[str | None]) -> list[str]:
    """The names that are not of squares or storage, if they are too many to be typing mistakes."""
    names = [cell for cell in dict.fromkeys(cells) if cell and cell != PAD and ":" not in cell]
    others = [name for name in names if not re.fullmatch(f"{_SQUARE}|[0-9]{{1,2}}[a-z]", name)]
    return others if len(others) > max(len(names) / 2, 1) else []


def check_board(board: Board, unwired: Collection[str], unknown: Collection[str]) -> Iterator[Mistake]:
    """`unknown` are keys whose values could not be read. Nothing is concluded from their defaults."""
    names = _CellNameChecker(board, unknown)
    yield from names.check("channels", board.channels, "channel")
    yield from names.check("leds", board.leds, "LED")
    yield from names.check("unwired", list(unwired), "place")
    yield from names.check("slots", list(board.slots), "place")
    on_grid = "size" not in unknown and not board.has_named_cells
    yield from _check_slot_positions(board, on_grid=on_grid)
    if not {"channels", "size", "unwired"} & set(unknown):
        yield from _check_coverage(board, unwired)
        yield from _check_capacity(board)
    if board.sensor in (Sensor.COLOUR, Sensor.PIECE, Sensor.TAG):
        sources = {"wire": PROTOCOLS[board.wire].is_binary, "gpio": board.gpio, "mpr121": board.mpr121}
        for key, is_binary in sources.items():
            if is_binary:
                yield Mistake(key, f'this reads only 0 and 1, too little for sensor = "{board.sensor}"')
        inverted = [cell for channel, cell in enumerate(board.wiring) if channel in board.inverted]
        squares = [cell for cell in inverted if cell and cell != PAD and ":" not in cell]
        if squares and "channels" not in unknown:
            yield Mistake("inverted", f"a {board.sensor} sensor has no opposite, as on {listed(squares)}")
    if board.gpio:
        yield from _check_pins(board.gpio)
    if board.mpr121:
        yield from _check_chips(board.mpr121)
    if board.gantry:
        yield from _check_gantry(board.gantry)
        yield from _check_reach(board, board.gantry, on_grid=on_grid)


class _CellNameChecker:
    """Checks that lists of cells name only cells that the board has, and each just once."""

    def __init__(self, board: Board, unknown: Collection[str]) -> None:
        self._size = board.size
        self._squares = None if "size" in unknown else set(board.squares)
        self._named = set(board.squares) if board.has_named_cells else None
        self._storage = None if "storage" in unknown else board.storage

    def check(self, key: str, cells: Sequence[str | None], unit: str) -> Iterator[Mistake]:
        places = defaultdict(list)
        for place, cell in enumerate(cells):
            if cell is not None:
                places[cell.casefold()].append(place)
        names = [cell for found in places.values() if (cell := cells[found[0]]) is not None]
        for name, found in zip(names, places.values(), strict=True):
            if len(found) > 1:
                where = "" if unit == "place" else f", as {unit}s {listed(found)}"
                yield Mistake(key, f"{excerpt(name)} is there more than once{where}")
        if self._named:
            strange = [name for name in names if name not in self._named and name != PAD and ":" not in name]
            if strange:
                hint = did_you_mean(strange[0], self._named) if len(strange) == 1 else ""
                yield Mistake(key, f"the game has no cell {listed(strange)}{hint}")
            names = [name for name in names if name == PAD or ":" in name]
        squares = [name for name in names if re.fullmatch(_SQUARE, name)]
        slots = [name for name in names if re.fullmatch(_SLOT, name) and name.isprintable()]
        for name in sorted(set(names) - {*squares, *slots, PAD}):
            backwards = re.fullmatch(r"([0-9]{1,2})([a-z])", name)
            hint = (
                backwards.expand(r"; did you mean \2\1?") if backwards else did_you_mean(name, [PAD, *SLOTS])
            )
            yield Mistake(key, f"{excerpt(name)} is not a cell such as e4, white:P1 or off{hint}")
        if self._squares and (outside := [name for name in squares if name not in self._squares]):
            yield Mistake(key, "a board of size {}x{} has no {}".format(*self._size, listed(outside)))
        if slots and self._storage not in (None, Storage.SLOTS):
            yield Mistake(key, f'storage = "slots" is needed for {listed(slots)}')
        if PAD in names and self._storage not in (None, Storage.OFFBOARD):
            yield Mistake(key, f'storage = "offboard" is needed for {PAD}')
        # A free game may call its slots anything, so an unfamiliar name is a typo only if most are chess's.
        unfamiliar = [slot for slot in slots if slot not in SLOTS]
        if 2 * len(unfamiliar) < len(slots):
            for slot in unfamiliar:
                if hint := did_you_mean(slot, set(SLOTS) - set(slots)):
                    yield Mistake(key, f"chess has no slot {excerpt(slot)}{hint}")


def _check_coverage(board: Board, unwired: Collection[str]) -> Iterator[Mistake]:
    wired, unwired = set(board.wiring), dict.fromkeys(unwired)
    if missing := [cell for cell in board.squares if cell not in wired and cell not in unwired]:
        yield Mistake("channels", f"no channel for {listed(missing)}; list a square that has none in unwired")
    if both := [cell for cell in unwired if cell in wired]:
        yield Mistake("unwired", f"there is a channel for {listed(both)}")
    count = len(board.wiring)
    if beyond := sorted(channel for channel in board.inverted if channel >= count):
        yield Mistake("inverted", f"the channels are 0 to {count - 1}, so there is no {listed(beyond)}")


def _check_capacity(board: Board) -> Iterator[Mistake]:
    needed = max((channel + 1 for channel, cell in enumerate(board.wiring) if cell), default=0)
    offered = {}
    if board.gpio:
        offered["gpio"] = board.gpio.channel_count, "these rows and columns give"
    if board.mpr121:
        offered["mpr121.chips"] = board.mpr121.channel_count, "these chips give"
    if limit := PROTOCOLS[board.wire].channel_count:
        offered["wire"] = limit, f"{board.wire} gives"
    for key, (count, source) in offered.items():
        if count < needed:
            yield Mistake(key, f"{source} {count} channels, but the board needs {needed}")


def _check_slot_positions(board: Board, *, on_grid: bool) -> Iterator[Mistake]:
    columns, rows = board.size
    places: Mapping[str, tuple[float, float]] = board.slots
    squares = {square.casefold() for square in board.squares}
    for name, (x, y) in places.items():
        if re.fullmatch(_SQUARE, name) or name.casefold() in squares:
            yield Mistake("slots", f"{name} is a square, and only storage can be moved")
        elif on_grid and -0.5 < x < columns - 0.5 and -0.5 < y < rows - 0.5:
            yield Mistake("slots", f"{name} at [{x:g}, {y:g}] lies on the squares; a1 is at [0, 0]")
    crowded = set()
    for one, other in combinations(places, 2):
        if other not in crowded and math.dist(places[one], places[other]) < _MIN_SLOT_DISTANCE:
            crowded.add(other)
            yield Mistake("slots", f"{one} and {other} overlap: they are less than half a square apart")


def _check_gantry(gantry: GantrySettings) -> Iterator[Mistake]:
    square = min(map(abs, gantry.pitch))
    if gantry.base_diameter >= square:
        yield Mistake(
            "gantry.base_diameter", f"a base must be narrower than a square, which is {square:g} mm"
        )
    if gantry.overshoot >= square / 2:
        yield Mistake("gantry.overshoot", f"this must be less than half a square, which is {square / 2:g} mm")
    if missing := sorted(off_codes_for(gantry.magnet_on) - set(gantry.magnet_off.split())):
        yield Mistake("gantry.magnet_off", f"it takes {listed(missing)} to switch off {gantry.magnet_on}")


def _check_reach(board: Board, gantry: GantrySettings, *, on_grid: bool) -> Iterator[Mistake]:
    columns, rows = board.size
    corners = {
        f"{chr(ord('a') + x)}{y + 1}": (x, y) for x in (0, columns - 1) for y in (0, rows - 1) if on_grid
    }
    places = {**corners, **board.slots}
    if outside := [name for name, place in places.items() if not gantry.reaches(place)]:
        first = "{} is at X{:g} Y{:g}".format(outside[0], *gantry.to_machine(places[outside[0]]))
        yield Mistake("gantry", f"the limits leave out {listed(outside)} ({first}); check origin and pitch")


def _check_pins(gpio: GpioMatrix) -> Iterator[Mistake]:
    for pin, count in Counter(gpio.rows + gpio.columns).items():
        if count > 1:
            yield Mistake("gpio", f"pin {pin} is used more than once")


def _check_chips(mpr121: TouchChips) -> Iterator[Mistake]:
    if mpr121.release >= mpr121.touch:
        yield Mistake("mpr121.release", f"{mpr121.release} must be less than touch, which is {mpr121.touch}")
    for number, chip in enumerate(mpr121.chips):
        if chip.branch and chip.multiplexer is None:
            yield Mistake(f"mpr121.chips[{number}]", "a branch needs the address of its multiplexer")
    for (first, one), (second, other) in combinations(enumerate(mpr121.chips), 2):
        # A chip directly on the bus also receives all that is sent to one behind a multiplexer.
        share_a_bus = one == other or None in (one.multiplexer, other.multiplexer)
        if share_a_bus and (one.bus, one.address) == (other.bus, other.address):
            cause = f"address 0x{one.address:02X} on bus {one.bus} is taken by chips[{first}]"
            yield Mistake(f"mpr121.chips[{second}]", cause)
