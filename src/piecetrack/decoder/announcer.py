"""Emits the events that keep the announced game equal to the leading hypothesis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from math import inf

from piecetrack.decoder.ply import NO_DOUBTS, Doubts, Ply
from piecetrack.decoder.record_builder import mark_doubts, move_from_ply
from piecetrack.games.protocol import Action, is_move
from piecetrack.record.events import Began, Doubted, Ended, Event, FalseStart, Moved, Withdrawn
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
        self._doubts = NO_DOUBTS
        self._result = "*"

    def restore(self, plies: Sequence[Ply], game: Game) -> None:
        """Take a game as announced already. Its doubts stay as they are, since their rivals are gone."""
        self.announced = [Announced(ply, 0, move) for ply, move in zip_longest(plies, (None, *game.moves))]
        self.withdrawn[0] = game.withdrawn
        self._result = game.result

    def make_final(self) -> None:
        """Announce nothing more about the game in progress. The doubts so far stay as they are."""
        self._final_start = self.announced[-1].start
        self._doubts = NO_DOUBTS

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
        added = []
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
        for index, entry in reversed(dropped.items()):
            if entry.start == self._final_start:
                continue
            if entry.move:
                events.append(Withdrawn(ms, index - entry.start - 1, entry.move))
                self.left_moves[entry.ply.history, entry.ply.done_ms] = entry.move
                self.withdrawn[entry.start] += 1
            elif index == entry.start:
                events.append(FalseStart(ms))
        del announced[kept:]
        for ply in reversed(added):
            self._add(ply, dropped.get(ply.index), doubts, ms, events)
        if doubts is not self._doubts:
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
            events.append(Began(ms))
            return
        last = self.announced[-1]
        move = None
        if (
            is_move(action)
            and (last.move or last.start == last.ply.index)
            and last.start != self._final_start
        ):
            at_ms = ms
            if before and before.move and before.move.move == action.name and before.start == last.start:
                # An earlier ply was read anew, and this one has stayed on the record throughout.
                at_ms = before.move.at_ms
                self.withdrawn[last.start] -= 1
            move = move_from_ply(ply, at_ms)
            if doubts:
                move = mark_doubts(move, ply.node, _rivals(doubts, ply.index))
            events.append(Moved(ms, ply.index - last.start - 1, move))
        self.announced.append(Announced(ply, last.start, move))

    def _update_doubts(self, doubts: Doubts, ms: int, events: list[Event]) -> None:
        for index in sorted({index for index, _ in dict(doubts.items() ^ self._doubts.items())}):
            entry = self.announced[index] if index < len(self.announced) else None
            if entry and entry.move and entry.ply.node.action and entry.start > self._final_start:
                old = entry.move
                new = entry.move = mark_doubts(old, entry.ply.node, _rivals(doubts, index))
                if new is not old:
                    self._changed_from = min(self._changed_from, index)
                is_current_game = entry.start == self.announced[-1].start
                if (old.sure, old.alternatives) != (new.sure, new.alternatives) and is_current_game:
                    events.append(Doubted(ms, index - entry.start - 1, new.sure, new.alternatives))
        self._doubts = doubts


def _rivals(doubts: Doubts, index: int) -> dict[Action | None, float]:
    return {action: odds for (at, action), odds in doubts.items() if at == index}
