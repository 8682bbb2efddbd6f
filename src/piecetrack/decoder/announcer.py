"""What has been said about the game so far, and the events that keep it in step with the best line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from piecetrack.decoder.hypothesis import Doubts, Ply
from piecetrack.decoder.record_builder import judged, written
from piecetrack.games.protocol import Action, is_move
from piecetrack.record.events import Began, Doubted, Ended, Event, FalseStart, Moved, Withdrawn
from piecetrack.record.game import Game, Move


@dataclass(slots=True)
class Told:
    ply: Ply
    start: int
    """The index of its game's start."""
    move: Move | None
    """None for a start, a result shown, and everything from an illegal move on."""


class Announcer:
    def __init__(self) -> None:
        self.told: list[Told] = []
        """One entry for each `Ply.index`."""
        self.withdrawn: Counter[int] = Counter()
        """By the index of the game's start."""
        self._doubts: Doubts = frozenset()
        self._result = "*"

    def recall(self, plies: Sequence[Ply], game: Game) -> None:
        """Take a game as told already. Its doubts stay as they are, since their rivals are gone."""
        self.told = [Told(ply, 0, move) for ply, move in zip_longest(plies, (None, *game.moves))]
        self.withdrawn[0] = game.withdrawn
        self._result = game.result

    def tell(self, tip: Ply | None, doubts: Doubts, ms: int, events: list[Event]) -> None:
        told = self.told
        news = []
        while tip and not (tip.index < len(told) and told[tip.index].ply is tip):
            news.append(tip)
            tip = tip.parent
        kept = tip.index + 1 if tip else 0
        while news and kept < len(told) and told[kept].ply.history == news[-1].history:
            told[kept].ply = news.pop()  # the same move, as another line saw it
            kept += 1

        dropped = {entry.ply.index: entry for entry in told[kept:]}
        for index, entry in reversed(dropped.items()):
            if entry.move:
                events.append(Withdrawn(ms, index - entry.start - 1, entry.move))
                self.withdrawn[entry.start] += 1
            elif index == entry.start:
                events.append(FalseStart(ms))
        del told[kept:]
        for ply in reversed(news):
            self._add(ply, dropped.get(ply.index), doubts, ms, events)
        if doubts != self._doubts:
            self._review(doubts, ms, events)

    def tell_result(self, result: str, ms: int, events: list[Event]) -> None:
        if result != self._result:
            self._result = result
            events.append(Ended(ms, result))

    def _add(self, ply: Ply, before: Told | None, doubts: Doubts, ms: int, events: list[Event]) -> None:
        action = ply.node.action
        if action is None:
            self.told.append(Told(ply, ply.index, None))
            self._result = "*"
            events.append(Began(ms))
            return
        last = self.told[-1]
        move = None
        if is_move(action) and (last.move or last.start == last.ply.index):
            at_ms = ms
            if before and before.move and before.move.move == action.name and before.start == last.start:
                # An earlier ply was read anew, and this one has stayed on the record throughout.
                at_ms = before.move.at_ms
                self.withdrawn[last.start] -= 1
            move = written(ply, at_ms)
            if doubts:
                move = judged(move, ply.node, _rivals(doubts, ply.index))
            events.append(Moved(ms, ply.index - last.start - 1, move))
        self.told.append(Told(ply, last.start, move))

    def _review(self, doubts: Doubts, ms: int, events: list[Event]) -> None:
        for index in sorted({index for index, _ in doubts ^ self._doubts}):
            entry = self.told[index] if index < len(self.told) else None
            if entry and entry.move and entry.ply.node.action:
                old, entry.move = (
                    entry.move,
                    judged(entry.move, entry.ply.node, _rivals(doubts, index)),
                )
                new = entry.move
                if (old.sure, old.alternatives) != (new.sure, new.alternatives) and entry.start == self.told[
                    -1
                ].start:
                    events.append(Doubted(ms, index - entry.start - 1, new.sure, new.alternatives))
        self._doubts = doubts


def _rivals(doubts: Doubts, index: int) -> list[Action | None]:
    return [action for at, action in doubts if at == index]
