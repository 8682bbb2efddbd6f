"""Turns the plies of a hypothesis into the moves and games that users see."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.costs import ILLEGAL
from piecetrack.decoder.hypothesis import Anomaly, Ending, Ply
from piecetrack.games.positions import Node
from piecetrack.games.protocol import PASS, Action, Rules
from piecetrack.record.game import Fault, FaultKind, Game, Move, Unexplained
from piecetrack.record.replay import move_to

_STORING_MS = 30_000
"""A piece that reaches a slot later than this after a capture is not taken for its victim."""


def move_from_ply(ply: Ply, at_ms: int) -> Move:
    reasons = tuple(dict.fromkeys(cost.reason for cost in ply.costs)) if ply.costs else ()
    return move_to(ply.node, at_ms, ply.done_ms, reasons)


def mark_doubts(move: Move, node: Node, rivals: Iterable[Action | None]) -> Move:
    """The move, marked with what its rivals played instead. Another promotion piece alone is no doubt."""
    parent, action = _parent_and_action(node)
    others = [rival for rival in rivals if rival is None or rival.name != action.name]
    choices = [
        rival for rival in others if rival and rival.choice is not None and rival.cells == action.cells
    ]
    others = [rival for rival in others if rival not in choices]
    names = tuple(sorted({rival.name for rival in others if rival and _is_legal_at(rival, parent)}))
    verdict = not others, names, bool(choices)
    if verdict == (move.sure, move.alternatives, move.promotion_assumed):
        return move
    return replace(move, sure=not others, alternatives=names, promotion_assumed=bool(choices))


def _is_legal_at(rival: Action, node: Node) -> bool:
    """Whether it could be played here. A rival that forked earlier may be in quite another position."""
    origin = rival.carries[0][0]
    if rival is PASS or not rival.legal or rival.choice:
        return rival is node.position.passing
    legal = node.entries(rival.targets) if origin == OFF else node.actions_from(origin)
    return any(action.name == rival.name for action in legal)


def faults(layout: Layout, dead: int, stuck: int, flickering: int) -> tuple[Fault, ...]:
    kinds: dict[FaultKind, int] = {
        "dead": dead & ~flickering,
        "stuck": stuck & ~flickering,
        "flickering": flickering,
    }
    return tuple(Fault(layout.names[cell], kind) for kind, cells in kinds.items() for cell in cells_in(cells))


class RecordBuilder:
    """Builds each `Game`, and names captured pieces of unknown origin by the slots that they reach."""

    def __init__(self, name: str, rules: Rules, layout: Layout) -> None:
        self._name = name
        self._rules = rules
        self._layout = layout
        self._has_unnamed_pieces = any("?" in piece for piece in rules.pieces)
        self._arrivals: list[tuple[int, str]] = []

    def stored(self, ms: int, cell: int) -> None:
        """Remember that a slot gained a piece, if that could name a piece of unknown origin."""
        slot = self._layout.names[cell]
        if self._has_unnamed_pieces and self._rules.pieces.get(slot) == OFF:
            recent = [arrival for arrival in self._arrivals[-8:] if ms - arrival[0] < _STORING_MS]
            if all(name != slot for _, name in recent):
                self._arrivals.append((ms, slot))

    def game(
        self, plies: Sequence[Ply], moves: list[Move], ending: Ending, flickering: int, withdrawn: int
    ) -> Game:
        """One game, from its start and all its plies. `moves` are those up to any illegal one."""
        layout = self._layout
        last = plies[len(moves)].node
        unexplained = [self._unexplained(anomaly) for ply in plies for anomaly in ply.anomalies]
        rest = plies[len(moves) + 1 :]
        if rest and not (action := _parent_and_action(rest[0].node)[1]).legal:
            then = tuple(move_from_ply(ply, 0).text for ply in rest[1:] if not ply.node.shown_result)
            cells = tuple(layout.names[cell] for cell in action.carries[0][:2])
            unexplained.append(Unexplained(rest[0].done_ms, cells, ILLEGAL.reason, then, "illegal-move"))
        unexplained += map(self._unexplained, ending.anomalies)

        names = self._names_from_slots(plies, moves)
        if names:
            moves = [
                replace(
                    move, piece=names.get(move.piece, move.piece), captured=_renamed(move.captured, names)
                )
                for move in moves
            ]
        into_game = last.rotation.into_game
        cells_of = last.pieces.cells
        standing = sorted(
            (into_game[at], names.get(piece, piece)) for piece, at in cells_of.items() if at != OFF
        )
        return Game(
            game=self._name,
            moves=tuple(moves),
            position={layout.names[square]: piece for square, piece in standing},
            off=tuple(piece for move in moves for piece in move.captured),
            result=plies[-1].node.shown_result or last.position.result(),
            start=self._rules.fen,
            size=self._rules.size,
            began_ms=plies[0].done_ms,
            rotation=last.rotation.degrees,
            withdrawn=withdrawn,
            faults=faults(layout, ending.dead, ending.stuck, flickering),
            unexplained=tuple(unexplained),
        )

    def _names_from_slots(self, plies: Sequence[Ply], moves: Sequence[Move]) -> dict[str, str]:
        """Names for captured pieces of unknown origin, from the slots that they went to."""
        names: dict[str, str] = {}
        for earlier, move in zip(plies, moves if self._arrivals else (), strict=False):
            for victim in move.captured:
                for ms, slot in self._arrivals:
                    in_time = earlier.done_ms < ms < move.done_ms + _STORING_MS
                    if in_time and slot not in names.values() and self._rules.could_be(victim, slot):
                        names[victim] = slot
                        break
        return names

    def _unexplained(self, anomaly: Anomaly) -> Unexplained:
        return Unexplained(
            anomaly.ms, self._layout.names_in(anomaly.cells), anomaly.reason, kind=anomaly.kind
        )


def _renamed(pieces: tuple[str, ...], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(names.get(piece, piece) for piece in pieces)


def _parent_and_action(node: Node) -> tuple[Node, Action]:
    assert node.parent and node.action
    return node.parent, node.action
