"""The flags of `hall` that say what spectators get, and when."""

from collections.abc import Callable
from typing import TypedDict

import click

_LONGEST_DELAY_SECONDS = 3600


class SpectatorFlags(TypedDict):
    """Their values."""

    delay: float
    pgn_folder: str | None
    broadcast: tuple[str, ...]
    lichess_url: str


def _checked_delay(_context: click.Context, _flag: click.Parameter, seconds: float) -> float:
    if not 0 <= seconds <= _LONGEST_DELAY_SECONDS:  # click's own range lets nan through
        raise click.BadParameter(f"give 0 to {_LONGEST_DELAY_SECONDS} seconds, such as 900 for 15 minutes")
    return seconds


def spectator_flags(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--delay",
            metavar="SECONDS",
            type=float,
            default=0,
            callback=_checked_delay,
            help="Hold the games back from spectators and exports.",
        ),
        click.option("--pgn-folder", metavar="DIR", help="Keep each round in DIR/round-N/games.pgn."),
        click.option(
            "--broadcast",
            metavar="ROUND",
            multiple=True,
            help="Push a round to this round of a Lichess broadcast. Repeat it for later rounds.",
        ),
        click.option("--lichess-url", metavar="URL", default="https://lichess.org", help="Another server."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
