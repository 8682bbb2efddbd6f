"""Draw offers and takebacks: making and answering them, and telling the player what becomes of them.

Lichess answers 200 even when it ignores an offer, and sends no state when a draw is declined. So if the
game's stream shows nothing soon after a request, the game is fetched again.
"""

import time
from dataclasses import dataclass
from math import inf

from piecetrack.plugins.lichess.client import LichessClient
from piecetrack.plugins.lichess.game_stream import GameStream
from piecetrack.plugins.lichess.remote import RemoteGame
from piecetrack.server.session import Session


@dataclass(frozen=True)
class _Wording:
    name: str
    theirs: str
    ours: str
    when_ignored: str


_WORDINGS = {
    "draw": _Wording(
        "draw offer",
        "offers a draw",
        "You have offered a draw",
        "to its AI, before both sides have moved, soon after another, or where the rules forbid one",
    ),
    "takeback": _Wording(
        "request for a takeback",
        "asks for a takeback",
        "You have asked for a takeback",
        "before both sides have moved, in a tournament, soon after a refusal, or if a player has them off",
    ),
}


@dataclass
class _Request:
    """One whose effect the stream has not shown yet. Its times are by `time.monotonic`."""

    is_offer: bool
    answered_at: float = inf
    fetch_at: float = inf


class Offers:
    """The offers of one game. A kind is `draw` or `takeback`."""

    def __init__(self, session: Session, client: LichessClient, stream: GameStream, game_id: str) -> None:
        self._notify, self._client, self._stream, self._id = session.notify, client, stream, game_id
        self._requests: dict[str, _Request] = {}
        """The latest of each kind."""

    async def send(self, kind: str, *, yes: bool) -> None:
        """Make or accept an offer, or decline one."""
        game, name = self._stream.game, _WORDINGS[kind].name
        is_answer = game is not None and (game.opponent_side, kind) in game.offers
        is_withdrawal = game is not None and (game.side, kind) in game.offers and kind == "takeback"
        request = self._requests[kind] = _Request(is_offer=yes and not is_answer)
        await self._client.request("POST", f"/api/board/game/{self._id}/{kind}/{'yes' if yes else 'no'}")
        request.answered_at = time.monotonic()
        # After a refusal no state may come, and meanwhile the page still shows the offer.
        request.fetch_at = request.answered_at + self._client.timing.grace_period / (1 if yes else 3)
        if is_answer:
            self._notify(f"You have {'accepted' if yes else 'declined'} the {name}")
        elif not (yes or is_withdrawal):
            self._notify(f"There is no {name} to decline")

    def on_state(self, previous: RemoteGame | None, game: RemoteGame, requested_at: float | None) -> None:
        """Take a state from the `GameStream`."""
        if game.is_over:
            self._requests.clear()
            return
        before = previous.offers if previous else frozenset()
        taken_back = max(len(previous.moves) - len(game.moves), 0) if previous else 0
        if taken_back:
            self._requests.pop("takeback", None)
            self._notify(f"Lichess has taken back {taken_back} move{'s' * (taken_back > 1)}")
        for side, kind in sorted(game.offers ^ before):
            self._requests.pop(kind, None)
            wording, is_new = _WORDINGS[kind], (side, kind) in game.offers
            if is_new and side == game.side:
                self._notify(wording.ours)
            elif is_new:
                advice = f"`lichess {kind}` accepts, `lichess {kind} no` declines"
                self._notify(f"{game.opponent} {wording.theirs}: {advice}")
            elif side == game.side and not taken_back:
                self._notify(f"Your {wording.name} no longer stands")
        for kind, request in list(self._requests.items()):
            if requested_at is not None and requested_at >= request.answered_at:
                del self._requests[kind]
                if request.is_offer:
                    self._notify(_why_nothing_changed(game, kind))

    def run_timers(self, now: float) -> float:
        """Fetch the game again if that is due. Returns when there is next something to do, or infinity."""
        for request in self._requests.values():
            if request.fetch_at <= now:
                request.fetch_at = inf
                self._stream.connection.reconnect()
        return min((request.fetch_at for request in self._requests.values()), default=inf)


def _why_nothing_changed(game: RemoteGame, kind: str) -> str:
    wording = _WORDINGS[kind]
    if (game.side, kind) in game.offers:
        return f"Your {wording.name} still stands"
    return f"Lichess has not passed on your {wording.name}. It passes on none {wording.when_ignored}"
