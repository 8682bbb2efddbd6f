"""The tree of positions that lines share, so that the rules are asked each question once."""

from collections.abc import Sequence
from weakref import ref

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.core.pieces import PieceMap, Shift
from piecetrack.games.defaults import changed
from piecetrack.games.protocol import PASS, Action, Position, Rules, legal_actions
from piecetrack.games.rotation import Rotation, TurnedPosition

_TRUST = 0.7
"""Game sense is rough, and its errors add up along a line, so it counts for less than evidence."""
_UNUSUAL_CHOICE = 40.0
"""More than game sense ever adds up to: only evidence turns a queen into a knight."""


class Node:
    """A position, reached by one series of moves. Its cells are the board's."""

    __slots__ = (
        "__weakref__",
        "_actions",
        "_children",
        "_entries",
        "_pieces",
        "_surprise",
        "_takeable",
        "action",
        "board",
        "key",
        "lawless",
        "movers",
        "parent",
        "position",
        "rotation",
        "shown",
        "sides",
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
        self.shown = action.result if action else None
        """The result, once the players have shown it."""
        self.movers = 0 if self.shown else position.movers
        self.lawless: bool = bool(parent and action and (parent.lawless or not action.legal))
        """Whether an illegal move led here."""
        self.key = (board, position.turn, rotation, self.shown)
        self._actions: dict[int, Sequence[Action]] = {}
        self._entries: dict[int, Sequence[Action]] = {}
        self.sides: Sequence[str] = parent.sides if parent else ()
        # Weak, so that a branch goes when its last line does.
        self._children: dict[Action, ref[Node]] = {}
        self._takeable: int | None = None
        self._pieces: PieceMap | None = None
        self._surprise = None if parent and not self.shown else 0.0

    def actions_from(self, origin: int) -> Sequence[Action]:
        actions = self._actions.get(origin)
        if actions is None:
            actions = self._actions[origin] = () if self.shown else self.position.actions_from(origin)
        return actions

    def entries(self, targets: int) -> list[Action]:
        """Asked cell by cell, since a large board has far too many to try them all."""
        known = self._entries
        actions: list[Action] = []
        for cell in cells_in(0 if self.shown else targets):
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
                changed(self.board, action),
                self.rotation,
                self,
                action,
            )
            if action.legal and not action.result:  # the others are made afresh each time
                self._children[action] = ref(child)
        return child

    @property
    def takeable(self) -> int:
        if self._takeable is None:
            self._takeable = 0 if self.shown else self.position.takeable
        return self._takeable

    def passing(self, landed: int, *, fits: bool) -> tuple["Node", bool] | None:
        """The position after a pass, if that is worth a try, and whether the pass was forced.

        Where a landing `fits` the side to move, a pass would only swap the colours of all that follows, and
        that can't be refuted. So it is tried only if it makes this very move a capture.
        """
        if self.shown or self.action is PASS or not self.position.passing:
            return None
        after = self.after(PASS)
        if fits and not any(action.taken for action in after.entries(landed)):
            return None
        return after, not self.entries(landed) and next(legal_actions(self.position)) is PASS

    @property
    def pieces(self) -> PieceMap:
        """Which piece is where. Not to be changed."""
        moves = []
        node = self
        while node._pieces is None and node.parent and node.action:  # a game is too long to recurse over
            moves.append((node, node.action))
            node = node.parent
        pieces = node._pieces
        assert pieces is not None
        for node, action in reversed(moves):
            assert node.parent
            pieces = node._pieces = pieces.copy()
            pieces.apply(shifts_of(action, pieces, self.sides[node.parent.position.turn]))
        return pieces

    @property
    def surprise(self) -> float:
        """How odd the move that led here was."""
        if self._surprise is None:
            assert self.parent and self.action
            choice = _UNUSUAL_CHOICE + self.action.choice if self.action.choice else 0.0
            self._surprise = _TRUST * self.parent.position.surprise(self.action) + choice
        return self._surprise


def piece_on(pieces: PieceMap, cell: int) -> str:
    piece = pieces.piece_at(cell)
    assert piece is not None, "the rules moved a piece that is not there"
    return piece


def shifts_of(action: Action, pieces: PieceMap, side: str) -> list[Shift]:
    """The victims come last. A piece that comes in gets its side's next number."""
    shifts = []
    for origin, target, _ in action.carries:
        if origin != OFF:
            shifts.append(Shift(piece_on(pieces, origin), origin, target))
        elif target != OFF:
            count = sum(name.startswith(f"{side}:") for name in pieces.cells)
            shifts.append(Shift(f"{side}:{count + 1}", OFF, target))
    return shifts + [Shift(piece_on(pieces, cell), cell, OFF) for cell in action.taken]


def start_nodes(rules: Rules, layout: Layout) -> list[Node]:
    """The start, for each way round that the board can lie; upright first. Of like ones, only the first."""
    nodes: list[Node] = []
    for quarters, cells in enumerate(layout.rotations):
        if cells:
            rotation = Rotation(quarters, cells)
            board = bytes(rules.board[rotation.into_game[cell]] for cell in range(layout.grid_size))
            if any(node.board == board for node in nodes):
                continue
            start = TurnedPosition(rules.start, rotation) if quarters else rules.start
            node = Node(start, board, rotation, None, None)
            node._pieces = PieceMap({name: rotation.onto_board[at] for name, at in rules.pieces.items()})
            node.sides = rules.sides
            nodes.append(node)
    return nodes
