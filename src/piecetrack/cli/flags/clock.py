"""The flag that gives games a clock."""

import click

from piecetrack.core.errors import CommandError
from piecetrack.record.time_control import TimeControl, parse_typed


def _parsed(_: click.Context, __: click.Parameter, text: str | None) -> TimeControl | None:
    try:
        return None if text is None else parse_typed(text)
    except CommandError as error:
        raise click.BadParameter(str(error)) from None


time_control_flag = click.option(
    "--time-control",
    metavar="CONTROL",
    callback=_parsed,
    help="Time the games, in minutes and seconds a move: 90+30, 5d3 or 40/90+30:30+30.",
)
