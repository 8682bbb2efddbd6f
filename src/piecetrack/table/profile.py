"""What the games on a board have shown of each of its sensors. Cells are named as in the readings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from piecetrack.core.errors import IdentityError, SetupError
from piecetrack.decoder.hints import Hints
from piecetrack.games import FREE
from piecetrack.record.game import FaultKind, Game
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame

_USUAL_RATE = 0.02
_USUAL_LANDINGS = 20
"""Each cell is taken to have had so many landings at the usual rate, before any that were counted."""
_WEAK_MISSES = 3
_WEAK_RATE = 0.08
"""A usual cell has both so many misses and so high a rate less than one time in a hundred."""
_HIGHEST_RATE = 0.5
"""A cell that misses more is dead, which the decoder prices otherwise."""


@dataclass(frozen=True)
class CellProfile:
    """One sensor's counts."""

    landings: int = 0
    misses: int = 0
    flickers: int = 0
    """In how many games it flickered."""
    dead_since: int | None = None
    """The number of the game that found it dead, unless it has read something since."""
    forgotten_in: int = 0
    """The number of the game during which it was repaired. That game, and those before, don't count."""

    @property
    def is_dead(self) -> bool:
        return self.dead_since is not None

    @property
    def miss_rate(self) -> float:
        """The share of landings that it can be expected to miss. Few landings move it little."""
        rate = (self.misses + _USUAL_RATE * _USUAL_LANDINGS) / (self.landings + _USUAL_LANDINGS)
        return min(round(rate, 3), _HIGHEST_RATE)

    @property
    def percent_missed(self) -> int:
        return round(100 * self.misses / max(self.landings, 1))

    @property
    def is_weak(self) -> bool:
        return self.misses >= _WEAK_MISSES and self.miss_rate >= _WEAK_RATE

    @property
    def summary(self) -> str:
        parts = ["seems dead"] * self.is_dead
        parts += [f"missed {self.misses} of {_counted(self.landings, 'landing')}"] * bool(self.landings)
        parts += [f"flickered in {_counted(self.flickers, 'game')}"] * bool(self.flickers)
        return ", ".join(parts) or "no landing yet"


@dataclass
class BoardProfile:
    """A game is counted once, when it is no longer followed. Whether a cell is dead is kept up to date."""

    boards: dict[str, dict[str, CellProfile]] = field(default_factory=dict)
    """By sensor and size, so that a run with other flags spoils nothing."""
    last_game: int = 0
    """The number of the last game that was counted."""
    version: int = field(default=0, compare=False)
    """Goes up with each change."""

    def cells(self, setup: Setup) -> Mapping[str, CellProfile]:
        return self.boards.get(_board_kind(setup), {})

    def hints(self, setup: Setup) -> Hints:
        cells, numbers = self.cells(setup), setup.layout.numbers
        rates = {numbers[name]: cell.miss_rate for name, cell in cells.items() if cell.is_weak}
        return Hints(rates, self.dead(setup))

    def dead(self, setup: Setup) -> int:
        return setup.layout.mask_of(name for name, cell in self.cells(setup).items() if cell.is_dead)

    def with_games(self, stored_games: Iterable[StoredGame]) -> "BoardProfile":
        """A copy that has also counted these, which may yet change."""
        copy = replace(self, boards={kind: dict(cells) for kind, cells in self.boards.items()})
        copy.count(stored_games)
        return copy

    def count(self, stored_games: Iterable[StoredGame]) -> None:
        """Add the games that have not been counted. They are given oldest first."""
        for stored_game in stored_games:
            if stored_game.is_played and stored_game.number > self.last_game:
                self.last_game, self.version = stored_game.number, self.version + 1
                # A branch begins with moves of another game, and with no rules no miss can be seen.
                if stored_game.follows is None and stored_game.setup.game != FREE:
                    self._count(stored_game)

    def note_dead(self, before: Game, after: StoredGame, inherited: int) -> None:
        """Take what a game's new version says. `inherited` cells were only assumed dead from the start."""
        setup, game = after.setup, after.game
        if game.faults == before.faults:
            return
        old, new = _faulty(before, "dead"), _faulty(game, "dead")
        for name in new - old - set(setup.layout.names_in(inherited)):
            if not self._cell(setup, name).is_dead:
                self._set(setup, name, replace(self._cell(setup, name), dead_since=after.number))
        for name in old - new:
            if self._cell(setup, name).dead_since == after.number:  # it was read anew, or corrected
                self.note_reading(setup, name)

    def note_reading(self, setup: Setup, name: str) -> None:
        """This cell has read something, so it is not dead."""
        if (cell := self._cell(setup, name)).is_dead:
            self._set(setup, name, replace(cell, dead_since=None))

    def forget(self, setup: Setup, name: str, number: int) -> None:
        """Begin a cell's counts again after the game with this number."""
        self._set(setup, name, CellProfile(forgotten_in=number))

    def _count(self, stored_game: StoredGame) -> None:
        setup, game = stored_game.setup, stored_game.game
        try:
            landings = Counter(_landings_in(History(setup, game)))
        except (IdentityError, SetupError):  # a user's own rules are not at hand
            return
        misses, flickering = Counter(game.missed) & landings, _faulty(game, "flickering")
        for name in sorted(landings.keys() | flickering):
            cell = self._cell(setup, name)
            if stored_game.number > cell.forgotten_in:
                cell = replace(
                    cell, landings=cell.landings + landings[name], misses=cell.misses + misses[name]
                )
                self._set(setup, name, replace(cell, flickers=cell.flickers + (name in flickering)))

    def _cell(self, setup: Setup, name: str) -> CellProfile:
        return self.cells(setup).get(name) or _UNKNOWN

    def _set(self, setup: Setup, name: str, cell: CellProfile) -> None:
        if setup.layout.is_rectangle and setup.layout.numbers[name] < setup.layout.grid_size:
            self.boards.setdefault(_board_kind(setup), {})[name] = cell
            self.version += 1


_UNKNOWN = CellProfile()


def _board_kind(setup: Setup) -> str:
    """Such as `presence 8x8`."""
    return f"{setup.sensor} {setup.layout.columns}x{setup.layout.rows}"


def _landings_in(history: History) -> Iterator[str]:
    """The sensor of each landing, in a game with rules."""
    game, layout = history.game, history.setup.layout
    onto = layout.rotations[game.rotation // 90]
    for ply, move in enumerate(game.moves):
        for _, target in history.carries(ply, move.move):
            if 0 <= target < layout.grid_size:
                yield layout.names[onto[target]]


def _faulty(game: Game, kind: FaultKind) -> set[str]:
    return {fault.cell for fault in game.faults if fault.kind == kind}


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
