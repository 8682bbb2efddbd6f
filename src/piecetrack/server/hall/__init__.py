"""A hall: the sessions of many boards, with their rounds, the arbiter's desk, and what spectators see."""
