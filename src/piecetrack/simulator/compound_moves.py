"""Compound moves: jumps, pieces that come in, and moves that crown a piece or turn others over."""

from piecetrack.core.layout import OFF, cells_in
from piecetrack.games.protocol import Action
from piecetrack.simulator.hands import SimulatedHands, SimulatedPiece
from piecetrack.simulator.jumps import hops_of


def is_compound(action: Action) -> bool:
    origin, target, _ = action.carries[0]
    jumps = any(action.path >> cell & 1 for cell in action.taken if cell != target)
    several = len(action.taken) > 1
    return len(action.carries) == 1 and bool(
        origin == OFF or jumps or several or action.stops or action.turned
    )


def make_compound_move(hands: SimulatedHands, action: Action) -> int:
    """Make the move. Returns when the last piece landed or was taken off; crowning comes after that."""
    origin, target, kind = action.carries[0]
    victims = hands.rng.sample(action.taken, len(action.taken))
    # A piece that comes in nearly always lands before its victims go.
    if victims and hands.chance(hands.habits.victim_first * (0.1 if origin == OFF else 0.4)):
        count = hands.rng.choice((len(victims), hands.rng.randint(1, len(victims))))
        hands.caption("takes victims off before moving")
        _take_off(hands, victims[:count])
        del victims[:count]
    if target in victims:
        victims.remove(target)
        _take_off(hands, [target])

    done = _bring_in(hands, kind, target) if origin == OFF else _jump(hands, action, victims)
    if victims:
        hands.pause(150, 900)
        done = _take_off(hands, victims)
    for cell, becomes in hands.rng.sample(action.turned, len(action.turned)):
        if cell == target:
            _crown(hands, cell, becomes)
        else:
            done = hands.turn_over(cell, becomes)
    return done


def _bring_in(hands: SimulatedHands, kind: int, target: int) -> int:
    piece = SimulatedPiece(kind, None)
    hands.pause(300, 900)
    empty = [cell for cell in cells_in(hands.layout.beside[target]) if cell not in hands.standing]
    if not (empty and hands.chance(hands.habits.nudge)):
        return hands.put_down(piece, target)
    beside = hands.rng.choice(empty)
    hands.caption("puts the piece on {}, and nudges it to {}", beside, target)
    if hands.chance(0.6):
        hands.touch_down(piece, beside, 80, 600)
    else:
        hands.put_down(piece, beside)
        hands.pause(200, 1500)
        hands.pick_up(beside)
    hands.pause(10, 150)
    return hands.put_down(piece, target)


def _jump(hands: SimulatedHands, action: Action, victims: list[int]) -> int:
    """Carry the piece. Victims that the other hand takes off meanwhile are removed from `victims`."""
    origin, target, _ = action.carries[0]
    piece = hands.pick_up(origin)
    if not (action.taken or action.stops):
        hands.travel(piece, origin, target)
        return hands.put_down(piece, target)
    *stops, _ = hops_of(action, hands.layout.columns)
    touching = bool(stops) and hands.chance(hands.habits.touch_down)
    meanwhile = bool(victims) and hands.chance(0.2)
    if stops:
        hands.caption("touches down on the way to {}" if touching else "jumps to {} in one go", target)
    if meanwhile:
        hands.caption("takes victims off with the piece in hand")
    for cell, jumped in stops:
        hands.pause(*((200, 550) if touching else (80, 250)))
        if touching and cell not in hands.standing:
            hands.touch_down(piece, cell, 60, 450)
        if meanwhile and jumped is not None and jumped in victims:
            victims.remove(jumped)
            _take_off(hands, [jumped])
    hands.pause(250, 650)
    if meanwhile and victims and (not stops or hands.chance(0.5)):
        _take_off(hands, [victims.pop()])
    return hands.put_down(piece, target)


def _take_off(hands: SimulatedHands, cells: list[int]) -> int:
    """Take pieces off one by one, putting each away or gathering a handful. Returns when the last left."""
    handful = hands.rng.choice((1, 4, 8))
    lifted = hands.now
    for first in range(0, len(cells), handful):
        held = []
        for cell in cells[first : first + handful]:
            held.append(hands.pick_up(cell))
            lifted = hands.now
            hands.pause(100, 450)
        for piece in held:
            hands.store(piece)
    return lifted


def _crown(hands: SimulatedHands, cell: int, kind: int) -> None:
    hands.pause(300, 2000)
    man = hands.standing[cell]
    king = man._replace(kind=kind)
    if not hands.chance(hands.habits.stack):
        hands.caption("swaps the piece on {} for a crowned one", cell)
        hands.store(hands.pick_up(cell))
        hands.fetch(kind)
        hands.put_down(king, cell)
        return
    hands.fetch(man.kind)  # the crown is a captured piece, if there is one
    if hands.chance(0.35):
        hands.caption("lifts the piece on {} to crown it", cell)
        hands.turn_over(cell, kind)
    else:
        hands.caption("crowns the piece on {} where it stands", cell)
        hands.stack(king, cell)
