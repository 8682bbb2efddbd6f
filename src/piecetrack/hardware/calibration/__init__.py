"""Finds out how a board is wired, from a piece put on a few cells.

`wizard` prompts the user. `placements` finds the channel that answered each prompt, and `solver` infers the
whole wiring from those answers and the usual `patterns`. Only `saved_answers` does I/O.
"""
