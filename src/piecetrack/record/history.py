"""The position of a game at any ply, with or without rules. Cells are in the game's own orientation."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from operator import attrgetter, itemgetter
from typing import NamedTuple

from piecetrack.core.layout import OFF
from piecetrack.core.stacks import named
from piecetrack.games import FREE, free_notation
from piecetrack.games.positions import Node, start_nodes
from piecetrack.games.protocol import PASS, Action, Rules, legal_actions
from piecetrack.record.free_replay import CellsAfterMove, cells_of, pieces_on, positions
from piecetrack.record.free_spelling import read_move
from piecetrack.record.game import Game
from piecetrack.record.replay import actions_named, replay_moves, rules_with_recorded_names
from piecetrack.record.setup import Setup, side_of
from piecetrack.record.stored_game import shared_plies


class Placement(NamedTuple):
    """Where pieces stand."""

    cells: Mapping[str, int]
    """Each piece, and its cell or `OFF`. Pieces that share a cell are in the order in which they came."""
    kinds: Mapping[str, int]
    """What each piece is just then, such as a queen after promotion. Empty in a game with no rules."""


class History:
    """A game that can be looked at after any number of plies.

    In a game with no rules, the questions that need rules have empty answers: no move is legal, and no side
    is to move unless there are turns. Callers therefore seldom need to know which sort of game they have.
    """

    def __init__(self, setup: Setup, game: Game, earlier: "History | None" = None) -> None:
        """`earlier` is the same game as it was before a change. The positions that they share are reused."""
        self.setup = setup
        self.game = game
        self.rules: Rules | None = None
        """With each piece named as in this game."""
        self.nodes: list[Node] = []
        """The position before each move, and after the last. Empty in a game with no rules."""
        if setup.game != FREE:
            self.rules, self.nodes = _continued(setup, game, earlier) or _replayed(setup, game)
        self._inherited = earlier._passed_on_to(self) if earlier else _Inherited()

    def branch(self, game: Game) -> "History":
        """The history of another game from the same start, whose pieces are known to have the same names."""
        other = History.__new__(History)
        other.setup, other.game, other.rules = self.setup, game, self.rules
        other.nodes = _nodes_from(self, game) if self.rules else []
        other._inherited = self._passed_on_to(other)
        return other

    @cached_property
    def plies_in_doubt(self) -> tuple[int, ...]:
        """The plies that are unsure, or whose promotion was assumed."""
        known, moves = self._inherited, self.game.moves
        later = range(known.plies, len(moves))
        return (
            *known.in_doubt,
            *(ply for ply in later if not moves[ply].sure or moves[ply].promotion_assumed),
        )

    def placement(self, plies: int) -> Placement:
        """Every piece after so many plies, and after the asides that followed them."""
        if not self.rules:
            return Placement(self._free_positions[plies].after_asides, {})
        node = self.nodes[plies]
        cells = {piece: cell for piece, cell in node.pieces.cells.items() if piece in self._first_kinds}
        standing = {piece: node.board[cell] for piece, cell in cells.items() if cell != OFF}
        return Placement(cells, self._first_kinds | standing)

    @property
    def last(self) -> Placement:
        return self.placement(len(self.game.moves))

    def before_asides(self, plies: int) -> Mapping[str, int]:
        """In a game with no rules: each piece's cell just after so many plies."""
        return self._free_positions[plies].before_asides

    def changed_by(self, ply: int) -> Placement:
        """The pieces that a ply moves or changes, as they are after it."""
        if not self.rules:
            old, new = self.placement(ply).cells, self.placement(ply + 1).cells
            return Placement({piece: cell for piece, cell in new.items() if cell != old[piece]}, {})
        before, after = self.nodes[ply : ply + 2]
        changes = after.action.changes if after.action else ()
        touched = (node.pieces.piece_at(cell) for node in (after, before) for cell, _ in changes)
        cells = {piece: after.pieces.cell_of(piece) for piece in touched if piece}
        kinds = {
            piece: self._first_kinds[piece] if at == OFF else after.board[at] for piece, at in cells.items()
        }
        return Placement(cells, kinds)

    def game_until(self, plies: int) -> Game:
        """The main line as it stood after so many plies, with no variations and no continuation."""
        return self._game_with(plies, self.placement(plies).cells, plies)

    def game_after_move(self, plies: int) -> Game:
        """As `game_until`, but without the asides that followed the last of those plies."""
        if self.rules:
            return self.game_until(plies)
        return self._game_with(plies, self.before_asides(plies), plies - 1)

    def _game_with(self, plies: int, cells: Mapping[str, int], last_asides: int) -> Game:
        game, node = self.game, self.node(plies)
        position, stacks = named(dict(sorted(cells.items(), key=itemgetter(1))), self.setup.layout)
        captured = [piece for move in game.moves[:plies] for piece in move.captured]
        until = game.moves[plies].done_ms if plies < len(game.moves) else None
        return replace(
            game,
            moves=game.moves[:plies],
            position=position,
            stacks=stacks,
            off=tuple(
                piece
                for piece in dict.fromkeys([*captured, *self.setup.pieces, *cells])
                if cells[piece] == OFF
            ),
            result=node.position.result() if node else "*",
            winner=None,
            unexplained=tuple(entry for entry in game.unexplained if until is None or entry.at_ms < until),
            asides=tuple(aside for aside in game.asides if aside.plies <= last_asides),
            variations=(),
            final=False,
            continuation=(),
            missed=self._missed_until(plies),
        )

    def _missed_until(self, plies: int) -> tuple[str, ...]:
        """Without the unread landings of later moves, which would count twice if they were decoded again."""
        game, layout = self.game, self.setup.layout
        missed = list(game.missed)
        for move in reversed(game.moves[plies:] + game.continuation if missed else ()):
            if not move.reasons:
                continue
            if self.rules:
                targets = [layout.numbers[name] for name in re.findall(r"[a-z]\d+", move.move)[-1:]]
            else:
                targets = [target for _, target in read_move(move.move, layout).ends]
            sensors = layout.rotations[game.rotation // 90]
            if any(missed[-1:] == [layout.names[sensors[target]]] for target in targets):
                missed.pop()
        return tuple(missed)

    def node(self, plies: int) -> Node | None:
        """The position after so many plies, as the rules see it."""
        return self.nodes[plies] if self.rules else None

    def side_to_move(self, plies: int) -> str | None:
        """With turns and no rules: the next after the side that moved last, of those on the board."""
        if self.rules:
            return self.rules.sides[self.nodes[plies].position.turn]
        if not self.setup.turns:
            return None
        sides = self.setup.sides
        last = side_of(self.game.moves[plies - 1].piece) if plies else None
        first = next((at for at, side in enumerate(sides, 1) if side.casefold() == last), 0)
        present = {side_of(piece) for piece, cell in self.placement(plies).cells.items() if cell != OFF}
        return next((side for side in sides[first:] + sides[:first] if side.casefold() in present), None)

    def legal_moves(self, plies: int) -> dict[str, str]:
        """The name and the text of each move that could follow so many plies."""
        actions = legal_actions(node.position) if (node := self.node(plies)) else ()
        return {action.name: self.action_text(plies, action) for action in actions}

    def promotions(self, ply: int) -> dict[str, str]:
        """The moves that differ from this ply's only in what the piece becomes, each with its kind."""
        if not self.rules or not (played := self.nodes[ply + 1].action) or played.choice is None:
            return {}
        alike = [
            each for each in self.nodes[ply].actions_from(played.carries[0][0]) if each.cells == played.cells
        ]
        alike.sort(key=lambda action: (action is not played, action.choice))
        return {action.name: self.rules.kinds[action.carries[0][2]].partition(" ")[2] for action in alike}

    def carries(self, ply: int, move: str) -> Sequence[tuple[int, int]]:
        """The origin and the target of each piece that a move at that ply carries."""
        if not self.rules:
            return [self._free_carry(ply, move)[:2]]
        if ply < len(self.game.moves) and self.game.moves[ply].move == move:
            action = self.nodes[ply + 1].action
        else:
            action = next(actions_named(self.nodes[ply], self.setup.layout, move))
        return [carry[:2] for carry in action.carries] if action and action is not PASS else []

    def move_text(self, ply: int, move: str) -> str:
        """A move that could have been played at that ply, in the game's notation."""
        layout = self.setup.layout
        if not self.rules:
            origin, target, piece, captures = self._free_carry(ply, move)
            return free_notation.move_text(layout, origin, target, captures=captures, piece=piece)
        actions = actions_named(self.nodes[ply], layout, move)
        return next((self.action_text(ply, action) for action in actions if action.name == move), move)

    def _free_carry(self, ply: int, move: str) -> tuple[int, int, str, bool]:
        """The origin, the target, the piece if it is named among several, and whether it says it captures."""
        spelled, cells = read_move(move, self.setup.layout), self.placement(ply).cells
        piece = next((each for each in cells if each.casefold() == spelled.piece), "")
        played = [each.piece for each in self.game.moves[ply : ply + 1] if each.move == move]
        origins = [cells.get(each) for each in (piece, *played)] + [*cells.values()]
        found = (ends for origin in origins for ends in spelled.ends if ends[0] == origin)
        origin, target = next(found, spelled.ends[0])
        return origin, target, piece if pieces_on(cells, origin) != [piece] else "", spelled.captures

    def action_text(self, ply: int, action: Action) -> str:
        position = self.nodes[ply].position
        return position.text(action, position.after(action))

    def move_number(self, ply: int) -> str:
        return move_number(self.rules, ply)

    def label(self, piece: str, kind: int | None) -> str:
        """What a player would call a piece, such as `white knight`."""
        if self.rules:
            return self.rules.kinds[kind] if kind else piece
        side, _, name = piece.partition(":")
        words = self._labels.get(piece) or name
        first, _, rest = words.partition(" ")
        return f"{side} {rest if rest and first.casefold() == side.casefold() else words}"

    @cached_property
    def _first_kinds(self) -> dict[str, int]:
        """What each piece was at the start, or as it entered the board."""
        rules = self.rules
        assert rules
        known = self._inherited
        first = known.plies if known.first_kinds else 0
        kinds = dict(known.first_kinds) or {
            piece: rules.board[cell] for piece, cell in rules.pieces.items() if cell != OFF
        }
        for node, move in zip(self.nodes[first + 1 :], self.game.moves[first:], strict=True):
            if node.action and node.action is not PASS:
                kinds.setdefault(move.piece, node.action.carries[0][2])
        return kinds

    @cached_property
    def _free_positions(self) -> list[CellsAfterMove]:
        game, layout, pieces = self.game, self.setup.layout, self.setup.pieces
        known = self._inherited.free_positions
        first = max(len(known) - 1, 0)
        start = (
            known[-1].before_asides if known else cells_of(pieces, game.placed, game.placed_stacks, layout)
        )
        *earlier, last = positions(start, first, game.moves[first:], game.asides, layout)
        cells = cells_of(pieces, game.position, game.stacks, layout)  # a stored game may lack its asides
        return [*known[:first], *earlier, last._replace(after_asides=cells)]

    def _passed_on_to(self, later: "History") -> "_Inherited":
        """What has been worked out here, if it holds for a game that has only grown since."""
        old, new = self.game, later.game
        plies = len(old.moves)
        same_start = self.rules is later.rules and self.setup == later.setup
        same_start &= (old.placed, old.placed_stacks) == (new.placed, new.placed_stacks)
        same_asides = new.asides[: len(old.asides)] == old.asides and all(
            aside.plies >= plies for aside in new.asides[len(old.asides) :]
        )
        if not (same_start and same_asides and new.moves[:plies] == old.moves):
            return _Inherited()
        worked_out = vars(self)  # the cached properties that have been used
        return _Inherited(
            plies,
            self.plies_in_doubt,
            worked_out.get("_first_kinds", {}),
            worked_out.get("_free_positions", ()),
        )

    @cached_property
    def _labels(self) -> dict[str, str]:
        return dict(zip(self.setup.pieces, self.setup.labels, strict=False))


def move_number(rules: Rules | None, ply: int) -> str:
    """What stands before a move, such as `12.` or `12...`."""
    if not (rules and rules.paired):
        return f"{ply + 1}."
    moves, second = divmod(rules.start.ply + ply, 2)
    return f"{moves + 1}{'...' if second else '.'}"


class _Inherited(NamedTuple):
    """What an earlier history had worked out for so many plies, so that a long game is no slower."""

    plies: int = 0
    in_doubt: tuple[int, ...] = ()
    first_kinds: Mapping[str, int] = {}
    free_positions: Sequence[CellsAfterMove] = ()


def _replayed(setup: Setup, game: Game) -> tuple[Rules, list[Node]]:
    rules = rules_with_recorded_names(game, setup.rules, setup.layout)
    return rules, replay_moves(start_nodes(rules, setup.layout)[0], game.moves, setup.layout)


def _nodes_from(earlier: History, game: Game) -> list[Node]:
    """Replays only the moves that `earlier` lacks."""
    kept = shared_plies(earlier.game.moves, game.moves)
    return earlier.nodes[:kept] + replay_moves(earlier.nodes[kept], game.moves[kept:], earlier.setup.layout)


def _continued(setup: Setup, game: Game, earlier: History | None) -> tuple[Rules, list[Node]] | None:
    """None if `earlier` is of no use, as when the game has since named a piece differently."""
    if not (earlier and earlier.rules and earlier.setup == setup):
        return None
    nodes = _nodes_from(earlier, game)
    pieces, numbers = nodes[-1].pieces, setup.layout.numbers
    same_standing = all(pieces.piece_at(numbers[cell]) == piece for cell, piece in game.position.items())
    captured = chain.from_iterable(filter(None, map(attrgetter("captured"), game.moves)))
    same_captured = all(piece in pieces.cells and "?" not in piece for piece in captured)
    return (earlier.rules, nodes) if same_standing and same_captured else None
