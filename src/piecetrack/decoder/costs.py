"""What each kind of unusual handling or sensor failure costs a hypothesis.

A cost is the negative natural logarithm of how often the thing happens, compared with ordinary play, which is
free: 3 is about one time in 20, and 7 one time in 1,000.
"""


class Cost(float):
    """A cost with the reason that users are shown. Two are equal only if they are the same object."""

    reason: str

    def __new__(cls, cost: float, reason: str) -> "Cost":
        instance = super().__new__(cls, cost)
        instance.reason = reason
        return instance

    # Two reasons may cost the same.
    __eq__ = object.__eq__
    __ne__ = object.__ne__
    __hash__ = object.__hash__


UNSURE_COST = 10.0
"""A move whose own costs reach this is unsure, even if no rival was found."""
MARGIN = 4.2
"""A hypothesis this close to the best is a rival: it stays active, and makes the plies it disputes unsure."""

# Hands. Several are set just above MARGIN, so that a hypothesis that ignores a plain move is pruned.
PUSHED_OFF = Cost(1.0, "the victim's square never emptied, so the victim was pushed off")
VICTIM_LATE = Cost(1.0, "the victim was still on the board when the capturer landed")
TURNED_LATE = Cost(1.0, "pieces had yet to be turned over when the move landed")
TURNING = Cost(0.0, "a piece was turned over, or crowned")
TOUCHED_DOWN = Cost(0.3, "a jumping piece touched down on its way")
NUDGED = Cost(1.0, "a piece was moved again as soon as it had been put in")
SHIFTED = Cost(4.0, "a piece that may not move was shifted to the next cell")
PASSED = Cost(4.5, "a pass leaves no trace, and is inferred from what followed")
UNDERWAY = Cost(0.5, "part of a longer move, such as castling")
ADJUSTED = Cost(3.5, "a piece was adjusted, or lifted and put back")
TWO_HANDS = Cost(2.8, "a piece was adjusted while another was in the air")
PASSED_UP = Cost(3.0, "it looked just like a capture")
HELD = Cost(3.0, "a piece is in the hand, or has fallen over")
PUT_BACK = Cost(0.7, "a piece was put back where it stood")
STRAY = Cost(5.0, "a piece rests where no legal move takes it, or is being tried there")
OVERLOOKED = Cost(3.0, "another piece was lifted while one stood on a wrong square")
CROWDED = Cost(2.5, "more pieces are off the board than hands can hold")
TRIED = Cost(3.0, "a piece was tried on a square, and lifted again")
BRUSHED_AGAIN = Cost(2.5, "a pad that had fired by itself did so again")
BRUSHED = Cost(7.5, "an empty pad fired with no piece in hand")
RESTED = Cost(1.0, "a sliding piece rested on its way")
BRIEF = Cost(4.5, "the piece was lifted again almost as soon as it landed")
HURRIED = Cost(1.0, "the piece was moved again at once, while the reply was still in the air")
STALLED = Cost(4.5, "a longer move was left half made")
HESITATED = Cost(3.8, "there was a long pause between the two kings")
EARLY = Cost(1.4, "the piece was lifted before the last move had landed")
OUT_OF_ORDER = Cost(5.0, "the piece was lifted before the move that it answers")
SWAPPED = Cost(2.0, "it was played before the move that it answers")
SHORT_TRAIL = Cost(2.5, "the last squares that the piece slid across were not read")
OFF_TRAIL = Cost(5.0, "the piece was seen sliding another way")
DISTRACTED = Cost(4.5, "other pieces were touched between the lift and the landing")
LINGERED = Cost(1.5, "the piece was in the hand for a long time")
TAKEBACK = Cost(4.5, "the last move was taken back")
AMENDED = Cost(4.5, "the piece was moved on, after it had been let go")
TAKEBACK_AGAIN = Cost(1.0, "one more move was taken back")
TAKEBACK_UNDERWAY = Cost(3.5, "the last move is being taken back")
ILLEGAL = Cost(12.5, "an illegal move stands")
IN_CHECK = Cost(9.5, ILLEGAL.reason)
"""A move that would be legal but for a danger that was overlooked: the commonest illegal move."""
ILLEGAL_AGAIN = Cost(2.0, ILLEGAL.reason)
OUT_OF_TURN = Cost(3.0, "the same side moved twice")
WRONG_SLOT = Cost(4.8, "a piece went to a slot that is not its own")
IDLE_PAD = Cost(3.0, "the off-board pad fired with no capture")

# Sensors. A hypothesis pays once for a cell that disagrees with it, and less to blame the same cell again.
UNSEEN = Cost(6.5, "the landing was not read")
UNLIFTED = Cost(8.5, "the lift was not read")
UNTOUCHED = Cost(8.0, "a pad did not fire")
MISPLACED = Cost(8.5, "the piece was read on the next square")
MISPLACED_DIAGONALLY = Cost(10.0, "the piece was read on a square that touches its own at a corner")
MISTAKEN = Cost(6.0, "the piece was read as another")
NOT_SWAPPED = Cost(0.5, "the promoted piece still reads as what it was")
BLAMED_AGAIN = Cost(1.5, "a sensor that had failed before read nothing")
ALREADY_MISREAD = Cost(1.0, "one of its squares was already misread")
LAPSED = Cost(4.0, "play went on while a square disagreed")
FLICKER = Cost(0.3, "a sensor flickered")
JOLT = Cost(0.5, "the table was jolted")
REFILLED = Cost(3.0, "a piece was put back on a board that had been emptied")
GAP = Cost(1.0, "several moves were read at once")
GAP_PLY = Cost(2.2, "the move was not seen, and is inferred from the position after it")
LEFT_MISPLACED = Cost(5.0, "a piece was left where no legal move takes it")
UNCONFIRMED = Cost(5.0, "an illegal move stands, unless its piece is being read on the next square")
NEVER_SEEN = Cost(3.0, "the readings ended while a square disagreed")
WRONG_AT_START = Cost(2.0, "a square disagrees with the starting position")

# The beginning and end of a game.
TURNED = Cost(4.0, "the board lies another way round")
ENDS_CHANGED = Cost(1.5, "the players changed colours between games")
SIGNAL = Cost(1.0, "the result was shown with the kings")
SAME_GESTURE = Cost(10.0, "the other king had only just been moved")
BACK_TO_START = Cost(4.5, "the last move took a piece to its starting square")
NEW_GAME = Cost(2.0, "the pieces stand at the start again")
CLEARING = Cost(6.0, "the pieces are being set up or put away")
CLEARING_AFTER_RESULT = Cost(1.0, "the game is over, so nothing more is recorded")
PLAYED_ON = Cost(1.0, "the players went on moving the pieces after the end")
CLEARING_AT_ONCE = Cost(8.0, "clearing began with no pause after the last move")
CLEARING_INTERRUPTED = Cost(5.0, "clearing was interrupted")
CLEARED = Cost(1.5, "a piece was put on a starting square")
CLEARED_WRONGLY = Cost(4.5, "a piece was put on the starting square of another kind")
PICKED_UP = Cost(0.2, "a piece was picked up")
CLEARED_ODDLY = Cost(6.0, "a piece was put down away from the starting squares")
CLEARED_BY_MOVE = Cost(16.0, "clearing began with a legal move that took no piece to its starting square")
"""It exceeds the cost of clearing at once after that move, so that the move stays on the record."""
EMPTIED_AFTER_TIDYING = Cost(6.0, "a piece was put on its starting square, and then the board was emptied")
CLEARED_UNSEEN = Cost(8.0, "readings were missed, and pieces went to squares that are no starting squares")
CLEARED_BY_TOUCH = Cost(2.5, "a square that was already in order was touched")
NOT_CLEARED = Cost(2.5, "a square was not touched while the pieces were set up again")
LOST = Cost(14.0, "no legal game fits these readings")
STILL_LOST = Cost(2.5, "the board still disagrees with the game")
REJOINED = Cost(0.0, "the board agrees with the game again")
REJOINED_BLIND = Cost(3.0, "play went on from the last known position")
RESTORED = Cost(10.0, "an earlier position was set up again")


def ramp(penalty: float, value: float, free: float, full: float) -> float:
    """A share of `penalty`: none at `free`, all at `full`. People's timings have no sharp limits."""
    return penalty * min(1.0, max(0.0, (value - free) / (full - free)))
