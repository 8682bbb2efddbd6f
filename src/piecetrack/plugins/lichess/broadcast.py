"""Pushing a table's games to a broadcast round as they grow."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from piecetrack.core.errors import PiecetrackError
from piecetrack.formats.pgn import game_to_pgn
from piecetrack.games import CHESS
from piecetrack.plugins.lichess.access import checked_id, token_from_environment
from piecetrack.plugins.lichess.bridge import ThreadBridge
from piecetrack.plugins.lichess.client import Client, Json, Pace, RateLimitError, mapping
from piecetrack.plugins.lichess.roster import Roster
from piecetrack.record.stored_game import StoredGame, voided
from piecetrack.server.plugin import Plugin
from piecetrack.server.session import Session
from piecetrack.server.update import Update

_MOST_GAMES = 100
_PARTING_SECONDS = 3
_SLOWEST_SECONDS = 8


class Broadcaster:
    """A face of the runner. It only notes what it is shown, and a thread of its own pushes that."""

    def __init__(
        self,
        url: str,
        token: str,
        round_id: str,
        earlier: Callable[[], Sequence[StoredGame]],
        folder: Path,
        say: Callable[[str], None],
        pace: Pace | None = None,
    ) -> None:
        self._round = checked_id(round_id, "round")
        self._roster = Roster(folder, round_id)
        try:
            self._roster.load()
        except OSError as error:
            raise PiecetrackError(f"{self._roster.path} can't be read: {error.strerror}") from None
        self._client = Client(url, token, pace or Pace())
        self._earlier, self._say = earlier, say
        self._lock = threading.Lock()
        self._wake, self._closing = threading.Event(), threading.Event()
        # Shared with the table's thread:
        self._news: dict[int, StoredGame] = {}
        self._inherited: StoredGame | None = None
        self._current: StoredGame | None = None
        self._connected_at: float | None = None
        # The pusher's own:
        self._stored_games: dict[int, StoredGame] = {}
        self._read_before = 0
        self._texts: dict[int, tuple[StoredGame, str]] = {}
        self._pushed = ""
        self._gap = self._client.pace.between_pushes
        self._progress = "waiting for a move"
        self._troubles: list[str] = []
        self._behind = False
        self._thread = threading.Thread(target=self._run, name="lichess broadcast", daemon=True)
        self._thread.start()

    def __call__(self, update: Update) -> None:
        with self._lock:
            self._current = update.stored_game
            self._inherited = self._inherited or update.stored_game
            if self._connected_at is None and update.connection.connected:
                self._connected_at = time.monotonic()
            self._news |= {
                stored_game.number: stored_game
                for stored_game in (update.last_played, update.stored_game)
                if stored_game
            }
        self._wake.set()

    def status(self) -> str:
        return f"Broadcast {self._round}: {'; '.join(self._troubles) or self._progress}"

    def close(self) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        self._wake.set()
        self._thread.join(_PARTING_SECONDS)
        if self._behind:
            self._say(f"Broadcast {self._round} is behind: run with it again to push the rest")

    def _run(self) -> None:
        pace, failures = self._client.pace, 0
        while True:
            last = self._closing.is_set()
            self._wake.clear()
            try:
                pushed, failures = self._push(), 0
            except PiecetrackError as error:
                if isinstance(error, RateLimitError):
                    self._gap = min(2 * self._gap, _SLOWEST_SECONDS)
                if not last:
                    self._report([f"{error}. The games are kept, and the push is tried again"])
                self._closing.wait(max(pace.retry(failures), self._client.embargo))
                failures += 1
            else:
                self._closing.wait(self._gap if pushed else 0)
                if not self._closing.is_set():
                    self._wake.wait(pace.catch_up)
            if last:
                self._client.close()
                return

    def _push(self) -> bool:
        self._gather()
        members = [
            stored_game
            for number, stored_game in sorted(self._stored_games.items())
            if number in self._roster.ids
        ]
        # Lichess matches games by order as well, so all go every time.
        stored_games = [stored_game for stored_game in members if stored_game.game.game in CHESS][
            -_MOST_GAMES:
        ]
        text = "".join(map(self._pgn, stored_games))
        if not text or (text == self._pushed and not self._behind):
            return False
        self._behind = True
        troubles = self._save_roster()
        answer = self._client.request("POST", f"/api/broadcast/round/{self._round}/push", text=text)
        self._pushed, self._behind = text, False
        self._progress = (
            f"game {stored_games[-1].number} is pushed up to ply {len(stored_games[-1].game.moves)}"
        )
        self._report(troubles + self._complaints(stored_games, answer))
        return True

    def _gather(self) -> None:
        with self._lock:
            news, self._news = self._news, {}
            inherited, current, connected_at = self._inherited, self._current, self._connected_at
        if inherited is None or current is None:
            return
        self._stored_games |= news
        for number, stored_game in self._stored_games.items():
            if number > current.number and stored_game.game.moves:  # a false start
                self._stored_games[number] = voided(stored_game)
        if self._read_before != current.number:
            # A game may have ended, or come and gone, between two bulletins.
            if min([inherited.number, *self._roster.ids]) < current.number:
                stored = self._earlier()
                self._stored_games |= {
                    stored_game.number: stored_game
                    for stored_game in stored
                    if stored_game.number < current.number
                }
            self._read_before = current.number
        # A game left unfinished is resumed at first, and put away if the board then shows the start.
        waited = connected_at is not None and time.monotonic() - connected_at > self._client.pace.catch_up
        goes_on = waited and current.number == inherited.number and current.game.result == "*"
        for number, stored_game in self._stored_games.items():
            played_on = len(stored_game.game.moves) != len(inherited.game.moves)
            is_new = number > inherited.number or (number == inherited.number and (goes_on or played_on))
            if is_new and stored_game.game.moves and stored_game.game.game in CHESS:
                self._roster.add(number)

    def _pgn(self, stored_game: StoredGame) -> str:
        written, text = self._texts.get(stored_game.number, (None, ""))
        if written is not stored_game:
            name = self._roster.ids[stored_game.number]
            players = {side: _player(side, stored_game.tags.get(side, "")) for side in ("White", "Black")}
            # A site of its own keeps it from being taken for another board's game with the same opening.
            tags = {"Site": f"piecetrack {name}", **stored_game.tags, **players, "GameId": name}
            text = game_to_pgn(stored_game.game, tags)
            self._texts[stored_game.number] = stored_game, text
        return text

    def _save_roster(self) -> list[str]:
        try:
            self._roster.save()
        except OSError as error:
            return [f"{self._roster.path} can't be written ({error.strerror}), so a restart may double games"]
        return []

    def _complaints(self, stored_games: Sequence[StoredGame], answer: Json) -> list[str]:
        games = answer.get("games")
        if not isinstance(games, list):
            return []
        whole = len(games) == len(stored_games)
        complaints = [] if whole else [f"Lichess lists {len(games)} of the {len(stored_games)} games pushed"]
        for stored_game, game in zip(stored_games, games, strict=False):
            if error := self._client.text(mapping(game).get("error")):
                complaints.append(
                    f"Lichess rejected {f'game {stored_game.number}' if whole else 'one'}: {error}"
                )
        return complaints

    def _report(self, troubles: list[str]) -> None:
        before, self._troubles = self._troubles, troubles
        for trouble in troubles:
            if trouble not in before:
                self._say(f"Broadcast {self._round}: {trouble}")
        if before and not troubles:
            self._say(f"Broadcast {self._round} is up to date again")


def _player(side: str, name: str) -> str:
    """Lichess removes names of one character and `unknown`, and then drops the game."""
    if name.lower() in ("", "?", "unknown"):
        return side
    return name if len(name) > 1 else f"{side} {name}"


class BroadcastPlugin(Plugin):
    name = "broadcast"

    def __init__(
        self, session: Session, url: str, round_id: str, folder: Path, pace: Pace | None = None
    ) -> None:
        say = ThreadBridge(session).say
        self._broadcaster = Broadcaster(
            url, token_from_environment(), round_id, session.store.games, folder, say, pace
        )

    def on_update(self, update: Update) -> None:
        self._broadcaster(update)

    def status(self) -> dict[str, object]:
        return {"broadcast": self._broadcaster.status()}

    async def stop(self) -> None:
        await asyncio.to_thread(self._broadcaster.close)
