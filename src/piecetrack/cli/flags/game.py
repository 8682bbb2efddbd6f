"""The flags that say what is played."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import TypedDict

import click

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.formats.headers import is_game_file, piece_names
from piecetrack.games import FREE, GAMES
from piecetrack.record.setup import Setup
from piecetrack.terminal.messages import warn


class GameFlags(TypedDict):
    """The values of `--game`, `--start` and `--pieces`."""

    game: str | None
    start: str | None
    pieces: str | None


def game_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A decorator that adds the flags of `GameFlags` to a command."""
    games = (
        f"What is played: {', '.join(GAMES)}; a free game's FILE.toml; or your own rules, as module:Class."
    )
    options = [
        click.option("--game", metavar="GAME", callback=import_own_rules, help=games),
        click.option("--start", metavar="FEN", help="The position that play starts from; in Go, a handicap."),
        click.option("--pieces", metavar="NAMES", help="A free game's pieces, in the order of setting up."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def setup_from_file(game: str | None) -> Setup | None:
    """The set-up in the game file that `--game` names, or None if it names no file."""
    if game is None or not is_game_file(game):
        return None
    from piecetrack.formats.game_file import read_game_file

    return read_game_file(game)


def setup_from(flags: GameFlags, *, sensor: str, storage: str, size: tuple[int, int] | None) -> Setup:
    """The set-up that the flags describe. Flags that don't fit together are a usage error."""
    game, start, pieces = flags["game"], flags["start"], tuple(piece_names((flags["pieces"] or "").split()))
    try:
        if from_file := setup_from_file(game):
            if pieces or (size and not _has_cells_of(from_file, size)):
                raise SetupError("pieces" if pieces else "size", f"{game} gives its own pieces and size")
            if from_file.picture and not os.path.isfile(from_file.picture.path):
                warn(
                    f"{game}: there is no picture {from_file.picture.path}, so the board is drawn without it"
                )
                from_file = replace(from_file, picture=None)
            return replace(from_file, sensor=sensor, storage=storage, start=start or from_file.start)
        game = game or (FREE if pieces else "chess")
        return Setup(sensor=sensor, storage=storage, game=game, start=start, size=size, pieces=pieces)
    except SetupError as error:
        raise click.BadParameter(str(error), param_hint=f"--{error.field}") from None


def _has_cells_of(setup: Setup, size: tuple[int, int]) -> bool:
    """Hexes have the names of a rectangle's cells, and so can be wired as one."""
    return set(setup.layout.names) == set(Layout(*size).names)


def import_own_rules(context: click.Context, parameter: click.Parameter, game: str | None) -> str | None:
    """The callback of `--game`, which imports the module of a `module:Class`.

    Only this flag ever imports a module by name. A trace's header can't.
    """
    if game is None or is_game_file(game):
        return game
    module, colon, _ = game.partition(":")
    if not colon:
        return game.lower() if game.lower() in GAMES else game
    sys.path.append(os.getcwd())
    try:
        import_module(module)
    except Exception as error:
        raise click.BadParameter(f"the module {module!r} can't be imported: {error!r}") from None
    return game
