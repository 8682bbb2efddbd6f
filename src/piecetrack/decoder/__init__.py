"""Readings and time in; moves, withdrawals, doubts and faults out."""
