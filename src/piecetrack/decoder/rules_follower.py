"""Follows a game with rules: starts the search from a known scan or in mid-game, and feeds it."""

from math import inf

from piecetrack.core.layout import cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder.costs import PLAYED_ON
from piecetrack.decoder.hypothesis import PLAYING, Anomaly, Hypothesis, Ply
from piecetrack.decoder.live_pass import LivePass
from piecetrack.decoder.model.evidence import Evidence, occupied
from piecetrack.decoder.model.occupancy import OccupancyEvidence
from piecetrack.decoder.model.touch import TouchEvidence
from piecetrack.decoder.occupancy_steps import OccupancyStepBuilder
from piecetrack.decoder.record_builder import RecordBuilder
from piecetrack.decoder.search import Search
from piecetrack.decoder.touch_steps import TouchStepBuilder
from piecetrack.games.protocol import EMPTY, PASS, Action, Rules
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.record.replay import replay_moves
from piecetrack.record.setup import Setup


class RulesFollower:
    """The `Follower` for games with rules."""

    def __init__(self, rules: Rules, setup: Setup) -> None:
        self._layout = layout = setup.layout
        sensor = Sensor(setup.sensor)
        model = TouchEvidence if sensor is Sensor.TOUCH else OccupancyEvidence
        self._evidence: Evidence = model(rules, layout, sensor)
        self._record_builder = RecordBuilder(setup.game, rules, layout)
        self._live_pass: LivePass | None = None

    def begin(self, ms: int, state: bytes, *, strict: bool = False, at_once: bool = True) -> None:
        if not self._evidence.sees_position:
            state = bytes([EMPTY]) * len(state)
        hypotheses = self._evidence.first_hypotheses(state, ms)
        hypotheses = [
            hypothesis
            for hypothesis in hypotheses
            if not (strict and hypothesis.mode == PLAYING and hypothesis.wrong)
        ]
        self._live_pass = live_pass = self._new_live_pass(ms, state, hypotheses)
        if at_once:
            live_pass.announce(ms, [])

    def resume(self, game: Game, ms: int, state: bytes, *, over: bool = False, still: int = 0) -> None:
        evidence, layout = self._evidence, self._layout
        plies = self._plies(game, ms)
        node = plies[-1].node
        suspect = layout.mask_of(fault.cell for fault in game.faults if fault.kind != "flickering")
        if isinstance(evidence, OccupancyEvidence):
            # Start from what the game expects. Whatever differs is then a scan like any other.
            expected = bytearray(node.board.translate(evidence.state_of_kind) + state[layout.grid_size :])
            differing = evidence.differences(node.board, state)
            if node.action and differing & node.action.cells & ~suspect and not over:
                # The last move stands against the sensors, which must have put a piece elsewhere.
                still |= ~node.movers | occupied(state[: layout.grid_size])
            for cell in cells_in(suspect | differing & still):
                expected[cell] = state[cell]
            wrong = excused = evidence.differences(node.board, bytes(expected))
        else:
            expected = bytearray([EMPTY]) * len(state)
            state = bytes(expected)
            wrong, excused = 0, node.action.targets if node.action and not over else 0
        hypotheses = [Hypothesis(plies[-1], 0.0, frozenset(), wrong, 0, excused, suspect)]
        if over:
            hypotheses = _after_the_end(hypotheses[0], game.result, ms)
            plies.append(hypotheses[0].ply)
        self._live_pass = live_pass = self._new_live_pass(ms, bytes(expected), hypotheses)
        live_pass.announcer.restore(plies, game)
        if over:
            live_pass.make_final(game)
        for ply in plies[1:-1] if not evidence.sees_position else ():  # its victims have been taken off
            for cell in cells_in(ply.node.action.uncarried_cells if ply.node.action else 0):
                live_pass.step_builder.changed_ms[cell] = ms
        for fault in game.faults:
            if fault.kind == "flickering":
                live_pass.step_builder.flicker.restore(layout.numbers[fault.cell], ms)
        for cell, value in enumerate(state):
            live_pass.step_builder.feed(ms, cell, value)

    @property
    def due(self) -> float:
        return self._live_pass.due if self._live_pass else inf

    @property
    def last_ply(self) -> Ply | None:
        """The last thing done on the board, which may be an illegal move. None until a game has begun."""
        announced = self._live_pass.announcer.announced if self._live_pass else []
        return announced[-1].ply if announced else None

    def feed(self, ms: int, cell: int, state: str) -> list[Event]:
        events = self.wait(ms)
        if self._live_pass:
            self._live_pass.step_builder.feed(ms, cell, ord(state))
        return events

    def wait(self, ms: float) -> list[Event]:
        return self._live_pass.until(ms) if self._live_pass else []

    def finish(self) -> list[Event]:
        return self._live_pass.finish() if self._live_pass else []

    def games(self) -> list[Game]:
        return [game for game in self.begun_games() if game.moves or game.variations]

    def begun_games(self) -> list[Game]:
        return self._live_pass.games() if self._live_pass else []

    def _new_live_pass(self, ms: int, state: bytes, hypotheses: list[Hypothesis]) -> LivePass:
        evidence = self._evidence
        step_builder = (OccupancyStepBuilder if evidence.sees_position else TouchStepBuilder)(
            self._layout, state, ms
        )
        for (
            hypothesis
        ) in hypotheses:  # plies from before the first scan count as made at it, in no known order
            for cell in cells_in(hypothesis.wrong & ~hypothesis.excused if hypothesis.mode == PLAYING else 0):
                step_builder.changed_ms[cell] = ms
        return LivePass(step_builder, evidence, Search(evidence, hypotheses), self._record_builder)

    def _plies(self, game: Game, ms: int) -> list[Ply]:
        """The plies of a stored game, with what went unexplained in it before `ms`."""
        root = next(root for root in self._evidence.start_nodes if root.rotation.degrees == game.rotation)
        plies = [Ply(None, root, game.began_ms, game.began_ms)]
        for node, move in zip(replay_moves(root, game.moves, self._layout)[1:], game.moves, strict=True):
            plies.append(Ply(plies[-1], node, move.done_ms, move.done_ms))
        for gap in game.unexplained:
            if gap.at_ms < ms:  # later ones will be found again
                ply = next((ply for ply in reversed(plies) if ply.done_ms <= gap.at_ms), plies[0])
                ply.anomalies += (Anomaly(gap.at_ms, self._layout.mask_of(gap.cells), gap.reason, gap.kind),)
        return plies


def _after_the_end(hypothesis: Hypothesis, result: str, ms: int) -> list[Hypothesis]:
    """What may follow a game that is over: the pieces are cleared away, or the players go on moving them."""
    last = hypothesis.ply.made_final(())
    shown = Action(result, PASS.carries, result=result)  # with no gesture
    ended = Ply(last, last.node.after(shown), ms, ms)
    # If the game had no move, the pieces already stand ready for the next.
    going_on = hypothesis.with_ply(last if last.node.action else Ply(ended, last.node, ms, ms))
    going_on.cost += PLAYED_ON
    return [hypothesis.with_ply(ended), going_on]
