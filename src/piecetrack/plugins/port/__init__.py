"""A real board on a port, joined to a session for `run` and for the library."""
