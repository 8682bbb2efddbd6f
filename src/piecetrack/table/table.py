"""One board with one game on it: set-up, play, correction, review and result. It does no I/O."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from inspect import signature
from math import inf
from typing import Concatenate, ParamSpec

from piecetrack.core.errors import CommandError, IdentityError, ReadingError, SetupError
from piecetrack.core.readings import Light, Sensor
from piecetrack.core.text import excerpt
from piecetrack.decoder.free.follower import FreeFollower
from piecetrack.games import FREE
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup, checked_cell
from piecetrack.record.stored_game import StoredGame, setup_of, unplayed
from piecetrack.table import edits, physical_position
from piecetrack.table.mode import Mode
from piecetrack.table.questions import Question, questions
from piecetrack.table.state import LoggedCommand, TableState

_RESULTS = ("1-0", "0-1", "1/2-1/2", "*")
_TAG_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
_OWN_TAGS = ("result", "fen", "setup", "variant")
_MOST_TAGS = 40
_LONGEST_TAG = 255

_P = ParamSpec("_P")


def _command(
    method: "Callable[Concatenate[Table, _P], None]",
) -> "Callable[Concatenate[Table, _P], list[Event]]":
    """Log a command that succeeds, and return the events that it caused."""
    parameters = signature(method)

    @wraps(method)
    def logged(table: "Table", /, *args: _P.args, **kwargs: _P.kwargs) -> list[Event]:
        state = table.state
        try:
            method(table, *args, **kwargs)
        except (IdentityError, SetupError) as error:
            raise CommandError(str(error)) from None
        if state.log is not None:
            _, *given = parameters.bind(table, *args, **kwargs).arguments.items()
            plain = {
                name: "..." if isinstance(value, Game | StoredGame | Setup) else value
                for name, value in given
            }
            state.log.append(LoggedCommand(state.now, method.__name__, plain))
        return state.take_events(changed=True)

    return logged


class Table:
    """Readings, time and the players' commands in; events, a prompt and lights out."""

    def __init__(self, setup: Setup | None = None) -> None:
        self.state = TableState(setup or Setup())

    @property
    def setup(self) -> Setup:
        return self.state.recorder.stored_game.setup

    @property
    def game(self) -> Game:
        return self.state.recorder.stored_game.game

    @property
    def tags(self) -> Mapping[str, str]:
        return self.state.recorder.stored_game.tags

    @property
    def now(self) -> int:
        return self.state.now

    @property
    def due(self) -> int | None:
        """The earliest time at which `wait` has anything to do."""
        due = self.state.due
        return None if due == inf else max(int(due) + 1, self.now)

    @property
    def mode(self) -> str:
        return self.state.view.mode.value

    @property
    def prompt(self) -> str:
        return self.state.view.prompt

    @property
    def display(self) -> str:
        return self.state.view.display

    @property
    def lights(self) -> Mapping[str, Light]:
        return self.state.view.lights

    @property
    def in_hand(self) -> str | None:
        return self.state.view.in_hand

    @property
    def questions(self) -> Sequence[Question]:
        return self.state.view.questions

    def feed(self, ms: int, cell: str, state: str) -> list[Event]:
        """Take one reading."""
        number = checked_cell(self.setup, cell, state)
        self._advance(ms)
        self.state.read(number, state)
        return self.state.take_events(changed=True)

    def scan(self, ms: int, states: Mapping[str, str]) -> list[Event]:
        """Take a reading of every cell. Those left out read `0`."""
        numbered = {checked_cell(self.setup, cell, state): state for cell, state in states.items()}
        self._advance(ms)
        self.state.scan(numbered)
        return self.state.take_events(changed=True)

    def wait(self, ms: int) -> list[Event]:
        """Say that nothing else was read before `ms`."""
        return self.state.take_events(changed=self._advance(ms))

    @_command
    def new_game(
        self, *, game: str | None = None, start: str | None = None, pieces: Sequence[str] = ()
    ) -> None:
        """Keep the game in progress, and wait for the pieces to stand at the start."""
        self._require_still()
        self.state.begin(self._setup_for(game, start, pieces), asked_for=True)

    @_command
    def set_up(
        self, *, game: str | None = None, start: str | None = None, pieces: Sequence[str] = ()
    ) -> None:
        """Begin a new game, and ask for its pieces one at a time."""
        self._require_still()
        state, setup = self.state, self._setup_for(game, start, pieces)
        # With no start cells, the board is only cleared. The game itself then asks for its pieces.
        placed = setup.game != FREE or setup.start is not None
        state.recorder.conclude(self.now)
        # Pads show nothing of how the last game was cleared away.
        unknown = (setup.sensor == Sensor.TOUCH and not state.has_magnet) or FREE in (
            self.setup.game,
            setup.game,
        )
        hands = (
            physical_position.believing(state.recorder.history, state.sensor_state, {}, self.now)
            if unknown
            else None
        )
        guidance = state.leave_play(hands)
        edits.face(state, guidance, setup)
        state.open(setup, unplayed(setup, self.now, guidance.rotation.degrees), confirmed=placed)
        # A magnet goes by the slots, where each piece lies under its own name.
        names = state.recorder.history.last.cells.keys()
        exactly = state.has_magnet and not unknown and names <= guidance.history.placement(0).cells.keys()
        state.lead_to_game(guidance, Mode.SET_UP, same_game=exactly)

    @_command
    def skip(self) -> None:
        """Take the piece that is asked for as moved, though the sensors did not see it."""
        self._require_still()
        guidance = self.state.guidance
        if guidance is None or not guidance.guide.transfers:
            raise CommandError("no piece is being asked for")
        guidance.guide.skip()
        self.state.end_guidance_if_done()

    @_command
    def answer(self, move: str | None = None, ply: int | None = None) -> None:
        """Settle a question, by default the first, with a move, by default the one on the record."""
        self._require_play()
        asked = [each for each in questions(self.state.recorder.history) if ply in (None, each.ply)]
        if not asked:
            raise CommandError("there is no question to answer")
        named = {text: name for name, text in asked[0].choices.items()}
        edits.correct(
            self.state,
            asked[0].ply,
            self.game.moves[asked[0].ply].move if move is None else named.get(move, move),
        )

    @_command
    def promote(self, kind: str) -> None:
        """Say what the last piece to be promoted became, by name or by letter."""
        self._require_play()
        history = self.state.recorder.history
        for ply in reversed(range(len(self.game.moves))):
            if choices := history.promotions(ply):
                move = next(
                    (move for move, name in choices.items() if kind.lower() in (name, move[-1])), None
                )
                if move is None:
                    raise CommandError(f"{excerpt(kind)} is not one of {', '.join(choices.values())}")
                edits.correct(self.state, ply, move)
                return
        raise CommandError("no piece has been promoted")

    @_command
    def correct(self, ply: int, move: str) -> None:
        """Say what a ply really was, or add one that went unseen. Later readings are decoded again."""
        self._require_play()
        edits.check_ply(ply, self.game)
        edits.correct(self.state, ply, move)

    @_command
    def take_back(self, plies: int = 1) -> None:
        """Strike out the last moves, and guide their pieces back."""
        played = len(self.game.moves)
        if self.state.guidance and self.state.guidance.mode is not Mode.MATCHING:
            self._require_play()
        if not 0 < plies <= played:
            raise CommandError(
                f"1 to {played} plies can be taken back" if played else "no move has been made"
            )
        edits.rewrite(self.state, played - plies)

    @_command
    def set_tags(self, tags: Mapping[str, str]) -> None:
        """Name the players, the event and so on, as PGN does. An empty value removes a tag."""
        for name, value in tags.items():
            if not _TAG_NAME.fullmatch(name) or name.lower() in _OWN_TAGS:
                raise CommandError(f"{excerpt(name)} is no tag that can be set")
            if len(value) > _LONGEST_TAG:
                raise CommandError(f"{name} is longer than {_LONGEST_TAG} characters")
        merged = {name: value.strip() for name, value in {**self.tags, **tags}.items() if value.strip()}
        if len(merged) > _MOST_TAGS:
            raise CommandError(f"a game has at most {_MOST_TAGS} tags")
        recorder, guidance = self.state.recorder, self.state.guidance
        recorder.amend(replace(recorder.stored_game, tags=merged), self.now)
        if guidance and guidance.stored_game.number == recorder.stored_game.number:
            guidance.stored_game = recorder.stored_game

    @_command
    def set_result(self, result: str) -> None:
        """End the game, or with `*` open it again. Before the first move, it is the last game's result."""
        self._require_play()
        recorder = self.state.recorder
        if result not in _RESULTS:
            raise CommandError(f"a result is one of {', '.join(_RESULTS)}")
        if not self.game.moves:
            last = recorder.last_played
            if last is None or not last.game.moves:
                raise CommandError("no move has been made")
            recorder.amend_last_played(
                recorder.closing(replace(last, game=replace(last.game, result=result)), self.now)
            )
        elif result != "*":
            recorder.conclude(self.now)
            ended = replace(recorder.stored_game, game=replace(self.game, result=result))
            recorder.restore(recorder.closing(ended, self.now), self.now)
        elif self.game.result != "*":
            edits.rewrite(self.state, len(self.game.moves))

    @_command
    def take_position(self, fen: str | None = None, turn: str | None = None) -> None:
        """The board is right: keep the game so far, and go on from what stands there as a new one."""
        self._require_still()
        state, stored_game = self.state, self.state.recorder.stored_game
        history = state.guidance.history if state.guidance else state.recorder.history
        if not history.rules:
            raise CommandError("a game with no rules always follows the board")
        if fen is not None:
            setup = replace(history.setup, start=fen)
            game = unplayed(setup, self.now, self.game.rotation)
        else:
            hands = state.guidance.guide.hands if state.guidance else None
            hands = hands or physical_position.after_play(state.recorder, state.sensor_state, self.now)
            setup, game = physical_position.as_it_stands(history, hands, state.sensor_state, turn, self.now)
            if (
                stored_game.begun
                and not state.guidance
                and turn is None
                and game.position == self.game.position
            ):
                raise CommandError("the board matches the game already")
        state.guidance = None
        state.open(setup, game, confirmed=True, follows=stored_game)
        state.recorder.restore(replace(state.recorder.stored_game, begun=True), self.now)

    @_command
    def bring_back(self, piece: str) -> None:
        """In a game with no rules, name a piece that is off. It goes to the cell that fires next."""
        self._require_play()
        recorder = self.state.recorder
        if not isinstance(recorder.follower, FreeFollower):
            raise CommandError(f"in {self.setup.game}, a piece comes back only by a takeback")
        recorder.hear(recorder.follower.wait(self.now) + recorder.follower.bring_back(piece), self.now)

    @_command
    def show_move(self, move: str | None) -> None:
        """Light a move for a player to copy, until the next move is made. None puts it out."""
        if move is None:
            self.state.expected = None
        else:
            self._require_play()
            edits.expect(self.state, len(self.game.moves), move, None)

    @_command
    def review(self, ply: int, game: Game | None = None) -> None:
        """Guide the pieces to the position after so many plies: of `game`, else of the game on show."""
        if game is None:
            edits.review(self.state, ply, self.state.view.stored_game)
        elif game.game == FREE:
            edits.review(self.state, ply, StoredGame(0, setup_of(game, self.state.home), game))
        else:
            edits.review(self.state, ply, StoredGame(0, self._setup_for(game.game, game.start, ()), game))

    @_command
    def review_stored_game(self, ply: int, stored_game: StoredGame) -> None:
        """The same for a stored or imported game, with its number and tags."""
        edits.review(self.state, ply, stored_game)

    @_command
    def end_review(self) -> None:
        """Guide the pieces back to the game in progress."""
        guidance = self.state.guidance
        if guidance is None or guidance.mode is not Mode.REVIEW:
            raise CommandError("no game is being reviewed")
        state, stored_game = self.state, self.state.recorder.stored_game
        if guidance.stored_game.number != stored_game.number:
            self._require_still()
        if not (stored_game.begun or stored_game.confirmed):
            self.state.begin(stored_game.setup, asked_for=True)
            return
        edits.face(state, guidance, stored_game.setup)
        self.state.lead_to_game(guidance, same_game=guidance.stored_game.number == stored_game.number)

    @_command
    def play_from_here(self) -> None:
        """Begin a new game with the moves up to the ply on show. The original is kept."""
        state, guidance = self.state, self.state.guidance
        if guidance is None or guidance.mode is not Mode.REVIEW:
            raise CommandError("review a game first, to choose the ply")
        edits.branch(state, guidance)

    @_command
    def expect(self, ply: int, move: str, player: str) -> None:
        """An opponent has played this at that ply. The table waits for it to be copied, or carried."""
        edits.check_ply(ply, self.game)
        edits.expect(self.state, ply, move, player)

    @_command
    def impose(self, ply: int, moves: Sequence[str], why: str) -> None:
        """Make these the moves from that ply on, and guide the board to match."""
        edits.check_ply(ply, self.game)
        edits.rewrite(self.state, ply, moves, why)

    @_command
    def take_up(self, game: str, start: str | None, moves: Sequence[str], tags: Mapping[str, str]) -> None:
        """Begin a game that is under way elsewhere, unless this is it already."""
        if "GameId" not in tags or tags["GameId"] != self.tags.get("GameId"):
            self._require_still()
            edits.take_up(self.state, self._setup_for(game, start, ()), moves, tags)

    @_command
    def refit(self, home: Setup) -> None:
        """Begin a new game on another board, as only a virtual one can."""
        self._require_still()
        self.state.refit(home)

    def _advance(self, ms: int) -> bool:
        if ms < self.now:
            raise ReadingError(f"time goes back, from {self.now} ms to {ms} ms")
        busy = self.state.advance(ms)
        if busy:
            edits.watch_copy(self.state)
        return busy

    def _setup_for(self, game: str | None, start: str | None, pieces: Sequence[str]) -> Setup:
        home = self.state.home
        if game is None and start is None and not pieces:
            return home
        game = game or (FREE if pieces else home.game if home.game != FREE else "chess")
        size = home.layout.columns, home.layout.rows
        if game == home.game == FREE and not pieces:
            return replace(home, start=start or home.start)
        return replace(home, game=game, start=start, size=size, pieces=tuple(pieces), labels=())

    def _require_play(self) -> None:
        guidance = self.state.guidance
        if guidance:
            doing = {Mode.REVIEW: "end the review", Mode.SET_UP: "finish setting up"}
            raise CommandError(f"{doing.get(guidance.mode, 'make the board match the game')} first")

    def _require_still(self) -> None:
        if self.state.carrying:
            raise CommandError("the magnet is moving pieces: wait for it, or stop it")
