"""What follows the readings of one board: it starts the search, feeds it, and gives its games."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from math import inf

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF
from piecetrack.core.readings import Scan, Sensor, as_bytes
from piecetrack.decoder.game_builder import GameBuilder
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.decoder.live_pass import LivePass
from piecetrack.decoder.model.protocol import HandlingModel
from piecetrack.decoder.occupancy_steps import OccupancyStepBuilder
from piecetrack.decoder.ply import Anomaly, Ply
from piecetrack.decoder.record_builder import RecordBuilder
from piecetrack.decoder.search import LIVE, WIDE, Search
from piecetrack.decoder.steps import StepBuilder
from piecetrack.decoder.tag_steps import TagStepBuilder
from piecetrack.decoder.touch_steps import TouchStepBuilder
from piecetrack.games import FREE
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup


def request(piece: str, *, comes_back: bool) -> str:
    """The state of a row for the cell `OFF`, by which a user says that a piece comes back or is off."""
    return ("+" if comes_back else "-") + piece


class Follower(ABC):
    """Follows one board. Its input has been checked, and its time never goes back."""

    _widths = LIVE, WIDE
    """How widely to search, live and in a second look."""
    _game_builder = GameBuilder

    def __init__(
        self, setup: Setup, model: HandlingModel, record_builder: RecordBuilder, hints: Hints
    ) -> None:
        self._setup, self._hints = setup, hints
        self._search_model, self._record_builder = model, record_builder
        self._live_pass: LivePass | None = None
        self._search: Search | None = None

    @abstractmethod
    def begin(self, ms: int, scan: Scan, *, strict: bool = False, at_once: bool = True) -> None:
        """Start from what each cell reads. This or `resume` comes before the first `feed`.

        If `strict`, play has surely not begun. Unless `at_once`, `Began` may come later, as an event.
        """

    @abstractmethod
    def resume(self, game: Game, ms: int, scan: Scan, *, over: bool = False, still: int = 0) -> None:
        """Go on from this game, or if it is `over` keep it as final and wait for the next.

        `still` are the cells that have long read as they do: their differences from the game are no move.
        """

    @abstractmethod
    def games(self) -> list[Game]:
        """Every game so far that has a move, a variation or a placed piece."""

    def begun_games(self) -> list[Game]:
        """Like `games`, but with those that have no move yet."""
        return self._live_pass.games() if self._live_pass else []

    def feed(self, ms: int, cell: int, state: str) -> list[Event]:
        """Take one reading or `request`, and return what has been concluded before its time."""
        events = self.wait(ms)
        if self._live_pass and cell == OFF:
            self._live_pass.step_builder.requests.append((ms, state))
            events += self.wait(ms)
        elif self._live_pass:
            self._live_pass.step_builder.read(ms, cell, state)
        return events

    def wait(self, ms: float) -> list[Event]:
        """Nothing else was read before `ms`."""
        return self._live_pass.until(ms) if self._live_pass else []

    def finish(self) -> list[Event]:
        """The readings have ended."""
        return self._live_pass.finish() if self._live_pass else []

    def check_request(self, piece: str, *, comes_back: bool) -> None:
        """Raises `IdentityError` unless the piece can now come back, or be taken off."""
        how = "comes back only by a takeback" if comes_back else "goes off only by a capture"
        raise IdentityError(f"in {self._setup.game}, a piece {how}")

    @property
    def due(self) -> float:
        """`wait` has nothing to do until after this time."""
        return self._live_pass.due if self._live_pass else inf

    @property
    def troubles(self) -> int:
        """How often the search has had to assume something rare, which calls for a second look."""
        return self._search.troubles if self._search else 0

    # The rest concern only games with no rules.

    @property
    def in_hand(self) -> str | None:
        return None

    @property
    def asked_for(self) -> str | None:
        """The piece that goes to the next cell to fire: one being set up, or brought back."""
        return None

    @property
    def looks(self) -> Mapping[str, str]:
        """The tag, colour or letter that each piece has been read as, where that is known."""
        return {}

    @property
    def is_setting_up(self) -> bool:
        """Whether the last game still waits for pieces that have no start cell."""
        return False

    @property
    def missing(self) -> list[int]:
        """The empty start cells that the game is waiting for."""
        return []

    @property
    def left_standing(self) -> int:
        """On pads: the cells that have yet to be cleared, if the game were over."""
        return 0

    @property
    def _leader(self) -> Hypothesis | None:
        return self._search.leader if self._search else None

    def _step_builder(self, ms: int, scan: Scan) -> StepBuilder:
        layout, sensor, worked = self._setup.layout, self._setup.sensor, self._hints.worked
        if sensor == Sensor.TAG:
            builder: StepBuilder = TagStepBuilder(layout, scan, ms)
        elif sensor == Sensor.TOUCH:
            builder = TouchStepBuilder(layout, as_bytes("0" * len(scan)), ms, worked)
        else:
            builder = OccupancyStepBuilder(layout, as_bytes(scan), ms, worked)
        builder.has_no_rules = self._setup.game == FREE
        return builder

    def _start(self, step_builder: StepBuilder, hypotheses: list[Hypothesis]) -> LivePass:
        self._search = Search(self._search_model, hypotheses, self._hints.wide_until, self._widths)
        self._live_pass = LivePass(step_builder, self._search, self._record_builder, self._game_builder)
        return self._live_pass

    def _go_on(
        self, live_pass: LivePass, plies: Sequence[Ply], game: Game, ms: int, scan: Scan, *, over: bool
    ) -> None:
        """Take a game as announced, and read how the board differs from what the search started with."""
        live_pass.announcer.restore(plies, game)
        if over:
            live_pass.make_final(game)
        for fault in game.faults:
            if fault.kind == "flickering":
                live_pass.step_builder.flicker.restore(self._setup.layout.numbers[fault.cell], ms)
        for cell, state in enumerate(scan if self._search_model.sensor.sees_position else ()):
            live_pass.step_builder.read(ms, cell, state)

    def _restore_unexplained(
        self, plies: Sequence[Ply], game: Game, ms: int, found_again: str | None
    ) -> None:
        """Give the plies what went unexplained before `ms`, but for the kind that will be `found_again`."""
        for gap in game.unexplained:
            if gap.at_ms < ms and gap.kind != found_again and (gap.cells or gap.kind != "ambiguous"):
                ply = next((ply for ply in reversed(plies) if ply.done_ms <= gap.at_ms), plies[0])
                cells = self._setup.layout.mask_of(gap.cells)
                ply.anomalies += (Anomaly(gap.at_ms, cells, gap.reason, gap.kind),)
