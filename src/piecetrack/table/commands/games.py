"""Commands about a game as a whole: beginning one, naming its players, and ending it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.core.readings import Sensor
from piecetrack.core.text import excerpt
from piecetrack.games import FREE
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import unplayed_game
from piecetrack.table import edits, physical_position
from piecetrack.table.commands.checks import require_magnet_still, require_play
from piecetrack.table.commands.command import Syntax, TableCommand
from piecetrack.table.commands.start import Start, parse_start
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState

_RESULTS = ("1-0", "0-1", "1/2-1/2", "*")
_TAG_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
_DERIVED_TAGS = ("result", "fen", "setup", "variant")
_MOST_TAGS = 40
_LONGEST_TAG = 255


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
        hands = (
            physical_position.hands_from(recorder.history, state.sensor_state, {}, state.now)
            if unknown
            else None
        )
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


class Skip(TableCommand):
    """Take the piece that is asked for as moved, though the sensors did not see it."""

    name = "skip"
    syntax = (Syntax("skip", "the piece asked for is there", lambda *_: Skip()),)

    def apply(self, state: TableState) -> None:
        require_magnet_still(state)
        if state.guidance is None or not state.guidance.guide.transfers:
            raise CommandError("no piece is being asked for")
        state.guidance.guide.skip()
        state.end_guidance_if_done()


class TakePosition(TableCommand):
    """The board is right: keep the game so far, and go on from what stands there as a new one."""

    name = "take_position"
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


def _typed_tag(words: str, _: object) -> "SetTags":
    name, _, value = words.partition(" ")
    return SetTags(tags={name[0].upper() + name[1:]: value})


class SetTags(TableCommand):
    """Name the players, the event and so on, as PGN does. An empty value removes a tag."""

    name = "set_tags"
    syntax = (
        Syntax("white NAME", "name the player", lambda words, _: SetTags(tags={"White": words})),
        Syntax("black NAME", "name the player", lambda words, _: SetTags(tags={"Black": words})),
        Syntax("tag NAME [VALUE]", "set a PGN tag, such as Event", _typed_tag),
    )

    tags: Mapping[str, str]

    def apply(self, state: TableState) -> None:
        recorder, guidance = state.recorder, state.guidance
        for name, value in self.tags.items():
            if not _TAG_NAME.fullmatch(name) or name.lower() in _DERIVED_TAGS:
                raise CommandError(f"{excerpt(name)} is no tag that can be set")
            if len(value) > _LONGEST_TAG:
                raise CommandError(f"{name} is longer than {_LONGEST_TAG} characters")
        tags = {**recorder.stored_game.tags, **self.tags}
        tags = {name: value.strip() for name, value in tags.items() if value.strip()}
        if len(tags) > _MOST_TAGS:
            raise CommandError(f"a game has at most {_MOST_TAGS} tags")
        recorder.amend(replace(recorder.stored_game, tags=tags), state.now)
        if guidance and guidance.stored_game.number == recorder.stored_game.number:
            guidance.stored_game = recorder.stored_game


class SetResult(TableCommand):
    """End the game, or with `*` open it again. Before the first move, it is the last game's result."""

    name = "set_result"
    syntax = (
        Syntax(
            "result RESULT",
            "1-0, 0-1 or draw; * opens the game again",
            lambda words, _: SetResult(
                result="1/2-1/2" if words.lower() in ("draw", "1/2", "½-½") else words
            ),
        ),
    )

    result: str

    def apply(self, state: TableState) -> None:
        require_play(state)
        recorder, now, game = state.recorder, state.now, state.recorder.stored_game.game
        if self.result not in _RESULTS:
            raise CommandError(f"a result is one of {', '.join(_RESULTS)}")
        if not game.moves:
            last = recorder.last_played
            if last is None or not last.game.moves:
                raise CommandError("no move has been made")
            ended = replace(last, game=replace(last.game, result=self.result))
            recorder.amend_last_played(recorder.as_closed(ended, now))
        elif self.result != "*":
            recorder.finish_following(now)
            current = recorder.stored_game
            ended = replace(current, game=replace(current.game, result=self.result))
            recorder.restore(recorder.as_closed(ended, now), now)
        elif game.result != "*":
            edits.rewrite(state, len(game.moves))
