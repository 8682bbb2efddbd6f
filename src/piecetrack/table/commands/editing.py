"""Commands that edit a game, whether it is in progress or stored. Each edit can be undone."""

from collections.abc import Mapping

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record import stored_edits
from piecetrack.record.results import parse_outcome
from piecetrack.record.stored_game import GameEdit, StoredGame
from piecetrack.table import edits
from piecetrack.table.commands.checks import require_magnet_still, require_move
from piecetrack.table.commands.command import Syntax, TableCommand, parse_number
from piecetrack.table.state import TableState
from piecetrack.table.view import View

LARGEST_GAME_NUMBER = 10**8


def game_in_memory(state: TableState, number: int) -> StoredGame | None:
    """The game in progress, or an earlier one that the recorder holds. Either may be ahead of the disk."""
    recorder = state.recorder
    return recorder.stored_game if number == recorder.stored_game.number else recorder.held_game(number)


def parse_variation(words: str, stored_game: StoredGame) -> int:
    """The index of a variation that a person has counted from 1."""
    if not stored_game.game.variations:
        raise CommandError("the game has no variations")
    variation = parse_number(words, 1, len(stored_game.game.variations)) - 1
    stored_edits.variation_moves(stored_game.game, variation)  # raises if it has no legal move
    return variation


class EditCommand(TableCommand):
    """A command that edits one game, which need not be the game in progress."""

    from_store: SkipJsonSchema[InstanceOf[StoredGame] | None] = None
    """A table has no store, so its session adds the game if the table does not have it in memory."""

    def game_number(self, state: TableState) -> int:
        """The game that it edits."""
        raise NotImplementedError

    def edit(self, state: TableState, stored_game: StoredGame) -> None:
        raise NotImplementedError

    def apply(self, state: TableState) -> None:
        number = self.from_store.number if self.from_store else self.game_number(state)
        stored_game = game_in_memory(state, number) or self.from_store
        if stored_game is None:
            raise CommandError(f"there is no stored game {number}")
        self.edit(state, stored_game)


def _typed_main_line(words: str, view: View) -> "EditGame":
    number, variation = editable_number(view.stored_game), parse_variation(words, view.stored_game)
    first = view.stored_game.game.variations[variation].moves[0]
    return EditGame(game=number, variation=variation, replaces=first.move)


class EditGame(EditCommand):
    """Change a game's tags, result, a move or main line, or delete or restore it: all of that, or none."""

    name = "edit_game"
    syntax = (Syntax("main VARIATION", "make a variation the main line", _typed_main_line),)

    game: int
    tags: Mapping[str, str] | None = None
    result: str | None = None
    ply: int | None = None
    move: str | None = None
    variation: int | None = None
    replaces: str | None = None
    deleted: bool | None = None
    seen_tags: Mapping[str, str] | None = None
    seen_result: str | None = None

    def game_number(self, state: TableState) -> int:
        return self.game

    def edit(self, state: TableState, stored_game: StoredGame) -> None:
        if (self.ply is None) != (self.move is None):
            raise CommandError("a correction needs both ply and move")
        if self.ply is not None and self.variation is not None:
            raise CommandError("choose the main line and correct a move in separate edits")
        self._check_old_values(stored_game)
        edit = GameEdit(
            tags=self.tags or {},
            result=self.result,
            correction=None if self.ply is None or self.move is None else (self.ply, self.move),
            main_line=self._main_line(stored_game),
            deleted=self.deleted,
        )
        apply_edit(state, stored_game, edit)

    def _main_line(self, stored_game: StoredGame) -> tuple[str, ...] | None:
        if self.variation is None:
            return None
        game = stored_game.game
        moves = stored_edits.variation_moves(game, self.variation)
        first = game.variations[self.variation].moves[0]
        if self.replaces not in (None, first.move, first.text):
            raise CommandError(
                f"the variations have changed meanwhile: that one now begins with {first.text}"
            )
        return tuple(move.text for move in moves)

    def _check_old_values(self, stored_game: StoredGame) -> None:
        """What another window has changed is no obstacle, unless this edit would overwrite it."""
        if self.ply is not None:
            require_move(stored_game.game, self.ply, self.replaces)
        for name, value in (self.tags or {}).items():
            now = stored_game.tags.get(name, "")
            if self.seen_tags is not None and now not in (self.seen_tags.get(name, ""), value.strip()):
                raise CommandError(f"the tag {excerpt(name)} has been changed meanwhile, to {excerpt(now)}")
        game, setup = stored_game.game, stored_game.setup
        if self.result is None or self.seen_result in (None, game.result):
            return
        shown = game.winner or game.result
        outcomes = (parse_outcome(each, setup) for each in (self.result, self.seen_result or "*"))
        if parse_outcome(shown, setup) not in outcomes:
            raise CommandError(f"the result has been changed meanwhile, to {shown}")


def _typed_undo(words: str, view: View) -> "UndoEdit":
    if words:
        return UndoEdit(game=parse_number(words, 1, LARGEST_GAME_NUMBER))
    return UndoEdit(game=editable_number(view.stored_game), seen_edits=len(view.stored_game.undo))


class UndoEdit(EditCommand):
    """Undo the latest edit of a game."""

    name = "undo_edit"
    syntax = (Syntax("undo [GAME]", "undo the last edit of this game, or another", _typed_undo),)

    game: int
    seen_edits: int | None = None

    def game_number(self, state: TableState) -> int:
        return self.game

    def edit(self, state: TableState, stored_game: StoredGame) -> None:
        if self.seen_edits not in (None, len(stored_game.undo)):
            raise CommandError(f"game {self.game} has been edited meanwhile")
        if stored_game.number == state.recorder.stored_game.number:
            edits.undo_edit(state)
            _go_on_if_finished_with(state)
        else:
            state.recorder.store_earlier(stored_edits.undone(stored_game))


def apply_edit(state: TableState, stored_game: StoredGame, edit: GameEdit) -> None:
    """Edit the game in progress or an earlier one, of which this is the latest version."""
    if stored_game.number != state.recorder.stored_game.number:
        state.recorder.store_earlier(stored_edits.edited(stored_game, edit))
        return
    if edit.deleted and not stored_game.is_played:
        raise CommandError(f"game {stored_game.number} has no move yet, so there is nothing to delete")
    if edit.deleted or (edit.result and not stored_game.game.moves):
        require_magnet_still(state)
    edits.edit_game(state, edit)
    _go_on_if_finished_with(state)


def _go_on_if_finished_with(state: TableState) -> None:
    """Begin the next game after one that is deleted or forfeited, since no handling of the pieces would."""
    current = state.recorder.stored_game
    if current.deleted:
        state.begin(state.default_setup, asked_for=True)
    elif current.game.result != "*" and not current.game.moves:
        state.begin(state.default_setup if current.follows else current.setup)


def editable_number(stored_game: StoredGame) -> int:
    """Raises `CommandError` for an imported game, which has no number and is not stored."""
    if not stored_game.number:
        raise CommandError("the game on show is imported, so it can't be changed: end the review first")
    return stored_game.number
