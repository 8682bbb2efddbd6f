"""The flags that override a trace's header."""

import re
from collections.abc import Callable

import click

from piecetrack.cli.flags.game import GameFlags, game_flags, setup_from_file
from piecetrack.core.errors import SetupError
from piecetrack.core.layout import MAX_COLUMNS, MAX_ROWS
from piecetrack.core.readings import Sensor, Storage
from piecetrack.formats.headers import parse_size, setup_with_game_file
from piecetrack.formats.text import checked_encoding
from piecetrack.games import FREE
from piecetrack.record.setup import Setup

SENSORS = click.Choice([sensor.value for sensor in Sensor], case_sensitive=False)
STORAGES = click.Choice([storage.value for storage in Storage], case_sensitive=False)
_OTHER_START = re.compile(r"^\d$|:|^([a-z]\d+|-)( |$)", re.IGNORECASE)
"""A start that is not of chess: a handicap, a FEN of draughts or Go, or a free game's cells."""


class HeaderFlags(GameFlags):
    """The values of the flags that override a trace's header. Each is None if it was not given."""

    sensor: str | None
    storage: str | None
    size: str | None
    encoding: str | None


def _encoding(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        return None if name is None else checked_encoding(name)
    except SetupError as error:
        raise click.BadParameter(str(error)) from None


encoding_flag = click.option(
    "--encoding",
    metavar="NAME",
    callback=_encoding,
    help="The file's encoding, such as windows-1250. By default it is guessed.",
)


def header_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A decorator that adds the flags of `HeaderFlags` to a command."""
    options = [
        click.option("--sensor", type=SENSORS, help="What the squares sense."),
        click.option("--storage", type=STORAGES, help="What senses the pieces that are off the board."),
        click.option("--size", metavar="COLUMNSxROWS", help="The grid of a free game or of Go, such as 9x9."),
        encoding_flag,
    ]
    for option in reversed(options):
        command = option(command)
    return game_flags(command)


def check_header_flags(flags: HeaderFlags) -> None:
    """Flags that would be wrong whatever a trace's header said are a usage error."""
    try:
        if from_file := setup_from_file(flags["game"]):
            setup_with_game_file(from_file, {name: str(value) for name, value in flags.items() if value})
        else:
            _check_without_file(flags)
    except SetupError as error:
        raise click.BadParameter(str(error), param_hint=f"--{error.field}") from None


def _check_without_file(flags: HeaderFlags) -> None:
    game, start, size, pieces = flags["game"], flags["start"], flags["size"], flags["pieces"]
    # To check the given flags, those not given are filled in with their most permissive values.
    if game is None and start is not None and not _OTHER_START.search(start):
        game = "chess960"
    if game is None and (size, pieces) == (None, None):
        return
    game = game or FREE
    grid = parse_size(size) if size is not None else (MAX_COLUMNS, MAX_ROWS) if game == FREE else None
    names = tuple(pieces.split()) if pieces is not None else ("any:piece",) if game == FREE else ()
    Setup(game=game, start=None if game == FREE and pieces is None else start, size=grid, pieces=names)
