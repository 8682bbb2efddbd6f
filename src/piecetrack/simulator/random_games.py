"""Games of random moves, for any setup. They favour captures, which are the hardest moves to follow."""

from random import Random

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.games import FREE
from piecetrack.games.protocol import PASS, Action, Position, legal_actions
from piecetrack.record.setup import Setup
from piecetrack.simulator.free_choices import random_steps
from piecetrack.simulator.players import Script


def random_script(setup: Setup, seed: int, plies: int) -> Script:
    """A game of this many plies, or fewer if it ends. Setting up a game with no rules counts for none."""
    rng = Random(f"{seed} moves")
    if setup.game == FREE:
        return Script(random_steps(setup, rng, plies))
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
