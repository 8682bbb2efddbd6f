"""The flags that say how a hall's boards are connected."""

import os
from collections import Counter
from collections.abc import Callable

import click

from piecetrack.cli.flags.game import GameFlags
from piecetrack.cli.flags.port import BoardFlags, board_and_setup, board_flags
from piecetrack.core.errors import CommandError
from piecetrack.core.text import excerpt
from piecetrack.hardware.board import Board
from piecetrack.hardware.protocols.registry import PROTOCOLS
from piecetrack.plugins.port.hall_ports import LocalPort
from piecetrack.record.setup import Setup
from piecetrack.server.hall.hall import MOST_BOARDS, check_board_name

_ANY_BOARD = ("ble", "ble://", "hid", "hid://")


class HallBoardFlags(GameFlags, BoardFlags):
    """The values of `game_flags` and `hall_board_flags`."""

    boards: str | None
    mqtt: str | None
    ports: tuple[str, ...]
    only: tuple[str, ...]
    max_boards: int


def hall_board_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A decorator that adds the flags to a command."""
    options: list[Callable[[Callable[..., None]], Callable[..., None]]] = [
        click.option(
            "--boards",
            metavar="HOST:PORT",
            help="Where boards dial in. With no --mqtt or --port, it is 127.0.0.1:8065 by default.",
        ),
        click.option(
            "--mqtt", metavar="URL", help="Take boards from a broker: mqtt://HOST:PORT or mqtts://."
        ),
        click.option(
            "--port",
            "ports",
            metavar="NAME=PORT[,board=FILE][,wire=WIRE][,baud=N]",
            multiple=True,
            help="A board on a port of this machine. Give it once for each.",
        ),
        click.option(
            "--only", metavar="NAMES", multiple=True, help="Take only these boards, such as 'a-*,spare1'."
        ),
        click.option(
            "--max-boards",
            type=click.IntRange(1, 100_000),
            default=MOST_BOARDS,
            metavar="N",
            help=f"Refuse new names beyond this many boards. By default {MOST_BOARDS}.",
        ),
        board_flags,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def usual_board(flags: HallBoardFlags) -> tuple[Board, Setup]:
    return board_and_setup(flags, flags)


def name_patterns(flags: HallBoardFlags) -> list[str]:
    patterns = [pattern.strip() for each in flags["only"] for pattern in each.split(",")]
    if not all(patterns):
        raise click.BadParameter("a name is empty", param_hint="--only")
    return patterns


def local_ports(flags: HallBoardFlags) -> tuple[dict[str, LocalPort], dict[str, Setup]]:
    """The port and the set-up of each board that `--port` names."""
    ports: dict[str, LocalPort] = {}
    setups: dict[str, Setup] = {}
    for text in flags["ports"]:
        name, _, rest = text.partition("=")
        port, *options = rest.split(",")
        own = flags.copy()
        try:
            if not port:
                raise CommandError(f"{excerpt(text)} is not NAME=PORT, such as board1=/dev/ttyUSB0")
            check_board_name(name)
            is_taken = port.lower() not in _ANY_BOARD and any(port == each.port for each in ports.values())
            if is_taken or name.lower() in map(str.lower, ports):
                raise CommandError(f"{excerpt(text)} repeats a name or a port")
            for option in options:
                _apply(option, own)
        except CommandError as error:
            raise click.BadParameter(str(error), param_hint="--port") from None
        board, setups[name] = board_and_setup(own, own)
        ports[name] = LocalPort(port, board)
    _check_told_apart(ports)
    return ports, setups


def _check_told_apart(ports: dict[str, LocalPort]) -> None:
    """A port that takes any board of its make could take another table's, and record that game."""
    kinds = Counter((each.port.partition("://")[0].lower(), each.board.wire) for each in ports.values())
    for name, (port, board) in ports.items():
        if port.lower() in _ANY_BOARD and kinds[port.lower().removesuffix("://"), board.wire] > 1:
            cause = f"{name} could be any {board.wire} board: give it the port that `piecetrack boards` lists"
            raise click.BadParameter(cause, param_hint="--port")


def _apply(option: str, flags: BoardFlags) -> None:
    match option.partition("="):
        case "board", _, path if path:
            flags["board"] = os.path.expanduser(path)
        case "wire", _, wire if wire.lower() in PROTOCOLS:
            flags["wire"] = wire.lower()
        case "baud", _, baud if baud.isdecimal() and len(baud) < 9 and int(baud) >= 50:
            flags["baud"] = int(baud)
        case _:
            raise CommandError(f"{excerpt(option)} is not board=FILE, wire={'|'.join(PROTOCOLS)} or baud=N")
