"""The comments that go beside the moves in every format: times, faults, and play that fits no rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from piecetrack.formats.descriptions import (
    describe_continuation,
    describe_fault,
    describe_unexplained,
    unexplained_beside_continuation,
)
from piecetrack.record.game import Game, Move


class MoveNote(NamedTuple):
    """What an analysis adds to a move."""

    command: str = ""
    """Such as `[%eval 0.31]`."""
    glyph: int | None = None
    """The number of a numeric annotation glyph."""
    comment: str = ""


def moves_with_seconds(game: Game) -> Iterator[tuple[Move, int]]:
    """Each move, and the seconds that it took."""
    # Rounding the times, not their differences, keeps their sum true.
    previous = round(game.began_ms / 1000)
    for move in game.moves:
        landed = max(previous, round(move.done_ms / 1000))
        yield move, landed - previous
        previous = landed


def board_comments(game: Game) -> Sequence[Sequence[str]]:
    """The comments on sensors and readings: one list for before the first move, then one after each move."""
    pending = sorted(unexplained_beside_continuation(game), key=lambda unexplained: unexplained.at_ms)
    comments = [[describe_fault(fault) for fault in game.faults]]
    for move in game.moves:
        while pending and pending[0].at_ms < move.done_ms:
            comments[-1].append(describe_unexplained(pending.pop(0)))
        comments.append([])
    comments[-1] += map(describe_unexplained, pending)
    if game.continuation:
        comments[-1].append(describe_continuation(game.continuation))
    return comments
