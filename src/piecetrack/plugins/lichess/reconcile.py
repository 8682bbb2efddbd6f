"""What to do next, given the table's record and the server's game. The server's is the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

from piecetrack.plugins.lichess.remote import RemoteGame
from piecetrack.record.game import Move
from piecetrack.table.mode import Mode


@dataclass(frozen=True)
class Send:
    ply: int
    move: str


@dataclass(frozen=True)
class Ask:
    """The move at this ply can't be sent until a question about it is answered."""

    ply: int


@dataclass(frozen=True)
class Expect:
    ply: int
    move: str


@dataclass(frozen=True)
class Impose:
    ply: int
    moves: tuple[str, ...]
    why: str


@dataclass(frozen=True)
class Finish:
    result: str


Step = Send | Ask | Expect | Impose | Finish


def reconcile(
    local: Sequence[Move],
    remote: RemoteGame,
    mode: Mode,
    *,
    settled: bool,
    in_flight: bool = False,
    struck: str | None = None,
) -> Step | None:
    """`in_flight`: a move was sent, and the server's list may not show it yet.

    `struck`: why the server has dropped or refused a move, which on the record would look like a new one.
    """
    theirs = remote.moves
    pairs = enumerate(zip(local, theirs, strict=False))
    ply = next((n for n, (ours, name) in pairs if ours.move != name), min(len(local), len(theirs)))
    missing, surplus = theirs[ply:], local[ply:]
    mine = remote.mover(ply) == remote.side
    playing = mode in (Mode.PLAY, Mode.OVER)
    if mode is Mode.REVIEW or in_flight:
        return None
    if struck:
        return Impose(ply, missing, struck)
    if not (missing or surplus):
        return Finish(remote.result) if remote.is_over and (playing or not theirs) else None
    if mode is Mode.PLAY and len(missing) == 1 and not mine and not (surplus and settled):
        return Expect(ply, missing[0])
    if mine and not missing and not remote.is_over:
        if not playing:
            return None
        if not surplus[0].sure or surplus[0].promotion_assumed:
            return Ask(ply)
        return Send(ply, surplus[0].move) if settled else None
    if playing and not settled:  # the hands may yet put it right
        return None
    if missing:
        why = "Lichess has another move" if surplus else "Lichess has more moves"
    else:
        why = "The game on Lichess ended before that move" if remote.is_over else "It is the opponent's turn"
    return Impose(ply, missing, why)
