"""Choosing the next step towards agreement between the record and Lichess, whose game is the true one."""

from collections.abc import Sequence
from dataclasses import dataclass

from piecetrack.plugins.lichess.remote import RemoteGame
from piecetrack.record.game import Move
from piecetrack.table.mode import Mode


@dataclass(frozen=True)
class SendMove:
    """Send the player's move at this ply to Lichess."""

    ply: int
    move: str


@dataclass(frozen=True)
class AwaitAnswer:
    """The move at this ply can't be sent until a question about it is answered."""

    ply: int


@dataclass(frozen=True)
class ExpectReply:
    """Show the opponent's move at this ply, for the player to copy."""

    ply: int
    move: str


@dataclass(frozen=True)
class AdoptMoves:
    """Replace the record's moves from this ply on with those of Lichess, and guide the board to match."""

    ply: int
    moves: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class RecordResult:
    """The game is over and the board matches it, so set its result and stop following it."""

    result: str


SyncStep = SendMove | AwaitAnswer | ExpectReply | AdoptMoves | RecordResult


def reconcile(
    local: Sequence[Move],
    remote: RemoteGame,
    mode: Mode,
    *,
    settled: bool,
    has_pending_move: bool = False,
    removal_reason: str | None = None,
) -> SyncStep | None:
    """None if they agree, or if it is too early to act.

    `settled`: the hands are still, and the board agrees with the record.
    `has_pending_move`: a move was sent, and `remote` may not show it yet.
    `removal_reason`: why Lichess has taken back or refused a move, which would otherwise look unsent.
    """
    remote_moves = remote.moves
    pairs = enumerate(zip(local, remote_moves, strict=False))
    ply = next((n for n, (ours, theirs) in pairs if ours.move != theirs), min(len(local), len(remote_moves)))
    missing, surplus = remote_moves[ply:], local[ply:]
    is_own_turn = remote.side_to_move(ply) == remote.side
    is_in_play = mode in (Mode.PLAY, Mode.OVER)
    if mode is Mode.REVIEW or has_pending_move:
        return None
    if removal_reason:
        return AdoptMoves(ply, missing, removal_reason)
    if not (missing or surplus):
        return RecordResult(remote.result) if remote.is_over and (is_in_play or not remote_moves) else None
    if mode is Mode.PLAY and len(missing) == 1 and not is_own_turn and not (surplus and settled):
        return ExpectReply(ply, missing[0])
    if is_own_turn and not missing and not remote.is_over:
        if not is_in_play:
            return None
        if not surplus[0].sure or surplus[0].promotion_assumed:
            return AwaitAnswer(ply)
        return SendMove(ply, surplus[0].move) if settled else None
    if is_in_play and not settled:  # the hands may yet put it right
        return None
    if missing:
        reason = "Lichess has another move" if surplus else "Lichess has more moves"
    else:
        reason = (
            "The game on Lichess ended before that move" if remote.is_over else "It is the opponent's turn"
        )
    return AdoptMoves(ply, missing, reason)
