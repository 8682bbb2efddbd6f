"""What a piece in hand is likely to cost, beyond the timing of its lift, once it is known what it does.

These rank hypotheses while hands are busy. No hypothesis pays them, so they change no finished comparison.
"""

OWN_PIECE = 1.5
OTHER_PIECE = 3.0
"""A piece of the side that is not to move."""
SAME_MOVE = 0.7
"""One more piece of a move that has begun."""
ONE_TOO_MANY = 3.0
"""A second piece of one side."""
TARGET = 2.5
"""With no rules: the choice of a cell to go to."""
HALF_MADE = 1.5
EARLY_REPLY = 6.0
WAITED = 4.0
"""A piece that stays in hand through a silence."""
HOVERING = 4.0
"""At most, on top of that: a cell has begun to read faintly, as if the piece were held just above it."""
DECIDED = 1.0
"""A piece whose reason for being in hand has been paid for."""
