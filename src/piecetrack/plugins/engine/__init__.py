"""A UCI chess engine as the opponent."""
