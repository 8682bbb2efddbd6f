"""`piecetrack keys`: print the keys of a hall's boards."""

from pathlib import Path

import click

from piecetrack.core.errors import CommandError
from piecetrack.server.hall.hall import check_board_name
from piecetrack.server.hall.keys import HallKeys
from piecetrack.storage.reader import default_folder


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--data", metavar="DIR", help="Where the hall is kept. By default, hall in your data folder.")
@click.option(
    "--count",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="Number each name from 1 to N: board1, board2.",
)
def keys(names: tuple[str, ...], data: str | None, count: int | None) -> None:
    """Print the first line that each board sends to a hall: its name and its key.

    It works before the hall has started, and while it runs.
    """
    if count:
        names = tuple(f"{name}{number}" for name in names for number in range(1, count + 1))
    try:
        for name in names:
            check_board_name(name)
    except CommandError as error:
        raise click.BadParameter(str(error), param_hint="NAME") from None
    board_keys = HallKeys(default_folder() / "hall" if data is None else Path(data))
    for name in names:
        click.echo(f"@{name} {board_keys.key(name)}")
