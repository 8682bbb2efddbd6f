"""Works out which polarity is White's.

A starting position looks the same with the sides' polarities swapped and the board turned round. So White is
first taken to sit where an upright board has it. Until a first move has been made, whoever lifts a piece is
then taken for the side that moves first.
"""

from collections.abc import Sequence
from math import inf

_SWAP = str.maketrans("wb", "bw")
_SHOWN_SECONDS = 0.4
"""A start that has changed colours is shown for this long before the lift, so that it is seen as a start."""


class Sides:
    """`white` is the polarity of the white pieces, or 0 while nothing has shown it."""

    def __init__(self, white: int) -> None:
        self.white = white
        self.is_one_way = False
        """Whether both sides showed the same polarity in the starting position."""
        self._first = "w"
        self._is_assumed = False
        self._start = ""
        """While `white` is only assumed: the states of the start."""
        self._shown_since = -inf

    @property
    def known_white(self) -> int:
        return 0 if self._is_assumed else self.white

    def learn(self, white: int, pattern: str, starts: Sequence[str], first: str) -> None:
        """The board shows this pattern, if White has this polarity."""
        self.is_one_way = not white and {"w", "b"} <= set(pattern)
        if white and not self.white:
            self.white, self._first = white, first
            self._is_assumed = pattern in starts and pattern.translate(_SWAP) in starts

    def check(self, states: str, seconds: float) -> str:
        """What to give for these states of a colour board. It may change `white`."""
        if not self._is_assumed:
            return states
        start = self._start = self._start or states
        if 0 <= seconds - self._shown_since < _SHOWN_SECONDS:
            return start
        changes = [(old, new) for old, new in zip(start, states, strict=True) if old != new]
        lifted = [old for old, new in changes if old in "wb" and new not in "wb"]
        if lifted and self._first not in lifted:
            self.white, self._start, self._shown_since = -self.white, start.translate(_SWAP), seconds
            return self._start
        if any(new in "wb" for _, new in changes):
            self._is_assumed = not lifted
            self._start = states
        return states
