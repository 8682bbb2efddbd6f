"""Keeps the `Game` of one announced game up to date, at a cost that does not grow with its length."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple, TypeVar

from piecetrack.decoder.announcer import Announcer
from piecetrack.decoder.ply import Ending, Ply
from piecetrack.decoder.record_builder import Capture, RecordBuilder, faults, move_from_ply, renamed
from piecetrack.decoder.variation_builder import VariationBuilder
from piecetrack.games.protocol import Action
from piecetrack.record.game import SURE, Game, Move, Unexplained

_TOO_MANY_FLICKERING = 4

_Item = TypeVar("_Item")


class GameState(NamedTuple):
    """What a game's record depends on, besides its announced plies."""

    end: int
    """The index after its last ply."""
    ending: Ending
    flickering: int
    lines: tuple[Ply, ...]
    """The last ply of each other line that was played."""
    may_go_on: float
    """Once the readings have ended: the odds of rivals that have more moves."""
    doubts: frozenset[tuple[tuple[int, Action | None], float]] = frozenset()
    """In a game with no rules: the leader's doubts."""


class GameBuilder:
    """Builds the game that starts at one index of the announced plies, anew only from where they changed."""

    def __init__(self, record_builder: RecordBuilder, announcer: Announcer, start: int) -> None:
        self.start = start
        self.changed_from: float = start
        """The index of the first ply that has changed since the last build."""
        self._record_builder = record_builder
        self._announcer = announcer
        self._variation_builder = VariationBuilder(start)
        self._game: Game | None = None
        self._inputs: object = None
        self._names: Mapping[str, str] = {}
        self._moves: list[Move] = []
        self._histories: list[int] = []
        self._other_moves: dict[Ply, Move] = {}
        # These three have the index of a ply with each item.
        self._captures: list[tuple[int, Capture]] = []
        self._unexplained: list[tuple[int, Unexplained]] = []
        self._continuation: list[tuple[int, Move]] = []

    def game(self, state: GameState) -> Game:
        """The same object as last time, if nothing in it has changed."""
        game = self._game
        inputs = state, self._announcer.withdrawn[self.start], self._record_builder.arrival_count
        if game and inputs == self._inputs and self.changed_from > state.end:
            return game
        if game and game.final:
            self.changed_from = inf
        else:
            game = self._main_line(state)
        variations = self._variation_builder.variations(
            state.lines, self._histories, self.changed_from, self._move_in_variation
        )
        if variations != game.variations:
            game = replace(game, variations=variations)
        if self._game is None or game != self._game:
            self._game = game
        self._inputs, self.changed_from = inputs, inf
        return self._game

    def make_final(self, game: Game) -> None:
        """From now on the game stays like this one, but for its variations. It must have been built."""
        self._game, self._inputs = replace(game, final=True), None

    def _main_line(self, state: GameState) -> Game:
        builder, announced = self._record_builder, self._announcer.announced
        self._take_plies(int(min(max(self.changed_from, self.start), state.end)), state.end)
        moves = with_more_moves_possible(tuple(self._moves), state.may_go_on)
        first, last = announced[self.start].ply, announced[self.start + len(moves)].ply.node
        unexplained = [entry for _, entry in self._unexplained]
        if (index := self.start + len(moves) + 1) < state.end:
            unexplained += self._illegal_move(announced[index].ply)
        unexplained += map(builder.unexplained, state.ending.anomalies)
        if state.flickering.bit_count() >= _TOO_MANY_FLICKERING:
            reason = "so many sensors flicker that moves may have been missed"
            unexplained.append(Unexplained(first.done_ms, builder.layout.names_in(state.flickering), reason))
        victims = (piece for _, capture in self._captures for piece in capture.victims)
        return Game(
            game=builder.name,
            moves=moves,
            position=builder.position(last, self._names),
            off=tuple(self._names.get(piece, piece) for piece in victims),
            result=announced[state.end - 1].ply.node.shown_result or last.position.result(),
            start=builder.start,
            size=(builder.layout.columns, builder.layout.rows),
            began_ms=first.done_ms,
            rotation=last.rotation.degrees,
            withdrawn=self._announcer.withdrawn[self.start],
            faults=faults(builder.layout, state.ending.dead, state.ending.stuck, state.flickering),
            unexplained=tuple(unexplained),
            variations=self._game.variations if self._game else (),
            continuation=tuple(renamed(move, self._names) for _, move in self._continuation),
            missed=tuple(builder.layout.names[cell] for cell in announced[state.end - 1].ply.missed),
        )

    def _take_plies(self, first: int, end: int) -> None:
        """Forget what came from the plies from `first` on, and read them again."""
        builder, announced = self._record_builder, self._announcer.announced
        _cut(self._captures, first)
        _cut(self._unexplained, first)
        _cut(self._continuation, first)
        del self._histories[first - self.start :]
        for index, entry in enumerate(announced[first:end], first):
            ply, move = entry.ply, entry.move
            self._unexplained += [(index, builder.unexplained(anomaly)) for anomaly in ply.anomalies]
            if move or index == self.start or (ply.node.action and ply.node.action.is_aside):
                self._histories.append(ply.history)
            elif ply.node.after_illegal_move and not ply.node.shown_result:
                self._continuation.append((index, move_from_ply(ply, ply.done_ms)))
            if move and move.captured:
                capture = Capture(announced[index - 1].ply.done_ms, move.done_ms, move.captured)
                self._captures.append((index, capture))
        names = builder.names_from_slots(capture for _, capture in self._captures)
        if names != self._names:
            self._names, first = names, self.start
            self._variation_builder, self._other_moves = VariationBuilder(self.start), {}
        del self._moves[announced[first - 1].ply.moves if first > self.start else 0 :]
        self._moves += [renamed(entry.move, names) for entry in announced[first:end] if entry.move]

    def _illegal_move(self, ply: Ply) -> Sequence[Unexplained]:
        """The report of this ply, if it is an illegal move."""
        action = ply.node.action
        if action is None or action.legal:
            return ()
        cells = tuple(self._record_builder.layout.names[cell] for cell in action.carries[0][:2])
        then = tuple(move.text for _, move in self._continuation[1:])
        reason = "an illegal move stands" + (f": {action.why_illegal}" if action.why_illegal else "")
        return (Unexplained(ply.done_ms, cells, reason, then, "illegal-move"),)

    def _move_in_variation(self, ply: Ply) -> Move:
        """The move as it was announced, if it ever was."""
        if ply not in self._other_moves:
            move = self._announcer.left_moves.get((ply.history, ply.done_ms))
            self._other_moves[ply] = renamed(move or move_from_ply(ply, ply.done_ms), self._names)
        return self._other_moves[ply]


def with_more_moves_possible(moves: tuple[Move, ...], odds: float) -> tuple[Move, ...]:
    """These moves, with the last in doubt by the odds that others followed it."""
    if not (moves and odds):
        return moves
    confidence = round(moves[-1].confidence / (1 + odds), 3)
    return *moves[:-1], replace(moves[-1], sure=confidence >= SURE, confidence=confidence)


def _cut(items: list[tuple[int, _Item]], first: int) -> None:
    while items and items[-1][0] >= first:
        items.pop()
