"""A pairing as a file or an arbiter gives it, whichever the format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from piecetrack.formats.movetext_reader import DASHES

MOST_BOARDS = 99_999
MOST_ROUNDS = 999

Forfeit = Literal["1-0", "0-1", "0-0"]
"""The score of a game that is not played. With `0-0`, neither player came."""

_FORFEITS: dict[str, Forfeit] = {
    **dict.fromkeys(("+-", "+--", "+/-", "1f-0f", "1-0f", "1-0ff"), "1-0"),
    **dict.fromkeys(("-+", "--+", "-/+", "0f-1f", "0-1f", "0-1ff"), "0-1"),
    **dict.fromkeys(("--", "---", "-/-", "0f-0f", "0-0f", "0-0ff", "0-0"), "0-0"),
}
_NOBODY = re.compile(r"(?i)\(?(bye|spielfrei|not paired|-+)?\)?")


@dataclass(frozen=True)
class Pairing:
    """Two players and their board, or one player who has a bye."""

    board: int | None
    """None for a bye."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """As in PGN: `White`, `WhiteElo`, `WhiteTitle`, `WhiteFideId`, the same for Black, `Event` and so on."""
    forfeit: Forfeit | None = None
    result: str = "*"
    """What the file states of a game that was played. It is never given to a recorded game."""
    is_board_guessed: bool = field(default=False, repr=False, compare=False)
    """Whether the file left its board to be worked out."""

    @property
    def white(self) -> str:
        return self.tags.get("White", "")

    @property
    def black(self) -> str:
        return self.tags.get("Black", "")


class FilePairing(NamedTuple):
    """A pairing with its place in a file. It may still lack its board."""

    line: int
    round: int | None
    pairing: Pairing


def plain_score(text: str) -> str:
    """A result with no spaces, a plain dash, and `1/2` for a half."""
    score = re.sub(f"[{DASHES}:]", "-", "".join(text.lower().split()))
    score = re.sub("½|0[.,]5", "1/2", score)
    return "1/2-1/2" if score == "1/2" else score


def forfeit_of(score: str) -> Forfeit | None:
    """The forfeit that a `plain_score` such as `+/-` stands for."""
    return _FORFEITS.get(score)


def player_tags(side: str, name: str, title: str = "", rating: str = "", fide_id: str = "") -> dict[str, str]:
    """Empty for a name such as `bye`. Programs write 0 for a rating or id that a player lacks."""
    if _NOBODY.fullmatch(name := " ".join(name.split())):
        return {}
    details = {"Title": title, "Elo": rating, "FideId": fide_id}
    return {side: name} | {side + key: value.strip() for key, value in details.items() if value.strip("0-? ")}


def with_colours_swapped(tags: Mapping[str, str]) -> dict[str, str]:
    other = {"White": "Black", "Black": "White"}
    return {other.get(name[:5], name[:5]) + name[5:]: value for name, value in tags.items()}
