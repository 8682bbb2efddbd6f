"""What a record says beside its moves, in every format: times, doubts and trouble with the board."""

from collections.abc import Iterator, Sequence

from piecetrack.formats.phrases import describe_fault, describe_unexplained
from piecetrack.record.game import Game, Move


def timed(game: Game) -> Iterator[tuple[Move, int]]:
    """Each move, and the seconds that it took."""
    # Rounding the times, not their differences, keeps their sum true.
    previous = round(game.began_ms / 1000)
    for move in game.moves:
        landed = max(previous, round(move.done_ms / 1000))
        yield move, landed - previous
        previous = landed


def troubles(game: Game) -> Sequence[Sequence[str]]:
    """Those to tell before the first move, and then those after each move."""
    gaps = sorted(game.unexplained, key=lambda gap: gap.at_ms)
    told = [[describe_fault(fault) for fault in game.faults]]
    for move in game.moves:
        while gaps and gaps[0].at_ms < move.done_ms:
            told[-1].append(describe_unexplained(gaps.pop(0)))
        told.append([])
    told[-1] += map(describe_unexplained, gaps)
    return told
