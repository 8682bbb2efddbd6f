"""Follows a game with no rules: starts the search from a known scan or in mid-game, and takes requests."""

from collections.abc import Mapping

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF, cells_in
from piecetrack.core.readings import Scan, Sensor, tag_state, tags_in
from piecetrack.core.stacks import numbered, stacks_of
from piecetrack.decoder.follower import Follower
from piecetrack.decoder.free_game_builder import FreeGameBuilder
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import CAPTURED, PUT_AWAY, Hypothesis
from piecetrack.decoder.model.free_model import FreeModel
from piecetrack.decoder.model.free_moves import append, position_of
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.record_builder import RecordBuilder
from piecetrack.decoder.search import FREE_LIVE, FREE_WIDE
from piecetrack.games import FREE
from piecetrack.record.game import Game
from piecetrack.record.history import History
from piecetrack.record.setup import Setup


class FreeFollower(Follower):
    """The `Follower` for games with no rules. No rule rules a reading out, so it searches more widely."""

    _widths = FREE_LIVE, FREE_WIDE
    _game_builder = FreeGameBuilder

    def __init__(self, setup: Setup, hints: Hints | None = None) -> None:
        hints = hints or Hints()
        self._free_model = FreeModel(setup, hints)
        super().__init__(setup, self._free_model, RecordBuilder(FREE, None, setup.layout, setup.start), hints)

    def begin(self, ms: int, scan: Scan, *, strict: bool = False, at_once: bool = True) -> None:
        step_builder = self._step_builder(ms, scan)
        live_pass = self._start(step_builder, self._free_model.first_hypotheses(step_builder.final_step()))
        if at_once:
            live_pass.announce(ms, [])

    def resume(self, game: Game, ms: int, scan: Scan, *, over: bool = False, still: int = 0) -> None:
        model, layout = self._free_model, self._setup.layout
        standing = numbered(game.position, game.stacks, layout)
        step = self._step_builder(ms, scan).final_step()
        readings = model.clearing.readings(standing, step, model.tag_ids)
        first = self._replayed(game, standing, readings)
        plies = first.ply.line()
        self._restore_unexplained(plies, game, ms + 1, None)
        # Start from what the game expects. Whatever differs is then a scan like any other.
        expected, stacks = list(scan), stacks_of(standing)
        for cell in range(layout.grid_size if model.sensor.sees_position and not over else 0):
            stack = stacks.get(cell, ())
            if self._setup.sensor == Sensor.TAG:
                others = [tag for tag in tags_in(scan[cell]) if tag not in readings.values()]
                tags = [readings.get(piece) or (others.pop() if others else f"?{piece}") for piece in stack]
                expected[cell] = tag_state(tags + others * (still >> cell & 1))
            elif stack or not still >> cell & 1:
                expected[cell] = "0" if not stack else "1" if scan[cell] == "0" else scan[cell]
            first.ghosts |= (expected[cell] != "0" and not stack) << cell
        hypotheses = [model.clearing.cleared(first, is_expected=True) if over else first]
        live_pass = self._start(self._step_builder(ms, tuple(expected)), hypotheses)
        self._go_on(live_pass, plies, game, ms, scan, over=over)

    def _replayed(self, game: Game, standing: dict[str, int], readings: dict[str, str]) -> Hypothesis:
        """A hypothesis that has made the game's moves and asides, and ends with these pieces standing."""
        setup, layout, history = self._setup, self._setup.layout, History(self._setup, game)
        placed = numbered(game.placed, game.placed_stacks, layout)
        root = self._free_model.rules.start(
            placed if setup.start else {}, readings, () if setup.start else setup.pieces
        )
        new = Hypothesis(Ply(None, root, game.began_ms, game.began_ms))

        def put(piece: str, cell: int) -> None:
            if position_of(new).cells[piece] != cell or piece in position_of(new).waiting:
                append(new, position_of(new).aside(piece, cell), new.ply.done_ms, new.ply.done_ms)

        for piece, cell in placed.items():
            put(piece, cell)
        asides = list(reversed(game.asides))
        for ply, move in enumerate((*game.moves, None)):
            while asides and asides[-1].plies <= ply:
                aside = asides.pop()
                put(aside.piece, OFF if aside.cell is None else layout.numbers[aside.cell])
            if move:
                origin, target = history.carries(ply, move.move)[0]
                put(move.piece, origin)  # as in the games of the first release, which may lack an aside
                action = position_of(new).move(move.piece, target, "".join(move.captured[:1]))
                append(new, action, move.done_ms, move.done_ms)
        for piece in setup.pieces:
            if position_of(new).cells[piece] != standing.get(piece, OFF):
                put(piece, standing.get(piece, OFF))
        return new

    def check_request(self, piece: str, *, comes_back: bool) -> None:
        leader = self._leader
        if piece not in self._setup.pieces:
            raise IdentityError(f"there is no piece {piece}")
        if leader is None or (leader.interruption and not leader.ply.node.action):
            raise IdentityError("the game has not begun: fill its start cells first")
        position = position_of(leader)
        cell, is_held = position.cells[piece], any(hand.piece == piece for hand in leader.hands)
        if comes_back and cell != OFF and not is_held and not self._is_changing(cell):
            raise IdentityError(
                f"{piece} is not off the board: it stands on {self._setup.layout.names[cell]}"
            )
        if not comes_back and cell == OFF and piece not in (*position.waiting, self.asked_for):
            raise IdentityError(f"{piece} is off the board already")

    def _is_changing(self, cell: int) -> bool:
        return bool(self._live_pass and self._live_pass.step_builder.is_holding_back(cell))

    def games(self) -> list[Game]:
        return [game for game in self.begun_games() if game.placed and self._is_worth_listing(game)]

    def _is_worth_listing(self, game: Game) -> bool:
        """Pieces that have been put back on their start cells are no second game."""
        is_played = game.moves or game.asides or game.variations or not game.start
        return bool(is_played) or [game] == self.begun_games()

    @property
    def in_hand(self) -> str | None:
        hands = self._leader.hands if self._leader else ()
        held = (each for each in reversed(hands) if each.purpose not in (CAPTURED, PUT_AWAY))
        return next((hand.piece for hand in held if hand.piece and not hand.passed_over), None)

    @property
    def asked_for(self) -> str | None:
        leader = self._leader
        if not (leader and self._live_pass) or leader.interruption:
            return None
        asked = [*leader.asked, *position_of(leader).waiting]
        for _, request in self._live_pass.step_builder.requests:
            others = [piece for piece in asked if piece != request[1:]]
            asked = [request[1:], *others] if request[0] == "+" else others
        return next(iter(asked), None)

    @property
    def looks(self) -> Mapping[str, str]:
        return position_of(self._leader).readings if self._leader else {}

    @property
    def is_setting_up(self) -> bool:
        return bool(self._leader and self._leader.ply.node.awaits_pieces)

    @property
    def missing(self) -> list[int]:
        leader, live_pass = self._leader, self._live_pass
        if not (leader and live_pass and leader.interruption and self._free_model.sensor.sees_position):
            return []
        empty = self._free_model.clearing.start_cells & ~live_pass.step_builder.filled
        return [] if leader.ply.node.action else [*cells_in(empty)]

    @property
    def left_standing(self) -> int:
        leader = self._leader
        if leader is None or self._free_model.sensor.sees_position:
            return 0
        if leader.interruption:
            return leader.interruption.standing
        return leader.ghosts | sum(1 << cell for cell in position_of(leader).stacks)
