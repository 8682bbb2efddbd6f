"""Events: the changes to a game, as a live decoder or table announces them."""

from dataclasses import dataclass

from piecetrack.record.game import Fault, Move


@dataclass(frozen=True, slots=True)
class Began:
    """The pieces stand ready for a game. Plies count from 0 again."""

    at_ms: int


@dataclass(frozen=True, slots=True)
class FalseStart:
    """The last `Began` was mistaken, and its moves are withdrawn. The game before it, if any, goes on."""

    at_ms: int


@dataclass(frozen=True, slots=True)
class Placed:
    """A piece was set up, or came back, in a game with no rules."""

    at_ms: int
    piece: str
    cell: str


@dataclass(frozen=True, slots=True)
class Removed:
    """A piece went off the board with no move, in a game with no rules."""

    at_ms: int
    piece: str


@dataclass(frozen=True, slots=True)
class Lifted:
    """A piece was picked up from a cell of a live board. It changes nothing in the record."""

    at_ms: int
    piece: str
    cell: str


@dataclass(frozen=True, slots=True)
class Moved:
    """A move was added to the record."""

    at_ms: int
    ply: int
    move: Move


@dataclass(frozen=True, slots=True)
class Withdrawn:
    """The last announced move is off the record: taken back, or read anew."""

    at_ms: int
    ply: int
    move: Move


@dataclass(frozen=True, slots=True)
class Doubted:
    """An announced move has rivals, or (`sure`) has them no longer."""

    at_ms: int
    ply: int
    sure: bool
    alternatives: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Faulted:
    """A sensor came under suspicion, or (`cleared`) worked again."""

    at_ms: int
    fault: Fault
    cleared: bool = False


@dataclass(frozen=True, slots=True)
class Disagreed:
    """The hands are still, and these cells differ from the game. No cells: they agree again."""

    at_ms: int
    cells: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Unseated:
    """The pieces on these cells stand too far off centre to be read. No cells: all are read again."""

    at_ms: int
    cells: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Ended:
    """The result was shown or reached, or (`*`) that was undone."""

    at_ms: int
    result: str
    winner: str | None = None
    """In a game with no rules: the side that won."""


@dataclass(frozen=True, slots=True)
class Flagged:
    """A side's time has run out, or (`cleared`) it has time after all. It decides no game."""

    at_ms: int
    side: str
    cleared: bool = False


@dataclass(frozen=True, slots=True)
class Noted:
    """Handling that was no move, and what it was taken for."""

    at_ms: int
    cells: tuple[str, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class Dropped:
    """A reader fell so far behind that this many events were left out. The record lacks nothing."""

    at_ms: int
    count: int


Event = (
    Began
    | FalseStart
    | Placed
    | Removed
    | Lifted
    | Moved
    | Withdrawn
    | Doubted
    | Faulted
    | Disagreed
    | Unseated
    | Ended
    | Flagged
    | Noted
    | Dropped
)


def fault_changes(before: tuple[Fault, ...], now: tuple[Fault, ...], ms: int) -> list[Event]:
    """The events that take a listener from one list of faulty sensors to another."""
    cleared = [Faulted(ms, fault, cleared=True) for fault in before if fault not in now]
    return [*cleared, *(Faulted(ms, fault) for fault in now if fault not in before)]
