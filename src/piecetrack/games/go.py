"""Go, with captures, no suicide, and simple ko. Territory is not counted, so the players give the result."""

from collections.abc import Mapping, Sequence
from functools import cache

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.games.defaults import PositionDefaults, RulesDefaults, number_pieces
from piecetrack.games.protocol import EMPTY, PASS, Action

SIDES = ("black", "white")
COLUMNS = "ABCDEFGHJKLMNOPQRST"
SIZES = (9, 13, 19)
_STONES = ord("p"), ord("P")
_LETTERS = "B", "W"
# Star points as (column, row) from 0 to 2, in the order in which a handicap takes them.
_CORNERS = [(2, 2), (0, 0), (2, 0), (0, 2)]
_SIDE_STARS = [(0, 1), (2, 1), (1, 2), (1, 0)]


class Goban:
    """The geometry of a Go board. A set of points is a bit mask."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.layout = Layout(side, side)
        self.all = (1 << side * side) - 1
        first_column = sum(1 << row * side for row in range(side))
        self._not_first, self._not_last = self.all & ~first_column, self.all & ~(first_column << side - 1)

    def around(self, points: int) -> int:
        """The points next to any of these."""
        sideways = (points & self._not_last) << 1 | (points & self._not_first) >> 1
        return (sideways | points << self.side | points >> self.side) & self.all

    def group_without_liberty(self, seed: int, stones: int, empty: int) -> int:
        """The group that `seed` belongs to, if it has no liberty. Otherwise 0."""
        group = seed
        while not (near := self.around(group)) & empty:
            if not near & stones & ~group:
                return group
            group |= near & stones
        return 0

    def handicap(self, count: int) -> int:
        """The star points that a handicap of this many stones takes."""
        edge = 2 if self.side == 9 else 3
        lines = edge, self.side // 2, self.side - 1 - edge
        stars = (
            _CORNERS[:count]
            + _SIDE_STARS[: max(count - 4, 0) // 2 * 2]
            + [(1, 1)] * (count > 4 and count % 2)
        )
        return sum(1 << lines[row] * self.side + lines[column] for column, row in stars)


_goban = cache(Goban)


def point_text(point: int, side: int) -> str:
    """A point as Go players name it: they skip the letter I, though the names of cells do not."""
    row, column = divmod(point, side)
    return f"{COLUMNS[column]}{row + 1}"


class GoRules(RulesDefaults):
    """The `Rules` of Go, from an empty board, a handicap or a position."""

    sides = SIDES
    slots = ()
    paired = False
    colours: Mapping[int, str] = dict(zip(_STONES, "bw", strict=True))
    kinds: Mapping[int, str] = {stone: f"{side} stone" for stone, side in zip(_STONES, SIDES, strict=True)}

    def __init__(self, start: str | None, size: tuple[int, int] | None) -> None:
        self.size = side, rows = size or (19, 19)
        if side != rows or side not in SIZES:
            raise SetupError("size", "go is played on 9x9, 13x13 or 19x19")
        self.goban = goban = _goban(side)
        self.start = _parse(goban, start or "0")
        board = bytearray([EMPTY]) * side**2
        for stone, stones in zip(_STONES, self.start.stones, strict=True):
            for point in cells_in(stones):
                board[point] = stone
        self.board = bytes(board)
        self.fen = (
            self.start.rearranged(self.board, self.start.turn)
            if self.start.turn or any(self.start.stones)
            else None
        )
        self.pieces = number_pieces(self.board, range(side**2), dict(zip(_STONES, SIDES, strict=True)))
        last = side - 1
        self.lines = [
            ends for n in range(side) for ends in ((n, n + last * side), (n * side, n * side + last))
        ]


class GoPosition(PositionDefaults):
    """A `Position` of Go. `stones` are Black's and White's."""

    __slots__ = ("_goban", "_ko", "ply", "stones", "turn")

    movers = 0
    passing = PASS

    def __init__(self, goban: Goban, stones: tuple[int, int], turn: int, ply: int = 0, ko: int = 0) -> None:
        self._goban = goban
        self.stones = stones
        self.turn = turn
        self.ply = ply
        self._ko = ko

    @property
    def takeable(self) -> int:
        near = self._goban.around(self.stones[1 - self.turn])
        return sum({1 << point for action in self.entries(near) for point in action.taken})

    def actions_from(self, origin: int) -> Sequence[Action]:
        return ()

    def sources(self, target: int) -> int:
        return 0

    def entries(self, targets: int) -> Sequence[Action]:
        goban, own, theirs = self._goban, self.stones[self.turn], self.stones[1 - self.turn]
        empty = goban.all & ~own & ~theirs
        actions = []
        for point in cells_in(targets & empty & ~self._ko):
            stone, taken = 1 << point, 0
            for neighbour in cells_in(goban.around(stone) & theirs):
                taken |= goban.group_without_liberty(1 << neighbour, theirs, empty ^ stone)
            if taken or not goban.group_without_liberty(stone, own | stone, empty ^ stone):
                carry = OFF, point, _STONES[self.turn]
                actions.append(Action(goban.layout.names[point], (carry,), tuple(cells_in(taken))))
        return actions

    def after(self, action: Action) -> "GoPosition":
        taken = sum(1 << point for point in action.taken)
        own, theirs = self.stones[self.turn] | action.targets, self.stones[1 - self.turn] & ~taken
        # A lone stone that took a lone stone, and has no other liberty, can't be taken back at once.
        is_ko = len(action.taken) == 1 and self._goban.around(action.targets) & ~theirs == taken
        stones = (theirs, own) if self.turn else (own, theirs)
        return GoPosition(self._goban, stones, 1 - self.turn, self.ply + 1, taken if is_ko else 0)

    def text(self, action: Action, after: object) -> str:
        return action.name if action is PASS else point_text(action.carries[0][1], self._goban.side)

    def why_illegal(self, point: int) -> str:
        """Why no stone may be played on a point where that is so, as the end of a sentence."""
        if (self.stones[0] | self.stones[1]) >> point & 1:
            return "is occupied"
        return "retakes the ko at once" if self._ko >> point & 1 else "would have no liberty"

    def result(self) -> str:
        return "*"

    def rearranged(self, board: bytes, turn: int) -> str:
        names = self._goban.layout.names
        lists = [",".join(names[at] for at, kind in enumerate(board) if kind == stone) for stone in _STONES]
        return f"{_LETTERS[turn]}:B{lists[0]}:W{lists[1]}"


def _parse(goban: Goban, start: str) -> GoPosition:
    """A handicap, or a position written like a draughts FEN: `W:Bd4,p16:W`."""

    def error(cause: str) -> SetupError:
        return SetupError(
            "start", f"the start is neither a handicap from 2 to 9, nor such as W:Bd4,p16:W: {cause}"
        )

    start = start.strip().lower()
    if start in tuple("0123456789"):
        return (
            GoPosition(goban, (goban.handicap(int(start)), 0), 1)
            if int(start) > 1
            else GoPosition(goban, (0, 0), 0)
        )
    turn, *lists = (part.strip() for part in start.split(":"))
    if turn not in ("b", "w") or sorted(part[:1] for part in lists) != ["b", "w"]:
        raise error("it needs the side to move, and a list for B and for W")
    stones = [0, 0]
    for part in lists:
        for name in part[1:].replace(",", " ").split():
            point = goban.layout.numbers.get(name)
            if point is None or (stones[0] | stones[1]) >> point & 1:
                raise error(f"{name[:20]!r} is no point of this board, or is there twice")
            stones[part[0] == "w"] |= 1 << point
    empty = goban.all & ~stones[0] & ~stones[1]
    for own in stones:
        for point in cells_in(own):
            if goban.group_without_liberty(1 << point, own, empty):
                raise SetupError("start", f"the stone on {goban.layout.names[point]} starts with no liberty")
    return GoPosition(goban, (stones[0], stones[1]), int(turn == "w"))
