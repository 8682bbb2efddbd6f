"""How a pair of players handle their pieces. Every game draws its own, so no two are alike."""

from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random


class Style(StrEnum):
    """How untidy and how quick the players are."""

    TIDY = "tidy"
    CLUB = "club"
    BLITZ = "blitz"


@dataclass(frozen=True, kw_only=True)
class Habits:
    """How often the players of one game do each thing.

    Fields that are not times or factors are probabilities: for each move, capture or game, as fits.
    """

    duration_factor: float
    """What the duration of every movement is multiplied by."""
    think_ms: float
    """The median time between moves."""
    victim_first: float
    """The captured piece is lifted before the one that captures it."""
    rook_first: float
    swap_promoted: float
    """A promoted pawn is swapped for the new piece."""
    slide: float = 0
    push_off: float = 0
    """The capturing piece pushes its victim off the square."""
    overlap: float = 0
    """The reply is begun before the move has landed."""
    adjust: float = 0
    put_back: float = 0
    try_square: float = 0
    """A piece is rested on a square without being let go."""
    knock_over: float = 0
    take_back: float = 0
    illegal_move: float = 0
    wrong_slot: float = 0
    skip_storage: float = 0
    show_result: float = 0
    set_up_again: float = 0
    touch_down: float = 0
    """In a multiple jump, the piece touches the squares on the way."""
    stack: float = 0
    """A man is crowned by stacking another on it."""
    nudge: float = 0
    """A piece that comes in lands on the next cell first."""
    reply_while_clearing: float = 0
    sweep: float = 0
    """The board is swept clear before it is set up again."""
    bare_push: float = 0.25
    """A pushed victim leaves its square an instant before the capturer is there."""
    both_in_hand: float = 0.2
    """In castling and the like, both pieces are lifted before either lands."""
    air_ms: float | None = None
    """The median time that a piece is in the air. Without it, the time follows from the distance."""
    victim_beside: float = 0
    """A pushed victim rests on the next square before it is taken away."""
    brush: float = 0
    """A moving piece touches the square next to its target."""
    late_lift: float = 0
    """The board reports a lift only after the landing."""
    clear_centre: float = 0
    """A piece is taken from the centre before the kings show the result, even if it is not in their way."""
    king_wait: float = 0
    """There is a long wait between the kings that show the result."""
    count_out: float = 0
    """On a track, a piece is tapped on each cell that it passes."""
    clear_away: float = 0
    """After a game with no rules, all the pieces are taken off."""


_Range = tuple[float, float]

_TIDY: dict[str, _Range] = {
    "duration_factor": (0.8, 1.7),
    "think_ms": (2500, 15000),
    "victim_first": (0.1, 0.9),
    "rook_first": (0.05, 0.5),
    "swap_promoted": (0.3, 1),
}
_CLUB: dict[str, _Range] = _TIDY | {
    "duration_factor": (0.65, 1.6),
    "think_ms": (1800, 15000),
    "slide": (0.05, 0.7),
    "push_off": (0.15, 0.9),
    "adjust": (0.01, 0.12),
    "put_back": (0.005, 0.06),
    "try_square": (0.005, 0.05),
    "knock_over": (0, 0.02),
    "take_back": (0, 0.025),
    "illegal_move": (0, 0.015),
    "wrong_slot": (0, 0.12),
    "skip_storage": (0, 0.15),
    "show_result": (0.3, 0.8),
    "set_up_again": (0.2, 0.6),
}
_BLITZ: dict[str, _Range] = _CLUB | {
    "duration_factor": (0.4, 0.85),
    "think_ms": (400, 2500),
    "swap_promoted": (0.1, 0.8),
    "push_off": (0.6, 0.95),
    "overlap": (0.05, 0.4),
    "knock_over": (0.005, 0.035),
    "take_back": (0, 0.005),
    "skip_storage": (0.05, 0.3),
}
_RANGES = {Style.TIDY: _TIDY, Style.CLUB: _CLUB, Style.BLITZ: _BLITZ}

_TIDY_COMPOUND: dict[str, _Range] = {"touch_down": (0.1, 0.9), "stack": (0.5, 1)}
_CLUB_COMPOUND = _TIDY_COMPOUND | {
    "nudge": (0.01, 0.08),
    "reply_while_clearing": (0.1, 0.5),
    "sweep": (0.5, 1),
}
_BLITZ_COMPOUND = _CLUB_COMPOUND | {
    "touch_down": (0, 0.6),
    "nudge": (0.03, 0.12),
    "reply_while_clearing": (0.4, 0.9),
}
_COMPOUND_RANGES = {Style.TIDY: _TIDY_COMPOUND, Style.CLUB: _CLUB_COMPOUND, Style.BLITZ: _BLITZ_COMPOUND}


def draw_habits(style: Style, rng: Random, compound_rng: Random) -> Habits:
    """Random habits of this style.

    Those of compound moves have their own generator, so that changing them changes no game of chess.
    """
    return Habits(
        **{name: rng.uniform(*bounds) for name, bounds in _RANGES[style].items()},
        **{name: compound_rng.uniform(*bounds) for name, bounds in _COMPOUND_RANGES[style].items()},
    )


_FREE_RANGES: dict[Style, dict[str, _Range]] = {
    Style.TIDY: {},
    Style.CLUB: {"count_out": (0.1, 0.8), "clear_away": (0.3, 0.7)},
    Style.BLITZ: {"count_out": (0.05, 0.5), "clear_away": (0.3, 0.7)},
}


def with_free_habits(habits: Habits, style: Style, rng: Random) -> Habits:
    """These habits, and those that only a game with no rules calls for."""
    return replace(habits, **{name: rng.uniform(*bounds) for name, bounds in _FREE_RANGES[style].items()})


# Ranges around what was counted in recordings of real boards: see "Real habits" in docs/simulator.md.
_REAL: dict[str, _Range] = {
    "push_off": (0.5, 0.9),
    "bare_push": (0, 0.08),
    "victim_first": (0.3, 0.85),
    "victim_beside": (0.1, 0.35),
    "slide": (0, 0.04),
    "brush": (0.02, 0.09),
    "rook_first": (0, 0.08),
    "both_in_hand": (0, 0.08),
    "late_lift": (0, 0.025),
    "clear_centre": (0.3, 0.7),
    "king_wait": (0.1, 0.4),
}
_REAL_AIR_MS = {Style.TIDY: (340, 500), Style.CLUB: (340, 500), Style.BLITZ: (200, 300)}


def with_real_habits(habits: Habits, style: Style, rng: Random) -> Habits:
    """These habits, but with moves made as in recordings of real players. Pace and accidents stay."""
    drawn = {name: rng.uniform(*bounds) for name, bounds in _REAL.items()}
    return replace(habits, air_ms=rng.uniform(*_REAL_AIR_MS[style]), **drawn)
