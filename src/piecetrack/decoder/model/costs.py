"""What each way of handling pieces, and each failure of a sensor, costs a hypothesis.

A cost is the negative natural logarithm of a probability: 3 is about one time in 20, and 7 one in 1,000. Each
has a *rate*, which is how often it happens for each of the things that it is counted `per`, and a number of
`choices`, such as the pieces that could have been adjusted. A duration costs its probability density.

The rates here are the assumptions that fitting starts from. `benchmarks/fit_costs.py` writes `fitted.py`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from math import log

from piecetrack.decoder.cost import Cost
from piecetrack.decoder.model.fitted import RATES

DURATION_WIDTHS = (0.3, 0.25, 0.4, 0.7, 1.5, 3.0, 9.0, 25.0, 100.0)
"""The widths of the bins of `steps.DURATIONS`. The first includes readings that come in the wrong order."""

_MOVE = ("move", "entry")
_CAPTURE = ("pushed_off", "victim_first", "capturer_first", "victim_late")
_CALM, _HURRIED = (
    [f"start_{name}[{n}]" for n in range(len(DURATION_WIDTHS))] for name in ("calm", "hurried")
)
_ADJUSTED = ("adjusted", "adjusted_last", "adjusted_again")
_HABIT_WEIGHT = 1.2
"""What players usually do counts as so many times that these have done it."""
_AVERAGE_MOVE = 12.2
"""The choice of a move is worth this many equal ones. `Position.surprise` gives the difference from that."""


class Costs:
    """Every cost for one kind of sensor, from these rates where they are given."""

    def __init__(self, rates: Mapping[str, float]) -> None:
        self._rates = rates
        self.all: list[Cost] = []
        self._define_durations()
        self._define_moves()
        self._define_other_handling()
        self._define_sensors()
        self._define_between_games()

    def _define_durations(self) -> None:
        table, cost = self._table, self._cost
        calm = 0.002, 0.002, 0.003, 0.006, 0.015, 0.03, 0.05, 0.05, 0.03
        hurried = 0.08, 0.1, 0.12, 0.15, 0.22, 0.25, 0.2, 0.1, 0.05
        self.start = tuple(
            tuple(cost(f"start_{name}[{n}]", rate, (f"waiting_{name}[{n}]",)) for n, rate in enumerate(rates))
            for name, rates in (("calm", calm), ("hurried", hurried))
        )
        """For calm and for hurried players: how often, per pace, something new begins after such a pause."""
        self.carry = table("carry", 0.03, 0.14, 0.3, 0.3, 0.17, 0.04, 0.013, 0.005, 0.002)
        """From a lift to its landing."""
        self.glide = table("glide", 0.35, 0.45, 0.12, 0.04, 0.02, 0.01, 0.005, 0.003, 0.002)
        """From one cell of a slide to the next."""
        self.follow = table("follow", 0.05, 0.06, 0.14, 0.25, 0.3, 0.15, 0.04, 0.008, 0.002)
        """Until the next piece of the same move is lifted."""
        self.away = table("away", 0.08, 0.15, 0.2, 0.17, 0.1, 0.08, 0.14, 0.07, 0.01)
        """Until a piece is put back where it stood."""
        self.dwell = table("dwell", 0.02, 0.05, 0.08, 0.15, 0.2, 0.15, 0.2, 0.12, 0.03)
        """Until a piece is lifted again from a cell that it was not meant to stay on."""
        self.tidy = table("tidy", 0.05, 0.05, 0.12, 0.25, 0.33, 0.16, 0.03, 0.008, 0.002)
        """Between two changes while the board is cleared or set up."""
        self.too_soon = tuple(cost(f"too_soon[{n}]", rate) for n, rate in enumerate((0.02, 0.12, 0.4)))
        """The chance that a piece has landed already, so soon after its lift."""
        self.gripping = table("gripping", 0.03, 0.12, 0.25, 0.3, 0.2, 0.06, 0.025, 0.015, widths=())
        self.placing = table("placing", 0.04, 0.16, 0.27, 0.29, 0.16, 0.06, 0.015, 0.005, widths=())
        self.pushing = table("pushing", 0.02, 0.04, 0.1, 0.22, 0.3, 0.2, 0.09, 0.03, widths=())
        self.crossing = table("crossing", 0.35, 0.35, 0.17, 0.07, 0.03, 0.02, 0.007, 0.003, widths=())
        self.trying = table("trying", 0.005, 0.01, 0.02, 0.045, 0.1, 0.17, 0.25, 0.4, widths=())
        """These five give the length of a touch on pads, by what the hand is doing."""

    def _define_moves(self) -> None:
        cost = self._cost
        self.move = cost("move", 1, choices=_AVERAGE_MOVE)
        self.entry = cost("entry", 1, choices=40)
        self.choice = cost("knight", 0.01), cost("rook", 0.005), cost("bishop", 0.0025)
        """A promotion to anything but the usual piece."""
        self.passed = cost(
            "passed", 0.01, reason="a pass leaves no trace, and is inferred from what followed"
        )
        self.pushed_off = cost(
            "pushed_off",
            0.45,
            _CAPTURE,
            reason="the victim's square never emptied, so the victim was pushed off",
        )
        self.victim_first = cost("victim_first", 0.25, _CAPTURE)
        self.capturer_first = cost("capturer_first", 0.25, _CAPTURE)
        self.victim_late = cost(
            "victim_late", 0.3, reason="the victim was still on the board when the capturer landed"
        )
        self.pushed_aside = cost(
            "pushed_aside", 0.1, _CAPTURE, 5, "a captured piece was read on the next square"
        )
        self.still_clearing = cost("still_clearing", 0.2)
        """A move is made while the victims of another are still on the board."""
        self.turning = cost("turning", 0.7, reason="a piece was turned over, or crowned")
        self.underway = cost("underway", 1, reason="part of a longer move, such as castling")
        self.second_piece_first = cost("second_piece_first", 0.15, reason=self.underway.reason)
        self.hesitated = cost("hesitated", 0.04)
        """A hand stops in the middle of a move, for as long as it might between moves."""
        self._habit = cost("habit", 1)
        self.homeward = cost("homeward", 1)
        """It marks a move that could be part of setting up again."""
        self.touched_down = cost("touched_down", 0.5, reason="a jumping piece touched down on its way")
        early = "the piece was lifted before the last move had landed"
        self.early = cost("early_calm", 0.05, reason=early), cost("early_hurried", 0.6, reason=early)
        self.out_of_order = cost(
            "out_of_order", 0.01, reason="the piece was lifted before the move that it answers", trouble=True
        )
        self.swapped = cost("swapped", 0.02, reason="it landed before the move that it answers", trouble=True)
        self.crossed = cost("crossed", 0.5)
        self.hopped = cost("hopped", 0.04, _MOVE)
        """A piece in hand is read for an instant, away from where it was last read."""
        self.carried = cost("carried", 0.65)
        """A piece that could have been slid over other cells was read on none."""
        self.short_trail = cost(
            "short_trail",
            0.05,
            ("crossed",),
            reason="the last squares that the piece slid across were not read",
            trouble=True,
        )
        self.off_trail = cost(
            "off_trail", 0.03, ("crossed",), reason="the piece was seen sliding another way"
        )
        self.regripped = cost("regripped", 0.01, _MOVE)
        """On pads: the hand that holds a piece fires its pad again."""

    def _define_other_handling(self) -> None:
        cost = self._cost
        adjusted = "a piece was adjusted, or lifted and put back"
        self.adjusted = cost("adjusted", 0.06, _MOVE, 25, adjusted)
        self.adjusted_last = cost("adjusted_last", 0.015, _MOVE, 1, adjusted)
        """The piece that has just moved."""
        self.adjusted_again = cost("adjusted_again", 0.3, _ADJUSTED, 25, adjusted)
        self.only_touched = cost("only_touched", 0.4, (*_ADJUSTED, "knocked"))
        """On pads: an adjustment shows as one touch, and not two."""
        self.knocked = cost(
            "knocked", 0.01, _MOVE, 3, "a piece was knocked over, and stood up again", trouble=True
        )
        self.two_hands = cost("two_hands", 0.1, reason="a piece was adjusted while another was in the air")
        astray = "a piece rests where no legal move takes it, or is being tried there"
        self.rests = cost("rests", 1, reason=astray)
        self.still_rests = cost("still_rests", 1, more_trouble=8)
        self.stray = cost("stray", 0.012, _MOVE, 300, trouble=True)
        self.rested = cost("rested", 0.03, _MOVE, 1, "a sliding piece rested on its way")
        self.tried = cost("tried", 0.03, _MOVE, 1, "a piece was tried on a square, and lifted again")
        self.overlooked = cost("overlooked", 0.05, trouble=True)
        """Another piece is lifted while one stands on a wrong cell."""
        self.left_misplaced = cost(
            "left_misplaced",
            0.0005,
            choices=300,
            reason="a piece was left where no legal move takes it",
            trouble=True,
        )
        self.takeback = tuple(
            cost(f"takeback_{name}", rate, per, 1, "the last move was taken back")
            for name, rate, per in (("calm", 0.012, _CALM), ("hurried", 0.003, _HURRIED))
        )
        self.takeback_again = cost("takeback_again", 0.4, reason="one more move was taken back")
        self.returned = cost("returned", 0.6)
        self.moved_on = cost("moved_on", 0.4, reason="the piece was moved on, after it had been put down")
        illegal = "an illegal move stands"
        self.illegal = cost("illegal", 0.0005, choices=300, reason=illegal, trouble=True)
        self.oversight = cost("oversight", 0.0007, choices=20, reason=illegal, trouble=True)
        """A move that would be legal but for a danger that was overlooked: the commonest illegal move."""
        self.illegal_again = cost("illegal_again", 0.05, choices=100, reason=illegal)
        self.out_of_turn = cost("out_of_turn", 0.2, reason="the same side moved twice")
        self.wrong_side_first = cost("wrong_side_first", 0.01, reason="the wrong side began")
        self.wrong_slot = cost(
            "wrong_slot", 0.06, choices=8, reason="a piece went to a slot that is not its own", trouble=True
        )
        self.idle_pad = cost("idle_pad", 0.02, reason="the off-board pad fired with no capture", trouble=True)

    def _define_sensors(self) -> None:
        cost = self._cost
        unread = "the landing was not read"
        blipped = "the piece was read for an instant as it landed, so it stands off centre"
        self.on_marginal_board = cost("on_marginal_board", 1)
        """It marks the moves that the next rates are counted by."""
        self.unread = cost("unread", 0.02, ("on_marginal_board",), 1, unread, trouble=True)
        self.blipped = cost("blipped", 0.45, reason=blipped)
        self.no_blip = cost("no_blip", 0.55)
        self.blipped_alone = cost("blipped_alone", 0.6, reason=blipped, trouble=True, more_trouble=3)
        """It stands for `unread` and `blipped` where the piece was not sliding, and so has paid `hopped`."""
        self.felt = cost(
            "felt",
            0.5,
            reason="the piece is read faintly, so it stands off centre",
            trouble=True,
            more_trouble=3,
        )
        """It stands for `unread` where an analogue sensor has begun to feel something since the lift."""
        self.felt_elsewhere = cost("felt_elsewhere", 1)
        """A landing goes unread while another cell begins to read faintly. Its price goes by the strength."""
        self.moved_again = cost(
            "moved_again", 0.015, reason="the piece was moved again as soon as it had landed"
        )
        """In hurried play, one blip or one touch may be both a landing and the next lift."""
        self.first_miss = cost("first_miss", 0.15, trouble=True)
        """Most boards never miss a landing, so the first that does is so much less likely than later ones."""
        self.maybe_dead = cost("maybe_dead", 0.003, reason=unread, trouble=True)
        """A cell that has never read anything misses a landing."""
        self.failed_again = cost("failed_again", 0.7, reason="a sensor that had failed before read nothing")
        self.failed_twice = cost("failed_twice", 0.1, reason=unread, trouble=True)
        """A cell that has worked misses two landings running."""
        self.recovered = cost("recovered", 0.3)
        self.lifted_unread = cost(
            "lifted_unread", 0.5, ("lifted_unread", "lifted_with_blip"), 1, "a badly seated piece left unread"
        )
        self.lifted_with_blip = cost("lifted_with_blip", 0.5, ("lifted_unread", "lifted_with_blip"))
        self.reseated = cost("reseated", 0.1, ("unread", "blipped_alone"), 1, "a piece is read again")
        self.landed_late = cost("landed_late", 0.3)
        self.hidden_move = cost("hidden_move", 0.6), cost("hidden_move_at_once", 0.03)
        """A whole move goes unread: in a pause long enough for one, and in a shorter one."""
        self.vanished = cost(
            "vanished", 0.003, choices=25, reason="a standing piece stopped being read", trouble=True
        )
        self.unlifted = cost("unlifted", 0.0001, reason="the lift was not read", trouble=True)
        self.untouched = cost("untouched", 0.0007, reason="a pad did not fire", trouble=True)
        self.misplaced = cost(
            "misplaced", 0.0005, choices=4, reason="the piece was read on the next square", trouble=True
        )
        self.misplaced_diagonally = cost(
            "misplaced_diagonally",
            0.0001,
            choices=4,
            reason="the piece was read on a square that touches its own at a corner",
            trouble=True,
        )
        self.ghost_left = cost("ghost_left", 0.5)
        self.mistaken = cost("mistaken", 0.0002, reason="the piece was read as another", trouble=True)
        self.not_swapped = cost("not_swapped", 0.5, reason="the promoted piece still reads as what it was")
        self.grazed = cost("grazed", 0.02, _MOVE, 3, "a passing piece set off the next sensor")
        self.noise = cost("noise", 0.006, reason="a sensor fired with no piece near", trouble=True)
        self.noise_again = cost("noise_again", 0.3, reason=self.noise.reason)
        self.stayed_on = cost("stayed_on", 0.1)
        """Such a sensor goes on reading a piece."""
        self.flicker = cost("flicker", 0.2, reason="a sensor flickered")
        self.gap = cost("gap", 0.004, reason="several moves were read at once")
        self.gap_ply = cost(
            "gap_ply",
            0.5,
            choices=_AVERAGE_MOVE,
            reason="the move was not seen, and is inferred from the position after it",
        )
        self.left_in_hand = cost(
            "left_in_hand",
            0.01,
            choices=25,
            reason="the readings ended while a square disagreed",
            trouble=True,
        )
        self.unconfirmed = cost(
            "unconfirmed",
            0.1,
            reason="an illegal move stands, unless its piece is being read on the next square",
        )

    def _define_between_games(self) -> None:
        cost = self._cost
        self.turned = cost("turned", 0.02, reason="the board lies another way round")
        self.ends_changed = cost("ends_changed", 0.2, reason="the players changed colours between games")
        self.wrong_at_start = cost(
            "wrong_at_start", 0.02, reason="a square disagrees with the starting position"
        )
        self.result = cost("result", 0.008, choices=8, reason="the result was shown with the kings")
        self.between_kings = cost("between_kings", 0.25)
        """The second king is moved only after a pause, such as one between moves."""
        self.king_stayed = cost("king_stayed", 0.2, more_trouble=8)
        """The last move took a king to where it helps to show the result."""
        self.cleared_for_result = cost("cleared_for_result", 0.1, choices=2)
        """A piece is taken out of the kings' way."""
        self.clearing = cost(
            "clearing", 0.008, reason="the pieces are being set up or put away", more_trouble=9
        )
        self.clearing_after_pause = cost(
            "clearing_after_pause", 0.06, reason=self.clearing.reason, more_trouble=9
        )
        """Hurried players who stop for long have often finished."""
        self.not_set_up = cost("not_set_up", 0.1)
        """The readings begin before the pieces stand ready."""
        self.clearing_after_result = cost(
            "clearing_after_result", 0.7, reason="the game is over, so nothing more is recorded"
        )
        self.played_on = cost("played_on", 0.3, reason="the players went on moving the pieces after the end")
        self.picked_up = cost("picked_up", 1, choices=15)
        self.tidied = cost("tidied", 0.93, (), 6, "a piece was put on a starting square")
        self.tidied_unknown = cost("tidied_unknown", 0.93, (), 15, self.tidied.reason)
        """The same, where nothing tells which piece it is."""
        self.tidied_wrongly = cost(
            "tidied_wrongly", 0.05, (), 25, "a piece was put on the starting square of another kind"
        )
        self.tidied_oddly = cost(
            "tidied_oddly", 0.02, (), 32, "a piece was put down away from the starting squares", trouble=True
        )
        self.tidied_again = cost("tidied_again", 0.2, choices=20)
        """On pads: a square that was already in order is touched."""
        self.not_tidied = cost(
            "not_tidied", 0.08, reason="a square was not touched while the pieces were set up"
        )
        self.left_half_cleared = cost("left_half_cleared", 0.02)
        self.paused = cost("paused", 0.003)
        """The clearing stops for as long as players might think."""
        self.paused_again = cost("paused_again", 0.2)
        self.changed_way = cost("changed_way", 0.005)
        """The players go over from carrying pieces home to taking them off, or the other way."""
        self.new_game = cost("new_game", 0.9, reason="the pieces stand at the start again")
        self.lost = cost("lost", 0.00002, reason="no legal game fits these readings", trouble=True)
        self.still_lost = cost("still_lost", 0.5, reason="the board still disagrees with the game")
        self.rejoined = cost("rejoined", 0.5, reason="the board agrees with the game again")
        self.rejoined_blind = cost("rejoined_blind", 0.05, reason="play went on from the last known position")
        self.restored = cost("restored", 0.002, reason="an earlier position was set up again")
        for guess in (self.pushed_off, self.unread, self.blipped_alone, self.maybe_dead):
            guess.is_guess = True
        for guess in (self.failed_again, self.failed_twice, self.untouched, self.misplaced, self.gap):
            guess.is_guess = True
        self.homeward.is_guess = self.entry.is_guess = self.felt.is_guess = True

    def habit(self, cost: Cost, done: int, occasions: int, *, does: bool = True) -> Cost:
        """What to add to a cost, or to its absence, for players who have paid it on so many occasions."""
        usual = self._rates.get(cost.name, cost.assumed_rate)
        rate = (done + _HABIT_WEIGHT) / (occasions + _HABIT_WEIGHT / usual)
        return self._habit.at(log(usual / rate) if does else log((1 - usual) / (1 - rate)))

    def _cost(
        self,
        name: str,
        rate: float,
        per: Sequence[str] = (),
        choices: float = 1,
        reason: str = "",
        *,
        trouble: bool = False,
        more_trouble: float = 0.0,
    ) -> Cost:
        cost = Cost(log(choices / self._rates.get(name, rate)))
        cost.name, cost.reason, cost.assumed_rate, cost.per = name, reason, rate, per
        cost.trouble, cost.is_guess = cost * trouble + more_trouble, False
        self.all.append(cost)
        return cost

    def _table(self, name: str, *rates: float, widths: Sequence[float] = DURATION_WIDTHS) -> tuple[Cost, ...]:
        names = [f"{name}[{n}]" for n in range(len(rates))]
        return tuple(
            self._cost(names[n], rate, names, widths[n] if widths else 1) for n, rate in enumerate(rates)
        )


@cache
def fitted_costs(family: str) -> Costs:
    """The costs for `occupancy` sensors or for `touch` pads."""
    return Costs(RATES[family])
