"""Joins a `UciDialogue` to a session, by carrying out the steps that an `Agreement` chooses."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from piecetrack.core.errors import PiecetrackError
from piecetrack.games.protocol import EMPTY
from piecetrack.plugins.uci.agreement import (
    Agreement,
    AskPlayer,
    BoardLeftGame,
    CopyMove,
    MatchProgram,
    OfferMove,
    OpenGame,
    TableStep,
)
from piecetrack.plugins.uci.dialogue import DialogueListener, UciDialogue
from piecetrack.plugins.uci.messages import ProgramMessages
from piecetrack.plugins.uci.program_game import ProgramGame
from piecetrack.server.plugin import Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table import physical_position
from piecetrack.table.commands.for_plugins import ExpectMove, JoinGame, ReplaceMoves, SetAutomaticTags
from piecetrack.table.commands.moves import Answer, ShowMove
from piecetrack.table.commands.setting_up import NewGame
from piecetrack.table.commands.start import Start
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState

_log = logging.getLogger(__name__)

_WAIT_FOR_GO_SECONDS = 0.25
"""A position with no `go` is acted on after this long. A `go ponder` would have made it a guess."""
_WAIT_FOR_SCAN_SECONDS = 1.5
"""How long a board that has come back has to say what changed meanwhile, such as the rest of a castling."""
_LONG_IN_HAND_SECONDS = 10.0
"""A piece that is off the board for this long may well stand where no sensor reads it."""
_UNNAMED = "The program"

_Change = Callable[[TableState], None]


class UciPlugin(Plugin, DialogueListener):
    """Gives the table the program's moves, and the program the player's."""

    name = "link to the chess program"

    def __init__(self, session: Session, dialogue: UciDialogue) -> None:
        self._session, self._dialogue = session, dialogue
        self.messages = ProgramMessages(dialogue.tell)
        self._address: str | None = None
        self._agreement = Agreement(session.update.stored_game)
        self._is_current = False
        """Whether the agreement has the dialogue's position, and no move has been sent for it."""
        self._timer: asyncio.TimerHandle | None = None
        self._standing_move: str | None = None
        """The move that is sure and settled, though it may still have the option `ExtraWait` to sit out."""
        self._offer_timer: asyncio.TimerHandle | None = None
        self._in_hand: str | None = None
        """The piece whose absence alone keeps the program waiting. No prompt speaks of that."""
        self._hand_timer: asyncio.TimerHandle | None = None
        self._has_lost_board = False
        self._scan_timer: asyncio.TimerHandle | None = None
        self._changes: asyncio.Queue[_Change] = asyncio.Queue()
        self._last_step: object = None
        """With the state that led to it. A change brings an update, which must not bring it again."""
        self._sent: str | None = None
        """The text of the move last sent, while the record has it and the program has not replied."""
        self._named: int | None = None
        """The last game in whose tags the opponent was named."""

    def show_address(self, line: str) -> None:
        """Tell the user where the page is: now, and with each question."""
        self._address = line
        self._dialogue.tell(line)

    async def run(self) -> None:
        """Changes that are waiting together make one update, so that no prompt in between is told."""
        while True:
            first = await self._changes.get()
            with suppress(PiecetrackError):  # the table has stopped
                await self._session.change(partial(self._make_changes, first), urgent=True)

    async def stop(self) -> None:
        """The program must not be left waiting for an engine that can no longer answer."""
        self._forget_position()
        self._session.stop()

    def on_update(self, update: Update) -> None:
        self._watch_connection(update)
        record = ProgramGame.of(update.stored_game.game)
        is_changed = self._agreement.is_on(update.stored_game) and not record.begins_with(
            self._agreement.game
        )
        if self._sent and is_changed:
            sent, self._sent = self._sent, None
            self._say(f"The program has been sent {sent}. To change that, take it back in the program")
        self._take_step()

    def on_new_game(self) -> None:
        self._forget_position()
        self._agreement.is_new_game = True
        self._changes.put_nowait(ShowMove(move=None).execute)

    def on_position(self) -> None:
        self._forget_position()
        self._timer = asyncio.get_running_loop().call_later(_WAIT_FOR_GO_SECONDS, self.on_go)

    def on_ponder(self) -> None:
        self._forget_position()

    def on_go(self) -> None:
        position = self._dialogue.position
        if position and not self._is_current:
            self._forget_position()
            self._agreement.take_position(position, self._session.update.stored_game)
            self._is_current = True
            self._changes.put_nowait(ShowMove(move=None).execute)
        self._changes.put_nowait(lambda _: self.messages.repeat())
        self._last_step = None
        self._take_step()

    def on_sent(self, move: str) -> None:
        game, number = self._agreement.game, self._agreement.number
        board = game.board()
        self._agreement.game, self._is_current = game.then(move), False
        self._sent = board.san(board.parse_uci(move))
        if self._dialogue.opponent and number != self._named:
            self._named, name = number, self._dialogue.opponent
            self._changes.put_nowait(
                lambda state: self._name(state, "Black" if board.turn else "White", name)
            )

    def on_confirm(self) -> None:
        ply = len(self._agreement.game.moves)
        if self._is_current and any(each.ply == ply for each in self._session.update.view.questions):
            self._change(Answer(ply=ply).execute)

    def on_option(self) -> None:
        self._take_step()

    def _watch_connection(self, update: Update) -> None:
        def go_on() -> None:
            self._has_lost_board = False
            self._take_step()

        for report in update.connection_reports:
            if self._scan_timer:
                self._scan_timer.cancel()
            if not report.connected:
                self._has_lost_board = True
            elif self._has_lost_board:
                self._scan_timer = asyncio.get_running_loop().call_later(_WAIT_FOR_SCAN_SECONDS, go_on)

    def _watch_hand(self) -> None:
        def remind() -> None:
            if self._dialogue.request and not self._has_lost_board:
                self._say(
                    f"Nothing is sent while the {figure.label} from {figure.cell} is off the board. "
                    "If you have put it down, centre it on its square, or enter the move on the page"
                )

        view = self._session.update.view
        is_explained = view.settled or view.fixes or view.unfinished or view.mode is not Mode.PLAY
        in_hand = view.in_hand if self._is_current and self._dialogue.request and not is_explained else None
        if in_hand == self._in_hand:
            return
        self._in_hand = in_hand
        if self._hand_timer:
            self._hand_timer.cancel()
        if in_hand:
            figure = next(each for each in view.figures if each.name == in_hand)
            self._hand_timer = asyncio.get_running_loop().call_later(_LONG_IN_HAND_SECONDS, remind)

    def _forget_position(self) -> None:
        self._is_current, self._sent = False, None
        self._watch_hand()
        self._offer(None)
        if self._timer:
            self._timer.cancel()

    def _take_step(self) -> None:
        update, dialogue, agreement = self._session.update, self._dialogue, self._agreement
        self._watch_hand()
        if not (self._is_current and (dialogue.request or agreement.is_due)):
            self._offer(None)
            return
        view, table, step = update.view, update.stored_game, None
        if not (update.storage_error or view.carrying):  # while nothing can be stored, the view is stale
            settled = view.settled and not self._has_lost_board
            step = agreement.next_step(update, settled=settled)
        self._offer(step.move if isinstance(step, OfferMove) else None)
        step_in_state = step, table.number, ProgramGame.of(table.game), view.mode, dialogue.always_queen
        if step_in_state == self._last_step:
            return
        self._last_step = step_in_state
        _log.debug("next step: %r", step)
        match step:
            case OpenGame() | CopyMove() | MatchProgram():
                self._change(lambda state: self._apply(step, state))
            case AskPlayer(ply):
                question = next(each for each in view.questions if each.ply == ply)
                if question.is_promotion and dialogue.always_queen:
                    self._change(Answer(ply=ply, move=f"{table.game.moves[ply].move[:4]}q").execute)
                else:
                    self._ask(question.text, table.game.moves[ply].text)
            case BoardLeftGame(reason):
                self._say(reason)

    def _offer(self, move: str | None) -> None:
        def end_wait() -> None:
            self._offer_timer = None
            self._take_step()

        if move != self._standing_move:
            if self._offer_timer:
                self._offer_timer.cancel()
            seconds, loop = self._dialogue.extra_wait_ms / 1000, asyncio.get_running_loop()
            self._offer_timer = loop.call_later(seconds, end_wait) if move and seconds else None
            self._standing_move = move
        self._dialogue.offer(None if self._offer_timer else move)

    def _ask(self, question: str, recorded: str) -> None:
        """The question comes last, since some programs show only an engine's latest message."""
        if self._address:
            self._dialogue.tell(self._address)
        self._dialogue.tell(f"Answer on the page, or press the option ConfirmMove to send {recorded}")
        self._say(f"The move is not sent until you answer: {question}")

    def _say(self, text: str) -> None:
        """Later, so that no listener is called from within an update."""
        asyncio.get_running_loop().call_soon(self._session.notify, text)

    def _change(self, action: _Change) -> None:
        """Have the table changed, unless by then the record or the program's game is another."""
        seen, game = self._session.update.stored_game, self._agreement.game

        def change_if_wanted(state: TableState) -> None:
            table = state.recorder.stored_game
            is_same = table.number == seen.number and ProgramGame.of(table.game) == ProgramGame.of(seen.game)
            if is_same and self._agreement.game is game:
                action(state)
            else:
                self._last_step = None

        self._changes.put_nowait(change_if_wanted)

    def _make_changes(self, first: _Change, state: TableState) -> None:
        for change in first, *(self._changes.get_nowait() for _ in range(self._changes.qsize())):
            try:
                change(state)
            except PiecetrackError as error:
                self._say(f"The table can't follow the program: {error}")

    def _apply(self, step: TableStep, state: TableState) -> None:
        match step:
            case OpenGame(game):
                _open(game, state)
                self._agreement.number = state.recorder.stored_game.number
            case CopyMove(ply, move):
                ExpectMove(ply=ply, move=move, player=self._dialogue.opponent or _UNNAMED).execute(state)
                self._agreement.is_due = False
            case MatchProgram(ply, moves, reason):
                ShowMove(move=None).execute(state)
                ReplaceMoves(ply=ply, moves=moves, why=reason).execute(state)
                if state.guidance:  # the way there may lead through the start, and that begins no other game
                    state.guidance.reviewed = True

    def _name(self, state: TableState, tag: str, name: str) -> None:
        """Never in place of a name that the players gave."""
        table = state.recorder.stored_game
        if self._agreement.is_on(table) and table.tags.get(tag, "?") == "?":
            with suppress(PiecetrackError):  # the game has too many tags
                SetAutomaticTags(tags={tag: name}).execute(state)


def _open(game: ProgramGame, state: TableState) -> None:
    """A game at its start waits for its pieces, either way round. One that is under way is guided to."""
    start = Start(game.game, game.start)
    if len(game.moves) <= 1:
        NewGame(start=start).execute(state)
        return
    last, was_waiting = state.recorder.stored_game, state.view.mode is Mode.WAITING
    tags = state.recorder.next_tags(last) if last.is_played or "GameId" in last.tags else last.tags
    JoinGame(game=game.game, start=game.start, moves=game.moves, tags=tags).execute(state)
    if was_waiting and state.guidance:  # then the pieces are unknown, and may have been set up for this game
        wanted = physical_position.as_recorded(state.recorder.history, state.sensor_state)
        if _reads_as(wanted, state):
            state.guide_from(wanted, Mode.MATCHING)


def _reads_as(pieces: dict[str, int], state: TableState) -> bool:
    """Whether the sensors show these pieces on their cells, and no others."""
    history, grid = state.recorder.history, state.sensor_state.grid
    states = physical_position.piece_states_of(history)
    read = {cell: reading for cell, reading in enumerate(grid) if reading != EMPTY}
    return read == {cell: states[history.last.kinds[piece]] for piece, cell in pieces.items()}
