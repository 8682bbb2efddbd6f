"""The plug-in for playing on Lichess: getting a game, and the commands that a player has in one."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping, Sequence
from math import inf

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.client import CLOSED, LichessClient
from piecetrack.plugins.lichess.commands import (
    AcceptChallenge,
    ChallengeAi,
    ClaimVictory,
    DeclineChallenge,
    JoinLichessGame,
    LeaveLichessGame,
    OfferDraw,
    OfferTakeback,
    Resign,
    SeekGame,
)
from piecetrack.plugins.lichess.game_sync import GameSync
from piecetrack.plugins.lichess.known_moves import KnownMoves
from piecetrack.plugins.lichess.lobby import MOST_LISTINGS, Listing, Lobby
from piecetrack.plugins.lichess.remote import SIDES
from piecetrack.plugins.lichess.seek import Seek
from piecetrack.plugins.lichess.tasks import BackgroundTasks
from piecetrack.plugins.lichess.timing import Timing
from piecetrack.plugins.lichess.validation import checked_id, token_from_environment
from piecetrack.server.plugin import Handlers, Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update

_CLOCK_LIMIT = 180
"""The most minutes on a clock, and the most seconds of increment."""
_GAME_ID_LENGTH = 8
"""A player's own address for a game has four more characters."""
_MOST_ANNOUNCED_GAMES = 3
"""More new games than this share one message."""


class LichessPlugin(Plugin):
    """Plays for the account of `LICHESS_TOKEN`. While it has no game, it joins any with a running clock.

    Making one raises `PiecetrackError` if the token or the address is unfit.
    """

    name = "Lichess connection"

    def __init__(self, session: Session, url: str, timing: Timing | None = None) -> None:
        self._session = session
        self._client = LichessClient(url, token_from_environment(), timing or Timing())
        self._tasks = BackgroundTasks()
        self._lobby = Lobby(session, self._client, self._tasks)
        self._game: GameSync | None = None
        """The game that is followed, or the last that was."""
        self._seek: Seek | None = None
        self._known_moves = KnownMoves(session.store.folder, session.notify)
        self._seen_games: deque[str] = deque(maxlen=10 * MOST_LISTINGS)
        """The ids of games that have been joined or announced. Only the user can have one joined now."""
        self._has_stopped = False

    @property
    def playing(self) -> bool:
        """From the start of a seek or a game, until its last move has been copied and its result set."""
        return self._is_seeking or bool(self._game and not self._game.has_stopped)

    def commands(self) -> Handlers:
        return {
            JoinLichessGame: self._join,
            AcceptChallenge: self._accept,
            DeclineChallenge: self._decline,
            SeekGame: self._seek_game,
            ChallengeAi: self._challenge_ai,
            OfferDraw: self._offer_draw,
            OfferTakeback: self._offer_takeback,
            Resign: self._resign,
            ClaimVictory: self._claim_victory,
            LeaveLichessGame: self._leave,
        }

    async def start(self) -> None:
        await self._known_moves.load()
        await self._client.open()

    async def run(self) -> None:
        self._lobby.start()
        self._tasks.start(self._watch_lobby())
        self._tasks.start(self._known_moves.keep_saved())
        await self._tasks.raise_first_error()

    def on_update(self, update: Update) -> None:
        if self._game:
            self._game.wake()

    def status(self) -> Mapping[str, object]:
        live_game, now = self._live_game, time.monotonic()
        remote = self._game.remote if self._game and not self._game.has_stopped else None
        offers = {kind for side, kind in remote.offers if side == remote.opponent_side} if remote else set()
        status = {
            "text": self._summary(),
            "playing": self.playing,
            "seeking": self._is_seeking,
            "side": remote.side if remote else None,
            "clocks": remote.clocks(now) if remote else None,
            "draw_offered": bool(live_game and "draw" in offers),
            "takeback_offered": bool(live_game and "takeback" in offers),
            "can_claim": bool(live_game and live_game.stream.claimable_at <= now),
            "games": _as_json(self._lobby.games),
            "challenges": _as_json(self._lobby.challenges),
        }
        return {"lichess": status}

    async def stop(self) -> None:
        self._has_stopped = True
        self._lobby.close()
        self._end_seek_and_game()
        await self._tasks.cancel_all()
        await self._client.close()
        await self._known_moves.save()

    async def _join(self, command: JoinLichessGame) -> None:
        if command.game is not None:
            await self._join_by_id(command.game)
        else:
            await self._join_by_id(self._live_game.id if self._live_game else await self._lobby.only_game())

    async def _accept(self, command: AcceptChallenge) -> None:
        challenge_id = await self._challenge_id(command.challenge)
        self._require_idle()
        listing = self._lobby.challenges.get(challenge_id)
        if listing and not listing.is_playable:
            raise CommandError("that game can't be played on this board, because of its variant or its speed")
        await self._client.request("POST", f"/api/challenge/{challenge_id}/accept")
        await self._lobby.wait_for_game(challenge_id)  # a rematch is created only after the answer
        await self._join_by_id(challenge_id)

    async def _decline(self, command: DeclineChallenge) -> None:
        challenge_id = await self._challenge_id(command.challenge)
        await self._client.request("POST", f"/api/challenge/{challenge_id}/decline")
        self._session.notify("You have declined the challenge")

    async def _seek_game(self, command: SeekGame) -> None:
        minutes, increment = command.minutes, command.increment
        _check_clock(minutes, increment)
        await self._lobby.require_connection()
        self._require_idle()
        form = {"time": str(minutes), "increment": str(increment), "rated": str(command.rated).lower()}
        seek = self._seek = Seek(self._session, self._client, self._tasks, form)
        await seek.wait_until_posted()
        if seek.is_open:
            self._session.notify(f"Seeking a {minutes}+{increment} game on Lichess. `lichess leave` cancels")

    async def _challenge_ai(self, command: ChallengeAi) -> None:
        if not 1 <= command.level <= 8:
            raise CommandError("the levels of the Lichess AI are 1 to 8")
        if command.colour not in (*SIDES, "random"):
            raise CommandError("your colour is white, black or random")
        form = {"level": str(command.level), "color": command.colour}
        if command.minutes is not None:
            _check_clock(command.minutes, command.increment)
            form |= {"clock.limit": str(60 * command.minutes), "clock.increment": str(command.increment)}
        self._require_idle()
        answer = await self._client.request("POST", "/api/challenge/ai", form)
        if game_id := self._client.sanitize(answer.get("id")):
            await self._join_by_id(game_id)

    async def _offer_draw(self, command: OfferDraw) -> None:
        await self._require_game().send_offer("draw", yes=command.yes)

    async def _offer_takeback(self, command: OfferTakeback) -> None:
        await self._require_game().send_offer("takeback", yes=command.yes)

    async def _resign(self, _: Resign) -> None:
        await self._post_to_game("resign")

    async def _claim_victory(self, _: ClaimVictory) -> None:
        await self._post_to_game("claim-victory")
        self._session.notify("You have claimed the win")

    async def _leave(self, _: LeaveLichessGame) -> None:
        if not self.playing:
            raise CommandError("there is no Lichess game or seek to leave")
        if game := self._live_game:
            self._session.notify(f"Lichess game {game.id} is no longer followed. It goes on there")
        elif self._is_seeking:
            self._session.notify("The seek is cancelled")
        self._end_seek_and_game()

    @property
    def _is_seeking(self) -> bool:
        return bool(self._seek and self._seek.is_open)

    @property
    def _live_game(self) -> GameSync | None:
        return self._game if self._game and self._game.is_live else None

    def _summary(self) -> str:
        game = self._game
        remote = game.remote if game else None
        if self._is_seeking:
            return "Seeking a game on Lichess."
        if game and not game.has_stopped:
            if game.stream.error:
                return f"Reconnecting to game {game.id}: {game.stream.error}."
            if remote is None:
                return f"Joining game {game.id}."
            if remote.is_over:
                return f"The game is over, {remote.outcome}: make the board match it."
            whose = "your" if remote.is_own_turn else "their"
            is_due = remote.is_own_turn and remote.first_move_due_at < inf
            warning = " Lichess ends the game unless you make your first move soon." if is_due else ""
            return f"You play {remote.side} against {remote.opponent}, and it is {whose} move.{warning}"
        if self._lobby.error:
            return f"Not connected: {self._lobby.error}."
        if remote and remote.is_over:
            return f"The game against {remote.opponent} is over: {remote.outcome}."
        return "Connected to Lichess." if self._lobby.attempted.is_set() else "Connecting to Lichess."

    async def _challenge_id(self, given: str | None) -> str:
        return await self._lobby.only_challenge() if given is None else checked_id(given, "challenge")

    async def _post_to_game(self, action: str) -> None:
        await self._client.request("POST", f"/api/board/game/{self._require_game().id}/{action}")

    def _require_game(self) -> GameSync:
        if self._live_game is None:
            raise CommandError("no Lichess game is being played")
        return self._live_game

    def _require_idle(self) -> None:
        if self._is_seeking or self._live_game:
            raise CommandError("finish or leave the present Lichess game or seek first")

    def _end_seek_and_game(self) -> None:
        if self._seek:
            self._seek.close()
        if self._game:
            self._game.stop()

    async def _join_by_id(self, game_id: str) -> None:
        game_id = checked_id(game_id, "game")[:_GAME_ID_LENGTH]
        is_new = game_id not in self._seen_games
        game = self._follow(game_id)
        try:
            await game.wait_until_joined()
        except CommandError:
            if is_new and game.has_stopped and game.remote is None and game_id in self._seen_games:
                self._seen_games.remove(game_id)  # it may be about to begin, and is then joined
                self._lobby.changed.set()
            raise

    def _follow(self, game_id: str) -> GameSync:
        if self._has_stopped:
            raise CommandError(CLOSED)
        if live_game := self._live_game:
            if live_game.id != game_id:
                raise CommandError(f"finish or leave Lichess game {live_game.id} first")
            return live_game
        if game_id not in self._seen_games:
            self._seen_games.append(game_id)
        if self._game:
            self._game.stop()
        listing = self._lobby.games.get(game_id)
        side = listing.side if listing else None
        game = self._game = GameSync(
            self._session, self._client, self._tasks, self._known_moves, game_id, side
        )
        if self._seek:  # only now, so that `playing` is never false in between
            self._seek.close()
        self._session.plugin_status_changed()
        return game

    async def _watch_lobby(self) -> None:
        while await self._lobby.changed.wait():
            # More games may be about to be listed, and one of them may be on the table already.
            await asyncio.sleep(self._client.timing.event_replay)
            self._lobby.changed.clear()
            self._join_or_announce_new_games()

    def _join_or_announce_new_games(self) -> None:
        games = self._lobby.games
        new = [game_id for game_id in games if game_id not in self._seen_games]
        self._seen_games.extend(new)
        if not self._live_game and (chosen := self._game_to_join(new)):
            new.remove(self._follow(chosen).id)
        if len(new) > _MOST_ANNOUNCED_GAMES:
            self._session.notify(f"{len(new)} games are running on Lichess: `lichess join ID` takes one up")
            return
        for game_id in new:
            listing = games[game_id]
            advice = (
                f"`lichess join {game_id}` takes it up" if listing.is_playable else "it can't be played here"
            )
            self._session.notify(f"{listing.description} is running on Lichess: {advice}")

    def _game_to_join(self, new: Sequence[str]) -> str | None:
        """A correspondence game can wait, so it is joined unasked only if it is on the table already."""
        games, on_table = self._lobby.games, self._session.update.stored_game.tags.get("GameId")
        playable = [game_id for game_id in new if games[game_id].is_playable]
        urgent = [game_id for game_id in playable if not games[game_id].is_correspondence]
        return on_table if on_table in (urgent or playable) else next(iter(urgent), None)


def _as_json(listings: Mapping[str, Listing]) -> list[dict[str, object]]:
    return [
        {"id": key, "text": each.description, "playable": each.is_playable} for key, each in listings.items()
    ]


def _check_clock(minutes: int, increment: int) -> None:
    if not (0 <= minutes <= _CLOCK_LIMIT and 0 <= increment <= _CLOCK_LIMIT and minutes + increment):
        raise CommandError(
            f"a clock has up to {_CLOCK_LIMIT} minutes, and up to {_CLOCK_LIMIT} seconds of increment"
        )
