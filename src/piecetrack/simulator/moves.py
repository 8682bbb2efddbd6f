"""The ways in which hands make a move. A move is an `Action`, so these serve any game."""

from piecetrack.games.protocol import Action, Carry
from piecetrack.simulator.compound_moves import is_compound, make_compound_move
from piecetrack.simulator.hands import SimulatedHands, SimulatedPiece


def make_move(hands: SimulatedHands, action: Action, *, by_way_of: int | None = None) -> int:
    """Make the move, and return when the board first showed all of it.

    `by_way_of` is a cell that the piece is tried on before it goes to its target.
    """
    carries = [carry for carry in action.carries if carry[0] != carry[1] or len(action.carries) == 1]
    if len(carries) > 1 or action.result:
        return _move_together(hands, carries, action.taken, shows_result=bool(action.result))
    if is_compound(action):
        return make_compound_move(hands, action)
    origin, target, kind = carries[0]
    victims = hands.rng.sample(action.taken, len(action.taken))
    pushed = target in victims and hands.chance(hands.habits.push_off)
    if pushed:
        victims.remove(target)
    while victims and hands.chance(hands.habits.victim_first):
        _remove(hands, victims.pop())

    piece = hands.pick_up(origin)
    if by_way_of is not None:
        try_square(hands, piece, origin, by_way_of)
    # A pawn that stays a pawn can stand for the usual promotion only.
    swap = action.choice is not None and (action.choice > 0 or hands.chance(hands.habits.swap_promoted))
    if swap and hands.chance(0.5):
        hands.caption("takes the pawn away, and puts the new piece straight on {}", target)
        hands.store(piece)
        piece, swap = hands.fetch(kind), False
    else:
        hands.travel(piece, origin if by_way_of is None else by_way_of, target, to_push=pushed)

    if target in victims:
        victims.remove(target)
        done = _replace(hands, piece, target)
    elif pushed:
        hands.caption("pushes the victim off {}", target)
        victim, done = hands.push_off(piece, origin, target)
        hands.store(victim)
    else:
        done = hands.put_down(piece, target)
    for cell in victims:
        hands.pause(150, 700)
        done = _remove(hands, cell)
    if swap:
        _swap(hands, target, kind)
    return done


def try_square(hands: SimulatedHands, piece: SimulatedPiece, origin: int, cell: int) -> None:
    """Rest a piece in hand on a cell, as a player who is still deciding does."""
    hands.travel(piece, origin, cell)
    hands.caption("tries {} without letting go", cell)
    hands.touch_down(piece, cell, 250, 1800)


def _remove(hands: SimulatedHands, cell: int) -> int:
    victim = hands.pick_up(cell)
    lifted = hands.now
    hands.store(victim)
    hands.pause(200, 700)
    return lifted


def _replace(hands: SimulatedHands, piece: SimulatedPiece, cell: int) -> int:
    """With the capturer in hand, lift the victim and land in its place."""
    victim = hands.pick_up(cell)
    if hands.chance(0.3):  # with the other hand, which is free to put it away at once
        hands.store(victim)
        hands.pause(100, 400)
        return hands.put_down(piece, cell)
    hands.pause(160, 550)
    landed = hands.put_down(piece, cell)
    hands.store(victim)
    return landed


def _swap(hands: SimulatedHands, cell: int, kind: int) -> None:
    hands.pause(200, 1500)
    hands.caption("swaps the pawn on {} for the new piece", cell)
    hands.store(hands.pick_up(cell))
    hands.put_down(hands.fetch(kind), cell)


def _move_together(
    hands: SimulatedHands, carries: list[Carry], in_the_way: tuple[int, ...], *, shows_result: bool
) -> int:
    """Castling and the like: one piece after another, or all in hand at once."""
    for cell in in_the_way:
        if cell in hands.standing:
            _remove(hands, cell)
    if len(carries) > 1 and hands.chance(hands.habits.rook_first):
        carries.reverse()
        hands.caption("starts with the piece on {}, not the one on {}", carries[0][0], carries[-1][0])
    done = hands.now
    if carries[0][1] in hands.standing or hands.chance(hands.habits.both_in_hand):
        in_hand = []
        for origin, target, _ in carries:
            in_hand.append((hands.pick_up(origin), target))
            hands.pause(0, 300)
        for piece, target in hands.rng.sample(in_hand, len(in_hand)):
            hands.pause(200, 600)
            done = hands.put_down(piece, target)
        return done
    for origin, target, _ in carries:
        done = hands.carry(origin, target)
        hands.pause(100, 700)
        if shows_result and origin != carries[-1][0] and hands.has_habit(hands.habits.king_wait):
            hands.caption("waits before moving the other king")
            hands.now += hands.rng.randint(4000, 20000)
    return done
