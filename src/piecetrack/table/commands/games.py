"""Commands about a game as a whole: going on from the board, naming its players, and ending it."""

from collections.abc import Mapping
from dataclasses import replace

from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.record.results import own_sides, parse_outcome, player_tag
from piecetrack.record.stored_game import GameEdit, StoredGame, unplayed_game
from piecetrack.table import physical_position
from piecetrack.table.commands.checks import require_magnet_still, require_play
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.commands.editing import EditCommand, EditGame, apply_edit, editable_number
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState
from piecetrack.table.view import View


class TakePosition(TableCommand):
    """The board is right: keep the game so far, and go on from what stands there as a new one."""

    name = "take_position"
    depends_on_plies = True
    syntax = (
        Syntax(
            "take [white | black | FEN]",
            "the board is right: go on from it",
            lambda words, _: (
                TakePosition(fen=words) if "/" in words else TakePosition(turn=words.lower() or None)
            ),
        ),
    )

    fen: str | None = None
    turn: str | None = None

    def apply(self, state: TableState) -> None:
        require_magnet_still(state)
        recorder, guidance, now = state.recorder, state.guidance, state.now
        current = recorder.stored_game
        history = guidance.history if guidance else recorder.history
        if not history.rules:
            raise CommandError("a game with no rules always follows the board")
        if self.fen is not None:
            setup = replace(history.setup, start=self.fen)
            game = unplayed_game(setup, now, current.game.rotation)
        else:
            hands = (
                guidance.guide.hands
                if guidance
                else physical_position.after_play(recorder, state.sensor_state, now)
            )
            setup, game = physical_position.as_it_stands(history, hands, state.sensor_state, self.turn, now)
            if (
                current.begun
                and not guidance
                and self.turn is None
                and game.position == current.game.position
            ):
                raise CommandError("the board matches the game already")
        state.guidance = None
        state.open(setup, game, confirmed=True, follows=current)
        recorder.restore(replace(recorder.stored_game, begun=True), now)


def parse_tag_name(word: str) -> str:
    return word[0].upper() + word[1:]


def _typed_tags(tags: Mapping[str, str], view: View) -> EditCommand:
    if view.mode is Mode.REVIEW:
        return EditGame(game=editable_number(view.stored_game), tags=tags)
    return SetTags(tags=tags)


def _typed_tag(words: str, view: View) -> EditCommand:
    name, _, value = words.partition(" ")
    return _typed_tags({parse_tag_name(name): value}, view)


def typed_player(words: str, view: View) -> EditCommand:
    """From a side and its player's name, such as `green Ana`."""
    typed, name = [*words.split(None, 1), ""][:2]
    side = next((side for side in view.sides if side.casefold() == typed.casefold()), None)
    if side is None:
        raise CommandError(f"{excerpt(typed)} is not one of {', '.join(view.sides)}")
    return _typed_tags({player_tag(side): name}, view)


class SetTags(EditCommand):
    """Set PGN tags of the game on show, such as the players' names. An empty value removes a tag."""

    name = "set_tags"
    syntax = (
        Syntax("white NAME", "name the player", lambda words, view: _typed_tags({"White": words}, view)),
        Syntax("black NAME", "name the player", lambda words, view: _typed_tags({"Black": words}, view)),
        Syntax("player SIDE NAME", "name the player of any side", typed_player),
        Syntax("tag NAME [VALUE]", "set a PGN tag, such as Event", _typed_tag),
    )

    tags: Mapping[str, str]

    def game_number(self, state: TableState) -> int:
        return editable_number(_reviewed(state) or state.recorder.stored_game)

    def edit(self, state: TableState, stored_game: StoredGame) -> None:
        apply_edit(state, stored_game, GameEdit(tags=self.tags))


def _typed_result(words: str, view: View) -> EditCommand:
    if view.mode is Mode.REVIEW:
        return EditGame(game=editable_number(view.stored_game), result=words)
    if view.undecided and not view.undecided.deleted and not _has_players(view.stored_game):
        return EditGame(game=view.undecided.number, result=words, seen_result="*")
    return SetResult(result=words)


class SetResult(EditCommand):
    """End the game on show, or with `*` open it again. Before the first move, the result is a forfeit."""

    name = "set_result"
    syntax = (Syntax("result RESULT", "the side that won, or draw; * opens the game again", _typed_result),)

    result: str

    def game_number(self, state: TableState) -> int:
        if reviewed := _reviewed(state):
            return editable_number(reviewed)
        require_play(state)
        current, last = state.recorder.stored_game, state.recorder.last_played
        game = current.game
        parse_outcome(self.result, current.setup)  # only to check it
        if game.moves or game.continuation or game.variations or game.result != "*":
            return current.number
        if self.result == "*":
            raise CommandError("no move has been made")
        if _has_players(current):
            return current.number
        if last is None or last.number == current.number:
            raise CommandError("no move has been made. For a forfeit, name the players first")
        # Players often set the pieces up again before they think of the result.
        is_undecided = last.game.moves and last.game.result == "*" and not last.deleted
        return last.number if is_undecided and self.seen_game is None else current.number

    def edit(self, state: TableState, stored_game: StoredGame) -> None:
        apply_edit(state, stored_game, GameEdit(result=self.result))


def _reviewed(state: TableState) -> StoredGame | None:
    guidance = state.guidance
    return guidance.stored_game if guidance and guidance.mode is Mode.REVIEW else None


def _has_players(stored_game: StoredGame) -> bool:
    tags = "White", "Black", *map(player_tag, own_sides(stored_game.setup))
    return any(stored_game.tags.get(tag, "").strip("?") for tag in tags)
