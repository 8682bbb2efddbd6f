"""Handling between moves. Each slip leaves the board as it found it."""

from collections.abc import Sequence

from piecetrack.core.layout import cells_in
from piecetrack.games.protocol import Action, Position
from piecetrack.simulator.hands import Hands, Piece
from piecetrack.simulator.moves import make_move, try_square


def slip_up(hands: Hands, position: Position) -> bool:
    """Do what the players' habits lead to, which is mostly nothing. Returns whether they did anything."""
    habits = hands.habits
    slips = (
        (habits.knock_over, _knock_over),
        (habits.adjust, _adjust),
        (habits.put_back, _put_back),
        (habits.try_square / 2, _try_and_put_back),  # the other half go on to make a move
        (habits.illegal_move, _illegal_move),
        (habits.take_back, _take_back),
    )
    before = hands.now
    for probability, slip in slips:
        if hands.chance(probability):
            hands.pause(400, 3000)
            slip(hands, position)
    return hands.now > before


def fidget(hands: Hands) -> None:
    """The slips that need no rules to be told from a move."""
    for probability, slip in ((hands.habits.adjust, _adjust_one), (hands.habits.put_back, _lift_one)):
        if hands.chance(probability):
            hands.pause(400, 3000)
            slip(hands, _any_piece(hands))


def legal_moves(position: Position) -> list[Action]:
    offered = [action for cell in cells_in(position.movers) for action in position.actions_from(cell)]
    return list({action.name: action for action in (*offered, *position.entries(-1))}.values())


def squares_to_try(position: Position, origin: int) -> list[int]:
    actions = position.actions_from(origin)
    return [action.carries[0][1] for action in actions if len(action.carries) == 1 and not action.taken]


def _any_piece(hands: Hands) -> int:
    return hands.dice.choice(list(hands.on_board()))


def _own_piece(hands: Hands, position: Position) -> int:
    return hands.dice.choice(list(cells_in(position.movers))) if position.movers else _any_piece(hands)


def _adjust(hands: Hands, position: Position) -> None:
    if hands.on_board():
        for _ in range(hands.dice.choice((1, 1, 1, 2, 3))):
            _adjust_one(hands, _own_piece(hands, position) if hands.chance(0.7) else _any_piece(hands))


def _adjust_one(hands: Hands, cell: int) -> None:
    hands.say("adjusts the piece on {}", cell)
    if hands.chance(0.2):
        hands.touch(cell)
    else:
        piece = hands.pick_up(cell)
        hands.pause(40, 400)
        hands.put_down(piece, cell)
    hands.pause(150, 600)


def _put_back(hands: Hands, position: Position) -> None:
    # A player who is about to bring a piece in has no cause to lift one.
    if position.movers and not position.entries(-1):
        _lift_one(hands, _own_piece(hands, position))


def _lift_one(hands: Hands, cell: int) -> None:
    hands.say("lifts the piece on {}, and puts it back", cell)
    piece = hands.pick_up(cell)
    hands.pause(500, 4000)
    hands.put_down(piece, cell)


def _try_and_put_back(hands: Hands, position: Position) -> None:
    if entries := [action for action in position.entries(-1) if not action.targets & _occupied(hands)]:
        _, cell, kind = hands.dice.choice(entries).carries[0]
        hands.say("tries {} without letting go", cell)
        hands.rest_on(Piece(kind, None), cell, 250, 1800)
        return
    if not position.movers:
        return
    origin = _own_piece(hands, position)
    if squares := squares_to_try(position, origin):
        cell = hands.dice.choice(squares)
        piece = hands.pick_up(origin)
        try_square(hands, piece, origin, cell)
        hands.travel(piece, cell, origin)
        hands.put_down(piece, origin)


def _occupied(hands: Hands) -> int:
    return sum(1 << cell for cell in hands.on_board())


def _knock_over(hands: Hands, position: Position) -> None:
    if not hands.on_board():
        return
    first = _any_piece(hands)
    around = list(cells_in(hands.layout.neighbours[first]))
    cells = [first, *(cell for cell in around if cell in hands.standing and hands.chance(0.15))]
    empty = [cell for cell in around if cell not in hands.standing]
    hands.say("knocks over what stands on " + " and ".join("{}" for _ in cells), *cells)
    fallen = []
    for cell in cells:
        fallen.append((hands.dislodge(cell), cell))
        hands.pause(10, 150)
    if empty and hands.chance(0.3):
        hands.rest_on(fallen[0][0], hands.dice.choice(empty), 40, 400)
    for piece, cell in hands.dice.sample(fallen, len(fallen)):
        hands.pause(700, 3000)
        hands.put_down(piece, cell)


def _illegal_entry(hands: Hands, entries: Sequence[Action]) -> None:
    """Such as retaking a ko at once."""
    unavailable = _occupied(hands) | sum({action.targets for action in entries})
    if targets := [cell for cell in range(hands.layout.grid_size) if not unavailable >> cell & 1]:
        target = hands.dice.choice(targets)
        hands.say("makes an illegal move, on {}", target)
        hands.put_down(Piece(entries[0].carries[0][2], None), target)
        hands.pause(1000, 6000)
        hands.say("undoes the illegal move")
        hands.pick_up(target)


def _illegal_move(hands: Hands, position: Position) -> None:
    if entries := position.entries(-1):
        _illegal_entry(hands, entries)
        return
    if not position.movers:
        return
    origin = _own_piece(hands, position)
    ring = cells_in(hands.layout.neighbours[origin])
    near = {cell for step in ring for cell in cells_in(hands.layout.neighbours[step])}
    legal = {target for action in position.actions_from(origin) for target in cells_in(action.targets)}
    if targets := sorted(near - legal - hands.standing.keys()):
        target = hands.dice.choice(targets)
        hands.say("makes an illegal move, {} to {}", origin, target)
        hands.carry(origin, target)
        hands.pause(1000, 6000)
        hands.say("undoes the illegal move")
        hands.carry(target, origin)


def _take_back(hands: Hands, position: Position) -> None:
    earlier = []
    for _ in range(hands.dice.choice((1, 1, 1, 1, 2, 2, 3))):
        actions = legal_moves(position)
        if not actions:
            break
        action = hands.dice.choice(actions)
        after = position.after(action)
        text = position.text(action, after)
        earlier.append((text, action, hands.on_board()))
        hands.say(f"plays {text}, and will regret it")
        make_move(hands, action)
        hands.pause(1200, 6000)
        position = after
    for text, action, board in reversed(earlier):
        hands.say(f"takes back {text}")
        origin, target, _ = action.carries[0]
        for cell, _ in action.turned:
            hands.turn_over(cell, board[origin if cell == target else cell].kind)
        hands.arrange(board)
        hands.pause(200, 1200)
