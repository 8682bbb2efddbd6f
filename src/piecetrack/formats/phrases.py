"""Wording shared by everything that is written for people to read."""

from collections.abc import Sequence

from piecetrack.record.game import Fault, Unexplained


def clock(ms: int) -> str:
    """A trace time, such as `0:01:22.540`."""
    return f"{hours_minutes_seconds(ms // 1000)}.{ms % 1000:03}"


def hours_minutes_seconds(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def describe_doubt(alternatives: Sequence[str]) -> str:
    return f"unsure: could also be {' or '.join(alternatives)}" if alternatives else "unsure"


def describe_fault(fault: Fault) -> str:
    return f"the sensor of {fault.cell} seems {fault.kind}"


def describe_unexplained(gap: Unexplained) -> str:
    where = f" on {' '.join(gap.cells)}" if gap.cells else ""
    then = f"; play went on with {' '.join(gap.then)}" if gap.then else ""
    return f"unexplained readings at {clock(gap.at_ms)}{where}: {gap.reason}{then}"
