"""The `piecetrack` command, with one file for each subcommand."""

from piecetrack.cli.group import main

__all__ = ["main"]
