"""The tree of positions that the decoder's hypotheses share, so that each is worked out only once."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from weakref import ref

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.core.pieces import PieceMap, Shift
from piecetrack.games.defaults import board_after
from piecetrack.games.protocol import PASS, Action, Position, Rules
from piecetrack.games.rotation import Rotation, TurnedPosition

_PLIES_PER_PIECE_MAP = 16
"""A map of the pieces is the largest part of a node, so of older nodes only one in so many keeps its own."""

_rotation = lru_cache(maxsize=64)(Rotation)


class Node:
    """A position in the tree, reached by one series of actions.

    Its cells are those of the sensors, however the game is rotated on them.
    """

    __slots__ = (
        "__weakref__",
        "_actions",
        "_children",
        "_depth",
        "_entries",
        "_pieces",
        "_result",
        "_side_names",
        "_start",
        "_surprise",
        "_takeable",
        "action",
        "after_illegal_move",
        "board",
        "has_entries",
        "key",
        "movers",
        "parent",
        "position",
        "rotation",
        "shown_result",
    )

    def __init__(
        self,
        position: Position,
        board: bytes,
        rotation: Rotation,
        parent: "Node | None",
        action: Action | None,
    ) -> None:
        self.position = position
        self.board = board
        self.rotation = rotation
        self.parent = parent
        self.action = action
        self.shown_result = action.result if action else None
        """The result, once the players have shown it with a gesture. No move follows that."""
        self.movers = 0 if self.shown_result else position.movers
        self.after_illegal_move: bool = bool(
            parent and action and (parent.after_illegal_move or not action.legal)
        )
        """Whether any action on the way here was illegal."""
        self.has_entries: bool = (
            parent.has_entries if parent else bool(position.entries(-1) or not self.movers)
        )
        """Whether this is a game in which pieces come onto the board."""
        self.key: Hashable = (board, position.turn, rotation, self.shown_result)
        """Equal for nodes with the same board, side to move, rotation and shown result."""
        self._actions: dict[int, Sequence[Action]] = {}
        self._entries: dict[int, Sequence[Action]] | None = None
        self._depth: int = parent._depth + 1 if parent else 0
        self._side_names: Sequence[str] = parent._side_names if parent else ()
        # Weak, so that a branch is freed with the last hypothesis that uses it.
        self._children: dict[Action, ref[Node]] = {}
        self._start: bytes = parent._start if parent else board
        self._takeable: int | None = None
        self._result = self.shown_result
        self._pieces: PieceMap | None = None
        self._surprise = None if parent and not self.shown_result else 0.0

    def actions_from(self, origin: int) -> Sequence[Action]:
        actions = self._actions.get(origin)
        if actions is None:
            actions = self._actions[origin] = () if self.shown_result else self.position.actions_from(origin)
        return actions

    def entries(self, targets: int) -> list[Action]:
        """As `Position.entries`, but worked out cell by cell, since a large board has too many in all."""
        known = self._entries = self._entries or {}
        actions: list[Action] = []
        for cell in cells_in(0 if self.shown_result else targets):
            if cell not in known:
                known[cell] = self.position.entries(1 << cell)
            actions += known[cell]
        return actions

    def after(self, action: Action) -> "Node":
        known = self._children.get(action)
        child = known() if known else None
        if child is None:
            child = Node(
                self.position if action.result else self.position.after(action),
                board_after(self.board, action),
                self.rotation,
                self,
                action,
            )
            if action.legal and not action.result:  # other actions are new objects each time
                self._children[action] = ref(child)
        return child

    def allows(self, action: Action) -> bool:
        """Whether an action from some other position could be played here, as one of its usual moves."""
        origin = action.carries[0][0]
        if action is PASS or not action.legal or action.choice:
            return action is self.position.passing
        legal = self.entries(action.targets) if origin == OFF else self.actions_from(origin)
        return any(each.name == action.name for each in legal)

    @property
    def awaits_pieces(self) -> bool:
        """Whether the game can't begin until more pieces have been set up."""
        return False

    def returns_to_start(self, action: Action) -> bool:
        """Whether the action only takes pieces to cells where the game starts with their kind."""
        start = self._start
        return not (action.taken or action.result) and all(
            origin != OFF and start[target] == kind != start[origin]
            for origin, target, kind in action.carries
        )

    @property
    def result(self) -> str:
        """The result that was shown, or else the one that the rules give here."""
        if self._result is None:
            self._result = self.position.result()
        return self._result

    @property
    def takeable(self) -> int:
        if self._takeable is None:
            self._takeable = 0 if self.shown_result else self.position.takeable
        return self._takeable

    def passing(self, landed: int, *, fits: bool) -> tuple["Node", bool] | None:
        """The position after a pass, if that is worth trying, and whether the pass was forced.

        `landed` is where a piece was put down, and `fits` whether the side to move could have put it there.
        If so, a pass would only swap the colours of all later moves, which no reading can refute. It is then
        tried only if it makes this very move a capture.
        """
        if self.shown_result or self.action is PASS or not self.position.passing:
            return None
        after = self.after(PASS)
        if fits and not any(action.taken for action in after.entries(landed)):
            return None
        has_move = self.entries(landed) or any(map(self.actions_from, cells_in(self.movers)))
        return after, not (has_move or any(self.entries(1 << cell) for cell in range(len(self.board))))

    @property
    def pieces(self) -> PieceMap:
        """Which piece is where. The map is shared, so must not be changed."""
        moves = []
        node = self
        # A game is too long to recurse over.
        while (pieces := node._pieces) is None and node.parent and node.action:
            moves.append((node, node.action))
            node = node.parent
        assert pieces is not None
        for node, action in reversed(moves):
            assert node.parent
            pieces = pieces.copy()
            pieces.apply(shifts_of(action, pieces, self._side_names[node.parent.position.turn]))
            node._pieces = pieces
            if (older := node.parent.parent) and older._depth % _PLIES_PER_PIECE_MAP:
                older._pieces = None
        return pieces

    @property
    def surprise(self) -> float:
        """The cost of the move that led here, for being an unlikely one to choose."""
        if self._surprise is None:
            assert self.parent and self.action
            self._surprise = self.parent.position.surprise(self.action)
        return self._surprise


def piece_on(pieces: PieceMap, cell: int) -> str:
    """The name of the piece on a cell that is known to have one."""
    piece = pieces.piece_at(cell)
    assert piece is not None, "the rules moved a piece that is not there"
    return piece


def shifts_of(action: Action, pieces: PieceMap, side: str) -> list[Shift]:
    """What the action does to each named piece, captured ones last.

    A piece that comes in gets the next number of `side`.
    """
    shifts = []
    for origin, target, _ in action.carries:
        if origin != OFF:
            shifts.append(Shift(piece_on(pieces, origin), origin, target))
        elif target != OFF:
            count = sum(name.startswith(f"{side}:") for name in pieces.cells)
            shifts.append(Shift(f"{side}:{count + 1}", OFF, target))
    return shifts + [Shift(piece_on(pieces, cell), cell, OFF) for cell in action.taken]


def start_nodes(rules: Rules, layout: Layout) -> list[Node]:
    """The start, for each rotation of the game on the sensors, upright first.

    Of rotations that give the same board, only the first is kept.
    """
    nodes: list[Node] = []
    for quarters, cells in enumerate(layout.rotations):
        if cells:
            rotation = _rotation(quarters, tuple(cells))
            board = bytes(rules.board[rotation.into_game[cell]] for cell in range(layout.grid_size))
            if any(node.board == board for node in nodes):
                continue
            start = TurnedPosition(rules.start, rotation) if quarters else rules.start
            node = Node(start, board, rotation, None, None)
            node._pieces = PieceMap({name: rotation.onto_board[at] for name, at in rules.pieces.items()})
            node._side_names = rules.sides
            nodes.append(node)
    return nodes
