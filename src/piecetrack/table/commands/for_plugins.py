"""Commands that only plug-ins and the journal give. They are in no registry, so users can't give them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import InstanceOf

from piecetrack.record.setup import Setup
from piecetrack.record.stored_edits import merged_tags
from piecetrack.table import edits
from piecetrack.table.commands.checks import require_magnet_still
from piecetrack.table.commands.command import TableCommand
from piecetrack.table.commands.start import Start
from piecetrack.table.state import TableState


class ExpectMove(TableCommand):
    """An opponent has played this at that ply. The table waits for a player to copy it, or the magnet."""

    name = "expect"

    ply: int
    move: str
    player: str

    def apply(self, state: TableState) -> None:
        edits.check_ply(self.ply, state.recorder.stored_game.game)
        edits.expect(state, self.ply, self.move, self.player)


class ReplaceMoves(TableCommand):
    """Make these the moves from that ply on, and guide the board to match."""

    name = "replace_moves"

    ply: int
    moves: Sequence[str]
    why: str

    def apply(self, state: TableState) -> None:
        edits.check_ply(self.ply, state.recorder.stored_game.game)
        edits.rewrite(state, self.ply, self.moves, self.why)


class JoinGame(TableCommand):
    """Begin a game that is under way elsewhere, unless it is the game in progress already."""

    name = "join_game"

    game: str
    start: str | None
    moves: Sequence[str]
    tags: Mapping[str, str]

    def apply(self, state: TableState) -> None:
        if "GameId" not in self.tags or self.tags["GameId"] != state.recorder.stored_game.tags.get("GameId"):
            require_magnet_still(state)
            edits.join_game(
                state, Start(self.game, self.start).setup(state.default_setup), self.moves, self.tags
            )


class SetAutomaticTags(TableCommand):
    """Set tags of the game in progress, whatever is on show. It is not the user's edit, so has no undo."""

    name = "set_tags"

    tags: Mapping[str, str]

    def apply(self, state: TableState) -> None:
        recorder = state.recorder
        tags = merged_tags(recorder.stored_game.tags, self.tags)
        recorder.amend(replace(recorder.stored_game, tags=tags), state.now)


class ChangeBoard(TableCommand):
    """Begin a new game with other sensors or another grid, as only a virtual board can."""

    name = "change_board"

    setup: InstanceOf[Setup]

    def apply(self, state: TableState) -> None:
        require_magnet_still(state)
        state.change_board(self.setup)
