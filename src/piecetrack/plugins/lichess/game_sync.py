"""Keeping the table and one Lichess game in step, by carrying out the steps that `reconcile` chooses."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf

from piecetrack.core.errors import CommandError, PiecetrackError
from piecetrack.games import rules_for
from piecetrack.plugins.lichess.client import NO_ANSWER, LichessClient
from piecetrack.plugins.lichess.deadlines import Deadlines
from piecetrack.plugins.lichess.game_stream import GameStream
from piecetrack.plugins.lichess.known_moves import KnownMoves
from piecetrack.plugins.lichess.move_sender import MoveSender
from piecetrack.plugins.lichess.offers import Offers
from piecetrack.plugins.lichess.reconcile import (
    AdoptMoves,
    AwaitAnswer,
    ExpectReply,
    RecordResult,
    SendMove,
    SyncStep,
    reconcile,
)
from piecetrack.plugins.lichess.remote import SIDES, RemoteGame
from piecetrack.plugins.lichess.tasks import BackgroundTasks, wait_for_event
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table.commands.editing import EditGame
from piecetrack.table.commands.for_plugins import ExpectMove, JoinGame, ReplaceMoves, SetAutomaticTags
from piecetrack.table.commands.moves import ShowMove
from piecetrack.table.state import TableState

_log = logging.getLogger(__name__)

_TAGS = ("White", "Black", "Site", "GameId")


class GameSync:
    """Puts a Lichess game on the table and follows it, from when it is made until it is stopped.

    It stops by itself once the result is recorded, or the table goes on to another game.
    """

    def __init__(
        self,
        session: Session,
        client: LichessClient,
        tasks: BackgroundTasks,
        known: KnownMoves,
        game_id: str,
        side: str | None,
    ) -> None:
        self.id = game_id
        self.has_stopped = False
        self._session, self._client = session, client
        self._stop_reason: str | None = None
        self._joined = asyncio.Event()
        """Set once the game is on the table, or never will be."""
        self._changed = asyncio.Event()
        self._number = 0
        """The game's number in the journal, once it is on the table."""
        self._last_step: object = None
        """The last step that was carried out, with the state that led to it."""
        self.stream = GameStream(
            session,
            client,
            tasks,
            game_id,
            side,
            on_state=self._on_state,
            on_change=self.wake,
            on_refused=self.stop,
        )
        self._sender = MoveSender(session, client, self.stream, game_id, known)
        self._offers = Offers(session, client, self.stream, game_id)
        self._deadlines = Deadlines(session, self.stream)
        self.stream.connection.start()
        tasks.start(self._run())

    @property
    def remote(self) -> RemoteGame | None:
        """None until Lichess has sent the game."""
        return self.stream.game

    @property
    def is_live(self) -> bool:
        """Whether it is followed, and is not over on Lichess."""
        return not (self.has_stopped or (self.remote and self.remote.is_over))

    def wake(self) -> None:
        """Compare the table with Lichess again, since one of them has changed."""
        self._changed.set()

    async def wait_until_joined(self) -> None:
        """Raises `CommandError` if the game can't be followed, or Lichess is slow to send it."""
        if not (await wait_for_event(self._joined, 2 * self._client.timing.request_timeout) or self.remote):
            raise CommandError(f"{self.stream.error or NO_ANSWER}. It is tried again")
        if self._stop_reason:
            raise CommandError(self._stop_reason)

    async def send_offer(self, kind: str, *, yes: bool) -> None:
        """Make, accept or decline an offer of a `draw` or a `takeback`."""
        if yes and kind == "takeback":
            self._sender.expect_takeback()
        await self._offers.send(kind, yes=yes)
        self.wake()

    def stop(self, reason: str | None = None) -> None:
        """Stop following the game. A `reason` is shown to the user."""
        if not self.has_stopped:
            self.has_stopped, self._stop_reason = True, reason
            self.stream.connection.close()
            self.wake()
            if reason:
                self._session.notify(f"Lichess game {self.id} is not followed: {reason}")
            self._joined.set()
            self._session.plugin_status_changed()

    def _on_state(self, previous: RemoteGame | None, game: RemoteGame, requested_at: float | None) -> None:
        self._sender.on_state(previous, game, requested_at)
        self._offers.on_state(previous, game, requested_at)

    async def _run(self) -> None:
        try:
            while not (self.has_stopped or self._session.is_stopping):
                self._changed.clear()
                if self.remote and not self._number and not self._session.update.view.carrying:
                    await self._put_on_table(self.remote)
                await self._take_step()
                await wait_for_event(self._changed, self._run_timers())
        except PiecetrackError as error:
            self.stop(str(error))
        finally:
            self.stop()
            with suppress(PiecetrackError):
                await self._session.change(self._clean_up)

    def _run_timers(self) -> float | None:
        """Do what has fallen due. Returns the seconds until more does, if anything will."""
        now = time.monotonic()
        due_at = min(each.run_timers(now) for each in (self._sender, self._offers, self._deadlines))
        return None if due_at == inf else due_at - now

    async def _put_on_table(self, remote: RemoteGame) -> None:
        values = (*(remote.names[side] for side in SIDES), f"{self._client.url}/{self.id}", self.id)
        tags = dict(zip(_TAGS, values, strict=True))

        def join(state: TableState) -> None:
            JoinGame(game=remote.game, start=remote.start, moves=remote.moves, tags=tags).execute(state)
            self._number = state.recorder.stored_game.number

        await self._session.change(join)
        if not self.has_stopped:
            self._session.notify(f"Lichess game {self.id}: you play {remote.side} against {remote.opponent}")
            self._joined.set()

    def _is_this_game(self, stored_game: StoredGame) -> bool:
        remote = self.remote
        # The number is not enough: a game with no move yet hands it on to whatever replaces it.
        return (
            remote is not None
            and (stored_game.number, stored_game.game.game) == (self._number, remote.game)
            and stored_game.game.start == rules_for(remote.game, remote.start).fen
        )

    def _next_step(self, update: Update) -> SyncStep | None:
        # While nothing can be stored, the update is out of date.
        if self.remote is None or update.storage_error or self.has_stopped:
            return None
        return reconcile(
            update.stored_game.game.moves,
            self.remote,
            update.view.mode,
            settled=update.view.settled,
            has_pending_move=self._sender.has_pending_move,
            removal_reason=self._sender.removal_reason,
        )

    async def _take_step(self) -> None:
        update, remote = self._session.update, self.remote
        if remote is None or not self._number:
            return
        if not self._is_this_game(update.stored_game):
            await self._on_other_game(remote)
            return
        step = self._next_step(update)
        if isinstance(step, SendMove):
            san = update.stored_game.game.moves[step.ply].text
            await self._sender.send(step.move, san, lambda: self._is_next_step(step))
            return
        # Each change to the table brings another update, which must not bring the same change again.
        step_in_state = step, _moves_of(update.stored_game), remote.moves, update.view.mode
        if step_in_state == self._last_step:
            return
        self._last_step = step_in_state
        if step:
            _log.debug("Lichess game %s: %r", self.id, step)
        match step:
            case AwaitAnswer(ply):
                question = "".join(each.text for each in update.view.questions if each.ply == ply)
                self._session.notify(f"The move is not sent to Lichess until you answer: {question}")
            case ExpectReply(ply, move):
                await self._change_table(
                    update, ExpectMove(ply=ply, move=move, player=remote.opponent).execute
                )
            case AdoptMoves(ply, moves, reason):
                if await self._change_table(update, lambda state: _replace_moves(state, ply, moves, reason)):
                    self._sender.on_record_agrees(remote)
                    self._last_step = None
                    self.wake()
            case RecordResult(result):
                if await self._change_table(update, lambda state: _set_result(state, result)):
                    self.stop()

    def _is_next_step(self, step: SyncStep) -> bool:
        update = self._session.update
        return self._is_this_game(update.stored_game) and self._next_step(update) == step

    async def _change_table(self, update: Update, action: Callable[[TableState], object]) -> bool:
        """Whether the action was applied. It is dropped if the record has changed since that update."""

        def apply_if_unchanged(state: TableState) -> bool:
            stored_game = state.recorder.stored_game
            if _moves_of(stored_game) != _moves_of(update.stored_game) or not self._is_this_game(stored_game):
                return False
            action(state)
            return True

        try:
            is_applied = await self._session.change(apply_if_unchanged)
        except PiecetrackError as error:
            self._session.notify(f"The table can't follow the game on Lichess: {error}")
            return False
        if not is_applied:
            self._last_step = None
        return is_applied

    async def _on_other_game(self, remote: RemoteGame) -> None:
        """The table has gone on to another game. If this one is over, it still gets its result."""
        if not remote.is_over:
            self.stop("the table has gone on to another game. `lichess join` takes it up again")
            return

        def set_late_result(state: TableState) -> None:
            last_played = state.recorder.last_played
            if last_played and self._is_this_game(last_played) and remote.result != "*":
                EditGame(game=last_played.number, result=remote.result).execute(state)

        with suppress(PiecetrackError):
            await self._session.change(set_late_result)
        self.stop()

    def _clean_up(self, state: TableState) -> None:
        """Stop showing the opponent's reply, and keep a game with no move from handing its tags on."""
        stored_game = state.recorder.stored_game
        if stored_game.tags.get("GameId") != self.id:
            return
        ShowMove(move=None).execute(state)
        if not stored_game.game.moves:
            SetAutomaticTags(tags=dict.fromkeys(_TAGS, "")).execute(state)
        elif self.remote and stored_game.game.result == "*":  # it may have ended with a move still to copy
            _set_result(state, self.remote.result)


def _moves_of(stored_game: StoredGame) -> list[str]:
    return [move.move for move in stored_game.game.moves]


def _replace_moves(state: TableState, ply: int, moves: tuple[str, ...], reason: str) -> None:
    ShowMove(move=None).execute(state)
    ReplaceMoves(ply=ply, moves=moves, why=reason).execute(state)


def _set_result(state: TableState, result: str) -> None:
    if state.recorder.stored_game.game.moves and result != "*":
        EditGame(game=state.recorder.stored_game.number, result=result).execute(state)
