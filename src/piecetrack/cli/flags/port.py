"""The flags that say where a board is and what it is like."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypedDict

import click

from piecetrack.cli.flags.game import GameFlags, import_own_rules, setup_from, setup_from_file
from piecetrack.cli.flags.header import SENSORS, STORAGES
from piecetrack.core.errors import SetupError
from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor, Storage
from piecetrack.formats.headers import parse_size
from piecetrack.hardware.board import Board
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.record.setup import Setup


class BoardFlags(TypedDict):
    """The values of the flags that `board_flags` adds."""

    board: str | None
    wire: str | None
    baud: int | None
    sensor: str | None
    storage: str | None
    size: str | None


class PortFlags(BoardFlags):
    """The values of the flags that `port_flags` adds."""

    port: str | None


def port_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A decorator that adds `--port` and the board's flags to a command."""
    return click.option(
        "--port",
        metavar="PORT",
        help="A serial port, socket://HOST:PORT, ble, ble://NAME, hid, gpio or mpr121. "
        "By default, the make's usual port, or the one plausible serial port.",
    )(board_flags(command))


def board_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A decorator that adds the flags that say what a board is like."""
    options = [
        click.option("--board", metavar="FILE", help="The board file. The flags below override it."),
        click.option(
            "--wire", type=click.Choice(list(PROTOCOLS), case_sensitive=False), help="What the board sends."
        ),
        click.option("--baud", type=click.IntRange(50, 12_000_000), metavar="N", help="The serial speed."),
        click.option("--sensor", type=SENSORS, help="What the squares sense."),
        click.option("--storage", type=STORAGES, help="What senses the pieces that are off the board."),
        click.option("--size", metavar="COLUMNSxROWS", help="The grid, if it is not 8x8."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def board_and_setup(flags: BoardFlags, game: GameFlags) -> tuple[Board, Setup]:
    """The board and what is played on it, each fitted to the other."""
    from_file = setup_from_file(game["game"]) if flags["board"] is not None else None
    board = board_from(flags, from_file.layout if from_file else None)
    size = board.size if flags["size"] else board.stated_size
    setup = setup_from(game, sensor=board.sensor, storage=board.storage, size=size)
    return board.fitted_to(setup.layout), setup


board_game_flag = click.option(
    "--game",
    metavar="GAME",
    callback=import_own_rules,
    help="The game's FILE.toml, if it names the board's cells or slots.",
)


def board_for_game(flags: PortFlags, game: str | None) -> Board:
    """The board, with the cells of the game that `board_game_flag` names, if any."""
    if game is None:
        return board_from(flags)
    return board_and_setup(flags, GameFlags(game=game, start=None, pieces=None))[0]


def board_from(flags: BoardFlags, layout: Layout | None = None) -> Board:
    """The board file's board, or the default one, with the other flags applied."""
    try:
        size = None if flags["size"] is None else parse_size(flags["size"])
    except SetupError as error:
        raise click.BadParameter(str(error), param_hint="--size") from None
    board = Board()
    if flags["board"] is not None:
        from piecetrack.hardware.board_file.reader import read_board

        board = read_board(flags["board"], layout)
    if (
        size not in (None, board.size)
        and not board.has_named_cells
        and (board.channels or board.leds or board.inverted)
    ):
        cause = "the wiring in {} is for {}x{}".format(flags["board"], *board.size)
        raise click.BadParameter(cause, param_hint="--size")
    wire = flags["wire"] or board.wire
    return replace(
        board,
        sensor=Sensor(flags["sensor"] or PROTOCOLS[wire].sensor or board.sensor),
        storage=Storage(flags["storage"] or board.storage),
        size=size or board.size,
        wire=wire,
        baud=flags["baud"] or board.baud,
    )
