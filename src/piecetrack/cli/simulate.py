"""`piecetrack simulate`: a game in, the trace of a board out."""

import os
import sys
from collections.abc import Collection
from typing import NamedTuple, Unpack

import click
from click.core import ParameterSource

from piecetrack import simulator
from piecetrack.cli.flags.game import GameFlags, game_flags, setup_from
from piecetrack.cli.flags.header import SENSORS, STORAGES, encoding_flag
from piecetrack.core.errors import FileError, SetupError
from piecetrack.formats.game_list import numbered
from piecetrack.formats.game_records import read_games
from piecetrack.formats.headers import parse_size
from piecetrack.formats.parsed_game import ParsedGame
from piecetrack.formats.trace import write_trace
from piecetrack.record.setup import Setup
from piecetrack.simulator.players import Script
from piecetrack.terminal.messages import print_error

_DEFAULT_PLIES = 60


@click.command(context_settings={"show_default": True})
@click.argument("path", metavar="[FILE]", required=False)
@click.option("-o", "--output", metavar="FILE", help="Write the trace here, not to standard output.")
@click.option(
    "--which",
    type=click.IntRange(1),
    metavar="N",
    multiple=True,
    help="Play only game N of the FILE, as `games --file` numbers them. Repeat it for more.",
)
@encoding_flag
@game_flags
@click.option("--size", metavar="COLUMNSxROWS", help="The grid of Go or of a free game, such as 9x9.")
@click.option(
    "--moves", metavar="MOVES", help='With no FILE: the moves to play, such as "e2e4 e7e5" or "go-lane".'
)
@click.option(
    "--plies",
    type=click.IntRange(1, 10_000),
    metavar="N",
    help=f"With no FILE: play up to N random moves. With only --game, it is {_DEFAULT_PLIES}.",
)
@click.option("--sensor", type=SENSORS, default="presence", help="What the squares sense.")
@click.option(
    "--storage", type=STORAGES, default="none", help="What senses the pieces that are off the board."
)
@click.option(
    "--style",
    type=click.Choice([style.value for style in simulator.Style], case_sensitive=False),
    default="club",
    help="How untidy the hands are.",
)
@click.option("--real-habits", is_flag=True, help="Make moves as players did in recordings of real boards.")
@click.option(
    "--physics",
    type=click.Choice([physics.value for physics in simulator.Physics], case_sensitive=False),
    help="Work the readings out from distances and thresholds, for this kind of sensor. It implies --sensor.",
)
@click.option(
    "--quality",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="With --physics: from 0, a board that misses some landings, to 1, a sound one.",
)
@click.option(
    "--fault",
    "faults",
    type=click.Choice([fault.value for fault in simulator.SimulatedFault], case_sensitive=False),
    multiple=True,
    help="Something that goes wrong with the sensors. Repeat it for more.",
)
@click.option(
    "--rotation",
    type=click.Choice([0, 90, 180, 270]),
    default=0,
    help="Degrees clockwise by which the game lies turned on the sensors.",
)
@click.option(
    "--scan-ms",
    type=click.IntRange(1, 1000),
    metavar="MS",
    help="The time between scans. By default the seed chooses it.",
)
@click.option("--from-empty", is_flag=True, help="Begin before the pieces are set up.")
@click.option("--seed", type=int, default=0, help="Another seed gives other players and other mishaps.")
def simulate(
    path: str | None,
    output: str | None,
    which: tuple[int, ...],
    encoding: str | None,
    size: str | None,
    moves: str | None,
    plies: int | None,
    sensor: str,
    storage: str,
    style: str,
    real_habits: bool,
    physics: str | None,
    quality: float,
    faults: tuple[str, ...],
    rotation: int,
    scan_ms: int | None,
    from_empty: bool,
    seed: int,
    **flags: Unpack[GameFlags],
) -> None:
    """Turn a game into a trace, with simulated hands.

    FILE is PGN, PDN or SGF. Without one, --game says what is played, with the given --moves or random ones.
    If a game of the file can't be played, the others still are, and the exit status is 1.
    """
    options = {**flags, "size": size, "moves": moves, "plies": plies}
    _check_source(path, [name for name, value in options.items() if value is not None])
    if path is None and (which or encoding):
        raise click.UsageError(f"--{'which' if which else 'encoding'} needs a FILE")
    errors: list[FileError] = []
    if physics and click.get_current_context().get_parameter_source("sensor") is ParameterSource.DEFAULT:
        sensor = simulator.Physics(physics).sensor.value
    try:
        if path is not None:
            game, start, grid, scripts, errors = read_scripts(path, which, encoding)
            setup = Setup(sensor=sensor, storage=storage, game=game, start=start, size=grid)
        else:
            grid = None if size is None else parse_size(size)
            setup = setup_from(flags, sensor=sensor, storage=storage, size=grid)
            scripts = [
                simulator.random_script(setup, seed, plies or _DEFAULT_PLIES)
                if moves is None
                else simulator.Script(moves.split())
            ]
        _check_output(output, path or flags["game"])
        simulation = simulator.simulate(
            scripts,
            setup,
            style=style,
            faults=faults,
            rotation=rotation,
            scan_ms=scan_ms,
            from_empty=from_empty,
            seed=seed,
            physics=physics,
            quality=quality,
            real_habits=real_habits,
        )
    except SetupError as error:
        raise click.BadParameter(str(error), param_hint=f"--{error.field}") from None
    for left_out in errors:
        print_error(str(left_out))
    _write(output, simulation)
    if errors:
        sys.exit(1)


def _write(output: str | None, simulation: simulator.Simulation) -> None:
    if output is None or output == "-":
        write_trace(sys.stdout, simulation.setup, simulation.readings)
        return
    try:
        with open(output, "w", encoding="utf-8") as stream:
            write_trace(stream, simulation.setup, simulation.readings)
    except OSError as error:
        raise FileError(output, None, f"can't be written: {error.strerror}") from None


def _check_source(path: str | None, given: list[str]) -> None:
    if path is None and not given:
        raise click.UsageError("give a PGN, PDN or SGF file, or else --game")
    if path is not None and given:
        raise click.UsageError(f"the file says what is played, so it can't go with --{given[0]}")
    if "moves" in given and "plies" in given:
        raise click.UsageError("--plies asks for random moves, so it can't go with --moves")


def _check_output(output: str | None, source: str | None) -> None:
    if output and source and all(map(os.path.exists, (output, source))) and os.path.samefile(source, output):
        raise click.BadParameter("the trace would overwrite the game", param_hint="--output")


class ScriptFile(NamedTuple):
    """The games of one file. They share a board and a start, as those of one trace must."""

    game: str
    start: str | None
    size: tuple[int, int] | None
    scripts: list[Script]
    errors: list[FileError]
    """One for each game that is left out."""


def read_scripts(path: str, which: Collection[int] = (), encoding: str | None = None) -> ScriptFile:
    """The games with these numbers, or else all. Raises `FileError` if none can be played."""
    found = {number: game for number, game in numbered(read_games(path, encoding)) if number}
    if missing := [number for number in which if number not in found]:
        raise FileError(path, None, f"there is no game {missing[0]}: the last is {len(found)}")
    games: list[ParsedGame] = []
    errors = []
    for number in which or found:
        try:
            game = found[number].read()
            first = games[0] if games else game
            if (game.game, game.start, game.size) != (first.game, first.start, first.size):
                cause = (
                    f"it starts differently from the first, and a trace has one start: give --which {number}"
                )
                raise FileError(path, game.line, cause)
            games.append(game)
        except FileError as error:
            place = f"game {number}: " if len(found) > 1 else ""
            errors.append(FileError(path, error.line, place + error.cause))
    if not games:
        raise errors[0]
    scripts = [Script(each.moves, each.result) for each in games]
    return ScriptFile(games[0].game, games[0].start, games[0].size, scripts, errors)
