"""Emits the events that keep the announced game equal to the leading hypothesis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from piecetrack.core.layout import OFF
from piecetrack.decoder.ply import NO_DOUBTS, Doubts, Ply
from piecetrack.decoder.record_builder import mark_doubts, move_from_ply
from piecetrack.games.free import FreeAction, FreeNode
from piecetrack.games.protocol import Action, is_move
from piecetrack.record.events import (
    Began,
    Doubted,
    Ended,
    Event,
    FalseStart,
    Moved,
    Placed,
    Removed,
    Withdrawn,
)
from piecetrack.record.game import Game, Move


@dataclass(slots=True)
class Announced:
    """A ply that listeners know of."""

    ply: Ply
    start: int
    """The index of its game's start."""
    move: Move | None
    """None for a start, a result shown, and everything from an illegal move on. Analysis is none too."""


class Announcer:
    """Remembers what has been announced, and withdraws and adds moves as the leader changes."""

    def __init__(self) -> None:
        self.announced: list[Announced] = []
        """One entry for each `Ply.index`."""
        self.withdrawn: Counter[int] = Counter()
        """How many moves have been withdrawn, by the index of the game's start."""
        self.left_moves: dict[tuple[int, int], Move] = {}
        """The moves that have been withdrawn, by `Ply.history` and the time of their landing."""
        self._changed_from: float = inf
        self._final_start = -1
        """The start of the last game that is final. No event concerns that game, or any before it."""
        self.doubts = NO_DOUBTS
        self._result = "*"

    def restore(self, plies: Sequence[Ply], game: Game) -> None:
        """Take a game as announced already. Its doubts stay as they are, since their rivals are gone."""
        moves = iter(game.moves)
        self.announced = [
            Announced(ply, 0, next(moves, None) if ply.node.action and not _is_aside(ply) else None)
            for ply in plies
        ]
        self.withdrawn[0] = game.withdrawn
        self._result = game.result

    def make_final(self) -> None:
        """Announce nothing more about the game in progress. The doubts so far stay as they are."""
        self._final_start = self.announced[-1].start
        self.doubts = NO_DOUBTS

    @property
    def is_final(self) -> bool:
        """Whether the last game to have begun is final."""
        return bool(self.announced) and self.announced[-1].start == self._final_start

    def take_changed_from(self) -> float:
        """The index of the first entry that has changed since the last call, or infinity."""
        changed_from, self._changed_from = self._changed_from, inf
        return changed_from

    def update(self, tip: Ply | None, doubts: Doubts, ms: int, events: list[Event]) -> None:
        """Append the events that make the announced plies end with `tip`, and carry these doubts."""
        announced = self.announced
        added, last = [], tip
        while tip and not (tip.index < len(announced) and announced[tip.index].ply is tip):
            added.append(tip)
            tip = tip.parent
        kept = tip.index + 1 if tip else 0
        if kept < self._changed_from and (added or kept < len(announced)):
            self._changed_from = kept
        while added and kept < len(announced) and announced[kept].ply.history == added[-1].history:
            announced[kept].ply = added.pop()  # the same move, as another hypothesis saw it
            kept += 1

        dropped = {entry.ply.index: entry for entry in announced[kept:]}
        for entry in reversed(dropped.values()):
            if entry.start == self._final_start:
                continue
            if entry.move:
                events.append(Withdrawn(ms, entry.ply.moves - 1, entry.move))
                self.left_moves[entry.ply.history, entry.ply.done_ms] = entry.move
                self.withdrawn[entry.start] += 1
            elif last and isinstance(action := entry.ply.node.action, FreeAction):
                is_carried_again = any(_carries(ply, action.piece) for ply in added)
                events += _piece_events(last, action.piece, ms) * (not is_carried_again)
            if _begins_game(entry.ply):
                events.append(FalseStart(ms))
        del announced[kept:]
        for ply in reversed(added):
            self._add(ply, dropped.get(ply.index), doubts, ms, events)
        if doubts is not self.doubts:
            self._update_doubts(doubts, ms, events)

    def update_result(self, result: str, ms: int, events: list[Event]) -> None:
        if result != self._result and not self.is_final:
            self._result = result
            events.append(Ended(ms, result))

    def _add(self, ply: Ply, before: Announced | None, doubts: Doubts, ms: int, events: list[Event]) -> None:
        action = ply.node.action
        if action is None:
            self.announced.append(Announced(ply, ply.index, None))
            self._result = "*"
            events += [Began(ms)] * _begins_game(ply)
            return
        last = self.announced[-1]
        move = None
        if isinstance(action, FreeAction) and last.start != self._final_start:
            events += _piece_events(ply, action.piece, ms) * action.is_aside + [Began(ms)] * _begins_game(ply)
        if (
            is_move(action)
            and (last.move or last.start == last.ply.index or _is_aside(last.ply))
            and last.start != self._final_start
        ):
            at_ms = ms
            if before and before.move and before.move.move == action.name and before.start == last.start:
                # An earlier ply was read anew, and this one has stayed on the record throughout.
                at_ms = before.move.at_ms
                self.withdrawn[last.start] -= 1
            move = move_from_ply(ply, at_ms)
            if doubts:
                move = mark_doubts(move, ply.node, _rivals(doubts, ply))
            events.append(Moved(ms, ply.moves - 1, move))
        self.announced.append(Announced(ply, last.start, move))

    def _update_doubts(self, doubts: Doubts, ms: int, events: list[Event]) -> None:
        for index in sorted({index for index, _ in dict(doubts.items() ^ self.doubts.items())}):
            while index < len(self.announced) and _is_aside(self.announced[index].ply):
                index += 1
            entry = self.announced[index] if index < len(self.announced) else None
            if entry and entry.move and entry.ply.node.action and entry.start > self._final_start:
                old = entry.move
                new = entry.move = mark_doubts(old, entry.ply.node, _rivals(doubts, entry.ply))
                if new is not old:
                    self._changed_from = min(self._changed_from, index)
                is_current_game = entry.start == self.announced[-1].start
                if (old.sure, old.alternatives) != (new.sure, new.alternatives) and is_current_game:
                    events.append(Doubted(ms, entry.ply.moves - 1, new.sure, new.alternatives))
        self.doubts = doubts


def _rivals(doubts: Doubts, ply: Ply) -> dict[Action | None, float]:
    """The rivals of a move, and the moves that may have been made instead of the asides before it."""
    first = ply
    while first.parent and _is_aside(first.parent):
        first = first.parent
    return {
        action: odds
        for (at, action), odds in doubts.items()
        if at == ply.index or (first.index <= at < ply.index and not (action and action.is_aside))
    }


def _is_aside(ply: Ply) -> bool:
    return bool(ply.node.action and ply.node.action.is_aside)


def _begins_game(ply: Ply) -> bool:
    """Whether the pieces first stand ready at this ply."""
    was_waiting = not ply.node.action or bool(ply.parent and ply.parent.node.awaits_pieces)
    return was_waiting and not ply.node.awaits_pieces


def _carries(ply: Ply, piece: str) -> bool:
    action = ply.node.action
    return isinstance(action, FreeAction) and piece in (action.piece, action.victim)


def _piece_events(ply: Ply, piece: str, ms: int) -> list[Event]:
    """The event that says where a piece of a game with no rules is at this ply."""
    assert isinstance(ply.node, FreeNode)
    position = ply.node.position
    cell = position.cells[piece]
    return [Removed(ms, piece) if cell == OFF else Placed(ms, piece, position.rules.layout.names[cell])]
