"""Commands that begin a game, and that get its pieces onto the board."""

from dataclasses import replace

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.core.text import excerpt
from piecetrack.games import FREE
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import unplayed_game
from piecetrack.table import edits, physical_position
from piecetrack.table.commands.checks import require_magnet_still
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.commands.start import Start, parse_start
from piecetrack.table.known_tags import tags_of
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState
from piecetrack.table.tagged_hands import TaggedHands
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
        if not has_start and setup.sensor == Sensor.TOUCH:  # only the decoder knows what is left to clear
            state.begin(setup, asked_for=True)
            return
        recorder.finish_following(state.now)
        # Pads show nothing of how the last game was cleared away.
        blind = setup.sensor == Sensor.TOUCH and not state.has_magnet
        unknown = blind or FREE in (recorder.stored_game.setup.game, setup.game)
        tags = tags_of(state.known_tags.added_to(setup))
        hands = (
            physical_position.hands_from(recorder, state.sensor_state, {}, state.now, tags)
            if unknown
            else None
        )
        if hands and blind and recorder.follower and recorder.stored_game.is_played:
            left, cells = recorder.follower.left_standing, recorder.history.last.cells.values()
            hands.left_over.update(cell for cell in cells if cell != OFF and left >> cell & 1)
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


class Relearn(TableCommand):
    """Forget the tags that set-up has learned, and set a new game up piece by piece."""

    name = "relearn"
    public = False
    syntax = (Syntax("relearn", "forget the learned tags, and set up", lambda *_: Relearn()),)

    def apply(self, state: TableState) -> None:
        if state.default_setup.sensor != Sensor.TAG:
            raise CommandError("this board reads no tags")
        require_magnet_still(state)
        state.known_tags.forget(state.default_setup)
        SetUp().apply(state)


def _asked_for(view: View) -> str | None:
    if view.mode is Mode.WAITING and view.fixes and not view.history.rules:
        return view.fixes[0].piece
    return view.instructions[0].piece if view.instructions else None


def _typed_skip(_: str, view: View) -> "Skip":
    return Skip(piece=_asked_for(view))


class Skip(TableCommand):
    """Go on without the sensors seeing the piece that is asked for.

    It is taken as moved. But in set-up it starts off the board if it has no start cell, or its tag is absent.
    """

    name = "skip"
    syntax = (
        Syntax("skip", "go on from the piece asked for", _typed_skip),
        Syntax("done", "the same", _typed_skip),
    )

    piece: str | None = None

    def apply(self, state: TableState) -> None:
        require_magnet_still(state)
        guidance, asked = state.guidance, _asked_for(state.view)
        follower, is_waiting = state.recorder.follower, state.view.mode is Mode.WAITING
        is_placing = bool(follower and asked and follower.asked_for == asked)
        if not (guidance.guide.transfers if guidance else is_placing or (asked and is_waiting)):
            raise CommandError("no piece is being asked for")
        if self.piece not in (None, asked):
            raise CommandError(f"{excerpt(self.piece or '')} is not the piece that is asked for now")
        if guidance is None:
            assert asked
            if is_placing:
                state.recorder.take_off(asked, state.now)
            else:
                _skip_while_waiting(state, asked)
            return
        hands, transfer = guidance.guide.hands, guidance.guide.transfers[0]
        is_absent = (
            isinstance(hands, TaggedHands) and transfer.origin == OFF and not hands.sole_tag_for(transfer)
        )
        if is_absent and asked and guidance.mode is Mode.SET_UP:
            leave_out(state, asked)
        else:
            guidance.guide.skip()
            state.end_guidance_if_done()


def leave_out(state: TableState, piece: str) -> None:
    """Have a piece start off the board, in the game with no rules that is being set up."""
    guidance, setup = state.guidance, state.recorder.stored_game.setup
    cells = {other: cell for other, cell in setup.start_cells.items() if other != piece}
    if not cells:
        raise CommandError("at least one piece must start on the board")
    setup = replace(setup, start=" ".join(cells.get(each, "-") for each in setup.pieces))
    if guidance is None:
        state.begin(setup, asked_for=state.recorder.strict)
        return
    total = guidance.guide.total
    state.open(setup, unplayed_game(setup, state.now), confirmed=True)
    state.guide_to_game(guidance, Mode.SET_UP)
    guidance.guide.total = max(total, guidance.guide.total)


def _skip_while_waiting(state: TableState, piece: str) -> None:
    """The start cells that are still empty are then asked for one at a time."""
    recorder, sensor_state = state.recorder, state.sensor_state
    setup = recorder.stored_game.setup
    start = physical_position.as_recorded(recorder.history, sensor_state)
    if setup.sensor == Sensor.TAG:
        leave_out(state, piece)
        return
    filled = {each: cell for each, cell in start.items() if sensor_state.readings[cell] != "0"}
    hands = physical_position.hands_from(recorder, sensor_state, filled, state.now)
    for each in (each for each, cell in start.items() if cell == start[piece]):
        hands.put(each, start[piece])
    guidance = state.leave_play(hands)
    state.open(setup, unplayed_game(setup, state.now), confirmed=True)
    state.guide_to_game(guidance, Mode.SET_UP)
