"""The board as a UCI engine, for any chess program."""
