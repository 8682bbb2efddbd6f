"""Turns the plies of a hypothesis into the moves, positions and reports that users see."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.ply import Anomaly, Ply
from piecetrack.games.free import FreeAction, FreeNode
from piecetrack.games.positions import Node
from piecetrack.games.protocol import Action, Rules
from piecetrack.record.game import SURE, Aside, Fault, FaultKind, Move, Unexplained
from piecetrack.record.replay import move_to

_MAX_ALTERNATIVES = 6
_STORING_MS = 30_000
"""A piece that reaches a slot later than this after a capture is not taken for its victim."""


def move_from_ply(ply: Ply, at_ms: int) -> Move:
    reasons = tuple(dict.fromkeys(cost.reason for cost in ply.costs if cost.reason)) if ply.costs else ()
    return move_to(ply.node, at_ms, ply.done_ms, reasons)


def aside_of(ply: Ply) -> Aside | None:
    """The aside that this ply is, if it is one."""
    action, node = ply.node.action, ply.node
    if not (isinstance(action, FreeAction) and isinstance(node, FreeNode) and action.is_aside):
        return None
    cell = None if action.target == OFF else node.position.rules.layout.names[action.target]
    return Aside(ply.moves, action.piece, cell)


def mark_doubts(move: Move, node: Node, rivals: Mapping[Action | None, float]) -> Move:
    """The move, marked with its rivals, given their odds. Another promotion piece alone is no doubt."""
    parent, action = _parent_and_action(node)
    odds: dict[str, float] = {}
    offered: set[str] = set()
    is_assumed = False
    for rival, each in rivals.items():
        if rival and rival.choice is not None and rival.cells == action.cells:
            is_assumed = is_assumed or rival.name != action.name
        elif not (rival and rival.name == action.name and rival.taken == action.taken):
            name = rival.name if rival else ""
            odds[name] = max(each, odds.get(name, 0.0))
            offered |= {name} if rival and name != action.name and parent.allows(rival) else set()
    confidence = round(1 / (1 + sum(odds.values())), 3)
    sure = confidence >= SURE
    names = () if sure else tuple(sorted(offered, key=lambda name: (-odds[name], name))[:_MAX_ALTERNATIVES])
    if (confidence, names, is_assumed) == (move.confidence, move.alternatives, move.promotion_assumed):
        return move
    return replace(move, sure=sure, confidence=confidence, alternatives=names, promotion_assumed=is_assumed)


def faults(layout: Layout, dead: int, stuck: int, flickering: int) -> tuple[Fault, ...]:
    kinds: dict[FaultKind, int] = {
        "dead": dead & ~flickering,
        "stuck": stuck & ~flickering,
        "flickering": flickering,
    }
    return tuple(Fault(layout.names[cell], kind) for kind, cells in kinds.items() for cell in cells_in(cells))


class Capture(NamedTuple):
    """The victims of a move, with when the move before it landed and when it did."""

    earlier_ms: int
    done_ms: int
    victims: tuple[str, ...]


class RecordBuilder:
    """Names the cells and pieces of a board's games. A piece of unknown origin is named by its slot."""

    def __init__(self, name: str, rules: Rules | None, layout: Layout, start: str | None) -> None:
        self.name = name
        self.start = start
        self.layout = layout
        self._unnamed = rules if rules and any("?" in piece for piece in rules.pieces) else None
        """The rules, if they have pieces of unknown origin."""
        self._arrivals: list[tuple[int, str]] = []

    @property
    def arrival_count(self) -> int:
        """Goes up whenever `names_from_slots` may have another answer."""
        return len(self._arrivals)

    def stored(self, ms: int, cell: int) -> None:
        """Remember that a slot gained a piece, if that could name a piece of unknown origin."""
        slot = self.layout.names[cell]
        if self._unnamed and self._unnamed.pieces.get(slot) == OFF:
            recent = [arrival for arrival in self._arrivals[-8:] if ms - arrival[0] < _STORING_MS]
            if all(name != slot for _, name in recent):
                self._arrivals.append((ms, slot))

    def position(self, node: Node, names: Mapping[str, str]) -> dict[str, str]:
        """Cell to piece, in the game's own orientation."""
        into_game, cells = node.rotation.into_game, node.pieces.cells
        standing = sorted(
            (into_game[at], names.get(piece, piece)) for piece, at in cells.items() if at != OFF
        )
        return {self.layout.names[square]: piece for square, piece in standing}

    def names_from_slots(self, captures: Iterable[Capture]) -> dict[str, str]:
        """Names for captured pieces of unknown origin, from the slots that they went to."""
        names: dict[str, str] = {}
        if not (self._unnamed and self._arrivals):
            return names
        for earlier_ms, done_ms, victims in captures:
            for victim in victims:
                for ms, slot in self._arrivals:
                    in_time = earlier_ms < ms < done_ms + _STORING_MS
                    if in_time and slot not in names.values() and self._unnamed.could_be(victim, slot):
                        names[victim] = slot
                        break
        return names

    def unexplained(self, anomaly: Anomaly) -> Unexplained:
        return Unexplained(anomaly.ms, self.layout.names_in(anomaly.cells), anomaly.reason, kind=anomaly.kind)


def renamed(move: Move, names: Mapping[str, str]) -> Move:
    if not names:
        return move
    captured = tuple(names.get(piece, piece) for piece in move.captured)
    return replace(move, piece=names.get(move.piece, move.piece), captured=captured)


def _parent_and_action(node: Node) -> tuple[Node, Action]:
    assert node.parent and node.action
    return node.parent, node.action
