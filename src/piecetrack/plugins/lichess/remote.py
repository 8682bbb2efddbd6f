"""A game as Lichess has it, parsed from its stream, with the moves in the table's notation."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import inf

import chess

from piecetrack.plugins.lichess.client import JsonObject, LichessError, RefusedError, as_object

SIDES = ("white", "black")
VARIANTS = {"standard": "chess", "fromPosition": "chess", "chess960": "chess960"}
"""The table's name for each Lichess variant that it can play."""
_UNTIMED_MS = 2**31 - 1
"""What Lichess gives as the time left in a game with no clock."""
_IN_PROGRESS = ("created", "started")
_NO_RESULT = ("aborted", "noStart", "unknownFinish")
_STATUS_NAMES = {
    "mate": "checkmate",
    "resign": "resignation",
    "timeout": "a player left",
    "outoftime": "time ran out",
    "noStart": "never begun",
    "insufficientMaterialClaim": "insufficient material",
}


@dataclass(frozen=True)
class RemoteGame:
    """One state of a Lichess game."""

    game: str
    """`chess` or `chess960`."""
    start: str | None
    """A FEN, or None for the usual start."""
    names: Mapping[str, str]
    """The players, by side."""
    side: str
    """The side that the account plays."""
    moves: tuple[str, ...] = ()
    status: str = "started"
    winner: str | None = None
    offers: frozenset[tuple[str, str]] = frozenset()
    """Each is a side, and `draw` or `takeback`."""
    times_ms: Mapping[str, int] = field(default_factory=dict)
    """The time that each side had left at `received_at`. Empty if there is no clock."""
    received_at: float = 0
    """By `time.monotonic`."""
    first_move_due_at: float = inf
    """When Lichess ends the game, unless the side to move has made its first move. By the same clock."""

    @property
    def opponent_side(self) -> str:
        return SIDES[self.side == "white"]

    @property
    def opponent(self) -> str:
        return self.names[self.opponent_side]

    @property
    def is_over(self) -> bool:
        return self.status not in _IN_PROGRESS

    @property
    def is_own_turn(self) -> bool:
        return self.side_to_move(len(self.moves)) == self.side

    @property
    def result(self) -> str:
        if self.winner:
            return "1-0" if self.winner == "white" else "0-1"
        return "*" if self.status in _IN_PROGRESS + _NO_RESULT else "1/2-1/2"

    @property
    def outcome(self) -> str:
        """The result and its cause, such as `1-0 (checkmate)`."""
        how = _STATUS_NAMES.get(self.status, self.status)
        return how if self.result == "*" else f"{self.result} ({how})"

    def side_to_move(self, ply: int) -> str:
        black_begins = self.start is not None and self.start.split()[1] == "b"
        return SIDES[(ply + black_begins) % 2]

    def clocks(self, now: float) -> dict[str, object] | None:
        """Each side's milliseconds, the side whose clock is `running`, and any for a `first_move`."""
        if not self.times_ms:
            return None
        # They start once both sides have moved.
        running = None if self.is_over or len(self.moves) < 2 else self.side_to_move(len(self.moves))
        spent = int(1000 * (now - self.received_at))
        left = {side: max(ms - spent * (side == running), 0) for side, ms in self.times_ms.items()}
        first_move = {}
        if self.first_move_due_at < inf and not self.is_over:
            first_move[self.side_to_move(len(self.moves))] = int(1000 * max(self.first_move_due_at - now, 0))
        return {**left, "running": running, "first_move": first_move}


def parse_game_full(full: JsonObject, side: str, sanitize: Callable[[object], str]) -> RemoteGame:
    """From a `gameFull` line. `sanitize` makes the server's text safe to show."""
    variant = str(as_object(full.get("variant")).get("key", "standard"))
    if variant not in VARIANTS:
        raise RefusedError(f"the game is {sanitize(variant)}, and only chess and Chess960 can be followed")
    game, fen = VARIANTS[variant], str(full.get("initialFen", "startpos"))
    try:
        fen = _board(game, None if fen == "startpos" else fen).fen()
    except ValueError:
        raise RefusedError("the game starts from a position that can't be read") from None
    start = None if game == "chess" and fen == chess.STARTING_FEN else fen
    names = {each: player_name(as_object(full.get(each)), sanitize) for each in SIDES}
    return apply_game_state(RemoteGame(game, start, names, side), as_object(full.get("state")), sanitize)


def apply_game_state(game: RemoteGame, state: JsonObject, sanitize: Callable[[object], str]) -> RemoteGame:
    """The game after a `gameState` line, which lists all of its moves."""
    board = _board(game.game, game.start)
    try:
        for name in state["moves"].split():
            board.push(board.parse_uci(name))  # which takes castling in either spelling
    except (ValueError, KeyError, AttributeError):
        raise LichessError("Lichess sent moves that can't be played") from None
    times_ms = {side: state.get(f"{side[0]}time") for side in SIDES}
    timed = {side: ms for side, ms in times_ms.items() if isinstance(ms, int) and abs(ms) < _UNTIMED_MS}
    status, now = str(state.get("status", "started")), time.monotonic()
    return replace(
        game,
        moves=tuple(move.uci() for move in board.move_stack),
        status=status if status in _IN_PROGRESS else sanitize(status),
        winner=state["winner"] if state.get("winner") in SIDES else None,
        offers=frozenset((s, o) for s in SIDES for o in ("draw", "takeback") if state.get(s[0] + o)),
        times_ms=timed if len(timed) == len(SIDES) else {},
        received_at=now,
        first_move_due_at=now + _seconds_for_first_move(as_object(state.get("expiration"))),
    )


def player_name(player: JsonObject, sanitize: Callable[[object], str]) -> str:
    level = player.get("aiLevel") or player.get("ai")
    name = player.get("name") or player.get("username") or player.get("id")
    return sanitize(name or (f"Lichess AI level {level}" if level else "Anonymous"))


def _seconds_for_first_move(expiration: JsonObject) -> float:
    allowed, spent = expiration.get("millisToMove"), expiration.get("idleMillis", 0)
    if isinstance(allowed, int) and isinstance(spent, int) and abs(allowed - spent) < _UNTIMED_MS:
        return (allowed - spent) / 1000
    return inf


def _board(game: str, fen: str | None) -> chess.Board:
    return chess.Board(fen or chess.STARTING_FEN, chess960=game == "chess960")
