"""`piecetrack decode`: traces in, games out."""

import gc
import json
import sys
from typing import Unpack

import click

from piecetrack.cli.flags.header import HeaderFlags, check_header_flags, header_flags
from piecetrack.core.errors import FileError
from piecetrack.decoder import decoder
from piecetrack.formats.descriptions import describe_unexplained
from piecetrack.formats.jsonl import game_to_json
from piecetrack.formats.trace import open_trace
from piecetrack.record.game import Game
from piecetrack.terminal.messages import print_error, warn
from piecetrack.terminal.progress import ProgressBar


@click.command()
@click.argument("paths", metavar="TRACE...", nargs=-1, required=True)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["pgn", "pdn", "sgf", "jsonl"], case_sensitive=False),
    default="pgn",
    show_default=True,
    help="Each game in its own format, whichever of the first three is named; or a JSON object a line.",
)
@click.option(
    "--live-only", is_flag=True, help="Give the games as a live table had them, with no second look."
)
@header_flags
def decode(paths: tuple[str, ...], output_format: str, live_only: bool, **flags: Unpack[HeaderFlags]) -> None:
    """Print the games in recorded traces.

    A flag overrides the trace's header of the same name. The exit status is 1 if a trace can't be read;
    the others are still decoded.
    """
    check_header_flags(flags)
    gc.set_threshold(50_000)  # the search makes many small objects and hardly a cycle
    progress = ProgressBar(len(paths))
    failed = False
    for done, path in enumerate(paths):
        try:
            games = _games_in(path, flags, progress, done, live_only=live_only)
        except FileError as error:
            print_error(str(error))
            failed = True
            continue
        if not games:
            warn(f"{path}: no game found; `piecetrack explain` shows how the readings were taken")
        for game in games:
            print(_formatted(game, path, output_format), end="", flush=True)
            for unexplained in game.unexplained:
                warn(f"{path}: {describe_unexplained(unexplained)}")
    gc.freeze()  # or Python searches all that is loaded for cycles as it exits
    if failed:
        sys.exit(1)


def _games_in(
    path: str, flags: HeaderFlags, progress: ProgressBar, done: int, *, live_only: bool
) -> list[Game]:
    with open_trace(path, **flags) as trace:
        try:
            games = decoder.decode(progress.watch(trace, path, done), trace.setup, live_only=live_only)
        finally:
            progress.hide()
        for warning in trace.warnings:
            warn(warning)
    return games


def _formatted(game: Game, path: str, output_format: str) -> str:
    if output_format == "jsonl":
        return json.dumps({"trace": path, **game_to_json(game)}) + "\n"
    from piecetrack.formats.game_records import game_to_text

    return game_to_text(game, {"Trace": path})
