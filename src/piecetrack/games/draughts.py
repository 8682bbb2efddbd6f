"""International and English draughts.

Squares are numbered as in PDN. The side that moves first sits at row 1: White in the international game, and
Black in the English one.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout, cells_in
from piecetrack.games.defaults import PositionDefaults, RulesDefaults, board_after, number_pieces
from piecetrack.games.protocol import EMPTY, Action

# The letters that a piece sensor would send: a man is a pawn.
_MAN = {"white": ord("P"), "black": ord("p")}
_KING = {"white": ord("K"), "black": ord("k")}
_SIDE = {kind: side for kinds in (_MAN, _KING) for side, kind in kinds.items()}
_SQUARES = re.compile(r"(K?)(\d{1,3})(?:-(\d{1,3}))?")

_Way = tuple[tuple[int, ...], tuple[int, ...]]
"""Every square that a piece stands on in one move, and the squares of its victims."""


class DraughtsGeometry:
    """The numbered squares of a draughts board, and the diagonals from each."""

    def __init__(self, english: bool) -> None:
        self.english = english
        self.side = side = 8 if english else 10
        self.sides = ("black", "white") if english else ("white", "black")
        self.names = Layout(side, side).names
        dark = [row * side + x for row in reversed(range(side)) for x in range(side) if not (row + x) % 2]
        self.squares = dark[::-1] if english else dark
        """The cell of square 1, square 2, and so on."""
        self.numbers = {cell: number for number, cell in enumerate(self.squares, 1)}
        # The first two of each cell's rays lead up the board.
        self.rays = {cell: [self._ray(cell, x, y) for y in (1, -1) for x in (-1, 1)] for cell in dark}

    def _ray(self, cell: int, x: int, y: int) -> tuple[int, ...]:
        row, column = divmod(cell, self.side)
        steps = ((row + n * y, column + n * x) for n in range(1, self.side))
        return tuple(r * self.side + c for r, c in steps if 0 <= r < self.side and 0 <= c < self.side)


_geometry = cache(DraughtsGeometry)


class DraughtsRules(RulesDefaults):
    """The `Rules` of international or English draughts."""

    colours: Mapping[int, str] = {kind: side[0] for kind, side in _SIDE.items()}
    kinds: Mapping[int, str] = {
        kind: f"{side} {'king' if kind in _KING.values() else 'man'}" for kind, side in _SIDE.items()
    }

    def __init__(self, fen: str | None, *, english: bool) -> None:
        geometry = _geometry(english)
        men, squares = (12, 32) if english else (20, 50)
        usual = _parse(geometry, f"{geometry.sides[0][0]}:W{squares - men + 1}-{squares}:B1-{men}")
        self.start = usual if fen is None else _parse(geometry, fen)
        self.size = geometry.side, geometry.side
        self.sides = geometry.sides
        self.squares = geometry.squares
        self.board = self.start.board
        written = self.start.rearranged(self.board, self.start.turn)
        self.fen = None if written == usual.rearranged(usual.board, 0) else written
        self.pieces = number_pieces(self.board, geometry.squares, _SIDE)
        self.slots = tuple(f"{side}:{n}" for side in self.sides for n in range(1, men + 1))
        if not self.pieces.keys() <= {*self.slots}:
            raise SetupError("start", f"the start gives a side more than {men} pieces")


class DraughtsMove(Action):
    """A step or a capture, with the cells that the piece stands on along the way."""

    __slots__ = ("routes",)
    routes: tuple[tuple[int, ...], ...]
    """The ways to make it. In the first, as in PDN, a king lands just behind a victim unless it turns."""

    @property
    def route(self) -> tuple[int, ...]:
        return self.routes[0]

    @property
    def why_illegal(self) -> str:
        return "" if self.legal else f"a {'longer ' * bool(self.taken)}capture was compulsory"

    def passes_through(self, cells: Sequence[int]) -> bool:
        """Whether `cells` are the move's two ends, with any of its stops in order between them."""
        if (cells[0], cells[-1]) != (self.route[0], self.route[-1]):
            return False
        stops = (iter(route[1:-1]) for route in self.routes)
        return any(all(cell in ahead for cell in cells[1:-1]) for ahead in stops)


class DraughtsPosition(PositionDefaults):
    """A `Position` of draughts."""

    __slots__ = ("_actions", "_geometry", "board", "movers", "ply", "turn")

    passing = None

    def __init__(self, geometry: DraughtsGeometry, board: bytes, ply: int) -> None:
        self._geometry = geometry
        self.board = board
        self.ply = ply
        self.turn = ply % 2
        side = geometry.sides[self.turn]
        self.movers = sum(1 << cell for cell in geometry.squares if _SIDE.get(board[cell]) == side)
        self._actions: dict[int, list[DraughtsMove]] | None = None

    @property
    def takeable(self) -> int:
        return sum(
            {
                1 << cell
                for actions in self._actions_by_origin().values()
                for each in actions
                for cell in each.taken
            }
        )

    def actions_from(self, origin: int) -> Sequence[Action]:
        return self._actions_by_origin().get(origin, ())

    def entries(self, targets: int) -> Sequence[Action]:
        return ()

    def sources(self, target: int) -> int:
        return sum(
            1 << cell
            for cell, actions in self._actions_by_origin().items()
            if any(a.targets >> target & 1 for a in actions)
        )

    def illegal_actions(self, origin: int, target: int) -> Sequence[Action]:
        """A move that ignores a compulsory capture, or the longest one, which players easily overlook."""
        if not self.movers >> origin & 1:
            return ()
        routes = [*self._steps(origin), *self._captures((origin,), (), unfinished=True)]
        legal = {(action.targets, frozenset(action.taken)) for action in self.actions_from(origin)}
        routes = [
            (way, taken)
            for way, taken in routes
            if way[-1] == target and (1 << target, frozenset(taken)) not in legal
        ]
        actions = self._as_actions(routes).get(origin, [])
        for action in actions:
            action.legal, action.oversight = False, True
        return actions

    def after(self, action: Action) -> "DraughtsPosition":
        return DraughtsPosition(self._geometry, board_after(self.board, action), self.ply + 1)

    def text(self, action: Action, after: object) -> str:
        assert isinstance(action, DraughtsMove)
        route = action.route if ":" in action.name else (action.route[0], action.route[-1])
        return ("x" if action.taken else "-").join(str(self._geometry.numbers[cell]) for cell in route)

    def result(self) -> str:
        # Only what ends a game on the spot. The drawing rules need a claim.
        return (
            "*"
            if self._actions_by_origin()
            else "0-1"
            if self._geometry.sides[self.turn] == "white"
            else "1-0"
        )

    def rearranged(self, board: bytes, turn: int) -> str:
        parts = [self._geometry.sides[turn][0].upper()]
        for side in "white", "black":
            own = [
                (n, board[cell])
                for cell, n in self._geometry.numbers.items()
                if _SIDE.get(board[cell]) == side
            ]
            parts.append(side[0].upper() + ",".join(f"{'K' * (kind == _KING[side])}{n}" for n, kind in own))
        return ":".join(parts)

    def _actions_by_origin(self) -> dict[int, list[DraughtsMove]]:
        if self._actions is None:
            origins = list(cells_in(self.movers))
            routes = [route for origin in origins for route in self._captures((origin,), ())]
            if routes and not self._geometry.english:
                most = max(len(taken) for _, taken in routes)
                routes = [route for route in routes if len(route[1]) == most]
            self._actions = self._as_actions(
                routes or [route for cell in origins for route in self._steps(cell)]
            )
        return self._actions

    def _rays(self, origin: int, cell: int, *, capturing: bool) -> tuple[list[tuple[int, ...]], bool]:
        """The diagonals that the piece from `origin` may take from `cell`, and whether it flies."""
        geometry, king = self._geometry, self.board[origin] in _KING.values()
        rays = geometry.rays[cell]
        if not king and (geometry.english or not capturing):
            rays = rays[2:] if self.turn else rays[:2]
        return rays, king and not geometry.english

    def _steps(self, origin: int) -> Iterator[_Way]:
        rays, flies = self._rays(origin, origin, capturing=False)
        for ray in rays:
            for cell in ray if flies else ray[:1]:
                if self.board[cell] != EMPTY:
                    break
                yield (origin, cell), ()

    def _captures(
        self, route: tuple[int, ...], taken: tuple[int, ...], *, unfinished: bool = False
    ) -> Iterator[_Way]:
        """Victims stay on the board until the move is over, so they block, and can't be jumped twice."""
        board, origin, goes_on = self.board, route[0], False
        rays, flies = self._rays(origin, route[-1], capturing=True)
        for ray in rays:
            n = 0
            while flies and n < len(ray) and (board[ray[n]] == EMPTY or ray[n] == origin):
                n += 1
            if n + 1 >= len(ray) or board[ray[n]] == EMPTY or self.movers >> ray[n] & 1 or ray[n] in taken:
                continue
            for landing in ray[n + 1 : None if flies else n + 2]:
                if board[landing] != EMPTY and landing != origin:
                    break
                goes_on = True
                yield from self._captures((*route, landing), (*taken, ray[n]), unfinished=unfinished)
        if taken and (unfinished or not goes_on):
            yield route, taken

    def _as_actions(self, routes: list[_Way]) -> dict[int, list[DraughtsMove]]:
        """Routes with the same ends and victims are one move."""
        geometry = self._geometry
        moves: dict[tuple[int, int, frozenset[int]], list[_Way]] = {}
        for route, taken in routes:
            moves.setdefault((route[0], route[-1], frozenset(taken)), []).append((route, taken))
        ends = Counter(key[:2] for key in moves)
        actions: dict[int, list[DraughtsMove]] = {}
        for (origin, target, _), alike in moves.items():
            route, taken = alike[0]
            name = geometry.names[origin] + geometry.names[target]
            if ends[origin, target] > 1:
                name += ":" + "".join(geometry.names[cell] for cell in route[1:-1])
            kind = self.board[origin]
            crowned = (
                target // geometry.side == (0 if self.turn else geometry.side - 1) and kind in _MAN.values()
            )
            legs = [leg for way, _ in alike for leg in pairwise(way)]
            action = DraughtsMove(
                name,
                ((origin, target, _KING[_SIDE[kind]] if crowned else kind),),
                taken,
                path=sum({1 << cell for leg in legs for cell in self._crossed(*leg)}),
                stops=sum({1 << cell for way, _ in alike for cell in way[1:-1]}),
                turned=((target, _KING[_SIDE[kind]]),) if crowned else (),
            )
            action.routes = tuple(way for way, _ in alike)
            actions.setdefault(origin, []).append(action)
        return actions

    def _crossed(self, origin: int, target: int) -> tuple[int, ...]:
        ray = next(ray for ray in self._geometry.rays[origin] if target in ray)
        return ray[: ray.index(target) + 1]


def _parse(geometry: DraughtsGeometry, fen: str) -> DraughtsPosition:
    """PDN's FEN, such as `W:W31-50:B1,K2`. Spaces will do for commas."""

    def error(cause: str) -> SetupError:
        return SetupError("start", f"the start is not a draughts FEN, such as W:W31-50:B1-20: {cause}")

    turn, *lists = (part.strip() for part in fen.upper().strip(' ."').split(":"))
    lists = [part for part in lists if not re.fullmatch(r"[HF]\d+", part)]  # move counters
    if turn not in ("W", "B") or sorted(part[:1] for part in lists) != ["B", "W"]:
        raise error("it needs the side to move, and a list for W and for B")
    board = bytearray([EMPTY]) * geometry.side**2
    for part in lists:
        side = "white" if part[0] == "W" else "black"
        for word in part[1:].replace(",", " ").split():
            found = _SQUARES.fullmatch(word)
            numbers = range(int(found[2]), int(found[3] or found[2]) + 1) if found else range(0)
            if not (found and numbers and 1 <= numbers[0] <= numbers[-1] <= len(geometry.squares)):
                raise error(f"{word[:20]!r} is not a square from 1 to {len(geometry.squares)}")
            for number in numbers:
                if board[geometry.squares[number - 1]] != EMPTY:
                    raise error(f"square {number} is there twice")
                board[geometry.squares[number - 1]] = (_KING if found[1] else _MAN)[side]
    return DraughtsPosition(geometry, bytes(board), int(turn != geometry.sides[0][0].upper()))
