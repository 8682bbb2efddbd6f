"""Keeping the table and one Lichess game in step."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from piecetrack.core.errors import PiecetrackError
from piecetrack.games import rules_for
from piecetrack.plugins.lichess.bridge import ThreadBridge
from piecetrack.plugins.lichess.client import (
    Client,
    Json,
    LichessError,
    RateLimitError,
    RefusedError,
    mapping,
)
from piecetrack.plugins.lichess.reconcile import Ask, Expect, Finish, Impose, Send, Step, reconcile
from piecetrack.plugins.lichess.remote import SIDES, RemoteGame, described, updated
from piecetrack.plugins.lichess.stream import Stream
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.update import Update
from piecetrack.table.commands.for_plugins import ExpectMove, JoinGame, ReplaceMoves
from piecetrack.table.commands.games import SetResult, SetTags
from piecetrack.table.commands.moves import ShowMove
from piecetrack.table.state import TableState

_TAKEN_BACK = "The move was taken back on Lichess"
_TAGS = ("White", "Black", "Site", "GameId")


@dataclass
class Surroundings:
    client: Client
    session: ThreadBridge
    say: Callable[[str], None]
    changed: Callable[[], None]
    update: Update | None = None


@dataclass
class _Flight:
    """A move that was sent, and is not yet in the server's list."""

    before: tuple[str, ...]
    answered_at: float = inf
    if_absent: str | None = None
    """Why it must come off the record, if a stream opened after the answer lacks it. None: send it again."""


class Match:
    """The stream's thread notes what the server says. Another acts on it, and on the table's bulletins."""

    def __init__(self, around: Surroundings, game_id: str, side: str | None) -> None:
        self.id = game_id
        self.remote: RemoteGame | None = None
        self.trouble: str | None = None
        self.claim_at = inf
        self.ended = False
        self.begun = threading.Event()
        """Set once the game is on the table, or never will be."""
        self.wake = threading.Event()
        self._around, self._client, self._side = around, around.client, side
        self._lock = threading.Lock()
        self._flight: _Flight | None = None
        self._struck: str | None = None
        self._look_again_at = self._hold_until = 0.0
        self._number = 0
        self._done: object = None
        self._stream = Stream(self._client, f"/api/board/game/stream/{game_id}", self._hear, self._lost)
        self.thread = threading.Thread(target=self._run, name="lichess game", daemon=True)

    @property
    def is_live(self) -> bool:
        return not (self.ended or (self.remote and self.remote.is_over))

    def start(self) -> None:
        self._stream.thread.start()
        self.thread.start()

    def act(self, action: str) -> None:
        self._client.request("POST", f"/api/board/game/{self.id}/{action}")
        if action == "takeback/yes":  # the shorter list may not be pushed
            self._stream.refresh()

    def stop(self, trouble: str | None = None) -> None:
        if not self.ended:
            self.trouble, self.ended = trouble, True
            self._stream.close()
            self.wake.set()
            if trouble:
                self._around.say(f"Lichess game {self.id} is not followed: {trouble}")
            self.begun.set()
            self._around.changed()

    def _hear(self, message: Json) -> None:
        kind, text = message.get("type"), self._client.text
        if kind == "gameFull":
            self._side = self._side or self._side_in(message)
            self._take(described(message, self._side, text), fresh=True)
        elif kind == "gameState" and self.remote:
            self._take(updated(self.remote, message, text), fresh=False)
        elif kind == "opponentGone":
            seconds, gone = message.get("claimWinInSeconds"), bool(message.get("gone"))
            if gone and self.claim_at == inf:
                self._around.say("The opponent has left. If they stay away, `lichess claim` wins the game")
            known = gone and isinstance(seconds, int) and abs(seconds) < 10**6
            self.claim_at = time.monotonic() + message["claimWinInSeconds"] if known else inf
        else:
            return
        self.wake.set()
        self._around.changed()

    def _side_in(self, full: Json) -> str:
        players = {side: mapping(full.get(side)) for side in SIDES}
        sides = [side for side in SIDES if "aiLevel" not in players[side]]
        if len(sides) > 1:
            sides = [side for side in SIDES if players[side].get("id") == self._client.account()]
        if not sides:
            raise RefusedError("this account does not play in it")
        return sides[0]

    def _take(self, new: RemoteGame, *, fresh: bool) -> None:
        with self._lock:
            old, self.remote, flight = self.remote, new, self._flight
            if old and new.moves[: len(old.moves)] != old.moves:
                self._struck = _TAKEN_BACK
            if flight and (new.moves != flight.before or new.is_over):
                self._flight = None
            elif flight and fresh and self._stream.opened_at >= flight.answered_at:
                self._flight, self._struck = None, flight.if_absent
            self._look_again_at = time.monotonic() + self._client.pace.catch_up
        say = self._around.say
        if self.trouble and not self.ended:
            self.trouble = None
            say(f"Lichess game {self.id} is followed again")
        if new.is_over:
            self._stream.close()
            say(f"The game on Lichess is over: {new.ending}")
            return
        for side, offer in sorted(new.offers - (old.offers if old else frozenset())):
            if side == new.other:
                what = "offers a draw" if offer == "draw" else "asks for a takeback"
                say(f"{new.opponent} {what}: `lichess {offer}` accepts, `lichess {offer} no` declines")

    def _lost(self, error: LichessError) -> None:
        if isinstance(error, RefusedError):
            self.stop(str(error))
            return
        before, self.trouble = self.trouble, str(error)
        if not before:
            self._around.say(f"Lichess game {self.id}: {error}. Reconnecting; any clock there runs on")
        self._around.changed()

    def _run(self) -> None:
        try:
            while not self.ended:
                self.wake.clear()
                update = self._around.update
                if self.remote and not self._number and not (update and update.view.carrying):
                    self._take_up(self.remote)
                self._advance()
                self.wake.wait(self._patience())
        except PiecetrackError as error:
            self.stop(str(error))
        finally:
            self.stop()
            with suppress(PiecetrackError):
                self._around.session.order(self._tidy)

    def _patience(self) -> float | None:
        """Do what has fallen due, and say how long it is until more does."""
        now, remote = time.monotonic(), self.remote
        deadlines = [at for at in (self._hold_until, self.claim_at) if now < at < inf]
        if self.claim_at <= now:
            self._around.changed()
        if remote and not remote.is_over and (self._flight or (remote.side, "takeback") in remote.offers):
            if now >= self._look_again_at:
                self._look_again_at = now + self._client.pace.silence
                self._stream.refresh()
            deadlines.append(self._look_again_at)
        # A hold that ran out since the last look must not be slept through.
        if 0 < self._hold_until <= now:
            self._hold_until = 0
            return 0
        return min(deadlines) - now if deadlines else None

    def _take_up(self, remote: RemoteGame) -> None:
        values = (*(remote.names[side] for side in SIDES), f"{self._client.url}/{self.id}", self.id)
        tags = dict(zip(_TAGS, values, strict=True))

        def take_up(state: TableState) -> None:
            if self.ended:
                return
            JoinGame(game=remote.game, start=remote.start, moves=remote.moves, tags=tags).execute(state)
            self._number = state.recorder.stored_game.number

        self._around.session.order(take_up).result()
        if not self.ended:
            self._around.say(f"Lichess game {self.id}: you play {remote.side} against {remote.opponent}")
            self.begun.set()

    def _is_ours(self, stored_game: StoredGame) -> bool:
        remote = self.remote
        # A game with no move yet hands its number and tags on to whatever replaces it.
        return (
            remote is not None
            and (stored_game.number, stored_game.game.game) == (self._number, remote.game)
            and stored_game.game.start == rules_for(remote.game, remote.start).fen
        )

    def _step(self, update: Update) -> Step | None:
        with self._lock:
            remote, in_flight, struck = self.remote, self._flight is not None, self._struck
        if remote is None or update.storage_error or self.ended:  # in trouble, the view is out of date
            return None
        moves, view = update.stored_game.game.moves, update.view
        return reconcile(moves, remote, view.mode, settled=view.settled, in_flight=in_flight, struck=struck)

    def _advance(self) -> None:
        update, remote = self._around.update, self.remote
        if update is None or remote is None or not self._number:
            return
        if not self._is_ours(update.stored_game):
            self._part(remote)
            return
        step = self._step(update)
        if isinstance(step, Send):
            self._send(step, update)
            return
        # Every order brings another bulletin, which must not bring the same order.
        done = step, [move.move for move in update.stored_game.game.moves], remote.moves, update.view.mode
        if done == self._done:
            return
        self._done = done
        match step:
            case Ask(ply):
                asked = "".join(each.text for each in update.view.questions if each.ply == ply)
                self._around.say(f"The move is not sent to Lichess until you answer: {asked}")
            case Expect(ply, move):
                self._order(update, ExpectMove(ply=ply, move=move, player=remote.opponent).execute)
            case Impose(ply, moves, why):
                if self._order(update, lambda state: _replace(state, ply, moves, why)):
                    with self._lock:
                        self._struck = None if self.remote is remote else self._struck and why
                    self._done = None
                    self.wake.set()
            case Finish(result):
                if self._order(update, lambda state: _finish(state, result)):
                    self.stop()

    def _order(self, update: Update, order: Callable[[TableState], object]) -> bool:
        """Whether it was obeyed. It is dropped if the record has changed since that bulletin."""
        obeyed = False

        def guarded(state: TableState) -> None:
            nonlocal obeyed
            names = [
                [move.move for move in game.moves]
                for game in (state.recorder.stored_game.game, update.stored_game.game)
            ]
            obeyed = names[0] == names[1] and self._is_ours(state.recorder.stored_game) and not self.ended
            if obeyed:
                order(state)

        try:
            self._around.session.order(guarded).result()
        except PiecetrackError as error:
            self._around.say(f"The table can't follow the game on Lichess: {error}")
            return False
        self._done = self._done if obeyed else None
        return obeyed

    def _send(self, step: Send, update: Update) -> None:
        client, text = self._client, update.stored_game.game.moves[step.ply].text
        if time.monotonic() < self._hold_until:
            return
        with client.turn:
            # Another request may have kept it waiting, so the last word is the latest bulletin's.
            remote, latest = self.remote, self._around.update or update
            if not (remote and self._is_ours(latest.stored_game) and self._step(latest) == step):
                return
            with self._lock:
                if self.remote is not remote:
                    return
                flight = self._flight = _Flight(remote.moves)
            wait = 0.0
            try:
                self.act(f"move/{step.move}")
            except RateLimitError as error:
                self._flight, self._hold_until = None, time.monotonic() + client.embargo
                self._around.say(f"{text} is not sent yet. {error}")
                return
            except RefusedError as error:
                flight.if_absent = f"Lichess refused {text}"
                self._around.say(f"{text} was not played. {error}")
            except LichessError as error:
                self._hold_until = time.monotonic() + client.pace.first_retry
                self._around.say(f"{text} may not have arrived: {error}. If it did not, it is sent again")
            else:
                flight.if_absent, wait = _TAKEN_BACK, client.pace.catch_up
        with self._lock:
            flight.answered_at = time.monotonic()
            self._look_again_at = flight.answered_at + wait

    def _part(self, remote: RemoteGame) -> None:
        if not remote.is_over:
            self.stop("the table has gone on to another game. `lichess join` takes it up again")
            return

        def late_result(state: TableState) -> None:
            last = state.recorder.last_played
            fits = last and self._is_ours(last) and remote.result != "*"
            if fits:
                SetResult(result=remote.result).execute(state)

        with suppress(PiecetrackError):
            self._around.session.order(late_result).result()
        self.stop()

    def _tidy(self, state: TableState) -> None:
        """No reply is to be waited for, and a game with no move must not hand its names on to the next."""
        stored_game = state.recorder.stored_game
        if stored_game.tags.get("GameId") != self.id:
            return
        ShowMove(move=None).execute(state)
        if not stored_game.game.moves:
            SetTags(tags=dict.fromkeys(_TAGS, "")).execute(state)
        elif self.remote and stored_game.game.result == "*":  # it may have ended with a move still to copy
            _finish(state, self.remote.result)


def _replace(state: TableState, ply: int, moves: tuple[str, ...], why: str) -> None:
    ShowMove(move=None).execute(state)
    ReplaceMoves(ply=ply, moves=moves, why=why).execute(state)


def _finish(state: TableState, result: str) -> None:
    if state.recorder.stored_game.game.moves and result != "*":
        SetResult(result=result).execute(state)
