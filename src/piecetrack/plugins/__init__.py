"""What can join a session: an engine, Lichess, a gantry, or a virtual board."""
