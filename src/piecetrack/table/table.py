"""The public interface of a table: its attributes, its readings, and a method for each command."""

from collections.abc import Mapping, Sequence
from math import inf

from piecetrack.core.errors import ReadingError
from piecetrack.core.readings import Light
from piecetrack.record.clock import Clock
from piecetrack.record.events import Event
from piecetrack.record.game import Game, Move
from piecetrack.record.setup import Setup, checked_cell
from piecetrack.table import edits
from piecetrack.table.commands.clock import PressButton, SetClock
from piecetrack.table.commands.command import TableCommand
from piecetrack.table.commands.editing import EditGame, UndoEdit
from piecetrack.table.commands.games import SetResult, SetTags, TakePosition
from piecetrack.table.commands.moves import Answer, BringBack, Correct, Promote, ShowMove, TakeBack, TakeOff
from piecetrack.table.commands.review import EndReview, PlayFromHere, Review
from piecetrack.table.commands.setting_up import NewGame, SetUp, Skip
from piecetrack.table.commands.start import Start
from piecetrack.table.questions import Question
from piecetrack.table.state import TableState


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

    @property
    def times(self) -> Clock | None:
        """The game's clock at `now`, if it has one."""
        clock = self.state.view.clock
        return clock and clock.at(self.now)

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

    def press(self, ms: int, side: str) -> list[Event]:
        """Take a press of a clock's button, by the side that has just moved."""
        self._advance(ms)
        return self._execute(PressButton, side=side)

    def wait(self, ms: int) -> list[Event]:
        """Say that nothing else was read before `ms`."""
        return self.state.take_events(changed=self._advance(ms))

    def new_game(
        self, *, game: str | None = None, start: str | None = None, pieces: Sequence[str] = ()
    ) -> list[Event]:
        """Keep the game in progress, and wait for the pieces to stand at the start."""
        return self._execute(NewGame, start=Start.validated(game, start, pieces))

    def set_up(
        self, *, game: str | None = None, start: str | None = None, pieces: Sequence[str] = ()
    ) -> list[Event]:
        """Begin a new game, and ask for its pieces one at a time."""
        return self._execute(SetUp, start=Start.validated(game, start, pieces))

    def skip(self, *, piece: str | None = None) -> list[Event]:
        """Take the piece that is asked for as moved. In set-up, one that can't be there starts off."""
        return self._execute(Skip, piece=piece)

    def answer(self, move: str | None = None, ply: int | None = None) -> list[Event]:
        """Settle a question, by default the first, with a move, by default the one on the record."""
        return self._execute(Answer, move=move, ply=ply)

    def promote(self, kind: str, *, ply: int | None = None) -> list[Event]:
        """Say what the last piece to be promoted became, by name or by letter."""
        return self._execute(Promote, kind=kind, ply=ply)

    def correct(
        self, ply: int, move: str, *, replaces: str | None = None, seen_plies: int | None = None
    ) -> list[Event]:
        """Say what a ply really was, or add one that went unseen. Later readings are decoded again."""
        return self._execute(Correct, ply=ply, move=move, replaces=replaces, seen_plies=seen_plies)

    def dropped_by_correction(self, ply: int, move: str) -> tuple[Move, ...]:
        """The later moves that `correct` would take out of the main line. It changes nothing."""
        command = Correct.validated({"ply": ply, "move": move})
        return edits.dropped_by_correction(self.state, command.ply, command.move)

    def choose_main_line(self, variation: int) -> list[Event]:
        """Make `game.variations[variation]` the main line, and guide the pieces to its end."""
        return self._execute(EditGame, game=self.state.recorder.stored_game.number, variation=variation)

    def undo_edit(self) -> list[Event]:
        """Undo the latest edit of the game in progress."""
        return self._execute(UndoEdit, game=self.state.recorder.stored_game.number)

    def take_back(self, plies: int = 1, *, seen_plies: int | None = None) -> list[Event]:
        """Strike out the last moves, and guide their pieces back."""
        return self._execute(TakeBack, plies=plies, seen_plies=seen_plies)

    def set_tags(self, tags: Mapping[str, str]) -> list[Event]:
        """Name the players, the event and so on, as PGN does. An empty value removes a tag."""
        return self._execute(SetTags, tags=tags)

    def set_result(self, result: str) -> list[Event]:
        """End the game with a score, `draw` or the winning side, or with `*` open it again."""
        return self._execute(SetResult, result=result)

    def clock(
        self,
        control: str | None = None,
        *,
        side: str | None = None,
        seconds: int | None = None,
        add_seconds: int | None = None,
        time: str | None = None,
        action: str | None = None,
    ) -> list[Event]:
        """Give a time control or `off`, set or add to a side's time, or `start`, `pause` or `resume`."""
        return self._execute(
            SetClock,
            control=control,
            side=side,
            seconds=seconds,
            add_seconds=add_seconds,
            time=time,
            action=action,
        )

    def take_position(self, fen: str | None = None, turn: str | None = None) -> list[Event]:
        """The board is right: keep the game so far, and go on from what stands there as a new one."""
        return self._execute(TakePosition, fen=fen, turn=turn)

    def bring_back(self, piece: str) -> list[Event]:
        """In a game with no rules, name a piece that is off. It goes to the cell that fires next."""
        return self._execute(BringBack, piece=piece)

    def take_off(self, piece: str) -> list[Event]:
        """In a game with no rules, say that a piece is off the board."""
        return self._execute(TakeOff, piece=piece)

    def show_move(self, move: str | None) -> list[Event]:
        """Light a move for a player to copy, until the next move is made. None puts it out."""
        return self._execute(ShowMove, move=move)

    def review(self, ply: int, game: Game | None = None, *, variation: int | None = None) -> list[Event]:
        """Guide the pieces to the position after so many plies: of `game`, else of the game on show."""
        return self._execute(Review, ply=ply, game=game, variation=variation)

    def end_review(self) -> list[Event]:
        """Guide the pieces back to the game in progress."""
        return self._execute(EndReview)

    def play_from_here(self) -> list[Event]:
        """Begin a new game with the moves up to the ply on show. The original is kept."""
        return self._execute(PlayFromHere)

    def _execute(self, command: type[TableCommand], /, **arguments: object) -> list[Event]:
        command.validated(arguments).execute(self.state)
        return self.state.take_events(changed=True)

    def _advance(self, ms: int) -> bool:
        if ms < self.now:
            raise ReadingError(f"time goes back, from {self.now} ms to {ms} ms")
        busy = self.state.advance(ms)
        if busy:
            edits.check_expected_move(self.state)
        return busy
