"""Plausible random steps for a game with no rules, chosen from its layout alone."""

from random import Random

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor, Storage
from piecetrack.record.setup import Setup, side_of
from piecetrack.simulator.free_pieces import FreePieceSet
from piecetrack.simulator.free_position import ScriptPosition, ScriptStep
from piecetrack.simulator.routes import HandRoutes

_REACHES = (1, 2, 2, 3, 3, 4)  # how far a piece may go on a grid
_CAPTURE = 0.3  # the chance of a capture, if the piece has one
_JOIN = 0.3  # the chance of going to a cell that can be shared, if the piece can reach one
_ADVANCE = 0.5  # the chance of going towards an opponent on a grid
_SAME_SIDE = 0.4  # the chance that a side goes on, in a game with no turns
_TAKE_OFF = 0.015
_BRING_BACK, _BACK_TO_START = 0.03, 0.4  # on a grid, and on a track


def random_steps(setup: Setup, rng: Random, plies: int) -> list[str]:
    """The script of a game of this many moves, or fewer if the side to move has none or is the last."""
    position, routes, piece_set = ScriptPosition(setup), HandRoutes(setup.layout), FreePieceSet(setup)
    names: list[str] = []

    def make(step: ScriptStep) -> None:
        nonlocal position
        names.append(position.name_of(step))
        position = position.after(step)

    while position.waiting:
        make(ScriptStep(position.waiting[0], OFF, _first_cell(position, routes, rng)))
    sides = len(position.sides_in_turn())
    for ply in range(plies):
        aside = _aside(position, routes, piece_set, rng) if ply else None
        before = position.after(aside) if aside else position
        # To take a piece off and then move to its cell would be a capture.
        move = random_move(before, routes, rng, avoid=aside.origin if aside else OFF)
        if move is None or len(before.sides_in_turn()) < min(sides, 2):
            break
        if aside:
            make(aside)
        make(move)
    return names


def random_move(
    position: ScriptPosition, routes: HandRoutes, rng: Random, avoid: int = OFF
) -> ScriptStep | None:
    """A move by the side whose turn it is, to any cell but `avoid`."""
    last, sides = position.last_moved, position.sides_in_turn()
    if position.setup.turns:
        sides = sides[:1]
    elif last and rng.random() < _SAME_SIDE:
        sides = sides[-1:] + sides[:-1]
    pieces = [piece for piece in position.on_board if side_of(piece) in sides]
    rng.shuffle(pieces)
    for piece in sorted(pieces, key=lambda each: (each == last, sides.index(side_of(each)))):
        if move := _move_of(piece, position, routes, rng, avoid):
            return move
    return None


def reachable(origin: int, routes: HandRoutes, rng: Random) -> list[int]:
    """The cells that a piece might go to."""
    return routes.ahead(origin) if routes.is_track else routes.around(origin, rng.choice(_REACHES))


def _move_of(
    piece: str, position: ScriptPosition, routes: HandRoutes, rng: Random, avoid: int
) -> ScriptStep | None:
    origin = position.cells[piece]
    cells = [cell for cell in reachable(origin, routes, rng) if cell != avoid]
    free = [cell for cell in cells if position.has_room(cell)]
    victims = [each for cell in cells if cell not in free for each in position.opponents(piece, cell)]
    if victims and (not free or rng.random() < _CAPTURE):
        victim = rng.choice(victims)
        return ScriptStep(piece, origin, position.cells[victim], victim)
    shared = [cell for cell in free if cell in position.stacks]
    hostile = [cell for cell in position.stacks if position.opponents(piece, cell)]
    if shared and rng.random() < _JOIN:
        free = shared
    elif hostile and not routes.is_track and rng.random() < _ADVANCE:
        goal = min(hostile, key=lambda cell: position.layout.distance(origin, cell))
        free = sorted(free, key=lambda cell: position.layout.distance(cell, goal))[:3]
    return ScriptStep(piece, origin, rng.choice(free)) if free else None


def _first_cell(position: ScriptPosition, routes: HandRoutes, rng: Random) -> int:
    cells = _showing_arrival(position)
    cells = cells or [cell for cell in range(position.layout.grid_size) if position.has_room(cell)]
    return cells[0] if routes.is_track else rng.choice(cells)


def _showing_arrival(position: ScriptPosition) -> list[int]:
    """The cells that have room, and whose sensor would show that another piece has come."""
    senses_each = position.setup.sensor in (Sensor.TAG, Sensor.TOUCH)
    cells = range(position.layout.grid_size)
    return [c for c in cells if position.has_room(c) and (senses_each or c not in position.stacks)]


def _aside(
    position: ScriptPosition, routes: HandRoutes, piece_set: FreePieceSet, rng: Random
) -> ScriptStep | None:
    """Now and then a piece goes off or comes back, if the sensors can show which."""
    setup = position.setup
    if setup.sensor == Sensor.TOUCH and setup.storage == Storage.NONE:
        return None
    if rng.random() < _TAKE_OFF:
        sides = list(map(side_of, position.on_board))
        pieces = [
            piece
            for piece in position.on_board
            if (sides.count(side_of(piece)) > 1 or len(set(sides)) > 2)
            and (setup.sensor == Sensor.TAG or len(position.stacks[position.cells[piece]]) == 1)
        ]
        return ScriptStep(piece := rng.choice(pieces), position.cells[piece], OFF) if pieces else None
    if not position.off or rng.random() >= (_BACK_TO_START if routes.is_track else _BRING_BACK):
        return None
    pieces, cells = _recognisable(position, piece_set), _showing_arrival(position)
    if not (pieces and cells):
        return None
    piece = rng.choice(pieces)
    if not routes.is_track:
        return ScriptStep(piece, OFF, rng.choice(cells))
    start = setup.layout.numbers.get(setup.start_cells.get(piece, ""), 0)
    return ScriptStep(piece, OFF, start) if start in cells else None


def _recognisable(position: ScriptPosition, piece_set: FreePieceSet) -> list[str]:
    """The pieces that are off the board, and that read like no other of those."""
    off, tagged = position.off, dict(zip(position.setup.pieces, position.setup.tag_ids, strict=False))
    if len(off) == 1:
        return list(off)
    states = list(map(piece_set.state_of, off))
    has_tags = position.setup.sensor == Sensor.TAG
    return [
        piece
        for piece, state in zip(off, states, strict=True)
        if states.count(state) == 1 and (piece in position.cells or (has_tags and tagged.get(piece)))
    ]
