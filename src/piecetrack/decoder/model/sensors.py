"""One small class for each kind of sensor: what a step may mean, and what it costs if a hand goes unread."""

from abc import ABC, abstractmethod
from math import log

from piecetrack.core.layout import OFF
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import TURNING, UNDECIDED, Hand, Hypothesis
from piecetrack.decoder.model.costs import Costs
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY

_STILL_HELD_MS = 900
_DEAD_ALLOWANCE = 4.0
"""With hindsight, few cells can be dead, so the search can afford to follow them further."""
_COST_PER_TENTH, _CLEAR_TENTHS = 1.2, 6
"""What it costs to put a faint reading down to noise or drift, for each tenth up to a limit."""
_CLEAR_LANDING_TENTHS = 3


class SensorModel(ABC):
    """The methods that take a hypothesis charge it, and change what it believes of the sensors."""

    sees_position: bool
    """Whether the sensors show where pieces stand, which pads do not."""
    family: str

    def __init__(self, costs: Costs, state_of_kind: bytes, cells: int, hints: Hints) -> None:
        self.costs = costs
        self.state_of_kind = state_of_kind
        """What a sensor reads for each kind of piece."""
        self._known_misses = {cell: costs.unread.at(-log(rate)) for cell, rate in hints.miss_rates.items()}
        self._noise = costs.noise.at(costs.noise + log(cells))
        self._weak = sum(1 << cell for cell in hints.miss_rates)
        self._allowance = _DEAD_ALLOWANCE if hints.worked else 0.0

    @abstractmethod
    def silent(self, hypothesis: Hypothesis, step: Step) -> int:
        """The cells that a piece could well leave unread."""

    @abstractmethod
    def cost_of_missing(self, hypothesis: Hypothesis, step: Step) -> tuple[float, int]:
        """The least that an unread landing usually costs, and the cells on which it may cost less."""

    @abstractmethod
    def lift_unread(self, hypothesis: Hypothesis, cell: int, step: Step) -> None:
        """A piece has left this cell with no reading."""

    @abstractmethod
    def land_unread(self, hypothesis: Hypothesis, cell: int, kind: int, step: Step) -> None:
        """A piece has come to this cell with no reading."""

    @abstractmethod
    def put_back_unread(self, hypothesis: Hypothesis, hand: Hand, step: Step) -> Cost | None:
        """A piece in hand is back on its own cell. Returns the cost that replaces an adjustment's, if any."""

    @abstractmethod
    def leave_victim(self, hypothesis: Hypothesis, cell: int, step: Step) -> None:
        """A captured piece has been owed for so long that it must have gone unread."""

    def noise(self, hypothesis: Hypothesis, cell: int) -> Cost:
        """The cost of a reading that no piece caused."""
        return self.costs.noise_again if hypothesis.restless >> cell & 1 else self._noise

    def felt(self, cell: int, since_ms: float, step: Step) -> Cost | None:
        """The cost of an unread landing after this time, if the cell has since begun to read faintly."""
        faint, cost = step.faint.get(cell), self.costs.felt
        if faint is None or faint.ms < since_ms:
            return None
        return cost.at(cost + _COST_PER_TENTH * max(_CLEAR_LANDING_TENTHS - faint.tenths, 0))

    def overlooked(self, explained: int, since_ms: float, step: Step) -> tuple[Cost, ...]:
        """The cost of no piece causing the strongest faint reading since then, off the `explained` cells."""
        new = (each for cell, each in step.faint.items() if each.ms >= since_ms and not explained >> cell & 1)
        tenths = min(max((faint.tenths for faint in new), default=0), _CLEAR_TENTHS)
        return (self.costs.felt_elsewhere.at(_COST_PER_TENTH * tenths),) if tenths else ()

    def touch_length(self, table: tuple[Cost, ...], step: Step) -> tuple[Cost, ...]:
        return ()

    def misread(self, hand: Hand, before: int, kind: int, step: Step) -> tuple[Cost, ...]:
        """The cost of what a resting piece reads as, if it was of the kind `before` and is now of `kind`."""
        return ()

    def _miss(self, hypothesis: Hypothesis, cell: int, step: Step, *usual: Cost) -> bool:
        """Charge for a reading that never came. Returns whether that is the `usual` kind of miss."""
        costs, bit = self.costs, 1 << cell
        if (hypothesis.suspect | step.noisy) & bit:
            hypothesis.pay(costs.failed_again if hypothesis.suspect & bit else costs.flicker)
            hypothesis.dead |= hypothesis.suspect & bit
        elif hypothesis.missed & bit:
            hypothesis.pay(costs.failed_twice)
            hypothesis.suspect |= bit
        elif (known := self._known_misses.get(cell)) and known < sum(usual):
            hypothesis.pay(known)
            hypothesis.missed |= bit
        elif not step.worked & bit and costs.maybe_dead < sum(usual):
            hypothesis.pay(costs.maybe_dead)
            hypothesis.allowance = self._allowance
            hypothesis.suspect |= bit
        else:
            hypothesis.pay(*usual)
            hypothesis.missed |= bit
            return True
        return False


class OccupancySensor(SensorModel):
    """Presence, colour and piece sensors, which read a piece for as long as it stands."""

    sees_position = True
    family = "occupancy"

    def silent(self, hypothesis: Hypothesis, step: Step) -> int:
        return hypothesis.unseated | hypothesis.suspect | step.noisy

    def cost_of_missing(self, hypothesis: Hypothesis, step: Step) -> tuple[float, int]:
        costs = self.costs
        cheap = step.filled | step.changed | hypothesis.suspect | hypothesis.missed | step.noisy | self._weak
        for hand in hypothesis.hands:
            cheap |= hand.trail
        for cell in step.faint:
            cheap |= 1 << cell
        usual = costs.unread + costs.no_blip + costs.first_miss * (not hypothesis.marginal)
        return min(costs.maybe_dead - self._allowance, usual), cheap

    def lift_unread(self, hypothesis: Hypothesis, cell: int, step: Step) -> None:
        costs, bit = self.costs, 1 << cell
        if hypothesis.suspect & bit:
            hypothesis.pay(costs.failed_again)
            hypothesis.dead |= bit
        elif hypothesis.unseated & bit:
            hypothesis.pay(costs.lifted_unread)
        else:
            hypothesis.pay(costs.flicker if step.noisy & bit else costs.unlifted)
            hypothesis.suspect |= bit & ~step.noisy
        hypothesis.ghosts |= bit & ~hypothesis.unseated
        hypothesis.unseated &= ~bit

    def land_unread(self, hypothesis: Hypothesis, cell: int, kind: int, step: Step) -> None:
        costs, bit = self.costs, 1 << cell
        reading = step.before if cell == step.cell else step.state[cell]
        if reading == EMPTY:
            usual = costs.unread, costs.no_blip, *(costs.first_miss,) * (not hypothesis.marginal)
            hypothesis.marginal |= self._miss(hypothesis, cell, step, *usual)
            hypothesis.unseated |= bit
        elif reading != self.state_of_kind[kind]:
            hypothesis.pay(costs.failed_again if hypothesis.suspect & bit else costs.unlifted)
        elif hypothesis.ghosts & bit:
            hypothesis.pay(costs.failed_again)
            hypothesis.dead |= hypothesis.suspect & bit
        hypothesis.ghosts &= ~bit

    def put_back_unread(self, hypothesis: Hypothesis, hand: Hand, step: Step) -> Cost | None:
        bit = 1 << hand.origin
        if felt := self.felt(hand.origin, hand.seen.ms, step):
            hypothesis.pay(felt)
            hypothesis.unseated |= bit
        elif hand.purpose != UNDECIDED or hand.at != hand.origin:
            self.land_unread(hypothesis, hand.origin, hypothesis.ply.node.board[hand.origin], step)
        elif not hypothesis.unseated & bit:
            hypothesis.unseated |= bit
            hypothesis.missed |= bit
            return self.costs.flicker if step.noisy & bit else self.costs.vanished
        return None

    def leave_victim(self, hypothesis: Hypothesis, cell: int, step: Step) -> None:
        hypothesis.ghosts |= 1 << cell

    def misread(self, hand: Hand, before: int, kind: int, step: Step) -> tuple[Cost, ...]:
        reading = hand.seen.value
        if reading == self.state_of_kind[kind]:
            return ()
        if hand.origin != OFF and reading in (hand.lift.before, self.state_of_kind[before]):
            return () if kind == before else (self.costs.not_swapped,)
        return (self.costs.mistaken,)


class TouchSensor(SensorModel):
    """Capacitive pads, which fire while a hand holds a piece on them."""

    sees_position = False
    family = "touch"

    def silent(self, hypothesis: Hypothesis, step: Step) -> int:
        failing = hypothesis.suspect | hypothesis.missed | step.noisy | step.filled
        return failing | self._still_held(hypothesis, step)

    @staticmethod
    def _still_held(hypothesis: Hypothesis, step: Step) -> int:
        """The cell of the mover's last piece, if it landed so lately that it may not have been let go."""
        own = hypothesis.ply.parent
        is_recent = own and step.ms - own.done_ms < _STILL_HELD_MS
        return own.node.action.targets if is_recent and own and own.node.action else 0

    def cost_of_missing(self, hypothesis: Hypothesis, step: Step) -> tuple[float, int]:
        return self.costs.maybe_dead - self._allowance, self.silent(hypothesis, step) | self._weak

    def lift_unread(self, hypothesis: Hypothesis, cell: int, step: Step) -> None:
        if self._still_held(hypothesis, step) >> cell & 1 and not hypothesis.suspect >> cell & 1:
            hypothesis.pay(self.costs.moved_again)
        else:
            self.land_unread(hypothesis, cell, EMPTY, step)

    def land_unread(self, hypothesis: Hypothesis, cell: int, kind: int, step: Step) -> None:
        hypothesis.suspect |= step.filled & 1 << cell
        self._miss(hypothesis, cell, step, self.costs.untouched)

    def put_back_unread(self, hypothesis: Hypothesis, hand: Hand, step: Step) -> Cost | None:
        if hand.purpose != TURNING and (hand.purpose != UNDECIDED or hand.at != hand.origin):
            self.lift_unread(hypothesis, hand.origin, step)
        elif hand.purpose == UNDECIDED:
            hypothesis.pay(self.costs.only_touched)
        return None

    def leave_victim(self, hypothesis: Hypothesis, cell: int, step: Step) -> None:
        self.lift_unread(hypothesis, cell, step)

    def touch_length(self, table: tuple[Cost, ...], step: Step) -> tuple[Cost, ...]:
        return (table[step.contact],)
