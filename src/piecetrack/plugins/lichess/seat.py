"""A Lichess account's place at the table: getting a game, and what a player can do in one."""

import threading
import time
from collections.abc import Callable, Mapping

from piecetrack.core.errors import CommandError
from piecetrack.plugins.lichess.access import checked_id
from piecetrack.plugins.lichess.bridge import ThreadBridge
from piecetrack.plugins.lichess.client import Client, Pace
from piecetrack.plugins.lichess.lobby import Entry, Lobby
from piecetrack.plugins.lichess.match import Match, Surroundings
from piecetrack.plugins.lichess.remote import SIDES
from piecetrack.plugins.lichess.seek import Seek
from piecetrack.server.update import Update

_LONGEST = 180
"""Minutes on a clock, and seconds of increment."""
_PARTING_SECONDS = 1


class Seat:
    """A face of the runner. While it is free, it joins any game that the account begins.

    `say` and `changed` are called from any thread. The commands block, and raise `CommandError`.
    """

    def __init__(
        self,
        url: str,
        token: str,
        session: ThreadBridge,
        say: Callable[[str], None],
        changed: Callable[[], None],
        pace: Pace | None = None,
    ) -> None:
        self._client = Client(url, token, pace or Pace())
        self._around = Surroundings(self._client, session, say, changed)
        self._lock = threading.RLock()
        self._match: Match | None = None
        self._seek: Seek | None = None
        self._known: set[str] = set()
        """Games that are joined only if the user asks."""
        self._news, self._closed = threading.Event(), threading.Event()
        self._lobby = Lobby(self._client, say, self._lobby_changed)
        self._lobby.stream.thread.start()
        threading.Thread(target=self._watch, name="lichess lobby", daemon=True).start()

    def __call__(self, update: Update) -> None:
        self._around.update = update
        if match := self._match:
            match.wake.set()

    @property
    def playing(self) -> bool:
        """Until the last move has been copied and the result set."""
        return self._seeking or bool(self._match and not self._match.ended)

    def status(self) -> dict[str, object]:
        match, now = self._match, time.monotonic()
        remote = match.remote if match and not match.ended else None
        offers = {what for side, what in remote.offers if side == remote.other} if remote else set()
        live = bool(match and match.is_live)
        return {
            "text": self._summary(),
            "playing": self.playing,
            "seeking": self._seeking,
            "side": remote.side if remote else None,
            "clocks": remote.clocks(now) if remote else None,
            "draw_offered": live and "draw" in offers,
            "takeback_offered": live and "takeback" in offers,
            "can_claim": bool(live and match and match.claim_at <= now),
            "games": _listed(self._lobby.games),
            "challenges": _listed(self._lobby.challenges),
        }

    def join(self, game: str | None = None) -> None:
        if game is None and self._match and self._match.is_live:
            game = self._match.id
        # A player's own address for a game has four more characters.
        name = self._only("running game") if game is None else checked_id(game, "game")[:8]
        match = self._follow(name)
        if not (match.begun.wait(2 * self._client.pace.request) or match.remote):
            raise CommandError(f"{match.trouble or 'Lichess does not answer'}. It is tried again")
        if match.ended and match.trouble:
            raise CommandError(match.trouble)

    def accept(self, challenge: str | None = None) -> None:
        name = self._only("challenge") if challenge is None else checked_id(challenge, "challenge")
        self._require_free()
        if name in self._lobby.challenges and not self._lobby.challenges[name].playable:
            raise CommandError("that game can't be played on this board, because of its variant or its speed")
        self._client.request("POST", f"/api/challenge/{name}/accept")
        self.join(name)

    def decline(self, challenge: str | None = None) -> None:
        name = self._only("challenge") if challenge is None else checked_id(challenge, "challenge")
        self._client.request("POST", f"/api/challenge/{name}/decline")

    def seek(self, minutes: int = 10, increment: int = 0, rated: bool = False) -> None:
        _check_clock(minutes, increment)
        self._lobby.require()
        form = {"time": str(minutes), "increment": str(increment), "rated": str(rated).lower()}
        with self._lock:
            self._require_free()
            seek = self._seek = Seek(self._client, form, self._around.say, self._around.changed)
        seek.open()
        if seek.is_open:
            self._around.say(f"Seeking a {minutes}+{increment} game on Lichess. `lichess leave` cancels")
        self._around.changed()

    def challenge_ai(
        self, level: int = 3, colour: str = "white", minutes: int | None = None, increment: int = 0
    ) -> None:
        if not 1 <= level <= 8:
            raise CommandError("the levels of the Lichess AI are 1 to 8")
        if colour not in (*SIDES, "random"):
            raise CommandError("your colour is white, black or random")
        form = {"level": str(level), "color": colour}
        if minutes is not None:
            _check_clock(minutes, increment)
            form |= {"clock.limit": str(60 * minutes), "clock.increment": str(increment)}
        self._require_free()
        if game := self._client.text(self._client.request("POST", "/api/challenge/ai", form).get("id")):
            self.join(game)

    def draw(self, yes: bool = True) -> None:
        self._act(f"draw/{'yes' if yes else 'no'}")

    def takeback(self, yes: bool = True) -> None:
        self._act(f"takeback/{'yes' if yes else 'no'}")

    def resign(self) -> None:
        self._act("resign")

    def claim(self) -> None:
        self._act("claim-victory")

    def leave(self) -> None:
        """Cancel the seek, or stop following the game, which goes on at Lichess."""
        match = self._match
        if not self.playing:
            raise CommandError("there is no Lichess game or seek to leave")
        if match and match.is_live:
            self._around.say(f"Lichess game {match.id} is no longer followed. It goes on there")
        self._vacate()

    def close(self) -> None:
        self._closed.set()
        self._news.set()
        self._lobby.stream.close()
        self._vacate()
        self._lobby.stream.thread.join(_PARTING_SECONDS)
        self._client.close()

    @property
    def _seeking(self) -> bool:
        return bool(self._seek and self._seek.is_open)

    def _summary(self) -> str:
        match = self._match
        if self._seeking:
            return "Seeking a game on Lichess."
        if match and not match.ended:
            remote = match.remote
            if match.trouble:
                return f"Reconnecting to game {match.id}: {match.trouble}."
            if remote is None:
                return f"Joining game {match.id}."
            if remote.is_over:
                return f"The game is over, {remote.ending}: make the board match it."
            turn = "your" if remote.mover(len(remote.moves)) == remote.side else "their"
            return f"You play {remote.side} against {remote.opponent}, and it is {turn} move."
        if self._lobby.trouble:
            return f"Not connected: {self._lobby.trouble}."
        if match and match.remote and match.remote.is_over:
            return f"The game against {match.remote.opponent} is over: {match.remote.ending}."
        return "Connected to Lichess." if self._lobby.tried.is_set() else "Connecting to Lichess."

    def _act(self, action: str) -> None:
        match = self._match
        if not (match and match.is_live):
            raise CommandError("no Lichess game is being played")
        match.act(action)

    def _only(self, what: str) -> str:
        self._lobby.require()
        self._closed.wait(self._lobby.stream.opened_at + self._client.pace.replay - time.monotonic())
        entries = self._lobby.challenges if what == "challenge" else self._lobby.games
        if len(entries) != 1:
            choices = "; ".join(f"{name}: {entry.text}" for name, entry in entries.items())
            raise CommandError(
                f"say which {what}, by its id: {choices}" if entries else f"there is no {what}"
            )
        return next(iter(entries))

    def _require_free(self) -> None:
        if self._seeking or (self._match and self._match.is_live):
            raise CommandError("finish or leave the present Lichess game or seek first")

    def _vacate(self) -> None:
        with self._lock:
            if self._seek:
                self._seek.close()
            if self._match:
                self._match.stop()

    def _follow(self, name: str) -> Match:
        with self._lock:
            old, entry = self._match, self._lobby.games.get(name)
            if self._closed.is_set():
                raise CommandError("the connection to Lichess has been closed")
            if old and old.is_live:
                if old.id != name:
                    raise CommandError(f"finish or leave Lichess game {old.id} first")
                return old
            self._known.add(name)
            if old:
                old.stop()
            match = self._match = Match(self._around, name, entry.side if entry else None)
            if self._seek:  # only now, so that `playing` never lapses
                self._seek.close()
            match.start()
        self._around.changed()
        return match

    def _lobby_changed(self) -> None:
        self._news.set()
        self._around.changed()

    def _watch(self) -> None:
        while self._news.wait() and not self._closed.wait(self._client.pace.replay):
            self._news.clear()
            with self._lock:
                if self._closed.is_set():
                    return
                games, update = self._lobby.games, self._around.update
                new = [name for name in games if name not in self._known]
                self._known.update(new)
                playable = [name for name in new if games[name].playable]
                if playable and not (self._match and self._match.is_live):
                    resumed = update.stored_game.tags.get("GameId", "") if update else ""
                    new.remove(self._follow(resumed if resumed in playable else playable[0]).id)
            for name in new:
                how = f"`lichess join {name}` takes it up" if name in playable else "it can't be played here"
                self._around.say(f"{games[name].text} is running on Lichess: {how}")


def _listed(entries: Mapping[str, Entry]) -> list[dict[str, str]]:
    return [{"id": name, "text": entry.text} for name, entry in entries.items()]


def _check_clock(minutes: int, increment: int) -> None:
    if not (0 <= minutes <= _LONGEST and 0 <= increment <= _LONGEST and minutes + increment):
        raise CommandError(f"a clock has up to {_LONGEST} minutes, and up to {_LONGEST} seconds of increment")
