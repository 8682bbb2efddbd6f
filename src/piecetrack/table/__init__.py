"""One board with one game on it: set-up, play, correction, review and result. It does no I/O."""
