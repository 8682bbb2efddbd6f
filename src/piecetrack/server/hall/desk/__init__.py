"""The arbiter's desk: what needs the arbiter on each board, as one queue, and the log of what was decided."""
