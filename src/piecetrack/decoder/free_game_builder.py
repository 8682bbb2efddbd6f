"""Keeps the `Game` of a game with no rules up to date: its set-up, moves and asides."""

from dataclasses import replace

from piecetrack.core.layout import OFF, cells_in
from piecetrack.core.stacks import named
from piecetrack.decoder.game_builder import GameBuilder, GameState, with_more_moves_possible
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.record_builder import aside_of, faults
from piecetrack.games.free import FreeAction, FreePosition
from piecetrack.games.protocol import Action
from piecetrack.record.game import SURE, Aside, Game, Unexplained

_MAY_GO_ON = "another piece may have moved or come back since"
_MAY_HAVE_MOVED = "{} seems to have gone off from {}, but it may have captured or joined another piece"
_MAY_BE_ANOTHER = "{} seems to have come to {}, but it may have been another piece, or none"
_FLICKER = "a flicker may have hidden or imitated a move"


class FreeGameBuilder(GameBuilder):
    """Gives the position by name, and a doubt about an aside as an unexplained reading."""

    def _main_line(self, state: GameState) -> Game:
        builder, layout = self._record_builder, self._record_builder.layout
        self._take_plies(int(min(max(self.changed_from, self.start), state.end)), state.end)
        entries = self._announcer.announced[self.start : state.end]
        ready, asides = entries[0].ply, list[Aside]()
        for entry in entries[1:] if len(entries) > len(self._moves) + 1 else ():
            ply, action = entry.ply, entry.ply.node.action
            assert isinstance(action, FreeAction) and ply.parent
            is_setting_up = action.is_aside and ply.parent.node.awaits_pieces
            ready = ply if is_setting_up else ready
            is_skipped = action.origin == action.target
            asides += [aside] if (aside := aside_of(ply)) and (is_skipped or not is_setting_up) else []
        last = _position(entries[-1].ply)
        position, stacks = named(last.cells, layout)
        placed, placed_stacks = named(_position(ready).cells, layout)
        unexplained = [entry for _, entry in self._unexplained] + self._doubted_asides(state)
        unexplained += map(builder.unexplained, state.ending.anomalies)
        reported = layout.mask_of(
            cell for each in unexplained if each.kind == "flicker" for cell in each.cells
        )
        for cell in cells_in(state.flickering & ~reported):
            unexplained.append(Unexplained(ready.done_ms, (layout.names[cell],), _FLICKER, kind="flicker"))
        never_on = [piece for piece, cell in _position(entries[0].ply).cells.items() if cell == OFF]
        off = [piece for piece, cell in last.cells.items() if cell == OFF]
        game = Game(builder.name, with_more_moves_possible(tuple(self._moves), state.may_go_on), position, ())
        return replace(
            game,
            off=tuple(sorted(off, key=lambda piece: piece in last.waiting and piece in never_on)),
            start=builder.start,
            size=(layout.columns, layout.rows),
            began_ms=ready.done_ms,
            withdrawn=self._announcer.withdrawn[self.start],
            faults=faults(layout, 0, 0, state.flickering),
            unexplained=tuple(unexplained),
            placed=placed,
            asides=tuple(asides),
            variations=self._game.variations if self._game else (),
            stacks=stacks,
            placed_stacks=placed_stacks,
        )

    def _doubted_asides(self, state: GameState) -> list[Unexplained]:
        """The doubts that no move can carry: which piece went or came, and whether one moved instead."""
        odds: dict[int, float] = {}
        for (index, rival), each in state.doubts:
            if self.start < index <= state.end and self._has_no_move_for(index, rival, state.end):
                odds[index] = odds.get(index, 0.0) + each
        return [self._doubt(index, state.end) for index in sorted(odds) if 1 / (1 + odds[index]) < SURE]

    def _has_no_move_for(self, index: int, rival: Action | None, end: int) -> bool:
        if index == end:  # a piece that may only have been taken off since makes no move wrong
            return rival is None or (bool(rival.targets) and (rival.is_aside or not self._moves))
        entry = self._announcer.announced[index]
        return not entry.move and (entry.ply.moves == len(self._moves) or bool(rival and rival.is_aside))

    def _doubt(self, index: int, end: int) -> Unexplained:
        ply = self._announcer.announced[min(index, end - 1)].ply
        action = ply.node.action
        if index == end or not isinstance(action, FreeAction):
            return Unexplained(ply.done_ms, (), _MAY_GO_ON, kind="ambiguous")
        cell = self._record_builder.layout.names[action.origin if action.target == OFF else action.target]
        reason = (_MAY_HAVE_MOVED if action.target == OFF else _MAY_BE_ANOTHER).format(action.piece, cell)
        return Unexplained(ply.done_ms, (cell,), reason, kind="ambiguous")


def _position(ply: Ply) -> FreePosition:
    position = ply.node.position
    assert isinstance(position, FreePosition)
    return position
