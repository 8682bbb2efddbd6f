"""`piecetrack demo`: a virtual board on the page, or a famous game decoded in the terminal."""

import sys
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from piecetrack.core.readings import Reading
from piecetrack.decoder.decoder import Decoder
from piecetrack.formats.game_records import game_to_pgn
from piecetrack.formats.narration import TimelineEntry
from piecetrack.plugins.virtual.demo_game import TAGS, TITLE, opera_game
from piecetrack.record.events import Event
from piecetrack.record.game import Game
from piecetrack.simulator import Caption, Simulation
from piecetrack.terminal.narrator import Narrator


@click.command()
@click.option("--terminal", is_flag=True, help="Watch one game being decoded here, with no page.")
@click.option("--listen", metavar="HOST:PORT", help="Where to serve the page.")
@click.option(
    "--hall",
    type=click.IntRange(1, 200),
    metavar="BOARDS",
    help="Play a round on so many simulated boards, to try the desk and the wall.",
)
@click.pass_context
def demo(context: click.Context, terminal: bool, listen: str | None, hall: int | None = None) -> None:
    """Try everything on a virtual board, in the browser. Its games are not kept."""
    if terminal and hall:
        raise click.UsageError("a hall is shown in the browser: give --hall or --terminal")
    if terminal:
        _in_the_terminal()
        return
    with TemporaryDirectory(prefix="piecetrack-demo-") as folder:
        print("This is a demo: its folder of games is deleted when it ends.")
        if hall:
            from piecetrack.cli.demo_hall import play_round

            play_round(hall, Path(folder), listen)
            return
        from piecetrack.cli.run import run

        context.invoke(run, port="virtual", data=folder, listen=listen, open_page=True, plain=True)


def _in_the_terminal() -> None:
    simulation = opera_game()
    decoder = Decoder(simulation.setup)
    narrator = Narrator(simulation.setup)
    print(f"{TITLE}\nThe hands are simulated. The decoder is told only which squares are occupied.\n")
    items = _demo_items(simulation, decoder)
    if sys.stdout.isatty():
        from piecetrack.terminal.demo_screen import play_demo

        play_demo(items, narrator)
    else:
        for item in items:
            if isinstance(item, Caption):
                print(TimelineEntry(item.ms, "hand", item.text))
            elif not isinstance(item, Reading):
                print(narrator.describe(item))
    print()
    games = decoder.games()
    for game in games:
        print(game_to_pgn(game, TAGS), end="")
    print(verdict(simulation.games[0], games))


def verdict(played: Game, decoded: Sequence[Game]) -> str:
    """How the decoded games compare with the one that was played."""
    if len(decoded) != 1:
        return f"Wrong: one game was played, but {len(decoded)} were decoded."
    game = decoded[0]
    for ply, pair in enumerate(zip_longest(played.moves, game.moves), 1):
        true, read = (f"{move.text} by {move.piece}" if move else "nothing" for move in pair)
        if true != read:
            return f"Wrong at ply {ply}: {true} was played, but {read} was decoded."
    if game.result != played.result:
        return f"The moves are right, but the result was {played.result}, not {game.result}."
    unsure = sum(not move.sure for move in game.moves)
    doubts = f" The readings left {unsure} of them unsure." if unsure else ""
    return f"All {len(game.moves)} plies match the game played, and so does the piece that made each.{doubts}"


def _demo_items(simulation: Simulation, decoder: Decoder) -> Iterator[Caption | Reading | Event]:
    cues: Iterator[Caption | Reading] = merge(
        simulation.captions, simulation.readings, key=lambda cue: cue.ms
    )
    for cue in cues:
        yield from decoder.feed(*cue) if isinstance(cue, Reading) else decoder.wait(cue.ms)
        yield cue
    yield from decoder.finish()
