"""A game as Lichess tells it, with its moves spelled as the table spells them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import chess

from piecetrack.plugins.lichess.client import Json, LichessError, RefusedError, mapping

SIDES = ("white", "black")
VARIANTS = {"standard": "chess", "fromPosition": "chess", "chess960": "chess960"}
_UNTIMED = 2**31 - 1
_GOING = ("created", "started")
_VOID = ("aborted", "noStart", "unknownFinish")
_ENDINGS = {
    "mate": "checkmate",
    "resign": "resignation",
    "timeout": "a player left",
    "outoftime": "time ran out",
    "noStart": "never begun",
    "insufficientMaterialClaim": "insufficient material",
}


@dataclass(frozen=True)
class RemoteGame:
    game: str
    start: str | None
    names: Mapping[str, str]
    side: str
    """The account's."""
    moves: tuple[str, ...] = ()
    status: str = "started"
    winner: str | None = None
    offers: frozenset[tuple[str, str]] = frozenset()
    """Each is a side, and `draw` or `takeback`."""
    times: Mapping[str, int] = field(default_factory=dict)
    heard_at: float = 0

    @property
    def other(self) -> str:
        return SIDES[self.side == "white"]

    @property
    def opponent(self) -> str:
        return self.names[self.other]

    @property
    def is_over(self) -> bool:
        return self.status not in _GOING

    @property
    def result(self) -> str:
        if self.winner:
            return "1-0" if self.winner == "white" else "0-1"
        return "*" if self.status in _GOING + _VOID else "1/2-1/2"

    @property
    def ending(self) -> str:
        how = _ENDINGS.get(self.status, self.status)
        return how if self.result == "*" else f"{self.result} ({how})"

    def mover(self, ply: int) -> str:
        black_begins = self.start is not None and self.start.split()[1] == "b"
        return SIDES[(ply + black_begins) % 2]

    def clocks(self, now: float) -> dict[str, object] | None:
        if not self.times:
            return None
        # They start once both sides have moved.
        running = None if self.is_over or len(self.moves) < 2 else self.mover(len(self.moves))
        spent = int(1000 * (now - self.heard_at))
        left = {side: max(ms - spent * (side == running), 0) for side, ms in self.times.items()}
        return {**left, "running": running}


def described(full: Json, side: str, text: Callable[[object], str]) -> RemoteGame:
    """From a `gameFull` line. `text` makes the server's words safe."""
    variant = str(mapping(full.get("variant")).get("key", "standard"))
    if variant not in VARIANTS:
        raise RefusedError(f"the game is {text(variant)}, and only chess and Chess960 can be followed")
    game, fen = VARIANTS[variant], str(full.get("initialFen", "startpos"))
    try:
        fen = _board(game, None if fen == "startpos" else fen).fen()
    except ValueError:
        raise RefusedError("the game starts from a position that can't be read") from None
    start = None if game == "chess" and fen == chess.STARTING_FEN else fen
    names = {each: player_name(mapping(full.get(each)), text) for each in SIDES}
    return updated(RemoteGame(game, start, names, side), mapping(full.get("state")), text)


def updated(game: RemoteGame, state: Json, text: Callable[[object], str]) -> RemoteGame:
    """From a `gameState` line, which holds the whole game."""
    board = _board(game.game, game.start)
    try:
        for name in state["moves"].split():
            board.push(board.parse_uci(name))  # which takes castling in either spelling
    except (ValueError, KeyError, AttributeError):
        raise LichessError("Lichess sent moves that can't be played") from None
    times = {side: state.get(f"{side[0]}time") for side in SIDES}
    timed = {side: ms for side, ms in times.items() if isinstance(ms, int) and abs(ms) < _UNTIMED}
    status = str(state.get("status", "started"))
    return replace(
        game,
        moves=tuple(move.uci() for move in board.move_stack),
        status=status if status in _GOING else text(status),
        winner=state["winner"] if state.get("winner") in SIDES else None,
        offers=frozenset((s, o) for s in SIDES for o in ("draw", "takeback") if state.get(s[0] + o)),
        times=timed if len(timed) == len(SIDES) else {},
        heard_at=time.monotonic(),
    )


def player_name(player: Json, text: Callable[[object], str]) -> str:
    level = player.get("aiLevel") or player.get("ai")
    name = player.get("name") or player.get("username") or player.get("id")
    return text(name or (f"Lichess AI level {level}" if level else "Anonymous"))


def _board(game: str, fen: str | None) -> chess.Board:
    return chess.Board(fen or chess.STARTING_FEN, chess960=game == "chess960")
