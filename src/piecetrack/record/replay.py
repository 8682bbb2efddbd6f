"""From a recorded game back to its positions, so that it can be shown again or followed further."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF, Layout
from piecetrack.games.free import FreeAction
from piecetrack.games.positions import Node, piece_on, start_nodes
from piecetrack.games.protocol import PASS, Action, Position, Rules
from piecetrack.record.game import Game, Move


def actions_named(node: Node, layout: Layout, name: str) -> Iterator[Action]:
    """The legal moves with these ends. Only a few are looked at, since a game may have hundreds."""
    ends = name.partition(":")[0]
    first = layout.numbers.get(found[0]) if (found := re.match(r"[a-z]\d+", ends)) else None
    if first is None or first >= layout.grid_size:
        actions = [PASS] if node.position.passing else []
    else:
        cell = node.rotation.onto_board[first]
        actions = [*node.actions_from(cell), *node.entries(1 << cell)]
    return (action for action in actions if action.name.partition(":")[0] == ends)


def replay_moves(root: Node, moves: Sequence[Move], layout: Layout) -> list[Node]:
    """The position before each move, and after the last."""
    nodes = [root]
    for move in moves:
        node = nodes[-1]
        alike = [node.after(action) for action in actions_named(node, layout, move.move)]
        if len(alike) > 1:
            alike = [n for n in alike if n.action and node.position.text(n.action, n.position) == move.text]
        if not alike:
            raise IdentityError(f"the recorded move {move.text} is not legal")
        nodes.append(alike[0])
    return nodes


def replay_continuation(node: Node, moves: Sequence[Move], layout: Layout) -> list[Node]:
    """The position after each move of a continuation, for as long as the rules can still make them."""
    nodes = []
    for move in moves:
        if move.legal:
            actions: Iterable[Action] = actions_named(node, layout, move.move)
        else:
            ends = re.findall(r"[a-z]\d+", move.move)
            origin, target = (node.rotation.onto_board[layout.numbers[ends[end]]] for end in (0, -1))
            actions = node.position.illegal_actions(origin, target)
        action = next((each for each in actions if each.name.partition(":")[0] == move.move), None)
        if action is None:
            break
        nodes.append(node := node.after(action))
    return nodes


def move_to(node: Node, at_ms: int, done_ms: int, reasons: tuple[str, ...] = ()) -> Move:
    """The move that led to a position, as it is recorded."""
    parent, action = node.parent, node.action
    assert parent and action
    if isinstance(action, FreeAction):
        name, captured = action.name.partition(":")[0], (action.victim,) * bool(action.victim)
        return Move(name, action.text, action.piece, captured, at_ms, done_ms, reasons=reasons)
    before = parent.pieces
    origin, target, _ = action.carries[0]
    return Move(
        action.name.partition(":")[0],
        parent.position.text(action, node.position),
        piece_on(before, origin) if origin != OFF else node.pieces.piece_at(target) or "",
        tuple([piece_on(before, cell) for cell in action.taken]),
        at_ms,
        done_ms,
        reasons=reasons,
        legal=action.legal,
    )


def rules_with_recorded_names(game: Game, rules: Rules, layout: Layout) -> Rules:
    """The rules, with each piece called what the game calls it, which may be more than its start reveals."""
    nodes = replay_moves(start_nodes(rules, layout)[0], game.moves, layout)
    names = {piece_on(nodes[-1].pieces, layout.numbers[cell]): name for cell, name in game.position.items()}
    for before, after, move in zip(nodes, nodes[1:], game.moves, strict=False):
        for cell, name in zip(after.action.taken if after.action else (), move.captured, strict=True):
            names[piece_on(before.pieces, cell)] = name
    standing = {names.get(piece, piece): cell for piece, cell in rules.pieces.items() if cell != OFF}
    pieces = dict.fromkeys(rules.slots, OFF) | standing
    return rules if standing.items() <= rules.pieces.items() else _Renamed(rules, pieces)


class _Renamed:
    """Rules that are unchanged, except for the names of the pieces."""

    def __init__(self, rules: Rules, pieces: Mapping[str, int]) -> None:
        self._rules = rules
        self.pieces = pieces
        self.size = rules.size
        self.start: Position = rules.start
        self.board = rules.board
        self.fen = rules.fen
        self.colours = rules.colours
        self.slots = rules.slots
        self.sides = rules.sides
        self.kinds = rules.kinds
        self.lines = rules.lines
        self.paired = rules.paired

    def could_be(self, piece: str, slot: str) -> bool:
        unchanged = self.pieces[piece] == self._rules.pieces.get(piece)
        return unchanged and self.pieces[slot] == OFF and self._rules.could_be(piece, slot)
