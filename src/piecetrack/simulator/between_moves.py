"""What players do between moves: adjustments, accidents and takebacks. Each leaves the board as it was."""

from collections.abc import Callable, Sequence

from piecetrack.core.layout import cells_in
from piecetrack.games.protocol import Action, Position
from piecetrack.simulator.hands import SimulatedHands, SimulatedPiece
from piecetrack.simulator.moves import make_move, try_square


def handle_between_moves(hands: SimulatedHands, position: Position) -> bool:
    """Do what the players' habits lead to, which is mostly nothing. Returns whether they did anything."""
    habits = hands.habits
    handlings: tuple[tuple[float, Callable[[SimulatedHands, Position], None]], ...] = (
        (habits.knock_over, lambda hands, _: knock_over(hands)),
        (habits.adjust, _adjust),
        (habits.put_back, _put_back),
        (habits.try_square / 2, _try_and_put_back),  # the other half go on to make a move
        (habits.illegal_move, _illegal_move),
        (habits.take_back, _take_back),
    )
    before = hands.now
    for probability, handle in handlings:
        if hands.chance(probability):
            hands.pause(400, 3000)
            handle(hands, position)
    return hands.now > before


def legal_moves(position: Position) -> list[Action]:
    """Every legal move but a pass, once each."""
    offered = [action for cell in cells_in(position.movers) for action in position.actions_from(cell)]
    return list({action.name: action for action in (*offered, *position.entries(-1))}.values())


def quiet_targets(position: Position, origin: int) -> list[int]:
    """The cells that the piece on `origin` can move to without capturing or castling."""
    actions = position.actions_from(origin)
    return [action.carries[0][1] for action in actions if len(action.carries) == 1 and not action.taken]


def _any_piece(hands: SimulatedHands) -> int:
    return hands.rng.choice(list(hands.on_board()))


def _own_piece(hands: SimulatedHands, position: Position) -> int:
    return hands.rng.choice(list(cells_in(position.movers))) if position.movers else _any_piece(hands)


def _adjust(hands: SimulatedHands, position: Position) -> None:
    if hands.on_board():
        for _ in range(hands.rng.choice((1, 1, 1, 2, 3))):
            adjust_piece(hands, _own_piece(hands, position) if hands.chance(0.7) else _any_piece(hands))


def adjust_piece(hands: SimulatedHands, cell: int) -> None:
    hands.caption("adjusts the piece on {}", cell)
    if hands.chance(0.2):
        hands.touch(cell)
    else:
        piece = hands.pick_up(cell)
        hands.pause(40, 400)
        hands.put_down(piece, cell)
    hands.pause(150, 600)


def _put_back(hands: SimulatedHands, position: Position) -> None:
    # A player who is about to bring a piece in has no cause to lift one.
    if position.movers and not position.entries(-1):
        lift_piece(hands, _own_piece(hands, position))


def lift_piece(hands: SimulatedHands, cell: int) -> None:
    hands.caption("lifts the piece on {}, and puts it back", cell)
    piece = hands.pick_up(cell)
    hands.pause(500, 4000)
    hands.put_down(piece, cell)


def _try_and_put_back(hands: SimulatedHands, position: Position) -> None:
    if entries := [action for action in position.entries(-1) if not action.targets & _occupied(hands)]:
        _, cell, kind = hands.rng.choice(entries).carries[0]
        hands.caption("tries {} without letting go", cell)
        hands.touch_down(SimulatedPiece(kind, None), cell, 250, 1800)
        return
    if not position.movers:
        return
    origin = _own_piece(hands, position)
    if squares := quiet_targets(position, origin):
        try_and_return(hands, origin, hands.rng.choice(squares))


def try_and_return(hands: SimulatedHands, origin: int, cell: int) -> None:
    """Try a piece on a cell without letting go, and put it back."""
    piece = hands.pick_up(origin)
    try_square(hands, piece, origin, cell)
    hands.travel(piece, cell, origin)
    hands.put_down(piece, origin)


def _occupied(hands: SimulatedHands) -> int:
    return sum(1 << cell for cell in hands.on_board())


def knock_over(hands: SimulatedHands) -> None:
    """Knock a piece over, and perhaps its neighbours, and stand them up again."""
    if not hands.on_board():
        return
    first = _any_piece(hands)
    around = list(cells_in(hands.layout.neighbours[first]))
    cells = [first, *(cell for cell in around if cell in hands.standing and hands.chance(0.15))]
    empty = [cell for cell in around if cell not in hands.standing]
    hands.caption("knocks over what stands on " + " and ".join("{}" for _ in cells), *cells)
    fallen = []
    for cell in cells:
        fallen.append((hands.remove_from(cell), cell))
        hands.pause(10, 150)
    if empty and hands.chance(0.3):
        hands.touch_down(fallen[0][0], hands.rng.choice(empty), 40, 400)
    for piece, cell in hands.rng.sample(fallen, len(fallen)):
        hands.pause(700, 3000)
        hands.put_down(piece, cell)


def _illegal_entry(hands: SimulatedHands, entries: Sequence[Action]) -> None:
    """Put a piece where it may not come in, as in retaking a ko at once, and take it off again."""
    unavailable = _occupied(hands) | sum({action.targets for action in entries})
    if targets := [cell for cell in range(hands.layout.grid_size) if not unavailable >> cell & 1]:
        target = hands.rng.choice(targets)
        hands.caption("makes an illegal move, on {}", target)
        hands.put_down(SimulatedPiece(entries[0].carries[0][2], None), target)
        hands.pause(1000, 6000)
        hands.caption("undoes the illegal move")
        hands.pick_up(target)


def _illegal_move(hands: SimulatedHands, position: Position) -> None:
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
        target = hands.rng.choice(targets)
        hands.caption("makes an illegal move, {} to {}", origin, target)
        hands.carry(origin, target)
        hands.pause(1000, 6000)
        hands.caption("undoes the illegal move")
        hands.carry(target, origin)


def _take_back(hands: SimulatedHands, position: Position) -> None:
    earlier = []
    for _ in range(hands.rng.choice((1, 1, 1, 1, 2, 2, 3))):
        actions = legal_moves(position)
        if not actions:
            break
        action = hands.rng.choice(actions)
        after = position.after(action)
        text = position.text(action, after)
        earlier.append((text, action, hands.on_board()))
        hands.caption(f"plays {text}, and will regret it")
        make_move(hands, action)
        hands.pause(1200, 6000)
        position = after
    for text, action, board in reversed(earlier):
        hands.caption(f"takes back {text}")
        origin, target, _ = action.carries[0]
        for cell, _ in action.turned:
            hands.turn_over(cell, board[origin if cell == target else cell].kind)
        hands.arrange(board)
        hands.pause(200, 1200)
