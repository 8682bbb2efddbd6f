"""Follows a game with rules: starts the search from a known scan or in mid-game, and feeds it."""

from piecetrack.core.layout import cells_in
from piecetrack.core.readings import Scan, Sensor, as_bytes
from piecetrack.decoder.follower import Follower
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.decoder.model.model import Model
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.record_builder import RecordBuilder
from piecetrack.decoder.start_positions import differences, occupied
from piecetrack.games.protocol import EMPTY, PASS, Action, Rules
from piecetrack.record.game import Game
from piecetrack.record.replay import replay_continuation, replay_moves
from piecetrack.record.setup import Setup


class RulesFollower(Follower):
    """The `Follower` for games with rules."""

    def __init__(self, rules: Rules, setup: Setup, hints: Hints | None = None) -> None:
        self._layout = layout = setup.layout
        hints = hints or Hints()
        self._model = Model(rules, layout, Sensor(setup.sensor), hints)
        super().__init__(setup, self._model, RecordBuilder(setup.game, rules, layout, rules.fen), hints)

    def begin(self, ms: int, scan: Scan, *, strict: bool = False, at_once: bool = True) -> None:
        step_builder = self._step_builder(ms, scan)
        dead = self._hints.dead & ~step_builder.filled
        hypotheses = self._model.first_hypotheses(step_builder.final_step(), dead, strict=strict)
        live_pass = self._start(step_builder, hypotheses)
        if at_once:
            live_pass.announce(ms, [])

    def resume(self, game: Game, ms: int, scan: Scan, *, over: bool = False, still: int = 0) -> None:
        sensor, layout, state = self._model.sensor, self._layout, as_bytes(scan)
        plies = self._plies(game, ms)
        node, first = plies[-1].node, Hypothesis(plies[-1])
        first.dead = layout.mask_of(fault.cell for fault in game.faults if fault.kind != "flickering")
        first.marginal = bool(game.missed)
        if sensor.sees_position:
            # Start from what the game expects. Whatever differs is then a scan like any other.
            filled = occupied(state[: layout.grid_size])
            first.dead |= self._hints.dead & ~filled
            expected = bytearray(node.board.translate(sensor.state_of_kind) + state[layout.grid_size :])
            differing = differences(bytes(expected), state) & (1 << layout.grid_size) - 1
            if node.action and differing & node.action.cells & ~first.dead and not over:
                # The last move stands against the sensors, which must have put a piece elsewhere.
                still |= ~node.movers | filled
            wrong = differing & (first.dead | still)
            for cell in cells_in(wrong):
                expected[cell] = state[cell]
            first.unseated, first.ghosts = wrong & ~filled, wrong & ~occupied(node.board)
            if node.action and not over:
                first.owed = node.action.turned_cells | first.ghosts & node.action.uncarried_cells
                first.ghosts &= ~first.owed
        else:
            first.dead |= self._hints.dead
            expected = bytearray([EMPTY]) * len(state)
            first.owed = node.action.uncarried_cells if node.action and not over else 0
        if node.action and node.action.choice is not None and not over:  # the piece may yet be swapped
            first.owed |= node.action.targets
        first.suspect = first.dead | first.unseated
        hypotheses = self._after_the_end(first, game.result, ms) if over else [first]
        plies += [hypotheses[0].ply] * over
        live_pass = self._start(self._step_builder(ms, tuple(expected.decode())), hypotheses)
        self._go_on(live_pass, plies, game, ms, scan, over=over)

    @property
    def last_ply(self) -> Ply | None:
        """The last thing done on the board, which may be an illegal move. None until a game has begun."""
        announced = self._live_pass.announcer.announced if self._live_pass else []
        return announced[-1].ply if announced else None

    def games(self) -> list[Game]:
        return [game for game in self.begun_games() if game.moves or game.variations or game.continuation]

    def _plies(self, game: Game, ms: int) -> list[Ply]:
        """The plies of a stored game and its continuation, with what went unexplained before `ms`."""
        root = next(root for root in self._model.starts.nodes if root.rotation.degrees == game.rotation)
        plies = [Ply(None, root, game.began_ms, game.began_ms)]
        for node, move in zip(replay_moves(root, game.moves, self._layout)[1:], game.moves, strict=True):
            plies.append(Ply(plies[-1], node, move.done_ms, move.done_ms))
        beyond = replay_continuation(plies[-1].node, game.continuation, self._layout)
        for node, move in zip(beyond, game.continuation, strict=False):
            plies.append(Ply(plies[-1], node, move.done_ms, move.done_ms))
        plies[-1].missed = tuple(self._layout.numbers[cell] for cell in game.missed)
        self._restore_unexplained(plies, game, ms, "illegal-move" if beyond else None)
        return plies

    def _after_the_end(self, hypothesis: Hypothesis, result: str, ms: int) -> list[Hypothesis]:
        """What may follow a game that is over: the pieces are cleared away, or they go on being moved."""
        last = hypothesis.ply.made_final(())
        shown = Action(result, PASS.carries, result=result)  # with no gesture
        ended, going_on = hypothesis.copy(), hypothesis.copy()
        ended.ply = Ply(last, last.node.after(shown), ms, ms)
        # If the game had no move, the pieces already stand ready for the next.
        going_on.ply = last if last.node.action else Ply(ended.ply, last.node, ms, ms)
        going_on.paid = going_on.cost = self._model.costs.played_on
        return [ended, going_on]
