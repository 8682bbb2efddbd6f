"""A hall's rounds, pairings and seats as plain data, which is also what its file holds."""

import re
from dataclasses import dataclass, field
from typing import Literal

from piecetrack.core.errors import CommandError
from piecetrack.formats.pairings import MOST_BOARDS, Pairing
from piecetrack.record.time_control import NO_CLOCK, TAG


@dataclass
class Link:
    """The recorded game that is a pairing's."""

    board: str
    game: int
    plies_before: int = 0
    """How many plies it had before its board had the pairing."""
    chosen: bool = False
    """Whether the arbiter has said that it is the one."""


@dataclass
class ScheduledPairing:
    """A pairing in its round."""

    id: int
    round: int
    pairing: Pairing
    source: Pairing | None = None
    """As it was last imported. The next import applies only what differs from this."""
    removed: bool = False
    """It is kept so that an import does not bring it back."""
    link: Link | None = None
    result: str | None = None
    """The arbiter's, for a game that was played on none of the hall's boards."""

    @property
    def needs_no_board(self) -> bool:
        return bool(self.pairing.forfeit or self.result)


@dataclass
class Round:
    """Its pairings, in no order."""

    entries: list[ScheduledPairing] = field(default_factory=list)
    time_control: str | None = None
    """The arbiter's, which overrules the pairings' own tags."""


@dataclass
class SeatMark:
    """Where a board's play stood when it was given its pairing. Only what came later can be that game."""

    game: int = 0
    plies: int = 0
    at_once: bool = False
    """Whether that game is taken as it is, or only once it goes on."""


@dataclass
class Handover:
    """A game on its way to a spare board."""

    board: str
    game: int
    to: str
    to_game: int
    """The least number that it can have there."""
    arrived: bool = False


@dataclass
class Schedule:
    """Change a pairing's place or link, or a seat, only through the methods, or call `index` afterwards."""

    version: Literal[1]
    current: int | None = None
    rounds: dict[int, Round] = field(default_factory=dict)
    seats: dict[str, int | None] = field(default_factory=dict)
    """Each board's number. A spare has None."""
    marks: dict[str, SeatMark] = field(default_factory=dict)
    written: dict[str, dict[int, dict[str, str]]] = field(default_factory=dict)
    """For each board and game: the tags last given to it. Only changes follow, so its own edits stay."""
    file_digest: str | None = None
    """Of what `--pairings` last gave."""
    file_round: int | None = None
    """The round to play, by that file."""
    handover: Handover | None = None

    def __post_init__(self) -> None:
        self.index()

    def index(self) -> None:
        entries = [entry for number in self.rounds for entry in self.entries(number)]
        self._by_id = {entry.id: entry for entry in entries}
        self._by_place = {(each.round, each.pairing.board): each for each in entries if each.pairing.board}
        self._seated = {number: name for name, number in self.seats.items() if number is not None}
        self._linked: dict[str, dict[int, ScheduledPairing]] = {}
        for entry in entries:
            self.link(entry, entry.link)

    def entries(self, number: int | None) -> list[ScheduledPairing]:
        """In board order, with the byes last."""
        found = self.rounds[number].entries if number is not None and number in self.rounds else []
        kept = (entry for entry in found if not entry.removed)
        return sorted(kept, key=lambda entry: (entry.pairing.board is None, entry.pairing.board))

    def entry(self, pairing: int) -> ScheduledPairing:
        if pairing not in self._by_id:
            raise CommandError(f"there is no pairing {pairing}: it may have been removed")
        return self._by_id[pairing]

    def entry_at(self, round: int | None, number: int | None) -> ScheduledPairing | None:
        return self._by_place.get((round, number)) if round and number else None

    def board_at(self, number: int | None) -> str | None:
        return None if number is None else self._seated.get(number)

    def linked(self, board: str) -> dict[int, ScheduledPairing]:
        """The pairings that have a game of this board, by the game's number."""
        return self._linked.get(board, {})

    def next_id(self) -> int:
        return 1 + max((entry.id for each in self.rounds.values() for entry in each.entries), default=0)

    def link(self, entry: ScheduledPairing, link: Link | None) -> None:
        if entry.link and self.linked(entry.link.board).get(entry.link.game) is entry:
            del self._linked[entry.link.board][entry.link.game]
        entry.link = link
        if link:
            self._linked.setdefault(link.board, {})[link.game] = entry

    def seat_by_name(self, name: str) -> None:
        """A new board sits at the number that ends its name, unless another does."""
        digits = re.search(r"\d+$", name)
        number = int(digits[0]) if digits else None
        is_free = number is not None and number <= MOST_BOARDS and number not in self._seated
        self.seat(name, number if is_free else None)

    def seat(self, name: str, number: int | None) -> None:
        """A board that sat there takes this one's old number."""
        changes = {name: number}
        if (other := self.board_at(number)) and other != name:
            changes[other] = self.seats.get(name)
        if (old := self.seats.get(name)) is not None:
            del self._seated[old]
        self.seats |= changes
        self._seated |= {seat: board for board, seat in changes.items() if seat is not None}

    def tags(self, entry: ScheduledPairing) -> dict[str, str]:
        """Those that a pairing gives its game."""
        board = entry.pairing.board
        tags = {**entry.pairing.tags, "Round": f"{entry.round}.{board}", "Board": str(board)}
        tags[TAG] = self.time_control(entry)
        return {name: value for name, value in tags.items() if value}

    def time_control(self, entry: ScheduledPairing) -> str:
        """A round with none has the last round's, since a board that played then would keep it anyway."""
        for number in sorted((each for each in self.rounds if each <= entry.round), reverse=True):
            found = self.rounds[number]
            if found.time_control is not None:
                return found.time_control or NO_CLOCK
            for each in [entry] if number == entry.round else found.entries[:1]:
                if control := each.pairing.tags.get(TAG):
                    return control
        return ""
