"""Commands about a game as a whole: beginning one, naming its players, and ending it."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.core.readings import Sensor
from piecetrack.core.text import excerpt
from piecetrack.games import FREE
from piecetrack.record.setup import Setup
from piecetrack.record.stored_edits import check_result
from piecetrack.record.stored_game import GameEdit, StoredGame, unplayed_game
from piecetrack.table import edits, physical_position
from piecetrack.table.commands.checks import require_magnet_still, require_play
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.commands.editing import EditCommand, EditGame, apply_edit, editable_number
from piecetrack.table.commands.start import Start, parse_start
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState
from piecetrack.table.view import View


class _StartingCommand(TableCommand):
    """A command that begins a game from a given start."""

    start: str | SkipJsonSchema[InstanceOf[Start]] = ""

    def _setup(self, state: TableState) -> Setup:
        start = parse_start(self.start) if isinstance(self.start, str) else self.start
        require_magnet_still(state)
        return start.setup(state.default_setup)


class NewGame(_StartingCommand):
    """Keep the game in progress, and wait for the pieces to stand at the start."""

    name = "new_game"
    syntax = (Syntax("new [960 [N] | FEN]", "begin a game", lambda words, _: NewGame(start=words)),)

    def apply(self, state: TableState) -> None:
        state.begin(self._setup(state), asked_for=True)


class SetUp(_StartingCommand):
    """Begin a new game, and ask for its pieces one at a time."""

    name = "set_up"
    syntax = (
        Syntax("setup [960 [N] | FEN]", "the same, piece by piece", lambda words, _: SetUp(start=words)),
    )

    def apply(self, state: TableState) -> None:
        setup, recorder = self._setup(state), state.recorder
        # With no start cells, the board is only cleared. The game itself then asks for its pieces.
        has_start = setup.game != FREE or setup.start is not None
        recorder.finish_following(state.now)
        # Pads show nothing of how the last game was cleared away.
        blind = setup.sensor == Sensor.TOUCH and not state.has_magnet
        unknown = blind or FREE in (recorder.stored_game.setup.game, setup.game)
        hands = physical_position.hands_from(recorder, state.sensor_state, {}, state.now) if unknown else None
        guidance = state.leave_play(hands)
        edits.choose_rotation(state, guidance, setup)
        state.open(setup, unplayed_game(setup, state.now, guidance.rotation.degrees), confirmed=has_start)
        # A magnet goes by the slots, where each piece lies under its own name.
        names = recorder.history.last.cells.keys()
        same_pieces = state.has_magnet and not unknown and names <= guidance.history.placement(0).cells.keys()
        state.guide_to_game(guidance, Mode.SET_UP, same_game=same_pieces)


class GuideSetUp(TableCommand):
    """Set up the game that is waiting for its pieces, one piece at a time."""

    name = "guide"
    public = False

    def apply(self, state: TableState) -> None:
        setup = state.recorder.stored_game.setup
        SetUp(start=Start(setup.game, setup.start, setup.pieces)).apply(state)


def _typed_skip(_: str, view: View) -> "Skip":
    return Skip(piece=view.instructions[0].piece if view.instructions else None)


class Skip(TableCommand):
    """Take the piece that is asked for as moved, though the sensors did not see it."""

    name = "skip"
    syntax = (Syntax("skip", "the piece asked for is there", _typed_skip),)

    piece: str | None = None

    def apply(self, state: TableState) -> None:
        require_magnet_still(state)
        if state.guidance is None or not state.guidance.guide.transfers:
            raise CommandError("no piece is being asked for")
        if self.piece is not None and self.piece not in (each.piece for each in state.view.instructions[:1]):
            raise CommandError(f"{excerpt(self.piece)} is not the piece that is asked for now")
        state.guidance.guide.skip()
        state.end_guidance_if_done()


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


def parse_result(word: str) -> str:
    return "1/2-1/2" if word.lower() in ("draw", "1/2", "½-½") else word


def _typed_tags(tags: Mapping[str, str], view: View) -> EditCommand:
    if view.mode is Mode.REVIEW:
        return EditGame(game=editable_number(view.stored_game), tags=tags)
    return SetTags(tags=tags)


def _typed_tag(words: str, view: View) -> EditCommand:
    name, _, value = words.partition(" ")
    return _typed_tags({parse_tag_name(name): value}, view)


class SetTags(EditCommand):
    """Set PGN tags of the game on show, such as the players' names. An empty value removes a tag."""

    name = "set_tags"
    syntax = (
        Syntax("white NAME", "name the player", lambda words, view: _typed_tags({"White": words}, view)),
        Syntax("black NAME", "name the player", lambda words, view: _typed_tags({"Black": words}, view)),
        Syntax("tag NAME [VALUE]", "set a PGN tag, such as Event", _typed_tag),
    )

    tags: Mapping[str, str]

    def game_number(self, state: TableState) -> int:
        return editable_number(_reviewed(state) or state.recorder.stored_game)

    def edit(self, state: TableState, stored_game: StoredGame) -> None:
        apply_edit(state, stored_game, GameEdit(tags=self.tags))


def _typed_result(words: str, view: View) -> EditCommand:
    result = parse_result(words)
    if view.mode is Mode.REVIEW:
        return EditGame(game=editable_number(view.stored_game), result=result)
    if view.undecided and not view.undecided.deleted and not _has_players(view.stored_game):
        return EditGame(game=view.undecided.number, result=result, seen_result="*")
    return SetResult(result=result)


class SetResult(EditCommand):
    """End the game on show, or with `*` open it again. Before the first move, the result is a forfeit."""

    name = "set_result"
    syntax = (Syntax("result RESULT", "1-0, 0-1 or draw; * opens the game again", _typed_result),)

    result: str

    def game_number(self, state: TableState) -> int:
        check_result(self.result)
        if reviewed := _reviewed(state):
            return editable_number(reviewed)
        require_play(state)
        current, last = state.recorder.stored_game, state.recorder.last_played
        game = current.game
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
    return any(stored_game.tags.get(side, "").strip("?") for side in ("White", "Black"))
