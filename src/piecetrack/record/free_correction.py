"""Carries the later moves and asides of a game with no rules over to a corrected line.

The sensors saw cells, and the record inferred the pieces. So each later move keeps its cells, and is made by
whichever piece now stands in for the one that made it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF, Layout
from piecetrack.games.free_notation import alternative_name, move_name
from piecetrack.record.entries import entries
from piecetrack.record.free_edits import extended, written
from piecetrack.record.free_replay import after_move, ends_of, pieces_on, put
from piecetrack.record.free_spelling import read_move
from piecetrack.record.game import Aside, Move
from piecetrack.record.history import History


def carried_over(line: History, old: History, since: int) -> tuple[History, tuple[Move, ...]]:
    """The line with all that followed so many plies of `old`, and the moves that no piece can now make."""
    plies = len(line.game.moves)
    both = _TwoLines(old.before_asides(since), line.before_asides(plies), line.setup.layout)
    moves: list[Move] = []
    asides: list[Aside] = []
    dropped: list[Move] = []
    for entry in entries(old.game, set_up=False):
        if entry.plies < since:
            continue
        if entry.move is None:
            if piece := both.follow_aside(entry.piece, entry.cell):
                asides.append(Aside(plies + len(moves), piece, entry.cell))
        elif move := both.follow_move(entry.move):
            moves.append(move)
        else:
            dropped.append(entry.move)
    return extended(line, plies, moves, asides), tuple(dropped)


class _TwoLines:
    """The positions of the old line and the new, as both are played on."""

    def __init__(self, old: Mapping[str, int], new: Mapping[str, int], layout: Layout) -> None:
        self._old, self._new, self._layout = dict(old), dict(new), layout
        self._stand_ins = {piece: piece for piece in {**old, **new}}
        """For each piece of the old line, the piece that has its part in the new."""
        changed = {(cell, new[piece]): piece for piece, cell in old.items() if new.get(piece, cell) != cell}
        for (was, now), piece in changed.items():
            if other := changed.get((now, was)):
                self._stand_ins[piece] = other

    def follow_move(self, move: Move) -> Move | None:
        """The move in the new line. None if its origin is empty there."""
        origin, target = ends_of(move, self._old, self._layout)
        made = self._remade(move, origin, target) if pieces_on(self._new, origin) else None
        self._old = after_move(self._old, move, self._layout)
        if made:
            self._new = after_move(self._new, made, self._layout)
        return made

    def follow_aside(self, piece: str, name: str | None) -> str | None:
        """The piece that goes off or comes back in the new line. None if it has already, or has no room."""
        cell, was = OFF if name is None else self._layout.numbers[name], self._old.get(piece, OFF)
        if was != OFF and self._new.get(self._stand_in(piece), OFF) != OFF:
            self._choose(piece, self._candidates(piece, was))
        put(self._old, piece, cell)
        piece = self._stand_in(piece)
        if self._new.get(piece, OFF) == cell or (cell != OFF and self._is_full(cell)):
            return None
        put(self._new, piece, cell)
        return piece

    def _remade(self, move: Move, origin: int, target: int) -> Move:
        movers = self._candidates(move.piece, origin) or pieces_on(self._new, origin)
        piece = self._choose(move.piece, movers)
        victims = [each for old in move.captured for each in self._candidates(old, target)]
        if victims:
            self._choose(move.captured[0], victims)
        elif self._is_full(target):
            victims = self._candidates("", target) or pieces_on(self._new, target)
        made = replace(move, piece=piece, captured=tuple(victims[-1:]))
        made = written(made, origin, target, self._new, self._layout)
        rivals = [*map(self._alternative, move.alternatives)]
        rivals += [alternative_name(made.move, each) for each in movers]
        own = None, made.move, alternative_name(made.move, piece)
        alternatives = tuple(dict.fromkeys(each for each in rivals if each and each not in own))
        return replace(made, sure=move.sure and len(movers) == 1 >= len(victims), alternatives=alternatives)

    def _alternative(self, name: str) -> str | None:
        """An alternative in the new line, if it can still be played."""
        with suppress(CommandError):
            spelled = read_move(name, self._layout)
            piece = next((new for old, new in self._stand_ins.items() if old.casefold() == spelled.piece), "")
            for origin, target in spelled.ends:
                standing, move = pieces_on(self._new, origin), move_name(self._layout, origin, target)
                if piece in standing or (standing and not piece):
                    return alternative_name(move, piece) if piece and len(standing) > 1 else move
        return None

    def _candidates(self, piece: str, cell: int) -> list[str]:
        """The piece's stand-in if it is on the cell, or else those that only the new line has there."""
        standing = pieces_on(self._new, cell)
        if self._stand_ins.get(piece) in standing:
            return [self._stand_ins[piece]]
        known = {*map(self._stand_in, pieces_on(self._old, cell))}
        return [each for each in standing if each not in known]

    def _choose(self, piece: str, candidates: list[str]) -> str:
        """Make the last of the candidates the piece's stand-in."""
        former = self._stand_in(piece)
        if candidates and candidates[-1] != former:
            other = next(old for old, new in self._stand_ins.items() if new == candidates[-1])
            self._stand_ins |= {piece: candidates[-1], other: former}
        return self._stand_ins[piece]

    def _stand_in(self, piece: str) -> str:
        return self._stand_ins.setdefault(piece, piece)

    def _is_full(self, cell: int) -> bool:
        return len(pieces_on(self._new, cell)) >= self._layout.cells[cell].holds
