"""Turns the levels of analogue Hall sensors into states. There is no I/O here, and time is an argument."""
