"""Describing the decoder's events in words."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, assert_never

from piecetrack.core.text import printable
from piecetrack.formats.descriptions import describe_doubt, describe_fault, describe_win, format_time
from piecetrack.record.events import (
    Began,
    Disagreed,
    Doubted,
    Dropped,
    Ended,
    Event,
    FalseStart,
    Faulted,
    Flagged,
    Lifted,
    Moved,
    Noted,
    Placed,
    Removed,
    Unseated,
    Withdrawn,
)
from piecetrack.record.game import Move
from piecetrack.record.results import winning_side

_OUTCOMES = {"1-0": ", White wins", "0-1": ", Black wins", "1/2-1/2": ", a draw"}


class TimelineEntry(NamedTuple):
    """One line of a timeline: a time, a topic such as `move`, and a description."""

    ms: int
    topic: str
    text: str

    def __str__(self) -> str:
        return f"{format_time(self.ms)}  {self.topic:9}  {printable(self.text)}"


def describe(
    event: Event, number: Callable[[int], str], moves: Sequence[Move], sides: Sequence[str] = ()
) -> TimelineEntry:
    """`number` gives a ply's move number, `moves` are those so far, and `sides` are the `own_sides`."""
    if isinstance(event, Ended) and event.result != "*" and (sides or event.winner):
        winner = event.winner or winning_side(event.result, sides)
        return TimelineEntry(event.at_ms, "result", describe_win(event.result, winner, {}))
    return TimelineEntry(event.at_ms, *_topic_and_text(event, number, moves))


def _topic_and_text(event: Event, number: Callable[[int], str], moves: Sequence[Move]) -> tuple[str, str]:
    match event:
        case Began():
            return "game", "the pieces stand ready"
        case FalseStart():
            return "game", "that was a false start, or the board lies another way round"
        case Placed(piece=piece, cell=cell):
            return "placed", f"{piece} on {cell}"
        case Removed(piece=piece):
            return "removed", f"{piece} is off the board"
        case Lifted(piece=piece, cell=cell):
            return "lifted", f"{piece} from {cell}"
        case Moved(ply=ply, move=move):
            return "move", f"{number(ply)} {_describe_move(move)}"
        case Withdrawn(ply=ply, move=move):
            return "withdrawn", f"{number(ply)} {move.text} was taken back, or is read anew"
        case Doubted(ply=ply, sure=sure, alternatives=alternatives):
            verdict = "has no rival now" if sure else f"is {describe_doubt(alternatives)}"
            text = moves[ply].text if ply < len(moves) else "the move"
            return "settled" if sure else "doubt", f"{number(ply)} {text} {verdict}"
        case Faulted(fault=fault, cleared=True):
            return "sensor", f"the sensor of {fault.cell} works again"
        case Faulted(fault=fault):
            return "sensor", describe_fault(fault)
        case Disagreed(cells=()):
            return "board", "agrees with the game again"
        case Disagreed(cells=cells):
            return "board", f"differs from the game on {' '.join(cells)}"
        case Unseated(cells=()):
            return "board", "every piece is being read again"
        case Unseated(cells=cells):
            return "board", f"no piece is read on {' '.join(cells)}: it may stand off centre"
        case Ended(result=result):
            return "result", "undone: the game goes on" if result == "*" else result + _OUTCOMES.get(
                result, ""
            )
        case Flagged(side=side, cleared=cleared):
            return "clock", f"{side} has time again" if cleared else f"{side} has run out of time"
        case Noted(cells=cells, reason=reason):
            return "no move", f"{' '.join(cells)}: {reason}" if cells else reason
        case Dropped(count=count):
            return "dropped", f"{count} events were not read in time"
        case _:
            assert_never(event)


def _describe_move(move: Move) -> str:
    taken = f", taking {' '.join(move.captured)}" if move.captured else ""
    details = [*move.reasons]
    if move.promotion_assumed:
        details.append("the piece promoted to is assumed")
    if not move.sure:
        details.append(describe_doubt(move.alternatives))
    by = f" by {move.piece}" if move.piece and not move.text.endswith(f"({move.piece})") else ""
    return f"{move.text}{by}{taken}" + (f" ({'; '.join(details)})" if details else "")
