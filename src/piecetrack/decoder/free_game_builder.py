"""Keeps the `Game` of a game with no rules up to date: its set-up, moves and asides."""

from dataclasses import replace

from piecetrack.core.layout import OFF, cells_in
from piecetrack.core.stacks import named
from piecetrack.decoder.announcer import Announced
from piecetrack.decoder.game_builder import GameBuilder, GameState, with_more_moves_possible
from piecetrack.decoder.record_builder import faults
from piecetrack.games.free import FreeAction, FreePosition
from piecetrack.games.protocol import is_move
from piecetrack.record.game import SURE, Aside, Game, Unexplained

_FLICKER = "a flicker may have hidden or imitated a move"


class FreeGameBuilder(GameBuilder):
    """Gives the position by name, and a doubt about an aside as an unexplained reading."""

    def _main_line(self, state: GameState) -> Game:
        builder, layout = self._record_builder, self._record_builder.layout
        self._take_plies(int(min(max(self.changed_from, self.start), state.end)), state.end)
        entries = self._announcer.announced[self.start : state.end]
        ready, asides = entries[0].ply, []
        for entry in entries[1:] if len(entries) > len(self._moves) + 1 else ():
            ply, action = entry.ply, entry.ply.node.action
            assert isinstance(action, FreeAction) and ply.parent
            is_setting_up = action.is_aside and ply.parent.node.awaits_pieces
            ready = ply if is_setting_up else ready
            if action.is_aside and (not is_setting_up or action.origin == action.target):
                asides.append(
                    Aside(ply.moves, action.piece, layout.names[action.target] if action.targets else None)
                )
        last = _position(entries[-1])
        position, stacks = named(last.cells, layout)
        placed, placed_stacks = named(_position(Announced(ready, self.start, None)).cells, layout)
        unexplained = [entry for _, entry in self._unexplained] + self._doubted_asides(state)
        for cell in cells_in(state.flickering):
            unexplained.append(Unexplained(ready.done_ms, (layout.names[cell],), _FLICKER, kind="flicker"))
        never_on = [piece for piece, cell in _position(entries[0]).cells.items() if cell == OFF]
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
        announced, names = self._announcer.announced, self._record_builder.layout.names
        odds: dict[int, float] = {}
        for (index, rival), each in state.doubts:
            if not self.start < index <= state.end or (index < state.end and announced[index].move):
                continue
            is_last = announced[min(index, state.end - 1)].ply.moves == len(self._moves)
            if index == state.end:
                counts = rival is not None and (
                    (rival.is_aside and rival.targets) or (is_move(rival) and not self._moves)
                )
            else:
                counts = is_last or (rival is not None and rival.is_aside)
            if counts:
                odds[index] = odds.get(index, 0.0) + each
        entries = []
        for index in sorted(index for index, each in odds.items() if 1 / (1 + each) < SURE):
            ply = announced[min(index, state.end - 1)].ply
            action = ply.node.action
            if index == state.end or not isinstance(action, FreeAction):
                entries.append(
                    Unexplained(ply.done_ms, (), "a later reading may have been a piece", kind="ambiguous")
                )
                continue
            cell = names[action.origin if action.target == OFF else action.target]
            what = (
                f"left {cell}, but it may have captured or joined another piece"
                if action.target == OFF
                else f"came to {cell}, but it may have been another piece, or none"
            )
            entries.append(
                Unexplained(
                    ply.done_ms,
                    (cell,),
                    f"{action.piece} seems to have {what.replace('came', 'come')}",
                    kind="ambiguous",
                )
            )
        return entries


def _position(entry: Announced) -> FreePosition:
    position = entry.ply.node.position
    assert isinstance(position, FreePosition)
    return position
