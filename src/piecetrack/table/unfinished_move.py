"""Recognises a legal move that is part-way done, so that the players are helped to finish it."""

from collections.abc import Iterator
from typing import NamedTuple

from piecetrack.core.layout import OFF, cells_in
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY, Action
from piecetrack.record.history import History
from piecetrack.table.physical_position import piece_states_of


class UnfinishedMove(NamedTuple):
    """What is left of a move. Cells are the game's. With no `prompt`, it has only to be announced."""

    prompt: str
    display: str
    origins: int
    targets: int


class _RemainingStep(NamedTuple):
    """One thing that is left to do. Either end may be `OFF`."""

    text: str
    origin: int
    target: int


def unfinished_move(history: History, readings: bytes, blind: int) -> UnfinishedMove | None:
    """The move that explains every square that differs from the game. `blind` squares are not compared."""
    states, names = piece_states_of(history), history.setup.layout.names
    fitting = [
        (ply, action, steps)
        for ply, action, changed in _begun_moves(history, readings, blind)
        if (steps := _steps_left(history, ply, action, changed, readings, states, blind)) is not None
    ]
    if not fitting:
        return None
    if not all(steps for _, _, steps in fitting):
        return UnfinishedMove("", "", 0, 0)
    ply, action, steps = min(fitting, key=lambda each: each[1].choice or 0)
    node = history.nodes[ply]
    changed = _changed(node, readings, states, blind)
    if all(readings[cell] == EMPTY and not node.movers >> cell & 1 for cell in cells_in(changed)):
        where = " ".join(names[cell] for cell in cells_in(changed))
        prompt = f"Finish the capture on {where}, or put back what stood there"
        return UnfinishedMove(prompt, f"Capture on {where}", 0, changed)
    if any(other.cells != action.cells for _, other, _ in fitting):
        targets = sum({1 << other.carries[0][1] for _, other, _ in fitting})
        return UnfinishedMove("Finish the move", "Finish the move", 0, targets)
    has_choice = any(other.choice for _, other, _ in fitting)
    text = "the promotion" if has_choice else history.action_text(ply, action)
    return UnfinishedMove(
        f"Finish {text}: {', and '.join(step.text for step in steps)}",
        f"Finish {text.removeprefix('the ')}",
        sum({1 << step.origin for step in steps if step.origin != OFF}),
        sum({1 << step.target for step in steps if step.target != OFF}),
    )


def unfinished_on_pads(history: History, touched: int) -> UnfinishedMove | None:
    """The same for pads, where these squares were touched and no move of the game accounts for them."""
    node, states = history.nodes[-1], piece_states_of(history)
    last = node.action
    if last and len(last.carries) > 1 and not touched & ~last.cells:  # they were its first half
        return UnfinishedMove("", "", 0, 0)
    for action in _actions_over(node, touched):
        board = bytearray(node.board)
        for cell in cells_in(touched & action.cells):
            board[cell] = dict(action.changes)[cell]
        has_landed = touched & action.targets and touched & action.origins
        found = unfinished_move(history, bytes(board).translate(states), 0) if has_landed else None
        if found and found.prompt:
            return found
    return None


def _changed(node: Node, readings: bytes, states: bytes, blind: int) -> int:
    pairs = enumerate(zip(node.board.translate(states), readings, strict=True))
    return sum(1 << cell for cell, (expected, reading) in pairs if expected != reading) & ~blind


def _begun_moves(history: History, readings: bytes, blind: int) -> Iterator[tuple[int, Action, int]]:
    """Each move that involves all the squares that have changed, with its ply and those squares."""
    states, plies = piece_states_of(history), len(history.game.moves)
    node = history.nodes[-1]
    differing = _changed(node, readings, states, blind)
    for action in _actions_over(node, differing):
        yield plies, action, differing
    if not (plies and (last := node.action)):
        return
    # The move that was announced may be incomplete, or the first half of a longer one.
    before, (origin, target, kind) = history.nodes[-2], last.carries[0]
    changed = _changed(before, readings, states, blind)
    promotes = origin != OFF and before.board[origin] != kind
    extras = last.uncarried_cells | last.turned_cells | (promotes << target if promotes else 0)
    extras |= last.cells if len(last.carries) > 1 else 0
    if not differing & ~extras:
        yield plies - 1, last, changed
    for action in _actions_over(before, changed | last.cells):
        if action.cells != last.cells and not differing & ~action.cells:
            yield plies - 1, action, changed


def _actions_over(node: Node, cells: int) -> list[Action]:
    if not cells:
        return []
    entering = -1 if not cells & ~node.takeable else cells
    actions = [
        *(action for origin in cells_in(node.movers) for action in node.actions_from(origin)),
        *node.entries(entering & (1 << len(node.board)) - 1),
    ]
    return [action for action in actions if not cells & ~(action.cells | action.stops)]


def _steps_left(
    history: History, ply: int, action: Action, changed: int, readings: bytes, states: bytes, blind: int
) -> list[_RemainingStep] | None:
    """None if the squares read as they would at no moment of this move."""
    assert history.rules
    board, names, labels = history.nodes[ply].board, history.setup.layout.names, history.rules.kinds
    after, first = dict(action.changes), action.carries[0]
    mover = states[board[first[0]] if first[0] != OFF else first[2]]
    stop = None
    for cell in cells_in(changed):
        if readings[cell] in (EMPTY, states[after.get(cell, EMPTY)]):
            continue
        if readings[cell] != mover or stop is not None or not (action.stops >> cell & 1 or cell == first[1]):
            return None
        stop = cell

    def is_done(cell: int) -> bool:
        return readings[cell] == states[after.get(cell, EMPTY)] or bool(blind >> cell & 1)

    def has_left(cell: int) -> bool:
        return cell == OFF or is_done(cell) or readings[cell] == EMPTY

    steps = []
    for carry in action.carries:
        origin, target, kind = carry
        resting = stop if carry is first else None
        has_landed = is_done(target) and bool(changed >> target & 1)
        if (resting is not None or has_landed) and not has_left(origin):
            return None  # one piece can't be in two places
        if resting == target:
            steps.append(_RemainingStep(f"put the {labels[kind]} on {names[target]}", OFF, target))
        elif resting is not None or not has_left(origin):
            start = origin if resting is None else resting
            text = f"move the {labels[board[origin] if origin != OFF else kind]} from {names[start]}"
            steps.append(_RemainingStep(f"{text} to {names[target]}", start, target))
        elif not is_done(target):
            label = "new piece" if action.choice is not None else labels[kind]
            steps.append(_RemainingStep(f"put the {label} on {names[target]}", OFF, target))
    for cell in cells_in(action.uncarried_cells):
        if not is_done(cell) and after[cell] == EMPTY:
            steps.append(_RemainingStep(f"take the {labels[board[cell]]} off {names[cell]}", cell, OFF))
        elif not is_done(cell):
            steps.append(_RemainingStep(f"put a {labels[after[cell]]} on {names[cell]}", OFF, cell))
    return steps
