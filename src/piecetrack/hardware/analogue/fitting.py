"""Learns a board's levels from one scan, given what may be standing on it.

A *pattern* has one character for each channel: `0` for an empty cell, `w`, `b` or `1` for a piece, and `?`
if that is not known. The empty cells show the rest level. The covered ones hide theirs, and borrow it.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_MOST_WRONG = 4
"""Cells that may differ from a pattern: dead sensors, a piece in hand, or the first move of each side."""
_CLEAR, _CLEAR_IF_EXACT = 5.0, 3.0
"""The pieces' field must be so many times the spread of the empty cells."""
_FEW_PIECES = 8
_MAD_TO_SIGMA = 1.48


class Fit(NamedTuple):
    """How a scan shows a pattern."""

    pattern: str
    rest: float
    spread: float
    """The standard deviation of the empty cells' levels."""
    strength: float
    """The median field of the pieces, or 0 if there are none."""
    wrong: int
    white: int
    """The polarity of the white pieces, or 0 if the sides can't be told apart."""


def best_fit(levels: Sequence[float], patterns: Iterable[str]) -> Fit | None:
    """The pattern with pieces that the scan shows best, if any. Of equals, it is the first."""
    fits = (_fit(levels, pattern) for pattern in patterns if "0" in pattern and pattern.strip("0?"))
    return min(filter(None, fits), key=lambda fit: fit.wrong, default=None)


def empty_fit(levels: Sequence[float], pattern: str) -> Fit | None:
    """The fit of an empty board, if the levels that the pattern knows form one group."""
    known = sorted(level for level, state in zip(levels, pattern, strict=True) if state != "?")
    if len(known) < 2:
        return None
    rest, spread = _middle(known)
    widest_gap = max(high - low for low, high in pairwise(known))
    share = 0.25 + 3 / len(known)
    if widest_gap > max(share * (known[-1] - known[0]), 4):
        return None
    return Fit("".join(state if state == "?" else "0" for state in pattern), rest, spread, 0, 0, 0)


def _middle(levels: Sequence[float]) -> tuple[float, float]:
    middle = median(levels)
    return middle, max(_MAD_TO_SIGMA * median(abs(level - middle) for level in levels), 1.0)


def _fit(levels: Sequence[float], pattern: str) -> Fit | None:
    cells = list(zip(levels, pattern, strict=True))
    rest, spread = _middle([level for level, state in cells if state == "0"])
    empty = [abs(level - rest) for level, state in cells if state == "0"]
    fields = [(level - rest, state) for level, state in cells if state not in "0?"]
    sizes = [abs(field) for field, _ in fields]
    strength = median(sizes)
    if min(sizes) > max(empty) and len(sizes) >= _FEW_PIECES:
        wrong, needed = 0, _CLEAR_IF_EXACT
    else:
        wrong = sum(size > strength / 2 for size in empty) + sum(size < strength / 5 for size in sizes)
        needed = _CLEAR
    if strength < needed * spread or wrong > min(_MOST_WRONG, len(sizes) // _MOST_WRONG):
        return None
    votes = [(field > 0) == (state == "w") for field, state in fields if state != "1"]
    share = sum(votes) / len(votes) if votes else 0.5
    return Fit(pattern, rest, spread, strength, wrong, 1 if share > 0.85 else -1 if share < 0.15 else 0)
