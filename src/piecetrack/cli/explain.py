"""`piecetrack explain`: what was read, what was concluded, and why."""

from collections.abc import Iterator
from typing import Unpack

import click

from piecetrack.cli.flags.header import HeaderFlags, check_header_flags, header_flags
from piecetrack.core.text import printable
from piecetrack.decoder.decoder import Decoder
from piecetrack.formats.descriptions import (
    describe_continuation,
    describe_fault,
    describe_unexplained,
    describe_win,
    unexplained_beside_continuation,
)
from piecetrack.formats.trace import open_trace
from piecetrack.record.game import Game
from piecetrack.record.results import own_sides, winner_of
from piecetrack.terminal.messages import warn
from piecetrack.terminal.timeline import timeline


@click.command()
@click.argument("path", metavar="TRACE")
@header_flags
def explain(path: str, **flags: Unpack[HeaderFlags]) -> None:
    """Show how a trace is decoded, as a timeline.

    A flag overrides the trace's header of the same name.
    """
    check_header_flags(flags)
    with open_trace(path, **flags) as trace:
        setup = trace.setup
        print(f"{printable(path)}: game {setup.game}, sensor {setup.sensor}, storage {setup.storage}\n")
        decoder = Decoder(setup)
        for entry in timeline(decoder, trace):
            print(entry, flush=True)
        for warning in trace.warnings:
            warn(warning)
    games = decoder.games()
    if not games:
        print("\nNo game found. Check that the game, sensor and start are those of the board.")
    for number, game in enumerate(games, 1):
        print(f"\nGame {number}:", "\n  ".join(_summary(game, own_sides(setup))))


def _summary(game: Game, sides: tuple[str, ...]) -> Iterator[str]:
    plies = "1 ply" if len(game.moves) == 1 else f"{len(game.moves)} plies"
    unsure = sum(not move.sure for move in game.moves)
    result = describe_win(game.result, winner_of(game, sides), {}) if sides else f"result {game.result}"
    yield f"{plies}, {unsure} unsure, {game.withdrawn} withdrawn, {result}"
    yield f"confidence that every move is right: {game.confidence:.0%}"
    if game.rotation:
        yield f"it lies turned by {game.rotation} degrees clockwise on the sensors"
    yield from map(describe_fault, game.faults)
    yield from map(describe_unexplained, unexplained_beside_continuation(game))
    if game.continuation:
        yield describe_continuation(game.continuation)
