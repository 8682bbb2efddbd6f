"""A hypothesis: one explanation of the readings so far. A set of cells is a bit mask."""

from collections.abc import Hashable
from math import inf
from typing import Final, NamedTuple

from piecetrack.decoder.cost import Cost
from piecetrack.decoder.ply import NO_DOUBTS, Anomaly, Doubts, Ply
from piecetrack.decoder.steps import Step

# The phases: what the players are doing. Plain ints, because an enum's members are slow to reach.
PLAYING: Final = 0
UNDOING: Final = 1
"""Taking moves back."""
CLEARING: Final = 2
"""Setting up or putting away. In this phase and the next a hypothesis is out of play: it records no moves."""
LOST: Final = 3
"""No legal game fits the readings."""

# Why a piece is in hand. The cost of each reason but the first has been paid.
UNDECIDED: Final = 0
STRAYED: Final = 1
"""It has stood where no legal move takes it."""
UNDONE: Final = 2
"""Its move is being taken back."""
TURNING: Final = 3
"""The last move left it to be turned over, crowned or swapped."""
CAPTURED: Final = 4
"""With no rules: it is no longer in the position, and is being carried away."""
PUT_AWAY: Final = 5
"""With no rules: it has reached storage, but the next move may yet be what captures it."""

_SURPRISE_ROOM = 1.2
"""How much wider the limit stays for a hypothesis whose moves have yet to be charged their surprise."""
OUT_OF_PLAY_ROOM = 12.0
"""And for one that is out of play, which explains anything passably, and so must not crowd out moves."""


class Hand(NamedTuple):
    """A piece that has left its cell in the position: it is in the air, or rests on another cell."""

    origin: int
    """`OFF` for a piece that is no part of the position."""
    lift: Step
    at: int
    """The cell where it was last read."""
    seen: Step
    """The step that read it there."""
    estimate: float
    """What explaining it is likely to cost. This ranks hypotheses, and is no part of what they pay."""
    resting: bool = False
    trail: int = 0
    """The cells that it has crossed."""
    purpose: int = UNDECIDED
    slow: bool = False
    """Whether it has been sliding so slowly that it stood on a cell."""
    underway: bool = False
    """Whether it rests where a longer move takes it, such as half of castling."""
    waited: bool = False
    """Whether it has stayed like this through a silence."""
    passed_over: bool = False
    """Whether another piece has been lifted since that silence. With no rules: it is shown as off."""
    piece: str = ""
    """With no rules: its name, unless it is no piece of this game."""


class Tally(NamedTuple):
    """How often these players have done the things that some do all the time, and others never."""

    captures: int = 0
    pushed_off: int = 0
    adjustments: int = 0
    out_of_turn: int = 0
    counted: int = 0


_NO_TALLY = Tally()


class Interruption(NamedTuple):
    """What a hypothesis remembers while it is out of play."""

    anomaly: Anomaly | None
    """When and where it left play."""
    kinds: bytes = b""
    """The kinds of the last pieces to be picked up."""
    untouched: int = 0
    """On pads: the cells that setting up must still touch."""
    standing: int = 0
    """On pads: the game's pieces that have not been touched."""
    has_paused: bool = False
    odd: int = 0
    """How many pieces were put where setting up would not put them."""
    tidied: int = 0
    """How many were put where it would. With no rules: how many have been handled."""
    swept: int = 0
    """With no rules: how many were only brushed."""
    is_on_its_way: bool = False
    """With no rules, on pads: the last touch was of a piece that had yet to reach a start cell."""


class Hypothesis:
    """The game so far, the pieces in hand, and how the sensors differ from the board.

    The model changes only fresh copies. Once the search has one it stays as it is, so it can be revisited.
    """

    __slots__ = (
        "adjusted_ms",
        "allowance",
        "asked",
        "before",
        "checked",
        "cost",
        "costs",
        "dead",
        "doubts",
        "ghosts",
        "habits",
        "hands",
        "interruption",
        "marginal",
        "missed",
        "move_began",
        "owed",
        "paid",
        "phase",
        "ply",
        "restless",
        "sense",
        "sense_slack",
        "step",
        "stored",
        "suspect",
        "unpriced",
        "unseated",
    )

    def __init__(self, ply: Ply, paid: float = 0.0) -> None:
        self.ply = ply
        self.paid = paid
        """The sum of every cost so far."""
        self.cost = paid
        """That, and the estimates for the pieces in hand."""
        self.costs: tuple[Cost, ...] = ()
        """What it paid at its last step."""
        self.move_began = 0
        """The index of the first of those costs that belongs to no ply yet."""
        self.unpriced: tuple[Ply, ...] = ()
        """The plies of that step whose surprise it has not paid. That is needed only if there is a rival."""
        self.before: Hypothesis | None = None
        self.step: Step | None = None
        """It is what `before` became at this step."""
        self.checked = False
        """Whether the search has gone back for any trouble in it."""
        self.doubts: Doubts = NO_DOUBTS
        self.sense = 0.0
        """The part of `paid` that is for the choice of moves."""
        self.sense_slack = 0.0
        """How much of that is overlooked in pruning and in doubts. See `search.SENSE_TRUSTED`."""
        self.phase = PLAYING
        self.interruption: Interruption | None = None
        self.hands: tuple[Hand, ...] = ()
        self.adjusted_ms: float = -inf
        """When a piece was last adjusted. Players often adjust several."""
        self.habits = _NO_TALLY
        self.owed = 0
        """Cells where recent moves left work: victims to take off, and pieces to turn over."""
        self.unseated = 0
        """Cells whose piece is not being read."""
        self.ghosts = 0
        """Empty cells that read a piece."""
        self.missed = 0
        """Cells that have worked before, and whose last landing went unread."""
        self.suspect = 0
        """Cells that have failed, and may well do so again."""
        self.dead = 0
        """Those of them that did."""
        self.restless = 0
        """Cells that have fired with no piece near, since the last move."""
        self.allowance = 0.0
        """What pruning overlooks of the cost of a dead sensor or a pass, which only later play can show."""
        self.stored = 0
        """The index of the last ply whose victim has reached the off-board pad."""
        self.asked: tuple[str, ...] = ()
        """With no rules: the pieces that the user has said are about to come back."""
        self.marginal = False
        """Whether this board has shown that it misses badly seated pieces."""

    def copy(self) -> "Hypothesis":
        new = Hypothesis.__new__(Hypothesis)
        new.ply, new.paid, new.cost = self.ply, self.paid, self.cost
        new.costs, new.unpriced, new.doubts = self.costs, self.unpriced, self.doubts
        new.before, new.step = self.before, self.step
        new.phase, new.interruption, new.hands = self.phase, self.interruption, self.hands
        new.owed, new.unseated, new.ghosts = self.owed, self.unseated, self.ghosts
        new.missed, new.suspect, new.dead = self.missed, self.suspect, self.dead
        new.marginal, new.move_began, new.adjusted_ms = self.marginal, self.move_began, self.adjusted_ms
        new.allowance, new.stored, new.restless = self.allowance, self.stored, self.restless
        new.sense, new.sense_slack, new.checked = self.sense, self.sense_slack, False
        new.habits, new.asked = self.habits, self.asked
        return new

    def successor(self, step: Step) -> "Hypothesis":
        """A copy that has yet to explain this step."""
        new = self.copy()
        new.before, new.step = self, step
        new.costs, new.unpriced, new.move_began = (), (), 0
        return new

    def pay(self, *costs: Cost) -> None:
        self.costs += costs
        self.paid += sum(costs)

    def paying(self, *costs: Cost) -> "Hypothesis":
        new = self.copy()
        new.costs += costs
        new.paid += sum(costs)
        return new

    def replace_hand(self, old: Hand, new: Hand | None = None) -> None:
        others = tuple([hand for hand in self.hands if hand is not old]) if len(self.hands) > 1 else ()
        self.hands = (*others, new) if new else others

    def estimate(self) -> float:
        cost = self.paid
        for hand in self.hands:
            cost += hand.estimate
        return cost

    @property
    def slack(self) -> float:
        """The part of its cost that pruning overlooks."""
        return self.ply.slack + self.allowance + self.sense_slack

    @property
    def key(self) -> Hashable:
        """Equal for hypotheses that will explain later steps alike, at all but the same cost."""
        untouched = self.interruption.untouched if self.interruption else 0
        masks = self.owed, self.unseated, self.ghosts, self.suspect, untouched
        return self.ply.node.key, self.phase, self.hands, masks, self.asked

    @property
    def handled(self) -> int:
        """The cells that the pieces in hand came from, and those where they rest."""
        cells = 0
        for hand in self.hands:
            cells |= (1 << hand.origin if hand.origin >= 0 else 0) | hand.resting << hand.at
        return cells


class Successors:
    """Collects what hypotheses become at one step. `limit` falls as good ones come, to spare the rest."""

    __slots__ = ("found", "limit", "margin", "work")

    def __init__(self, margin: float, limit: float = inf) -> None:
        self.margin = margin
        self.limit = limit
        self.found: list[Hypothesis] = []
        self.work = 0
        """How many unread moves have been tried."""

    def add(self, hypothesis: Hypothesis) -> None:
        cost = hypothesis.cost = hypothesis.estimate()
        if cost - hypothesis.slack <= self.limit:
            self.found.append(hypothesis)
            limit = cost - hypothesis.ply.slack + self.margin
            if hypothesis.interruption:
                limit += OUT_OF_PLAY_ROOM
            elif hypothesis.unpriced:
                limit += _SURPRISE_ROOM
            if limit < self.limit:
                self.limit = limit

    @property
    def is_going_back(self) -> bool:
        """Whether the search is looking again at this step, for anything that the limit allows."""
        return self.margin == inf

    def allows(self, hypothesis: Hypothesis, extra: float) -> bool:
        """Whether a successor that pays this much more could be kept."""
        return hypothesis.paid + extra - hypothesis.slack <= self.limit

    def room(self, hypothesis: Hypothesis) -> float:
        """The most that a successor could pay, and be kept."""
        return self.limit + hypothesis.slack - hypothesis.paid
