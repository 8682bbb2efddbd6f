"""`piecetrack route`: print the magnet's plan for a move."""

import json
from dataclasses import replace

import click

from piecetrack.cli.flags.game import GameFlags, import_own_rules, setup_from
from piecetrack.core.errors import SetupError
from piecetrack.core.places import places
from piecetrack.core.readings import Storage
from piecetrack.hardware.board import Board
from piecetrack.planner import gcode
from piecetrack.planner.drags import Bounds, Drag
from piecetrack.planner.drawing import drawing
from piecetrack.planner.game_points import history_of, last_move, starting_points, suits_a_magnet
from piecetrack.planner.geometry import bounding_box
from piecetrack.planner.plan import plan
from piecetrack.planner.settings import GantrySettings
from piecetrack.record.setup import Setup


@click.command()
@click.option("--moves", required=True, metavar="MOVES", help='The game so far: "e2e4 d7d5", or "e4 d5".')
@click.option("--reset", is_flag=True, help="Plan the way back to the start, not the last move.")
@click.option(
    "--piece-size",
    type=float,
    metavar="SQUARES",
    help="The diameter of a base, such as 0.7. By default, the board file's.",
)
@click.option("--board", "board_file", metavar="FILE", help="The board file, for its slots and gantry.")
@click.option(
    "--game", metavar="GAME", callback=import_own_rules, help="chess, chess960, draughts or english-draughts."
)
@click.option("--start", metavar="FEN", help="The position that play starts from.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["json", "gcode", "svg"], case_sensitive=False),
    default="json",
    show_default=True,
    help="gcode is for GRBL, and svg is a drawing.",
)
def route(
    moves: str,
    reset: bool,
    piece_size: float | None,
    board_file: str | None,
    output_format: str,
    game: str | None,
    start: str | None,
) -> None:
    """Print how a magnet would make the last of some moves. Nothing is moved."""
    board = Board()
    if board_file is not None:
        from piecetrack.hardware.board_file.reader import read_board

        board = read_board(board_file)
    size = _piece_size(piece_size, board.gantry)
    setup = _setup(GameFlags(game=game, start=start, pieces=None))
    if board.size not in (Board().size, setup.rules.size):
        cause = "{} is for {}x{}, and {} is played on {}x{}"
        raise click.UsageError(cause.format(board_file, *board.size, setup.game, *setup.rules.size))
    cells = places(setup.layout, board.slots)
    try:
        before, after = last_move(history_of(setup, moves.split()), cells)
    except SetupError as error:
        raise click.BadParameter(str(error), param_hint="--moves") from None
    if reset:
        before, after = before | after, starting_points(setup, cells)
    bounds = board.gantry.bounds if board.gantry else bounding_box(cells.values())
    drags = plan(before, after, size, bounds)
    if output_format == "json":
        print(json.dumps({"before": before, "drags": [drag._asdict() for drag in drags]}))
    elif output_format == "svg":
        print(drawing(setup.layout, cells, before, drags, size))
    else:
        print(*(gcode.program(drags, board.gantry) if board.gantry else _example(drags, bounds)), sep="\n")


def _piece_size(given: float | None, gantry: GantrySettings | None) -> float:
    if given is None:
        if gantry is None:
            raise click.UsageError("give --piece-size, such as 0.7, or a --board file with a [gantry]")
        return gantry.piece_size
    if not 0 < given < 1:
        cause = f"{given:g} is not between 0 and 1: divide a base's diameter by the width of a square"
        raise click.BadParameter(cause, param_hint="--piece-size")
    return given


def _setup(flags: GameFlags) -> Setup:
    setup = setup_from(flags, sensor="presence", storage="none", size=None)
    if not suits_a_magnet(setup):
        cause = f"a route needs a game with rules and a slot for each piece, which {setup.game} is not"
        raise click.BadParameter(cause, param_hint="--game")
    return replace(setup, storage=Storage.SLOTS)


def _example(drags: list[Drag], bounds: Bounds) -> list[str]:
    """The example machine, made as large as this game needs."""
    example = gcode.EXAMPLE
    (across, up), right, top = example.pitch, example.x_limits[1], example.y_limits[1]
    x, y = right - bounds.right * across, top - bounds.top * up
    limits = (x + bounds.left * across, right), (y + bounds.bottom * up, top)
    settings = replace(example, origin=(x, y), x_limits=limits[0], y_limits=limits[1])
    return [
        "; EXAMPLE SETTINGS, not those of your machine. Do not run this.",
        "; For your own, give --board FILE with a [gantry] section.",
        f"; The centre of a1 is at X{x:g} Y{y:g}, and a square is {across:g} mm wide.",
        f"; {example.magnet_on} turns the magnet on, and {example.magnet_off} off.",
        *gcode.program(drags, settings),
    ]
