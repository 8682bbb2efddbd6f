"""`piecetrack decode`: traces in, games out."""

import gc
import json
import sys
from itertools import zip_longest
from typing import Unpack

import click

from piecetrack.cli.flags.clock import time_control_flag
from piecetrack.cli.flags.header import HeaderFlags, check_header_flags, header_flags
from piecetrack.core.errors import FileError
from piecetrack.decoder import decoder
from piecetrack.formats.descriptions import describe_unexplained
from piecetrack.formats.jsonl import clock_fields, game_to_json
from piecetrack.formats.trace import Trace, open_trace
from piecetrack.record.clock_record import ClockRecord
from piecetrack.record.game import Game
from piecetrack.record.stored_game import StoredGame
from piecetrack.record.time_control import TimeControl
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
@time_control_flag
@header_flags
def decode(
    paths: tuple[str, ...],
    output_format: str,
    live_only: bool,
    time_control: TimeControl | None,
    **flags: Unpack[HeaderFlags],
) -> None:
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
            games, trace = _games_in(path, flags, progress, done, live_only=live_only)
        except FileError as error:
            print_error(str(error))
            failed = True
            continue
        if not games:
            warn(f"{path}: no game found; `piecetrack explain` shows how the readings were taken")
        for game, later in zip_longest(games, games[1:]):
            clock = _clock_of(game, later, trace, time_control) if time_control else None
            stored_game = StoredGame(0, trace.setup, game, {"Trace": path}, clock=clock)
            print(_formatted(stored_game, path, output_format), end="", flush=True)
            for unexplained in game.unexplained:
                warn(f"{path}: {describe_unexplained(unexplained)}")
    gc.freeze()  # or Python searches all that is loaded for cycles as it exits
    if failed:
        sys.exit(1)


def _games_in(
    path: str, flags: HeaderFlags, progress: ProgressBar, done: int, *, live_only: bool
) -> tuple[list[Game], Trace]:
    with open_trace(path, **flags) as trace:
        try:
            games = decoder.decode(progress.watch(trace, path, done), trace.setup, live_only=live_only)
        finally:
            progress.hide()
        for warning in trace.warnings:
            warn(warning)
    return games, trace


def _clock_of(game: Game, later: Game | None, trace: Trace, control: TimeControl) -> ClockRecord:
    record = ClockRecord.for_setup(control, trace.setup)
    for side, ms in trace.presses:
        if ms is not None and ms >= game.began_ms and (later is None or ms < later.began_ms):
            record = record.with_press(side, ms, game)
    return record


def _formatted(stored_game: StoredGame, path: str, output_format: str) -> str:
    if output_format == "jsonl":
        return (
            json.dumps({"trace": path, **game_to_json(stored_game.game), **clock_fields(stored_game)}) + "\n"
        )
    from piecetrack.formats.game_records import stored_game_to_text

    return stored_game_to_text(stored_game)
