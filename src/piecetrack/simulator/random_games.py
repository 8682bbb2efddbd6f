"""Games of random moves, for any setup. They favour captures, which are the hardest moves to follow."""

from random import Random

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.games import FREE
from piecetrack.games.protocol import PASS, Action, Position, legal_actions
from piecetrack.record.setup import Setup
from piecetrack.simulator.free_players import side_of
from piecetrack.simulator.jumps import distance
from piecetrack.simulator.players import Script

_MAX_DISTANCE = 4
"""How far a piece goes in a game with no rules."""


def random_script(setup: Setup, seed: int, plies: int) -> Script:
    """A game of this many plies, or fewer if it ends. Setting up a game with no rules counts for none."""
    rng = Random(f"{seed} moves")
    if setup.game == FREE:
        return Script(_free_moves(setup, rng, plies))
    position, played = setup.rules.start, list[Action]()
    while len(played) < plies and position.result() == "*":
        action = _choose(position, played[-1] if played else None, setup.layout, rng)
        if action is None:
            break
        played.append(action)
        position = position.after(action)
    while played and played[-1] is PASS:  # no board can show a pass that no move follows
        played.pop()
    return Script([action.name for action in played], position.result())


def _choose(position: Position, last: Action | None, layout: Layout, rng: Random) -> Action | None:
    actions = [action for action in legal_actions(position) if action is not PASS]
    if not actions or (last and rng.random() < 0.01):
        passing = None if last is PASS else position.passing
        if passing or not actions:
            return passing
    captures = [action for action in actions if action.taken]
    if captures and rng.random() < 0.6:
        return rng.choice(captures)
    # Stones scattered evenly over a large board would never surround anything.
    near = sum(layout.beside[cell] for cell in cells_in(last.targets)) if last and last.origins == 0 else 0
    contacts = [action for action in actions if action.carries[0][0] == OFF and action.targets & near]
    return rng.choice(contacts if contacts and rng.random() < 0.7 else actions)


def _free_moves(setup: Setup, rng: Random, plies: int) -> list[str]:
    layout, moves = setup.layout, []
    grid = range(layout.grid_size)
    sides = {layout.numbers[cell]: side_of(piece) for piece, cell in setup.start_cells.items()}
    if not sides:
        sides = dict(zip(rng.sample(grid, len(setup.pieces)), map(side_of, setup.pieces), strict=True))
        moves = [layout.names[cell] for cell in sides]
    last_side = None
    for _ in range(plies):
        ways = [
            (origin, target)
            for origin in [cell for cell in sides if sides[cell] != last_side] or sides
            for target in grid
            if sides.get(target) != sides[origin]
            and distance(origin, target, layout.columns) <= _MAX_DISTANCE
        ]
        if not ways:
            break
        captures = [way for way in ways if way[1] in sides]
        origin, target = rng.choice(captures if captures and rng.random() < 0.2 else ways)
        last_side = sides[target] = sides.pop(origin)
        moves.append(layout.names[origin] + layout.names[target])
    return moves
